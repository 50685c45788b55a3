#include "measure/readers/nccl_settings.h"

#include <string.h>

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const char *const variable_names[VARIABLE_COUNT + 1] = {
    [VARIABLE_ALGO] = "NCCL_ALGO",
    [VARIABLE_PROTO] = "NCCL_PROTO",
    [VARIABLE_NVLS] = "NCCL_NVLS_ENABLE",
    [VARIABLE_SPLIT] = "NCCL_TESTS_SPLIT",
    [VARIABLE_SPLIT_MASK] = "NCCL_TESTS_SPLIT_MASK",
    [VARIABLE_P2P_DISABLE] = "NCCL_P2P_DISABLE",
    [VARIABLE_IB_DISABLE] = "NCCL_IB_DISABLE",
    [VARIABLE_MAX_CHANNELS] = "NCCL_MAX_NCHANNELS",
};

void nccl_settings_clear(NcclSettings *settings)
{
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++)
        g_free(settings->values[variable]);
    *settings = (NcclSettings){0};
}

void nccl_settings_set(NcclSettings *settings, const char *name, const char *value)
{
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++) {
        if (g_str_equal(name, variable_names[variable])) {
            g_free(settings->values[variable]);
            settings->values[variable] = g_strdup(value);
        }
    }
}

/* A bare value ends at a space, or at the next item of srun's --export=A=1,B=2. */
static char *value_at(const char *text)
{
    if (*text == '"' || *text == '\'')
        return g_strndup(text + 1, strcspn(text + 1, "\"'"));
    char *value = g_strndup(text, strcspn(text, " \t\"'\\)]"));
    char *next = strchr(value, '=');
    if (next) {
        while (next > value && !strchr(",;", *next))
            next--;
        *next = '\0';
    }
    for (size_t end = strlen(value); end > 0 && strchr(".,;:", value[end - 1]); end--)
        value[end - 1] = '\0';
    return value;
}

/* NULL where the text after a variable's name gives it no value. */
static char *value_after(const char *line, const char *text)
{
    static const char reported[] = " set by environment to ";
    if (g_str_has_prefix(text, reported))
        return g_strdelimit(g_strstrip(g_strdup(text + strlen(reported))), ".", '\0');
    if (*text == '=')
        return value_at(text + 1);
    const char *mark = text + strspn(text, " \t\"'");
    if (*mark == '=' || *mark == ':')
        return value_at(mark + 1 + strspn(mark + 1, " \t"));
    if (strstr(line, "-genv ") || strstr(line, "-env "))
        return value_at(text + strspn(text, " \t"));
    return strstr(line, "unset ") ? g_strdup("") : NULL;
}

void nccl_settings_scan(NcclSettings *settings, const char *line)
{
    for (const char *at = line; (at = strstr(at, "NCCL_")); at += strspn(at, NAME_LETTERS)) {
        if (at > line && (strchr(NAME_LETTERS, at[-1]) || strchr("${", at[-1])))
            continue;
        g_autofree char *name = g_strndup(at, strspn(at, NAME_LETTERS));
        g_autofree char *value =
            g_strv_contains(variable_names, name) ? value_after(line, at + strlen(name)) : NULL;
        if (value)
            nccl_settings_set(settings, name, value);
    }
}

/* Of a run of 0, 1 and 2, which are in the order of the enum from 1 on. NULL if there is none. */
static GStrv take_switches(GStrv words, unsigned *denied)
{
    unsigned count = 0;
    *denied = 0;
    for (; words[count] && strlen(words[count]) == 1 && strchr("012", *words[count]) &&
           count < ALGORITHM_COUNT;
         count++)
        *denied |= (unsigned)(*words[count] == '0') << (count + 1);
    return count >= PROTOCOL_COUNT - 1 ? words + count : NULL;
}

void nccl_settings_scan_matrix(NcclSettings *settings, GStrv words)
{
    while (words[0] && g_strcmp0(words[1], "|") != 0)
        words++;
    CollectiveKind kind = words[0] ? collective_from_name(words[0]) : COLLECTIVE_NONE;
    unsigned protocols = 0;
    unsigned algorithms = 0;
    GStrv rest = collective_is_tuned(kind) ? take_switches(words + 2, &protocols) : NULL;
    if (!rest || g_strcmp0(rest[0], "|") != 0 || !take_switches(rest + 1, &algorithms))
        return;
    settings->matrix.protocols.denied[kind] = protocols;
    settings->matrix.protocols.is_stated[kind] = protocols != 0;
    settings->matrix.algorithms.denied[kind] = algorithms;
    settings->matrix.algorithms.is_stated[kind] = algorithms != 0;
}

void nccl_settings_complete(NcclSettings *settings, const NcclSettings *others)
{
    for (Variable variable = 0; variable < VARIABLE_COUNT; variable++)
        if (!settings->values[variable])
            settings->values[variable] = g_strdup(others->values[variable]);
}

/* NULL where it has none. */
static const char *value_of(const NcclSettings *settings, Variable variable)
{
    const char *value = settings->values[variable];
    return value && *value ? value : NULL;
}

PairFilter nccl_settings_filter(const NcclSettings *settings, const char *source, Notes *notes)
{
    PairFilter filter = settings->matrix;
    for (Variable variable = VARIABLE_ALGO; variable <= VARIABLE_PROTO; variable++) {
        bool is_algo = variable == VARIABLE_ALGO;
        const char *value = value_of(settings, variable);
        if (value && !name_filter_parse(value, is_algo ? algorithm_names : protocol_names, "",
                                        is_algo ? &filter.algorithms : &filter.protocols, NULL))
            notes_add(notes, "%s sets %s to a value that stepsim cannot read; state it with --%s",
                      source, variable_names[variable], is_algo ? "algo" : "proto");
    }
    if (g_strcmp0(value_of(settings, VARIABLE_NVLS), "0") == 0) {
        filter.algorithms.denied[COLLECTIVE_ALL_REDUCE] |=
            1U << ALGORITHM_NVLS | 1U << ALGORITHM_NVLS_TREE;
        filter.algorithms.is_stated[COLLECTIVE_ALL_REDUCE] = true;
    }
    for (Variable variable = VARIABLE_P2P_DISABLE; variable < VARIABLE_COUNT; variable++)
        if (value_of(settings, variable) && !g_str_equal(value_of(settings, variable), "0"))
            notes_add(notes, "%s sets %s, which is not simulated", source,
                      variable_names[variable]);
    return filter;
}

uint32_t nccl_settings_group(const NcclSettings *settings, uint32_t process)
{
    static const char *const operations[] = {"AND", "&", "OR", "|", "MOD", "%", "DIV", "/"};
    const char *mask = value_of(settings, VARIABLE_SPLIT_MASK);
    const char *split = value_of(settings, VARIABLE_SPLIT);
    if (mask)
        return process & (uint32_t)g_ascii_strtoull(mask, NULL, 16);
    for (size_t i = 0; split && i < G_N_ELEMENTS(operations); i++) {
        size_t length = strlen(operations[i]);
        if (g_ascii_strncasecmp(split, operations[i], length) != 0)
            continue;
        const char *digits = split + length + strspn(split + length, " ");
        bool is_binary = g_str_has_prefix(digits, "0b");
        uint32_t by =
            (uint32_t)g_ascii_strtoull(is_binary ? digits + 2 : digits, NULL, is_binary ? 2 : 0);
        const uint32_t groups[] = {process & by, process | by, process % MAX(by, 1),
                                   process / MAX(by, 1)};
        return groups[i / 2];
    }
    return 0;
}
