/* The header and the rows of a workload file, as they were written. */
#pragma once

#include "base/notes.h"
#include "workload/role.h"
#include "workload/workload.h"

typedef enum {
    POLICY_TRANSFORMER_FWD_IN_BCKWD,
    POLICY_TRANSFORMER,
    POLICY_DATA,
    POLICY_MICRO,
    POLICY_MODEL,
    POLICY_DISTRIBUTED_INFERENCE,
    POLICY_DATA_MODEL,
    POLICY_MODEL_DATA,
    POLICY_DLRM,
    POLICY_DLRM_ENHANCED,
    POLICY_CUSTOMIZED,
    POLICY_COUNT,
} Policy;

extern const char *const policy_names[POLICY_COUNT + 1];

typedef enum {
    KEY_TP,
    KEY_EP,
    KEY_PP,
    KEY_VPP,
    KEY_GA,
    KEY_GPUS,
    KEY_PP_BYTES,
    KEY_MODE,
    KEY_FORMAT,
    KEY_ETP,
    KEY_COUNT
} HeaderKey;

typedef struct {
    Policy policy;
    uint64_t line;
    char schedule[32]; /* "" where there is none */
    bool has[KEY_COUNT];
    uint64_t value[KEY_COUNT];
    GArray *checkpoints; /* of uint32_t: rows from which a forward pass may be replayed */
    GArray *initiates;   /* of uint32_t: rows whose backward pass replays one */
    uint32_t row_count;
    uint64_t count_line;
} FileHeader;

typedef enum { SUFFIX_NONE, SUFFIX_EP, SUFFIX_DP_EP } TokenSuffix;

/* Three columns of a row. The token SEND is COLLECTIVE_SENDRECV. */
typedef struct {
    int64_t compute_ns;
    uint64_t bytes;
    CollectiveKind kind;
    TokenSuffix suffix;
} FileWork;

typedef struct {
    const char *name; /* equal names are one pointer */
    FileWork work[PHASE_COUNT];
    int64_t delay_ns;
    uint32_t replayed_rows; /* those just before it, which its backward pass runs forward again */
    Policy policy;          /* the file's, or that of column 13 */
    Role role;              /* of its name */
} FileRow;
