#include "measure/readers/megatron_arguments.h"

#include <inttypes.h>
#include <string.h>

#include "base/bounds.h"
#include "launch/megatron/megatron.h"
#include "launch/syntax/flag_settings.h"

enum { KEY_BYTES = 128 };
/* The dump pads keys with dots to this width. */
enum { UNPADDED_KEY = 48 };

void logged_arguments_clear(LoggedArguments *arguments)
{
    g_clear_pointer(&arguments->dumped, settings_free);
    g_clear_pointer(&arguments->launched, settings_free);
    *arguments = (LoggedArguments){0};
}

static void put(LoggedArguments *arguments, const char *key, const char *printed, Place place)
{
    if (!arguments->dumped)
        arguments->dumped = settings_new(place.source, SYNTAX_LOG);
    g_autofree char *text = megatron_plain_value(printed);
    if (arguments->dumped->all->len < LIMIT_LAUNCH_KEYS)
        settings_put(arguments->dumped, key, text, place.line);
}

bool logged_arguments_open_dump(const char *line)
{
    return strstr(line, "--- arguments ---") != NULL;
}

static bool is_key_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* "  key ....... value", behind any prefix. Returns the value. */
static const char *split_dumped(const char *line, bool is_in_dump, char key[KEY_BYTES])
{
    for (const char *at = line; *at; at++) {
        const char *end =
            at == line || !is_key_character(at[-1]) ? log_word(at, key, KEY_BYTES) : NULL;
        if (!end || *end != ' ')
            continue;
        size_t dots = strspn(end + 1, ".");
        bool is_padded = dots >= 3 || (is_in_dump && strlen(key) + dots >= UNPADDED_KEY);
        if (is_padded && (dots == 0 || end[1 + dots] == ' '))
            return end + 1 + dots;
    }
    return NULL;
}

static LineKind take_launch_line(LoggedArguments *arguments, const char *flags, Place place)
{
    g_autofree char *valid = g_utf8_make_valid(flags, -1);
    g_auto(GStrv) texts = NULL;
    if (!g_shell_parse_argv(valid, NULL, &texts, NULL))
        return LINE_DAMAGED;
    g_autoptr(GArray) words = flag_words_new();
    for (char **text = texts; *text; text++)
        g_array_append_vals(words, &(FlagWord){g_strdup(*text), place.line}, 1);
    /* A launcher's last flag must not take the program for a value. */
    for (guint i = words->len; i-- > 0;)
        if (g_str_has_suffix(g_array_index(words, FlagWord, i).text, ".py"))
            *g_array_index(words, FlagWord, i).text = '-';
    if (!arguments->launched)
        arguments->launched = settings_new(place.source, SYNTAX_LOG);
    flag_settings_add(arguments->launched, (const FlagWord *)(const void *)words->data, words->len,
                      NULL);
    return strstr(flags, "--num-layers") ? LINE_TAKEN : LINE_KNOWN;
}

/* What is worked out after the dump, or shown without one. */
static bool take_figure(LoggedArguments *arguments, const char *line, Place place)
{
    static const char *const figures[][3] = {
        {"using world size:", "using world size:", "world_size"},
        {"padded vocab (size:", "(new size:", "padded_vocab_size"},
        {"number of parameters on", "rank (0, 0):", FIRST_RANK_PARAMETERS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const char *found = strstr(line, figures[i][0]);
        uint64_t count = 0;
        if (log_whole(log_after(found, figures[i][1]), UINT64_MAX, &count)) {
            g_autofree char *text = g_strdup_printf("%" PRIu64, count);
            put(arguments, figures[i][2], text, place);
        }
        if (found)
            return true;
    }
    return false;
}

/* Under Megatron-DeepSpeed, DeepSpeed's own dump follows. It says what runs. */
static void take_deepspeed(LoggedArguments *arguments, const char *line, Place place)
{
    static const char *const offloads[][2] = {{"offload_optimizer=D", "cpu_optimizer"},
                                              {"offload_param=D", "offload_param"}};
    char word[KEY_BYTES];
    const char *dots = log_after(line, " zero_optimization_stage .");
    if (log_word(dots ? dots + strspn(dots, ". ") : NULL, word, sizeof word))
        put(arguments, "zero_optimization_stage", word, place);
    const char *config = strstr(line, " zero_config .");
    for (size_t i = 0; config && i < G_N_ELEMENTS(offloads); i++)
        if (log_word(log_after(log_after(config, offloads[i][0]), "'"), word, sizeof word) &&
            !g_str_equal(word, "none"))
            put(arguments, offloads[i][1], "True", place);
}

LineKind logged_arguments_take(LoggedArguments *arguments, const char *line, Place place)
{
    bool opens = logged_arguments_open_dump(line);
    if (opens || strstr(line, "--- end of arguments ---")) {
        arguments->has_full_dump = !opens && arguments->is_in_dump;
        arguments->is_in_dump = opens;
        return LINE_KNOWN;
    }
    if (take_figure(arguments, line, place))
        return LINE_KNOWN;
    const char *flags = strstr(line, " --");
    if (flags && (strstr(line, "_ARGS: ") || strstr(line, "pretrain_gpt.py")))
        return take_launch_line(arguments, flags, place);
    /* What follows a whole dump in the same manner is another library's. */
    if (arguments->has_full_dump)
        take_deepspeed(arguments, line, place);
    if (arguments->has_full_dump || !(arguments->is_in_dump || strstr(line, " ...")))
        return LINE_OTHER;
    char key[KEY_BYTES];
    const char *value = arguments->is_in_dump || !strstr(line, "[config.py:")
                            ? split_dumped(line, arguments->is_in_dump, key)
                            : NULL;
    if (!value)
        return LINE_OTHER;
    put(arguments, key, value, place);
    return g_str_equal(key, "num_layers") ? LINE_TAKEN : LINE_KNOWN;
}

Settings *logged_arguments_gather(const LoggedArguments *arguments, const char *source)
{
    Settings *all = settings_new(source, SYNTAX_LOG);
    const Settings *const parts[] = {arguments->launched, arguments->dumped};
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
        for (guint i = 0; parts[part] && i < parts[part]->all->len; i++) {
            const Setting *setting = parts[part]->all->pdata[i];
            settings_put_copy(all, setting->key, setting);
        }
    }
    /* A release that has none of these is older than Megatron Core. */
    if (arguments->has_full_dump && !settings_find(all, "use_legacy_models") &&
        !settings_find(all, "use_mcore_models") && !settings_find(all, "attention_backend"))
        settings_put(all, "use_legacy_models", "True", 1);
    return all;
}

bool logged_arguments_are_whole(const LoggedArguments *arguments)
{
    return arguments->has_full_dump ||
           (arguments->launched && settings_find(arguments->launched, "hidden_size"));
}
