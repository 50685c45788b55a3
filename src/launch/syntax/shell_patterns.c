#include "launch/syntax/shell_patterns.h"

#include <fnmatch.h>
#include <string.h>

bool shell_matches(Shell *shell, Text *pattern, const char *text)
{
    return shell_spend(shell, (strlen(text) / 16 + 1) * (pattern->length + 1)) &&
           fnmatch(pattern->bytes, text, 0) == 0;
}

/* The length of the shortest or longest match at the start of `text`, or -1. */
static ptrdiff_t match_start(Shell *shell, Text *pattern, const char *text, bool is_longest)
{
    g_autofree char *copy = g_strdup(text);
    size_t length = strlen(copy);
    for (size_t i = 0; i <= length && !shell->error; i++) {
        size_t end = is_longest ? length - i : i;
        copy[end] = '\0';
        if (shell_matches(shell, pattern, copy))
            return (ptrdiff_t)end;
        copy[end] = text[end];
    }
    return -1;
}

Text *shell_trim(Shell *shell, Text *value, Text *pattern, char sign, bool is_longest)
{
    if (sign == '#') {
        ptrdiff_t length = match_start(shell, pattern, value->bytes, is_longest);
        return text_rest(shell, value, value->bytes + MAX(length, 0));
    }
    for (size_t i = 0; i <= value->length && !shell->error; i++) {
        const char *start = value->bytes + (is_longest ? i : value->length - i);
        if (shell_matches(shell, pattern, start))
            return text_part(shell, value, value->bytes, start);
    }
    return value;
}

Text *shell_replace(Shell *shell, Text *value, Text *pattern, Text *with, bool replaces_all)
{
    g_auto(TextBuilder) result = text_builder_new();
    bool is_plain = !strpbrk(pattern->bytes, "*?[");
    Text *plain = text_without(shell, pattern, "\\");
    bool is_done = false;
    for (size_t i = 0; i < value->length && shell_spend(shell, plain->length / 16 + 1);) {
        ptrdiff_t length = 0;
        if (!is_done && !is_plain)
            length = match_start(shell, pattern, value->bytes + i, true);
        else if (!is_done && strncmp(value->bytes + i, plain->bytes, plain->length) == 0)
            length = (ptrdiff_t)plain->length;
        if (length > 0)
            text_add(shell, &result, with);
        else
            text_add_byte(&result, value->bytes[i], value->lines[i]);
        is_done |= length > 0 && !replaces_all;
        i += (size_t)MAX(length, 1);
    }
    return text_finish(shell, &result);
}

Text *shell_change_case(Shell *shell, Text *value, char sign, bool changes_all)
{
    g_auto(TextBuilder) result = text_builder_new();
    text_add(shell, &result, value);
    char *bytes = result.bytes->str;
    for (size_t i = 0; bytes[i] && (changes_all || i == 0); i++)
        bytes[i] = (sign == '^' ? g_ascii_toupper : g_ascii_tolower)(bytes[i]);
    return text_finish(shell, &result);
}
