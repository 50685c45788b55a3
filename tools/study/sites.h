/* The published nccl-tests figures in results/measured/, with the machines that they came from. */
#pragma once

#include "base/ini.h"
#include "measure/fit/collective_fit.h"

/* A machine is what its preset describes, and counts in the headline error or not; or it is only
 * built from a preset, with guessed links or forced algorithms. */
typedef enum { ROLE_HEADLINE, ROLE_PRESET, ROLE_OTHER, ROLE_COUNT } Role;

typedef struct {
    char *name;
    char *preset;
    Role role;
    Ini *file;
    Ini *overrides;
    PairFilter filter;
    GPtrArray *series;
} Machine;

/* Of Machine *. Like the rest of this tool, it ends the process on an error. */
GPtrArray *machines_load(void);

/* The machine with those fitted constants; with none for NULL. */
Site machine_site(const Machine *machine, const Ini *fitted);

/* Fits the presets to all machines but those whose name matches `left_out`, a pattern with *, which
 * may be NULL. */
Ini *machines_fit(const GPtrArray *machines, const char *left_out);
