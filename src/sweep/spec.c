#include "sweep/spec.h"

#include <string.h>

#include "base/bounds.h"
#include "base/format_versions.h"
#include "base/names.h"
#include "base/preset.h"
#include "base/surroundings.h"
#include "cluster/cluster_file.h"

enum { MOST_VALUES = 1024 };

/* In a file, between values that may hold commas. */
#define VALUE_BAR "|"

static void free_axis(void *data)
{
    Axis *axis = data;
    g_free(axis->name);
    g_ptr_array_unref(axis->values);
    g_free(axis);
}

SweepSpec *sweep_spec_new(void)
{
    SweepSpec *spec = g_new(SweepSpec, 1);
    *spec = (SweepSpec){g_ptr_array_new_with_free_func(free_axis),
                        g_ptr_array_new_with_free_func(g_free),
                        CHOICE_UNSET,
                        CHOICE_UNSET,
                        {g_ptr_array_new_with_free_func(g_free)}};
    return spec;
}

void sweep_spec_free(SweepSpec *spec)
{
    g_ptr_array_unref(spec->axes);
    g_ptr_array_unref(spec->workloads);
    g_ptr_array_unref(spec->launch.paths);
    g_free(spec);
}

const Axis *sweep_spec_find(const SweepSpec *spec, const char *name)
{
    for (guint i = 0; i < spec->axes->len; i++)
        if (names_match(((const Axis *)spec->axes->pdata[i])->name, name))
            return spec->axes->pdata[i];
    return NULL;
}

static bool add_value(SweepSpec *spec, const char *name, const char *value, Place place,
                      GError **error)
{
    const Axis *axis = sweep_spec_find(spec, name);
    if (!axis) {
        Axis *added = g_new(Axis, 1);
        *added = (Axis){g_strdup(name), g_ptr_array_new_with_free_func(g_free)};
        guint at = 0;
        while (at < spec->axes->len &&
               strcmp(((const Axis *)spec->axes->pdata[at])->name, name) < 0)
            at++;
        g_ptr_array_insert(spec->axes, (gint)at, added);
        axis = added;
    }
    if (g_ptr_array_find_with_equal_func(axis->values, value, g_str_equal, NULL))
        return true;
    g_ptr_array_add(axis->values, g_strdup(value));
    return (axis->values->len <= MOST_VALUES && spec->axes->len <= MOST_VALUES) ||
           fail_at(error, place, "%s is one value too many; the limit is %d", name, MOST_VALUES);
}

static bool holds_commas(const char *name)
{
    const Field *flag = job_spec_find(name);
    return (flag && field_is_list(flag)) ||
           g_strv_contains((const char *const[]){"slow-gpu", "slow-nic", "slow-link", NULL}, name);
}

/* Splits at commas, where they are no part of a value. */
static GStrv split_list(const char *name, const char *text, Place place, GError **error)
{
    bool is_one = holds_commas(name) || g_file_test(text, G_FILE_TEST_EXISTS);
    g_auto(GStrv) items = g_strsplit(*text ? text : " ", ",", is_one ? 1 : -1);
    for (size_t i = 0; items[i]; i++) {
        g_strstrip(items[i]);
        if (i > 0 && items[i][0] == '0' && g_ascii_isdigit(items[i][1])) {
            error_set_at(
                error, place,
                "%s: '%s' looks like one number; expected it without commas, which make a list",
                name, text);
            return NULL;
        }
    }
    return g_steal_pointer(&items);
}

static bool add_cluster_key(SweepSpec *spec, const char *key, const char *text, Place place,
                            GError **error)
{
    const Field *known = cluster_find_field(key, NULL);
    g_autofree char *name = g_strconcat(SET_PREFIX, known ? known->name : key, NULL);
    g_auto(GStrv) items = split_list(name, text, place, error);
    for (size_t i = 0; items && items[i]; i++)
        if (!add_value(spec, name, items[i], place, error))
            return false;
    return items != NULL;
}

/* Each value is spelled one way, so that equal sweeps look equal. */
static bool add_parsed(SweepSpec *spec, const Field *flag, const char *text, Place place,
                       GError **error)
{
    g_autofree char *shown_as = g_strconcat(place.source ? "" : "--", flag->name, NULL);
    g_auto(JobSpec) scratch = {0};
    job_spec_init(&scratch);
    if (!job_spec_set(&scratch, flag->name, text, shown_as, place, error))
        return false;
    if (g_str_equal(flag->name, "no-sequence-parallel"))
        return add_value(spec, "sequence-parallel",
                         scratch.recipe.no_sequence_parallel ? "no" : "yes", place, error);
    g_autofree char *value = job_spec_format(&scratch, flag->name);
    return add_value(spec, flag->name, value ? value : text, place, error);
}

/* As in `run`, a flag that is given again adds to its one value. */
static bool extend_value(SweepSpec *spec, const char *name, const char *text, Place place,
                         GError **error)
{
    const Axis *axis = sweep_spec_find(spec, name);
    if (!axis)
        return add_value(spec, name, text, place, error);
    g_autofree char *before = axis->values->pdata[0];
    axis->values->pdata[0] = g_strconcat(before, ",", text, NULL);
    return true;
}

bool sweep_spec_add(SweepSpec *spec, const Field *flag, const char *text, Place place,
                    GError **error)
{
    if (flag->type == FIELD_TEXTS && holds_commas(flag->name))
        return extend_value(spec, flag->name, text, place, error);
    if (flag->type == FIELD_TEXTS) {
        g_auto(GStrv) halves = g_strsplit(text, "=", 2);
        if (g_strv_length(halves) != 2)
            return fail_at(error, place, "--set: cannot read '%s'; expected KEY=VALUE, or KEY=A,B",
                           text);
        return add_cluster_key(spec, g_strstrip(halves[0]), halves[1], place, error);
    }
    g_auto(GStrv) items = split_list(flag->name, text, place, error);
    for (size_t i = 0; items && items[i]; i++)
        if (!add_parsed(spec, flag, items[i], place, error))
            return false;
    return items != NULL;
}

bool sweep_spec_add_assumed(SweepSpec *spec, const Launch *launch, GError **error)
{
    const Launcher *launcher = spec->workloads->len == 0 ? sweep_spec_launcher(spec) : NULL;
    /* A job that moves to another framework takes on its ways. */
    bool stays = launcher && launch->job &&
                 (!launch->emits || g_str_equal(launch->emits, launcher_names[spec->launcher]));
    for (const char *const *pair = launcher ? launcher->assumed : NULL; pair && *pair; pair += 2)
        if (!sweep_spec_find(spec, pair[0]) && !(stays && stated_job_text(launch->job, pair[0])) &&
            !sweep_spec_add(spec, job_spec_find(pair[0]), pair[1], PLACE_CALL, error))
            return false;
    return true;
}

static bool fail_as_unknown_key(const char *key, Place place, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const JobTable *table = job_tables; table->fields; table++)
        fields_add_names(table->fields, names);
    g_ptr_array_add(names, NULL);
    const char *nearest = names_nearest((const char *const *)names->pdata, key);
    return nearest
               ? fail_at(error, place, "unknown key '%s'; did you mean '%s'?", key, nearest)
               : fail_at(
                     error, place,
                     "unknown key '%s'; expected a flag of `run`, set.KEY, workloads, launch, top "
                     "or rank-by",
                     key);
}

static bool read_entry(SweepSpec *spec, const IniEntry *entry, Place place, uint32_t *top,
                       GError **error)
{
    static const Field top_field = {"top", FIELD_COUNT, 0, 1, LIMIT_TOP};
    static const Field launcher_field = {"launcher", FIELD_CHOICE, .choices = launcher_names};
    if (preset_is_own_key(entry->key) || names_match(entry->key, "description"))
        return true;
    if (names_match(entry->key, "top"))
        return field_parse(&top_field, top, entry->value, "top", place, error);
    if (names_match(entry->key, "launcher"))
        return field_parse(&launcher_field, &spec->launcher, entry->value, "launcher", place,
                           error);
    if (fields_find(rank_by_fields, entry->key))
        return field_parse(rank_by_fields, &spec->rank_by, entry->value, entry->key, place, error);
    if (names_match(entry->key, "vocab"))
        return field_parse(fields_find(launch_fields, "vocab"), &spec->launch, entry->value,
                           "vocab", place, error);
    bool is_cluster_key = g_ascii_strncasecmp(entry->key, SET_PREFIX, strlen(SET_PREFIX)) == 0;
    GPtrArray *paths = names_match(entry->key, "workloads") ? spec->workloads
                       : names_match(entry->key, "launch")  ? spec->launch.paths
                                                            : NULL;
    const Field *flag = job_spec_find(entry->key);
    if (!flag && !is_cluster_key && !paths)
        return fail_as_unknown_key(entry->key, place, error);
    if (*entry->value == '\0')
        return fail_at(error, place, "%s is empty; expected a value", entry->key);
    g_auto(GStrv) parts = g_strsplit(entry->value, VALUE_BAR, -1);
    for (size_t i = 0; parts[i]; i++) {
        const char *text = g_strstrip(parts[i]);
        if (paths)
            g_ptr_array_add(paths, g_strdup(text));
        else if (!(flag ? sweep_spec_add(spec, flag, text, place, error)
                        : add_cluster_key(spec, entry->key + strlen(SET_PREFIX), text, place,
                                          error)))
            return false;
    }
    return true;
}

static void inherit_paths(GPtrArray *paths, const GPtrArray *saved)
{
    bool has_own = paths->len > 0;
    for (guint i = 0; !has_own && i < saved->len; i++)
        g_ptr_array_add(paths, g_strdup(saved->pdata[i]));
}

static bool inherit(SweepSpec *spec, const Ini *ini, uint32_t *top, GError **error)
{
    g_autoptr(SweepSpec) saved = sweep_spec_new();
    uint32_t saved_top = 0;
    for (guint i = 0; i < ini->entries->len; i++) {
        const IniEntry *entry = &g_array_index(ini->entries, IniEntry, i);
        if (!read_entry(saved, entry, ini_place(ini, entry), &saved_top, error))
            return false;
    }
    for (guint i = 0; i < saved->axes->len; i++) {
        const Axis *axis = saved->axes->pdata[i];
        bool is_overridden = sweep_spec_find(spec, axis->name) != NULL;
        for (guint j = 0; !is_overridden && j < axis->values->len; j++)
            if (!add_value(spec, axis->name, axis->values->pdata[j], PLACE_CALL, error))
                return false;
    }
    inherit_paths(spec->workloads, saved->workloads);
    inherit_paths(spec->launch.paths, saved->launch.paths);
    spec->launch.vocab = spec->launch.vocab ? spec->launch.vocab : saved->launch.vocab;
    *top = *top ? *top : saved_top;
    spec->rank_by = spec->rank_by == CHOICE_UNSET ? saved->rank_by : spec->rank_by;
    spec->launcher = spec->launcher == CHOICE_UNSET ? saved->launcher : spec->launcher;
    return true;
}

bool sweep_spec_load(SweepSpec *spec, const char *name_or_path, uint32_t *top, GError **error)
{
    g_autoptr(Ini) ini =
        preset_read_or_file("sweeps", "sweep", name_or_path, SWEEP_FORMAT_VERSION, error);
    return ini && inherit(spec, ini, top, error);
}

bool sweep_spec_read(SweepSpec *spec, TextReader *reader, uint32_t *top, GError **error)
{
    g_autoptr(Ini) ini = preset_parse("sweeps", "sweep", reader, SWEEP_FORMAT_VERSION, error);
    return ini && inherit(spec, ini, top, error);
}

static void append_list(GString *out, const char *key, const GPtrArray *values, bool may_use_commas)
{
    for (guint i = 0; i < values->len; i++)
        may_use_commas &= !strchr(values->pdata[i], ',');
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++)
        g_string_append_printf(list, "%s%s",
                               i == 0           ? ""
                               : may_use_commas ? ", "
                                                : " " VALUE_BAR " ",
                               (const char *)values->pdata[i]);
    g_string_append_printf(out, "%s = ", key);
    ini_append_value(out, list->str);
    g_string_append_c(out, '\n');
}

char *sweep_spec_format(const SweepSpec *spec, uint32_t top)
{
    GString *out = g_string_new(NULL);
    g_string_printf(
        out,
        "# A stepsim sweep. Run it with `stepsim sweep FILE.ini`.\nformat_version = %d\ntop = %u\n",
        SWEEP_FORMAT_VERSION, top);
    if (sweep_spec_rank_by(spec) != RANK_BY_TIME)
        g_string_append_printf(out, "rank-by = %s\n", rank_by_names[spec->rank_by]);
    if (spec->launcher != CHOICE_UNSET)
        g_string_append_printf(out, "launcher = %s\n", launcher_names[spec->launcher]);
    if (spec->workloads->len > 0)
        append_list(out, "workloads", spec->workloads, false);
    if (launch_is_given(&spec->launch))
        append_list(out, "launch", spec->launch.paths, false);
    if (spec->launch.vocab > 0)
        g_string_append_printf(out, "vocab = %u\n", spec->launch.vocab);
    for (guint i = 0; i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        append_list(out, axis->name, axis->values, !holds_commas(axis->name));
    }
    return g_string_free(out, FALSE);
}

/* The first of `values` that `read`, which may be NULL, does not have in its place. */
static const char *first_lost(const GPtrArray *values, const GPtrArray *read)
{
    for (guint i = 0; i < values->len; i++)
        if (!read || i >= read->len || !g_str_equal(values->pdata[i], read->pdata[i]))
            return values->pdata[i];
    return NULL;
}

static const char *first_held(const GPtrArray *names)
{
    for (guint i = 0; i < names->len; i++)
        if (surroundings_held_file(names->pdata[i]))
            return names->pdata[i];
    return NULL;
}

static bool check_held_files(const SweepSpec *spec, GError **error)
{
    const char *held = first_held(spec->workloads);
    held = held ? held : first_held(spec->launch.paths);
    for (guint i = 0; !held && i < spec->axes->len; i++)
        held = first_held(((const Axis *)spec->axes->pdata[i])->values);
    return !held ||
           fail(error, ERROR_USAGE,
                "--save: a sweep file cannot hold %s, which is only in memory; expected a file",
                held);
}

bool sweep_spec_check_saving(const SweepSpec *spec, GError **error)
{
    uint32_t top = 1;
    g_autofree char *text = sweep_spec_format(spec, top);
    g_autoptr(TextReader) reader = text_reader_new("--save", text, strlen(text));
    g_autoptr(SweepSpec) read = sweep_spec_new();
    if (!check_held_files(spec, error) || !sweep_spec_read(read, reader, &top, error))
        return false;
    if (g_ptr_array_find_with_equal_func(spec->launch.paths, "-", g_str_equal, NULL))
        return fail(error, ERROR_USAGE,
                    "--save: a sweep file cannot hold standard input; expected --launch FILE");
    const char *lost = first_lost(spec->workloads, read->workloads);
    lost = lost ? lost : first_lost(spec->launch.paths, read->launch.paths);
    for (guint i = 0; !lost && i < spec->axes->len; i++) {
        const Axis *axis = spec->axes->pdata[i];
        const Axis *same = sweep_spec_find(read, axis->name);
        lost = first_lost(axis->values, same ? same->values : NULL);
    }
    return !lost || fail(error, ERROR_INPUT,
                         "--save: a sweep file cannot hold '%s'; expected a name without " VALUE_BAR
                         ", control characters, or spaces at its ends",
                         lost);
}

void axis_apply(const Axis *axis, guint index, JobSpec *options)
{
    const char *value = axis->values->pdata[index];
    bool is_cluster_key = g_str_has_prefix(axis->name, SET_PREFIX);
    g_autofree char *text = is_cluster_key
                                ? g_strdup_printf("%s=%s", axis->name + strlen(SET_PREFIX), value)
                                : g_strdup(value);
    job_spec_set(options, is_cluster_key ? "set" : axis->name, text, axis->name, PLACE_CALL, NULL);
}

void axis_add_flags(const Axis *axis, guint index, GPtrArray *flags)
{
    const char *value = axis->values->pdata[index];
    if (g_str_has_prefix(axis->name, SET_PREFIX)) {
        g_ptr_array_add(flags, g_strdup("--set"));
        g_ptr_array_add(flags, g_strdup_printf("%s=%s", axis->name + strlen(SET_PREFIX), value));
    } else if (job_spec_find(axis->name)->type != FIELD_SWITCH) {
        g_ptr_array_add(flags, g_strconcat("--", axis->name, NULL));
        g_ptr_array_add(flags, g_strdup(value));
    } else if (g_str_equal(value, "yes")) {
        g_ptr_array_add(flags, g_strconcat("--", axis->name, NULL));
    }
}
