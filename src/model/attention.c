#include "model/sublayers.h"

/* The widths on one TP rank. */
typedef struct {
    double heads;
    double queries;
    double keys;
    double values;
    double output;
} Widths;

static Widths widths_of(const Training *training)
{
    const ModelShape *shape = &training->shape;
    double heads = (double)shape->heads / training->layout.tp;
    double kv_heads = MAX((double)shape->kv_heads / training->layout.tp, 1);
    return (Widths){heads, heads * shape_qk_dim(shape), kv_heads * shape_qk_dim(shape),
                    kv_heads * shape->v_head_dim, heads * shape->v_head_dim};
}

static void plain_projections(Operators *ops, Widths widths)
{
    const Training *training = ops->training;
    double outputs = widths.queries + widths.keys + widths.values;
    operators_linear(ops, (Linear){training_tokens(training), training->shape.hidden, outputs, 1});
    operators_detail(ops)->alternate_share = widths.keys / outputs;
    operators_column_parallel(ops, training->shape.hidden);
}

/* The narrow projections are whole on every rank, so TP exchanges only their outputs. */
static void latent_projections(Operators *ops, Widths widths)
{
    const ModelShape *shape = &ops->training->shape;
    double tokens = training_tokens(ops->training);
    double own_tokens = training_own_tokens(ops->training);
    double query_rank = shape->q_lora_rank ? shape->q_lora_rank : shape->hidden;
    double latent = shape->kv_lora_rank + shape->rope_head_dim;
    if (shape->q_lora_rank > 0)
        operators_linear(ops, (Linear){own_tokens, shape->hidden, query_rank, 1});
    operators_linear(ops, (Linear){own_tokens, shape->hidden, latent, 1});
    operators_pointwise(ops, 2 * own_tokens * (query_rank + latent),
                        4 * own_tokens * (query_rank + latent));
    operators_linear(ops, (Linear){tokens, query_rank, widths.queries, 1});
    operators_linear(ops, (Linear){tokens, shape->kv_lora_rank,
                                   widths.heads * (shape->head_dim + shape->v_head_dim), 1});
    /* Heads are cut apart and put together again round the rotary part. */
    double assembled = tokens * (widths.queries + widths.keys + widths.values);
    operators_pointwise(ops, 2 * assembled, 2 * assembled);
    operators_detail(ops)->alternate_share = 0.5;
    operators_column_parallel(ops, query_rank + latent);
    ops->saved_bytes += 2 * VALUE_BYTES * own_tokens * (shape->q_lora_rank + latent);
}

static void core(Operators *ops, Widths widths)
{
    const Training *training = ops->training;
    const Recipe *recipe = &training->recipe;
    double cp = training->layout.cp;
    double tokens = training_tokens(training);
    bool is_ring = recipe->cp_comm == CP_RING;
    double own_seq = is_ring ? recipe->seq / cp : recipe->seq;
    AttentionShape shape = {
        .heads = recipe->micro_batch * widths.heads / (is_ring ? 1 : cp),
        .queries = own_seq,
        .context = recipe->seq,
        .piece = own_seq,
        .qk_dim = shape_qk_dim(&training->shape),
        .v_dim = training->shape.v_head_dim,
    };
    operators_row(ops, "attention_core");
    operators_detail(ops)->is_attention = true;
    double (*time_ns)(const Kernels *, AttentionShape, bool) =
        recipe->attention == ATTENTION_FLASH ? kernels_flash_ns : kernels_unfused_ns;
    operators_time(ops, PHASE_FORWARD, time_ns(&ops->kernels, shape, false));
    operators_time(ops, PHASE_INPUT_GRAD, time_ns(&ops->kernels, shape, true));
    if (recipe->attention == ATTENTION_UNFUSED) {
        /* The softmax's output, the dropout's mask, and its output. */
        ops->score_bytes = 5 * shape.heads * shape.queries * shape.context;
        ops->saved_bytes += ops->score_bytes;
        operators_detail(ops)->forward_operators += 4;
        ops->backward_operators += 6;
    }
    if (is_ring) {
        double all = cp * tokens * (widths.keys + widths.values);
        operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_CP, all, START_EARLY);
        operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALL_GATHER, GROUP_CP, all,
                             START_EARLY);
        operators_collective(ops, PHASE_WEIGHT_GRAD, COLLECTIVE_REDUCE_SCATTER, GROUP_CP, all,
                             START_EARLY);
    }
    /* Each step of the ring merges its output with the earlier ones', in fp32. */
    if (is_ring && cp > 1)
        operators_pointwise(ops, 3 * cp * tokens * widths.output, 3 * cp * tokens * widths.queries);
}

static void exchange_heads(Operators *ops, const char *name, double width)
{
    const Training *training = ops->training;
    if (training->layout.cp == 1 || training->recipe.cp_comm != CP_ALLTOALL)
        return;
    double values = training_tokens(training) * width;
    operators_row(ops, name);
    /* The values are put in order before and after. */
    operators_pointwise(ops, 4 * values, 4 * values);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALLTOALL, GROUP_CP, values, START_AFTER);
    operators_collective(ops, PHASE_INPUT_GRAD, COLLECTIVE_ALLTOALL, GROUP_CP, values, START_AFTER);
}

void sublayer_attention(Operators *ops)
{
    const Training *training = ops->training;
    const ModelShape *shape = &training->shape;
    Widths widths = widths_of(training);
    double tokens = training_tokens(training);
    double inputs = widths.queries + widths.keys + widths.values;
    operators_row(ops, "attention_column");
    sublayer_norm(ops);
    (shape->kv_lora_rank > 0 ? latent_projections : plain_projections)(ops, widths);
    /* Rotary positions, or the copies that split the heads, touch queries and keys once. */
    double turned = tokens * (widths.queries + widths.keys) * (shape->qk_norm ? 2 : 1);
    operators_pointwise(ops, 2 * turned, 2 * turned + 2 * tokens * inputs);
    exchange_heads(ops, "attention_to_heads", inputs);
    core(ops, widths);
    exchange_heads(ops, "attention_to_tokens", widths.output);
    operators_row(ops, "attention_row");
    operators_linear(ops, (Linear){tokens, widths.output, shape->hidden, 1});
    operators_detail(ops)->alternate_share = 1;
    operators_row_parallel(ops, shape->hidden);
    sublayer_residual(ops);

    ops->saved_bytes += VALUE_BYTES * tokens * (inputs + widths.output);
    ops->product_output_bytes +=
        VALUE_BYTES * tokens * (widths.queries + widths.values + widths.output);
    if (shape->qk_norm)
        ops->saved_bytes += VALUE_BYTES * tokens * (widths.queries + widths.keys);
    /* The projection keeps a copy of its own where it gets the output in another type or order. */
    bool is_exchanged = training->layout.cp > 1 && training->recipe.cp_comm == CP_ALLTOALL;
    if (is_exchanged || recipe_is_fp8(&training->recipe))
        ops->saved_bytes += sublayer_input_bytes(ops) * tokens * widths.output;
}
