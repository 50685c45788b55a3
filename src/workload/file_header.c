#include "workload/file_header.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/format_versions.h"
#include "base/names.h"
#include "base/number.h"
#include "base/order.h"

enum { MOST_CHECKPOINTS = 100000, MOST_UNKNOWN_KEYS = 100, MOST_TITLE_WORDS = 1000 };

const char *const policy_names[POLICY_COUNT + 1] = {
    [POLICY_TRANSFORMER_FWD_IN_BCKWD] = "HYBRID_TRANSFORMER_FWD_IN_BCKWD",
    [POLICY_TRANSFORMER] = "HYBRID_TRANSFORMER",
    [POLICY_DATA] = "DATA",
    [POLICY_MICRO] = "MICRO",
    [POLICY_MODEL] = "MODEL",
    [POLICY_DISTRIBUTED_INFERENCE] = "DISTRIBUTED_INFERENCE",
    [POLICY_DATA_MODEL] = "HYBRID_DATA_MODEL",
    [POLICY_MODEL_DATA] = "HYBRID_MODEL_DATA",
    [POLICY_DLRM] = "HYBRID_DLRM",
    [POLICY_DLRM_ENHANCED] = "HYBRID_DLRM_ENHANCED",
    [POLICY_CUSTOMIZED] = "HYBRID_CUSTOMIZED",
};

/* The keys past KEY_COUNT hold no single figure of their own. */
enum {
    KEY_EP_LONG = KEY_COUNT,
    KEY_CHECKPOINTS,
    KEY_INITIATES,
    KEY_DLRM_BOTTOM,
    KEY_SCHEDULE,
    KEY_SPELLINGS
};

static const char *const key_names[KEY_SPELLINGS + 1] = {
    [KEY_TP] = "model_parallel_NPU_group",
    [KEY_EP] = "ep",
    [KEY_PP] = "pp",
    [KEY_VPP] = "vpp",
    [KEY_GA] = "ga",
    [KEY_GPUS] = "all_gpus",
    [KEY_PP_BYTES] = "pp_comm",
    [KEY_MODE] = "mode",
    [KEY_FORMAT] = "stepsim_format",
    [KEY_ETP] = "etp",
    [KEY_SCHEDULE] = "schedule",
    [KEY_EP_LONG] = "expert_parallel_npu_group",
    [KEY_CHECKPOINTS] = "checkpoints",
    [KEY_INITIATES] = "checkpoint_initiates",
    [KEY_DLRM_BOTTOM] = "DLRM_LAST_BOTTOM_LAYER",
};

static const struct {
    uint64_t min;
    uint64_t max;
} key_ranges[KEY_COUNT] = {
    [KEY_TP] = {1, LIMIT_GPUS},
    [KEY_EP] = {1, LIMIT_GPUS},
    [KEY_PP] = {1, LIMIT_STAGES},
    [KEY_VPP] = {0, LIMIT_CHUNKS},
    [KEY_GA] = {0, LIMIT_MICRO_BATCHES},
    [KEY_GPUS] = {1, LIMIT_GPUS},
    [KEY_PP_BYTES] = {0, LIMIT_MESSAGE_BYTES},
    [KEY_MODE] = {0, 1},
    [KEY_FORMAT] = {1, WORKLOAD_FORMAT_VERSION},
    [KEY_ETP] = {1, LIMIT_GPUS},
};

/* A key and the text of its first value. */
typedef struct {
    Place place;
    char key[LIMIT_WORD_BYTES + 1];
    char value[LIMIT_WORD_BYTES + 1];
} Pair;

void file_header_clear(FileHeader *header)
{
    g_clear_pointer(&header->checkpoints, g_array_unref);
    g_clear_pointer(&header->initiates, g_array_unref);
}

bool policy_parse(const Word *word, Place place, Policy *policy, GError **error)
{
    int found = names_find(policy_names, word->text);
    if (found < 0) {
        g_autofree char *hint = names_hint(policy_names, word->text);
        return fail_at(error, place, "unknown policy '%.40s'; %s", word->text, hint);
    }
    *policy = (Policy)found;
    return true;
}

static bool parse_whole(const char *what, const char *text, Place place, uint64_t min, uint64_t max,
                        uint64_t *value, GError **error)
{
    NumberStatus status = number_parse_whole(text, max, value);
    if (status == NUMBER_TOO_LARGE)
        return fail_at(error, place, "%s '%.40s' is too large; the limit is %" PRIu64, what, text,
                       max);
    if (status != NUMBER_OK || *value < min)
        return fail_at(error, place,
                       "%s '%.40s' %s; expected a whole number from %" PRIu64 " to %" PRIu64, what,
                       text, number_problem(status), min, max);
    return true;
}

static const Word *take_on_same_line(Words *words)
{
    const Word *word = words_peek(words, 0);
    return word && !word->starts_line ? words_take(words) : NULL;
}

/* Reads `key: 8`, `key 8`, `key:8`, `key : 8` or `key=8`. The value is empty where there is none.
 */
static void take_pair(Words *words, Pair *pair)
{
    const Word *word = words_take(words);
    pair->place = words_place(words, word);
    size_t length = strcspn(word->text, ":=");
    g_strlcpy(pair->key, word->text, length + 1);
    const char *value = word->text + length;
    if (*value == '\0' && (word = take_on_same_line(words)))
        value = word->text;
    value += *value == ':' || *value == '=';
    if (*value == '\0' && word && (word = take_on_same_line(words)))
        value = word->text;
    g_strlcpy(pair->value, word ? value : "", sizeof pair->value);
}

static bool set_key(FileHeader *header, HeaderKey key, const Pair *pair, GError **error)
{
    uint64_t value = 0;
    double real = 0;
    /* With sequence parallelism the generator writes this size as a quotient. */
    if (key == KEY_PP_BYTES &&
        number_parse_whole(pair->value, key_ranges[key].max, &value) == NUMBER_FRACTIONAL &&
        number_parse_real(pair->value, &real, NULL) == NUMBER_OK &&
        real < (double)key_ranges[key].max)
        value = (uint64_t)llround(real);
    else if (!parse_whole(key_names[key], pair->value, pair->place, key_ranges[key].min,
                          key_ranges[key].max, &value, error))
        return false;
    if (header->has[key] && header->value[key] != value)
        return fail_at(error, pair->place,
                       "%s is given as both %" PRIu64 " and %" PRIu64 "; expected one value",
                       key_names[key], header->value[key], value);
    header->has[key] = true;
    header->value[key] = value;
    return true;
}

static bool read_row_list(Words *words, const Pair *pair, GArray *rows, GError **error)
{
    uint64_t count = 0;
    if (!parse_whole(pair->key, pair->value, pair->place, 0, MOST_CHECKPOINTS - rows->len, &count,
                     error))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        const Word *word = take_on_same_line(words);
        uint64_t row = 0;
        if (!word || number_parse_whole(word->text, LIMIT_FILE_ROWS, &row) != NUMBER_OK)
            return fail_at(error, pair->place,
                           "%s announces %" PRIu64 " rows but lists %" PRIu64
                           "; expected the count and then that many row numbers",
                           pair->key, count, i);
        g_array_append_vals(rows, &(uint32_t){(uint32_t)row}, 1);
    }
    g_array_sort(rows, order_uint32s);
    return true;
}

static bool read_pair(Words *words, FileHeader *header, GPtrArray *unknown_keys, GError **error)
{
    Pair pair;
    bool starts_line = words_peek(words, 0)->starts_line;
    take_pair(words, &pair);
    int key = names_find(key_names, pair.key);
    if (key < 0 && (starts_line || unknown_keys->len == MOST_UNKNOWN_KEYS))
        return fail_at(error, pair.place,
                       "the row count '%.40s' is not a number; expected the "
                       "number of rows after the header",
                       pair.key);
    if (key < 0)
        g_ptr_array_add(unknown_keys, g_strdup(pair.key));
    if (key < 0 || key == KEY_DLRM_BOTTOM)
        return true;
    if (pair.value[0] == '\0')
        return fail_at(error, pair.place, "%s has no value; expected a number after it", pair.key);
    if (key == KEY_SCHEDULE) {
        g_strlcpy(header->schedule, pair.value, sizeof header->schedule);
        return true;
    }
    if (key == KEY_CHECKPOINTS || key == KEY_INITIATES)
        return read_row_list(
            words, &pair, key == KEY_CHECKPOINTS ? header->checkpoints : header->initiates, error);
    return set_key(header, key == KEY_EP_LONG ? KEY_EP : (HeaderKey)key, &pair, error);
}

static void note_unknown_keys(GPtrArray *keys, Notes *notes)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < keys->len; i++) {
        const char *nearest = names_nearest(key_names, keys->pdata[i]);
        g_string_append_printf(list, "%s%.40s", i > 0 ? ", " : "", (const char *)keys->pdata[i]);
        if (nearest)
            g_string_append_printf(list, " (did you mean '%s'?)", nearest);
    }
    if (keys->len > 0)
        notes_add(notes, "unknown header key%s ignored: %s", plural(keys->len), list->str);
}

static bool starts_number(const Word *word)
{
    return word && g_ascii_isdigit(word->text[word->text[0] == '-' || word->text[0] == '+']);
}

/* HYBRID_DLRM is followed by the index of its last bottom row, which no time depends on. */
static void skip_dlrm_index(Words *words)
{
    const Word *next = words_peek(words, 0);
    const Word *after = words_peek(words, 1);
    if (starts_number(next) && !next->starts_line && after &&
        (starts_number(after) || strchr(after->text, ':')))
        words_take(words);
}

static bool check_row_list(const FileHeader *header, const GArray *rows, Place place,
                           GError **error)
{
    uint32_t last = rows->len > 0 ? g_array_index(rows, uint32_t, rows->len - 1) : 0;
    if (last >= header->row_count)
        return fail_at(error, place, "a checkpoint list names row %u; expected a row from 0 to %u",
                       last, header->row_count - 1);
    return true;
}

static bool read_count(Words *words, FileHeader *header, GError **error)
{
    const Word *word = words_take(words);
    Place place = words_place(words, word);
    if (!word)
        return fail_at(error, place, "the file ends after its header; expected the number of rows");
    uint64_t count = 0;
    if (!parse_whole("the row count", word->text, place, 1, LIMIT_FILE_ROWS, &count, error))
        return false;
    header->row_count = (uint32_t)count;
    header->count_line = word->line;
    place.line = header->line;
    return check_row_list(header, header->checkpoints, place, error) &&
           check_row_list(header, header->initiates, place, error);
}

/* A title may start with "Model" or "Data", which are policies too. */
static bool is_header_next(Words *words)
{
    const Word *first = words_peek(words, 0);
    const Word *second = words_peek(words, 1);
    if (names_find(policy_names, first->text) < 0)
        return false;
    if (!second || strchr(first->text, '_') || number_is_numeric(second->text))
        return true;
    g_autofree char *key = g_strndup(second->text, strcspn(second->text, ":="));
    return names_find(key_names, key) >= 0 || second->text[strlen(key)] != '\0';
}

/* Moves to the first line that starts a header. False if the rows, or the end, come first. */
static bool skip_title(Words *words, Notes *notes)
{
    uint64_t first_line = words_peek(words, 0)->line;
    for (unsigned count = 0; count < MOST_TITLE_WORDS && words_peek(words, 0); count++) {
        const Word *next = words_peek(words, 0);
        bool starts_line = count == 0 || next->starts_line;
        if (starts_line && is_header_next(words)) {
            if (next->line > first_line)
                notes_add(notes, "the text above line %" PRIu64 " is taken as a title, and ignored",
                          next->line);
            return true;
        }
        const Word *second = words_peek(words, 1);
        if (starts_line && second && g_str_equal(second->text, "-1"))
            return false;
        words_take(words);
    }
    return false;
}

bool file_header_read(Words *words, Notes *notes, FileHeader *header, GError **error)
{
    header->checkpoints = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    header->initiates = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    if (!words_peek(words, 0))
        return fail_at(error, words_place(words, NULL),
                       "the file is empty; expected a policy such as %s, a row count, and rows",
                       policy_names[0]);
    const Word top = *words_peek(words, 0);
    if (!skip_title(words, notes))
        return policy_parse(&top, words_place(words, &top), &header->policy, error) &&
               fail_at(
                   error, words_place(words, &top),
                   "no header was found; expected keys such as %s: 8 after '%s', or the row count",
                   key_names[KEY_TP], top.text);
    const Word *first = words_take(words);
    header->line = first->line;
    if (!policy_parse(first, words_place(words, first), &header->policy, error))
        return false;
    if (header->policy == POLICY_DLRM || header->policy == POLICY_DLRM_ENHANCED)
        skip_dlrm_index(words);
    g_autoptr(GPtrArray) unknown_keys = g_ptr_array_new_with_free_func(g_free);
    while (words_peek(words, 0) && !starts_number(words_peek(words, 0)))
        if (!read_pair(words, header, unknown_keys, error))
            return false;
    note_unknown_keys(unknown_keys, notes);
    return read_count(words, header, error);
}

/* How many of the sorted `rows` are at or before `row`. */
static guint count_up_to(const GArray *rows, uint32_t row)
{
    guint low = 0;
    for (guint high = rows->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(rows, uint32_t, middle) <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t file_header_replayed_rows(const FileHeader *header, uint32_t row)
{
    guint initiates = count_up_to(header->initiates, row);
    if (initiates == 0 || g_array_index(header->initiates, uint32_t, initiates - 1) != row)
        return 0;
    guint checkpoints = row > 0 ? count_up_to(header->checkpoints, row - 1) : 0;
    return checkpoints > 0 ? row - g_array_index(header->checkpoints, uint32_t, checkpoints - 1)
                           : 0;
}
