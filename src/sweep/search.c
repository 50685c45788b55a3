#include "sweep/search.h"

#include <math.h>

#include "base/parallel.h"
#include "job/simulate.h"
#include "model/to_workload.h"
#include "step/program.h"
#include "sweep/agenda.h"
#include "sweep/baseline.h"
#include "sweep/bound.h"
#include "sweep/nearby.h"

/* Layouts are simulated in waves, against the ranking as it was before the wave. So even the count
 * of simulations does not depend on the threads. Later waves are larger. */
enum { LEAST_WAVE = 8, WAVE_GROWTH = 8, MOST_WAVE = 1024 };

/* Scenarios are searched one by one, so that memory does not grow with them. Small ones go together
 * until they have this many layouts, to keep the threads busy. */
enum { LEAST_ROUND = 1024 };

typedef struct {
    Candidate *candidate;
    bool is_put_off; /* it got a closer bound, and no simulation */
    Entry *entry;
    char *refusal;
    Notes *notes;
} Trial;

typedef struct {
    const SearchOptions *options;
    const Scenarios *scenarios;
    Progress *progress;
    Notes *notes;
    Survey *survey;
    SweepOutcome *outcome;
    Ranking *ranking;    /* of the scenarios at hand */
    char *first_failure; /* the error of the first layout that seemed feasible and was not */
    Span round;          /* the scenarios at hand */
    Trial trials[MOST_WAVE];
} Search;

static Entry *entry_of(const Search *search, const Candidate *candidate, const JobOutcome *outcome)
{
    Entry *entry = entry_new();
    entry->order = candidate->order;
    entry->choice = candidate->choice;
    scenario_describe(search->scenarios->list->pdata[candidate->scenario], candidate->scenario,
                      outcome, (RankBy)search->outcome->rank_by, entry);
    if (job_plan_is_model(outcome->plan))
        layouts_add_flags(&candidate->choice, outcome->plan, entry->flags);
    if (search->scenarios->launch->job)
        baseline_add_overrides(search->scenarios, outcome->plan, entry->flags);
    return entry;
}

static bool plan_layout(const Scenario *scenario, const Candidate *candidate, Notes *notes,
                        JobPlan *plan, GError **error)
{
    JobSpec spec = scenario->spec;
    if (!scenario->path)
        layouts_apply(&candidate->choice, &scenario->job, &spec);
    return job_plan_settle((JobInputs){&spec, &scenario->platform, scenario->job.source}, notes,
                           plan, error);
}

/* False where no closer bound is to be had. */
static bool raise_bound(const Search *search, Candidate *candidate, const JobPlan *plan)
{
    if (search->options->is_exhaustive || !job_plan_is_model(plan) || candidate->has_closest_bound)
        return false;
    g_autofree Blocks *blocks = blocks_new(&plan->training, job_plan_comm(plan));
    g_autoptr(Bounder) bounder = bounder_new();
    bounder_take_blocks(bounder, plan, blocks);
    double score = score_of((RankBy)search->outcome->rank_by, plan, bound_by_passes(bounder, plan));
    bool is_higher = score > candidate->least_score;
    candidate->least_score = MAX(candidate->least_score, score);
    candidate->has_closest_bound = true;
    return is_higher;
}

static bool run_trial(void *context, guint index, GError **error)
{
    Search *search = context;
    Trial *trial = &search->trials[index];
    const Scenario *scenario = search->scenarios->list->pdata[trial->candidate->scenario];
    if (!progress_check(search->progress, error))
        return false;
    trial->notes = scenario->path ? notes_new() : NULL;
    g_autoptr(GError) cause = NULL;
    g_auto(JobPlan) layout_plan = {0};
    g_autoptr(JobOutcome) outcome = NULL;
    if (plan_layout(scenario, trial->candidate, trial->notes, &layout_plan, &cause)) {
        trial->is_put_off = raise_bound(search, trial->candidate, &layout_plan);
        if (!trial->is_put_off)
            outcome = job_simulate(&layout_plan, NULL, trial->notes, &cause);
    }
    if (cause)
        trial->refusal = g_strdup(cause->message);
    else if (outcome)
        trial->entry = entry_of(search, trial->candidate, outcome);
    return true;
}

static void take_trial(Search *search, Trial *trial)
{
    SweepOutcome *outcome = search->outcome;
    if (trial->entry) {
        g_ptr_array_add(search->ranking->entries, trial->entry);
        outcome->simulated++;
    } else if (trial->refusal) {
        outcome->feasible--;
        outcome->dropped[DROP_RULES]++;
        if (!search->first_failure || trial->notes)
            notes_add(search->notes, "dropped: %s", trial->refusal);
        if (!search->first_failure)
            search->first_failure = g_steal_pointer(&trial->refusal);
    }
    if (trial->notes)
        notes_add_all(search->notes, trial->notes);
    g_clear_pointer(&trial->notes, notes_free);
    g_free(trial->refusal);
}

/* Several scenarios count alike, in this many parts each. */
enum { SCENARIO_PARTS = 1000 };

static void report_wave(const Search *search, uint64_t done, uint64_t feasible)
{
    const Entry *best = NULL;
    const Ranking *const rankings[] = {search->ranking, search->outcome->ranking};
    for (size_t i = 0; i < G_N_ELEMENTS(rankings); i++) {
        const Entry *own = rankings[i]->top->len > 0 ? rankings[i]->top->pdata[0] : NULL;
        best = own && (!best || own->score < best->score) ? own : best;
    }
    progress_set_best(search->progress, best ? best->step_ns : 0);
    if (search->scenarios->list->len > 1)
        done = SCENARIO_PARTS * (search->round.first * feasible + search->round.count * done) /
               feasible;
    progress_report(search->progress, done, NULL);
}

/* False where it was stopped. */
static bool simulate_in_waves(Search *search)
{
    GArray *feasible = search->survey->feasible;
    Ranking *ranking = search->ranking;
    uint64_t simulated_before = search->outcome->simulated;
    bool is_exhaustive = search->options->is_exhaustive;
    g_auto(Agenda) agenda = agenda_of(feasible);
    if (search->scenarios->list->len == 1)
        progress_begin(search->progress, "simulating layouts", feasible->len);
    while (agenda.first < agenda.end) {
        Candidate *wave[MOST_WAVE];
        WaveLimits limits = {
            is_exhaustive ? MOST_WAVE / 4 : MOST_WAVE,
            (guint)(LEAST_WAVE + (search->outcome->simulated - simulated_before) / WAVE_GROWTH)};
        guint size = agenda_take(&agenda, is_exhaustive ? NULL : ranking, limits, wave);
        for (guint i = 0; i < size; i++)
            search->trials[i] = (Trial){wave[i]};
        bool has_ended =
            parallel_for_on(search->options->threads, size, run_trial, search, NULL, NULL);
        for (guint i = 0; i < size; i++) {
            if (search->trials[i].is_put_off)
                agenda_put_back(&agenda, wave[i]);
            take_trial(search, &search->trials[i]);
        }
        ranking_settle(ranking);
        if (!has_ended)
            return false;
        report_wave(search, agenda.first, feasible->len);
    }
    return true;
}

/* A model's layouts are simulated without notes, which would be slow to make and too many to read.
 * Writing the winner's program again gives what `run` would say about its prices. */
static void explain_winner(const Search *search, const Launcher *launcher)
{
    const Entry *winner = search->outcome->ranking->top->pdata[0];
    const Scenario *scenario = search->scenarios->list->pdata[winner->scenario];
    if (scenario->path)
        return;
    /* What holds for a shard's winner alone would mislead after the merge. */
    Notes *plan_notes = search->options->shard.count == 1 ? search->notes : NULL;
    g_auto(JobPlan) layout_plan = {0};
    if (!plan_layout(scenario, &(Candidate){winner->choice}, plan_notes, &layout_plan, NULL))
        return;
    const JobPlan *plan = &layout_plan;
    if (launcher && launcher->note_differences && !search->scenarios->launch->job)
        launcher->note_differences(plan, plan_notes);
    if (search->scenarios->launch->job)
        baseline_compare(search->scenarios, plan, plan_notes, search->outcome);
    g_autofree Blocks *blocks = blocks_new(&plan->training, job_plan_comm(plan));
    g_autoptr(Workload) workload =
        workload_from_model(&plan->training, blocks, job_plan_cluster(plan));
    G_GNUC_UNUSED g_autoptr(Program) program =
        program_new(workload, job_plan_comm(plan), &plan->settings.step, search->notes, NULL);
}

static void describe_closest(const SurveyPlan *plan, const Survey *survey, SweepOutcome *outcome)
{
    const Scenario *scenario = plan->scenarios->list->pdata[survey->closest.scenario];
    g_auto(JobPlan) layout_plan = {0};
    if (!plan_layout(scenario, &survey->closest, NULL, &layout_plan, NULL))
        return;
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    scenario_add_flags(scenario, flags);
    layouts_add_flags(&survey->closest.choice, &layout_plan, flags);
    outcome->closest_flags = arguments_join(flags);
    outcome->closest_excess_bytes = (uint64_t)MIN(ceil(survey->closest_excess_bytes), 0x1p62);
    if (plan->shard.count == 1)
        outcome->fewest_gpus = survey_fewest_gpus(plan, survey->closest.scenario);
    outcome->is_partial = !progress_check(plan->progress, NULL);
}

static void add_job(SweepOutcome *outcome, const Scenario *scenario)
{
    const Recipe recipe = platform_settings(&scenario->platform, &scenario->spec).recipe;
    bool is_first = outcome->jobs->len == 0;
    outcome->precision =
        is_first || outcome->precision == recipe.precision ? recipe.precision : CHOICE_UNSET;
    outcome->attention =
        is_first || outcome->attention == recipe.attention ? recipe.attention : CHOICE_UNSET;
    SweepJob *job = sweep_outcome_add_job(outcome);
    for (guint i = 0; i < scenario->varied->entries->len; i++) {
        const IniEntry *key = &g_array_index(scenario->varied->entries, IniEntry, i);
        ini_set(job->varied, key->key, key->value, 0);
    }
    notes_add_all(outcome->not_modelled, scenario->job.source->not_modelled);
}

static SweepOutcome *outcome_for(const SweepSpec *spec, const SearchOptions *options,
                                 const Scenarios *scenarios, Progress *progress)
{
    SweepOutcome *outcome = sweep_outcome_new();
    outcome->shard = options->shard;
    outcome->top = options->top;
    outcome->rank_by = (int)sweep_spec_rank_by(spec);
    outcome->scenario_count = scenarios->list->len;
    outcome->ranking = ranking_new(options->top);
    outcome->job_flags = scenarios->flags->len > 0 ? arguments_join(scenarios->flags) : NULL;
    outcome->definition = sweep_spec_format(spec, options->top);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)STEPSIM_VERSION, -1);
    g_checksum_update(checksum, (const guchar *)outcome->definition, -1);
    scenarios_hash(scenarios, progress, checksum);
    for (guint i = 0; i < scenarios->list->len; i++)
        add_job(outcome, scenarios->list->pdata[i]);
    outcome->fingerprint = g_strdup(g_checksum_get_string(checksum));
    return outcome;
}

/* 0 where the axis is open. */
static uint32_t most_listed(const LayoutLists *lists, LayoutAxis axis)
{
    uint32_t most = 0;
    for (guint i = 0; lists->listed[axis] && i < lists->listed[axis]->len; i++)
        most = MAX(most, g_array_index(lists->listed[axis], uint32_t, i));
    return most;
}

static Lacks lacks_of_sweep(const Scenarios *scenarios, const LayoutLists *lists)
{
    const ParallelOptions most = {.tp = most_listed(lists, AXIS_TP),
                                  .pp = most_listed(lists, AXIS_PP),
                                  .cp = most_listed(lists, AXIS_CP),
                                  .ep = most_listed(lists, AXIS_EP),
                                  .etp = most_listed(lists, AXIS_ETP)};
    Lacks lacks = lacks_of_no_work();
    for (guint i = 0; i < scenarios->list->len; i++)
        lacks = lacks_of_both(
            lacks, lacks_of_layouts(((const Scenario *)scenarios->list->pdata[i])->job, most));
    return lacks;
}

/* Simulates what was listed, unless the sweep was stopped, and keeps only what is reported. */
static void finish_round(Search *search)
{
    SweepOutcome *outcome = search->outcome;
    GArray *feasible = search->survey->feasible;
    outcome->candidates += feasible->len;
    outcome->feasible += feasible->len;
    outcome->is_partial = outcome->is_partial || !simulate_in_waves(search);
    g_array_set_size(feasible, 0);
    ranking_absorb(outcome->ranking, search->ranking);
}

static bool search_scenarios(Search *search, const SurveyPlan *plan, GError **error)
{
    enum { SETTLING_GROWTH = 8 };
    Survey *survey = search->survey;
    SweepOutcome *outcome = search->outcome;
    Ranking *whole = outcome->ranking;
    guint count = search->scenarios->list->len;
    guint settled = 0;
    progress_begin(search->progress, "searching jobs", (uint64_t)count * SCENARIO_PARTS);
    for (guint i = 0; i < count && !outcome->is_partial; i++) {
        g_autoptr(GError) cause = NULL;
        if (!survey_take(plan, i, survey, &cause) && cause->code != ERROR_INTERRUPTED) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        SweepJob *job = outcome->jobs->pdata[i];
        if (search->scenarios->launch->job && !cause)
            job->baseline = baseline_of(search->scenarios, i, plan->rank_by, NULL);
        outcome->is_partial = cause || !progress_check(search->progress, NULL);
        if (!outcome->is_partial && i + 1 < count && survey->feasible->len < LEAST_ROUND)
            continue;
        search->round.count = i + 1 - search->round.first;
        finish_round(search);
        search->round.first = i + 1;
        /* Sorting all after every round would take time by the square of the scenarios. */
        if (whole->entries->len > settled + settled / SETTLING_GROWTH) {
            ranking_settle(whole);
            settled = whole->entries->len;
        }
    }
    ranking_settle(whole);
    for (Drop drop = 0; drop < DROP_COUNT; drop++) {
        outcome->dropped[drop] += survey->dropped[drop];
        outcome->candidates += survey->dropped[drop];
    }
    return true;
}

static bool search_all(Search *search, const SurveyPlan *plan, GError **error)
{
    Survey *survey = search->survey;
    SweepOutcome *outcome = search->outcome;
    if (!search_scenarios(search, plan, error))
        return false;
    if (outcome->is_partial)
        return true;
    if (outcome->ranking->top->len > 0) {
        explain_winner(search, plan->launcher);
        return true;
    }
    if (search->scenarios->launch->job)
        baseline_compare(search->scenarios, NULL, search->notes, outcome);
    /* Where layouts did fit, memory is not what is wrong. */
    const char *reason = search->first_failure ? search->first_failure : survey->first_refusal;
    g_autofree char *nearby = search->first_failure ? NULL : nearby_advice(plan, survey);
    if (nearby && survey->closest_excess_bytes > 0)
        notes_add(search->notes, "%s", nearby);
    if (!search->first_failure && survey->closest_excess_bytes > 0)
        describe_closest(plan, survey, outcome);
    else if (plan->shard.count == 1 && !search->first_failure && survey->first_objection)
        return fail(error, ERROR_INPUT, "%sno layout has %s arguments: %s",
                    search->scenarios->launch->job ? "" : "--emit: ", plan->launcher->title,
                    survey->first_objection);
    else if (plan->shard.count == 1 && reason)
        return fail(error, ERROR_INPUT, "%s (no layout of the sweep can run)%s%s", reason,
                    nearby ? "; " : "", nearby ? nearby : "");
    return true;
}

SweepOutcome *sweep_search(const SweepSpec *spec, const Launch *launch,
                           const SearchOptions *options, Progress *progress, Notes *notes,
                           GError **error)
{
    g_autoptr(Scenarios) scenarios = scenarios_new(spec, launch, progress, notes, error);
    if (!scenarios)
        return NULL;
    g_autoptr(SweepOutcome) outcome = outcome_for(spec, options, scenarios, progress);
    if (!progress_check(progress, error))
        return NULL;
    not_modelled_note(outcome->not_modelled, notes);
    g_auto(Survey) survey = {0};
    g_autofree Search *search = g_new(Search, 1);
    *search =
        (Search){options, scenarios, progress, notes, &survey, outcome, ranking_new(options->top)};
    LayoutLists lists;
    layout_lists_init(&lists, spec);
    lists.is_proven[AXIS_TP] = launch->job && stated_job_count(launch->job, "tp", 1) > 1;
    lists.is_proven[AXIS_CP] = launch->job && stated_job_count(launch->job, "cp", 1) > 1;
    outcome->lacks = lacks_of_sweep(scenarios, &lists);
    const Launcher *launcher = sweep_spec_launcher(spec);
    bool has_succeeded = search_all(
        search,
        &(SurveyPlan){scenarios, &lists, options->shard, options->threads, progress,
                      sweep_spec_rank_by(spec), launcher ? launcher : baseline_launcher(scenarios)},
        error);
    layout_lists_clear(&lists);
    ranking_free(search->ranking);
    g_free(search->first_failure);
    return has_succeeded ? g_steal_pointer(&outcome) : NULL;
}
