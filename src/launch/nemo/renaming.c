#include "launch/nemo/renaming.h"

#include <string.h>

#include "launch/megatron/megatron.h"
#include "launch/nemo/references.h"

Renaming renaming_start(Translation *from)
{
    Settings *settings = from->settings;
    /* Hydra's overrides are written as the YAML's keys are, and messages name them so. */
    if (settings->syntax == SYNTAX_FLAGS)
        settings->syntax = SYNTAX_YAML;
    if (!from->error)
        references_resolve(settings, &from->error);
    return (Renaming){from, settings_new(settings->source, settings->syntax)};
}

void renaming_clear(Renaming *renaming)
{
    g_clear_pointer(&renaming->megatron, settings_free);
}

static void copy(Renaming *renaming, Setting *setting, const char *name)
{
    setting->was_read = true;
    if ((setting->text || setting->is_unknown) && !settings_find(renaming->megatron, name))
        settings_put_copy(renaming->megatron, name, setting)->renamed_from = setting->key;
}

void rename_keys(Renaming *renaming, const Rename *renames)
{
    for (; (*renames)[0]; renames++) {
        Setting *setting = settings_find(renaming->from->settings, (*renames)[0]);
        if (setting)
            copy(renaming, setting, (*renames)[1] ? (*renames)[1] : strrchr(setting->key, '.') + 1);
    }
}

void rename_rest(Renaming *renaming, const char *prefix, const char *const *harmless)
{
    const GPtrArray *all = renaming->from->settings->all;
    for (guint i = 0; i < all->len; i++) {
        Setting *setting = all->pdata[i];
        if (setting->was_read || !g_str_has_prefix(setting->key, prefix))
            continue;
        setting->was_read = true;
        if (!key_matches_any(harmless, setting->key + strlen(prefix)))
            copy(renaming, setting, setting->key + strlen(prefix));
    }
}

void rename_as(Renaming *renaming, const char *name, const char *text)
{
    const Setting *cause = renaming->from->latest;
    if (settings_find(renaming->megatron, name))
        return;
    Setting *setting = settings_put(renaming->megatron, name, text, 1);
    if (cause) {
        setting->place = cause->place;
        setting->renamed_from = cause->key;
    }
}

void rename_defaults(Renaming *renaming, const Rename *defaults)
{
    for (; (*defaults)[0]; defaults++)
        if (!settings_find(renaming->megatron, (*defaults)[0]))
            settings_put(renaming->megatron, (*defaults)[0], (*defaults)[1], 1);
}

void renaming_sort(Renaming *renaming, const char *const *costly, const char *const *harmless)
{
    Translation *from = renaming->from;
    Translation quiet = {from->settings, from->job};
    translation_sort_rest(&quiet, costly, harmless);
    for (guint i = 0; i < from->settings->all->len; i++) {
        Setting *setting = from->settings->all->pdata[i];
        setting->was_read |=
            key_matches_any(costly, setting->key) || key_matches_any(harmless, setting->key);
    }
}

void renaming_describe(Renaming *renaming)
{
    static const char *const none[] = {NULL};
    Translation *from = renaming->from;
    rename_rest(renaming, "", none);
    if (from->error)
        return;
    Translation renamed = {renaming->megatron, from->job, from->notes};
    megatron_describe(&renamed);
    from->error = renamed.error;
}
