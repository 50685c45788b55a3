#include "comm/tuner_ranges.h"
#include "reference.h"
#include "support/expect.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static NcclTable with_every_pair(CollectiveKind kind, uint32_t nodes, uint32_t ranks)
{
    NcclTable table = {{.ranks = ranks, .nodes = nodes, .pipe_ops = 1}, kind};
    for (Algorithm algorithm = ALGORITHM_TREE; algorithm < ALGORITHM_COUNT; algorithm++)
        for (Protocol protocol = algorithm <= ALGORITHM_RING ? PROTOCOL_LL : PROTOCOL_SIMPLE;
             protocol < PROTOCOL_COUNT; protocol++)
            table.entries[table.entry_count++] = (NcclEntry){{algorithm, protocol}, 1, 1};
    return table;
}

static Tuner tuner_of(TunerKind kind, const char *product)
{
    Tuner tuner;
    tuner_init(&tuner, kind, product);
    return tuner;
}

/* Every size of the row but those near its bounds has the row's pair. */
static void check_row(ReferenceRow row, const Tuner *tuner, bool is_model)
{
    NcclTable table = with_every_pair(reference_kind(row), (uint32_t)reference_whole(row, "nodes"),
                                      (uint32_t)reference_whole(row, "ranks"));
    uint64_t least = reference_whole(row, "min_bytes");
    uint64_t most = reference_whole(row, "max_bytes");
    least = is_model ? MAX(least + least / 1000, 1025) : least + 16;
    most -= is_model ? most / 1000 : MIN(most, 16);
    if (least > most)
        return;
    g_autoptr(GArray) ranges = tuner_ranges(tuner, &table, RANGES_ANSWERED, least, most);
    for (guint i = 0; i < ranges->len; i++) {
        SizeRange range = g_array_index(ranges, SizeRange, i);
        /* The table was sampled 1/64 apart, so it may lack a narrower range. */
        bool is_narrow = i > 0 && i + 1 < ranges->len &&
                         range.max_bytes - range.min_bytes < range.min_bytes / 64;
        reference_expect(row, is_narrow || pair_equal(range.pair, reference_pair(row)), "the pair");
    }
}

Test(aws_tuner, answers_as_the_plugin_does)
{
    g_autoptr(Table) table = reference_load("ofi-reference.csv");
    Tuner tuner = {0};
    for (ReferenceRow row = {table}; row.index < table_row_count(table); row.index++) {
        bool is_model = g_str_equal(reference_text(row, "tuner"), "model");
        bool is_old = g_str_equal(reference_text(row, "version"), "2024-12");
        TunerKind kind = is_model ? TUNER_AWS_MODEL : is_old ? TUNER_AWS_2024_12 : TUNER_AWS;
        g_autofree char *product = g_strconcat(reference_text(row, "platform"), ".48xlarge", NULL);
        if (kind != tuner.kind || !g_str_equal(product, tuner.product))
            tuner = tuner_of(kind, product);
        check_row(row, &tuner, is_model);
    }
}

Test(aws_tuner, keeps_the_plugins_gap_of_one_size)
{
    Tuner tuner = tuner_of(TUNER_AWS, "p5en.48xlarge");
    NcclTable table = with_every_pair(COLLECTIVE_ALL_REDUCE, 64, 64);
    g_autoptr(GArray) ranges = tuner_ranges(&tuner, &table, RANGES_ANSWERED, 31 * MIB, 33 * MIB);
    expect_equal(ranges->len, 3);
    SizeRange gap = g_array_index(ranges, SizeRange, 1);
    expect_equal(gap.min_bytes, 32 * MIB);
    expect_equal(gap.max_bytes, 32 * MIB);
    expect(pair_equal(gap.pair, PAIR_NONE));
}

static bool defers(const char *product, CollectiveKind kind, uint32_t nodes, uint32_t ranks)
{
    Tuner tuner = tuner_of(TUNER_AWS, product);
    NcclTable table = with_every_pair(kind, nodes, ranks);
    return pair_equal(tuner_answer(&tuner, &table, 100 * MIB), PAIR_NONE);
}

Test(aws_tuner, defers_outside_what_it_covers)
{
    expect(!defers("p5.48xlarge", COLLECTIVE_ALL_REDUCE, 4, 32));
    expect(!defers("p5e.48xlarge", COLLECTIVE_ALL_REDUCE, 4, 32));
    expect(defers("p5.48xlarge", COLLECTIVE_ALL_REDUCE, 2, 16));
    expect(defers("p5.48xlarge", COLLECTIVE_ALL_REDUCE, 4, 16));
    expect(defers("p5.48xlarge", COLLECTIVE_BROADCAST, 4, 32));
    expect(defers("p4d.24xlarge", COLLECTIVE_ALL_REDUCE, 4, 32));
}

Test(aws_tuner, nccl_chooses_where_the_model_forces_an_unusable_pair)
{
    Tuner tuner = tuner_of(TUNER_AWS_MODEL, "p5.48xlarge");
    NcclTable table = with_every_pair(COLLECTIVE_ALL_REDUCE, 16, 128);
    expect_equal(tuner_resolve(&tuner, &table, 4 * GIB)->pair.algorithm, ALGORITHM_NVLS_TREE);
    table.entry_count = 1;
    expect_equal(tuner_answer(&tuner, &table, 4 * GIB).algorithm, ALGORITHM_NVLS_TREE);
    expect_equal(tuner_resolve(&tuner, &table, 4 * GIB)->pair.algorithm, ALGORITHM_TREE);
}
