/*
 * A pair can win, lose and win again, so one bisection is not enough. Between two cuts, though,
 * every time is a straight line and no polygon's edge is crossed, so each pair wins at most once.
 */
#include "comm/tuner_ranges.h"

#include "base/order.h"

typedef struct {
    const Tuner *tuner;
    const NcclTable *table;
    RangesView view;
} Question;

static Pair pair_at(const Question *question, uint64_t bytes)
{
    if (question->view == RANGES_ANSWERED)
        return tuner_answer(question->tuner, question->table, bytes);
    const NcclEntry *entry = tuner_resolve(question->tuner, question->table, bytes);
    return entry ? entry->pair : PAIR_NONE;
}

static int compare_sizes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return ORDER(left, right);
}

/* Each cut and the sizes beside it, in order: a choice may hold for one size alone. */
static GArray *sizes_to_probe(const Question *question, uint64_t max_bytes)
{
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint64_t power = 1; power > 0 && power <= max_bytes; power *= 2)
        g_array_append_val(cuts, power);
    uint64_t plateau_bytes = nccl_table_plateau_bytes(question->table);
    g_array_append_val(cuts, plateau_bytes);
    aws_regions_add_cuts(&question->tuner->regions, question->table, cuts);
    aws_model_add_cuts(cuts);

    GArray *probes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < cuts->len; i++) {
        uint64_t cut = MAX(g_array_index(cuts, uint64_t, i), 1);
        for (uint64_t bytes = cut - 1; bytes <= cut + 1 && bytes < max_bytes; bytes++)
            g_array_append_val(probes, bytes);
    }
    g_array_append_val(probes, max_bytes);
    g_array_sort(probes, compare_sizes);
    return probes;
}

/* The first size up to `last` at which the range's pair loses, given that it loses at `last`. */
static uint64_t first_change(const Question *question, const SizeRange *range, uint64_t last)
{
    uint64_t same = range->max_bytes;
    while (last - same > 1) {
        uint64_t middle = same + (last - same) / 2;
        if (pair_equal(pair_at(question, middle), range->pair))
            same = middle;
        else
            last = middle;
    }
    return last;
}

GArray *tuner_ranges(const Tuner *tuner, const NcclTable *table, RangesView view,
                     uint64_t min_bytes, uint64_t max_bytes)
{
    const Question question = {tuner, table, view};
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(SizeRange));
    g_autoptr(GArray) probes = sizes_to_probe(&question, max_bytes);
    SizeRange open = {min_bytes, min_bytes, pair_at(&question, min_bytes)};
    for (guint i = 0; i < probes->len; i++) {
        uint64_t probe = g_array_index(probes, uint64_t, i);
        if (probe <= open.max_bytes)
            continue;
        Pair there = pair_at(&question, probe);
        while (!pair_equal(open.pair, there)) {
            uint64_t change = first_change(&question, &open, probe);
            open.max_bytes = change - 1;
            g_array_append_val(ranges, open);
            open = (SizeRange){change, change, pair_at(&question, change)};
        }
        open.max_bytes = probe;
    }
    g_array_append_val(ranges, open);
    return ranges;
}
