#include "launch/syntax/toml_settings.h"

#include <string.h>

#include "base/bounds.h"

#define BARE_KEY G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-"

typedef struct {
    Settings *settings;
    const char *at;
    uint64_t line;
    GString *path;      /* of the value at hand, with a dot after each part */
    GHashTable *counts; /* the items so far of each array of tables, by its path */
    size_t key_bytes;
    GError **error;
} Parser;

/* The text at the fault is not quoted, since it may be a secret. */
static bool expected(const Parser *parser, const char *wrong, const char *what)
{
    return fail_at(parser->error, ((Place){parser->settings->source, parser->line}),
                   "%s; expected %s", wrong, what);
}

static bool accept(Parser *parser, const char *text)
{
    size_t length = strlen(text);
    bool is_next = strncmp(parser->at, text, length) == 0;
    parser->at += is_next ? length : 0;
    return is_next;
}

static void skip_spaces(Parser *parser)
{
    parser->at += strspn(parser->at, " \t\r");
}

static void skip_comment(Parser *parser)
{
    skip_spaces(parser);
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
}

static void skip_lines(Parser *parser)
{
    for (skip_comment(parser); accept(parser, "\n"); skip_comment(parser))
        parser->line++;
}

static bool read_code_point(Parser *parser, int digits, GString *out)
{
    gunichar code = 0;
    for (; digits > 0 && g_ascii_isxdigit(*parser->at); digits--)
        code = code << 4 | (gunichar)g_ascii_xdigit_value(*parser->at++);
    if (digits > 0 || code == 0 || !g_unichar_validate(code))
        return expected(parser, "an escape names no character", "one such as \\u00e9");
    g_string_append_unichar(out, code);
    return true;
}

/* What follows a backslash. */
static bool read_escape(Parser *parser, bool is_long, GString *out)
{
    static const char letters[] = "btnfre\"\\";
    static const char meanings[] = "\b\t\n\f\r\033\"\\";
    if (is_long && parser->at[strspn(parser->at, " \t\r")] == '\n') {
        for (; g_ascii_isspace(*parser->at); parser->at++)
            parser->line += *parser->at == '\n';
        return true;
    }
    int digits = accept(parser, "u") ? 4 : accept(parser, "U") ? 8 : 0;
    if (digits > 0)
        return read_code_point(parser, digits, out);
    const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;
    if (!letter)
        return expected(parser, "a string has an unknown escape",
                        "\\\\ for a backslash, or single quotes");
    g_string_append_c(out, meanings[letter - letters]);
    parser->at++;
    return true;
}

static bool read_string(Parser *parser, GString *out)
{
    const char quote = *parser->at;
    const char fence[] = {quote, quote, quote, '\0'};
    const uint64_t first_line = parser->line;
    bool is_long = accept(parser, fence);
    parser->at += !is_long;
    parser->line += is_long && accept(parser, "\n");
    while (*parser->at && (is_long || *parser->at != '\n')) {
        /* Quotes just before the closing three belong to the string. */
        bool is_content = is_long && strncmp(parser->at + 1, fence, 3) == 0;
        if (!is_content && accept(parser, is_long ? fence : fence + 2))
            return true;
        char next = *parser->at++;
        parser->line += next == '\n';
        if (next != '\\' || quote != '"')
            g_string_append_c(out, next);
        else if (!read_escape(parser, is_long, out))
            return false;
    }
    parser->line = first_line;
    return expected(parser, "a string does not end", "its closing quote");
}

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

static bool spend_path(Parser *parser)
{
    parser->key_bytes += parser->path->len;
    return parser->key_bytes <= LIMIT_LAUNCH_BYTES ||
           fail_at(parser->error, ((Place){parser->settings->source, parser->line}),
                   "the TOML's keys are too long together; the limit is %u MiB",
                   LIMIT_LAUNCH_BYTES >> 20);
}

/* Appends a dotted key to the path. In a heading, an array of tables means its last item. */
static bool read_key(Parser *parser, bool is_heading)
{
    for (bool is_first = true; is_first || accept(parser, "."); is_first = false) {
        if (is_heading && !spend_path(parser))
            return false;
        guint count = is_heading
                          ? GPOINTER_TO_UINT(g_hash_table_lookup(parser->counts, parser->path->str))
                          : 0;
        if (count > 0)
            g_string_append_printf(parser->path, "%u.", count - 1);
        skip_spaces(parser);
        size_t length = strspn(parser->at, BARE_KEY);
        if (length == 0 && !is_quote(*parser->at))
            return expected(parser, "a key is missing", "KEY = VALUE, or [TABLE]");
        g_string_append_len(parser->path, parser->at, (gssize)length);
        parser->at += length;
        if (length == 0 && !read_string(parser, parser->path))
            return false;
        g_string_append_c(parser->path, '.');
        skip_spaces(parser);
    }
    return true;
}

static bool put(Parser *parser, const char *text, uint64_t line)
{
    g_autofree char *key = g_strndup(parser->path->str, parser->path->len - 1);
    if (settings_find(parser->settings, key))
        return fail_at(parser->error, ((Place){parser->settings->source, line}),
                       "%.80s is set twice; expected it once", key);
    settings_put(parser->settings, key, text, line);
    return spend_path(parser) && settings_check_size(parser->settings, line, parser->error);
}

/* A string, number, switch or date. */
static bool read_plain(Parser *parser, GString *out)
{
    if (is_quote(*parser->at))
        return read_string(parser, out);
    static const char *const words[] = {"true", "false", "inf", "nan", NULL};
    size_t length = strspn(parser->at, BARE_KEY "+.:");
    bool is_date = length == strlen("2025-01-31") && parser->at[4] == '-' && parser->at[7] == '-';
    if (is_date && parser->at[length] == ' ' && g_ascii_isdigit(parser->at[length + 1]))
        length += 1 + strspn(parser->at + length + 1, BARE_KEY "+.:");
    g_autofree char *word = g_strndup(parser->at, length);
    const char *digits = word + (*word == '+' || *word == '-');
    if (!g_ascii_isdigit(*digits) && !g_strv_contains(words, digits))
        return expected(parser, "cannot read the value",
                        "a number, true, false, a string in quotes, [a list] or {a table}");
    parser->at += length;
    char *kept = word;
    for (const char *next = word + (*word == '+'); *next; next++)
        if (*next != '_')
            *kept++ = *next;
    *kept = '\0';
    guint base = *word != '0'     ? 0
                 : word[1] == 'x' ? 16
                 : word[1] == 'o' ? 8
                 : word[1] == 'b' ? 2
                                  : 0;
    guint64 number = 0;
    if (base > 0 && g_ascii_string_to_unsigned(word + 2, base, 0, G_MAXUINT64, &number, NULL))
        g_string_append_printf(out, "%" G_GUINT64_FORMAT, number);
    else
        g_string_append(out, word);
    return true;
}

// NOLINTBEGIN(misc-no-recursion): LIMIT_LAUNCH_DEPTH bounds it.
static bool read_value(Parser *parser, unsigned depth);

static bool read_pair(Parser *parser, unsigned depth)
{
    size_t length = parser->path->len;
    if (!read_key(parser, false))
        return false;
    if (!accept(parser, "="))
        return expected(parser, "a key has no value", "KEY = VALUE");
    skip_spaces(parser);
    bool is_read = read_value(parser, depth);
    g_string_truncate(parser->path, length);
    return is_read;
}

static bool end_item(Parser *parser, char closer)
{
    skip_lines(parser);
    bool has_ended = accept(parser, ",") || *parser->at == closer;
    skip_lines(parser);
    return has_ended ||
           expected(parser, closer == ']' ? "a list does not end" : "a table does not end",
                    closer == ']' ? "a comma or ]" : "a comma or }");
}

static bool read_array(Parser *parser, unsigned depth)
{
    const uint64_t line = parser->line;
    const size_t length = parser->path->len;
    g_autoptr(GString) items = g_string_new(NULL);
    unsigned plain_count = 0;
    unsigned index = 0;
    for (skip_lines(parser); !accept(parser, "]"); index++) {
        bool is_nested = *parser->at == '[' || *parser->at == '{';
        if (is_nested)
            g_string_append_printf(parser->path, "%u.", index);
        else if (plain_count++ > 0)
            g_string_append_c(items, ',');
        if (!(is_nested ? read_value(parser, depth) : read_plain(parser, items)) ||
            !end_item(parser, ']'))
            return false;
        g_string_truncate(parser->path, length);
    }
    return (plain_count == 0 && index > 0) || put(parser, items->str, line);
}

static bool read_value(Parser *parser, unsigned depth)
{
    const uint64_t line = parser->line;
    if (depth > LIMIT_LAUNCH_DEPTH)
        return fail_at(parser->error, ((Place){parser->settings->source, line}),
                       "the TOML is nested too deeply; the limit is %u", LIMIT_LAUNCH_DEPTH);
    if (accept(parser, "["))
        return read_array(parser, depth + 1);
    if (accept(parser, "{")) {
        for (skip_lines(parser); !accept(parser, "}");)
            if (!read_pair(parser, depth + 1) || !end_item(parser, '}'))
                return false;
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    return read_plain(parser, text) && put(parser, text->str, line);
}
// NOLINTEND(misc-no-recursion)

/* What follows the first bracket. */
static bool read_heading(Parser *parser)
{
    bool is_item = accept(parser, "[");
    g_string_truncate(parser->path, 0);
    if (!read_key(parser, true) || !spend_path(parser))
        return false;
    if (!accept(parser, is_item ? "]]" : "]"))
        return expected(parser, "a heading does not end", is_item ? "]]" : "]");
    if (is_item) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(parser->counts, parser->path->str));
        g_hash_table_insert(parser->counts, g_strdup(parser->path->str),
                            GUINT_TO_POINTER(count + 1));
        g_string_append_printf(parser->path, "%u.", count);
    }
    return true;
}

static bool read_lines(Parser *parser)
{
    for (skip_lines(parser); *parser->at; skip_lines(parser)) {
        if (!(accept(parser, "[") ? read_heading(parser) : read_pair(parser, 0)))
            return false;
        skip_comment(parser);
        if (*parser->at && *parser->at != '\n')
            return expected(parser, "the line goes on", "one setting or heading on a line");
    }
    return true;
}

Settings *toml_settings_read(const char *text, Place start, GError **error)
{
    g_autoptr(Settings) settings = settings_new(start.source, SYNTAX_TOML);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Parser parser = {settings, text, start.line, path, counts, .error = error};
    return read_lines(&parser) ? g_steal_pointer(&settings) : NULL;
}
