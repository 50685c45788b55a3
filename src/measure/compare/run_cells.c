#include "measure/compare/run_cells.h"

#include <string.h>

#include "base/number.h"
#include "measure/data/run_columns.h"

const char *row_text(const TableRow *row, const char *column)
{
    const char *text = table_cell(row->table, row->index, table_column(row->table, column));
    /* As spreadsheets and data frames write a missing value. */
    return g_strv_contains((const char *const[]){"-", "NA", "N/A", "n/a", "#N/A", "NaN", "nan",
                                                 "NULL", "null", NULL},
                           text)
               ? ""
               : text;
}

char *row_value(const TableRow *row, const char *column)
{
    if (*row_text(row, column) == '\0')
        return NULL;
    int index = table_column(row->table, column);
    g_autofree char *unit = NULL;
    g_autofree char *number = table_quantity(row->table, row->index, index, &unit);
    double scale = run_column_scale(column, unit);
    double value = 0;
    if (scale > 0 && *unit && number_parse_real(number, &value, NULL) == NUMBER_OK) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        return g_strdup(g_ascii_formatd(digits, sizeof digits, "%.12g", value * scale));
    }
    return *unit == '\0' && number_is_numeric(number) ? g_steal_pointer(&number)
                                                      : table_number(row->table, row->index, index);
}

bool row_names_file(const Field *field, const char *text)
{
    g_auto(GStrv) forms = g_strsplit(field->value_name ? field->value_name : "", "|", -1);
    const char *const *names = (const char *const *)forms;
    return g_strv_contains(names, "FILE") && *text && !g_strv_contains(names, text) &&
           !number_is_numeric(text);
}

char *row_value_for(const TableRow *row, const char *column, const Field *field)
{
    if (row_names_file(field, row_text(row, column))) {
        g_autofree char *folder = g_path_get_dirname(row->place.source);
        g_autofree char *beside = g_build_filename(folder, row_text(row, column), NULL);
        if (!g_path_is_absolute(row_text(row, column)) && g_file_test(beside, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&beside);
    }
    bool is_list = field_is_list(field) || field->type == FIELD_TEXTS;
    if ((!is_list && field->type != FIELD_LABEL) || *row_text(row, column) == '\0')
        return row_value(row, column);
    /* A list's commas are not those of a number. */
    g_auto(GStrv) items = g_strsplit_set(row_text(row, column), ",;", -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return g_strjoinv(",", items);
}

char *row_column_of(const Field *field)
{
    return g_strdelimit(g_strdup(field->name), "-", '_');
}

bool row_read_fields(const TableRow *row, const Field *fields, void *target, GError **error)
{
    for (const Field *field = fields; field->name; field++) {
        /* In a table these are the run's, and not its model's. */
        if (g_str_equal(field->name, "name") || g_str_equal(field->name, "description"))
            continue;
        g_autofree char *value = row_value_for(row, field->name, field);
        if (value && !field_parse(field, target, value, field->name, row->place, error))
            return false;
    }
    return true;
}

static bool has_number(const TableRow *row, const char *column)
{
    g_autofree char *value = row_value(row, column);
    return value && g_ascii_isdigit(*value) && value[strspn(value, "0123456789.,e+-")] == '\0';
}

/* The word starts the cell and stands alone: a model may be called max-7b. */
#define STARTING(words) "^[*_ (]*(" words ")[*_.:)]*( |$)"
#define AVERAGES "averages?|avg|(geo)?mean|median"
#define SUMMARIES AVERAGES "|(grand |sub)?total|sum|min|max|std ?dev|overall|summary"
#define OUT_OF_MEMORY "\\boom|out.?of.?mem"
/* The last is for a spreadsheet's #DIV/0!. */
#define NO_FIGURE                                                                                  \
    "fail|crash|error|time.?out|timed|h[au]ng|killed|diverged|skip|pending|running|"               \
    "^(tb[ad]|todo|dnf|none|n\\.?a\\.?|x|not? .*|([-?.]|—|–)+)$|^#"

static bool matches(const char *pattern, const char *cell)
{
    return g_regex_match_simple(pattern, cell, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

bool row_is_run(const Table *table, guint index)
{
    static const char *const counts[] = {"gpus", "nodes", "dp", "global_batch", "seq", "seq_len"};
    const TableRow row = {table, index};
    const char *model = row_text(&row, "model");
    bool has_count = false;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        has_count |= has_number(&row, counts[i]);
    const char *id = row_text(&row, "id");
    if (matches(STARTING(SUMMARIES), *model ? model : table_cell(table, index, 0)) ||
        matches(*model ? STARTING(AVERAGES) "$" : STARTING(SUMMARIES), id))
        return false;
    return has_count || (*model && has_number(&row, "step_time_s"));
}

bool cell_says_out_of_memory(const char *text)
{
    return matches(OUT_OF_MEMORY, text);
}

bool cell_says_no_figure(const char *text)
{
    return matches(NO_FIGURE, text);
}
