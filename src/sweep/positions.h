/* The least that each chunk of a layout takes, which its bounds are made from. */
#pragma once

#include "engine/op.h"
#include "job/plan.h"
#include "model/stage_load.h"

/* Of a collective, or of several in a row. */
typedef struct {
    double all_ns;
    double lost_ns;   /* by compute, if that runs beside all of it */
    double most_loss; /* of compute's speed, at any time */
    double link_ns[ENGINE_LINKS];
} Transfer;

/* One chunk, for one micro-batch. */
typedef struct {
    double pass_ns[PASS_DIRECTIONS];
    double send_ns[PASS_DIRECTIONS];
    double compute_ns;
    double blocked_ns;
    /* Its parameters' gathers before the first forward pass, and reductions after the last backward
     * one. */
    double sync_ns[PASS_DIRECTIONS];
    Transfer every_pass_sync; /* beside the passes, under ZeRO-2 and 3 */
    double last_block_ns; /* a bucket may leave while the last collective of its block still runs */
    bool is_one_bucket;   /* and so its traffic overlaps none of its own pass */
    /* Of both its passes, where they run in pairs. */
    double paired_ns;
    double paired_compute_ns;
    double paired_blocked_ns;
    Transfer exchanges;
    double link_ns[ENGINE_LINKS]; /* that the transfers of both its passes need */
} Position;

/* Prices of collectives, and times of blocks, that layouts share. */
typedef struct Bounder Bounder;

Bounder *bounder_new(void);
void bounder_free(Bounder *bounder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bounder, bounder_free)

/* Must come before the bounds, and again whenever the blocks change. */
void bounder_take_blocks(Bounder *bounder, const JobPlan *plan, const Blocks *blocks);

const Blocks *bounder_blocks(const Bounder *bounder);

/* Only the first `synced` get their parameter traffic. The caller frees them. */
Position *positions_of(Bounder *bounder, const JobPlan *plan, const Chunk *chunks, uint32_t synced);

/* Whether no backward pass is split, and the chunks go round the ring. */
bool has_whole_passes(const JobPlan *plan);

void add_links(double *sum_ns, const double *link_ns, double count);
