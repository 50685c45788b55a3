#include "sites.h"

#include "cluster/cluster_file.h"
#include "study.h"

/* A machine that no preset describes has guessed links, or forced algorithms. All its points
 * together count as this many of the others. */
#define OTHER_MACHINE_POINTS 8.0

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

static Machine *machine_of(const Table *sites, guint row)
{
    GError *error = NULL;
    Machine *machine = g_new(Machine, 1);
    *machine = (Machine){
        .name = g_strdup(cell_text(sites, row, "cluster")),
        .preset = g_strdup(cell_text(sites, row, "preset")),
        .is_preset = g_str_equal(cell_text(sites, row, "is_preset"), "yes"),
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

Ini *machines_fit(const GPtrArray *machines, const char *left_out)
{
    g_autofree Site *sites = g_new(Site, machines->len);
    uint32_t count = 0;
    for (guint i = 0; i < machines->len; i++) {
        const Machine *machine = machines->pdata[i];
        if (left_out && g_str_has_prefix(machine->name, left_out))
            continue;
        sites[count] = machine_site(machine, NULL);
        guint points = 0;
        for (guint s = 0; s < machine->series->len; s++)
            points += ((const Series *)machine->series->pdata[s])->points->len;
        sites[count++].weight = machine->is_preset ? 1 : MIN(OTHER_MACHINE_POINTS / points, 1);
    }
    GError *error = NULL;
    g_autoptr(GArray) values = collective_fit(sites, count, NULL, NULL, &error);
    check(error);
    return fitted_as_ini(values);
}

void fit_collectives(void)
{
    g_autoptr(GPtrArray) machines = machines_load();
    g_autoptr(Ini) fitted = machines_fit(machines, NULL);
    save_fitted("configs/fitted/collectives.ini",
                "# Written by ./dev fit from results/measured/collectives.csv. A constant that is\n"
                "# not here has its starting value, since those measurements cannot decide it.\n",
                fitted);
}
