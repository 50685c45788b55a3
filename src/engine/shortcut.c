#include "engine/shortcut.h"

#include "base/bounds.h"
#include "engine/rank_state.h"

/* Drops what is in flight and sets the clock back. */
static void reset(Rank *rank)
{
    rank->state = RANK_READY;
    rank->now_ns = 0;
    rank_drop_transfers(rank);
}

/* From one quiet point to the next. */
static uint32_t run_to_quiet_point(Rank *scratch, const Op *ops, uint32_t at, uint32_t end)
{
    const Op *op = &ops[at];
    if (op->kind != OP_TRANSFER) {
        scratch->now_ns += op->kind == OP_COMPUTE ? op->work_ns : 0;
        return at + 1;
    }
    if (is_awaited_transfer(op, ops + end)) {
        scratch->now_ns += op->latency_ns + op->work_ns;
        return at + 2;
    }
    return (uint32_t)(rank_run(scratch, op, ops + end, true) - ops);
}

/* Links each quiet point of the stretch that starts at `first` to its last one. Returns its end. */
static uint32_t find_in_stretch(Rank *scratch, const Op *ops, uint32_t first, uint32_t op_count,
                                Shortcut *shortcuts)
{
    reset(scratch);
    uint32_t last_quiet = first;
    int64_t last_quiet_ns = 0;
    uint32_t end = first;
    while (end < op_count && op_is_local(&ops[end]))
        end++;
    /* Each turn starts at a quiet point. */
    for (uint32_t at = first; at < end;) {
        shortcuts[at] = (Shortcut){.skipped_ops = 1, .duration_ns = -scratch->now_ns};
        at = run_to_quiet_point(scratch, ops, at, end);
        if (scratch->now_ns > LIMIT_TIME_NS || !rank_is_quiet(scratch))
            break;
        last_quiet = at;
        last_quiet_ns = scratch->now_ns;
    }
    for (uint32_t i = first; i < MIN(end + 1, op_count); i++) {
        bool starts = shortcuts[i].skipped_ops > 0 && i < last_quiet;
        shortcuts[i].skipped_ops = starts ? last_quiet - i : 0;
        shortcuts[i].duration_ns += last_quiet_ns;
    }
    return end;
}

Shortcut *shortcuts_find(Rank *scratch, const Op *ops, uint32_t op_count)
{
    Shortcut *shortcuts = g_new0(Shortcut, op_count);
    scratch->weight = 0;
    for (uint32_t first = 0; first < op_count; first++)
        if (op_is_local(&ops[first]))
            first = find_in_stretch(scratch, ops, first, op_count, shortcuts);
    return shortcuts;
}

int64_t shortcut_time_ns(Rank *scratch, const Op *ops, uint32_t op_count)
{
    reset(scratch);
    scratch->weight = 0;
    rank_run(scratch, ops, ops + op_count, false);
    return scratch->now_ns;
}

void shortcuts_settle(Rank *scratch, const Op *ops, uint32_t op_count, const Shortcut *shortcuts)
{
    for (uint32_t i = 0; i < op_count;) {
        if (shortcuts[i].taken == 0) {
            i++;
            continue;
        }
        /* Every jump that starts from here on lands at the same point. */
        reset(scratch);
        scratch->weight = 0;
        for (uint32_t end = i + shortcuts[i].skipped_ops; i < end;) {
            uint32_t first = i++;
            while (i < end && shortcuts[i].taken == 0)
                i++;
            scratch->weight += shortcuts[first].taken;
            rank_run(scratch, ops + first, ops + i, false);
        }
    }
}
