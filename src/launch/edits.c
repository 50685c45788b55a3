#include "launch/edits.h"

#include <string.h>

#include "base/escape.h"
#include "base/names.h"
#include "launch/syntax/flag_settings.h"

/* Each flag's key, with its words as they are written. */
static Settings *flags_of(const char *line)
{
    Settings *flags = settings_new("", SYNTAX_FLAGS);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(line, NULL, &words, NULL);
    for (size_t i = 0; words && words[i];) {
        g_autofree char *key = g_strdelimit(g_strdup(words[i] + strspn(words[i], "-")), "-", '_');
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        do
            g_ptr_array_add(own, words[i++]);
        while (words[i] && !flag_word_is_flag(words[i]));
        g_autofree char *text = arguments_join(own);
        settings_put(flags, key, text, 0);
    }
    return flags;
}

static bool differs(const Settings *before, const Settings *after, const char *key)
{
    const Setting *one = settings_find(before, key);
    const Setting *other = settings_find(after, key);
    return g_strcmp0(one ? one->text : NULL, other ? other->text : NULL) != 0;
}

/* The file may spell a choice with another flag of its family than the launcher does. */
static bool is_changed(const Launcher *launcher, const Settings *before, const Settings *after,
                       const char *key)
{
    for (const char *const *const *family = launcher->families; family && *family; family++)
        for (size_t i = 0; g_strv_contains(*family, key) && (*family)[i]; i++)
            if (differs(before, after, (*family)[i] + ((*family)[i][0] == '+')))
                return true;
    return differs(before, after, key);
}

static bool is_in_file(const Settings *file, const Setting *flag)
{
    const Setting *own = settings_find(file, flag->key);
    const char *value = strchr(flag->text, ' ');
    return own && own->text && names_match(own->text, value ? value + 1 : "true");
}

static char *finish(GString *text)
{
    return g_string_free(text, text->len == 0);
}

Edits edits_between(const Launcher *launcher, const Settings *file, const char *before,
                    const char *after)
{
    g_autoptr(Settings) old_flags = flags_of(before);
    g_autoptr(Settings) new_flags = flags_of(after);
    GString *set = g_string_new(NULL);
    GString *removed = g_string_new(NULL);
    for (guint i = 0; i < new_flags->all->len; i++) {
        const Setting *flag = new_flags->all->pdata[i];
        if (is_changed(launcher, old_flags, new_flags, flag->key) && !is_in_file(file, flag))
            g_string_append_printf(set, "%s%s", set->len > 0 ? " " : "", flag->text);
    }
    for (guint i = 0; i < file->all->len; i++) {
        const Setting *own = file->all->pdata[i];
        if (settings_find(new_flags, own->key) ||
            !is_changed(launcher, old_flags, new_flags, own->key))
            continue;
        g_autofree char *name = g_strdup(own->key);
        g_string_append_printf(removed, "%s--%s", removed->len > 0 ? " " : "",
                               strchr(name, '.') ? name : g_strdelimit(name, "_", '-'));
    }
    return (Edits){finish(set), finish(removed)};
}
