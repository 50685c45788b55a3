#include "job/explain.h"

#include "job/memory_advice.h"
#include "job/simulate.h"
#include "job/what_if.h"
#include "network/siting.h"

const Field question_fields[] = {
    {"critical-path", FIELD_SWITCH, offsetof(Questions, finds_critical_path),
     .help = "add what the step's length consists of, by kind and layer; --what-if does too"},
    {"what-if", FIELD_SWITCH, offsetof(Questions, tries_changes),
     .help = "simulate again with free traffic, faster links and more overlap, and rank the gains"},
    {0},
};

static bool explain_network(JobOutcome *outcome, Progress *progress, Notes *notes, GError **error)
{
    const Comm *comm = job_plan_comm(outcome->plan);
    outcome->network = network_use_new(outcome->result, outcome->workload, comm);
    if (!outcome->network)
        return true;
    int64_t ideal_ns = 0;
    if (!what_if_full_fat_tree(outcome->plan, progress, &ideal_ns, error))
        return false;
    outcome->network_cost_ns = outcome->result->step_ns - ideal_ns;
    if (outcome->network->utilisation > 1 + 1e-3)
        notes_add(notes,
                  "the link from %s needs %.3g times the step for what it carries, so the real "
                  "step is at least that long",
                  outcome->network->busiest_link, outcome->network->utilisation);
    return true;
}

JobOutcome *job_explain(const JobPlan *plan, Questions questions, Progress *progress, Notes *notes,
                        GError **error)
{
    /* The links' loads come from this step's flows, and from none of the trials below. */
    Siting *siting = wiring_siting(job_plan_comm(plan)->wiring, &plan->layout);
    if (siting)
        siting->keeps_flows = true;
    g_autoptr(JobOutcome) outcome = job_simulate(plan, progress, notes, error);
    if (siting)
        siting->keeps_flows = false;
    if (!outcome || !explain_network(outcome, progress, notes, error))
        return NULL;
    if (job_plan_is_model(plan) && !memory_advice_add(outcome, progress, notes, error))
        return NULL;
    const Playback playback = job_outcome_playback(outcome);
    bool finds_path = questions.finds_critical_path;
    if (!finds_path && questions.tries_changes) {
        finds_path = critical_path_is_quick(&playback);
        if (!finds_path)
            notes_add(notes, "the critical path of so large a step takes a while, so it is "
                             "left out; --critical-path adds it");
    }
    if (finds_path && !(outcome->critical_path = critical_path_find(&playback, progress, error)))
        return NULL;
    if (questions.tries_changes &&
        !(outcome->what_ifs = what_ifs_simulate(outcome, progress, notes, error)))
        return NULL;
    return g_steal_pointer(&outcome);
}
