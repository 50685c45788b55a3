#include "model/settle.h"

#include "base/bounds.h"
#include "model/layers/kind.h"
#include "model/recipe_defaults.h"
#include "model/split.h"

static void gather_rules(const Training *training, Notes *notes, Rules *rules)
{
    const LayerList *list = &training->shape.list;
    uint32_t kinds = list->used_kinds;
    uint8_t predicting = list->distinct[list->predicting].mixer;
    if (training->recipe.mtp_layers > 0 && predicting != NO_KIND)
        kinds |= 1U << predicting;
    rules->notes = notes;
    rules->count = 0;
    for (KindId id = 0; id < KIND_COUNT; id++)
        if (kinds & 1U << id)
            layer_kinds[id]->add_rules(training, rules);
}

static bool check_experts(const Training *training, const Rules *rules, GError **error)
{
    const Layout *layout = &training->layout;
    if (training->shape.experts == 0)
        return layout->ep == 1 ||
               fail(error, ERROR_INPUT, "the model has no experts; expected --ep 1");
    if (layout->tp > 1 && !training->recipe.sequence_parallel)
        return fail(error, ERROR_INPUT,
                    "experts need sequence parallelism when TP > 1; expected --sequence-parallel");
    return rules_check(rules, SIZE_EP, layout->ep, error) &&
           rules_check(rules, SIZE_ETP, MAX(layout->etp, 1), error);
}

static bool check_sequence(const Training *training, const Rules *rules, GError **error)
{
    const Recipe *recipe = &training->recipe;
    const Layout *layout = &training->layout;
    if (layout->cp > 1 && recipe->attention == ATTENTION_UNFUSED)
        return fail(error, ERROR_INPUT,
                    "CP needs a fused kernel; expected --attention flash, or --cp 1");
    return (layout->cp <= 1 ||
            rules_check_multiple("seq", recipe->seq, "2 x CP", UINT64_C(2) * layout->cp, error)) &&
           rules_check(rules, SIZE_CP, layout->cp, error) &&
           (!recipe->sequence_parallel ||
            rules_check_multiple("seq", recipe->seq, "TP x CP (for sequence parallelism)",
                                 (uint64_t)layout->tp * layout->cp, error));
}

static bool count_micro_batches(Training *training, GError **error)
{
    const Recipe *recipe = &training->recipe;
    uint32_t dp = layout_dp(&training->layout);
    uint64_t unit = (uint64_t)dp * recipe->micro_batch;
    if (recipe->global_batch % unit != 0) {
        g_autofree char *what = g_strdup_printf("DP %u x micro-batch %u", dp, recipe->micro_batch);
        return rules_check_multiple("global-batch", recipe->global_batch, what, unit, error);
    }
    training->micro_batches = (uint32_t)(recipe->global_batch / unit);
    if (training->micro_batches > LIMIT_MICRO_BATCHES)
        return fail(error, ERROR_INPUT, "the batch makes %u micro-batches; the limit is %u",
                    training->micro_batches, LIMIT_MICRO_BATCHES);
    return true;
}

static bool settle_extras(const Training *training, Notes *notes, GError **error)
{
    const ModelShape *shape = &training->shape;
    const Recipe *recipe = &training->recipe;
    if (recipe->image_tokens > 0 && shape->tower.layers == 0)
        return fail(error, ERROR_INPUT, "the model has no vision tower; expected --image-tokens 0");
    if (recipe->image_tokens > recipe->seq)
        return fail(error, ERROR_INPUT,
                    "--image-tokens is %u; expected at most --seq %u, of which they are a part",
                    recipe->image_tokens, recipe->seq);
    if (recipe->image_tokens == 0 && shape->tower.layers > 0)
        notes_add(notes, "the vision tower is left out; --image-tokens N trains on images");
    if (recipe->image_tokens > 0 && shape->tower.image_tokens == 0)
        notes_add(notes, "a sequence's image tokens are taken as one image; for smaller ones, set "
                         "vision_image_tokens in a model file");
    if (recipe->mtp_layers == 0 && shape->declared_mtp_layers > 0)
        notes_add(notes, "multi-token prediction is left out; --mtp-layers %u trains the model's",
                  shape->declared_mtp_layers);
    return true;
}

bool training_settle(Training *training, const Cluster *cluster, Notes *notes, GError **error)
{
    if (!recipe_settle(training, cluster, notes, error) || !settle_extras(training, notes, error))
        return false;
    Rules rules;
    gather_rules(training, notes, &rules);
    return rules_check(&rules, SIZE_TP, training->layout.tp, error) &&
           check_experts(training, &rules, error) && check_sequence(training, &rules, error) &&
           layout_settle(&training->layout, notes, error) &&
           rules_check(&rules, SIZE_ETP, training->layout.etp, error) &&
           layout_check_network(&training->layout, cluster, error) &&
           recipe_settle_groups(training, cluster, notes, error) &&
           count_micro_batches(training, error) && split_settle(training, error);
}
