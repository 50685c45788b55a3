#include "watch/counter.h"

#include <glib.h>

#include "base/units.h"

/* InfiniBand's port counters stop at all ones. Those not listed have 32 bits, or 64. */
static const struct {
    const char *name;
    unsigned bits;
} narrow_counters[] = {
    {"counters/symbol_error", 16},
    {"counters/port_rcv_errors", 16},
    {"counters/port_rcv_remote_physical_errors", 16},
    {"counters/port_rcv_switch_relay_errors", 16},
    {"counters/port_xmit_discards", 16},
    {"counters/VL15_dropped", 16},
    {"counters/link_downed", 8},
    {"counters/link_error_recovery", 8},
    {"counters/port_rcv_constraint_errors", 8},
    {"counters/port_xmit_constraint_errors", 8},
    {"counters/local_link_integrity_errors", 4},
    {"counters/excessive_buffer_overrun_errors", 4},
};

/* mlx5's counts of requests and errors have 32 bits, and wrap. */
static const char *const wrapping_counters[] = {
    "hw_counters/rx_*_requests",
    "hw_counters/rx_dct_connect",
    "hw_counters/out_of_*",
    "hw_counters/duplicate_request",
    "hw_counters/*_seq_err",
    "hw_counters/rnr_nak_retry_err",
    "hw_counters/local_ack_timeout_err",
    "hw_counters/req_*",
    "hw_counters/resp_*",
    "hw_counters/roce_*",
};

bool counter_parse(const char *text, uint64_t *value)
{
    guint64 number = 0;
    /* GLib lets a leading vertical tab through. */
    if (!g_ascii_isdigit(*text) ||
        !g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &number, NULL))
        return false;
    *value = number;
    return true;
}

static bool is_saturated(const Counter *counter)
{
    uint64_t value = counter->value;
    if (value == UINT64_MAX)
        return true;
    if ((value & (value + 1)) != 0 || !g_str_has_prefix(counter->name, "counters/"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(narrow_counters); i++)
        if (g_str_equal(counter->name, narrow_counters[i].name))
            return value == (UINT64_C(1) << narrow_counters[i].bits) - 1;
    return value == UINT32_MAX;
}

/* A fall of less than half the range is far likelier to be a reset than 2^31 events. */
static bool has_wrapped(const Counter *before, const Counter *after)
{
    if (before->value > UINT32_MAX || before->value - after->value <= INT32_MAX)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(wrapping_counters); i++)
        if (g_pattern_match_simple(wrapping_counters[i], after->name))
            return true;
    return false;
}

Figure counter_rate(const Counter *before, const Counter *after)
{
    if (!after->is_readable || (before && !before->is_readable))
        return (Figure){QUALITY_UNREADABLE};
    /* A counter that moves on from all ones is wider than its name suggests; one that has just
     * got there has missed some of the interval. */
    if (is_saturated(after))
        return (Figure){QUALITY_SATURATED};
    if (!before || after->read_ns <= before->read_ns)
        return (Figure){QUALITY_ABSENT};
    uint64_t rise = after->value - before->value;
    if (after->value < before->value) {
        if (!has_wrapped(before, after))
            return (Figure){QUALITY_RESET};
        rise &= UINT32_MAX;
    }
    return (Figure){QUALITY_GOOD,
                    (double)rise * NS_PER_S / (double)(after->read_ns - before->read_ns)};
}
