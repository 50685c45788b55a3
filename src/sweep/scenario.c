#include "sweep/scenario.h"

#include <string.h>

#include "base/surroundings.h"
#include "cluster/cluster_file.h"
#include "launch/launched_job.h"
#include "model/shape_file.h"
#include "sweep/layouts.h"

enum { MOST_SCENARIOS = 4096 };

static void free_file(void *source)
{
    job_source_free(source);
}

static void free_scenario(void *data)
{
    Scenario *scenario = data;
    g_clear_pointer(&scenario->model, job_source_free);
    platform_clear(&scenario->platform);
    job_spec_clear(&scenario->spec);
    job_spec_clear(&scenario->typed);
    job_spec_clear(&scenario->own);
    g_clear_pointer(&scenario->given, g_hash_table_unref);
    g_ptr_array_unref(scenario->flags);
    ini_free(scenario->varied);
    g_free(scenario);
}

void scenarios_free(Scenarios *scenarios)
{
    g_ptr_array_unref(scenarios->list);
    g_ptr_array_unref(scenarios->files);
    g_ptr_array_unref(scenarios->flags);
    g_free(scenarios);
}

static bool check_axis(const SweepSpec *spec, const Axis *axis, GError **error)
{
    if (spec->workloads->len == 0)
        return !fields_find(file_fields, axis->name) ||
               fail(error, ERROR_USAGE, "--%s is for workload files, not for --model", axis->name);
    if (fields_find(campaign_fields, axis->name))
        return fail(error, ERROR_USAGE,
                    "--%s needs the tokens of a step, which a workload file does not tell; "
                    "expected --model",
                    axis->name);
    bool is_size = fields_find(parallel_fields, axis->name) && !g_str_equal(axis->name, "vpp");
    bool is_baked = fields_find(recipe_fields, axis->name) || g_str_equal(axis->name, "cp") ||
                    (is_size && axis->values->len > 1);
    return !is_baked || fail(error, ERROR_USAGE,
                             "--%s is baked into a workload file's rows; to vary it, use --model "
                             "in place of the file",
                             axis->name);
}

static bool check_spec(const SweepSpec *spec, GError **error)
{
    bool is_model = spec->workloads->len == 0;
    bool is_launched = launch_is_given(&spec->launch);
    if (is_launched ? !is_model : spec->launch.vocab > 0)
        return fail(error, ERROR_USAGE,
                    is_launched
                        ? "launch files and workload files are swept apart; expected one kind"
                        : "--vocab completes a launch file; expected --launch FILE");
    if (is_model && !is_launched && !sweep_spec_find(spec, "model"))
        return fail(error, ERROR_USAGE,
                    "there is nothing to sweep; expected --model, --launch, workload files, or a "
                    "sweep file");
    for (guint i = 0; i < spec->axes->len; i++)
        if (!check_axis(spec, spec->axes->pdata[i], error))
            return false;
    if (sweep_spec_rank_by(spec) != RANK_BY_TIME && !sweep_spec_find(spec, "tokens"))
        return fail(error, ERROR_USAGE,
                    "--rank-by %s is about the whole run; expected --tokens too",
                    rank_by_names[spec->rank_by]);
    static const char *const needed[][2] = {
        {"gpus", "nodes"}, {"global-batch", "global-batch"}, {"seq", "seq"}};
    for (size_t i = 0; is_model && !is_launched && i < G_N_ELEMENTS(needed); i++)
        if (!sweep_spec_find(spec, needed[i][0]) && !sweep_spec_find(spec, needed[i][1]))
            return fail(error, ERROR_USAGE, "a sweep of a model needs --%s N", needed[i][0]);
    return true;
}

static bool read_files(const SweepSpec *spec, Progress *progress, Notes *notes, GPtrArray *files,
                       GError **error)
{
    for (guint i = 0; i < spec->workloads->len; i++) {
        JobSource *file = job_source_load(NULL, spec->workloads->pdata[i], progress, notes, error);
        if (!file)
            return false;
        g_ptr_array_add(files, file);
    }
    return true;
}

static bool is_scenario_axis(const SweepSpec *spec, const Axis *axis)
{
    return spec->workloads->len > 0 || !layouts_has_axis(axis->name);
}

static void forget_layout(JobSpec *spec)
{
    for (const JobTable *table = job_tables; table->fields; table++) {
        for (const Field *field = table->fields; field->name; field++) {
            const Field alone[] = {*field, {0}};
            /* The files' order of the ranks stays one of those that are searched. */
            if (!layouts_replaces(field->name) || g_str_equal(field->name, "rank-order"))
                continue;
            fields_clear(alone, (char *)spec + table->offset);
            fields_init(alone, (char *)spec + table->offset);
        }
    }
}

/* The files' own layout decides what follows from it, such as the batch, and is then left open. */
static bool take_launch(const Scenarios *scenarios, const SweepSpec *spec, const guint *chosen,
                        Scenario *scenario, Notes *notes, GError **error)
{
    const StatedJob *stated = scenarios->launch->job;
    job_spec_init(&scenario->typed);
    job_spec_init(&scenario->own);
    scenario->given = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        bool fills_gap =
            ini_find(stated->values, axis->name) && !stated_job_text(stated, axis->name);
        if (layouts_replaces(axis->name) && !fills_gap)
            continue;
        axis_apply(axis, chosen[i], &scenario->typed);
        g_hash_table_insert(scenario->given, axis->name, axis->values->pdata[chosen[i]]);
    }
    const Completion launched = {stated, scenario->given, scenarios->vocab};
    job_spec_copy(&scenario->typed, &scenario->own);
    if (!launched_job_complete(launched, notes, &scenario->own, error))
        return false;
    scenario->model = launched_job_source(launched, &scenario->own, notes, error);
    job_spec_copy(&scenario->own, &scenario->spec);
    forget_layout(&scenario->spec);
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        if (layouts_replaces(axis->name) && is_scenario_axis(spec, axis))
            axis_apply(axis, chosen[i], &scenario->spec);
    }
    return scenario->model != NULL;
}

/* A cluster's key goes by its own name, unless a flag of the sweep has that too. */
static void add_varied(const SweepSpec *spec, const Axis *axis, guint index, Scenario *scenario)
{
    bool is_cluster_key = g_str_has_prefix(axis->name, SET_PREFIX);
    const char *name = axis->name + (is_cluster_key ? strlen(SET_PREFIX) : 0);
    g_autofree char *as_flag = g_strdelimit(g_strdup(name), "_", '-');
    g_autofree char *key = g_strdup(sweep_spec_find(spec, as_flag) ? axis->name : name);
    ini_set(scenario->varied, g_strdelimit(key, "-.", '_'), axis->values->pdata[index], 0);
    axis_add_flags(axis, index, scenario->flags);
}

/* `index` counts through the combinations as an odometer does, the files fastest. */
static bool add_scenario(Scenarios *scenarios, const SweepSpec *spec, guint index, Notes *notes,
                         GError **error)
{
    Scenario *scenario = g_new0(Scenario, 1);
    g_ptr_array_add(scenarios->list, scenario);
    job_spec_init(&scenario->spec);
    scenario->flags = g_ptr_array_new_with_free_func(g_free);
    scenario->varied = ini_new(NULL);
    scenario->job = (JobInputs){&scenario->spec, &scenario->platform};
    guint file_count = spec->workloads->len;
    if (file_count > 0) {
        scenario->job.source = scenarios->files->pdata[index % file_count];
        scenario->path = spec->workloads->pdata[index % file_count];
        if (file_count > 1)
            g_ptr_array_add(scenario->flags, g_strconcat(scenario->path[0] == '-' ? "./" : "",
                                                         scenario->path, NULL));
        if (file_count > 1)
            ini_set(scenario->varied, "workload", scenario->path, 0);
        index /= file_count;
    }
    g_autofree guint *chosen = g_new0(guint, spec->axes->len + 1);
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        if (!is_scenario_axis(spec, axis))
            continue;
        chosen[i] = index % axis->values->len;
        axis_apply(axis, chosen[i], &scenario->spec);
        if (axis->values->len > 1)
            add_varied(spec, axis, chosen[i], scenario);
        index /= axis->values->len;
    }
    if ((scenarios->launch->job && !take_launch(scenarios, spec, chosen, scenario, notes, error)) ||
        !platform_load(&scenario->spec, notes, &scenario->platform, error))
        return false;
    if (!scenario->path && !scenario->model)
        scenario->model = job_source_load(&scenario->spec, NULL, NULL, notes, error);
    if (!scenario->path)
        scenario->job.source = scenario->model;
    return scenario->job.source != NULL;
}

static bool check_prices(const SweepSpec *spec, const Scenarios *scenarios, Notes *notes,
                         GError **error)
{
    if (sweep_spec_rank_by(spec) != RANK_BY_COST)
        return true;
    const Scenario *without = NULL;
    bool has_any = false;
    for (guint i = 0; i < scenarios->list->len; i++) {
        const Scenario *scenario = scenarios->list->pdata[i];
        bool has_price =
            platform_settings(&scenario->platform, &scenario->spec).campaign.gpu_hour_price > 0;
        has_any |= has_price;
        without = has_price ? without : scenario;
    }
    if (!has_any)
        notes_add(notes, "there is no --gpu-hour-price, so the layouts are ranked by GPU hours");
    return !has_any || !without ||
           fail(error, ERROR_USAGE,
                "--rank-by cost: %s has no price; expected gpu_hour_price in each cluster, or "
                "--gpu-hour-price",
                without->platform.allocation.cluster.name);
}

static void add_launch_flags(const LaunchOptions *launch, GPtrArray *flags)
{
    for (guint i = 0; i < launch->paths->len; i++) {
        g_ptr_array_add(flags, g_strdup("--launch"));
        g_ptr_array_add(flags, g_strdup(launch->paths->pdata[i]));
    }
    if (launch->vocab > 0) {
        g_ptr_array_add(flags, g_strdup("--vocab"));
        g_ptr_array_add(flags, g_strdup_printf("%u", launch->vocab));
    }
}

Scenarios *scenarios_new(const SweepSpec *spec, const Launch *launch, Progress *progress,
                         Notes *notes, GError **error)
{
    g_autoptr(Scenarios) scenarios = g_new(Scenarios, 1);
    *scenarios = (Scenarios){g_ptr_array_new_with_free_func(free_scenario),
                             g_ptr_array_new_with_free_func(free_file),
                             g_ptr_array_new_with_free_func(g_free), launch, spec->launch.vocab};
    add_launch_flags(&spec->launch, scenarios->flags);
    double count = MAX(spec->workloads->len, 1);
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        count *= is_scenario_axis(spec, axis) ? axis->values->len : 1;
        if (is_scenario_axis(spec, axis) && axis->values->len == 1)
            axis_add_flags(axis, 0, scenarios->flags);
    }
    if (count > MOST_SCENARIOS) {
        error_set_at(error, PLACE_CALL,
                     "the lists make too many jobs, layouts aside; the limit is %d",
                     MOST_SCENARIOS);
        return NULL;
    }
    if (!check_spec(spec, error) || !read_files(spec, progress, notes, scenarios->files, error))
        return NULL;
    for (guint i = 0; i < (guint)count; i++)
        if (!progress_check(progress, error) || !add_scenario(scenarios, spec, i, notes, error))
            return NULL;
    /* A file that gives its DP would take other GPUs with another layout. */
    const Scenario *first = scenarios->list->pdata[0];
    if (launch->job && stated_job_text(launch->job, STATED_DP) &&
        !stated_job_text(launch->job, "gpus") &&
        first->typed.allocation.gpus + first->typed.allocation.nodes == 0) {
        g_ptr_array_add(scenarios->flags, g_strdup("--gpus"));
        g_ptr_array_add(scenarios->flags, g_strdup_printf("%u", first->platform.allocation.gpus));
    }
    return check_prices(spec, scenarios, notes, error) ? g_steal_pointer(&scenarios) : NULL;
}

void scenario_add_flags(const Scenario *scenario, GPtrArray *flags)
{
    for (guint i = 0; i < scenario->flags->len; i++)
        g_ptr_array_add(flags, g_strdup(scenario->flags->pdata[i]));
}

void scenario_describe(const Scenario *scenario, uint32_t index, const JobOutcome *outcome,
                       RankBy rank_by, Entry *entry)
{
    entry->scenario = index;
    entry->workload = g_strdup(scenario->path);
    entry->variation = scenario->flags->len > 0 ? arguments_join(scenario->flags) : NULL;
    entry_describe(entry, outcome, rank_by);
    scenario_add_flags(scenario, entry->flags);
}

static void hash_file(const char *path, GChecksum *checksum)
{
    const char *held = path ? surroundings_held_file(path) : NULL;
    if (held) {
        g_checksum_update(checksum, (const guchar *)held, -1);
        return;
    }
    /* A pipe cannot be read twice. */
    g_autoptr(GMappedFile) file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(path, FALSE, NULL)
                                      : NULL;
    if (file && g_mapped_file_get_length(file) > 0)
        g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
}

void scenarios_hash(const Scenarios *scenarios, const Progress *progress, GChecksum *checksum)
{
    const StatedJob *stated = scenarios->launch->job;
    for (guint i = 0; stated && i < stated->values->entries->len; i++) {
        const IniEntry *entry = &g_array_index(stated->values->entries, IniEntry, i);
        g_autofree char *line = g_strdup_printf("%s=%s\n", entry->key, entry->value);
        g_checksum_update(checksum, (const guchar *)line, -1);
    }
    for (guint i = 0; i < scenarios->list->len && progress_check(progress, NULL); i++) {
        const Scenario *scenario = scenarios->list->pdata[i];
        g_autofree char *cluster = cluster_format(&scenario->platform.allocation.cluster);
        g_autofree char *shape = shape_format(&scenario->job.source->shape);
        g_checksum_update(checksum, (const guchar *)cluster, -1);
        g_checksum_update(checksum, (const guchar *)shape, -1);
        hash_file(scenario->spec.comm.busbw, checksum);
        hash_file(scenario->spec.network.topology, checksum);
        hash_file(scenario->spec.network.placement, checksum);
        hash_file(i < scenarios->files->len ? scenario->path : NULL, checksum);
    }
}
