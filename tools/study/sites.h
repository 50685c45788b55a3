/* The published nccl-tests figures in results/measured/, with the machines that they came from. */
#pragma once

#include "base/ini.h"
#include "measure/fit/collective_fit.h"

typedef struct {
    char *name;
    char *preset;
    bool is_preset; /* the machine is what the preset describes, not just built from it */
    Ini *file;
    Ini *overrides;
    PairFilter filter;
    GPtrArray *series;
} Machine;

/* Of Machine *. Like the rest of this tool, it ends the process on an error. */
GPtrArray *machines_load(void);

/* The machine with those fitted constants; with none for NULL. */
Site machine_site(const Machine *machine, const Ini *fitted);

/* Fits the presets to all machines but those whose name starts with `left_out`, which may be NULL.
 */
Ini *machines_fit(const GPtrArray *machines, const char *left_out);
