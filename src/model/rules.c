#include "model/rules.h"

#include <inttypes.h>

#include "base/whole.h"

/* "4 or 8": the divisors of `whole` on either side of `tried`. */
static char *nearest_divisors(uint32_t whole, uint32_t tried)
{
    uint32_t below = 1;
    uint32_t above = whole;
    for (uint32_t small = 1; (uint64_t)small * small <= whole; small++) {
        const uint32_t pair[] = {small, whole / small};
        for (size_t i = 0; i < 2 && whole % small == 0; i++) {
            below = pair[i] < tried ? MAX(below, pair[i]) : below;
            above = pair[i] > tried ? MIN(above, pair[i]) : above;
        }
    }
    return below == above || above < tried ? g_strdup_printf("%u", below)
                                           : g_strdup_printf("%u or %u", below, above);
}

void rules_add(Rules *rules, Rule rule)
{
    g_assert(rules->count < MOST_RULES);
    rules->list[rules->count++] = rule;
}

static bool fail_to_divide(const Rules *rules, const Rule *broken, uint32_t value, GError **error)
{
    static const char *const flags[SIZE_COUNT] = {"tp", "ep", "etp", "cp", "shard-group"};
    if (!error)
        return false;
    uint32_t allowed = broken->whole;
    for (const Rule *rule = rules->list; rule < rules->list + rules->count; rule++)
        if (rule->size == broken->size && !rule->may_be_copied)
            allowed = common_divisor(allowed, rule->whole);
    g_autofree char *nearest = nearest_divisors(allowed, value);
    return fail(error, ERROR_INPUT,
                "--%s %u does not divide %s, %u; expected a divisor, such as %s",
                flags[broken->size], value, broken->what, broken->whole, nearest);
}

bool rules_check(const Rules *rules, ParallelSize size, uint32_t value, GError **error)
{
    for (int may_be_copied = 0; may_be_copied <= 1; may_be_copied++)
        for (const Rule *rule = rules->list; rule < rules->list + rules->count; rule++)
            if (rule->size == size && rule->may_be_copied == may_be_copied &&
                rule->whole % value != 0 && !(may_be_copied && value % rule->whole == 0))
                return fail_to_divide(rules, rule, value, error);
    return true;
}

bool rules_check_multiple(const char *flag, uint32_t value, const char *what, uint64_t unit,
                          GError **error)
{
    if (value % unit == 0)
        return true;
    if (!error)
        return false;
    uint64_t below = value / unit * unit;
    g_autofree char *lower = below ? g_strdup_printf("%" PRIu64 " or ", below) : g_strdup("");
    return fail(error, ERROR_INPUT,
                "--%s %u is no multiple of %s = %" PRIu64 "; expected one, such as %s%" PRIu64,
                flag, value, what, unit, lower, below + unit);
}
