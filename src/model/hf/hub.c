#include "model/hf/hub.h"

#include <string.h>

#include "base/embedded.h"
#include "base/ini.h"
#include "base/names.h"

bool hub_is_named(const char *name_or_path)
{
    return g_regex_match_simple("^\\w[\\w.-]*/\\w[\\w.-]*(?<!\\.json|\\.ini|\\.gz)$", name_or_path,
                                0, 0) &&
           !g_file_test(name_or_path, G_FILE_TEST_EXISTS);
}

/* Where huggingface_hub keeps it. */
static char *cache_folder(void)
{
    if (g_getenv("HF_HUB_CACHE"))
        return g_strdup(g_getenv("HF_HUB_CACHE"));
    if (g_getenv("HF_HOME"))
        return g_build_filename(g_getenv("HF_HOME"), "hub", NULL);
    return g_build_filename(g_get_user_cache_dir(), "huggingface", "hub", NULL);
}

/* That of the main branch, or else of the only revision that was fetched. */
static char *revision_in(const char *repository)
{
    g_autofree char *ref = g_build_filename(repository, "refs", "main", NULL);
    char *revision = NULL;
    if (g_file_get_contents(ref, &revision, NULL, NULL))
        return g_strstrip(revision);
    g_autofree char *snapshots = g_build_filename(repository, "snapshots", NULL);
    g_autoptr(GDir) folder = g_dir_open(snapshots, 0, NULL);
    g_autofree char *first = folder ? g_strdup(g_dir_read_name(folder)) : NULL;
    return first && !g_dir_read_name(folder) ? g_steal_pointer(&first) : NULL;
}

char *hub_cached_config(const char *name)
{
    g_autofree char *cache = cache_folder();
    g_auto(GStrv) halves = g_strsplit(name, "/", 2);
    g_autofree char *repository = g_strdup_printf("%s/models--%s--%s", cache, halves[0], halves[1]);
    g_autofree char *revision = revision_in(repository);
    g_autofree char *path =
        revision ? g_build_filename(repository, "snapshots", revision, "config.json", NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

static char *find_preset(const char *name, bool has_owner)
{
    g_autoptr(TextReader) reader = embedded_open(embedded_file("configs/hub_names.ini"));
    g_autoptr(Ini) names = ini_read(reader, NULL);
    /* These are trained further from the same shape. */
    g_autoptr(GRegex) variant =
        g_regex_new("-(base|instruct|chat|it|pt|hf|bf16|fp8|thinking|2507|unsloth|bnb-4bit)\\b",
                    G_REGEX_CASELESS, 0, NULL);
    g_autofree char *stem = g_regex_replace_literal(variant, name, -1, 0, "", 0, NULL);
    for (guint i = 0; stem && i < names->entries->len; i++) {
        const IniEntry *entry = &g_array_index(names->entries, IniEntry, i);
        if (names_match(has_owner ? entry->key : strchr(entry->key, '/') + 1, stem))
            return g_strdup(entry->value);
    }
    return NULL;
}

char *hub_preset(const char *name)
{
    /* These owners publish copies under the original's name. */
    bool is_copy = g_regex_match_simple("^(NousResearch|unsloth)/", name, G_REGEX_CASELESS, 0);
    return find_preset(is_copy ? strchr(name, '/') + 1 : name, !is_copy);
}

char *hub_preset_of_stem(const char *name)
{
    return find_preset(name, false);
}

char *hub_preset_of_file(const char *file_name)
{
    if (!g_str_has_suffix(file_name, ".json"))
        return NULL;
    g_autofree char *stem = g_strndup(file_name, strlen(file_name) - strlen(".json"));
    return find_preset(stem, false);
}
