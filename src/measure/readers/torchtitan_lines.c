#include "measure/readers/torchtitan_lines.h"

#include <string.h>

#include "base/bounds.h"
#include "launch/syntax/flag_settings.h"
#include "launch/torchtitan/keys.h"
#include "measure/data/log_text.h"

enum { WORD_BYTES = 64, LONGEST_COMMAND = 1 << 16 };

typedef struct {
    const char *text; /* after the prefix */
    uint64_t number;
    Settings *shown;
} Message;

static void put(const Message *message, const char *key, const char *text)
{
    settings_put(message->shown, key, text, message->number);
}

static void put_count(const Message *message, const char *key, uint64_t count)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, count);
    put(message, key, text);
}

/* Every row that matches counts, and later ones win. Without a value, it is the word that follows
 * the pattern's first part. */
static const struct {
    const char *pattern;
    const char *key;
    const char *value;
} phrases[] = {
    {"Applied full activation checkpointing*", TITAN_AC_MODE, "full"},
    {"Applied FullAC *", TITAN_AC_MODE, "full"},
    {"Applied selective activation checkpointing*", TITAN_AC_MODE, "selective"},
    {"Applied SelectiveAC *", TITAN_AC_MODE, "selective"},
    {"Applied SelectiveAC *", TITAN_AC_OPTION, "op"},
    {"Applied memory_budget activation checkpointing*", TITAN_AC_MODE, "memory_budget"},
    {"Applied MemoryBudgetAC *", TITAN_AC_MODE, "memory_budget"},
    {"Compiling model*", TITAN_COMPILE, "true"},
    {"Compil* each TransformerBlock*", TITAN_COMPILE, "true"},
    {"Compiling the loss function*", LOGGED_LOSS_COMPILED, "true"},
    {"Swapped to * float8 linear layers*", LOGGED_LINEAR, "float8"},
    {"Swapped to Float8Linear layers*", LOGGED_LINEAR, "float8"},
    {"Swapped to *enable_fsdp_float8_all_gather=True*", TITAN_FP8_GATHER, "true"},
    {"Float8 *training active*", LOGGED_LINEAR, "float8"},
    {"Float8 training active with recipe *", TITAN_FP8_RECIPE},
    {"Swapped to MXLinear layers*", LOGGED_LINEAR, "mx"},
    {"MX training active*", LOGGED_LINEAR, "mx"},
    {"MX training active with recipe *", TITAN_MX_RECIPE},
    {"Converted Linear layers to MXFP8Linear*", LOGGED_LINEAR, "mx"},
    {"Converted Linear layers to NVFP4Linear*", LOGGED_LINEAR, "mx"},
    {"Converted Linear layers to NVFP4Linear*", TITAN_MX_RECIPE, "nvfp4"},
    {"Converted MoE *", LOGGED_EXPERTS, "grouped_mm.float8"},
    {"Converted GroupedExperts *", LOGGED_EXPERTS, "grouped_mm.float8"},
    {"Converted MoE *mxfp*", LOGGED_EXPERTS, "grouped_mm.mx"},
    {"Converted GroupedExperts *mxfp*", LOGGED_EXPERTS, "grouped_mm.mx"},
    {"Applied *FSDP*", TITAN_LOGGED_FSDP, "true"},
    {"Applied HSDP *", TITAN_LOGGED_FSDP, "true"},
    {"Applied fully_shard *", TITAN_LOGGED_FSDP, "true"},
    {"Applied DDP *", "training.data_parallel_type", "ddp"},
    {"Applied replicate *", "training.data_parallel_type", "ddp"},
    {"Applied CPU Offloading *", TITAN_OFFLOAD, "true"},
    {"Applied *Tensor Parallelism *", TITAN_ASYNC_TP, "false"},
    {"Applied *Async Tensor Parallelism *", TITAN_ASYNC_TP, "true"},
    {"Applied Float8 *Tensor Parallelism *", LOGGED_LINEAR, "float8"},
    {"Async TP is enabled*", TITAN_ASYNC_TP, "true"},
    {"Applying DeepEP to MoE*", TITAN_DISPATCHER, "deepep"},
    {"Applying DEEPEP to MoE*", TITAN_DISPATCHER, "deepep"},
    {"Applying HYBRIDEP to MoE*", TITAN_DISPATCHER, "hybridep"},
    {"Initializing HybridEP buffer*", TITAN_DISPATCHER, "hybridep"},
    {"Using pipeline schedule *", TITAN_SCHEDULE},
};

static bool take_phrases(const Message *message)
{
    bool is_taken = false;
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        const char *pattern = phrases[i].pattern;
        char word[WORD_BYTES];
        if (*pattern != *message->text || !g_pattern_match_simple(pattern, message->text))
            continue;
        is_taken = true;
        if (phrases[i].value || log_word(message->text + strcspn(pattern, "*"), word, sizeof word))
            put(message, phrases[i].key, phrases[i].value ? phrases[i].value : word);
    }
    return is_taken;
}

/* The number that `text` starts with, which may have commas; `unit` must follow it. */
static bool take_count(const Message *message, const char *text, const char *unit, const char *key)
{
    uint64_t count = 0;
    uint64_t group = 0;
    text = log_whole(text, UINT32_MAX, &count);
    for (int groups = 0; text && *text == ',' && g_ascii_isdigit(text[1]) && groups < 4; groups++) {
        text = log_whole(text + 1, 999, &group);
        count = MIN(count, UINT64_MAX / 2000) * 1000 + group;
    }
    if (!text || count == 0 || !g_str_has_prefix(text, unit))
        return false;
    put_count(message, key, count);
    return true;
}

static bool take_batch(const Message *message)
{
    /* What comes before a number, and after it, or it may be cut short. */
    static const char *const counts[][3] = {
        {"local batch size", ",", TITAN_LOCAL_BATCH},
        {"global batch size", ",", TITAN_GLOBAL_BATCH},
        {"sequence length", ",", TITAN_SEQ},
        {"maximum context length", ",", TITAN_SEQ},
        {"gradient accumulation steps", ",", LOGGED_ROUNDS},
        {"initialized with", " tokens per DP rank", LOGGED_RANK_TOKENS},
        {"per DP rank,", " tokens per train step", TITAN_STEP_TOKENS},
    };
    bool is_taken = false;
    for (size_t i = 0; g_str_has_prefix(message->text, "Train") && i < G_N_ELEMENTS(counts); i++) {
        const char *text = log_after(message->text, counts[i][0]);
        is_taken |=
            text && take_count(message, text + strspn(text, ": "), counts[i][1], counts[i][2]);
    }
    return is_taken;
}

static const char *const mesh_keys[][2] = {
    {"pp", TITAN_PP},
    {"dp_replicate", TITAN_REPLICATE},
    {"dp_shard", TITAN_SHARD},
    {"cp", TITAN_CP},
    {"tp", TITAN_TP},
    {"ep", TITAN_EP},
    {"etp", TITAN_ETP},
    {"dp", TITAN_SHARD},
    {"sp", TITAN_TP},
    {"dp_shard_mod_ep", TITAN_SHARD},
    {"dp_shard_in_ep", LOGGED_EP_SHARDS},
};

static size_t mesh_row(const char *name)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(mesh_keys) && !g_str_equal(mesh_keys[row][0], name))
        row++;
    return row;
}

/* "['dp_shard', 'cp'], [2, 2]" */
static bool take_listed_mesh(const Message *message, const char *names)
{
    const char *sizes = log_after(names, "], [");
    /* It leaves out those of the first five that are 1. */
    uint64_t sizes_of[G_N_ELEMENTS(mesh_keys)] = {1, 1, 1, 1, 1};
    char name[WORD_BYTES];
    for (; sizes && *sizes != ']'; sizes += strspn(sizes, ", ")) {
        uint64_t size = 0;
        names = log_word(log_after(names, "'"), name, sizeof name);
        sizes = log_whole(sizes, LIMIT_GPUS, &size);
        if (!names || !sizes || size == 0 || mesh_row(name) == G_N_ELEMENTS(mesh_keys))
            return false;
        sizes_of[mesh_row(name)] = size;
        names += *names != '\0';
    }
    for (size_t row = 0; sizes && row < G_N_ELEMENTS(mesh_keys); row++)
        if (sizes_of[row] > 0)
            put_count(message, mesh_keys[row][1], sizes_of[row]);
    uint64_t in_ep = sizes_of[mesh_row("dp_shard_in_ep")];
    uint64_t beside_ep = sizes_of[mesh_row("dp_shard_mod_ep")];
    if (sizes && in_ep + beside_ep > 0) {
        put_count(message, LOGGED_EP_SHARDS, MAX(in_ep, 1));
        put_count(message, TITAN_SHARD, MAX(in_ep, 1) * MAX(beside_ep, 1));
    }
    return sizes != NULL;
}

/* "pp=1, dp_replicate=1, dp_shard=8, cp=1, tp=1, ep=1" */
static bool take_named_mesh(const Message *message, const char *text)
{
    if (!text || !strstr(text, " ep="))
        return false;
    char name[WORD_BYTES];
    uint64_t size = 0;
    while ((text = log_word(text, name, sizeof name)) && *text == '=' &&
           (text = log_whole(text + 1, LIMIT_GPUS, &size)) && size > 0) {
        if (mesh_row(name) < G_N_ELEMENTS(mesh_keys))
            put_count(message, mesh_keys[mesh_row(name)][1], size);
        text += strspn(text, ", ");
    }
    return true;
}

/* "Building llama3 8B", which may go on with "with", for some months without a space. */
static bool take_model(const Message *message, bool is_surely_titan)
{
    if (!g_str_has_prefix(message->text, "Building "))
        return false;
    const char *start = message->text + strlen("Building ");
    const char *with = strstr(start, "with ");
    g_autofree char *head =
        g_strndup(start, MIN(with ? (size_t)(with - start) : WORD_BYTES, WORD_BYTES));
    g_auto(GStrv) words = g_strsplit(g_strstrip(head), " ", 3);
    /* A flavor is a size, or else for debugging; "Building tiktoken tokenizer" is none. */
    if (g_strv_length(words) != 2 || !(with || is_surely_titan) ||
        !(strpbrk(words[1], G_CSET_DIGITS) || strstr(words[1], "debug")))
        return false;
    put(message, TITAN_NAME, words[0]);
    put(message, TITAN_FLAVOR, words[1]);
    if (!with)
        put(message, LOGGED_CHUNKED_ERA, "true");
    return true;
}

/* "CUDA capacity: NVIDIA H100 (0) with 95.04GiB memory" */
static bool take_gpu(const Message *message)
{
    const char *name = log_after(message->text, " capacity: ");
    const char *end = name ? strstr(name, " with ") : NULL;
    if (!end || !strstr(end, "GiB memory"))
        return false;
    g_autofree char *text = g_strndup(name, MIN((size_t)(end - name), WORD_BYTES));
    char *index = g_strrstr(text, " (");
    if (index && g_ascii_isdigit(index[2]))
        *index = '\0';
    put(message, LOGGED_GPU, text);
    return true;
}

static bool take_figures(const Message *message)
{
    const char *text = message->text;
    if (g_str_has_prefix(text, "Using pipeline schedule ")) {
        take_count(message, log_after(text, " with "), " microbatches", TITAN_MICRO_BATCHES);
        take_count(message, log_after(text, " and "), " stages", TITAN_LOGGED_STAGES);
    }
    return (g_str_has_prefix(text, "Model ") &&
            take_count(message, log_after(text, " size:"), " total parameters",
                       LOGGED_PARAMETERS)) ||
           g_str_has_prefix(text, "Total parameter count: ") || take_gpu(message);
}

/* run_train.sh echoes its command, with the overrides. */
static bool take_command(const char *line, uint64_t number, Settings *shown)
{
    const char *text = strstr(line, "+ ") ? log_after(line, " -m torchtitan.train ") : NULL;
    g_auto(GStrv) split = NULL;
    if (!text || strlen(text) > LONGEST_COMMAND || !g_shell_parse_argv(text, NULL, &split, NULL))
        return false;
    g_autoptr(GArray) words = flag_words_new();
    for (char **word = split; *word; word++)
        g_array_append_vals(words, &(FlagWord){g_strdup(*word), number}, 1);
    flag_settings_add(shown, (const FlagWord *)words->data, words->len, NULL);
    titan_spell_out(shown);
    return true;
}

const char *titan_line_message(const char *line)
{
    return log_after(line, strstr(line, "[titan]") ? " - INFO - " : " - root - INFO - ");
}

TitanLine titan_line_read(const char *line, uint64_t number, Settings *shown)
{
    const Message message = {titan_line_message(line), number, shown};
    if (!message.text)
        return take_command(line, number, shown) ? TITAN_LINE_OPENING : TITAN_LINE_OTHER;
    if (take_batch(&message) || g_str_has_prefix(message.text, "Training starts at step"))
        return TITAN_LINE_READY;
    if (take_listed_mesh(&message, log_after(message.text, "device mesh with [")) ||
        take_named_mesh(&message, log_after(message.text, "device mesh with parallelism:")) ||
        g_str_has_prefix(message.text, "Starting job: ") ||
        g_str_has_prefix(message.text, "torchtitan version: "))
        return TITAN_LINE_OPENING;
    bool has_figures = take_figures(&message);
    if (take_phrases(&message) || has_figures || take_model(&message, strstr(line, "[titan]")))
        return g_str_has_prefix(message.text, "Initializing") ? TITAN_LINE_DETAIL
                                                              : TITAN_LINE_SETTING;
    return TITAN_LINE_OTHER;
}
