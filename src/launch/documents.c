#include "launch/documents.h"

#include <string.h>

#include "base/json_text.h"
#include "launch/syntax/json_settings.h"
#include "launch/syntax/shell_script.h"
#include "launch/syntax/toml_settings.h"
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

static bool read_structured(const char *text, Place start, GPtrArray *documents, GError **error)
{
    Syntax syntax = syntax_of(text);
    if (syntax == SYNTAX_JSON)
        return add(json_settings_read(text, start, error), documents);

    if (syntax == SYNTAX_TOML)
        return add(toml_settings_read(text, start, error), documents);
    if (syntax == SYNTAX_YAML)
        return add(yaml_settings_read(text, start, error), documents);

    return true;
}

static bool read_written(const WrittenFile *file, const char *source, GPtrArray *documents,
                         GError **error)
{
    const guint index = documents->len;
    if (!read_structured(file->text, (Place){source, file->line}, documents, error))
        return false;
    if (index == documents->len)
        return true;
    Settings *settings = documents->pdata[index];
    for (guint i = 0; i < settings->all->len; i++) {
        Setting *setting = settings->all->pdata[i];
        setting->is_unknown = setting->text && strstr(setting->text, WRITTEN_UNKNOWN);
        if (setting->is_unknown)
            g_clear_pointer(&setting->text, g_free);
    }
    settings_put(settings, DOCUMENT_PATH, file->path, file->line);
    return true;
}

bool launch_documents_read(TextReader *reader, bool (*is_job)(const Settings *), Notes *notes,
                           GPtrArray *documents, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!read_whole(reader, text, error))
        return false;
    const char *source = text_reader_place(reader).source;
    if (syntax_of(text->str) != SYNTAX_FLAGS)
        return read_structured(text->str, (Place){source, 1}, documents, error);
    g_auto(ScriptJob) job = {0};
    if (!shell_script_read(text->str, source, is_job, notes, &job, error))
        return false;
    /* They come first, so that the command's flags override them. */
    for (guint i = 0; i < job.files->len; i++)
        if (!read_written(&g_array_index(job.files, WrittenFile, i), source, documents, error))
            return false;
    g_ptr_array_extend_and_steal(documents, g_steal_pointer(&job.documents));
    return true;
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* An assignment, or a command that scripts often have. */
static bool opens_like_shell(const char *line)
{
    static const char *const commands[] = {"export", "set",    "source",    "module",
                                           "cd",     "if",     "torchrun",  "python",
                                           "srun",   "mpirun", "deepspeed", "accelerate"};
    size_t length = strcspn(line, "= \t\n");
    if (line[length] == '=') {
        size_t name_length = 0;
        while (is_word_character(line[name_length]))
            name_length++;
        return length > 0 && name_length == length;
    }
    for (size_t i = 0; line[length] && i < G_N_ELEMENTS(commands); i++) {
        if (*line != *commands[i] || !g_str_has_prefix(line, commands[i]))
            continue;
        const char *rest = line + strlen(commands[i]);
        if (g_str_equal(commands[i], "python"))
            rest += strspn(rest, "0123456789.");
        if (rest == line + length)
            return true;
    }
    return false;
}

/* A regular expression for this takes longer than simulating a workload file does. */
static bool has_shell_line(const char *text)
{
    for (const char *dashes = text; (dashes = strstr(dashes, "--")); dashes++)
        if ((dashes == text || g_ascii_isspace(dashes[-1])) && is_word_character(dashes[2]))
            return true;
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (opens_like_shell(line))
            return true;
    }
    return false;
}

bool launch_starts_text(const char *start)
{
    return g_str_has_prefix(start, "#!") || strstr(start, "#SBATCH") ||
           syntax_of(start) != SYNTAX_FLAGS || has_shell_line(after_comments(start));
}
