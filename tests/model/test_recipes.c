/* Fine-tuning and the memory controls, against closed forms for Llama 3 8B. */
#include <math.h>
#include <string.h>

#include "base/table.h"
#include "model/census.h"
#include "model/documents.h"
#include "support/expect.h"
#include "support/program.h"
#include "support/simulate.h"

static const double weights = 8030261248;
static const double layers = 32;
static const double h = 4096;
static const double f = 14336;
static const double k = 1024; /* the width of the keys */
static const double vocab = 128256;
static const double t = 4096;
static const double layer_matrices = 2 * 4096.0 * 4096 + 2 * 4096.0 * 1024 + 3 * 4096.0 * 14336;

#define LLAMA "model=llama3-8b seq=4096 "
#define NODE LLAMA "gpus=8 global-batch=16 "
#define TWO_NODES LLAMA "gpus=16 global-batch=48 "
#define QWEN "model=qwen3-30b-a3b seq=4096 global-batch=32 gpus=32 "

static StageMemory memory_of_job(const char *flags)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    return simulation->outcome->memory.stages[0];
}

static double state_bytes(const char *flags)
{
    StageMemory memory = memory_of_job(flags);
    return memory.bytes[MEMORY_WEIGHTS] + memory.bytes[MEMORY_GRADIENTS] +
           memory.bytes[MEMORY_OPTIMIZER];
}

static double held_by_a_layer(const char *flags)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    return simulation->outcome->blocks->of[PIECE_LAYER].held_bytes;
}

static Census census_of_job(const char *flags)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    return census_of(&simulation->plan.training.shape, &simulation->plan.training.recipe);
}

/* Over the step, of the rows whose names start so. */
static double compute_ns(const char *flags, const char *prefix, Phase phase)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    const StageResult *stage = &simulation->result->stages[0];
    double time_ns = 0;
    for (uint32_t i = 0; i < stage->line_count; i++)
        if (g_str_has_prefix(stage->lines[i].name, prefix))
            time_ns += (double)stage->lines[i].cells[phase].tally.compute_ns;
    return time_ns;
}

static double exposed_ns(const char *flags, Traffic traffic)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    return (double)simulation->result->breakdown.share_ns[SHARE_EXPOSED + traffic];
}

Test(recipes, peak_memory_is_what_pytorch_tracks)
{
    g_autofree char *path = shared_path("reference/torch-memory.csv");
    static const char *const columns[] = {"gpus",        "shard_group", "zero",
                                          "micro_batch", "seq",         "recompute",
                                          "lora_rank",   "loss_chunks", NULL};
    g_autoptr(Table) table = table_load(path, columns, NULL);
    double errors = 0;
    for (guint row = 0; row < table_row_count(table); row++) {
#define CELL(name) table_cell(table, row, table_column(table, name))
        g_autoptr(GString) command = g_string_new("stepsim run --stack transformers --format json");
        g_string_append_printf(
            command, " --model $SHARED/corpus/architectures/%s --global-batch $((%s * %s))",
            CELL("config_file"), CELL("gpus"), CELL("micro_batch"));
        for (size_t i = 0; columns[i]; i++) {
            g_autofree char *flag = g_strdelimit(g_strdup(columns[i]), "_", '-');
            g_string_append_printf(command, " --%s %s", flag, CELL(columns[i]));
        }
        if (!g_str_equal(CELL("lora_targets"), "none"))
            g_string_append_printf(command, " --lora-targets %s", CELL("lora_targets"));
        g_autoptr(json_object) run = shell_json("%s", command->str);
        double error = fabs(
            json_number(run, "/peak_memory_bytes") / g_ascii_strtod(CELL("peak_bytes"), NULL) - 1);
        expect_at(command->str, error < 0.05);
        expect_equal(json_number(run, "/trainable_parameters"),
                     g_ascii_strtod(CELL("trainable_parameters"), NULL));
        errors += error;
    }
    expect(table_row_count(table) >= 30 && errors / table_row_count(table) < 0.01);
}

/* As PyTorch's memory tracker counts them, in GB. */
Test(recipes, gradients_lie_under_the_next_micro_batch_only_if_there_is_one)
{
    const char *const job = LLAMA "gpus=8 zero=3 stack=transformers";
    static const struct {
        const char *flags;
        double peak_gb;
    } cases[] = {{"global-batch=8", 47.3},
                 {"global-batch=16", 51.4},
                 {"global-batch=16 accumulate=unsharded", 79.5},
                 {"global-batch=8 optimizer=pure-bf16", 41.3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags = g_strdup_printf("%s %s", job, cases[i].flags);
        expect_near(memory_of_job(flags).total_bytes / 1e9, cases[i].peak_gb, 0.3);
    }
}

Test(recipes, runs_that_ran_out_of_memory_do_not_fit)
{
    g_autoptr(json_object) table =
        shell_json("stepsim compare $ROOT/tests/measure/cases/eager-tp-memory.csv --format json");
    expect_text(json_text(table, "/runs/1/fits"), "true");
    expect_text(json_text(table, "/runs/2/fits"), "false");
    g_autoptr(json_object) run =
        shell_json("stepsim run --model $ROOT/tests/measure/cases/v100-model.ini --cluster "
                   "dgx-v100 --gpus 1 --global-batch 16 --micro-batch 4 --seq 1024 --format json");
    expect_text(json_text(run, "/fits"), "false");
    expect_text(json_text(run, "/settings/attention"), "unfused");
    expect_text(json_text(run, "/settings/precision"), "fp16");
}

Test(recipes, an_adapter_has_its_rank_times_both_widths)
{
    double attention = 2 * (h + h) + 2 * (h + k);
    expect_equal(census_of_job(NODE "stack=transformers lora-rank=16 lora-targets=attention")
                     .trainable_parameters,
                 layers * 16 * attention);
    expect_equal(census_of_job(NODE "stack=transformers lora-rank=8").trainable_parameters,
                 layers * 8 * (attention + 3 * (h + f)));
    /* Megatron has one on the fused matrix. */
    expect_equal(census_of_job(NODE "lora-rank=32 lora-targets=qkv").trainable_parameters,
                 layers * 32 * (h + h + 2 * k));
    expect_equal(census_of_job(NODE "lora-rank=32").parameters, weights);
}

Test(recipes, frozen_weights_are_gathered_but_get_no_gradient)
{
    const char *const job = NODE "stack=transformers lora-rank=16 lora-targets=qkv zero=3";
    double adapters = layers * 16 * (h + h + 2 * (h + k));
    expect_near(traffic_bytes(job, "", GROUP_DP, COLLECTIVE_REDUCE_SCATTER), 2 * 4 * adapters, 1);
    expect_near(traffic_bytes(job, "", GROUP_DP, COLLECTIVE_ALL_GATHER),
                2 * 2 * 2 * (weights + adapters), 1);
    expect_equal(compute_ns(job, "", PHASE_WEIGHT_GRAD), 0);
    expect_near(census_of_job(job).flops_per_token,
                4 * (layers * layer_matrices + h * vocab) + 6 * adapters + 6 * layers * t * h, 1);
    expect_near(state_bytes(job), (2 * weights + 16 * adapters) / 8, 1);
}

Test(recipes, peft_casts_the_input_of_an_fp32_adapter_there_and_back)
{
#define PEFT                                                                                       \
    LLAMA "gpus=1 global-batch=1 stack=transformers lora-rank=16 lora-targets=qkv set=sm_GBps=0 "  \
          "set=hbm_GBps=1000 set=hbm_efficiency=1 "
    /* Three adapters a layer read 2 bytes a value, write 4, read those and write 2. */
    for (Phase phase = PHASE_FORWARD; phase <= PHASE_INPUT_GRAD; phase++)
        expect_near(compute_ns(PEFT, "attention_column", phase) -
                        compute_ns(PEFT "optimizer=pure-bf16", "attention_column", phase),
                    layers * 3 * 12 * t * h / 1000, layers);
}

Test(recipes, qlora_stores_the_layers_in_four_bits_and_pays_to_unpack_them)
{
    const char *const job = NODE "stack=transformers zero=0 lora-rank=16 base-weights=nf4";
    double quantised = layers * layer_matrices;
    expect_near(
        memory_of_job(job).bytes[MEMORY_WEIGHTS],
        0.516 * quantised + 4 * (weights - quantised + census_of_job(job).trainable_parameters), 1);
    expect(compute_ns(job, "mlp", PHASE_FORWARD) >
           compute_ns(NODE "stack=transformers zero=0 lora-rank=16", "mlp", PHASE_FORWARD));
    expect_refusal(1, "expected --lora-rank too",
                   "stepsim run --model llama3-8b --global-batch 8 --seq 512 --base-weights nf4");
}

Test(recipes, each_optimizer_has_its_bytes_a_weight)
{
    double others = weights - layers * layer_matrices;
    expect_near(state_bytes(NODE "zero=0 optimizer=adam-bf16") / weights, 2 + 4 + 6, 1e-6);
    expect_near(state_bytes(NODE "zero=0 optimizer=pure-bf16") / weights, 2 + 2 + 4, 1e-6);
    expect_near(state_bytes(NODE "zero=0 optimizer=adam-8bit") / weights, 2 + 2 + 2.03, 0.002);
    expect_near(state_bytes(NODE "zero=0 optimizer=muon"), 14 * weights + 4 * others, 1);
}

/* Five iterations over Llama 8B's matrices are 666 TFLOP. */
Test(recipes, muon_takes_its_products_and_shares_them_out)
{
    double alone_ns = compute_ns(NODE "zero=0 optimizer=muon", "optimizer_muon", PHASE_FORWARD);
    double tflops = 666e3 / alone_ns * 1e6;
    expect(tflops > 0.5 * 989 && tflops < 989);
    expect_near(compute_ns(NODE "optimizer=muon", "optimizer_muon", PHASE_FORWARD), alone_ns / 8,
                1);
    expect_near(traffic_bytes(NODE "zero=0 tp=2 optimizer=muon", "optimizer", GROUP_TP,
                              COLLECTIVE_ALL_GATHER),
                4 * layers * layer_matrices, 1);
}

Test(recipes, a_shard_group_sets_the_memory_and_adds_an_all_reduce_of_each_shard)
{
    const char *const hsdp = TWO_NODES "stack=torch-compile zero=3 shard-group=8";
    expect_near(state_bytes(hsdp), 16 * weights / 8, 1);
    expect_near(traffic_bytes(hsdp, "", GROUP_REPLICAS, COLLECTIVE_ALL_REDUCE), 3 * 4 * weights / 8,
                1);
    const char *const instances = TWO_NODES "shard-group=4";
    expect_near(state_bytes(instances) / weights, 6 + 12.0 / 4, 1e-6);
    expect_near(traffic_bytes(instances, "", GROUP_REPLICAS, COLLECTIVE_ALL_REDUCE),
                4 * weights / 4, 1);
    expect_near(
        traffic_bytes(TWO_NODES "zero=3 shard-group=8", "", GROUP_REPLICAS, COLLECTIVE_ALL_REDUCE),
        2 * weights / 8, 1);
    expect_refusal(
        1, "such as 4 or 8",
        "stepsim run --model llama3-8b --gpus 16 --global-batch 16 --seq 512 --shard-group 6");
}

Test(recipes, gradients_go_at_their_width_and_as_often_as_they_are_sharded)
{
    expect_near(
        traffic_bytes(TWO_NODES "grad-reduce=16-bit", "", GROUP_DP, COLLECTIVE_REDUCE_SCATTER),
        2 * weights, 1);
    expect_near(memory_of_job(TWO_NODES "grad-reduce=16-bit").bytes[MEMORY_GRADIENTS], 4 * weights,
                1);
    const char *const once = TWO_NODES "stack=transformers zero=2 accumulate=unsharded";
    expect_near(traffic_bytes(once, "", GROUP_DP, COLLECTIVE_REDUCE_SCATTER), 4 * weights, 1);
    expect_near(traffic_bytes(once, "", GROUP_DP, COLLECTIVE_ALL_GATHER), 3 * 2 * weights, 1);
    /* Under ZeRO-3 each of the three micro-batches still gathers for both its passes. */
    const char *const both = TWO_NODES "zero=3 accumulate=unsharded";
    expect_near(traffic_bytes(both, "", GROUP_DP, COLLECTIVE_REDUCE_SCATTER), 2 * weights, 1);
    expect_near(traffic_bytes(both, "", GROUP_DP, COLLECTIVE_ALL_GATHER), 6 * 2 * weights, 1);
    expect_near(memory_of_job(TWO_NODES "zero=2 gradients=16-bit").bytes[MEMORY_GRADIENTS],
                2 * weights / 16, 1);
}

Test(recipes, zero_2_never_needs_more_than_zero_1)
{
    static const char *const choices[][4] = {
        {"model=llama3-8b", "model=qwen3-0.6b", "model=mixtral-8x7b ep=2", "model=gpt3-175b"},
        {"gpus=8", "gpus=16", "gpus=64", "gpus=32"},
        {"global-batch=64", "global-batch=16", "global-batch=8", "global-batch=128"},
        {"tp=1", "tp=2", "tp=4", "pp=4"},
        {"seq=512", "seq=4096", "seq=4096 recompute=full", "seq=128 gradients=16-bit"},
        {"stack=megatron-core", "stack=torch-eager", "stack=transformers", "stack=torch-compile"},
        {"optimizer=adam", "micro-batch=2", "pp=2", "precision=fp16"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(14);
    unsigned ran = 0;
    for (unsigned round = 0; round < 150; round++) {
        g_autoptr(GString) flags = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
            g_string_append_printf(flags, "%s ", choices[i][g_rand_int_range(random, 0, 4)]);
        g_autoptr(Simulation) first = simulate(NULL, g_string_append(flags, "zero=1")->str);
        flags->str[flags->len - 1] = '2';
        g_autoptr(Simulation) second = simulate(NULL, flags->str);
        if (first->error)
            continue;
        expect_at(flags->str,
                  second->outcome->memory.peak_bytes <= first->outcome->memory.peak_bytes + 1);
        ran++;
    }
    expect(ran > 80);
}

#define HOST " set=host_link_GBps=25 set=host_adam_Gweights=2"

Test(recipes, an_offloaded_optimizer_waits_for_the_link_and_the_cpus)
{
    const char *const job = NODE "offload=optimizer" HOST;
    expect_equal(memory_of_job(job).bytes[MEMORY_OPTIMIZER], 0);
    expect_near(exposed_ns(job, TRAFFIC_HOST), (4 + 2) * weights / 8 / 25 + weights / 2, 10);
}

Test(recipes, offloaded_weights_come_up_for_each_pass)
{
    const char *const job = NODE "stack=torch-compile zero=3 offload=weights" HOST;
    expect_equal(state_bytes(job), 0);
    expect_near(traffic_bytes(job, "grad", GROUP_FROM_HOST, COLLECTIVE_SENDRECV),
                2 * 2 * 4 * weights / 8, 1);
    expect_near(traffic_bytes(job, "grad", GROUP_TO_HOST, COLLECTIVE_SENDRECV), 2 * 4 * weights / 8,
                1);
    expect_refusal(1, "expected --zero 3",
                   "stepsim run --model llama3-8b --global-batch 8 --seq 512 --offload weights");
}

Test(recipes, offloaded_activations_are_free_only_while_the_link_keeps_up)
{
    const char *const job = NODE "offload=activations" HOST;
    double layer_bytes = held_by_a_layer(NODE);
    expect_near(traffic_bytes(job, "", GROUP_TO_HOST, COLLECTIVE_SENDRECV),
                2 * layers * layer_bytes, 1);
    expect_near(traffic_bytes(NODE "offload=activations offload-layers=5", "", GROUP_FROM_HOST,
                              COLLECTIVE_SENDRECV),
                2 * 5 * layer_bytes, 1);
    expect(memory_of_job(job).bytes[MEMORY_ACTIVATIONS] < 3 * layer_bytes);
    /* All but a layer's of each pass must cross before the next pass can start. */
    expect((double)step_ns_of(NULL, job) > 4 * (layers - 1) * layer_bytes / 25);
    double checkpoints_ns =
        exposed_ns(NODE "offload=activations recompute=full" HOST, TRAFFIC_HOST);
    expect(checkpoints_ns < 2 * t * h / 25);
}

Test(recipes, the_loss_has_its_bytes_a_logit)
{
    double logits = t * vocab;
    expect_near(memory_of_job(NODE).bytes[MEMORY_LOGITS], 6 * logits, 1);
    expect_near(memory_of_job(NODE "in-place-loss=yes").bytes[MEMORY_LOGITS], 2 * logits, 1);
    expect_near(memory_of_job(NODE "stack=transformers").bytes[MEMORY_LOGITS], 12 * logits, 1);
    expect(memory_of_job(NODE "stack=transformers loss-chunks=8").total_bytes <
           memory_of_job(NODE "stack=transformers").total_bytes - 8 * logits);
    /* A checkpointed chunk runs the head again. */
    double head_ns = compute_ns(NODE "stack=transformers", "final_column", PHASE_INPUT_GRAD);
    expect_near(
        compute_ns(NODE "stack=transformers loss-chunks=2", "final_column", PHASE_INPUT_GRAD) /
            head_ns,
        2, 0.15);
}

Test(recipes, each_module_frees_what_it_can_make_again)
{
    double dense = held_by_a_layer(NODE);
    expect_near(dense - held_by_a_layer(NODE "recompute=selective recompute-modules=layernorm"),
                4 * h * t, 1);
    expect_near(dense - held_by_a_layer(NODE "recompute=selective recompute-modules=mlp"),
                6 * f * t, 1);
    double routed = held_by_a_layer(QWEN "ep=8");
    expect_near(routed - held_by_a_layer(QWEN "ep=8 recompute=selective recompute-modules=moe_act"),
                2 * 8 * 768 * t, 1);
    expect_near(routed - held_by_a_layer(QWEN "ep=8 recompute=selective recompute-modules=moe"),
                2 * 8 * (2048 + 3 * 768) * t, 1);
    /* The whole module exchanges its tokens again. */
    expect_near(traffic_bytes(QWEN "ep=8 recompute=selective recompute-modules=moe", "", GROUP_EP,
                              COLLECTIVE_ALLTOALL),
                6 * 48 * 2 * 8 * 2048 * t, 1);
    expect_equal(compute_ns(NODE "recompute=selective recompute-modules=mlp", "recompute_attention",
                            PHASE_INPUT_GRAD),
                 0);
}

Test(recipes, only_so_many_layers_are_computed_again)
{
    const char *const some = NODE "overlap=none recompute=full recompute-layers=8";
    expect_near(compute_ns(some, "recompute", PHASE_INPUT_GRAD),
                compute_ns(NODE "overlap=none recompute=full", "recompute", PHASE_INPUT_GRAD) / 4,
                1);
    expect_near(memory_of_job(NODE).total_bytes - memory_of_job(some).total_bytes,
                8 * (held_by_a_layer(NODE) - 2 * h * t), 1);
}

Test(recipes, narrow_types_keep_copies_of_the_matrices)
{
    static const struct {
        const char *flags;
        double more_bytes;
    } cases[] = {{"precision=fp8", 2},
                 {"precision=fp8 fp8-param-gather=yes", 0},
                 {"precision=fp8 cluster=dgx-b200", 1},
                 {"precision=mxfp8 cluster=dgx-b200", 2.0625},
                 {"precision=nvfp4 cluster=dgx-b200", 1.125}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags = g_strconcat(NODE, cases[i].flags, NULL);
        expect_near(memory_of_job(flags).bytes[MEMORY_WEIGHTS],
                    2 * weights + cases[i].more_bytes * layers * layer_matrices, 1);
    }
    expect_near(traffic_bytes(NODE "precision=fp8 fp8-param-gather=yes", "", GROUP_DP,
                              COLLECTIVE_ALL_GATHER),
                2 * weights - layers * layer_matrices, 1);
    expect(step_ns_of(NULL, NODE "cluster=dgx-b200 precision=nvfp4") <
           step_ns_of(NULL, NODE "cluster=dgx-b200 precision=mxfp8"));
    expect_refusal(1, "h100 has no nvfp4",
                   "stepsim run --model llama3-8b --global-batch 8 --seq 512 --precision nvfp4");
}

static Documents documents_in(const char *text, uint32_t seq, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("lengths.txt", text, strlen(text));
    Documents documents = {0};
    documents_read(reader, seq, &documents, error);
    return documents;
}

Test(recipes, packed_documents_cost_the_sum_of_their_squares)
{
    expect_near(census_of_job(NODE).flops_per_token -
                    census_of_job(NODE "doc-length=1024").flops_per_token,
                6 * layers * h * (t - 1024), 1);
    expect_near(held_by_a_layer(NODE "doc-length=1024"), held_by_a_layer(NODE), 0);
    Documents mixed = documents_in("tokens\r\n100\r\n\r\n300\r\n", 1000, NULL);
    expect_near(mixed.tokens, (100 * 100 + 300 * 300) / 400.0, 1e-9);
    /* 2.5 of each kind, each 15,000 from what its tokens cost on average, in a sum of 250,000. */
    expect_near(mixed.spread, sqrt(5) * 15000 / 250000, 1e-9);
    expect_near(documents_in("2500\n", 1000, NULL).tokens, (2 * 1000 * 1000 + 500 * 500) / 2500.0,
                1e-9);
    g_autoptr(GError) error = NULL;
    documents_in("100\n2,500\n", 1000, &error);
    expect_contains(error->message, "lengths.txt:2: '2,500'");
}

#define LONG "model=llama3-8b seq=65536 global-batch=1 gpus=16 cp=16 "

Test(recipes, each_kind_of_cp_has_its_traffic)
{
    double keys = 4 * k * t;
    expect_near(traffic_bytes(LONG "cp-comm=allgather", "", GROUP_CP, COLLECTIVE_ALL_GATHER),
                layers * 2 * 16 * keys, 1);
    expect_near(traffic_bytes(LONG "cp-comm=allgather", "", GROUP_CP, COLLECTIVE_REDUCE_SCATTER),
                layers * 16 * keys, 1);
    /* Eight key heads are repeated for sixteen ranks. */
    expect_near(traffic_bytes(LONG "cp-comm=alltoall", "", GROUP_CP, COLLECTIVE_ALLTOALL),
                layers * 2 * (4 * h * t + 2 * keys), 1);
    expect_near(
        traffic_bytes(LONG "cp-comm=alltoall+ring", "", GROUP_CP_HEADS, COLLECTIVE_ALLTOALL),
        layers * 2 * (4 * h * t + keys), 1);
    expect_near(
        traffic_bytes(LONG "cp-comm=alltoall+ring", "", GROUP_CP_RING, COLLECTIVE_ALL_GATHER),
        layers * 2 * 2 * keys, 1);
}

Test(recipes, the_dispatcher_is_the_best_that_the_hardware_runs)
{
    static const char *const cases[][2] = {{"dgx-h100", "deepep"},
                                           {"p5", "alltoall"},
                                           {"mi300x", "alltoall"},
                                           {"gb200-nvl72", "hybridep"},
                                           {"pcie-a100", "alltoall"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags = g_strdup_printf(QWEN "ep=16 cluster=%s", cases[i][0]);
        g_autoptr(Simulation) simulation = simulate(NULL, flags);
        expect_text(ep_comm_names[simulation->plan.training.recipe.ep_comm], cases[i][1]);
    }
    g_autoptr(Simulation) ported = simulate(NULL, QWEN "ep=16 cluster=p5 ep-comm=deepep");
    expect_contains(ported->notes, "needs InfiniBand or RoCE");
}

Test(recipes, each_dispatcher_has_its_traffic)
{
    double tokens = 48 * 2 * 2048 * t;
    expect_near(traffic_bytes(QWEN "ep=16 ep-comm=allgather", "", GROUP_EP, COLLECTIVE_ALL_GATHER),
                2 * 16 * tokens, 1);
    expect_near(
        traffic_bytes(QWEN "ep=16 ep-comm=deepep precision=fp8", "", GROUP_EP, COLLECTIVE_ALLTOALL),
        4 * 8 * tokens, 1);
    expect(exposed_ns(QWEN "ep=16 ep-comm=deepep", TRAFFIC_EP) <
           exposed_ns(QWEN "ep=16 ep-comm=alltoall", TRAFFIC_EP) / 2);
    expect(step_ns_of(NULL, QWEN "ep=16 expert-imbalance=typical") >
           step_ns_of(NULL, QWEN "ep=16"));
}

Test(recipes, graphs_take_away_the_wait_for_the_host)
{
#define SMALL "model=qwen3-30b-a3b seq=128 global-batch=8 gpus=8 ep=8 "
    double plain_ns = compute_ns(SMALL, "launch_wait", PHASE_FORWARD);
    double partial_ns = compute_ns(SMALL "cuda-graphs=partial", "launch_wait", PHASE_FORWARD);
    expect(partial_ns > 0 && partial_ns < plain_ns);
    expect_equal(compute_ns(SMALL "cuda-graphs=full", "launch_wait", PHASE_FORWARD), 0);
    expect(memory_of_job(SMALL "cuda-graphs=full").total_bytes > memory_of_job(SMALL).total_bytes);
}

Test(recipes, the_host_casts_the_tokens_of_each_expert_unless_they_are_fused)
{
    /* Beside calls of 10 ms the GPU's time is nothing, so the wait counts them, for 48 layers. */
#define SLOW_HOST SMALL "set=megatron-core.launch_us=1e4 "
    double call_ns = 48 * 1e7;
    double casts = (compute_ns(SLOW_HOST "precision=fp8", "launch_wait", PHASE_FORWARD) -
                    compute_ns(SLOW_HOST, "launch_wait", PHASE_FORWARD)) /
                   call_ns;
    /* Two matrices of attention, and two for each of a rank's 16 experts, at two calls each. */
    expect_near(casts, 2 + 2 * 16 * 2, 0.1);
}

Test(recipes, a_small_model_is_about_as_fast_under_megatron_as_in_eager_pytorch)
{
#define TINY "model=qwen3-0.6b gpus=8 seq=512 global-batch=64 stack="
    expect_near((double)step_ns_of(NULL, TINY "megatron-core") /
                    (double)step_ns_of(NULL, TINY "torch-eager"),
                1, 0.25);
}

/* Its combine of 4,096 tokens on H100s with 20 SMs, from NVIDIA's AIConfigurator. The benchmark
 * lets a token reach four nodes, as DeepSeek-V3 does on eight; Kimi K2 has no such limit. */
Test(recipes, deepep_takes_about_its_measured_time)
{
    static const struct {
        unsigned gpus;
        const char *model;
        double expert_layers;
        double time_us;
    } timed[] = {{8, "kimi-k2", 60, 983},
                 {16, "kimi-k2", 60, 2099},
                 {32, "kimi-k2", 60, 3528},
                 {64, "deepseek-v3", 58, 4461}};
    for (size_t i = 0; i < G_N_ELEMENTS(timed); i++) {
        unsigned gpus = timed[i].gpus;
        g_autofree char *flags = g_strdup_printf(
            "model=%s seq=4096 gpus=%u ep=%u global-batch=%u ep-comm=deepep overlap=none "
            "cuda-graphs=full",
            timed[i].model, gpus, gpus, gpus);
        double call_us = exposed_ns(flags, TRAFFIC_EP) / (4 * timed[i].expert_layers) / 1e3;
        expect_near(call_us / timed[i].time_us, 1, 0.2);
    }
}

Test(recipes, routing_in_turn_sends_a_token_to_one_of_eight_ranks)
{
    /* At random, its eight experts are on 8 (1 - (7/8)^8) of them. */
#define DISPATCH QWEN "ep=8 ep-comm=deepep cuda-graphs=full overlap=none stack="
    expect_near(exposed_ns(DISPATCH "megatron-core", TRAFFIC_EP) /
                    exposed_ns(DISPATCH "torch-te", TRAFFIC_EP),
                5.25, 1);
}

Test(recipes, deepspeed_all_reduces_the_gradients_of_a_sharded_optimizer)
{
    expect_near(
        traffic_bytes(NODE "stack=megatron-legacy zero=1", "", GROUP_DP, COLLECTIVE_ALL_REDUCE),
        2 * weights, 1);
}

Test(recipes, megatrons_buckets_grow_with_dp)
{
    /* A layer has 218 million weights. The embedding and the head are a bucket each. */
    static const unsigned cases[][2] = {{128, 32 + 2}, {256, 16 + 2}, {512, 11 + 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *flags = g_strdup_printf(LLAMA "gpus=%u global-batch=512", cases[i][0]);
        g_autoptr(Simulation) simulation = simulate(NULL, flags);
        const Stage *stage = &simulation->outcome->workload->stages[0];
        unsigned buckets = 0;
        for (guint row = 0; row < stage->rows->len; row++)
            buckets += stage_row(stage, row)->bucket[FLOW_REDUCE][WEIGHTS_DENSE] > 0;
        expect_equal(buckets, cases[i][1]);
    }
}
