#include "workload/file_row.h"

#include <inttypes.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"
#include "workload/file_header.h"

static const char *const token_stems[COLLECTIVE_COUNT] = {
    "NONE", "ALLREDUCE", "ALLGATHER", "REDUCESCATTER", "ALLTOALL", "BROADCAST", "REDUCE", "SEND"};
static const char *const token_suffixes[] = {"", "_EP", "_DP_EP"};

static const char *const column_names[] = {
    "name",
    "dependency",
    "forward compute",
    "forward collective",
    "forward size",
    "input-gradient compute",
    "input-gradient collective",
    "input-gradient size",
    "weight-gradient compute",
    "weight-gradient collective",
    "weight-gradient size",
    "delay",
    "policy",
};

/* A row that is being read. */
typedef struct {
    Words *words;
    const Word *name;
    unsigned column_count;
    unsigned column; /* of `word`, from 0 */
    const Word *word;
    /* A row may run on over lines. But if it then fails, the likely cause is that it is short. */
    unsigned columns_on_first_line;
} Cursor;

char *file_row_token(CollectiveKind kind, TokenSuffix suffix)
{
    return g_strconcat(token_stems[kind], token_suffixes[suffix], NULL);
}

bool file_row_is_next(Words *words)
{
    const Word *token = words_peek(words, 3);
    return token && number_is_numeric(words_peek(words, 1)->text) &&
           number_is_numeric(words_peek(words, 2)->text) && g_ascii_isalpha(token->text[0]) &&
           !words_peek(words, 1)->starts_line;
}

static bool fail_as_short(const Cursor *cursor, GError **error)
{
    return fail_at(error, words_place(cursor->words, cursor->name),
                   "row '%.40s' ends after %u column%s; expected %u", cursor->name->text,
                   cursor->columns_on_first_line, plural(cursor->columns_on_first_line),
                   cursor->column_count);
}

static bool fail_in_column(const Cursor *cursor, const char *problem, const char *expected,
                           GError **error)
{
    bool is_wrapped = cursor->word->line != cursor->name->line;
    if (is_wrapped && cursor->word->starts_line && cursor->column == cursor->columns_on_first_line)
        return fail_as_short(cursor, error);
    return fail_at(error, words_place(cursor->words, cursor->word),
                   "column %u (%s): '%.40s' %s; %s", cursor->column + 1,
                   column_names[cursor->column], cursor->word->text, problem, expected);
}

static bool next_column(Cursor *cursor, GError **error)
{
    cursor->word = words_take(cursor->words);
    if (!cursor->word)
        return fail_as_short(cursor, error);
    cursor->column++;
    cursor->columns_on_first_line += cursor->word->line == cursor->name->line;
    return true;
}

static bool read_whole(Cursor *cursor, uint64_t max, const char *unit, uint64_t *value,
                       GError **error)
{
    if (!next_column(cursor, error))
        return false;
    NumberStatus status = number_parse_whole(cursor->word->text, max, value);
    if (status == NUMBER_OK)
        return true;
    g_autofree char *expected = status == NUMBER_TOO_LARGE
                                    ? g_strdup_printf("the limit is %" PRIu64 " %s", max, unit)
                                    : g_strdup_printf("expected whole %s, 0 or more", unit);
    return fail_in_column(cursor, number_problem(status), expected, error);
}

static bool read_time(Cursor *cursor, int64_t *time_ns, GError **error)
{
    uint64_t value = 0;
    if (!read_whole(cursor, LIMIT_TIME_NS, "nanoseconds", &value, error))
        return false;
    *time_ns = (int64_t)value;
    return true;
}

/* What follows `prefix`, which is in capitals, in a text of any case; NULL if it starts otherwise.
 */
static const char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if ((g_ascii_islower(*text) ? *text - 'a' + 'A' : *text) != *prefix)
            return NULL;
    return text;
}

static bool match_token(const char *text, FileWork *work)
{
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
        const char *tail = after_prefix(text, token_stems[kind]);
        for (TokenSuffix suffix = 0; tail && suffix <= SUFFIX_DP_EP; suffix++) {
            const char *rest = after_prefix(tail, token_suffixes[suffix]);
            if (rest && *rest == '\0') {
                work->kind = kind;
                work->suffix = suffix;
                return true;
            }
        }
    }
    /* SimAI lists this token, and runs it as an all-reduce. */
    work->kind = COLLECTIVE_ALL_REDUCE;
    return g_ascii_strcasecmp(text, "ALLREDUCEALLTOALL") == 0;
}

static bool read_token(Cursor *cursor, FileWork *work, GError **error)
{
    if (!next_column(cursor, error))
        return false;
    if (match_token(cursor->word->text, work))
        return true;
    g_autoptr(GPtrArray) tokens = g_ptr_array_new_with_free_func(g_free);
    for (CollectiveKind kind = 0; kind < COLLECTIVE_COUNT; kind++)
        for (TokenSuffix suffix = 0; suffix <= SUFFIX_DP_EP; suffix++)
            g_ptr_array_add(tokens, file_row_token(kind, suffix));
    g_ptr_array_add(tokens, NULL);
    const char *nearest = names_nearest((const char *const *)tokens->pdata, cursor->word->text);
    g_autofree char *guess = nearest ? g_strdup_printf("did you mean '%s'? E", nearest) : NULL;
    g_autofree char *expected = g_strconcat(
        guess ? guess : "e",
        "xpected NONE, ALLREDUCE, ALLGATHER, REDUCESCATTER, ALLTOALL or BROADCAST, with _EP or "
        "_DP_EP for expert groups",
        NULL);
    return fail_in_column(cursor, "is an unknown token", expected, error);
}

static bool read_own_policy(Cursor *cursor, Policy *policy, GError **error)
{
    if (!next_column(cursor, error))
        return false;
    if (!policy_parse(cursor->word, PLACE_CALL, policy, NULL) || *policy == POLICY_CUSTOMIZED)
        return fail_in_column(cursor, "is no policy for a row",
                              "expected DATA, MODEL, HYBRID_DATA_MODEL or HYBRID_MODEL_DATA",
                              error);
    return true;
}

bool file_row_read(Words *words, Word *name, FileRow *row, GError **error)
{
    const Word *first = words_take(words);
    name->line = first->line;
    name->starts_line = first->starts_line;
    g_strlcpy(name->text, first->text, sizeof name->text);
    bool has_own_policy = row->policy == POLICY_CUSTOMIZED;
    Cursor cursor = {words, name, ROW_COLUMNS + has_own_policy, .columns_on_first_line = 1};
    if (!next_column(&cursor, error))
        return false;
    if (!number_is_numeric(cursor.word->text))
        return fail_in_column(&cursor, "is not a number",
                              "expected -1, after a name with no spaces", error);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        FileWork *work = &row->work[phase];
        if (!read_time(&cursor, &work->compute_ns, error) || !read_token(&cursor, work, error) ||
            !read_whole(&cursor, LIMIT_MESSAGE_BYTES, "bytes", &work->bytes, error))
            return false;
    }
    return read_time(&cursor, &row->delay_ns, error) &&
           (!has_own_policy || read_own_policy(&cursor, &row->policy, error));
}
