#include "base/table.h"

#include <string.h>

#include "base/digit_marks.h"
#include "base/names.h"

enum { MOST_TITLE_LINES = 100, MOST_COLUMNS = 1000, MOST_BYTES = 32 << 20, MOST_CELLS = 4000000 };

typedef struct {
    GStrv cells;
    guint cell_count;
    uint64_t line;
} TableRow;

struct Table {
    char *source;
    char separator;
    TableRow header;
    GStrv units; /* by column */
    GArray *rows;
    GArray *commented_lines;
    DigitMarks marks;
};

static const char separators[] = ",;\t|";

/* Reads a quoted cell's text, from after its opening quote. NULL where it does not close. */
static const char *take_quoted(const char *at, GString *cell)
{
    for (; *at; at++) {
        if (*at == '"' && at[1] != '"')
            return at + 1;
        at += *at == '"';
        g_string_append_c(cell, *at);
    }
    return NULL;
}

/* NULL where a quote is still open at the end. */
static GStrv split(const char *line, char separator)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new(NULL);
    for (const char *at = line;; at++) {
        g_string_truncate(cell, 0);
        at += strspn(at, " ");
        if (*at == '"' && !(at = take_quoted(at + 1, cell)))
            return NULL;
        for (; *at && *at != separator; at++)
            g_string_append_c(cell, *at);
        g_strv_builder_add(cells, g_strstrip(cell->str));
        if (*at == '\0')
            return g_strv_builder_end(cells);
    }
}

/* The separator under which a line names the most known columns; 0 unless it names two. */
static char find_separator(const char *line, const char *const *known)
{
    char best = '\0';
    unsigned most = 1;
    for (const char *separator = separators; *separator; separator++) {
        g_auto(GStrv) cells = split(line, *separator);
        unsigned count = 0;
        for (size_t i = 0; cells && cells[i] && i < MOST_COLUMNS; i++)
            count += names_find(known, cells[i]) >= 0;
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    return best;
}

bool table_is_header(const char *line, const char *const *known)
{
    bool is_comment = line[0] == '#' && !strchr(separators, line[1]);
    return !is_comment && find_separator(line, known) != '\0';
}

static bool check_header(const Table *table, const char *const *known, GError **error)
{
    g_assert(table->header.cells);
    if (table->header.cell_count > MOST_COLUMNS)
        return fail_at(error, table_header_place(table), "too many columns; the limit is %d",
                       MOST_COLUMNS);
    for (int i = 0; i < (int)table->header.cell_count; i++) {
        const char *name = table->header.cells[i];
        if (names_find(known, name) >= 0 && table_column(table, name) != i)
            return fail_at(error, table_header_place(table),
                           "two columns are called %s; expected one", name);
    }
    return true;
}

static bool read_header(Table *table, TextReader *reader, const char *const *known, GError **error)
{
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    for (int i = 0;
         i < MOST_TITLE_LINES && (status = text_reader_line(reader, &line, error)) == READ_ITEM;
         i++) {
        if (!table_is_header(line, known))
            continue;
        table->separator = find_separator(line, known);
        GStrv cells = split(line, table->separator);
        table->header = (TableRow){cells, g_strv_length(cells), text_reader_place(reader).line};
        table->units = g_new0(char *, table->header.cell_count + 1);
        for (guint column = 0; column < table->header.cell_count; column++)
            table->units[column] = g_strdup("");
        return check_header(table, known, error);
    }
    if (status == READ_FAILED)
        return false;
    return fail_at(error, ((Place){table->source, 1}),
                   "no header row was found; expected a table with columns such as %s and %s",
                   known[0], known[1]);
}

/* Empty, a Markdown rule, or the header again, as where two files were joined. */
static bool holds_no_data(const Table *table, GStrv cells)
{
    bool is_blank = true;
    for (size_t i = 0; cells[i]; i++)
        is_blank &= cells[i][strspn(cells[i], table->separator == '|' ? "-:" : "")] == '\0';
    return is_blank || g_strv_equal((const char *const *)cells, table_columns(table));
}

/* The length of the number that starts a cell, with the marks inside it. */
static size_t number_length(const char *cell)
{
    size_t length = strspn(cell, "0123456789+-.,' ");
    if (length > 0 && g_ascii_tolower(cell[length]) == 'e' && cell[length + 1] &&
        strchr("+-0123456789", cell[length + 1]))
        length += 2 + strspn(cell + length + 2, "0123456789");
    while (length > 0 && cell[length - 1] == ' ')
        length--;
    return length;
}

/* 1.5B may be a name, so only a number that stands apart shows what the marks mean. */
static void observe_marks(Table *table, const char *cell)
{
    size_t length = number_length(cell);
    g_autofree char *number = cell[length] == ' ' ? g_strndup(cell, length) : NULL;
    digit_marks_observe(&table->marks, number ? number : cell);
}

static guint count_numbers(GStrv cells)
{
    guint count = 0;
    for (; *cells; cells++)
        count += **cells && (*cells)[number_length(*cells)] == '\0';
    return count;
}

/* Of a line that starts with #. */
static bool is_labelled_row(Table *table, const char *line, uint64_t line_number)
{
    static const char *const labels[] = {"id",  "run",   "run id",     "run name", "name", "#",
                                         "no.", "label", "experiment", "job",      "",     NULL};
    g_auto(GStrv) cells = split(line, table->separator);
    if (!cells || 2 * g_strv_length(cells) <= table->header.cell_count || count_numbers(cells) == 0)
        return false;
    const char *after_spaces = cells[0] + 1 + strspn(cells[0] + 1, " ");
    if (names_find(labels, table->header.cells[0]) >= 0 &&
        (line[1] != ' ' || g_ascii_isdigit(*after_spaces)))
        return true;
    g_array_append_val(table->commented_lines, line_number);
    return false;
}

static bool add_row(Table *table, TableRow row, GError **error)
{
    if (holds_no_data(table, row.cells)) {
        g_strfreev(row.cells);
        return true;
    }
    g_array_append_val(table->rows, row);
    Place place = {table->source, row.line};
    if ((uint64_t)table->rows->len * table->header.cell_count > MOST_CELLS)
        return fail_at(error, place, "the table is too large; the limit is %d cells", MOST_CELLS);
    /* A sentence under the table may hold any number of commas. */
    bool is_prose = strchr(row.cells[0], ' ') && count_numbers(row.cells) == 0;
    for (guint i = 0; i < row.cell_count && !is_prose; i++) {
        if (i >= table->header.cell_count && row.cells[i][0] != '\0')
            return fail_at(error, place,
                           "the row has %u cells, but the header has %u; expected quotes round a "
                           "cell that holds the separator",
                           row.cell_count, table->header.cell_count);
        observe_marks(table, row.cells[i]);
    }
    return true;
}

static bool read_rows(Table *table, TextReader *reader, GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL);
    Place start = {0};
    size_t total_bytes = 0;
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM) {
        if ((total_bytes += strlen(line) + record->len + 1) > MOST_BYTES)
            return fail_at(error, record->len ? start : text_reader_place(reader),
                           "the table is too large, or a quote never closes; the limit is %d MiB",
                           MOST_BYTES >> 20);
        if (record->len == 0 && line[0] == '#' &&
            !is_labelled_row(table, line, text_reader_place(reader).line))
            continue;
        if (record->len == 0)
            start = text_reader_place(reader);
        /* A quoted cell may run on over lines. */
        GStrv cells = split(g_string_append(record, line)->str, table->separator);
        if (!cells) {
            g_string_append_c(record, ' ');
            continue;
        }
        g_string_truncate(record, 0);
        if (!add_row(table, (TableRow){cells, g_strv_length(cells), start.line}, error))
            return false;
    }
    if (status == READ_END && record->len > 0)
        return fail_at(error, start, "a quote opens in this row and never closes; expected a \"");
    return status == READ_END;
}

static void clear_row(void *row)
{
    g_strfreev(((TableRow *)row)->cells);
}

Table *table_read(TextReader *reader, const char *const *known, GError **error)
{
    g_autoptr(Table) table = g_new0(Table, 1);
    table->source = g_strdup(text_reader_place(reader).source);
    table->rows = g_array_new(FALSE, FALSE, sizeof(TableRow));
    table->commented_lines = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_array_set_clear_func(table->rows, clear_row);
    if (!read_header(table, reader, known, error) || !read_rows(table, reader, error))
        return NULL;
    return g_steal_pointer(&table);
}

Table *table_load(const char *path, const char *const *known, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, error);
    return reader ? table_read(reader, known, error) : NULL;
}

void table_free(Table *table)
{
    clear_row(&table->header);
    g_array_unref(table->rows);
    g_array_unref(table->commented_lines);
    g_strfreev(table->units);
    g_free(table->source);
    g_free(table);
}

guint table_row_count(const Table *table)
{
    return table->rows->len;
}

const char *const *table_columns(const Table *table)
{
    return (const char *const *)table->header.cells;
}

int table_column(const Table *table, const char *name)
{
    return names_find(table_columns(table), name);
}

const char *table_cell(const Table *table, guint row, int column)
{
    const TableRow *cells = &g_array_index(table->rows, TableRow, row);
    return column >= 0 && (guint)column < cells->cell_count ? cells->cells[column] : "";
}

static char *plain_number(const Table *table, const char *text)
{
    DigitMarks marks = table->marks;
    /* Spreadsheets part cells with semicolons where the comma is the decimal mark. */
    if (table->separator == ';' && !marks.has_decimal_point && marks.has_any_comma)
        marks.has_decimal_comma = true;
    return digit_marks_plain(marks, text);
}

char *table_number(const Table *table, guint row, int column)
{
    return plain_number(table, table_cell(table, row, column));
}

/* Only at the ends: 2*8 is not 28. */
static char *without_marks(const char *cell)
{
    static const char *const marks[] = {"*", "†", "‡", "~", "≈", " "};
    GString *text = g_string_new(cell);
    for (gsize before = 0; before != text->len;) {
        before = text->len;
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
            if (g_str_has_prefix(text->str, marks[i]))
                g_string_erase(text, 0, (gssize)strlen(marks[i]));
            if (g_str_has_suffix(text->str, marks[i]))
                g_string_truncate(text, text->len - strlen(marks[i]));
        }
    }
    return g_string_free(text, FALSE);
}

char *table_quantity(const Table *table, guint row, int column, char **unit)
{
    g_autofree char *text = without_marks(table_cell(table, row, column));
    g_autofree char *number = g_strndup(text, number_length(text));
    const char *rest = text + strlen(number);
    rest += strspn(rest, " ");
    if (g_str_has_prefix(rest, "±"))
        rest += strlen("±") + number_length(rest + strlen("±"));
    *unit = g_strstrip(g_strdup(*rest || column == NO_COLUMN ? rest : table->units[column]));
    return plain_number(table, number);
}

void table_rename(Table *table, int column, const char *name, const char *unit)
{
    g_free(table->header.cells[column]);
    table->header.cells[column] = g_strdup(name);
    g_free(table->units[column]);
    table->units[column] = g_strdup(unit);
}

const GArray *table_commented_lines(const Table *table)
{
    return table->commented_lines;
}

Place table_place(const Table *table, guint row)
{
    return (Place){table->source, g_array_index(table->rows, TableRow, row).line};
}

Place table_header_place(const Table *table)
{
    return (Place){table->source, table->header.line};
}
