#include "measure/readers/megatron_arguments.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ARGUMENTS = 10000, KEY_BYTES = 128, MOST_EXPANDED = 100000, DEEPEST = 8 };
/* The dump pads keys with dots to this width. */
enum { UNPADDED_KEY = 48 };

static void free_argument(void *argument)
{
    g_free(((Argument *)argument)->text);
    g_free(argument);
}

void arguments_init(Arguments *arguments)
{
    *arguments = (Arguments){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_argument)};
}

void arguments_clear(Arguments *arguments)
{
    g_hash_table_unref(arguments->values);
}

static void set(Arguments *arguments, const char *key, const char *text, uint64_t line,
                bool is_dumped)
{
    const Argument *earlier = g_hash_table_lookup(arguments->values, key);
    if ((earlier && earlier->is_dumped && !is_dumped) ||
        g_hash_table_size(arguments->values) == MOST_ARGUMENTS)
        return;
    const Argument argument = {g_strstrip(g_strdup(text)), line, is_dumped};
    g_hash_table_insert(arguments->values, g_strdup(key), g_memdup2(&argument, sizeof argument));
}

void arguments_set_count(Arguments *arguments, const char *key, uint64_t count, uint64_t line)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, count);
    set(arguments, key, text, line, true);
}

bool arguments_opens_dump(const char *line)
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

static void take_flag(Arguments *arguments, const char *flag, const char *value, uint64_t line)
{
    static const char *const renamed[][3] = {
        {"fp8_format", "fp8"},
        {"num_virtual_stages_per_pipeline_rank", "virtual_pipeline_model_parallel_size"},
        {"no_overlap_p2p_communication", "overlap_p2p_comm", "False"},
        {"disable_bias_linear", "add_bias_linear", "False"},
        {"grad_reduce_in_bf16", "accumulate_allreduce_grads_in_fp32", "False"},
        {"recompute_activations", "recompute_granularity", "selective"},
    };
    g_autofree char *name = g_strdelimit(g_strndup(flag, strcspn(flag, "=")), "-", '_');
    const char *key = name;
    value = strchr(flag, '=') ? strchr(flag, '=') + 1 : value;
    for (size_t i = 0; i < G_N_ELEMENTS(renamed); i++) {
        if (g_str_equal(name, renamed[i][0])) {
            key = renamed[i][1];
            value = renamed[i][2] ? renamed[i][2] : value;
        }
    }
    set(arguments, key, value, line, false);
}

static LineKind take_launch_line(Arguments *arguments, const char *flags, uint64_t line)
{
    g_autofree char *valid = g_utf8_make_valid(flags, -1);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(valid, NULL, &words, NULL))
        return LINE_DAMAGED;
    for (size_t i = 0; words[i]; i++) {
        bool has_value = words[i + 1] && !g_str_has_prefix(words[i + 1], "--");
        if (g_str_has_prefix(words[i], "--"))
            take_flag(arguments, words[i] + 2, has_value ? words[i + 1] : "True", line);
    }
    return strstr(flags, "--num-layers") ? LINE_TAKEN : LINE_KNOWN;
}

LineKind arguments_take_line(Arguments *arguments, const char *line, uint64_t number)
{
    bool opens = arguments_opens_dump(line);
    if (opens || strstr(line, "--- end of arguments ---")) {
        arguments->has_full_dump = !opens && arguments->is_in_dump;
        arguments->is_in_dump = opens;
        return LINE_KNOWN;
    }
    const char *flags = strstr(line, " --");
    if (flags && (strstr(line, "_ARGS: ") || strstr(line, "pretrain_gpt.py")))
        return take_launch_line(arguments, flags, number);
    /* What follows a whole dump in the same manner is another library's. */
    if (arguments->has_full_dump || !(arguments->is_in_dump || strstr(line, " ...")))
        return LINE_OTHER;
    char key[KEY_BYTES];
    const char *value = split_dumped(line, arguments->is_in_dump, key);
    if (!value)
        return LINE_OTHER;
    set(arguments, key, value, number, true);
    return g_str_equal(key, "num_layers") ? LINE_TAKEN : LINE_KNOWN;
}

const Argument *arguments_find(const Arguments *arguments, const char *key)
{
    const Argument *argument = g_hash_table_lookup(arguments->values, key);
    return argument && !g_str_equal(argument->text, "None") ? argument : NULL;
}

uint32_t arguments_count(const Arguments *arguments, const char *key)
{
    const Argument *argument = arguments_find(arguments, key);
    uint64_t count = 0;
    const char *rest = log_whole(argument ? argument->text : NULL, UINT32_MAX, &count);
    return rest && *rest == '\0' ? (uint32_t)count : 0;
}

bool arguments_is_on(const Arguments *arguments, const char *key)
{
    return arguments_has(arguments, key, "True");
}

bool arguments_has(const Arguments *arguments, const char *key, const char *part)
{
    const Argument *argument = arguments_find(arguments, key);
    return argument && strstr(argument->text, part);
}

bool arguments_are_complete(const Arguments *arguments)
{
    const Argument *hidden = arguments_find(arguments, "hidden_size");
    return arguments->has_full_dump || (hidden && !hidden->is_dumped);
}

char *arguments_expand(const char *pattern)
{
    g_autoptr(GString) text = g_string_new(NULL);
    size_t opened[DEEPEST];
    size_t depth = 0;
    size_t item = 0; /* where the last character or group starts */
    for (const char *at = pattern; *at; at++) {
        uint64_t times = 0;
        if (*at == '(' || *at == '[') {
            if (depth == DEEPEST)
                return NULL;
            opened[depth++] = text->len;
        } else if (*at == ')' || *at == ']') {
            if (depth == 0)
                return NULL;
            item = opened[--depth];
        } else if (*at == '*') {
            const char *end = log_whole(log_after(at, "*"), MOST_EXPANDED, &times);
            if (!end || times == 0 || text->len + (text->len - item) * times > MOST_EXPANDED)
                return NULL;
            g_autofree char *repeated = g_strdup(text->str + item);
            while (--times > 0 && *repeated)
                g_string_append(text, repeated);
            at = end - 1;
        } else if (g_ascii_isalnum(*at) || *at == '|') {
            item = text->len;
            g_string_append_c(text, *at);
        }
    }
    return depth == 0 ? g_strdup(text->str) : NULL;
}
