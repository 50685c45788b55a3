#include "base/escape.h"

#include <stdbool.h>
#include <string.h>

static bool steers_a_terminal(gunichar character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void escape_for_terminal(GString *out, const char *text)
{
    while (*text) {
        gunichar character = (guchar)*text;
        if (character >= 0x80)
            character = g_utf8_get_char_validated(text, -1);
        if (character >= (gunichar)-2) {
            g_string_append_printf(out, "\\x%02x", (guchar)*text++);
            continue;
        }
        if (!steers_a_terminal(character))
            g_string_append_unichar(out, character);
        else if (character < 0x80)
            g_string_append_printf(out, "\\x%02x", character);
        else
            g_string_append_printf(out, "\\u%04x", character);
        text += g_utf8_skip[(guchar)*text];
    }
}

/* Puts `mark` before each of `specials` from `start` on. */
static void mark_specials(GString *out, gsize start, const char *specials, char mark)
{
    for (gsize at = start; (at += strcspn(out->str + at, specials)) < out->len; at += 2)
        g_string_insert_c(out, (gssize)at, mark);
}

void escape_for_csv(GString *out, const char *text)
{
    /* A semicolon is quoted too: many spreadsheets split on it. */
    bool needs_quotes = strpbrk(text, ",\";") != NULL;
    if (needs_quotes)
        g_string_append_c(out, '"');
    const char *first = text + strspn(text, " ");
    if (*first && strchr("=+-@", *first))
        g_string_append_c(out, '\'');
    gsize start = out->len;
    escape_for_terminal(out, text);
    if (!needs_quotes)
        return;
    mark_specials(out, start, "\"", '"');
    g_string_append_c(out, '"');
}

void escape_for_html(GString *out, const char *text)
{
    g_autoptr(GString) printable = g_string_new(NULL);
    escape_for_terminal(printable, text);
    g_autofree char *escaped = g_markup_escape_text(printable->str, (gssize)printable->len);
    g_string_append(out, escaped);
}

void escape_for_json_label(GString *out, const char *text)
{
    gsize start = out->len;
    escape_for_terminal(out, text);
    mark_specials(out, start, "\"\\", '\\');
}

void escape_write_json(FILE *out, const char *json)
{
    /* DEL, and the first bytes of all that steers a terminal beyond ASCII. */
    static const char suspects[] = "\x7f\xc2\xe2";
    const char *run = json;
    for (const char *at = json; *(at += strcspn(at, suspects)); at++) {
        gunichar character = g_utf8_get_char_validated(at, -1);
        if (!steers_a_terminal(character))
            continue;
        fwrite(run, 1, (size_t)(at - run), out);
        fprintf(out, "\\u%04x", character);
        run = at + g_utf8_skip[(guchar)*at];
    }
    fputs(run, out);
}

char *arguments_join(const GPtrArray *arguments)
{
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < arguments->len; i++) {
        const char *word = arguments->pdata[i];
        bool is_plain = *word && strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.,=/:+") ==
                                     strlen(word);
        g_autofree char *quoted = is_plain ? g_strdup(word) : g_shell_quote(word);
        g_string_append_printf(line, "%s%s", i > 0 ? " " : "", quoted);
    }
    return g_string_free(line, FALSE);
}
