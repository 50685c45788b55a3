#include "launch/translation.h"

#include <inttypes.h>

#include "base/names.h"
#include "base/number.h"

enum { MOST_NAMED = 8, MOST_NOT_MODELLED = 100, LONGEST_NAME = 80 };

/* As the user wrote it. The caller frees it. */
static char *shown_name(const Translation *from, const char *key)
{
    const Setting *setting = settings_find(from->settings, key);
    g_autofree char *name =
        g_strndup(setting && setting->renamed_from ? setting->renamed_from : key, LONGEST_NAME);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    return from->settings->syntax == SYNTAX_FLAGS
               ? g_strconcat("--", g_strdelimit(valid, "_", '-'), NULL)
               : g_steal_pointer(&valid);
}

static Place latest_place(const Translation *from)
{
    return from->latest ? from->latest->place : (Place){from->settings->source, 1};
}

void translation_fail(Translation *from, const char *format, ...)
{
    if (from->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *name = from->latest ? shown_name(from, from->latest->key) : NULL;
    error_set_at(&from->error, latest_place(from), "%s%s%s", name ? name : "", name ? ": " : "",
                 message);
}

static bool is_null(const Setting *setting)
{
    return !setting->is_unknown && (!setting->text || g_str_equal(setting->text, "None"));
}

static const Setting *read_setting(Translation *from, const char *key)
{
    Setting *setting = settings_find(from->settings, key);
    if (!setting)
        return NULL;
    setting->was_read = true;
    if (is_null(setting))
        return NULL;
    from->latest = setting;
    return setting;
}

const char *given_text(Translation *from, const char *key)
{
    const Setting *setting = read_setting(from, key);
    if (setting && setting->is_unknown)
        translation_fail(from, "the value is not in the file; expected it to be written out, or a "
                               "default such as ${NAME:-1}");
    return setting ? setting->text : NULL;
}

uint64_t given_count(Translation *from, const char *key, uint64_t fallback)
{
    const char *text = given_text(from, key);
    uint64_t count = fallback;
    NumberStatus status = text ? number_parse_whole(text, UINT32_MAX, &count) : NUMBER_OK;
    if (status != NUMBER_OK)
        translation_fail(from, "'%.40s' %s; expected a whole number", text, number_problem(status));
    return count;
}

/* Even indices are off. */
static const char *const switch_words[] = {"false", "true", "no", "yes", "off",
                                           "on",    "0",    "1",  NULL};

bool given_switch(Translation *from, const char *key, bool fallback)
{
    const char *text = given_text(from, key);
    int index = text ? names_find(switch_words, text) : fallback;
    if (index < 0)
        translation_fail(from, "cannot use '%.40s'; expected true or false", text);
    return index % 2 == 1;
}

int given_choice(Translation *from, const char *key, const char *const *choices, int fallback)
{
    const char *text = given_text(from, key);
    int index = text ? names_find(choices, text) : fallback;
    if (!text || index >= 0)
        return index;
    g_autofree char *hint = names_hint(choices, text);
    translation_fail(from, "cannot use '%.40s'; %s", text, hint);
    return fallback;
}

bool given_lists(Translation *from, const char *key, const char *word)
{
    const char *text = given_text(from, key);
    g_auto(GStrv) items = g_strsplit(text ? text : "", ",", -1);
    return names_find((const char *const *)items, word) >= 0;
}

void state_text(Translation *from, const char *name, const char *text)
{
    if (!from->error)
        stated_job_set(from->job, name, text, name, latest_place(from), &from->error);
}

void state_count(Translation *from, const char *name, uint64_t count)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, count);
    state_text(from, name, text);
}

void state_switch(Translation *from, const char *name, bool is_on)
{
    state_text(from, name, is_on ? "yes" : "no");
}

void state_copy(Translation *from, const char *key, const char *name, const char *fallback)
{
    const Setting *setting = read_setting(from, key);
    g_autofree char *shown = shown_name(from, key);
    if (setting && !from->error)
        stated_job_set(from->job, name, setting->is_unknown ? STATED_UNKNOWN : setting->text, shown,
                       setting->place, &from->error);
    else if (fallback)
        state_text(from, name, fallback);
}

void state_not_modelled(Translation *from, const char *key)
{
    read_setting(from, key);
    g_autofree char *name = shown_name(from, key);
    notes_add(from->job->not_modelled, "%s", name);
}

static bool is_off(const Setting *setting)
{
    return is_null(setting) ||
           (setting->text &&
            (setting->text[strspn(setting->text, "0.")] == '\0' ||
             names_match(setting->text, "none") || g_str_equal(setting->text, "0.0") ||
             names_find(switch_words, setting->text) % 2 == 0));
}

void translation_sort_rest(Translation *from, const char *const *costly,
                           const char *const *harmless)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    guint unnamed = 0;
    for (guint i = 0; i < from->settings->all->len; i++) {
        const Setting *setting = from->settings->all->pdata[i];
        if (setting->was_read || is_off(setting))
            continue;
        if (key_matches_any(costly, setting->key) &&
            from->job->not_modelled->lines->len < MOST_NOT_MODELLED)
            state_not_modelled(from, setting->key);
        else if (key_matches_any(harmless, setting->key))
            continue;
        else if (names->len < MOST_NAMED)
            g_ptr_array_add(names, shown_name(from, setting->key));
        else
            unnamed++;
    }
    if (unnamed > 0)
        g_ptr_array_add(names, g_strdup_printf("%u more", unnamed));
    g_autofree char *list = names_enumerate(names, "");
    /* A log's dump has every key of its release, most of them at their defaults. */
    if (names->len > 0 && from->settings->syntax != SYNTAX_LOG)
        notes_add(from->notes, "%s: not known to stepsim, and so ignored: %s",
                  from->settings->source, list);
}
