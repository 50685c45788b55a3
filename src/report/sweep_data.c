/* A sweep's CSV and JSON. */
#include "base/units.h"
#include "report/sweep_report.h"
#include "report/text_table.h"
#include "trust/trust.h"

static bool is_for_model(const Field *field)
{
    return g_str_equal(field->name, "zero") || g_str_equal(field->name, "sequence_parallel");
}

/* Scripts count the columns, so a new one goes at the end. */
static const char *const csv_columns[] = {"rank",
                                          "step_us",
                                          "step_tokens",
                                          "tokens_per_s",
                                          "mfu",
                                          "peak_memory_bytes",
                                          "spare_memory_bytes",
                                          "days",
                                          "gpu_hours",
                                          "cost",
                                          "goodput",
                                          "checkpoint_interval_s",
                                          "most_exposed",
                                          "most_exposed_us",
                                          "gpus",
                                          "tp",
                                          "cp",
                                          "pp",
                                          "vpp",
                                          "ep",
                                          "etp",
                                          "dp",
                                          "micro_batch",
                                          "sequence_parallel",
                                          "recompute",
                                          "zero",
                                          "schedule",
                                          "layer_split",
                                          "workload",
                                          "fits",
                                          "partial",
                                          "flags",
                                          "shard_group",
                                          "recompute_modules",
                                          "recompute_layers",
                                          "loss_chunks",
                                          "overlap",
                                          "low_us",
                                          "high_us",
                                          "tied",
                                          "rank_order",
                                          NULL};

/* NULL for an empty one. The caller frees it. */
static char *csv_cell(const SweepOutcome *outcome, guint index, const char *column)
{
    const Entry *entry = outcome->ranking->top->pdata[index];
    const Field *field = fields_find(entry_fields, column);
    if (field)
        return entry_is_model(entry) || !is_for_model(field) ? field_format(field, entry) : NULL;
    if (g_str_equal(column, "rank"))
        return g_strdup_printf("%u", index + 1);
    if (g_str_equal(column, "step_us"))
        return g_strdup(units_format_us((int64_t)entry->step_ns).text);
    if (g_str_equal(column, "low_us") || g_str_equal(column, "high_us"))
        return entry->low_ns == BYTES_UNSET
                   ? NULL
                   : g_strdup(
                         units_format_us((int64_t)(*column == 'l' ? entry->low_ns : entry->high_ns))
                             .text);
    if (g_str_equal(column, "tied"))
        return g_strdup(entry_is_tied(entry, outcome->ranking->top->pdata[0]) ? "true" : "false");
    if (g_str_equal(column, "fits"))
        return g_strdup(entry_is_model(entry) ? "true" : NULL);
    if (g_str_equal(column, "partial"))
        return g_strdup(outcome->is_partial ? "true" : "false");
    return arguments_join(entry->flags);
}

void sweep_report_write_csv(FILE *out, const SweepOutcome *outcome)
{
    g_autoptr(GString) alignments = g_string_new(NULL);
    for (size_t i = 0; csv_columns[i]; i++) {
        const Field *field = fields_find(entry_fields, csv_columns[i]);
        bool is_text = field ? field->type == FIELD_TEXT : g_str_equal(csv_columns[i], "flags");
        g_string_append_c(alignments, is_text ? 'l' : 'r');
    }
    g_autoptr(TextTable) table = text_table_new(alignments->str);
    text_table_add_all(table, csv_columns);
    for (guint row = 0; row < outcome->ranking->top->len; row++) {
        for (size_t i = 0; csv_columns[i]; i++) {
            g_autofree char *cell = csv_cell(outcome, row, csv_columns[i]);
            text_table_add(table, "%s", cell ? cell : "");
        }
    }
    text_table_write_csv(table, out);
}

static void add_entry(json_object *item, const Entry *entry, const Ranking *ranking)
{
    json_add_us(item, "step_us", (int64_t)entry->step_ns);
    json_object *range = entry->low_ns == BYTES_UNSET ? NULL : json_object_new_object();
    json_object_object_add(item, "step_range_us", range);
    if (range) {
        json_add_us(range, "low", (int64_t)entry->low_ns);
        json_add_us(range, "high", (int64_t)entry->high_ns);
    }
    json_add_bool(item, "tied",
                  ranking->top->len > 0 && entry_is_tied(entry, ranking->top->pdata[0]));
    json_add_bool(item, "fits", entry->excess_memory_bytes == 0);
    json_object *flags = json_add_array(item, "flags");
    for (guint j = 0; j < entry->flags->len; j++)
        json_object_array_add(flags, json_new_text(entry->flags->pdata[j]));
    json_add_fields(item, entry_fields, entry);
    /* A file does not tell. */
    static const char *const unknown[] = {"fits", "zero", "sequence_parallel"};
    for (size_t j = 0; !entry_is_model(entry) && j < G_N_ELEMENTS(unknown); j++)
        json_add_text(item, unknown[j], NULL);
}

static void add_entries(json_object *document, const char *key, const GPtrArray *entries,
                        const Ranking *ranking)
{
    json_object *list = json_add_array(document, key);
    for (guint i = 0; i < entries->len; i++)
        if (entries->pdata[i])
            add_entry(json_append_object(list), entries->pdata[i], ranking);
}

void sweep_report_add_json(json_object *document, const SweepOutcome *outcome)
{
    json_add_fields(document, outcome_fields, outcome);
    json_add_lines(document, "not_modelled", outcome->not_modelled);
    const Ranking *ranking = outcome->ranking;
    json_add_real(document, "tie_share", trust_tie_share());
    json_add_text(document, "baseline", NULL);
    if (outcome->baseline)
        add_entry(json_add_object(document, "baseline"), outcome->baseline, ranking);
    add_entries(document, "results", ranking->top, ranking);
    add_entries(document, "front", ranking->front, ranking);
    add_entries(document, "scenarios", ranking->scenario_best, ranking);
}
