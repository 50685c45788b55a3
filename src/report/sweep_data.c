/* A sweep's CSV and JSON. */
#include "base/units.h"
#include "report/sweep_report.h"
#include "report/text_table.h"

static bool is_for_model(const Field *field)
{
    return g_str_equal(field->name, "zero") || g_str_equal(field->name, "sequence_parallel");
}

static bool is_csv_column(const Field *field)
{
    return !g_str_has_prefix(field->name, "megatron") &&
           !g_strv_contains(
               (const char *const[]){"step_ns", "score", "order", "scenario", "variation", NULL},
               field->name);
}

static void add_csv_row(TextTable *table, const SweepOutcome *outcome, const Entry *entry,
                        guint rank)
{
    text_table_add(table, "%u", rank);
    text_table_add(table, "%s", units_format_us((int64_t)entry->step_ns).text);
    for (const Field *field = entry_fields; field->name; field++) {
        g_autofree char *value =
            entry_is_model(entry) || !is_for_model(field) ? field_format(field, entry) : NULL;
        if (is_csv_column(field))
            text_table_add(table, "%s", value ? value : "");
    }
    g_autofree char *flags = arguments_join(entry->flags);
    text_table_add(table, "%s", entry_is_model(entry) ? "true" : "");
    text_table_add(table, "%s", outcome->is_partial ? "true" : "false");
    text_table_add(table, "%s", flags);
}

void sweep_report_write_csv(FILE *out, const SweepOutcome *outcome)
{
    g_autoptr(GString) alignments = g_string_new("rr");
    for (const Field *field = entry_fields; field->name; field++)
        if (is_csv_column(field))
            g_string_append_c(alignments, field->type == FIELD_TEXT ? 'l' : 'r');
    g_string_append(alignments, "lll");
    g_autoptr(TextTable) table = text_table_new(alignments->str);
    text_table_add_all(table, (const char *const[]){"rank", "step_us", NULL});
    for (const Field *field = entry_fields; field->name; field++)
        if (is_csv_column(field))
            text_table_add(table, "%s", field->name);
    text_table_add_all(table, (const char *const[]){"fits", "partial", "flags", NULL});
    for (guint i = 0; i < outcome->ranking->top->len; i++)
        add_csv_row(table, outcome, outcome->ranking->top->pdata[i], i + 1);
    text_table_write_csv(table, out);
}

static void add_entries(json_object *document, const char *key, const GPtrArray *entries)
{
    json_object *list = json_add_array(document, key);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!entry)
            continue;
        json_object *item = json_append_object(list);
        json_add_us(item, "step_us", (int64_t)entry->step_ns);
        json_add_bool(item, "fits", true);
        json_object *flags = json_add_array(item, "flags");
        for (guint j = 0; j < entry->flags->len; j++)
            json_object_array_add(flags, json_new_text(entry->flags->pdata[j]));
        json_add_fields(item, entry_fields, entry);
        /* A file does not tell. */
        static const char *const unknown[] = {"fits", "zero", "sequence_parallel"};
        for (size_t j = 0; !entry_is_model(entry) && j < G_N_ELEMENTS(unknown); j++)
            json_add_text(item, unknown[j], NULL);
    }
}

void sweep_report_add_json(json_object *document, const SweepOutcome *outcome)
{
    json_add_fields(document, outcome_fields, outcome);
    json_add_lines(document, "not_modelled", outcome->not_modelled);
    add_entries(document, "results", outcome->ranking->top);
    add_entries(document, "front", outcome->ranking->front);
    add_entries(document, "scenarios", outcome->ranking->scenario_best);
}
