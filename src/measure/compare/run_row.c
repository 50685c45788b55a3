#include "measure/compare/run_row.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "base/names.h"
#include "base/units.h"
#include "cluster/rank_order.h"
#include "measure/compare/run_cells.h"
#include "measure/compare/run_shape.h"
#include "model/shape_keys.h"
#include "model/split.h"

#define CELL_IGNORED "a cell is ignored, and so not simulated: %s"

/* Columns that are an option of `run`, under its own name or the table's. So are all of a recipe
 * and a network. */
static const char *const option_columns[][2] = {
    {"gpus"},
    {"nodes"},
    {"tp"},
    {"pp"},
    {"vpp"},
    {"vpp_chunks", "vpp"},
    {"cp"},
    {"ep"},
    {"etp"},
    {"seq_len", "seq"},
    {"zero_stage", "zero"},
    {"schedule"},
    {"overlap"},
    {"expert_imbalance"},
};

static const char *const cluster_columns[] = {"gpu",           "gpus_per_node", "fabric",
                                              "nics_per_node", "nic_gbps",      NULL};

/* The cells that need more than being passed on. */
typedef struct {
    bool sequence_parallel;
    bool flash_attention;
    bool overlap_dp;
    bool overlap_tp;
    bool overlap_ep;
    bool balanced_routing;
    uint32_t dp;
    double step_time_s;
    double peak_mem_gib;
} Cells;

#define AT(member) offsetof(Cells, member)

static const Field cell_fields[] = {
    {"sequence_parallel", FIELD_SWITCH, AT(sequence_parallel), .fallback = "yes"},
    {"flash_attention", FIELD_SWITCH, AT(flash_attention)},
    {"overlap_dp", FIELD_SWITCH, AT(overlap_dp)},
    {"overlap_tp", FIELD_SWITCH, AT(overlap_tp)},
    {"overlap_ep", FIELD_SWITCH, AT(overlap_ep)},
    {"balanced_routing", FIELD_SWITCH, AT(balanced_routing), .fallback = "yes"},
    {"dp", FIELD_COUNT, AT(dp), 1, LIMIT_GPUS},
    {0},
};

static const Field measured_fields[] = {
    {"step_time_s", FIELD_REAL, AT(step_time_s), 1e-6, 1e7},
    {"peak_mem_gib", FIELD_REAL, AT(peak_mem_gib), 1e-3, 1e6},
    {0},
};

static const char *const other_columns[] = {
    "cluster",   "set",         "hf_config",    "id",      "notes",  "suite", "trust",
    "framework", "memory_kind", "derived_from", "assumed", "source", "",      NULL};

bool run_row_check_columns(const Table *table, Notes *notes, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    fields_add_names(shape_fields(), known);
    fields_add_names(cell_fields, known);
    fields_add_names(measured_fields, known);
    for (const Field *field = recipe_fields; field->name; field++)
        g_ptr_array_add(known, row_column_of(field));
    for (const Field *field = network_fields; field->name; field++)
        g_ptr_array_add(known, row_column_of(field));
    for (size_t i = 0; i < G_N_ELEMENTS(option_columns); i++)
        g_ptr_array_add(known, g_strdup(option_columns[i][0]));
    for (size_t i = 0; cluster_columns[i]; i++)
        g_ptr_array_add(known, g_strdup(cluster_columns[i]));
    for (size_t i = 0; other_columns[i]; i++)
        g_ptr_array_add(known, g_strdup(other_columns[i]));
    g_ptr_array_add(known, NULL);
    const char *const *names = (const char *const *)known->pdata;
    for (const char *const *column = table_columns(table); *column; column++) {
        if (names_find(names, *column) >= 0 && **column &&
            table_column(table, *column) != column - table_columns(table))
            return fail_at(error, table_header_place(table),
                           "two columns are called %s; expected one", *column);
        if (names_find(names, *column) >= 0)
            continue;
        const char *nearest = names_nearest(names, *column);
        if (nearest && table_column(table, nearest) == NO_COLUMN)
            notes_add(notes, "the column '%s' is ignored; did you mean '%s'?", *column, nearest);
        else
            notes_add(notes, "the column '%s' is ignored", *column);
    }
    return true;
}

/* People write what became of a run where its figure would stand. */
static bool read_measured(const TableRow *row, Notes *notes, Cells *cells, Run *run, GError **error)
{
    for (const Field *field = measured_fields; field->name; field++) {
        const char *text = row_text(row, field->name);
        g_autofree char *value = row_value(row, field->name);
        if (!value)
            continue;
        if (cell_says_out_of_memory(text))
            run->ran_out_of_memory = true;
        else if (cell_says_no_figure(text))
            notes_add(notes, "%s:%" PRIu64 ": %s is '%.40s', and is taken as not measured",
                      row->place.source, row->place.line, field->name, text);
        else if (!field_parse(field, cells, value, field->name, row->place, error))
            return false;
    }
    return true;
}

static void check_label(const TableRow *row, const char *column, const char *const *known,
                        Notes *notes)
{
    const char *text = row_text(row, column);
    if (*text == '\0' || names_find(known, text) >= 0)
        return;
    g_autofree char *hint = names_hint(known, text);
    notes_add(notes, "%s '%.40s' is ignored; %s", column, text, hint);
}

static bool read_site_keys(const TableRow *row, Run *run, GError **error)
{
    run->site_keys = ini_new(NULL);
    /* Without a key, it is somebody's label for a set of runs. */
    if (!strchr(row_text(row, "set"), '='))
        return true;
    g_auto(GStrv) assignments = g_strsplit(row_text(row, "set"), ";", -1);
    for (size_t i = 0; assignments[i]; i++)
        if (*g_strstrip(assignments[i]) &&
            !cluster_add_override(run->site_keys, assignments[i], error))
            return false;
    return true;
}

static void add_overrides(Ini *overrides, const Ini *more)
{
    for (guint i = 0; more && i < more->entries->len; i++) {
        const IniEntry *entry = &g_array_index(more->entries, IniEntry, i);
        ini_set(overrides, entry->key, entry->value, 0);
    }
}

static bool read_cluster(const TableRow *row, const RunContext *context, Notes *notes, Run *run,
                         GError **error)
{
    bool is_own = *row_text(row, "cluster") && !context->overrides_rows;
    g_autoptr(Ini) file = cluster_read(is_own ? row_text(row, "cluster") : context->cluster, error);
    g_autoptr(Ini) overrides = ini_new(NULL);
    for (size_t i = 0; cluster_columns[i]; i++) {
        g_autofree char *value = row_value(row, cluster_columns[i]);
        if (value)
            ini_set(overrides, cluster_columns[i], value, 0);
    }
    add_overrides(overrides, run->site_keys);
    add_overrides(overrides, context->overrides);
    fields_copy(comm_fields, context->comm, &run->spec.comm);
    Cluster cluster;
    return file && cluster_resolve_with(file, overrides, context->fitted, notes, &cluster, error) &&
           platform_init(&run->spec, &cluster, notes, &run->platform, error);
}

static bool read_option(const TableRow *row, const char *column, const char *flag, JobSpec *spec,
                        GError **error)
{
    g_autofree char *value = row_value_for(row, column, job_spec_find(flag));
    return !value || job_spec_set(spec, flag, value, column, row->place, error);
}

static bool check_network_cell(const TableRow *row, const Field *field, const char *column,
                               GError **error)
{
    g_autofree char *value = row_value_for(row, column, field);
    RankOrder order;
    if (value && g_str_equal(field->name, "rank-order") &&
        !rank_order_parse(value, &order, error)) {
        error_locate(error, row->place);
        return false;
    }
    return !value || !row_names_file(field, value) || g_file_test(value, G_FILE_TEST_EXISTS) ||
           fail_at(error, row->place, "%s: there is no file %.200s; expected %s", column, value,
                   field->value_name);
}

/* As with a recipe, an older table may have a label such as "fat tree" in these. */
static void read_network(const TableRow *row, JobSpec *spec, Notes *notes)
{
    for (const Field *field = network_fields; field->name; field++) {
        g_autofree char *column = row_column_of(field);
        g_autoptr(GError) cause = NULL;
        if (!check_network_cell(row, field, column, &cause) ||
            !read_option(row, column, field->name, spec, &cause))
            notes_add(notes, CELL_IGNORED, cause->message);
    }
}

/* Release 1.0.0 passed over the other columns of a recipe, so a table may hold any words in them.
 */
static bool read_recipe(const TableRow *row, JobSpec *spec, Notes *notes, GError **error)
{
    static const char *const strict[] = {"micro_batch",
                                         "global_batch",
                                         "seq",
                                         "precision",
                                         "gradients",
                                         "zero",
                                         "recompute",
                                         "attention",
                                         "cp_comm",
                                         "ep_comm",
                                         "stack",
                                         "layer_split",
                                         "sequence_parallel",
                                         NULL};
    static const char *const adam[] = {"adamw", "fused adam", "fused adamw", "adamw torch", NULL};
    for (const Field *field = recipe_fields; field->name; field++) {
        g_autofree char *column = row_column_of(field);
        const char *text = row_text(row, column);
        g_autoptr(GError) cause = NULL;
        if (g_str_equal(column, "model") ||
            (g_str_equal(column, "optimizer") && names_find(adam, text) >= 0) ||
            read_option(row, column, field->name, spec, &cause))
            continue;
        if (g_strv_contains(strict, column)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        notes_add(notes, CELL_IGNORED, cause->message);
    }
    return true;
}

static bool read_options(const TableRow *row, const Cells *cells, JobSpec *spec, Notes *notes,
                         GError **error)
{
    spec->recipe.no_sequence_parallel = !cells->sequence_parallel;
    if (*row_text(row, "flash_attention"))
        spec->recipe.attention = cells->flash_attention ? ATTENTION_FLASH : ATTENTION_UNFUSED;
    if (!read_recipe(row, spec, notes, error))
        return false;
    read_network(row, spec, notes);
    if (!cells->balanced_routing &&
        !job_spec_set(spec, "expert-imbalance", "typical", "balanced_routing", row->place, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(option_columns); i++) {
        const char *const *names = option_columns[i];
        if (!read_option(row, names[0], names[1] ? names[1] : names[0], spec, error))
            return false;
    }
    const ParallelOptions *sizes = &spec->parallel;
    double gpus = (double)cells->dp * MAX(sizes->tp, 1) * MAX(sizes->cp, 1) * MAX(sizes->pp, 1);
    if (spec->allocation.gpus == 0 && gpus <= LIMIT_GPUS)
        spec->allocation.gpus = (uint32_t)gpus;
    if (spec->allocation.gpus == 0 && spec->allocation.nodes == 0)
        return fail_at(error, row->place, "the row has no gpus; expected that, nodes or dp");
    if (spec->recipe.global_batch == 0 || spec->recipe.seq == 0)
        return fail_at(error, row->place, "the row has no %s; expected a value",
                       spec->recipe.seq == 0 ? "seq_len" : "global_batch");
    return true;
}

static void switch_overlap(const TableRow *row, const char *column, bool is_on, Overlap mechanism,
                           StepOptions *step)
{
    if (*row_text(row, column))
        step->overlap = (step->overlap & ~(1 << mechanism)) | is_on << mechanism;
}

/* Only a first plan can tell the usual overlap, and where the experts sit. */
static bool settle(const TableRow *row, const Cells *cells, Run *run, GError **error)
{
    g_auto(JobPlan) usual = {0};
    if (!job_plan_settle(run_inputs(run), NULL, &usual, error))
        return false;
    run->spec.step.overlap = usual.settings.step.overlap;
    switch_overlap(row, "overlap_dp", cells->overlap_dp, OVERLAP_DP, &run->spec.step);
    switch_overlap(row, "overlap_tp", cells->overlap_tp, OVERLAP_TP, &run->spec.step);
    switch_overlap(row, "overlap_ep", cells->overlap_ep, OVERLAP_EP, &run->spec.step);
    /* A run that does not name its dispatcher has seldom had a fused one inside a node. */
    if (run->spec.recipe.ep_comm == CHOICE_UNSET &&
        layout_group_shape(&usual.layout, job_plan_cluster(&usual), GROUP_EP, 0).nodes == 1)
        run->spec.recipe.ep_comm = EP_ALLTOALL;
    return job_plan_settle(run_inputs(run), NULL, &run->plan, error);
}

static bool plan(const TableRow *row, const RunContext *context, Notes *notes, Run *run,
                 GError **error)
{
    Cells cells = {0};
    fields_init(cell_fields, &cells);
    ModelShape shape;
    if (!row_read_fields(row, cell_fields, &cells, error) ||
        !read_measured(row, notes, &cells, run, error) ||
        !read_options(row, &cells, &run->spec, notes, error) ||
        !run_shape_read(row, notes, &shape, error) || !read_site_keys(row, run, error) ||
        !read_cluster(row, context, notes, run, error))
        return false;
    /* Published runs seldom state their expert TP, and none splits experts that are narrow. */
    if (run->spec.parallel.etp == 0 && shape.experts > 0 && shape.expert_ffn_hidden < shape.hidden)
        run->spec.parallel.etp = 1;
    split_assume_usual(&run->spec.recipe, &shape,
                       (uint64_t)run->spec.parallel.pp * MAX(run->spec.parallel.vpp, 1));
    /* Nor do they state this, which NVIDIA's recipes for fp8 and nvfp4 all switch on. */
    if (!*row_text(row, "fp8_param_gather"))
        run->spec.recipe.fp8_param_gather =
            recipe_is_narrow(&run->spec.recipe) && run->spec.recipe.zero > 0 &&
            stack_has(&run->platform.allocation.cluster.stacks[run->spec.recipe.stack],
                      TRAIT_KEEPS_CAST_WEIGHTS);
    run->source = job_source_of_model(&shape, &run->spec.recipe, (Place){0}, notes, error);
    if (!run->source)
        return false;
    not_modelled_note(run->source->not_modelled, notes);
    if (!settle(row, &cells, run, error))
        return false;
    if (cells.dp > 0 && cells.dp != layout_dp(&run->plan.layout))
        return fail_at(error, row->place, "dp is %u; expected gpus / (tp x cp x pp) = %u", cells.dp,
                       layout_dp(&run->plan.layout));
    run->measured_s = cells.step_time_s;
    run->measured_memory_bytes = cells.peak_mem_gib * BYTES_PER_GIB;
    return true;
}

bool run_row_read(const Table *table, guint index, const RunContext *context, Notes *notes,
                  Run *run, GError **error)
{
    const TableRow row = {table, index, table_place(table, index)};
    run->id = *row_text(&row, "id") ? g_strdup(row_text(&row, "id"))
                                    : g_strdup_printf("row %u", index + 1);
    run->suite = row_text(&row, "suite");
    run->is_low_trust = names_match(row_text(&row, "trust"), "low");
    run->is_memory_allocated = names_match(row_text(&row, "memory_kind"), "allocated");
    check_label(&row, "trust", (const char *const[]){"high", "low", NULL}, notes);
    check_label(&row, "memory_kind",
                (const char *const[]){"allocated", "reserved", "device", "unstated", NULL}, notes);
    g_autoptr(GError) cause = NULL;
    if (plan(&row, context, notes, run, &cause))
        return true;
    /* What would be a wrong flag is here a wrong cell, and every error gets the row's place once.
     */
    g_autofree char *prefix = g_strdup_printf("%s:%" PRIu64 ": ", row.place.source, row.place.line);
    return fail_at(error, row.place, "%s",
                   cause->message +
                       (g_str_has_prefix(cause->message, prefix) ? strlen(prefix) : 0));
}
