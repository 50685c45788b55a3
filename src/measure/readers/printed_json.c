#include "measure/readers/printed_json.h"

#include <string.h>

#include "base/bounds.h"

void printed_json_clear(PrintedJson *json)
{
    if (json->text)
        g_string_free(json->text, TRUE);
    *json = (PrintedJson){0};
}

void printed_json_open(PrintedJson *json, uint64_t line)
{
    printed_json_clear(json);
    *json = (PrintedJson){g_string_new("{\n"), line, 1};
}

const char *skip_rank_tag(const char *line)
{
    line += strspn(line, " \t");
    const char *end = line;
    while (g_ascii_isalnum(*end) || (*end && strchr("[]-_.", *end)))
        end++;
    return end > line && *end == ':' ? end + 1 + strspn(end + 1, " \t") : line;
}

/* A member, a bracket, or a list's plain item. */
static bool is_json(const char *text)
{
    size_t word = strspn(text, "0123456789.+-Eeaflnrstu{}[],");
    return *text == '"' || (word > 0 && text[word + strspn(text + word, " \t")] == '\0');
}

bool printed_json_take(PrintedJson *json, const char *line)
{
    if (json->depth <= 0 || json->text->len > LIMIT_LAUNCH_BYTES)
        return false;
    const char *text = skip_rank_tag(line);
    if (!is_json(text))
        return false;
    bool is_quoted = false;
    for (const char *at = text; *at; at += 1 + (*at == '\\' && at[1])) {
        is_quoted ^= *at == '"';
        json->depth += is_quoted ? 0 : (*at == '{') - (*at == '}');
    }
    g_string_append_c(g_string_append(json->text, text), '\n');
    return true;
}
