/* Attention through narrow latents (MLA), over all earlier tokens or those that an indexer picks.
 */
#include "model/layers/attention_core.h"
#include "model/layers/kind.h"
#include "model/layers/parts.h"

typedef struct {
    uint32_t heads;
    uint32_t head_dim;
    uint32_t top_k;
} IndexKeys;

#define AT(member) KIND_KEY_AT(KIND_INDEXED, IndexKeys, member)

static const Field index_keys[] = {
    {"index_heads", FIELD_COUNT, AT(heads), 1, LIMIT_HEADS,
     .help = "heads of an I layer's indexer"},
    {"index_head_dim", FIELD_COUNT, AT(head_dim), 1, LIMIT_HEADS, .help = "width of one"},
    {"index_top_k", FIELD_COUNT, AT(top_k), 1, 1e9, .help = "tokens that it picks for a query"},
    {0},
};

static bool settle(ModelShape *shape, GError **error)
{
    shape->v_head_dim = shape->v_head_dim ? shape->v_head_dim : shape->head_dim;
    shape->kv_heads = shape->kv_heads ? shape->kv_heads : shape->heads;
    return shape->kv_heads == shape->heads ||
           fail(error, ERROR_INPUT, "MLA has a key for each head; expected kv_heads to be %u",
                shape->heads);
}

static double query_rank(const ModelShape *shape)
{
    return shape->q_lora_rank ? shape->q_lora_rank : shape->hidden;
}

/* The narrow projections are whole on every rank, so TP exchanges only their outputs. Training
 * expands keys and values for each head, unless that matrix is folded into queries and output. */
static void project(Operators *ops, double assembled_width)
{
    const ModelShape *shape = &ops->training->shape;
    double tokens = training_tokens(ops->training);
    double own_tokens = training_own_tokens(ops->training);
    double heads = (double)shape->heads / ops->training->layout.tp;
    double latent = shape->kv_lora_rank + shape->rope_head_dim;
    double narrow = query_rank(shape) + latent;
    Matrix down = {MATRIX_QKV,
                   own_tokens,
                   shape->hidden,
                   query_rank(shape),
                   .has_bias = shape->biases || shape->qkv_bias,
                   .replayed_share = 0.5};
    if (shape->q_lora_rank > 0)
        operators_matrix(ops, down);
    down.outputs = latent;
    operators_matrix(ops, down);

    operators_weights(ops, shape->q_lora_rank + shape->kv_lora_rank);
    operators_pointwise(ops, 2 * own_tokens * narrow, 4 * own_tokens * narrow);
    operators_keep(ops, KEPT_ALWAYS, 2 * own_tokens * (shape->q_lora_rank + latent));
    operators_enter(ops, MODULE_MLA_UP_PROJ);
    operators_matrix(ops, (Matrix){MATRIX_QKV, tokens, query_rank(shape),
                                   heads * shape_qk_dim(shape), .replayed_share = 0.5});
    operators_matrix(ops, (Matrix){MATRIX_QKV, tokens, shape->kv_lora_rank,
                                   heads * (shape->head_dim + shape->v_head_dim),
                                   .replayed_share = 0.5});
    /* Heads are cut apart and put together again round the rotary part, which is then turned. */
    double assembled = tokens * assembled_width;
    double turned =
        tokens * heads * (shape->rope_head_dim + (shape->qk_norm ? 2 * shape_qk_dim(shape) : 0));
    operators_pointwise(ops, 2 * assembled, 2 * assembled);
    part_column_parallel(ops, narrow);
    operators_pointwise(ops, 2 * turned, 2 * turned);
    operators_leave(ops, MODULE_MLA_UP_PROJ);
}

static void project_output(Operators *ops, double heads)
{
    const ModelShape *shape = &ops->training->shape;
    part_mixer_output(ops, "attention_row", heads * shape->v_head_dim,
                      shape->biases || shape->output_bias);
}

static void add_latent_rules(const Training *training, Rules *rules)
{
    attention_core_add_rules(training, training->shape.heads, training->shape.heads,
                             (CpComm)training->recipe.cp_comm, rules);
}

static void list_latent(Operators *ops)
{
    const ModelShape *shape = &ops->training->shape;
    double heads = (double)shape->heads / ops->training->layout.tp;
    project(ops, heads * (2 * shape_qk_dim(shape) + shape->v_head_dim));
    attention_core_list(ops, &(AttentionCore){heads, heads, shape_qk_dim(shape), shape->v_head_dim,
                                              .input_modules = 1U << MODULE_MLA_UP_PROJ,
                                              .cp_comm = (CpComm)ops->training->recipe.cp_comm});
    project_output(ops, heads);
}

static void add_sparse_rules(const Training *training, Rules *rules)
{
    if (training->layout.cp > 1 && training->recipe.cp_comm != CP_ALLGATHER)
        notes_add(rules->notes, "sparse attention cannot use --cp-comm %s, so it uses allgather",
                  cp_comm_names[training->recipe.cp_comm]);
    notes_add(rules->notes, "sparse attention's indexer runs forward only: its own optional loss "
                            "is not simulated");
    attention_core_add_rules(training, training->shape.heads, training->shape.heads, CP_ALLGATHER,
                             rules);
}

/* It scores every earlier token. Each TP rank runs all of it, on the gathered sequence. */
static void index_tokens(Operators *ops)
{
    const Training *training = ops->training;
    const ModelShape *shape = &training->shape;
    const IndexKeys *keys = kind_keys(shape, KIND_INDEXED);
    double tokens = training_tokens(training);
    double seq = training->recipe.seq;
    double scored = attention_mean_keys(training, 0, 0);
    Scope outer = ops->scope;
    ops->scope.is_forward_only = true;
    operators_row(ops, "attention_indexer");
    operators_matrix(ops, (Matrix){MATRIX_OTHER, tokens, query_rank(shape),
                                   (double)keys->heads * keys->head_dim});
    operators_matrix(ops,
                     (Matrix){MATRIX_OTHER, tokens, shape->hidden, keys->head_dim + keys->heads});
    operators_weights(ops, 2.0 * keys->head_dim);
    operators_collective(ops, PHASE_FORWARD, COLLECTIVE_ALL_GATHER, GROUP_CP,
                         training->layout.cp * tokens * keys->head_dim, START_AFTER);
    operators_add(
        ops, (Operator){OPERATOR_ATTENTION,
                        .attention = {.heads = (double)training->recipe.micro_batch * keys->heads,
                                      .queries = seq / training->layout.cp,
                                      .context = seq,
                                      .piece = seq,
                                      .qk_dim = keys->head_dim,
                                      .keys = scored}});
    /* The scores are written in fp32, and read to pick the best. */
    operators_pointwise(ops, 4 * tokens * scored, 0);
    ops->scope = outer;
    operators_keep(ops, KEPT_ALWAYS, 2 * tokens * MIN(keys->top_k, seq));
}

/* With the matrix of keys and values folded away, all heads share the latent as their one key. */
static void list_sparse(Operators *ops, bool has_indexer)
{
    const ModelShape *shape = &ops->training->shape;
    const IndexKeys *keys = kind_keys(shape, KIND_INDEXED);
    double heads = (double)shape->heads / ops->training->layout.tp;
    double latent = shape->kv_lora_rank + shape->rope_head_dim;
    project(ops, heads * latent);
    if (has_indexer)
        index_tokens(ops);
    attention_core_list(ops, &(AttentionCore){heads, 1, latent, shape->kv_lora_rank, keys->top_k,
                                              .values_are_keys = true,
                                              .input_modules = 1U << MODULE_MLA_UP_PROJ,
                                              .cp_comm = CP_ALLGATHER});
    operators_keep(ops, KEPT_ALWAYS,
                   training_tokens(ops->training) * heads * (shape->head_dim + shape->v_head_dim));
    project_output(ops, heads);
}

static void list_indexed(Operators *ops)
{
    list_sparse(ops, true);
}

static void list_reindexed(Operators *ops)
{
    list_sparse(ops, false);
}

const LayerKind latent_attention_kind = {
    'L',
    true,
    "latent attention",
    "attention_column",
    "recompute_attention",
    .required = {"heads", "kv_lora_rank", "head_dim"},
    .full_form = 'L',
    .settle = settle,
    .add_rules = add_latent_rules,
    .list = list_latent,
};

const LayerKind indexed_attention_kind = {
    'I',
    true,
    "sparse attention",
    "attention_column",
    "recompute_attention",
    .keys = index_keys,
    .borrows_keys_of = 1U << KIND_LATENT,
    .required = {"index_heads", "index_head_dim", "index_top_k"},
    .full_form = 'I',
    .add_rules = add_sparse_rules,
    .list = list_indexed,
};

const LayerKind reindexed_attention_kind = {
    'R',
    true,
    "sparse attention on an earlier index",
    "attention_column",
    "recompute_attention",
    .borrows_keys_of = 1U << KIND_LATENT | 1U << KIND_INDEXED,
    .full_form = 'I',
    .add_rules = add_sparse_rules,
    .list = list_reindexed,
};
