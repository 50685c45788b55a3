#include "sweep/scenario.h"

#include "cluster/cluster_file.h"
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
    job_spec_clear(&scenario->spec);
    g_ptr_array_unref(scenario->flags);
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
    if (is_model && !sweep_spec_find(spec, "model"))
        return fail(error, ERROR_USAGE,
                    "there is nothing to sweep; expected --model, workload files, or a sweep file");
    for (guint i = 0; i < spec->axes->len; i++)
        if (!check_axis(spec, spec->axes->pdata[i], error))
            return false;
    if (sweep_spec_rank_by(spec) != RANK_BY_TIME && !sweep_spec_find(spec, "tokens"))
        return fail(error, ERROR_USAGE,
                    "--rank-by %s is about the whole run; expected --tokens too",
                    rank_by_names[spec->rank_by]);
    static const char *const needed[][2] = {
        {"gpus", "nodes"}, {"global-batch", "global-batch"}, {"seq", "seq"}};
    for (size_t i = 0; is_model && i < G_N_ELEMENTS(needed); i++)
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

/* `index` counts through the combinations as an odometer does, the files fastest. */
static bool add_scenario(Scenarios *scenarios, const SweepSpec *spec, guint index, Notes *notes,
                         GError **error)
{
    Scenario *scenario = g_new0(Scenario, 1);
    g_ptr_array_add(scenarios->list, scenario);
    job_spec_init(&scenario->spec);
    scenario->flags = g_ptr_array_new_with_free_func(g_free);
    scenario->job = (JobInputs){&scenario->spec, &scenario->platform};
    guint file_count = spec->workloads->len;
    if (file_count > 0) {
        scenario->job.source = scenarios->files->pdata[index % file_count];
        scenario->path = spec->workloads->pdata[index % file_count];
        if (file_count > 1)
            g_ptr_array_add(scenario->flags, g_strconcat(scenario->path[0] == '-' ? "./" : "",
                                                         scenario->path, NULL));
        index /= file_count;
    }
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        if (!is_scenario_axis(spec, axis))
            continue;
        axis_apply(axis, index % axis->values->len, &scenario->spec);
        if (axis->values->len > 1)
            axis_add_flags(axis, index % axis->values->len, scenario->flags);
        index /= axis->values->len;
    }
    if (!platform_load(&scenario->spec, notes, &scenario->platform, error))
        return false;
    if (!scenario->path)
        scenario->job.source = scenario->model =
            job_source_load(&scenario->spec, NULL, NULL, notes, error);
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

Scenarios *scenarios_new(const SweepSpec *spec, Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(Scenarios) scenarios = g_new(Scenarios, 1);
    *scenarios = (Scenarios){g_ptr_array_new_with_free_func(free_scenario),
                             g_ptr_array_new_with_free_func(free_file),
                             g_ptr_array_new_with_free_func(g_free)};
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
    return check_prices(spec, scenarios, notes, error) ? g_steal_pointer(&scenarios) : NULL;
}

static void hash_file(const char *path, GChecksum *checksum)
{
    /* A pipe cannot be read twice. */
    g_autoptr(GMappedFile) file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                      ? g_mapped_file_new(path, FALSE, NULL)
                                      : NULL;
    if (file && g_mapped_file_get_length(file) > 0)
        g_checksum_update(checksum, (const guchar *)g_mapped_file_get_contents(file),
                          (gssize)g_mapped_file_get_length(file));
}

void scenarios_hash(const Scenarios *scenarios, GChecksum *checksum)
{
    for (guint i = 0; i < scenarios->list->len; i++) {
        const Scenario *scenario = scenarios->list->pdata[i];
        g_autofree char *cluster = cluster_format(&scenario->platform.allocation.cluster);
        g_autofree char *shape = shape_format(&scenario->job.source->shape);
        g_checksum_update(checksum, (const guchar *)cluster, -1);
        g_checksum_update(checksum, (const guchar *)shape, -1);
        hash_file(scenario->spec.comm.busbw, checksum);
        hash_file(i < scenarios->files->len ? scenario->path : NULL, checksum);
    }
}
