#include "job/simulate.h"
#include "report/run_report.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

#define MODEL "model=llama3-8b tp=2 pp=2 global-batch=16 seq=4096"
#define SWEEP                                                                                      \
    "stepsim sweep --model llama3-8b --gpus 8 --global-batch 8 --seq 4096 --pp 1 --format json "

Test(plan, settles_what_the_spec_leaves_open)
{
    g_autoptr(Simulation) simulation = simulate(NULL, MODEL);
    const JobSpec *spec = &simulation->spec;
    const JobSpec *settings = &simulation->plan.settings;
    expect_equal(spec->allocation.gpus, 0);
    expect_equal(settings->allocation.gpus, 8);
    expect_equal(spec->comm.model, CHOICE_UNSET);
    expect_equal(settings->comm.model, COMM_FITTED);
    expect_equal(spec->step.schedule, CHOICE_UNSET);
    expect_equal(settings->step.schedule, SCHEDULE_1F1B);
    expect(!spec->recipe.sequence_parallel && settings->recipe.sequence_parallel);
}

Test(plan, carries_what_is_not_modelled_to_the_report)
{
    g_autoptr(Simulation) simulation = simulate(NULL, MODEL);
    notes_add(simulation->source->not_modelled, "logit_softcapping");
    notes_add(simulation->source->not_modelled, "rope_scaling");
    g_autoptr(Notes) notes = notes_new();
    g_auto(JobPlan) plan = {0};
    expect(
        job_plan_settle((JobInputs){&simulation->spec, &simulation->platform, simulation->source},
                        notes, &plan, NULL));
    g_autofree char *text = notes_text(notes);
    expect_contains(
        text, "not simulated, though it may change the cost: logit_softcapping and rope_scaling");
    g_autoptr(JobOutcome) outcome = job_simulate(&plan, NULL, NULL, NULL);
    g_autoptr(json_object) document = json_new_document();
    run_report_add_json(document, outcome);
    expect_text(json_text(document, "/not_modelled/1"), "rope_scaling");
}

Test(plan, not_modelled_is_in_every_result_and_outlives_a_merge)
{
    g_autoptr(json_object) run = shell_json("stepsim run $ROOT/workloads/dense.txt --format json");
    expect_equal(json_length(run, "/not_modelled"), 0);
    g_autoptr(json_object) merged =
        shell_json("for i in 0 1; do " SWEEP
                   "--shard $i/2 | sed 's/\"not_modelled\": \\[/&\"sinks\"/' >$i.json; done; "
                   "stepsim sweep --merge 0.json 1.json --format json");
    expect_equal(json_length(merged, "/not_modelled"), 1);
    expect_text(json_text(merged, "/not_modelled/0"), "sinks");
}
