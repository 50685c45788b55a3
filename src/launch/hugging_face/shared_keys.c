#include "launch/hugging_face/shared_keys.h"

#include <string.h>

#include "base/names.h"
#include "launch/syntax/flag_settings.h"

const char *spelling_of(const Settings *settings, const char *spellings)
{
    g_auto(GStrv) keys = g_strsplit(spellings, "|", -1);
    const char *found = NULL;
    for (char **key = keys; *key; key++) {
        Setting *setting = settings_find(settings, *key);
        if (!setting)
            continue;
        setting->was_read = true;
        if (!found &&
            (setting->is_unknown || (setting->text && strcmp(setting->text, "None") != 0)))
            found = setting->key;
    }
    return found ? found : "";
}

bool given_on(Translation *from, const char *key)
{
    static const char *const off[] = {"", "false", "no", "none", "off", "0", NULL};
    const char *text = given_text(from, key);
    return text && names_find(off, text) < 0;
}

bool is_stated(const Translation *from, const char *name)
{
    return ini_find(from->job->values, name) != NULL;
}

bool is_stated_as(const Translation *from, const char *name, const char *text)
{
    return g_strcmp0(stated_job_text(from->job, name), text) == 0;
}

void state_default(Translation *from, const char *name, const char *text)
{
    if (!is_stated(from, name))
        state_text(from, name, text);
}

bool state_modelled(Translation *from, const char *name)
{
    GPtrArray *names = from->job->not_modelled->lines;
    guint index = 0;
    bool is_named = g_ptr_array_find_with_equal_func(names, name, g_str_equal, &index);
    if (is_named)
        g_ptr_array_remove_index(names, index);
    return is_named;
}

void state_mixed_precision(Translation *from, const char *precision)
{
    /* fp8 is switched on beside bf16. */
    if (precision && !is_stated_as(from, "precision", "fp8"))
        state_text(from, "precision", precision);
    if (is_stated(from, "precision"))
        state_modelled(from, "fp32");
    else
        notes_add(from->job->not_modelled, "fp32");
}

void state_item(Translation *from, const char *name, const char *item, bool is_listed)
{
    const char *earlier = stated_job_text(from->job, name);
    g_auto(GStrv) items = g_strsplit(earlier ? earlier : "", ",", -1);
    g_autoptr(GString) list = g_string_new(is_listed ? item : NULL);
    for (char **other = items; *other; other++)
        if (!g_str_equal(*other, item) && !g_str_equal(*other, "none"))
            g_string_append_printf(list, "%s%s", list->len > 0 ? "," : "", *other);
    state_text(from, name, list->len > 0 ? list->str : "none");
}

void state_tensor_parallel(Translation *from, const char *key)
{
    uint64_t ranks = given_count(from, key, 0);
    if (ranks > 0)
        state_count(from, "tp", ranks);
    if (ranks > 1)
        state_switch(from, "no-sequence-parallel", true);
}

static const char *text_of(const Settings *settings, const char *spellings)
{
    const Setting *setting = settings_find(settings, spelling_of(settings, spellings));
    return setting && setting->text ? setting->text : "";
}

void add_path_of(const Settings *settings, const char *spellings, GPtrArray *paths)
{
    const char *path = text_of(settings, spellings);
    if (*path && *path != '{' && !names_match(path, "false") && !names_match(path, "true"))
        g_ptr_array_add(paths, g_strdup(path));
}

void merge_under_flags(Settings *first, const Settings *second)
{
    bool keeps_own = first->syntax == SYNTAX_FLAGS && second->syntax != SYNTAX_FLAGS;
    for (guint i = 0; i < second->all->len; i++) {
        const Setting *setting = second->all->pdata[i];
        if (!keeps_own || !settings_find(first, setting->key))
            settings_put_copy(first, setting->key, setting);
    }
    if (keeps_own) {
        first->syntax = second->syntax;
        first->source = second->source;
    }
}

bool command_runs(const Settings *settings, const char *word)
{
    g_autofree char *name = g_path_get_basename(text_of(settings, FLAGS_PROGRAM));
    return strstr(name, word) != NULL;
}

static GStrv arguments_of(const Settings *settings)
{
    return g_strsplit(text_of(settings, FLAGS_ARGUMENTS), ",", -1);
}

static bool is_yaml(const char *path)
{
    return !strchr(path, '=') &&
           (g_str_has_suffix(path, ".yaml") || g_str_has_suffix(path, ".yml"));
}

char *command_yaml(const Settings *settings)
{
    g_auto(GStrv) arguments = arguments_of(settings);
    for (char **argument = arguments; *argument; argument++)
        if (is_yaml(*argument))
            return g_strdup(*argument);
    const char *config = text_of(settings, "config");
    return is_yaml(config) ? g_strdup(config) : NULL;
}

bool command_trains(const Settings *settings)
{
    return g_str_has_prefix(text_of(settings, FLAGS_ARGUMENTS), "train") ||
           strchr(text_of(settings, FLAGS_PROGRAM), '.');
}
