#include "engine/engine.h"
#include "engine/queue.h"
#include "support/expect.h"

/* Each rank runs the routine of its own number, once. */
static bool run_once(void *script, uint32_t rank, uint32_t *routine)
{
    bool *has_run = script;
    *routine = rank;
    if (has_run[rank])
        return false;
    return has_run[rank] = true;
}

typedef struct {
    Tally tallies[4];
    int64_t idle_ns[2];
    int64_t end_ns;
} Times;

/* Rank 0 runs the first `split` ops, and rank 1 the rest. Channel 0 leads to rank 1. */
static Times run(const Op *ops, uint32_t count, uint32_t split, double most_loss)
{
    Times times = {0};
    EngineJob job = {
        .rank_count = 2,
        .ops = ops,
        .routines = (Span[]){{0, split}, {split, count - split}},
        .routine_count = 2,
        .channels = &(Channel){.receiver = 1, .account = 3},
        .channel_count = 1,
        .next_routine = run_once,
        .script = (bool[2]){false},
        .most_loss = most_loss,
    };
    EngineOutcome outcome = {times.tallies, times.idle_ns};
    expect(engine_run(&job, NULL, &outcome, NULL));
    times.end_ns = outcome.end_ns;
    return times;
}

/* Its account is its stream. */
static Op transfer(uint8_t stream, uint8_t link, int64_t latency_ns, int64_t work_ns)
{
    return (Op){work_ns,
                latency_ns,
                .account = stream,
                .channel = NO_CHANNEL,
                .kind = OP_TRANSFER,
                .stream = stream,
                .link = link,
                .footprint = {FOOTPRINT_PARTS}};
}

static Op compute(int64_t work_ns)
{
    return (Op){.kind = OP_COMPUTE, .work_ns = work_ns, .account = 2};
}

static const Op drain = {.kind = OP_DRAIN, .streams = 3};

Test(engine, equal_transfers_on_one_link_each_take_twice_as_long)
{
    Times times = run((Op[]){transfer(0, 0, 0, 1000), transfer(1, 0, 0, 1000), drain}, 3, 3, 0);
    expect_equal(times.tallies[0].comm_ns, 2000);
    expect_equal(times.tallies[1].comm_ns, 2000);
    expect_equal(times.end_ns, 2000);
}

Test(engine, transfers_on_different_links_do_not_slow_each_other)
{
    Times times = run((Op[]){transfer(0, 0, 0, 1000), transfer(1, 1, 0, 1000), drain}, 3, 3, 0);
    expect_equal(times.tallies[0].comm_ns, 1000);
    expect_equal(times.tallies[1].comm_ns, 1000);
}

Test(engine, a_late_transfer_shares_only_while_both_run)
{
    /* 400 alone; the short one's 100 then take 200; 500 are left. */
    Times times =
        run((Op[]){transfer(0, 0, 0, 1000), compute(400), transfer(1, 0, 0, 100), drain}, 4, 4, 0);
    expect_equal(times.tallies[1].comm_ns, 200);
    expect_equal(times.tallies[0].comm_ns, 1100);
    expect_equal(times.tallies[0].exposed_ns, 700);
    expect_equal(times.tallies[1].exposed_ns, 0);
}

Test(engine, a_transfer_that_is_waited_for_delays_a_longer_one_by_its_work)
{
    const Op wait = {.kind = OP_DRAIN, .streams = 1U << 1};
    Times times =
        run((Op[]){transfer(0, 0, 0, 1000), transfer(1, 0, 50, 100), wait, drain}, 4, 4, 0);
    expect_equal(times.tallies[1].comm_ns, 50 + 2 * 100);
    expect_equal(times.tallies[1].exposed_ns, 50 + 2 * 100);
    expect_equal(times.end_ns, 1000 + 100);
}

Test(engine, latency_is_not_shared)
{
    Times times = run((Op[]){transfer(0, 0, 500, 100), transfer(1, 0, 500, 100), drain}, 3, 3, 0);
    expect_equal(times.end_ns, 700);
}

Test(engine, a_stream_runs_its_transfers_in_order)
{
    Op ops[22] = {[20] = {.kind = OP_WAIT, .count = 15}, [21] = compute(1)};
    for (size_t i = 0; i < 20; i++)
        ops[i] = transfer(0, 0, 10, 90);
    Times times = run(ops, 22, 22, 0);
    expect_equal(times.tallies[0].exposed_ns, 5 * 100);
    expect_equal(times.tallies[0].comm_ns, 20 * 100);
}

Test(engine, compute_beside_a_transfer_loses_its_share)
{
    Times times = run((Op[]){transfer(0, 0, 0, 1000), compute(2000)}, 2, 2, 0.25);
    expect_near(times.tallies[2].compute_ns, 2000 + 0.25 * 1000, 1);
}

/* With a fifth of the SMs and half of the HBM bandwidth. */
static Op heavy_transfer(uint8_t stream, uint8_t link, int64_t latency_ns, int64_t work_ns)
{
    Op op = transfer(stream, link, latency_ns, work_ns);
    op.footprint = (Footprint){FOOTPRINT_PARTS / 5, FOOTPRINT_PARTS / 2};
    return op;
}

Test(engine, compute_keeps_the_sms_and_the_hbm_that_a_transfer_leaves)
{
    Times times = run((Op[]){heavy_transfer(0, 0, 300, 1000), compute(2000)}, 2, 2, 0.9);
    expect_near(times.tallies[0].slowed_ns, (1 - 0.8 * 0.5) * 1000, 1);
    expect_equal(times.tallies[2].compute_ns, 2000 + times.tallies[0].slowed_ns);
}

Test(engine, transfers_that_share_a_link_keep_their_sms_but_halve_their_hbm_traffic)
{
    const Op ops[] = {heavy_transfer(0, 0, 0, 1000), heavy_transfer(1, 0, 0, 1000), compute(2000)};
    Times times = run(ops, 3, 3, 0.9);
    expect_near(times.tallies[0].slowed_ns, (1 - 0.6 * 0.5) * 2000 / 2, 1);
    expect_equal(times.tallies[2].compute_ns,
                 2000 + times.tallies[0].slowed_ns + times.tallies[1].slowed_ns);
}

Test(engine, a_transfer_slows_nothing_once_compute_has_ended)
{
    Times times = run((Op[]){heavy_transfer(0, 0, 0, 9000), compute(400), drain}, 3, 3, 0.9);
    expect_near(times.tallies[0].slowed_ns, 400 / (0.8 * 0.5) - 400, 1);
    expect_equal(times.end_ns, 9000);
}

Test(engine, a_receiver_idles_until_the_data_is_ready_and_is_then_exposed)
{
    Op send = transfer(0, 0, 0, 300);
    send.channel = 0;
    Times times =
        run((Op[]){compute(1000), send, drain, {.kind = OP_RECEIVE}, compute(50)}, 5, 3, 0);
    expect_equal(times.idle_ns[1], 1000);
    expect_equal(times.tallies[3].exposed_ns, 300);
    expect_equal(times.idle_ns[0], 50);
    expect_equal(times.end_ns, 1350);
}

Test(engine, a_barrier_waits_for_the_last_rank)
{
    const Op barrier = {.kind = OP_BARRIER};
    Times times = run((Op[]){compute(100), barrier, compute(7), compute(900), barrier}, 5, 3, 0);
    expect_equal(times.idle_ns[0], 800);
    expect_equal(times.end_ns, 907);
}

Test(queue, orders_by_time_and_then_by_scheduling)
{
    enum { RANKS = 200 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    EventQueue *queue = event_queue_new(RANKS);
    int64_t order[RANKS];
    for (int64_t turn = 0; turn < 5 * RANKS; turn++) {
        uint32_t rank = (uint32_t)(turn < RANKS ? turn : g_rand_int_range(random, 0, RANKS));
        int64_t time_ns = g_rand_int_range(random, 0, 20);
        event_queue_schedule(queue, rank, time_ns);
        order[rank] = time_ns * 5 * RANKS + turn;
    }
    int64_t last = -1;
    for (size_t i = 0; i < RANKS; i++) {
        uint32_t rank = event_queue_next_rank(queue);
        int64_t next = order[rank];
        event_queue_schedule(queue, rank, NEVER_NS);
        expect(next > last);
        last = next;
    }
    expect_equal(event_queue_next_ns(queue), NEVER_NS);
    event_queue_free(queue);
}
