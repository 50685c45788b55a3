#include "launch/syntax/shell_merge.h"

#include <string.h>

static Text *all_of(Shell *shell, const Variable *variable)
{
    return variable ? text_join(shell, variable->items, 0, " ") : text_of(shell, MARK_UNSET);
}

/* Also Hydra's overrides, and the mark of an earlier choice. */
static bool holds_flags(Text *text)
{
    return g_str_has_prefix(text->bytes, "--") || strstr(text->bytes, " --") ||
           (strchr(text->bytes, '=') && strchr(text->bytes, ' ')) ||
           strpbrk(text->bytes, MARK_TAKEN_TRUE MARK_TAKEN_FALSE);
}

static void merge_one(Shell *shell, const char *name, const Variable *likely, const char *mark)
{
    const Variable *other = shell_variable(shell, name);
    if (likely == other)
        return;
    Text *likely_text = all_of(shell, likely);
    Text *other_text = all_of(shell, other);
    const GPtrArray *kept = likely ? likely->items : NULL;
    GPtrArray *items = shell_list_from(shell, kept, 0);
    bool is_file = g_str_has_prefix(name, VARIABLE_FILE);
    if (g_str_equal(likely_text->bytes, other_text->bytes) || (is_file && !(likely && other))) {
        items = shell_list_from(shell, kept ? kept : other->items, 0);
    } else if (is_file || holds_flags(likely_text) || holds_flags(other_text)) {
        Text *last =
            items->len > 0 ? g_ptr_array_steal_index(items, items->len - 1) : text_of(shell, "");
        g_ptr_array_add(items, text_concat(shell, last, text_of(shell, mark)));
    } else {
        g_ptr_array_set_size(items, 0);
        g_ptr_array_add(items, text_of(shell, MARK_OPAQUE));
    }
    shell_set_items(shell, name, items)->is_exported |= likely && likely->is_exported;
}

void shell_merge(Shell *shell, GHashTable *likely, bool is_taken_as_true)
{
    const char *mark = is_taken_as_true ? MARK_TAKEN_TRUE : MARK_TAKEN_FALSE;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(shell->variables, NULL);
    for (char **name = names; *name && !shell->error; name++)
        if (!g_hash_table_contains(likely, *name))
            merge_one(shell, *name, NULL, mark);
    GHashTableIter each;
    g_hash_table_iter_init(&each, likely);
    for (void *name = NULL, *variable = NULL;
         !shell->error && g_hash_table_iter_next(&each, &name, &variable);)
        merge_one(shell, name, variable, mark);
}
