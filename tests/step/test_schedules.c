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

static char *layers_text(int p, int m, int layers, const int *phase_ns)
{
    g_autoptr(GString) block = g_string_new(EMBEDDING);
    for (int layer = 0; layer < layers; layer++)
        g_string_append_printf(block, "layer%d -1 %d NONE 0 %d NONE 0 %d NONE 0 0\n", layer,
                               phase_ns[0], phase_ns[1], phase_ns[2]);
    g_autofree char *keys = g_strdup_printf("pp: %d vpp: 1 ga: %d pp_comm: 0", p, m);
    return workload_text(keys, "", block->str, (unsigned)m, "");
}

Test(schedules, zero_bubble_meets_its_closed_form)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (int round = 0; round < 200; round++) {
        int p = g_rand_int_range(random, 1, 17);
        int m = p + g_rand_int_range(random, 0, 30);
        int w = g_rand_int_range(random, 1, 1000000);
        int f = w + g_rand_int_range(random, 0, 2) * g_rand_int_range(random, 0, 1000000);
        int i = w + g_rand_int_range(random, 0, 2) * g_rand_int_range(random, 0, 1000000);
        g_autofree char *text = layers_text(p, m, 1, (const int[]){f, i, w});
        expect_equal(step_ns_of(text, "schedule=zero-bubble"),
                     (int64_t)m * (f + i + w) + (int64_t)(p - 1) * (f + i - w));
    }
}

Test(schedules, dualpipe_v_meets_its_closed_form)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (int round = 0; round < 200; round++) {
        int p = g_rand_int_range(random, 1, 17);
        int m = 2 * p + g_rand_int_range(random, 0, 30);
        int f = g_rand_int_range(random, 1, 1000000);
        g_autofree char *text = layers_text(p, m, 2, (const int[]){f, f, f});
        expect_equal(step_ns_of(text, "schedule=dualpipe-v"), ((int64_t)m * 6 + p - 1) * f);
    }
}

Test(schedules, dualpipe_v_needs_two_chunks_and_two_micro_batches_a_stage)
{
    g_autofree char *text = layers_text(4, 7, 4, (const int[]){1, 1, 1});
    g_autoptr(Simulation) few = simulate(text, "schedule=dualpipe-v");
    expect_contains(few->error->message, "has 7; expected 8 or more");
    g_autoptr(Simulation) chunks = simulate(text, "schedule=dualpipe-v vpp=4");
    expect_contains(chunks->error->message, "not 4; expected --vpp 2");
}

Test(schedules, dualpipe_v_has_both_ends_of_the_model_on_the_first_stage)
{
    g_autoptr(Simulation) simulation = simulate(
        NULL, "model=gpt3-175b gpus=32 tp=8 pp=4 global-batch=8 seq=2048 schedule=dualpipe-v");
    expect(find_line(simulation->result, 0, "embedding_layer") != NULL);
    expect(find_line(simulation->result, 0, "final_column") != NULL);
    expect(find_line(simulation->result, 3, "final_column") == NULL);
    /* So the tied embedding is one table, with nothing to exchange. */
    expect(find_line(simulation->result, 0, "embedding_grads") == NULL);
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
    g_autofree char *zero_bubble = order_of(SCHEDULE_ZERO_BUBBLE, (Pipeline){3, 1, 4}, 1);
    expect_text(zero_bubble, "F0 F0 I0 F0 I0 W0 F0 I0 W0 I0 W0 W0 ");
    g_autofree char *top = order_of(SCHEDULE_DUALPIPE_V, (Pipeline){2, 2, 4, true}, 0);
    expect_text(top, "F0 F0 F0 F1 I1 W1 F1 F0&B1 F1&B0 B1 F1&B0 B1 I0 W0 I0 W0 ");
    g_autofree char *turn = order_of(SCHEDULE_DUALPIPE_V, (Pipeline){2, 2, 4, true}, 1);
    expect_text(turn, "F0 F1 F0 F1 F0&B1 F1&B0 F0&B1 F1&B0 B1 B0 I1 I0 W1 W0 ");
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

/* On a stage with neither embedding nor head, in micro-batches of the whole stage. */
static double batches_held(const char *schedule, uint32_t stage)
{
    const char *job = "model=llama3-8b gpus=4 pp=4 seq=1024";
    g_autofree char *flags = g_strdup_printf("%s global-batch=16 schedule=%s", job, schedule);
    g_autofree char *single_flags = g_strdup_printf("%s global-batch=1", job);
    g_autoptr(Simulation) many = simulate(NULL, flags);
    g_autoptr(Simulation) single = simulate(NULL, single_flags);
    return many->outcome->memory.stages[stage].bytes[MEMORY_ACTIVATIONS] /
           single->outcome->memory.stages[stage].bytes[MEMORY_ACTIVATIONS];
}

Test(schedules, hold_the_activations_that_their_authors_state)
{
    for (uint32_t stage = 1; stage <= 2; stage++) {
        expect_near(batches_held("1f1b", stage), 4 - stage, 1e-9);
        expect_near(batches_held("zero-bubble", stage), 4, 1e-9);
        /* 2p + 1 chunks, each half a stage. */
        expect_near(batches_held("dualpipe-v", stage), 4.5, 1e-9);
    }
}
