#include "measure/readers/cells.h"

#include <string.h>

#include "base/digit_marks.h"
#include "base/names.h"
#include "base/number.h"

char cells_separator(const char *header)
{
    char best = ',';
    size_t most = 0;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        size_t count = 0;
        for (const char *at = header; *at; at++)
            count += *at == *separator;
        if (count > most) {
            most = count;
            best = *separator;
        }
    }
    return best;
}

Cells cells_split(const char *line, char separator)
{
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new(NULL);
    Cells cells = {.separator = separator};
    bool is_quoted = false;
    int depth = 0;
    for (const char *at = line;; at++) {
        depth += (*at == '(' || *at == '[') - (depth > 0 && (*at == ')' || *at == ']'));
        if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at && (*at != separator || is_quoted || depth > 0)) {
            g_string_append_c(cell, *at);
        } else {
            g_strv_builder_add(texts, g_strstrip(cell->str));
            g_string_truncate(cell, 0);
            cells.count++;
        }
        if (*at == '\0')
            break;
    }
    cells.texts = g_strv_builder_end(texts);
    return cells;
}

void cells_clear(Cells *cells)
{
    g_strfreev(cells->texts);
}

const char *cells_text(const Cells *cells, int index)
{
    return index >= 0 && (guint)index < cells->count ? cells->texts[index] : "";
}

int cells_find(const Cells *cells, const char *name)
{
    return names_find((const char *const *)cells->texts, name);
}

bool cells_figure(const Cells *cells, int index, double *figure)
{
    const char *text = cells_text(cells, index);
    g_autofree char *digits = g_strchomp(g_strndup(text, strcspn(text, "(")));
    /* The programs write points. A spreadsheet that writes commas parts its cells otherwise. */
    bool has_comma = cells->separator != ',' && strchr(digits, ',');
    g_autofree char *plain = digit_marks_plain((DigitMarks){!has_comma, has_comma}, digits);
    double value = 0;
    if (number_parse_real(plain, &value, NULL) != NUMBER_OK || value < 0)
        return false;
    *figure = value;
    return true;
}
