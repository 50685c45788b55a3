#include "launch/syntax/shell_words.h"

#include <string.h>

#include "base/bounds.h"

// NOLINTBEGIN(misc-no-recursion): `depth` stops at LIMIT_LAUNCH_DEPTH.
static const char *skip(const char *at, unsigned depth);

static const char *skip_quoted(const char *at, bool has_escapes, unsigned depth)
{
    char quote = *at++;
    while (at && *at && *at != quote)
        if (quote == '"' && (*at == '`' || (*at == '$' && at[1] != '\'')))
            at = skip(at, depth + 1);
        else
            at += has_escapes && *at == '\\' && at[1] ? 2 : 1;
    return at && *at ? at + 1 : NULL;
}

/* `at` is past the <<. A body is prose, whose quotes need not pair. */
static const char *skip_document(const char *at)
{
    bool strips_tabs = *at == '-';
    at += strspn(at, "- \t'\"\\");
    g_autofree char *delimiter = g_strndup(at, shell_name_length(at));
    if (!*delimiter)
        return at;
    at += strcspn(at, "\n");
    return shell_document_end(at + (*at != '\0'), delimiter, strips_tabs);
}

static const char *skip_brackets(const char *at, unsigned depth)
{
    const char open = *at;
    const int close = open == '(' ? ')' : open == '{' ? '}' : ']';
    bool holds_commands = open == '(' && at[1] != '(';
    size_t open_count = 1;
    for (at++; at && *at && open_count > 0;) {
        open_count += *at == open;
        open_count -= *at == close;
        if (holds_commands && *at == '#' && strchr(" \t\n(", at[-1]))
            at += strcspn(at, "\n");
        else if (holds_commands && g_str_has_prefix(at, "<<"))
            at = at[2] == '<' ? at + 3 : skip_document(at + 2);
        else
            at = skip(at, depth + 1);
    }
    return open_count == 0 ? at : NULL;
}

static const char *skip(const char *at, unsigned depth)
{
    if (depth > LIMIT_LAUNCH_DEPTH)
        return NULL;
    if (*at == '\\')
        return at + (at[1] ? 2 : 1);
    if (*at == '\'' || *at == '"' || *at == '`')
        return skip_quoted(at, *at != '\'', depth);
    if (*at == '$' && at[1] == '\'')
        return skip_quoted(at + 1, true, depth);
    return *at == '$' && at[1] && strchr("({[", at[1]) ? skip_brackets(at + 1, depth) : at + 1;
}
// NOLINTEND(misc-no-recursion)

const char *shell_skip(const char *at)
{
    return skip(at, 0);
}

const char *shell_skip_brackets(const char *at)
{
    return skip_brackets(at, 0);
}

const char *shell_skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t' || (at[0] == '\\' && at[1] == '\n'))
        at += *at == '\\' ? 2 : 1;
    return *at == '#' ? at + strcspn(at, "\n") : at;
}

const char *shell_word_end(const char *at)
{
    for (const char *start = at; at && *at;) {
        if (*at == '(' && at > start && strchr("=@+?*!", at[-1]) && at[-1] != *start)
            at = shell_skip_brackets(at);
        else if ((*at == '<' || *at == '>') && at[1] == '(')
            at = shell_skip_brackets(at + 1);
        else if (strchr(" \t\n;&|<>()", *at))
            break;
        else
            at = shell_skip(at);
    }
    return at;
}

const char *shell_document_end(const char *at, const char *delimiter, bool strips_tabs)
{
    size_t length = strlen(delimiter);
    while (*at) {
        const char *word = at + (strips_tabs ? strspn(at, " \t") : 0);
        if (strncmp(word, delimiter, length) == 0 &&
            strchr("\n)", word[length + strspn(word + length, " \t")]))
            break;
        at += strcspn(at, "\n");
        at += *at != '\0';
    }
    return at;
}

GPtrArray *shell_split_words(Shell *shell, Text *text)
{
    GPtrArray *words = shell_list(shell);
    for (const char *at = text->bytes; at && *(at = shell_skip_blanks(at)) && !shell->error;) {
        const char *end = shell_word_end(at);
        if (end && end > at)
            g_ptr_array_add(words, text_part(shell, text, at, end));
        at = end == at ? at + 1 : end;
    }
    return words;
}
