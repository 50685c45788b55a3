#include "launch/syntax/flag_settings.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"

enum { MOST_NOTES = 8 };

typedef struct {
    Settings *settings;
    Notes *notes;
    unsigned note_count;
    GString *arguments;
    char *key; /* of the flag that is gathering values, if any */
    uint64_t line;
    GString *values;
    unsigned value_count;
} Reading;

static void clear_word(void *word)
{
    g_free(((FlagWord *)word)->text);
}

GArray *flag_words_new(void)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(FlagWord));
    g_array_set_clear_func(words, clear_word);
    return words;
}

bool flag_word_is_flag(const char *text)
{
    return text[0] == '-' && text[1] != '\0' && text[1] != '.' && !g_ascii_isdigit(text[1]);
}

Setting *flag_settings_put(Settings *settings, const char *key, const char *text, uint64_t line)
{
    bool is_unknown = text && strpbrk(text, MARKS);
    Setting *setting = settings_put(settings, key, is_unknown ? NULL : text, line);
    setting->is_unknown = is_unknown;
    return setting;
}

static void note_unknown(Reading *reading, const FlagWord *word)
{
    if (reading->note_count++ < MOST_NOTES)
        notes_add(reading->notes, "%s:%" PRIu64 ": " FLAGS_MAY_FOLLOW, reading->settings->source,
                  word->line);
}

static void end_flag(Reading *reading)
{
    if (reading->key && *reading->key)
        flag_settings_put(reading->settings, reading->key,
                          reading->value_count > 0 ? reading->values->str : "true", reading->line);
    g_clear_pointer(&reading->key, g_free);
    g_string_truncate(reading->values, 0);
    reading->value_count = 0;
}

static void start_flag(Reading *reading, const FlagWord *word)
{
    end_flag(reading);
    const char *name = word->text + strspn(word->text, "-@");
    size_t length = strcspn(name, "=");
    if (strcspn(name, MARKS) < length) {
        note_unknown(reading, word);
        length = 0;
    }
    reading->key = g_strdelimit(g_strndup(name, length), "-", '_');
    reading->line = word->line;
    if (name[length] == '=') {
        g_string_append(reading->values, name + length + 1);
        reading->value_count = 1;
        end_flag(reading);
    }
}

/* Without a dot, a=b straight after a flag is that flag's value. ~a.b removes a key. */
static bool take_override(Reading *reading, const FlagWord *word)
{
    const char *name = word->text + strspn(word->text, "+~");
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");
    bool is_plain = name == word->text && !memchr(name, '.', length);
    bool is_removed = *word->text == '~' && memchr(name, '.', length) && !name[length];
    if (length == 0 || (name[length] != '=' && !is_removed) ||
        (is_plain && reading->key && reading->value_count == 0))
        return false;
    end_flag(reading);
    g_autofree char *key = g_strndup(name, length);
    const char *value = *word->text == '~' ? "null" : name + length + 1;
    bool is_list = *value == '[' && strcspn(value, "]") + 1 == strlen(value);
    g_autofree char *text = is_list ? g_strndup(value + 1, strlen(value) - 2) : g_strdup(value);
    flag_settings_put(reading->settings, key, g_str_equal(text, "null") ? NULL : text, word->line);
    return true;
}

static void take_value(Reading *reading, const FlagWord *word)
{
    bool is_awaited = reading->key && reading->value_count == 0;
    bool is_all_unknown = *word->text && word->text[strspn(word->text, MARKS)] == '\0';
    if (is_all_unknown && !is_awaited) {
        note_unknown(reading, word);
        return;
    }
    GString *list = reading->key ? reading->values : reading->arguments;
    if (!reading->key && strpbrk(word->text, MARKS))
        note_unknown(reading, word);
    else
        g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", word->text);
    reading->value_count += reading->key != NULL;
}

void flag_settings_add(Settings *settings, const FlagWord *words, size_t count, Notes *notes)
{
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    Reading reading = {settings, notes, .arguments = arguments, .values = values};
    for (size_t i = 0; i < count && settings->all->len <= LIMIT_LAUNCH_KEYS; i++) {
        if (flag_word_is_flag(words[i].text)) {
            start_flag(&reading, &words[i]);
        } else if (i == 0) {
            /* The folder is often unknown, and only the name matters. */
            g_autofree char *program = g_strdelimit(g_strdup(words[i].text), MARKS, '?');
            flag_settings_put(settings, FLAGS_PROGRAM, program, words[i].line);
        } else if (g_str_equal(words[i].text, " ") &&
                   (i + 1 == count || words[i + 1].line > words[i].line)) {
            notes_add(notes,
                      "%s:%" PRIu64
                      ": a space follows the backslash, so a shell ends the command here",
                      settings->source, words[i].line);
        } else if (!take_override(&reading, &words[i])) {
            take_value(&reading, &words[i]);
        }
    }
    end_flag(&reading);
    if (arguments->len > 0)
        flag_settings_put(settings, FLAGS_ARGUMENTS, arguments->str, words[0].line);
}
