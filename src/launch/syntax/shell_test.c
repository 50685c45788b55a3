#include "launch/syntax/shell_test.h"

#include <string.h>

#include "launch/syntax/shell_arithmetic.h"
#include "launch/syntax/shell_expand.h"
#include "launch/syntax/shell_patterns.h"

/* What one match of a regular expression counts for; its library bounds the time. */
enum { REGEX_WORK = 20000 };

typedef struct {
    Shell *shell;
    const GPtrArray *words;
    guint next;
    bool is_doubled;
} Condition;

Truth truth_combine(Truth left, Truth right, bool needs_both)
{
    if (left.holds == right.holds && left.holds != needs_both)
        return left.certainty < right.certainty ? left : right;
    if (left.holds != right.holds)
        return left.holds != needs_both ? left : right;
    return left.certainty > right.certainty ? left : right;
}

static Truth negated(Truth truth)
{
    return (Truth){!truth.holds, truth.certainty};
}

static Truth is_filled(Text *text)
{
    if (strspn(text->bytes, MARKS_ALL) < text->length)
        return SURELY(true);
    if (text_is_blank(text))
        return (Truth){false, text->length > 0 ? TRUTH_ASSUMED : TRUTH_SURE};
    return PERHAPS(strpbrk(text->bytes, MARK_OPAQUE) != NULL);
}

/* Texts that are equal once their unset parts are left out, as in "x$A" = x, test for those. */
static Truth compare_texts(Shell *shell, Text *text, Text *other, bool is_pattern)
{
    Text *bare = text_without(shell, text, MARKS_EMPTY);
    Text *other_bare = text_without(shell, other, MARKS_EMPTY);
    bool holds = is_pattern ? shell_matches(shell, other_bare, bare->bytes)
                            : g_str_equal(bare->bytes, other_bare->bytes);
    if ((text_is_known(text) && text_is_known(other)) ||
        (is_pattern && g_str_equal(other->bytes, "*")))
        return SURELY(holds);
    bool is_assumed = holds && text_is_known(bare) && text_is_known(other_bare);
    return (Truth){holds, is_assumed ? TRUTH_ASSUMED : TRUTH_UNKNOWN};
}

Truth shell_test_match(Shell *shell, Text *text, Text *pattern)
{
    return strchr(pattern->bytes, '(') ? PERHAPS(false) : compare_texts(shell, text, pattern, true);
}

static Truth matches_regex(Shell *shell, Text *text, Text *pattern)
{
    if (!text_is_known(text) || !text_is_known(pattern) || !shell_spend(shell, REGEX_WORK))
        return PERHAPS(false);
    g_autofree char *bounded = g_strconcat("(*LIMIT_MATCH=10000)(?:", pattern->bytes, ")", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GRegex) regex = g_regex_new(bounded, G_REGEX_RAW, 0, NULL);
    shell_spend(shell, text->length * text->length);
    bool holds =
        regex && !shell->error && g_regex_match_full(regex, text->bytes, -1, 0, 0, NULL, &error);
    return regex && !error ? SURELY(holds) : PERHAPS(false);
}

static Truth compare_numbers(const Condition *test, Text *left, const char *sign, Text *right)
{
    int64_t a = 0;
    int64_t b = 0;
    if (!shell_calculate(test->shell, left, &a) || !shell_calculate(test->shell, right, &b))
        return PERHAPS(false);
    if (!test->is_doubled && (left->length == 0 || right->length == 0))
        return SURELY(false);
    return SURELY(word_is_among(sign, a < b   ? "-lt -le -ne"
                                      : a > b ? "-gt -ge -ne"
                                              : "-eq -le -ge"));
}

static Text *take_operand(Condition *test, Expansion kind)
{
    if (test->next >= test->words->len)
        return text_of(test->shell, MARK_OPAQUE);
    Text *word = test->words->pdata[test->next++];
    return test->is_doubled ? shell_expand(test->shell, word, kind) : word;
}

static Truth compare(Condition *test)
{
    Text *left = take_operand(test, EXPAND_WHOLE);
    const char *sign = word_at(test->words, test->next++);
    bool is_equality = word_is_among(sign, "= == !=");
    bool is_regex = g_str_equal(sign, "=~");
    Text *right = take_operand(test, is_equality || is_regex ? EXPAND_PATTERN : EXPAND_WHOLE);
    if (is_regex)
        return matches_regex(test->shell, left, right);
    if (is_equality) {
        Truth same = test->is_doubled ? shell_test_match(test->shell, left, right)
                                      : compare_texts(test->shell, left, right, false);
        return *sign == '!' ? negated(same) : same;
    }
    if (word_is_among(sign, "-eq -ne -lt -le -gt -ge"))
        return compare_numbers(test, left, sign, right);
    int order = strcmp(left->bytes, right->bytes);
    return *sign != '-' && text_is_known(left) && text_is_known(right)
               ? SURELY(*sign == '<' ? order < 0 : order > 0)
               : PERHAPS(false);
}

static bool takes(Condition *test, const char *symbol)
{
    bool is_there = g_str_equal(word_at(test->words, test->next), symbol);
    test->next += is_there;
    return is_there;
}

static Truth test_one(Condition *test)
{
    const char *sign = word_at(test->words, test->next);
    if (sign[0] != '-' || strlen(sign) != 2 || test->next + 1 >= test->words->len)
        return is_filled(take_operand(test, EXPAND_WHOLE));
    test->next++;
    Text *operand = take_operand(test, EXPAND_WHOLE);
    if (sign[1] == 'v')
        return (Truth){shell_variable(test->shell, operand->bytes) != NULL, TRUTH_ASSUMED};
    if (sign[1] == 'n' || sign[1] == 'z')
        return sign[1] == 'n' ? is_filled(operand) : negated(is_filled(operand));
    return operand->length == 0 ? SURELY(false) : PERHAPS(false);
}

// NOLINTBEGIN(misc-no-recursion): test_factor() calls shell_descend().
static Truth test_list(Condition *test, bool needs_all);

static Truth test_factor(Condition *test)
{
    Truth truth = PERHAPS(false);
    if (!shell_descend(test->shell))
        return truth;
    if (test->next + 2 < test->words->len &&
        word_is_among(word_at(test->words, test->next + 1),
                      "= == != =~ < > -eq -ne -lt -le -gt -ge -nt -ot -ef")) {
        truth = compare(test);
    } else if (takes(test, "!")) {
        truth = negated(test_factor(test));
    } else if (takes(test, "(")) {
        truth = test_list(test, false);
        takes(test, ")");
    } else {
        truth = test_one(test);
    }
    test->shell->depth--;
    return truth;
}

static Truth test_list(Condition *test, bool needs_all)
{
    Truth truth = SURELY(needs_all);
    do
        truth =
            truth_combine(truth, needs_all ? test_factor(test) : test_list(test, true), needs_all);
    while (takes(test, needs_all ? "&&" : "||") || takes(test, needs_all ? "-a" : "-o"));
    return truth;
}
// NOLINTEND(misc-no-recursion)

Truth shell_test(Shell *shell, const GPtrArray *words, bool is_doubled)
{
    Condition test = {shell, words, 0, is_doubled};
    Truth truth = words->len > 0 ? test_list(&test, false) : SURELY(false);
    /* Words are left over where an empty variable was not quoted, and the test then fails. */
    if (test.next < words->len)
        return text_is_known(text_join(shell, words, 0, "")) ? SURELY(false) : PERHAPS(false);
    return truth;
}
