#include "base/digit_marks.h"

#include <glib.h>
#include <string.h>

static const char decimal_digits[] = "0123456789";

/* The cell as a number with that decimal mark, written plainly; NULL if it is not one. Groups of
 * three digits may be parted by the other mark, a space or an apostrophe. */
static char *read_with(const char *cell, char decimal_mark)
{
    const char group_marks[] = {decimal_mark == '.' ? ',' : '.', ' ', '\'', '\0'};
    const char *at = cell + (*cell == '-' || *cell == '+');
    size_t leading = strspn(at, decimal_digits);
    if (leading == 0)
        return NULL;
    bool may_group = leading <= 3 && *at != '0';
    at += leading;
    g_autoptr(GString) plain = g_string_new_len(cell, at - cell);
    for (; may_group && *at && strchr(group_marks, *at) && strspn(at + 1, decimal_digits) == 3;
         at += 4)
        g_string_append_len(plain, at + 1, 3);
    if (*at == decimal_mark) {
        size_t fraction = strspn(++at, decimal_digits);
        /* The last 0 keeps 8,000 from becoming 8.000, which would again be in doubt. */
        g_string_append_printf(plain, ".%.*s0", (int)fraction, at);
        at += fraction;
    }
    if (*at != '\0' && *at != 'e' && *at != 'E')
        return NULL;
    return g_strconcat(plain->str, at, NULL);
}

void digit_marks_observe(DigitMarks *marks, const char *cell)
{
    if (!strpbrk(cell, ".,") || cell[strspn(cell, "0123456789+-.,' eE")] != '\0')
        return;
    g_autofree char *with_point = read_with(cell, '.');
    g_autofree char *with_comma = read_with(cell, ',');
    marks->has_decimal_point |= with_point && !with_comma;
    marks->has_decimal_comma |= with_comma && !with_point;
    marks->has_any_comma |= with_comma && strchr(cell, ',');
}

char *digit_marks_plain(DigitMarks marks, const char *cell)
{
    g_autofree char *with_point = read_with(cell, '.');
    g_autofree char *with_comma = read_with(cell, ',');
    if (with_point && with_comma && strpbrk(cell, ".,")) {
        if (marks.has_decimal_point == marks.has_decimal_comma)
            return g_strdup(cell);
        return g_strdup(marks.has_decimal_point ? with_point : with_comma);
    }
    return g_strdup(with_point ? with_point : with_comma ? with_comma : cell);
}
