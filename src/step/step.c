#include "step/step.h"

#include "base/bounds.h"
#include "step/program.h"

static Result *result_of_lane(const Workload *workload, const Program *program,
                              const EngineOutcome *outcome, uint32_t lane)
{
    Result *result = result_new(workload);
    result->lane = lane;
    result->lane_count = lanes_count(program_lanes(program));
    for (uint32_t i = 0; i < workload->layout.pp; i++) {
        uint32_t rank = lane * workload->layout.pp + i;
        result_fill_stage(result, i, outcome->tallies + program_first_account(program, rank),
                          outcome->idle_ns[rank]);
    }
    result_finish(result, outcome->end_ns);
    return result;
}

/* A lane waits for the others in its collectives over DP, and at the barrier. */
static int64_t waiting_ns(const Result *result)
{
    const int64_t *share_ns = result->breakdown.share_ns;
    return share_ns[SHARE_BUBBLE] + share_ns[SHARE_EXPOSED + TRAFFIC_DP];
}

Result *step_simulate(const Workload *workload, const Comm *comm, const StepOptions *options,
                      Progress *progress, Notes *notes, GError **error)
{
    if (workload_busiest_compute_ns(workload) > (double)LIMIT_TIME_NS) {
        /* The engine would find this too, but only after simulating up to the limit. */
        engine_fail_as_too_long(error);
        return NULL;
    }
    g_autoptr(Program) program = program_new(workload, comm, options, notes, error);
    const EngineOutcome *outcome =
        program ? program_run(program, NULL, false, progress, error) : NULL;
    if (!outcome)
        return NULL;
    Result *busiest = result_of_lane(workload, program, outcome, 0);
    for (uint32_t lane = 1; lane < busiest->lane_count; lane++) {
        Result *other = result_of_lane(workload, program, outcome, lane);
        bool is_busier = waiting_ns(other) < waiting_ns(busiest);
        result_free(is_busier ? busiest : other);
        busiest = is_busier ? other : busiest;
    }
    return busiest;
}
