#include "launch/documents.h"

#include <string.h>

#include "base/json_text.h"
#include "launch/syntax/flag_settings.h"
#include "launch/syntax/json_settings.h"
#include "launch/syntax/yaml_settings.h"

static bool read_whole(TextReader *reader, GString *text, GError **error)
{
    char *line = NULL;
    ReadStatus status = READ_ITEM;
    while ((status = text_reader_line(reader, &line, error)) == READ_ITEM)
        if (g_string_append_c(g_string_append(text, line), '\n')->len > LIMIT_LAUNCH_BYTES)
            return fail_at(error, text_reader_place(reader),
                           "the launch file is too large; the limit is %u MiB",
                           LIMIT_LAUNCH_BYTES >> 20);
    return status == READ_END;
}

static const char *after_comments(const char *text)
{
    while (*(text += strspn(text, " \t\n")) == '#')
        text += strcspn(text, "\n");
    return text;
}

/* By the first line that is no comment. */
static Syntax syntax_of(const char *text)
{
    if (json_text_starts_object(text))
        return SYNTAX_JSON;
    text = after_comments(text);
    g_autofree char *line = g_strndup(text, MIN(strcspn(text, "\n"), LIMIT_WORD_BYTES));
    if (g_regex_match_simple("^(---|%YAML|[\"']?[-\\w.]+[\"']? *:)(\\s|$)", line, G_REGEX_RAW, 0))
        return SYNTAX_YAML;
    return g_regex_match_simple("^(\\[\\[?[\\w.\"]+]|[\\w.]+\\s+=)", line, G_REGEX_RAW, 0)
               ? SYNTAX_TOML
               : SYNTAX_FLAGS;
}

static bool add(Settings *settings, GPtrArray *documents)
{
    if (settings)
        g_ptr_array_add(documents, settings);
    return settings != NULL;
}

static Settings *read_flags(const char *text, Place start)
{
    g_auto(GStrv) split = NULL;
    g_autoptr(GArray) words = flag_words_new();
    g_shell_parse_argv(text, NULL, &split, NULL);
    for (size_t i = 0; split && split[i]; i++)
        g_array_append_vals(words, &(FlagWord){g_strdup(split[i]), start.line}, 1);
    Settings *settings = settings_new(start.source, SYNTAX_FLAGS);
    flag_settings_add(settings, (const FlagWord *)words->data, words->len, NULL);
    return settings;
}

bool launch_documents_read(TextReader *reader, GPtrArray *documents, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_whole(reader, text, error))
        return false;
    Place start = {text_reader_place(reader).source, 1};
    Syntax syntax = syntax_of(text->str);
    if (syntax == SYNTAX_JSON)
        return add(json_settings_read(text->str, start, error), documents);

    if (syntax == SYNTAX_YAML)
        return add(yaml_settings_read(text->str, start, error), documents);

    return add(read_flags(text->str, start), documents);
}

bool launch_starts_text(const char *start)
{
    return g_str_has_prefix(start, "#!") || strstr(start, "#SBATCH") ||
           syntax_of(start) != SYNTAX_FLAGS ||
           g_regex_match_simple(
               "^(--\\w|\\w+=|(export|set|source|module|cd|if|torchrun|python[\\d.]*|"
               "srun|mpirun|deepspeed|accelerate)\\s)|\\s--\\w",
               after_comments(start), G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}
