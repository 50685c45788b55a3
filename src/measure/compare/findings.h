/* Measurements beside their predictions. */
#pragma once

#include "job/outcome.h"
#include "measure/compare/comparison.h"
#include "measure/compare/kernel_match.h"
#include "measure/compare/layer_match.h"
#include "step/nic_traffic.h"

/* What --max-error tests. */
typedef enum {
    SCORE_NONE,
    SCORE_STEP,
    SCORE_COLLECTIVES,
    SCORE_PORTS,
    SCORE_ALGORITHMS, /* the share of NCCL's choices that are not ours */
    SCORE_COUNT,
} Score;

extern const char *const score_names[SCORE_COUNT];

typedef struct {
    const Measurements *measurements;
    const JobOutcome *outcome; /* NULL where none could be simulated */
    const StepLog *log;        /* NULL where no step was measured */
    Spread step_us;
    double predicted_step_us; /* 0 without a job */
    Comparison *collectives;
    GArray *layers;      /* of ComparedLayer */
    KernelMatch kernels; /* where there are traces */
    NicRates nic_rates;  /* that the job expects, over a step and its stages; 0 without one */
    double busiest_port_Gbps;
    Score score;
    double mean_error; /* not finite under SCORE_NONE */
} Findings;

/* It borrows from the measurements, which are of one job, and from `outcome`. */
Findings *findings_new(const Measurements *measurements, const JobOutcome *outcome,
                       const Comm *comm, Notes *notes, GError **error);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Of the TX rate. Not finite for a port that the job does not seem to use. */
double findings_port_error(const Findings *findings, const PortTraffic *port);
