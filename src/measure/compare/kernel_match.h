/* Where the traced ranks' time went, beside the prediction for their stages, class by class. */
#pragma once

#include "job/outcome.h"
#include "measure/data/measurements.h"

/* Times are means over the traces, for one step; where a trace marks none, for all of it. */
typedef struct {
    double steps; /* in a trace; 0 where there is no trace */
    bool is_per_step;
    TraceTimes measured;
    bool has_job; /* and so these five */
    double compute_us;
    double launch_us;       /* the wait for the host */
    double slowest_rank_us; /* and that for the slowest GPU */
    double host_us;         /* with no kernel: the first wait, and copies to and from the host */
    double exposed_comm_us; /* with the second wait, and the bubble, which is spent in a receive */
    bool has_classes;       /* the job is a model, and so has these two */
    double predicted_us[KERNEL_CLASS_COUNT];
    double slowed_us[KERNEL_CLASS_COUNT]; /* the part that traffic beside them adds */
    /* The class that each is judged with: itself, unless only one side tells the two apart. */
    KernelClass pool[KERNEL_CLASS_COUNT];
} KernelMatch;

/* `traces` is of TraceTimes. `outcome` may be NULL. */
KernelMatch kernels_match(const GArray *traces, const JobOutcome *outcome);

/* Of the measured compute. */
double kernel_match_share(const KernelMatch *match, KernelClass id);

/* A class and those that are judged with it. Empty for one that is judged with another. */
typedef struct {
    double measured_us;
    double predicted_us;
} KernelPool;

KernelPool kernel_pool_of(const KernelMatch *match, KernelClass id);

/* Measured over predicted. Not finite where either is 0. */
double kernel_pool_ratio(KernelPool pool);

/* Such as "gemm", or "pointwise (with copy and other)". */
char *kernel_pool_name(const KernelMatch *match, KernelClass id);
