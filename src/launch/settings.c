#include "launch/settings.h"

#include <string.h>

#include "base/bounds.h"

static void free_setting(void *data)
{
    Setting *setting = data;
    g_free(setting->key);
    g_free(setting->text);
    g_free(setting);
}

Settings *settings_new(const char *source, Syntax syntax)
{
    Settings *settings = g_new(Settings, 1);
    *settings =
        (Settings){g_intern_string(source), syntax, g_ptr_array_new_with_free_func(free_setting),
                   g_hash_table_new(g_str_hash, g_str_equal)};
    return settings;
}

void settings_free(Settings *settings)
{
    g_hash_table_unref(settings->by_key);
    g_ptr_array_unref(settings->all);
    g_free(settings);
}

Setting *settings_put(Settings *settings, const char *key, const char *text, uint64_t line)
{
    Setting *setting = settings_find(settings, key);
    if (!setting) {
        setting = g_new0(Setting, 1);
        setting->key = g_strdup(key);
        g_ptr_array_add(settings->all, setting);
        g_hash_table_insert(settings->by_key, setting->key, setting);
    }
    char *earlier = setting->text;
    *setting =
        (Setting){setting->key, g_strdup(text), {settings->source, line}, .was_read = *key == '@'};
    g_free(earlier);
    return setting;
}

Setting *settings_put_copy(Settings *settings, const char *key, const Setting *other)
{
    const Setting was = *other;
    Setting *setting = settings_put(settings, key, was.text, 0);
    setting->place = was.place;
    setting->is_unknown = was.is_unknown;
    return setting;
}

void settings_put_all(Settings *settings, const Settings *others)
{
    for (guint i = 0; i < others->all->len; i++) {
        const Setting *setting = others->all->pdata[i];
        settings_put_copy(settings, setting->key, setting);
    }
}

Setting *settings_find(const Settings *settings, const char *key)
{
    return g_hash_table_lookup(settings->by_key, key);
}

bool settings_have(const Settings *settings, const char *path)
{
    size_t length = strlen(path);
    for (guint i = 0; i < settings->all->len; i++) {
        const char *key = ((const Setting *)settings->all->pdata[i])->key;
        if (strncmp(key, path, length) == 0 && (key[length] == '\0' || key[length] == '.'))
            return true;
    }
    return false;
}

bool settings_have_any(const Settings *settings, const char *paths)
{
    g_auto(GStrv) each = g_strsplit(paths, "|", -1);
    for (char **path = each; *path; path++)
        if (settings_have(settings, *path))
            return true;
    return false;
}

bool key_matches_any(const char *const *patterns, const char *key)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, key))
            return true;
    return false;
}

bool settings_check_size(const Settings *settings, uint64_t line, GError **error)
{
    return settings->all->len <= LIMIT_LAUNCH_KEYS ||
           fail_at(error, ((Place){settings->source, line}),
                   "there are too many settings; the limit is %u", LIMIT_LAUNCH_KEYS);
}
