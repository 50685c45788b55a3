#include "job/outcome.h"

#include "base/units.h"
#include "model/census.h"

void job_outcome_free(JobOutcome *outcome)
{
    g_clear_pointer(&outcome->what_ifs, g_array_unref);
    g_clear_pointer(&outcome->critical_path, critical_path_free);
    g_clear_pointer(&outcome->network, network_use_free);
    g_clear_pointer(&outcome->result, result_free);
    g_clear_pointer(&outcome->workload, workload_free);
    memory_clear(&outcome->memory);
    g_free(outcome->blocks);
    g_free(outcome);
}

double job_outcome_tokens_per_s(const JobOutcome *outcome)
{
    return job_plan_step_tokens(outcome->plan) * NS_PER_S / (double)outcome->result->step_ns;
}

double job_outcome_mfu(const JobOutcome *outcome)
{
    const Training *training = &outcome->plan->training;
    double peak_flops =
        job_plan_cluster(outcome->plan)->gpu.bf16_tflops * 1e12 * training->layout.gpus;
    return job_outcome_tokens_per_s(outcome) *
           census_of(&training->shape, &training->recipe).flops_per_token / peak_flops;
}
