#include "report/text_table.h"

#include <string.h>

#include "base/escape.h"

struct TextTable {
    const char *alignments;
    GPtrArray *cells;
};

TextTable *text_table_new(const char *alignments)
{
    TextTable *table = g_new(TextTable, 1);
    *table = (TextTable){alignments, g_ptr_array_new_with_free_func(g_free)};
    return table;
}

void text_table_free(TextTable *table)
{
    g_ptr_array_unref(table->cells);
    g_free(table);
}

void text_table_add(TextTable *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GString *printable = g_string_new(NULL);
    escape_for_terminal(printable, text);
    g_ptr_array_add(table->cells, g_string_free(printable, FALSE));
}

void text_table_add_all(TextTable *table, const char *const *cells)
{
    for (; *cells; cells++)
        text_table_add(table, "%s", *cells);
}

static int width_of(const char *text)
{
    int width = 0;
    for (; *text; text += g_utf8_skip[(guchar)*text]) {
        gunichar character = g_utf8_get_char(text);
        if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void text_table_write(const TextTable *table, FILE *out, const char *indent)
{
    size_t columns = strlen(table->alignments);
    g_autofree int *widths = g_new0(int, columns);
    for (guint i = 0; i < table->cells->len; i++)
        widths[i % columns] = MAX(widths[i % columns], width_of(table->cells->pdata[i]));
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        size_t column = i % columns;
        const char *cell = table->cells->pdata[i];
        int gap = widths[column] - width_of(cell);
        bool is_right = table->alignments[column] == 'r';
        g_string_append_printf(line, "%*s%s%*s  ", is_right ? gap : 0, "", cell, is_right ? 0 : gap,
                               "");
        if (column + 1 == columns) {
            fprintf(out, "%s%s\n", indent, g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
}

void text_table_write_csv(const TextTable *table, FILE *out)
{
    size_t columns = strlen(table->alignments);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < table->cells->len; i++) {
        /* A figure may start with a minus, which is no formula. */
        if (table->alignments[i % columns] == 'r')
            g_string_append(text, table->cells->pdata[i]);
        else
            escape_for_csv(text, table->cells->pdata[i]);
        g_string_append_c(text, (i + 1) % columns == 0 ? '\n' : ',');
    }
    fputs(text->str, out);
}

void text_write_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) printable = g_string_new(NULL);
    escape_for_terminal(printable, text);
    fprintf(out, "%s\n", printable->str);
}
