#include "support/expect.h"
#include "support/simulate.h"

#define EMBEDDING "embedding_layer -1 0 NONE 0 0 NONE 0 0 NONE 0 0\n"

/* Equal stages and free transfers, for which the literature has closed forms. */
static void check_closed_form(const char *schedule, bool has_chunks)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int round = 0; round < 150; round++) {
        int p = g_rand_int_range(random, has_chunks ? 2 : 1, 13);
        int v = has_chunks ? g_rand_int_range(random, 1, 6) : 1;
        int m = has_chunks ? p * g_rand_int_range(random, 1, 5) : g_rand_int_range(random, 1, 40);
        int64_t phase_ns[PHASE_COUNT];
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            phase_ns[phase] = g_rand_int_range(random, 1, 1000000);
        g_autoptr(GString) block = g_string_new(EMBEDDING);
        for (int layer = 0; layer < v; layer++)
            g_string_append_printf(block, "layer%d -1 %d NONE 0 %d NONE 0 %d NONE 0 0\n", layer,
                                   (int)phase_ns[0], (int)phase_ns[1], (int)phase_ns[2]);
        g_autofree char *keys = g_strdup_printf("pp: %d vpp: %d ga: %d pp_comm: 0", p, v, m);
        g_autofree char *text = workload_text(keys, "", block->str, (unsigned)m, "");
        g_autofree char *flags = g_strdup_printf("schedule=%s", schedule);
        int64_t chunk_ns = phase_ns[0] + phase_ns[1] + phase_ns[2];
        expect_equal(step_ns_of(text, flags), (m * v + p - 1) * chunk_ns);
    }
}

Test(schedules, gpipe_meets_its_closed_form)
{
    check_closed_form("gpipe", false);
}

Test(schedules, one_f_one_b_meets_its_closed_form)
{
    check_closed_form("1f1b", false);
}

Test(schedules, interleaved_meets_its_closed_form)
{
    check_closed_form("interleaved", true);
}

static char *order_of(ScheduleId id, Pipeline pipeline, uint32_t stage)
{
    GString *order = g_string_new(NULL);
    g_auto(PassCursor) cursor = pass_cursor_start(schedules[id], &pipeline, stage);
    for (Pass pass; pass_cursor_next(&cursor, &pass);)
        g_string_append_printf(order, "%c%u%c", "FBIW"[pass.kind], pass.chunk,
                               pass.joins_next ? '&' : ' ');
    return g_string_free(order, FALSE);
}

Test(schedules, take_their_passes_in_the_published_order)
{
    g_autofree char *gpipe = order_of(SCHEDULE_GPIPE, (Pipeline){3, 1, 3}, 2);
    expect_text(gpipe, "F0 F0 F0 B0 B0 B0 ");
    g_autofree char *one_f_one_b = order_of(SCHEDULE_1F1B, (Pipeline){3, 1, 4}, 1);
    expect_text(one_f_one_b, "F0 F0 B0 F0 B0 F0 B0 B0 ");
    g_autofree char *interleaved = order_of(SCHEDULE_INTERLEAVED, (Pipeline){2, 2, 4}, 1);
    expect_text(interleaved, "F0 F0 F1 B1 F1 B1 F0 B0 F0 B0 F1 B1 F1 B1 B0 B0 ");
}

#define LAYER "layer -1 1000 NONE 0 1000 NONE 0 1000 NONE 0 0\n"

Test(schedules, a_send_is_exposed_on_the_stage_that_waits_for_it)
{
    /* One micro-batch through two stages, with two sends of 500 ns. */
    g_autofree char *text = workload_text("pp: 2 vpp: 1 pp_comm: 500", "", LAYER, 1, "");
    g_autoptr(Simulation) blocking = simulate(text, "busbw=1");
    expect_equal(blocking->result->step_ns, 2 * 3000 + 2 * 500);
    const int64_t *first = blocking->result->stages[0].breakdown.share_ns;
    expect_equal(first[SHARE_EXPOSED + TRAFFIC_PP], 2 * 500);
    expect_equal(first[SHARE_BUBBLE], 3000);
    g_autoptr(Simulation) overlapped = simulate(text, "busbw=1 overlap=pp");
    expect_equal(overlapped->result->stages[0].breakdown.share_ns[SHARE_EXPOSED + TRAFFIC_PP], 500);
}

Test(schedules, pp_overlap_hides_all_sends_but_those_that_fill_the_pipeline)
{
    g_autofree char *text =
        workload_text("pp: 2 vpp: 1 ga: 4 pp_comm: 500", "", EMBEDDING LAYER, 4, "");
    expect_equal(step_ns_of(text, "busbw=1 schedule=gpipe overlap=pp"), 5 * 3000 + 2 * 500);
    /* Without it every pass of a sender is 500 ns longer, and the receiver keeps that pace. */
    expect_equal(step_ns_of(text, "busbw=1 schedule=gpipe overlap=none"), 5 * 3000 + 8 * 500);
}

Test(schedules, interleaving_gives_way_to_1f1b_unless_it_was_asked_for)
{
    g_autofree char *text =
        workload_text("pp: 2 vpp: 2 ga: 3 pp_comm: 0", "", EMBEDDING LAYER LAYER, 3, "");
    g_autoptr(Simulation) unasked = simulate(text, "");
    expect_equal(unasked->result->step_ns, (3 + 1) * 6000);
    expect_contains(unasked->notes, "1F1B is used");
    g_autoptr(Simulation) asked = simulate(text, "schedule=interleaved");
    expect_contains(asked->error->message, "w.txt:1: the interleaved schedule cannot run");
}
