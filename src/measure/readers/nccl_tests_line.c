#include "measure/readers/nccl_tests_line.h"

#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "base/names.h"
#include "base/number.h"

#define LONGEST_TIME_US 1e10

enum { TIME, ALGBW, BUSBW, CHECK, IN_PLACE_TIME, IN_PLACE_CHECK = IN_PLACE_TIME + CHECK };

GStrv test_line_words(const char *line)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GString) word = g_string_new(NULL);
    for (const char *at = line;; at++) {
        if (at[0] == '\033' && at[1] == '[' && at[2 + strspn(at + 2, "0123456789;")] == 'm') {
            at += 2 + strspn(at + 2, "0123456789;");
        } else if (*at && !g_ascii_isspace(*at)) {
            g_string_append_c(word, *at);
        } else {
            if (word->len > 0)
                g_strv_builder_add(words, word->str);
            g_string_truncate(word, 0);
            if (*at == '\0')
                return g_strv_builder_end(words);
        }
    }
}

static int find_word(GStrv words, const char *wanted)
{
    for (int i = 0; words[i]; i++)
        if (g_ascii_strcasecmp(words[i], wanted) == 0)
            return i;
    return -1;
}

bool test_columns_parse(GStrv words, TestColumns *columns)
{
    if (find_word(words, "algbw") < 0 || find_word(words, "type") < 0)
        return false;
    *columns = (TestColumns){true, find_word(words, "root") >= 0, find_word(words, "bytes") >= 0,
                             find_word(words, "cputime") >= 0};
    return true;
}

static bool parse_whole(const char *word, uint64_t max, uint64_t *value)
{
    return word && number_parse_whole(word, max, value) == NUMBER_OK;
}

static bool parse_real(const char *word, double *value)
{
    return word && number_parse_real(word, value, NULL) == NUMBER_OK;
}

static bool is_type(const char *word)
{
    static const char *const stems[] = {"float",  "half", "double", "int", "uint",
                                        "bfloat", "char", "f8e",    "fp8", "bf16"};
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++)
        if (g_ascii_strncasecmp(word, stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

/* A launcher's prefix may touch the size: [1,0]<stdout>:17179869184 */
static const char *after_prefix(const char *word)
{
    const char *start = word + strlen(word);
    while (start > word && g_ascii_isdigit(start[-1]))
        start--;
    return start == word || strchr(":]>|", start[-1]) ? start : word;
}

bool test_row_is_consistent(const TestRow *row, double time_step_us)
{
    double least_GBps = (double)row->size_bytes / (row->time_us + time_step_us) / 1e3;
    double most_GBps = (double)row->size_bytes / MAX(row->time_us - time_step_us, 1e-9) / 1e3;
    return row->time_us > 0 && row->time_us < LONGEST_TIME_US &&
           row->algbw_GBps > 0.98 * least_GBps - 0.011 &&
           row->algbw_GBps < 1.02 * most_GBps + 0.011;
}

bool test_row_time_from_algbw(TestRow *row, double step_GBps)
{
    if (row->algbw_GBps < 50 * step_GBps)
        return false;
    row->time_us = (double)row->size_bytes / row->algbw_GBps / 1e3;
    row->in_place_us = 0;
    return test_row_is_consistent(row, 0);
}

static RowStatus parse_times(GStrv words, TestColumns columns, TestRow *row)
{
    bool is_in_ms = columns.is_in_ms;
    guint count = g_strv_length(words);
    if (count <= BUSBW || !parse_real(words[TIME], &row->time_us) ||
        !parse_real(words[ALGBW], &row->algbw_GBps) || !parse_real(words[BUSBW], &row->busbw_GBps))
        return ROW_BEGUN;
    row->time_us *= is_in_ms ? 1e3 : 1;
    /* Old releases print the largest difference here, and new ones a count. */
    double wrong = 0;
    bool is_checked = count > CHECK && parse_real(words[CHECK], &wrong);
    row->in_place_us = 0;
    if (count > IN_PLACE_CHECK && parse_real(words[IN_PLACE_TIME], &row->in_place_us)) {
        row->in_place_us *= is_in_ms ? 1e3 : 1;
        double also_wrong = 0;
        row->in_place_checked = parse_real(words[IN_PLACE_CHECK], &also_wrong);
        row->in_place_unchecked = is_checked && !row->in_place_checked;
        wrong = MAX(wrong, also_wrong);
    }
    row->is_wrong = wrong >= 1;
    if (row->size_bytes == 0)
        return ROW_WHOLE;
    if (columns.is_host_time)
        return test_row_time_from_algbw(row, 0.01) ? ROW_WHOLE : ROW_COARSE;
    return test_row_is_consistent(row, is_in_ms ? 1 : 0.01) ? ROW_WHOLE : ROW_DAMAGED;
}

RowStatus test_row_parse(GStrv words, TestColumns columns, TestRow *row)
{
    *row = (TestRow){0};
    guint at = 0;
    uint64_t count = 0;
    for (; words[at]; at++)
        if (at >= 2 && is_type(words[at]) && parse_whole(words[at - 1], UINT64_MAX, &count) &&
            parse_whole(after_prefix(words[at - 2]), LIMIT_MESSAGE_BYTES, &row->size_bytes))
            break;
    if (!words[at])
        return ROW_ABSENT;
    GStrv rest = words + at + 1;
    static const char *const reductions[] = {"none", "sum", "prod",   "max",
                                             "min",  "avg", "mulsum", NULL};
    if (rest[0] && names_find(reductions, rest[0]) >= 0)
        row->reduces = names_find(reductions, *rest++) > 0;
    /* With no heading, a root shows by being whole where a time with its decimals would stand. */
    bool has_root = columns.has_root;
    if (!columns.is_known) {
        TestRow trial = *row;
        has_root =
            rest[0] && !strchr(rest[0], '.') && parse_times(rest + 1, columns, &trial) == ROW_WHOLE;
    }
    if (has_root && rest[0])
        row->is_rooted = (*rest++)[0] != '-';
    return parse_times(rest, columns, row);
}

bool test_row_finish(GStrv words, TestColumns columns, TestRow *row)
{
    enum { LONGEST_PREFIX_WORDS = 3 };
    for (size_t skipped = 0; words[skipped] && skipped <= LONGEST_PREFIX_WORDS; skipped++)
        if (parse_times(words + skipped, columns, row) == ROW_WHOLE)
            return true;
    return false;
}

bool test_rank_parse(GStrv words, RankLine *line)
{
    int start = find_word(words, "Rank");
    int on = find_word(words, "on");
    uint64_t number = 0;
    if (start < 0 || on < start || !parse_whole(words[start + 1], LIMIT_GPUS - 1, &number) ||
        !words[on + 1] || !words[on + 2] || g_ascii_strcasecmp(words[on + 2], "device") != 0)
        return false;
    *line = (RankLine){(uint32_t)number, .host = words[on + 1]};
    int group = find_word(words, "Group");
    if (group > start && parse_whole(words[group + 1], G_MAXUINT32, &number))
        line->group = (uint32_t)number;
    GStrv name = words + on + 3;
    while (*name && (g_ascii_isdigit(**name) || **name == '['))
        name++;
    line->gpu = g_strjoinv(" ", name);
    return true;
}

bool test_setting_parse(GStrv words, const char *name, uint32_t *value)
{
    int at = find_word(words, name);
    uint64_t number = 0;
    if (at < 0 || !parse_whole(words[at + 1], LIMIT_GPUS, &number))
        return false;
    *value = (uint32_t)number;
    return true;
}

char *test_program_named(const char *text, bool needs_perf)
{
    /* A longer name comes before those that it holds. */
    static const char *const programs[] = {"reducescatter", "allreduce", "allgather", "alltoallv",
                                           "alltoall",      "broadcast", "sendrecv",  "hypercube",
                                           "scatter",       "gather",    "reduce"};
    g_autoptr(GString) letters = g_string_new(NULL);
    for (; *text; text++)
        if (*text != '_' && *text != '-')
            g_string_append_c(letters, g_ascii_tolower(*text));
    const char *found = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *wanted = g_strconcat(programs[i], needs_perf ? "perf" : "", NULL);
        if (g_string_replace(letters, wanted, " ", 0) == 0)
            continue;
        if (found)
            return NULL;
        found = programs[i];
    }
    return g_strdup(found);
}
