/* What rows take on a rank that has nothing else in flight: their real ops, run once. */
#pragma once

#include "step/emitter.h"
#include "step/options.h"

/* The least that they take in any step. */
typedef struct {
    double forward_ns;
    double backward_ns; /* the shorter of the next two */
    double whole_backward_ns;
    double split_backward_ns; /* as two passes; 0 where the schedule has none such */
    double compute_ns;        /* of both, unslowed */
    double blocked_ns;        /* of both, spent on collectives with no compute beside them */
    /* Of both, for the collectives over the experts: their time, what compute loses if it runs
     * beside all of it, and the most of its speed that it loses. */
    double exchange_ns;
    double exchange_lost_ns;
    double exchange_loss;
    double pairing_ns;            /* of both, what waiting for the host adds in a pair */
    double link_ns[ENGINE_LINKS]; /* of both, how long their transfers need each link */
} SoloTimes;

/* Scratch space, which may serve many calls. */
typedef struct Solo Solo;

Solo *solo_new(void);
void solo_free(Solo *solo);

/* On the stage that `emitter` is at. The rows must be on line 0. */
SoloTimes solo_run(Solo *solo, Emitter *emitter, const StepOptions *options, const Row *rows,
                   uint32_t row_count);
