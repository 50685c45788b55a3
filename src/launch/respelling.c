#include "launch/respelling.h"

#include <string.h>

#include "base/escape.h"
#include "base/names.h"

static bool covers(const Respelling *row, const char *choice, const char *value)
{
    return g_str_equal(row->choice, choice) && (!row->value || g_strcmp0(row->value, value) == 0);
}

static bool is_covered(const GArray *rows, guint first, const Respelling *row)
{
    for (guint i = first; i < rows->len; i++)
        if (covers(&g_array_index(rows, Respelling, i), row->choice, row->value))
            return true;
    return false;
}

/* As DeepSpeed's "auto" is, once its file has been described. */
static bool is_left_open(const Respelling *row, const Settings *file)
{
    g_autofree char *key = g_strndup(row->keys, strcspn(row->keys, "="));
    const Setting *setting = settings_find(file, key);
    return setting && !setting->text;
}

void respellings_add(const Respelling *table, const Settings *file, GArray *rows)
{
    const guint first = rows->len;
    for (const Respelling *row = table; row && row->choice; row++)
        if ((!row->needs || settings_have_any(file, row->needs)) &&
            !is_covered(rows, is_left_open(row, file) ? 0 : first, row))
            g_array_append_vals(rows, row, 1);
}

static bool differs(const Ini *before, const Ini *after, const char *choice)
{
    const IniEntry *old = ini_find(before, choice);
    const IniEntry *new = ini_find(after, choice);
    return new && (!old || !g_str_equal(old->value, new->value));
}

static void add_words(const Respelling *row, const char *value, GPtrArray *words)
{
    g_autoptr(GString) text = g_string_new(row->keys);
    g_string_replace(text, "*", value, 0);
    g_auto(GStrv) own = g_strsplit(text->str, " ", -1);
    for (char **word = own; *word; word++)
        if (!g_ptr_array_find_with_equal_func(words, *word, g_str_equal, NULL))
            g_ptr_array_add(words, g_strdup(*word));
}

char *respell(const GArray *rows, const Ini *before, const Ini *after, Notes *notes)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) lacking = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < after->entries->len; i++) {
        const IniEntry *choice = &g_array_index(after->entries, IniEntry, i);
        bool is_changed = differs(before, after, choice->key);
        const Respelling *taken = NULL;
        for (guint j = 0; j < rows->len; j++) {
            const Respelling *row = &g_array_index(rows, Respelling, j);
            /* A row for any value yields to the one for this value before it. */
            if (!covers(row, choice->key, choice->value) || (taken && taken + 1 == row))
                continue;
            taken = row;
            if (is_changed || (row->with && differs(before, after, row->with)))
                add_words(row, choice->value, words);
        }
        if (is_changed && !taken && !g_str_equal(choice->key, "micro-batches"))
            g_ptr_array_add(lacking, g_strdup_printf("%s = %s", choice->key, choice->value));
    }
    g_autofree char *names = names_enumerate(lacking, "");
    if (lacking->len > 0)
        notes_add(notes, "the best layout also needs %s, for which these files have no key", names);
    return words->len > 0 ? arguments_join(words) : NULL;
}
