#include "step/step.h"

#include "base/bounds.h"
#include "step/program.h"

Result *step_simulate(const Workload *workload, const Comm *comm, const StepOptions *options,
                      Progress *progress, Notes *notes, GError **error)
{
    if (workload_busiest_compute_ns(workload) > (double)LIMIT_TIME_NS) {
        /* The engine would find this too, but only after simulating up to the limit. */
        engine_fail_as_too_long(error);
        return NULL;
    }
    g_autoptr(Program) program = program_new(workload, comm, options, notes, error);
    if (!program)
        return NULL;
    uint32_t stages = workload->layout.pp;
    g_autofree Tally *tallies = g_new0(Tally, program_first_account(program, stages));
    g_autofree int64_t *idle_ns = g_new0(int64_t, stages);
    EngineJob job = program_job(program);
    EngineOutcome outcome = {.tallies = tallies, .idle_ns = idle_ns};
    if (!engine_run(&job, progress, &outcome, error))
        return NULL;
    Result *result = result_new(workload);
    for (uint32_t i = 0; i < stages; i++)
        result_fill_stage(result, i, tallies + program_first_account(program, i), idle_ns[i]);
    result_finish(result, outcome.end_ns);
    return result;
}
