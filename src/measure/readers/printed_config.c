#include "measure/readers/printed_config.h"

#include <string.h>

#include "base/bounds.h"
#include "launch/syntax/yaml_settings.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum {
    MOST_FOREIGN_LINES = 50,
    LONGEST_RANK_TAG = 18, /* a longer one holds a time, whose digits change */
    FOLDED_LENGTH = 70,    /* YAML's writer continues only lines of about 80 characters */
};

void printed_yaml_clear(PrintedYaml *yaml)
{
    if (yaml->text)
        g_string_free(yaml->text, TRUE);
    g_free(yaml->tag);
    *yaml = (PrintedYaml){0};
}

void printed_yaml_open(PrintedYaml *yaml, const char *line, const char *heading, Place place)
{
    printed_yaml_clear(yaml);
    char *tag = g_strchomp(g_strndup(line, (size_t)(heading - line)));
    *yaml = (PrintedYaml){g_string_new(NULL), tag, place, place.line};
}

const char *printed_yaml_untag(const PrintedYaml *yaml, const char *line)
{
    size_t length = strlen(yaml->tag);
    for (size_t i = 0; i < length; i++)
        if (line[i] != yaml->tag[i] && (length <= LONGEST_RANK_TAG || !g_ascii_isdigit(line[i])))
            return NULL;
    return line + length;
}

/* A key or an item, as a program writes them. */
static bool is_entry(const char *text)
{
    if (text[0] == '-')
        return text[1] == ' ' || text[1] == '\0';
    size_t length = strspn(text, NAME_CHARACTERS);
    if (length == 0 || g_ascii_isupper(*text) || text[length] != ':')
        return false;
    const char *value = text + length + 1;
    return *value == '\0' || (*value == ' ' && (strchr("'\"", value[1]) || !strstr(value, ": ")));
}

bool printed_yaml_take(PrintedYaml *yaml, const char *text, uint64_t line)
{
    size_t indent = strspn(text, " ");
    if (yaml->text->len == 0)
        yaml->indent = indent;
    bool continues = yaml->last_length >= FOLDED_LENGTH && line == yaml->last_line + 1 &&
                     indent > yaml->indent && text[indent] != '\0';
    if (indent < yaml->indent || !(continues || is_entry(text + indent)) ||
        line - yaml->start.line + yaml->text->len > LIMIT_LAUNCH_BYTES) {
        yaml->foreign_lines++;
        return false;
    }
    /* Empty lines stand in for the others, so that places are the log's. */
    for (; yaml->last_line < line; yaml->last_line++)
        g_string_append_c(yaml->text, '\n');
    g_string_append(yaml->text, text + yaml->indent);
    yaml->last_length = strlen(text + yaml->indent);
    yaml->foreign_lines = 0;
    return true;
}

bool printed_yaml_is_over(const PrintedYaml *yaml)
{
    return yaml->foreign_lines > MOST_FOREIGN_LINES;
}

bool printed_yaml_close(PrintedYaml *yaml, bool is_cut_off, Settings *settings, GError **error)
{
    g_autoptr(Settings) read =
        is_cut_off ? NULL : yaml_settings_read(yaml->text->str, yaml->start, error);
    if (is_cut_off)
        error_set_at(error, yaml->start, "the log ends inside this configuration");
    for (guint i = 0; read && i < read->all->len; i++) {
        const Setting *setting = read->all->pdata[i];
        settings_put_copy(settings, setting->key, setting);
    }
    printed_yaml_clear(yaml);
    return read != NULL;
}

void printed_value_put(Settings *settings, const char *section, const char *name, const char *text,
                       uint64_t line)
{
    g_autoptr(GString) value = g_string_new(NULL);
    const char *member = *text == '<' && strstr(text, ": ") ? strchr(text, '.') : NULL;
    if (member)
        g_string_append_len(value, member + 1, (gssize)strcspn(member + 1, ":"));
    /* A list loses its brackets, and a text only its quotes. */
    const char *dropped = *text == '\'' ? "'" : "'[]() ";
    for (const char *at = text; !member && *at; at++)
        if (!strchr(dropped, *at))
            g_string_append_c(value, *at);
    if (value->len > 0 && value->str[value->len - 1] == ',')
        g_string_truncate(value, value->len - 1);
    g_autofree char *key = g_strconcat(section, ".", name, NULL);
    bool is_null = value->len == 0 || g_str_equal(value->str, "None");
    if (settings->all->len < LIMIT_LAUNCH_KEYS)
        settings_put(settings, key, is_null ? NULL : value->str, line);
}

/* The comma or the bracket that ends a value, or else the end of the text. */
static const char *value_end(const char *text)
{
    bool is_quoted = false;
    for (unsigned depth = 0; *text; text++) {
        is_quoted ^= *text == '\'';
        if (is_quoted)
            continue;
        if (depth == 0 && strchr(",)", *text))
            break;
        depth += strchr("([{<", *text) != NULL;
        depth -= depth > 0 && strchr(")]}>", *text) != NULL;
    }
    return text;
}

bool printed_fields_put(Settings *settings, const char *section, const char *text, uint64_t line)
{
    for (size_t length = 0; (length = strspn(text, NAME_CHARACTERS)) > 0 && text[length] == '=';) {
        const char *start = text + length + 1;
        const char *end = value_end(start);
        if (*end == '\0')
            return false;
        g_autofree char *name = g_strndup(text, length);
        g_autofree char *value = g_strndup(start, (size_t)(end - start));
        printed_value_put(settings, section, name, value, line);
        if (*end == ')')
            return true;
        text = end + 1 + strspn(end + 1, " ");
    }
    return false;
}
