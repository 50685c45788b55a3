#include "sweep/baseline.h"

#include "base/names.h"
#include "job/simulate.h"
#include "launch/edits.h"
#include "launch/launched_job.h"
#include "launch/respelling.h"
#include "model/split.h"

static bool plan_on(const Scenario *scenario, const JobSpec *spec, JobPlan *plan, GError **error)
{
    return job_plan_settle((JobInputs){spec, &scenario->platform, scenario->job.source}, NULL, plan,
                           error);
}

static int launcher_of(const Launch *launch)
{
    return launch->emits ? names_find(launcher_names, launch->emits) : -1;
}

const Launcher *baseline_launcher(const Scenarios *scenarios)
{
    const Launch *launch = scenarios->launch;
    int id = launcher_of(launch);
    const Launcher *launcher = launch->limits || id < 0 ? launch->limits : launchers[id];
    for (guint i = 0; launcher && i < scenarios->list->len; i++) {
        const Scenario *scenario = scenarios->list->pdata[i];
        g_auto(JobPlan) plan = {0};
        if (plan_on(scenario, &scenario->own, &plan, NULL) && launcher->objection(&plan))
            return NULL;
    }
    return launcher;
}

/* The batch too, since a file may give it for each DP rank. */
static Ini *spell_out(const JobPlan *plan)
{
    Ini *flags = layouts_spell_out(plan);
    g_autofree char *batch = job_spec_format(&plan->settings, "global-batch");
    ini_set(flags, "global-batch", batch, 0);
    return flags;
}

static bool would_leak(const StatedJob *stated, const char *flag)
{
    if (g_str_equal(flag, "global-batch"))
        return !stated_job_text(stated, flag) && stated_job_text(stated, STATED_RANK_BATCH);
    if (g_str_equal(flag, "shard-group") && (stated_job_count(stated, STATED_REPLICAS, 1) > 1 ||
                                             stated_job_text(stated, STATED_NODE_SHARDS)))
        return true;
    return layouts_replaces(flag) && ini_find(stated->values, flag);
}

void baseline_add_overrides(const Scenarios *scenarios, const JobPlan *plan, GPtrArray *flags)
{
    g_autoptr(Ini) spelled = spell_out(plan);
    for (guint i = 0; i < spelled->entries->len; i++) {
        const IniEntry *flag = &g_array_index(spelled->entries, IniEntry, i);
        g_autofree char *name = g_strconcat("--", flag->key, NULL);
        if (would_leak(scenarios->launch->job, flag->key) && !layouts_has_axis(flag->key) &&
            !g_ptr_array_find_with_equal_func(flags, name, g_str_equal, NULL))
            layouts_add_spelled(flag, flags);
    }
}

/* Whether `run`, with the files and only the flags of `wanted` that are not left out, gives all of
 * `wanted`. */
static bool suffices(const Scenarios *scenarios, const Scenario *scenario, const Ini *wanted,
                     const bool *is_left_out)
{
    g_auto(JobSpec) spec = {0};
    job_spec_init(&spec);
    job_spec_copy(&scenario->typed, &spec);
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    GHashTableIter typed;
    g_hash_table_iter_init(&typed, scenario->given);
    for (void *name = NULL, *text = NULL; g_hash_table_iter_next(&typed, &name, &text);)
        g_hash_table_insert(given, name, text);
    for (guint i = 0; i < wanted->entries->len; i++) {
        IniEntry *flag = &g_array_index(wanted->entries, IniEntry, i);
        if (is_left_out[i])
            continue;
        job_spec_set(&spec, flag->key, flag->value, flag->key, PLACE_CALL, NULL);
        if (g_str_equal(flag->key, "sequence-parallel"))
            spec.recipe.no_sequence_parallel = !spec.recipe.sequence_parallel;
        g_hash_table_insert(given, flag->key, flag->value);
    }
    spec.allocation.gpus = scenario->own.allocation.gpus;
    if (!launched_job_complete((Completion){scenarios->launch->job, given, scenarios->vocab}, NULL,
                               &spec, NULL))
        return false;
    split_assume_usual(&spec.recipe, &scenario->model->shape,
                       (uint64_t)spec.parallel.pp * MAX(spec.parallel.vpp, 1));
    g_auto(JobPlan) plan = {0};
    g_autoptr(Ini) got = plan_on(scenario, &spec, &plan, NULL) ? spell_out(&plan) : NULL;
    for (guint i = 0; got && i < wanted->entries->len; i++) {
        const IniEntry *flag = &g_array_index(wanted->entries, IniEntry, i);
        const IniEntry *same = ini_find(got, flag->key);
        if (!same || !g_str_equal(same->value, flag->value))
            return false;
    }
    return got && got->entries->len == wanted->entries->len;
}

/* Those that differ from the files' own, and any that those would disturb. NULL for none. */
static char *flags_to_change(const Scenarios *scenarios, const Scenario *scenario,
                             const JobPlan *best)
{
    g_autoptr(Ini) wanted = spell_out(best);
    g_autofree bool *is_left_out = g_new0(bool, wanted->entries->len);
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    for (guint i = wanted->entries->len; i-- > 0;) {
        is_left_out[i] = true;
        is_left_out[i] = suffices(scenarios, scenario, wanted, is_left_out);
    }
    for (guint i = 0; i < wanted->entries->len; i++)
        if (!is_left_out[i])
            layouts_add_spelled(&g_array_index(wanted->entries, IniEntry, i), flags);
    return flags->len > 0 ? arguments_join(flags) : NULL;
}

static void add_edits(const Launch *launch, const Entry *best, Notes *notes, SweepOutcome *outcome)
{
    int id = launcher_of(launch);
    const char *before = id >= 0 ? outcome->baseline->written[id].arguments : NULL;
    const char *after = id >= 0 ? best->written[id].arguments : NULL;
    if (!before || !after)
        return;
    Edits edits = edits_between(launchers[id], launch->settings, before, after);
    outcome->launch_sets = edits.set;
    outcome->launch_removes = edits.removed;
    const char *had = outcome->baseline->written[id].environment;
    const char *needed = best->written[id].environment;
    if (g_strcmp0(had, needed) != 0)
        notes_add(notes, "launch the best layout %s %s", needed ? "with" : "without",
                  needed ? needed : had);
}

/* As respelling.h has them. What is idle in one layout has a value that is idle in any. */
static Ini *choices_of(const JobPlan *plan)
{
    const Training *training = &plan->training;
    bool is_partial =
        training->recipe.recompute == RECOMPUTE_FULL && training->recipe.recompute_layers > 0;
    g_autoptr(Ini) flags = layouts_spell_out(plan);
    Ini *choices = ini_new(NULL);
    ini_set(choices, "sequence-parallel", "no", 0);
    ini_set(choices, "layer-split", SPLIT_EVEN, 0);
    for (guint i = 0; i < flags->entries->len; i++) {
        const IniEntry *flag = &g_array_index(flags->entries, IniEntry, i);
        if (!g_str_equal(flag->key, "overlap") &&
            (is_partial || !g_str_equal(flag->key, "recompute-layers")))
            ini_set(choices, flag->key, flag->value, 0);
    }
    if (is_partial)
        ini_set(choices, "recompute", "some", 0);
    if (plan->layout.shard_group == 0)
        ini_set(choices, "shard-group", "0", 0);
    g_autofree char *count = g_strdup_printf("%u", training->micro_batches);
    ini_set(choices, "micro-batches", count, 0);
    for (Overlap kind = 0; kind < OVERLAP_COUNT; kind++) {
        g_autofree char *name = g_strconcat("overlap ", overlap_names[kind], NULL);
        ini_set(choices, name, step_overlaps(&plan->settings.step, kind) ? "yes" : "no", 0);
    }
    return choices;
}

Entry *baseline_of(const Scenarios *scenarios, uint32_t index, RankBy rank_by, GError **error)
{
    const Scenario *scenario = scenarios->list->pdata[index];
    g_auto(JobPlan) plan = {0};
    g_autoptr(JobOutcome) own = plan_on(scenario, &scenario->own, &plan, error)
                                    ? job_simulate(&plan, NULL, NULL, error)
                                    : NULL;
    Entry *baseline = own ? entry_new() : NULL;
    if (own)
        scenario_describe(scenario, index, own, rank_by, baseline);
    return baseline;
}

void baseline_compare(const Scenarios *scenarios, const JobPlan *best, Notes *notes,
                      SweepOutcome *outcome)
{
    const Entry *winner = best ? outcome->ranking->top->pdata[0] : NULL;
    uint32_t index = winner ? winner->scenario : 0;
    const Scenario *scenario = scenarios->list->pdata[index];
    if (best)
        outcome->changes = flags_to_change(scenarios, scenario, best);
    g_autoptr(GError) cause = NULL;
    const Entry *baseline = outcome->baseline =
        baseline_of(scenarios, index, (RankBy)outcome->rank_by, &cause);
    if (!baseline) {
        notes_add(notes, "there is no baseline, since the launch's own layout cannot run: %s",
                  cause->message);
        return;
    }
    g_auto(JobPlan) plan = {0};
    if (!winner || !plan_on(scenario, &scenario->own, &plan, NULL))
        return;
    const Launch *launch = scenarios->launch;
    if (launch->respellings->len == 0 || launcher_of(launch) == LAUNCHER_MEGATRON) {
        add_edits(launch, winner, notes, outcome);
    } else if (baseline->excess_memory_bytes > 0 || winner->step_ns < baseline->step_ns) {
        g_autoptr(Ini) before = choices_of(&plan);
        g_autoptr(Ini) after = choices_of(best);
        outcome->launch_sets = respell(launch->respellings, before, after, notes);
    }
}
