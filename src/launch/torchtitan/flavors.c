#include "launch/torchtitan/flavors.h"

#include <string.h>

#include "base/embedded.h"
#include "base/names.h"

/* Those of release 0.2.2. Any other name and flavor is tried as a preset's name. */
static const TitanFlavor flavors[] = {
    {"llama3", "8B", "llama3-8b"},
    {"llama3", "70B", "llama3-70b"},
    {"llama3", "405B", "llama3-405b"},
    {"llama4", "17bx16e", "llama4-scout"},
    {"llama4", "17bx128e", "llama4-maverick"},
    {"deepseek_v3", "671B", "deepseek-v3"},
    {"qwen3", "0.6B", "qwen3-0.6b"},
    {"qwen3", "8B", "qwen3-8b"},
    {"qwen3", "14B", "qwen3-14b"},
    {"qwen3", "32B", "qwen3-32b"},
    {"qwen3", "30B-A3B", "qwen3-30b-a3b"},
    {"qwen3", "235B-A22B", "qwen3-235b-a22b"},
    {"gpt_oss", "20b", "gpt-oss-20b"},
    {"gpt_oss", "120b", "gpt-oss-120b"},
};

/* A Python name has 0_6b for 0.6B. */
static bool is_same(const char *words, const char *name, const char *flavor)
{
    g_autofree char *joined = g_strconcat(name, "_", flavor, NULL);
    return names_match(words, g_strdelimit(joined, ".", '_'));
}

static const char *find_exactly(const char *words)
{
    for (size_t i = 0; i < G_N_ELEMENTS(flavors); i++)
        if (is_same(words, flavors[i].name, flavors[i].flavor))
            return flavors[i].preset;
    g_auto(GStrv) presets = embedded_preset_names("models");
    for (char **preset = presets; *preset; preset++)
        if (g_str_has_suffix(*preset, "b") && is_same(words, *preset, ""))
            return g_intern_string(*preset);
    return NULL;
}

const char *titan_flavor_preset(const char *words, bool *has_more)
{
    enum { LONGEST = 80 };
    g_autofree char *rest = g_strdelimit(g_strndup(words, LONGEST), ". ", '_');
    for (*has_more = false;; *has_more = true) {
        const char *preset = find_exactly(rest);
        char *last_part = strrchr(rest, '_');
        if (preset || !last_part)
            return preset;
        *last_part = '\0';
    }
}

const TitanFlavor *titan_flavor_of(const char *preset)
{
    for (size_t i = 0; preset && i < G_N_ELEMENTS(flavors); i++)
        if (names_match(preset, flavors[i].preset))
            return &flavors[i];
    return NULL;
}
