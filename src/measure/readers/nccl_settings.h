/* The variables of NCCL and nccl-tests that change what a benchmark measures. */
#pragma once

#include "base/notes.h"
#include "comm/pair.h"

typedef enum {
    VARIABLE_ALGO,
    VARIABLE_PROTO,
    VARIABLE_NVLS,
    VARIABLE_SPLIT,
    VARIABLE_SPLIT_MASK,
    VARIABLE_P2P_DISABLE, /* from here on they are only named, as not simulated */
    VARIABLE_IB_DISABLE,
    VARIABLE_MAX_CHANNELS,
    VARIABLE_COUNT,
} Variable;

/* Starts zeroed. No other variable is ever held, as an environment may have secrets. */
typedef struct {
    char *values[VARIABLE_COUNT]; /* NULL where nothing is said, and "" where it is unset */
    PairFilter matrix;            /* from NCCL's own table of what is enabled */
} NcclSettings;

void nccl_settings_clear(NcclSettings *settings);

/* Another variable's name changes nothing. */
void nccl_settings_set(NcclSettings *settings, const char *name, const char *value);

/* Takes NAME=VALUE, NAME: VALUE, "unset NAME" and NCCL's "NAME set by environment to VALUE". */
void nccl_settings_scan(NcclSettings *settings, const char *line);

/* Takes the line if it is a row of the table after "Enabled NCCL Func/Proto/Algo Matrix". */
void nccl_settings_scan_matrix(NcclSettings *settings, GStrv words);

/* Adds the values of `others` of which `settings` says nothing. */
void nccl_settings_complete(NcclSettings *settings, const NcclSettings *others);

/* What NCCL was held to. Notes the values that cannot be read, and what is not simulated. */
PairFilter nccl_settings_filter(const NcclSettings *settings, const char *source, Notes *notes);

/* The group that nccl-tests puts a process in: 0 for all, unless a variable splits them. */
uint32_t nccl_settings_group(const NcclSettings *settings, uint32_t process);
