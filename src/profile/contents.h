/* What is kept of a trace. */
#pragma once

#include "base/notes.h"
#include "comm/collective.h"
#include "workload/kernel_class.h"

/* Collectives beyond this count in the figures but are not listed, and a note says so. */
#define LIMIT_PROFILE_COLLECTIVES 1000000U
#define LIMIT_PROFILE_STEPS 1000000U

#define PROFILE_NO_STEP UINT32_MAX

/* A ProfilerStep range. All times of a trace are on its own clock. */
typedef struct {
    uint64_t number; /* the k of ProfilerStep#k */
    int64_t start_ns;
    int64_t duration_ns;
} ProfileStep;

/* Holistic Trace Analysis' figures, over all counted steps together. */
typedef struct {
    int64_t kernel_time_us; /* from the first GPU event to the last: idle + compute + non-compute */
    int64_t idle_us;
    int64_t compute_us;
    int64_t non_compute_us; /* exposed communication, and copies that nothing covers */
    int64_t comm_us;
    int64_t overlap_us;      /* communication during compute */
    int64_t exposed_comm_us; /* communication - overlap */
    /* These add up to compute. Where kernels overlap, the time is that of the first to start. */
    int64_t class_us[KERNEL_CLASS_COUNT];
} ProfileFigures;

/* A process group. Its texts are "" where the trace lacks them. */
typedef struct {
    const char *name;        /* the same on all of its ranks, such as "3" */
    const char *description; /* such as "default_pg" or "TENSOR_MODEL_PARALLEL_GROUP" */
    const char *members;     /* "[0, 8, 16]"; PyTorch cuts a long list with "..." */
    uint32_t ranks;          /* 0 where unknown */
} ProfileGroup;

/* One communication kernel. */
typedef struct {
    const char *name;          /* PyTorch's, such as "_allgather_base"; "" where nothing tells */
    const ProfileGroup *group; /* never NULL; all of unknown group share one */
    int64_t launch_ns;
    int64_t start_ns;
    int64_t duration_ns;
    int64_t exposed_ns;      /* during which no compute ran; two collectives may share that time */
    uint64_t bytes;          /* as Collective has it, unless `is_one_share`; 0 where unknown */
    uint32_t step;           /* the index of the step that launched it, or PROFILE_NO_STEP */
    CollectiveKind kind : 8; /* COLLECTIVE_NONE for a barrier, or where nothing tells */
    bool has_bytes;
    bool is_one_share; /* `bytes` is only this rank's input to an all-gather */
    bool is_counted;   /* in the figures */
} ProfileCollective;

typedef struct {
    char *source;
    bool has_rank;
    uint32_t rank;
    uint32_t world_size; /* 0 where unknown */
    char *gpu;           /* or NULL */
    bool is_cut_off;
    GArray *steps;          /* of ProfileStep, in order; may be empty */
    uint32_t counted_steps; /* the figures cover this many, from the first */
    ProfileFigures figures;
    uint64_t transfers;  /* communication kernels that are not NCCL's, and are not listed */
    GArray *collectives; /* of ProfileCollective, in the order of their launches */
    GStringChunk *texts;
    GHashTable *groups;
} Profile;
