/* Each kind of layer against closed forms, for one token. */
#include <math.h>

#include "model/layers/kind.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

#define H 4096.0
#define N 64.0 /* heads */
#define G 8.0
#define D 128.0
#define S 8192.0
#define F 2048.0
#define ATTENTION "heads = 64\nkv_heads = 8\nhead_dim = 128\n"
#define ATTENTION_WEIGHTS (2 * H * (N + G) * D)
#define ATTENTION_KEPT (2 * (N + G) * D + 2 * N)
#define WINDOW_KEYS(w) ((w) - (w) * (w) / (2 * S))

#define Q 1536.0
#define R 512.0
#define P 64.0
#define LATENT                                                                                     \
    "heads = 64\nhead_dim = 128\nq_lora_rank = 1536\nkv_lora_rank = 512\nrope_head_dim = 64\n"
#define LATENT_DOWN (H * (Q + R + P))
#define LATENT_UP (Q * N * (D + P) + R * N * 2 * D + N * D * H)
#define SPARSE LATENT "index_heads = 32\nindex_head_dim = 128\nindex_top_k = 2048\n"
#define INDEXER (Q * 32 * D + H * (D + 32))
#define SPARSE_CORE (2 * N * (2 * R + P) * WINDOW_KEYS(2048.0))
#define SPARSE_KEPT (2 * (Q + R) + N * (2 * R + P) + N * 2 * D)

#define DELTA "delta_key_heads = 16\ndelta_value_heads = 32\n"
#define DELTA_INPUT (2 * 16 * D + 2 * 32 * D + 2 * 32)
#define DELTA_CORE (32 * (6 * D * D + 2 * 64 * 5 * D))
#define V (32 * D)
#define KIMI "kda_heads = 32\n"

#define MAMBA "mamba_heads = 128\nmamba_width = 8192\n"
#define INNER 8192.0
#define STATES (8 * 128.0)
#define MAMBA_INPUT (2 * INNER + 2 * STATES + 128)
#define MAMBA_WEIGHTS (H * (MAMBA_INPUT + INNER))
#define MAMBA_SMALL ((INNER + 2 * STATES) * 5 + 3 * 128 + INNER)
#define MAMBA_CORE (2 * 128 * (STATES + INNER) + 4 * INNER * 128)

#define EXPERTS "experts = 64\ntop_k = 4\nexpert_ffn_hidden = 2048\n"

static Simulation *simulate_layer(const char *pattern, const char *keys, const char *flags)
{
    g_autofree char *model =
        g_strdup_printf("layers = 1\nhidden = 4096\nvocab = 128\n%slayer_pattern = %s\n%s",
                        strstr(keys, "gated_mlp") ? "" : "gated_mlp = yes\n", pattern, keys);
    g_autofree char *job = g_strconcat("model=m.ini seq=8192 global-batch=48 ", flags, NULL);
    scratch_write("m.ini", model);
    return simulate(NULL, job);
}

typedef struct {
    double weights;
    double flops;
    double kept;                                /* 16-bit values */
    double sent[GROUP_COUNT][COLLECTIVE_COUNT]; /* likewise, going forward */
} Totals;

/* On one rank, for each token of a whole sequence, and without the norm before it. */
static Totals totals_of(const char *pattern, const char *keys, const char *flags)
{
    g_autoptr(Simulation) simulation = simulate_layer(pattern, keys, flags);
    expect_no_error(simulation->error);
    Layer layer = simulation->plan.training.shape.list.distinct[0];
    Operators ops;
    operators_start(&ops, &simulation->plan.training, job_plan_cluster(&simulation->plan));
    layer_kinds[layer.mixer == NO_KIND ? layer.mlp : layer.mixer]->list(&ops);
    Totals sum = {0};
    for (const Operator *op = ops.list; op < ops.list + ops.count; op++) {
        sum.weights += operator_weights(op);
        sum.flops += operator_flops(op) / S;
        if (op->kind == OPERATOR_KEPT &&
            (op->kept.kind == KEPT_ALWAYS || op->kept.kind == KEPT_PRODUCT_INPUT))
            sum.kept += op->kept.values / S;
        const Work *work = &op->collective.work;
        if (op->kind == OPERATOR_COLLECTIVE && op->collective.phase == PHASE_FORWARD)
            sum.sent[work->comm.group][work->comm.kind] +=
                (double)work->comm.bytes / VALUE_BYTES / S;
    }
    return sum;
}

static const struct {
    const char *pattern;
    const char *keys;
    double matrices; /* weights that each token is multiplied by */
    double other_weights;
    double core_flops;
    double kept;
} forms[] = {
    {"A/-", ATTENTION, ATTENTION_WEIGHTS, 0, 4 * N *D *S / 2, ATTENTION_KEPT},
    {"W/-", ATTENTION "window = 1024", ATTENTION_WEIGHTS, 0, 4 * N *D *WINDOW_KEYS(1024.0),
     ATTENTION_KEPT},
    {"W/-", ATTENTION "window = 9999", ATTENTION_WEIGHTS, 0, 4 * N *D *S / 2, ATTENTION_KEPT},
    {"C/-", ATTENTION "attention_chunk = 1024", ATTENTION_WEIGHTS, 0, 4 * N *D * 512,
     ATTENTION_KEPT},
    {"A/-", ATTENTION "attention_gate = yes\nattention_sinks = yes", ATTENTION_WEIGHTS + H *N *D, N,
     4 * N *D *S / 2, ATTENTION_KEPT + 2 * N *D},
    {"A/-", ATTENTION "qk_norm = yes\nqkv_bias = yes", ATTENTION_WEIGHTS, 2 * D + (N + 2 * G) * D,
     4 * N *D *S / 2, ATTENTION_KEPT + (N + G) * D},
    {"A/-", ATTENTION "qk_norm = yes\nqk_norm_kind = all-heads", ATTENTION_WEIGHTS, (N + G) * D,
     4 * N *D *S / 2, ATTENTION_KEPT + (N + G) * D},
    {"A/-", ATTENTION "v_head_dim = 64", H *(N + G) * (D + 64), 0, 2 * N *(D + 64) * S / 2,
     (N + G) * (D + 64) + 2 * N},
    {"L/-", LATENT, LATENT_DOWN + LATENT_UP, Q + R, 2 * N *(2 * D + P) * S / 2,
     2 * (Q + R) + 2 * N *(2 * D + P)},
    {"I/-", SPARSE, LATENT_DOWN + LATENT_UP + INDEXER, Q + R + 2 * D,
     SPARSE_CORE + 2 * 32 * D *S / 2, SPARSE_KEPT + 2 * 2048},
    {"R/-", SPARSE, LATENT_DOWN + LATENT_UP, Q + R, SPARSE_CORE, SPARSE_KEPT},
    {"G/-", DELTA, H *(DELTA_INPUT + V), (2 * 16 * D + V) * 4 + 2 * 32 + D, DELTA_CORE,
     DELTA_INPUT + 2 * 16 * D + 2 * V + 3 * V + 64 * 32},
    {"K/-", KIMI, 4 * H *V + 2 * (H * D + D * V) + H * 32, 3 * V * 4 + V + 32 + D, DELTA_CORE,
     10 * V + 2 * 64 * 32},
    {"M/-", MAMBA, MAMBA_WEIGHTS, MAMBA_SMALL, MAMBA_CORE, MAMBA_INPUT + 3 * INNER},
    {"P/-", MAMBA ATTENTION, MAMBA_WEIGHTS + ATTENTION_WEIGHTS, MAMBA_SMALL,
     MAMBA_CORE + 4 * N *D *S / 2, MAMBA_INPUT + 3 * INNER + ATTENTION_KEPT},
    {"-/D", "ffn_hidden = 2048", 3 * H *F, 0, 0, 3 * F},
    {"-/D", "ffn_hidden = 2048\ngated_mlp = no", 2 * H *F, 0, 0, 2 * F},
    {"-/E", EXPERTS, H * 64 + 4 * 3 * H *F, 60 * 3 * H *F, 0, 4 * (H + 3 * F) + 2 * 64},
    {"-/S", EXPERTS "shared_ffn_hidden = 2048", H * 64 + 5 * 3 * H *F, 60 * 3 * H *F, 0,
     4 * (H + 3 * F) + 2 * 64 + 3 * F},
    {"-/E", EXPERTS "expert_latent = 512", H *(64 + 2 * 512) + 4 * 3 * 512 * F, 60 * 3 * 512 * F, 0,
     4 * (512 + 3 * F) + 2 * 64 + 512},
};

Test(layers, weights_flops_and_kept_values_have_their_closed_forms)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *name = g_strconcat(forms[i].pattern, " ", forms[i].keys, NULL);
        Totals totals = totals_of(forms[i].pattern, forms[i].keys, "gpus=1");
        expect_near_at(name, totals.weights, forms[i].matrices + forms[i].other_weights, 0);
        expect_near_at(name, totals.flops, 2 * forms[i].matrices + forms[i].core_flops, 1);
        /* A float for each head, or for each expert, is too little to be listed. */
        expect_near_at(name, totals.kept / forms[i].kept, 1, 0.011);
    }
}

Test(layers, tp_halves_the_work_between_a_gather_and_a_scatter)
{
    static const char *const cases[][2] = {{"A/-", ATTENTION},
                                           {"W/-", ATTENTION "window = 9"},
                                           {"G/-", DELTA},
                                           {"M/-", MAMBA},
                                           {"-/D", "ffn_hidden = 2048"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Totals whole = totals_of(cases[i][0], cases[i][1], "gpus=1");
        Totals half = totals_of(cases[i][0], cases[i][1], "tp=2");
        expect_near_at(cases[i][0], half.flops, whole.flops / 2, 1);
        expect_near_at(cases[i][0], half.kept, whole.kept / 2, 0);
        expect_near_at(cases[i][0], half.sent[GROUP_TP][COLLECTIVE_ALL_GATHER], H, 0);
        expect_near_at(cases[i][0], half.sent[GROUP_TP][COLLECTIVE_REDUCE_SCATTER], H, 0);
    }
}

Test(layers, tp_copies_the_narrow_matrices_and_the_indexer)
{
    expect_near(totals_of("L/-", LATENT, "tp=2").weights, LATENT_DOWN + Q + R + LATENT_UP / 2, 0);
    expect_near(totals_of("I/-", SPARSE, "tp=2").flops - totals_of("R/-", SPARSE, "tp=2").flops,
                2 * INDEXER + 32 * D * S, 1);
    Totals wide = totals_of("A/-", ATTENTION "qk_norm = yes\nqk_norm_kind = all-heads", "tp=2");
    expect(wide.sent[GROUP_TP][COLLECTIVE_ALL_REDUCE] > 0);
}

Test(layers, each_kind_has_its_own_exchange_under_cp_and_ep)
{
    static const struct {
        const char *pattern;
        const char *keys;
        const char *flags;
        double gathered;
        double exchanged;
        const char *note;
    } cases[] = {
        {"A/-", ATTENTION, "cp=2", 2 * G * D, 0, ""},
        {"A/-", ATTENTION, "cp=2 cp-comm=alltoall", 0, (N + G) * D, ""},
        {"W/-", ATTENTION "window = 9", "cp=2", 2 * G * D, 0, "those layers use allgather"},
        {"A/-", ATTENTION "attention_sinks = yes", "cp=2", 0, (N + G) * D,
         "those layers use alltoall"},
        {"L/-", LATENT, "cp=2", N * (2 * D + P), 0, ""},
        {"I/-", SPARSE, "cp=2", R + P + D, 0, "so it uses allgather"},
        {"G/-", DELTA, "cp=2", 0, (DELTA_INPUT + V) / 2, ""},
        {"M/-", MAMBA, "cp=2", 0, (MAMBA_INPUT + INNER) / 2, ""},
        {"M/-", MAMBA, "cp=16", 0, (MAMBA_INPUT + 2 * STATES + INNER) / 16, ""},
        {"-/D", "ffn_hidden = 2048", "cp=2", 0, 0, ""},
        {"-/E", EXPERTS, "ep=2 ep-comm=alltoall", 0, 2 * 4 * H, ""},
        {"-/E", EXPERTS "expert_latent = 512", "ep=2 ep-comm=alltoall", 0, 2 * 4 * 512, ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Totals totals = totals_of(cases[i].pattern, cases[i].keys, cases[i].flags);
        const double *sent = totals.sent[cases[i].flags[0] == 'c' ? GROUP_CP : GROUP_EP];
        expect_near_at(cases[i].keys, sent[COLLECTIVE_ALL_GATHER], cases[i].gathered, 0);
        expect_near_at(cases[i].keys, sent[COLLECTIVE_ALLTOALL], cases[i].exchanged, 0);
        g_autoptr(Simulation) simulation =
            simulate_layer(cases[i].pattern, cases[i].keys, cases[i].flags);
        expect_contains(simulation->notes, cases[i].note);
    }
}

Test(layers, each_kind_has_its_own_rules)
{
    static const char *const cases[][4] = {
        {"W/-", ATTENTION "window = 9\nwindow_kv_heads = 2\nattention_sinks = yes", "cp=4",
         "CP splits under sinks, 2"},
        {"A/-", ATTENTION "attention_sinks = yes", "tp=4 cp=4", "CP splits under sinks, 2"},
        {"G/-", DELTA, "tp=32", "DeltaNet's key heads, 16"},
        {"G/-", DELTA, "tp=8 cp=4", "DeltaNet's heads on a TP rank, 2"},
        {"K/-", KIMI, "tp=8 cp=8", "linear attention's heads on a TP rank, 4"},
        {"M/-", MAMBA "mamba_groups = 1", "tp=2", "Mamba's groups, 1"},
        {"M/-", MAMBA, "tp=8 cp=32", "Mamba's heads on a TP rank, 16"},
        {"-/E", EXPERTS, "ep=3", "the experts, 64"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Simulation) simulation = simulate_layer(cases[i][0], cases[i][1], cases[i][2]);
        expect_contains(simulation->error ? simulation->error->message : "", cases[i][3]);
    }
}

/* The share of the all-to-all that a fused dispatch saves, on 8 nodes of one GPU. */
static double saved_share_of(const char *keys)
{
    g_autoptr(Simulation) simulation =
        simulate_layer("-/E", keys, "gpus=8 gpus-per-node=1 ep=8 ep-comm=deepep");
    expect_no_error(simulation->error);
    Operators ops;
    operators_start(&ops, &simulation->plan.training, job_plan_cluster(&simulation->plan));
    experts_kind.list(&ops);
    const Operator *op = ops.list;
    while (op->kind != OPERATOR_COLLECTIVE)
        op++;
    return op->collective.work.saved_share;
}

Test(layers, a_limit_on_groups_caps_the_nodes_that_a_token_reaches)
{
    /* Four draws hit n(1 - (1 - 1/n)^4) of n nodes. */
    double open = saved_share_of(EXPERTS "expert_groups = 8\ntop_groups = 8");
    double limited = saved_share_of(EXPERTS "expert_groups = 8\ntop_groups = 2");
    expect_near(saved_share_of(EXPERTS), open, 0);
    expect_near(limited - open, (8 * (1 - pow(7 / 8.0, 4)) - 2 * (1 - pow(0.5, 4))) / 4, 1e-6);
}

/* Going forward, for each token. */
static double pointwise_values_of(const char *flags)
{
    g_autoptr(Simulation) simulation = simulate_layer("-/E", EXPERTS, flags);
    expect_no_error(simulation->error);
    Operators ops;
    operators_start(&ops, &simulation->plan.training, job_plan_cluster(&simulation->plan));
    experts_kind.list(&ops);
    double values = 0;
    for (const Operator *op = ops.list; op < ops.list + ops.count; op++)
        values += op->kind == OPERATOR_POINTWISE ? op->pointwise.forward_values : 0;
    return values / S;
}

Test(layers, a_fused_dispatch_sorts_the_tokens_of_every_rank_that_reaches_it)
{
    /* Four draws hit 2(1 - 1/16) of two ranks. They are sorted, and later put back. */
    double two = 2 * (1 - pow(0.5, 4));
    double eight = 8 * (1 - pow(7 / 8.0, 4));
    expect_near(pointwise_values_of("gpus=8 ep=8 ep-comm=hybridep") -
                    pointwise_values_of("gpus=8 ep=2 ep-comm=hybridep"),
                2 * (eight - two) * H, 1e-6);
    expect_near(pointwise_values_of("gpus=8 ep=8 ep-comm=alltoall"),
                pointwise_values_of("gpus=8 ep=2 ep-comm=alltoall"), 0);
}
