/* ZB-H1 of Qi et al. (arXiv 2401.10241): 1F1B, in which stage r puts its weight gradients off by r
 * micro-batches, so that they fill the wait at the end. */
#include "step/schedule.h"

static bool next_pass(const Pipeline *pipeline, uint32_t stage, const PassCounts *taken, Pass *pass)
{
    if (taken->weight_grad + stage < taken->backward ||
        !schedule_alternate(pipeline, pipeline->stages - stage - 1, taken, pass)) {
        *pass = (Pass){PASS_WEIGHT_GRAD};
        return taken->weight_grad < pipeline->micro_batches;
    }
    if (pass->kind == PASS_BACKWARD)
        pass->kind = PASS_INPUT_GRAD;
    return true;
}

const Schedule zero_bubble_schedule = {next_pass, schedule_object_to_chunks, .overlaps_sends = true,
                                       .splits_backward = true};
