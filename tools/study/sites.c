#include "sites.h"

#include "base/names.h"
#include "cluster/cluster_file.h"
#include "study.h"

static const char *const role_names[ROLE_COUNT + 1] = {"headline", "preset", "other", NULL};

/* All of a machine's points together count as at most this many. One source measured six machines
 * of the second kind, four of them nearly alike. */
static const double most_points[ROLE_COUNT] = {G_MAXDOUBLE, 100, 15};

static const char *const known_columns[] = {"cluster", "preset", "collective", NULL};

static void free_machine(void *data)
{
    Machine *machine = data;
    g_free(machine->name);
    g_free(machine->preset);
    ini_free(machine->file);
    ini_free(machine->overrides);
    g_ptr_array_unref(machine->series);
    g_free(machine);
}

static void restrict_to(const char *text, const char *const *names, NameFilter *filter)
{
    GError *error = NULL;
    if (*text)
        name_filter_parse(text, names, "the filter", filter, &error);
    check(error);
}

static void add_series(Machine *machine, const Table *points)
{
    for (guint row = 0; row < table_row_count(points); row++) {
        if (!g_str_equal(cell_text(points, row, "cluster"), machine->name))
            continue;
        const Series wanted = {machine->name,
                               collective_from_name(cell_text(points, row, "collective")),
                               (uint32_t)cell_number(points, row, "ranks"),
                               (uint32_t)cell_number(points, row, "nodes")};
        Series *series = series_list_get(machine->series, &wanted);
        series->gpus_per_thread = (uint32_t)cell_number(points, row, "gpus_per_thread");
        Timing point = {(uint64_t)cell_number(points, row, "size_bytes"),
                        cell_number(points, row, "time_us")};
        g_array_append_val(series->points, point);
    }
    for (guint i = 0; i < machine->series->len; i++)
        series_finish(machine->series->pdata[i]);
}

static Role role_of(const Table *sites, guint row)
{
    int role = names_find(role_names, cell_text(sites, row, "role"));
    GError *error = NULL;
    if (role < 0)
        error_set_at(&error, table_place(sites, row), "unknown role");
    check(error);
    return (Role)role;
}

static Machine *machine_of(const Table *sites, guint row)
{
    GError *error = NULL;
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){
        .name = g_strdup(cell_text(sites, row, "cluster")),
        .preset = g_strdup(cell_text(sites, row, "preset")),
        .role = role_of(sites, row),
        .file = cluster_read(cell_text(sites, row, "preset"), &error),
        .overrides = ini_new(NULL),
        .series = series_list_new(),
    };
    g_auto(GStrv) assignments = g_strsplit(cell_text(sites, row, "set"), " ", -1);
    for (size_t i = 0; !error && assignments[i]; i++)
        cluster_add_override(machine->overrides, assignments[i], &error);
    check(error);
    restrict_to(cell_text(sites, row, "algo"), algorithm_names, &machine->filter.algorithms);
    restrict_to(cell_text(sites, row, "proto"), protocol_names, &machine->filter.protocols);
    return machine;
}

GPtrArray *machines_load(void)
{
    GError *error = NULL;
    g_autoptr(Table) sites = table_load("results/measured/sites.csv", known_columns, &error);
    check(error);
    g_autoptr(Table) points = table_load("results/measured/collectives.csv", known_columns, &error);
    check(error);
    GPtrArray *machines = g_ptr_array_new_with_free_func(free_machine);
    for (guint row = 0; row < table_row_count(sites); row++) {
        g_ptr_array_add(machines, machine_of(sites, row));
        add_series(machines->pdata[row], points);
    }
    return machines;
}

Site machine_site(const Machine *machine, const Ini *fitted)
{
    Site site = {.filter = machine->filter, .series = machine->series, .weight = 1};
    GError *error = NULL;
    cluster_resolve_with(machine->file, machine->overrides, fitted, NULL, &site.cluster, &error);
    check(error);
    return site;
}

static GArray *fit_values(const GPtrArray *machines, const char *left_out)
{
    g_autofree Site *sites = g_new(Site, machines->len);
    uint32_t count = 0;
    for (guint i = 0; i < machines->len; i++) {
        const Machine *machine = machines->pdata[i];
        if (left_out && g_pattern_match_simple(left_out, machine->name))
            continue;
        sites[count] = machine_site(machine, NULL);
        guint points = 0;
        for (guint s = 0; s < machine->series->len; s++)
            points += ((const Series *)machine->series->pdata[s])->points->len;
        sites[count++].weight = MIN(most_points[machine->role] / points, 1);
    }
    GError *error = NULL;
    GArray *values = collective_fit(sites, count, NULL, NULL, &error);
    check(error);
    return values;
}

Ini *machines_fit(const GPtrArray *machines, const char *left_out)
{
    g_autoptr(GArray) values = fit_values(machines, left_out);
    return fitted_as_ini(values);
}

/* A constant on its bound stands in for something that the model lacks, and must not ship. */
static void check_bounds(const GArray *values)
{
    GError *error = NULL;
    for (guint i = 0; i < values->len && !error; i++) {
        const FittedValue *value = &g_array_index(values, FittedValue, i);
        if (value->is_at_bound)
            g_set_error(&error, STEPSIM_ERROR, ERROR_INPUT, "%s of '%s' ends on its bound",
                        value->key, value->family);
    }
    check(error);
}

void fit_collectives(void)
{
    g_autoptr(GPtrArray) machines = machines_load();
    g_autoptr(GArray) values = fit_values(machines, NULL);
    check_bounds(values);
    g_autoptr(Ini) fitted = fitted_as_ini(values);
    save_fitted("configs/fitted/collectives.ini",
                "# Written by ./dev fit from results/measured/collectives.csv. A constant that is\n"
                "# not here has its starting value, since those measurements cannot decide it.\n",
                fitted);
}
