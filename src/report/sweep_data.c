/* A sweep's CSV and JSON. */
#include <stdlib.h>
#include <string.h>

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
static char *csv_cell(const SweepOutcome *outcome, const GPtrArray *entries, guint index,
                      const char *column)
{
    const Entry *entry = entries->pdata[index];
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
        return g_strdup(entry_is_tied(entry, entries->pdata[0]) ? "true" : "false");
    if (g_str_equal(column, "fits"))
        return g_strdup(entry_is_model(entry) ? "true" : NULL);
    if (g_str_equal(column, "partial"))
        return g_strdup(outcome->is_partial ? "true" : "false");
    return arguments_join(entry->flags);
}

/* NULL where the outcome does not tell. */
static const Ini *varied_in(const SweepOutcome *outcome, uint32_t scenario)
{
    return scenario < outcome->jobs->len
               ? ((const SweepJob *)outcome->jobs->pdata[scenario])->varied
               : NULL;
}

static const IniEntry *key_at(const Ini *varied, guint index)
{
    return &g_array_index(varied->entries, IniEntry, index);
}

/* With several jobs, the number of a row's job and its varied keys follow the other columns. */
static guint job_column_count(const SweepOutcome *outcome)
{
    return outcome->jobs->len > 1 ? 1 + varied_in(outcome, 0)->entries->len : 0;
}

static void add_csv_headings(TextTable *table, const SweepOutcome *outcome)
{
    text_table_add_all(table, csv_columns);
    if (job_column_count(outcome) > 0)
        text_table_add(table, "job");
    for (guint i = 0; i + 1 < job_column_count(outcome); i++) {
        const char *key = key_at(varied_in(outcome, 0), i)->key;
        text_table_add(table, "%s%s", g_strv_contains(csv_columns, key) ? "job_" : "", key);
    }
}

static void add_csv_rows(TextTable *table, const SweepOutcome *outcome, const GPtrArray *entries)
{
    for (guint row = 0; row < entries->len; row++) {
        for (size_t i = 0; csv_columns[i]; i++) {
            g_autofree char *cell = csv_cell(outcome, entries, row, csv_columns[i]);
            text_table_add(table, "%s", cell ? cell : "");
        }
        uint32_t scenario = ((const Entry *)entries->pdata[row])->scenario;
        const Ini *varied = varied_in(outcome, scenario);
        if (job_column_count(outcome) > 0)
            text_table_add(table, "%u", scenario);
        for (guint i = 0; i + 1 < job_column_count(outcome); i++) {
            const IniEntry *key =
                varied ? ini_find(varied, key_at(varied_in(outcome, 0), i)->key) : NULL;
            text_table_add(table, "%s", key ? key->value : "");
        }
    }
}

void sweep_report_write_csv(FILE *out, const SweepOutcome *outcome, SweepList list)
{
    g_autoptr(GString) alignments = g_string_new(NULL);
    for (size_t i = 0; csv_columns[i]; i++) {
        const Field *field = fields_find(entry_fields, csv_columns[i]);
        bool is_text = field ? field->type == FIELD_TEXT : g_str_equal(csv_columns[i], "flags");
        g_string_append_c(alignments, is_text ? 'l' : 'r');
    }
    for (guint i = 0; i < job_column_count(outcome); i++)
        g_string_append_c(alignments, 'l');
    g_autoptr(TextTable) table = text_table_new(alignments->str);
    add_csv_headings(table, outcome);
    if (list == SWEEP_RESULTS)
        add_csv_rows(table, outcome, outcome->ranking->top);
    text_table_write_csv(table, out);
    for (guint i = 0; list != SWEEP_RESULTS && i < outcome->jobs->len; i++) {
        const Shortlists *own = ranking_lists_of(outcome->ranking, i);
        g_autoptr(TextTable) rows = text_table_new(alignments->str);
        if (own)
            add_csv_rows(rows, outcome, list == SWEEP_JOB_FRONTS ? own->front : own->top);
        text_table_write_csv(rows, out);
    }
}

/* A value that is written as a plain number becomes one, digit for digit. */
static json_object *new_varied_value(const char *text)
{
    static const char digits[] = "0123456789";
    enum { MOST_DIGITS = 15 };
    size_t whole = strspn(text, digits);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, digits) : 0;
    bool is_number = whole > 0 && whole <= MOST_DIGITS && (whole == 1 || text[0] != '0') &&
                     text[whole + (fraction > 0) + fraction] == '\0';
    return is_number ? json_object_new_double_s(g_ascii_strtod(text, NULL), text)
                     : json_new_text(text);
}

static void add_varied(json_object *item, const Ini *varied)
{
    json_object *keys = varied ? json_object_new_object() : NULL;
    json_object_object_add(item, "varied", keys);
    for (guint i = 0; varied && i < varied->entries->len; i++)
        json_object_object_add(keys, key_at(varied, i)->key,
                               new_varied_value(key_at(varied, i)->value));
}

/* `rivals` are ranked, and the entry may be tied with the first. */
static void add_entry(json_object *item, const Entry *entry, const GPtrArray *rivals)
{
    json_add_us(item, "step_us", (int64_t)entry->step_ns);
    json_object *range = entry->low_ns == BYTES_UNSET ? NULL : json_object_new_object();
    json_object_object_add(item, "step_range_us", range);
    if (range) {
        json_add_us(range, "low", (int64_t)entry->low_ns);
        json_add_us(range, "high", (int64_t)entry->high_ns);
    }
    json_add_bool(item, "tied",
                  rivals && rivals->len > 0 && entry_is_tied(entry, rivals->pdata[0]));
    json_add_bool(item, "fits", entry->excess_memory_bytes == 0);
    json_add_texts(item, "flags", entry->flags);
    json_add_fields(item, entry_fields, entry);
    /* A file does not tell. */
    static const char *const unknown[] = {"fits", "zero", "sequence_parallel"};
    for (size_t j = 0; !entry_is_model(entry) && j < G_N_ELEMENTS(unknown); j++)
        json_add_text(item, unknown[j], NULL);
}

static void add_entries(json_object *document, const char *key, const GPtrArray *entries,
                        const SweepOutcome *outcome)
{
    json_object *list = json_add_array(document, key);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        if (!entry)
            continue;
        json_object *item = json_append_object(list);
        add_entry(item, entry, outcome->ranking->top);
        add_varied(item, varied_in(outcome, entry->scenario));
    }
}

/* A layout as one line of text. A job may have thousands. */
static json_object *new_line(const Entry *entry, const GPtrArray *rivals)
{
    g_autoptr(json_object) item = json_object_new_object();
    add_entry(item, entry, rivals);
    for (const Field *field = entry_fields; field->name; field++)
        if (field->offset >= offsetof(Entry, written) && entry->scenario >= LAUNCHED_SCENARIOS)
            json_object_object_del(item, field->name);
    json_object *line = json_object_new_boolean(true);
    json_object_set_serializer(
        line, json_object_userdata_to_json_string,
        strdup(json_object_to_json_string_ext(item, JSON_C_TO_STRING_NOSLASHESCAPE)),
        json_object_free_userdata);
    return line;
}

static void add_job(json_object *item, const SweepOutcome *outcome, uint32_t index)
{
    const SweepJob *job = outcome->jobs->pdata[index];
    const Shortlists *own = ranking_lists_of(outcome->ranking, index);
    json_add_count(item, "job", index);
    add_varied(item, job->varied);
    json_object_object_add(item, "baseline",
                           job->baseline ? new_line(job->baseline, own ? own->top : NULL) : NULL);
    json_object *results = json_add_array(item, "results");
    for (guint i = 0; own && i < own->top->len; i++)
        json_object_array_add(results, new_line(own->top->pdata[i], own->top));
    json_object *front = json_add_array(item, "front");
    for (guint i = 0; own && i < own->front->len; i++)
        json_object_array_add(front, new_line(own->front->pdata[i], own->top));
}

static void add_first_entries(json_object *item, const char *key, const GPtrArray *entries,
                              const GPtrArray *rivals, guint most)
{
    json_object *list = json_add_array(item, key);
    for (guint i = 0; i < MIN(entries->len, most); i++)
        add_entry(json_append_object(list), entries->pdata[i], rivals);
}

void sweep_report_add_job_lists(json_object *item, const SweepOutcome *outcome, uint32_t job,
                                guint most)
{
    const Entry *baseline = ((const SweepJob *)outcome->jobs->pdata[job])->baseline;
    const Shortlists *own = ranking_lists_of(outcome->ranking, job);
    if (baseline)
        add_entry(json_add_object(item, "baseline"), baseline, own->top);
    add_first_entries(item, "results", own->top, own->top, most);
    add_first_entries(item, "front", own->front, own->top, most);
}

void sweep_report_add_json(json_object *document, const SweepOutcome *outcome)
{
    json_add_fields(document, outcome_fields, outcome);
    json_add_lines(document, "not_modelled", outcome->not_modelled);
    const Ranking *ranking = outcome->ranking;
    json_add_real(document, "tie_share", trust_tie_share());
    json_add_text(document, "baseline", NULL);
    if (outcome->baseline)
        add_entry(json_add_object(document, "baseline"), outcome->baseline, ranking->top);
    add_entries(document, "results", ranking->top, outcome);
    add_entries(document, "front", ranking->front, outcome);
    add_entries(document, "scenarios", ranking->scenario_best, outcome);
}

/* The lines of an object up to its closing brace, each after `indent`. */
static void write_unclosed(FILE *out, json_object *object, const char *indent)
{
    char *text = NULL;
    size_t size = 0;
    FILE *buffer = open_memstream(&text, &size);
    g_assert(buffer);
    json_write(buffer, object);
    fclose(buffer);
    text[size - strlen("\n}\n")] = '\0';
    for (const char *line = text; *line;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        fputs(indent, out);
        fwrite(line, 1, length, out);
        line += length;
    }
    free(text);
}

void sweep_report_write_json(FILE *out, json_object *document, const SweepOutcome *outcome)
{
    guint count = outcome->jobs->len;
    write_unclosed(out, document, "");
    fprintf(out, ",\n  \"jobs\": %s\n", count > 0 ? "[" : "null");
    for (guint i = 0; i < count; i++) {
        g_autoptr(json_object) job = json_object_new_object();
        add_job(job, outcome, i);
        write_unclosed(out, job, "    ");
        fputs(i + 1 < count ? "\n    },\n" : "\n    }\n  ]\n", out);
    }
    fputs("}\n", out);
}
