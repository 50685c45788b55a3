/* Multi-token prediction, the vision tower, and the splits that make up for such loads. */
#include <math.h>

#include "model/census.h"
#include "model/shapes.h"
#include "support/program.h"
#include "support/simulate.h"

#define H 4096.0
#define VOCAB 128256.0
#define SEQ 2048
#define LLAMA_LAYER (2 * H * (H + 1024) + 3 * H * 14336)

Test(extras, a_multi_token_layer_adds_a_layer_a_join_and_a_second_head)
{
    ModelShape shape = shape_named("llama3-8b");
    Census plain = census_of(&shape, &(Recipe){.seq = SEQ});
    Census deeper = census_of(&shape, &(Recipe){.seq = SEQ, .mtp_layers = 2});
    expect_near(deeper.parameters - plain.parameters, 2 * (LLAMA_LAYER + 2 * H * H + 5 * H), 0);
    expect_near(deeper.flops_per_token - plain.flops_per_token,
                2 * 6 * (LLAMA_LAYER + 2 * H * H + H * VOCAB + H * SEQ), 1);
}

Test(extras, the_last_stage_holds_it_with_an_embedding_and_its_own_logits)
{
    const char *job =
        "stepsim run --model llama3-8b --gpus 2 --pp 2 --layer-split 16,16 --seq 2048 "
        "--global-batch 2 --format json";
    g_autoptr(json_object) plain = shell_json("%s", job);
    g_autoptr(json_object) deeper = shell_json("%s --mtp-layers 1", job);
    expect_text(json_text(deeper, "/stages/0/memory_bytes"),
                json_text(plain, "/stages/0/memory_bytes"));
    expect_near(json_number(deeper, "/stages/1/memory_bytes/weights") -
                    json_number(plain, "/stages/1/memory_bytes/weights"),
                2 * (LLAMA_LAYER + 2 * H * H + 5 * H + H * VOCAB), 0);
    expect(json_number(deeper, "/stages/1/memory_bytes/logits") >=
           json_number(plain, "/stages/1/memory_bytes/logits") + 2 * SEQ * VOCAB);
}

Test(extras, a_hybrid_predicts_with_attention_and_its_last_mlp)
{
    ModelShape shape = shape_of(
        "base = llama3-8b\nlayers = 3\nlayer_pattern = AMM/-D-\nmamba_heads = 8\nmamba_width = 64");
    expect_near(census_of(&shape, &(Recipe){.seq = 1, .mtp_layers = 1}).parameters -
                    census_of(&shape, NULL).parameters,
                LLAMA_LAYER + 2 * H * H + 5 * H, 0);
}

#define U 1024.0
#define TOWER                                                                                      \
    "base = llama3-8b\nvision_layers = 10\nvision_hidden = 1024\nvision_ffn_hidden = "             \
    "4096\nvision_heads = 16\n"                                                                    \
    "vision_token_patches = 4\nvision_image_tokens = 64\nvision_merger_input = 4096\n"

Test(extras, a_tower_costs_by_the_patch_and_a_frozen_one_a_third)
{
    ModelShape shape = shape_of(TOWER);
    double patch_weights = 768 * U + 10 * (4 * U * U + 2 * U * 4096);
    /* 512 tokens of 4 patches, each of which sees the 256 of its image. */
    double forward = 512 * (4 * (2 * patch_weights + 10 * 4 * U * 256) + 2 * 4 * U * H) / SEQ;
    Census text = census_of(&shape, &(Recipe){.seq = SEQ});
    Census trained = census_of(&shape, &(Recipe){.seq = SEQ, .image_tokens = 512});
    Census frozen =
        census_of(&shape, &(Recipe){.seq = SEQ, .image_tokens = 512, .freeze_vision = true});
    expect_near(text.vision_parameters / (patch_weights + 4 * U * H), 1, 1e-3);
    expect_near(trained.parameters, text.parameters, 0);
    expect_near(trained.flops_per_token - text.flops_per_token, 3 * forward, 1);
    expect_near(frozen.flops_per_token - text.flops_per_token, forward, 1);
    expect_near(trained.trainable_parameters, text.parameters + text.vision_parameters, 0);
    expect_near(frozen.trainable_parameters, text.parameters, 0);
}

Test(extras, the_first_stage_holds_the_tower_and_keeps_nothing_of_a_frozen_one)
{
    scratch_write("m.ini", TOWER);
    const char *job = "stepsim run --model m.ini --gpus 2 --pp 2 --layer-split 16,16 --seq 2048 "
                      "--global-batch 2 --format json";
    g_autoptr(json_object) text = shell_json("%s", job);
    g_autoptr(json_object) trained = shell_json("%s --image-tokens 512", job);
    g_autoptr(json_object) frozen = shell_json("%s --image-tokens 512 --freeze-vision", job);
    expect_contains(json_notes(text), "the vision tower is left out");
    expect_text(json_text(trained, "/stages/1/memory_bytes"),
                json_text(text, "/stages/1/memory_bytes"));
    static const char *const parts[] = {"activations", "optimizer", "gradients"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        double usual = json_number(text, "/stages/0/memory_bytes/%s", parts[i]);
        expect_at(parts[i], json_number(trained, "/stages/0/memory_bytes/%s", parts[i]) > usual);
        expect_near_at(parts[i], json_number(frozen, "/stages/0/memory_bytes/%s", parts[i]), usual,
                       0);
    }
    expect_near(json_number(frozen, "/stages/0/memory_bytes/weights") -
                    json_number(text, "/stages/0/memory_bytes/weights"),
                2 * json_number(text, "/vision_parameters"), 0);
    expect_refusal(1, "has no vision tower", "%s --model llama3-8b --image-tokens 1", job);
    expect_refusal(1, "at most --seq 2048", "%s --image-tokens 2049", job);
}

enum { MOST_LAYERS = 12, MOST_STAGES = 4 };

static double slowest_stage_ns(const JobOutcome *outcome, const uint32_t *split)
{
    const Training *training = &outcome->plan->training;
    const LayerList *list = &training->shape.list;
    const Block *of = outcome->blocks->of;
    double stage_ns[MOST_STAGES] = {of[PIECE_EMBEDDING].time_ns};
    stage_ns[training->layout.pp - 1] += of[PIECE_HEAD].time_ns;
    uint32_t stage = 0;
    uint32_t placed = 0;
    for (const LayerRun *run = list->runs; run < list->runs + list->run_count; run++) {
        for (uint32_t i = 0; i < run->count; i++, placed++) {
            for (; placed == split[stage]; placed = 0)
                stage++;
            stage_ns[stage] += of[PIECE_LAYER + run->layer].time_ns;
        }
    }
    return fmax(fmax(stage_ns[0], stage_ns[1]), fmax(stage_ns[2], stage_ns[3]));
}

/* Of all splits in which only the end stages may be without a layer. */
static double least_slowest_ns(const JobOutcome *outcome)
{
    uint32_t layers = outcome->plan->training.shape.layers;
    uint32_t stages = outcome->plan->layout.pp;
    double least_ns = INFINITY;
    for (uint32_t code = 0; code < (uint32_t)pow(layers + 1, stages); code++) {
        uint32_t split[MOST_STAGES] = {0};
        uint32_t total = 0;
        bool has_gap = false;
        for (uint32_t stage = 0, rest = code; stage < stages; stage++, rest /= layers + 1) {
            total += split[stage] = rest % (layers + 1);
            has_gap |= split[stage] == 0 && stage > 0 && stage + 1 < stages;
        }
        if (total == layers && !has_gap)
            least_ns = fmin(least_ns, slowest_stage_ns(outcome, split));
    }
    return least_ns;
}

Test(extras, a_split_by_time_is_as_good_as_any)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int balanced = 0;
    for (int round = 0; round < 150; round++) {
        int layers = g_rand_int_range(random, MOST_STAGES, MOST_LAYERS + 1);
        g_autofree char *mixers = g_strnfill((gsize)layers, 'W');
        for (int i = 1; i < layers; i++)
            mixers[i] = "AW-"[g_rand_int_range(random, 0, 3)];
        g_autofree char *model =
            g_strdup_printf("base = llama3-8b\nlayers = %d\nlayer_pattern = %s/D*\nwindow = "
                            "512\nvocab = %d\nffn_hidden = %d\n",
                            layers, mixers, 1 << g_rand_int_range(random, 10, 19),
                            1 << g_rand_int_range(random, 8, 15));
        g_autofree char *flags =
            g_strdup_printf("model=m.ini seq=32768 global-batch=24 layer-split=time pp=%d",
                            g_rand_int_range(random, 2, MOST_STAGES + 1));
        scratch_write("m.ini", model);
        g_autoptr(Simulation) simulation = simulate(NULL, flags);
        expect_no_error(simulation->error);
        /* The even split stays where it is within 1%. */
        expect_at(model, slowest_stage_ns(simulation->outcome, simulation->plan.training.split) <=
                             1.012 * least_slowest_ns(simulation->outcome));
        balanced += simulation->plan.is_balanced;
    }
    expect(balanced > 75);
}
