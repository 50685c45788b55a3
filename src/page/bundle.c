#include "page/bundle.h"

#include "base/embedded.h"

typedef struct {
    GRegex *import;
    GHashTable *added; /* of names */
    GString *script;
} Bundle;

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the project's own imports. */
static void add_module(const Bundle *bundle, const char *name)
{
    if (!g_hash_table_add(bundle->added, g_strdup(name)))
        return;
    g_autofree char *path = g_strdup_printf("src/page/script/%s.js", name);
    const char *text = embedded_file(path)->text;
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(bundle->import, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *imported = g_match_info_fetch(match, 1);
        add_module(bundle, imported);
    }
    g_autofree char *body = g_regex_replace_literal(bundle->import, text, -1, 0, "", 0, NULL);
    g_string_append_printf(bundle->script, "\n%s", body);
}

char *bundle_script(const char *name)
{
    g_autoptr(GRegex) import =
        g_regex_new("^import \\{[^}]*\\} from \"\\./(\\w+)\\.js\";\n", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Bundle bundle = {import, added, g_string_new(NULL)};
    add_module(&bundle, name);
    return g_string_free(bundle.script, FALSE);
}
