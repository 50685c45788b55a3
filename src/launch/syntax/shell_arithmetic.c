#include "launch/syntax/shell_arithmetic.h"

#include <errno.h>
#include <string.h>

typedef struct {
    int64_t value;
    bool is_known;
} Number;
#define KNOWN(value) ((Number){(int64_t)(value), true})
#define UNKNOWN ((Number){0, false})

typedef struct {
    Shell *shell;
    const char *at;
    bool is_broken;
    bool is_skipped; /* in the operand that && , || or ?: leaves out, which assigns nothing */
} Sum;

typedef struct {
    const char *symbol;
    char code;
    int rank;
} Operator;

/* A symbol comes before those that it starts with. */
static const Operator operators[] = {
    {"||", 'o', 1}, {"&&", 'a', 2}, {"==", '=', 6}, {"!=", '!', 6},  {"<=", 'l', 7},
    {">=", 'g', 7}, {"<<", 'L', 8}, {">>", 'R', 8}, {"**", 'p', 11}, {"|", '|', 3},
    {"^", '^', 4},  {"&", '&', 5},  {"<", '<', 7},  {">", '>', 7},   {"+", '+', 9},
    {"-", '-', 9},  {"*", '*', 10}, {"/", '/', 10}, {"%", '%', 10},
};

static bool takes(Sum *sum, const char *symbol)
{
    sum->at += strspn(sum->at, " \t\n");
    bool is_there = !sum->is_broken && strncmp(sum->at, symbol, strlen(symbol)) == 0;
    sum->at += is_there ? strlen(symbol) : 0;
    return is_there;
}

static const Operator *operator_at(const char *at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++)
        if (strncmp(at, operators[i].symbol, strlen(operators[i].symbol)) == 0)
            return &operators[i];
    return NULL;
}

static Number power(uint64_t base, int64_t exponent)
{
    uint64_t result = 1;
    for (int64_t rest = exponent; rest > 0; rest /= 2, base *= base)
        result *= rest % 2 ? base : 1;
    return exponent < 0 ? UNKNOWN : KNOWN(result);
}

/* Sums and products wrap round, as bash's do. */
static Number apply(char code, Number left, Number right)
{
    const int64_t a = left.value;
    const int64_t b = right.value;
    if ((code == 'a' || code == 'o') && left.is_known && (a != 0) == (code == 'o'))
        return KNOWN(a != 0);
    if (!left.is_known || !right.is_known ||
        ((code == '/' || code == '%') && (b == 0 || a == INT64_MIN)))
        return UNKNOWN;
    switch (code) {
    case '+':
        return KNOWN((uint64_t)a + (uint64_t)b);
    case '-':
        return KNOWN((uint64_t)a - (uint64_t)b);
    case '*':
        return KNOWN((uint64_t)a * (uint64_t)b);
    case '/':
        return KNOWN(a / b);
    case '%':
        return KNOWN(a % b);
    case 'p':
        return power((uint64_t)a, b);
    case 'L':
        return KNOWN((uint64_t)a << (b & 63));
    case 'R':
        return KNOWN(a >> (b & 63));
    case '|':
        return KNOWN(a | b);
    case '^':
        return KNOWN(a ^ b);
    case '&':
        return KNOWN(a & b);
    case '=':
        return KNOWN(a == b);
    case '!':
        return KNOWN(a != b);
    case '<':
        return KNOWN(a < b);
    case '>':
        return KNOWN(a > b);
    case 'l':
        return KNOWN(a <= b);
    case 'g':
        return KNOWN(a >= b);
    default:
        return KNOWN(b != 0);
    }
}

static Number assign(Sum *sum, const char *name, Number number)
{
    if (!sum->is_skipped)
        shell_set(sum->shell, name,
                  number.is_known ? text_of_number(sum->shell, number.value)
                                  : text_of(sum->shell, MARK_OPAQUE));
    return number;
}

static Number literal(Sum *sum)
{
    char *end = NULL;
    guint base = takes(sum, "10#") ? 10 : 0;
    errno = 0;
    int64_t value = g_ascii_strtoll(sum->at, &end, base);
    sum->is_broken |= end == sum->at || errno != 0;
    sum->at = end;
    return KNOWN(value);
}

// NOLINTBEGIN(misc-no-recursion): every cycle calls shell_descend().
static Number sequence(Sum *sum);
static Number choice(Sum *sum);

static Number value_of(Sum *sum, const char *name, Number index)
{
    const Variable *variable = shell_variable(sum->shell, name);
    Number number = UNKNOWN;
    if (variable && index.is_known && (uint64_t)index.value < variable->items->len)
        number.is_known =
            shell_calculate(sum->shell, variable->items->pdata[index.value], &number.value);
    return number;
}

static Number named(Sum *sum, int step_before)
{
    sum->at += strspn(sum->at, " \t\n");
    g_autofree char *name = g_strndup(sum->at, shell_name_length(sum->at));
    sum->at += strlen(name);
    if (takes(sum, "[")) {
        Number index = sequence(sum);
        sum->is_broken |= !takes(sum, "]");
        return value_of(sum, name, index);
    }
    if (sum->at[0] == '=' && sum->at[1] != '=' && takes(sum, "="))
        return assign(sum, name, choice(sum));
    Number number = value_of(sum, name, KNOWN(0));
    const Operator *found = operator_at(sum->at);
    if (found && found->rank >= 8 && sum->at[strlen(found->symbol)] == '=') {
        sum->at += strlen(found->symbol) + 1;
        return assign(sum, name, apply(found->code, number, choice(sum)));
    }
    int step = step_before ? step_before : takes(sum, "++") ? 1 : takes(sum, "--") ? -1 : 0;
    Number stepped = step ? assign(sum, name, apply('+', number, KNOWN(step))) : number;
    return step_before ? stepped : number;
}

static Number operand(Sum *sum)
{
    Number number = UNKNOWN;
    if (!takes(sum, "") || !shell_descend(sum->shell)) {
        sum->is_broken = true;
        return number;
    }
    const char *start = sum->at;
    if (takes(sum, "(")) {
        number = sequence(sum);
        sum->is_broken |= !takes(sum, ")");
    } else if (*start && start[1] && shell_name_length(start + 2) > 0 &&
               (takes(sum, "++") || takes(sum, "--"))) {
        number = named(sum, *start == '+' ? 1 : -1);
    } else if (takes(sum, "-") || takes(sum, "+")) {
        number = apply(*start, KNOWN(0), operand(sum));
    } else if (takes(sum, "!")) {
        number = apply('=', KNOWN(0), operand(sum));
    } else if (takes(sum, "~")) {
        number = apply('^', KNOWN(-1), operand(sum));
    } else if (strspn(start, MARKS_ALL) > 0) {
        sum->at += strspn(start, MARKS_ALL);
    } else {
        number = shell_name_length(start) > 0 ? named(sum, 0) : literal(sum);
    }
    sum->shell->depth--;
    return number;
}

static Number binary(Sum *sum, int lowest_rank)
{
    Number left = operand(sum);
    while (takes(sum, "")) {
        const Operator *found = operator_at(sum->at);
        if (!found || found->rank < lowest_rank || !shell_descend(sum->shell))
            break;
        sum->at += strlen(found->symbol);
        bool was_skipped = sum->is_skipped;
        sum->is_skipped |= apply(found->code, left, UNKNOWN).is_known;
        left = apply(found->code, left, binary(sum, found->rank + (found->code != 'p')));
        sum->is_skipped = was_skipped;
        sum->shell->depth--;
    }
    return left;
}

static Number choice(Sum *sum)
{
    Number condition = binary(sum, 0);
    if (!takes(sum, "?") || !shell_descend(sum->shell))
        return condition;
    bool was_skipped = sum->is_skipped;
    sum->is_skipped = was_skipped || condition.value == 0;
    Number first = choice(sum);
    sum->is_broken |= !takes(sum, ":");
    sum->is_skipped = was_skipped || condition.value != 0;
    Number second = choice(sum);
    sum->is_skipped = was_skipped;
    sum->shell->depth--;
    return !condition.is_known ? UNKNOWN : condition.value ? first : second;
}

static Number sequence(Sum *sum)
{
    Number number = choice(sum);
    while (takes(sum, ","))
        number = choice(sum);
    return number;
}

bool shell_calculate(Shell *shell, Text *expression, int64_t *result)
{
    Sum sum = {shell, expression->bytes, !shell_spend(shell, expression->length)};
    Number number = takes(&sum, "") && !*sum.at ? KNOWN(0) : sequence(&sum);
    *result = number.value;
    return number.is_known && takes(&sum, "") && !*sum.at;
}
// NOLINTEND(misc-no-recursion)

Text *shell_calculate_text(Shell *shell, Text *expression)
{
    int64_t result = 0;
    return shell_calculate(shell, expression, &result) ? text_of_number(shell, result)
                                                       : text_of(shell, MARK_OPAQUE);
}

Truth shell_calculate_truth(Shell *shell, Text *expression)
{
    int64_t result = 0;
    return shell_calculate(shell, expression, &result) ? SURELY(result != 0) : PERHAPS(false);
}
