#include "model/shape.h"

#define AT(member) offsetof(ModelShape, member)
#define WIDEST 4194304

const Field shape_fields[] = {
    {"name", FIELD_LABEL, AT(name), .help = "what results call this model"},
    {"description", FIELD_LABEL, AT(description), .help = "a line for people"},
    {"layers", FIELD_COUNT, AT(layers), 1, 10000, .help = "transformer layers"},
    {"hidden", FIELD_COUNT, AT(hidden), 1, WIDEST, .help = "width of the residual stream"},
    {"ffn_hidden", FIELD_COUNT, AT(ffn_hidden), 1, WIDEST, .help = "inner width of a dense MLP"},
    {"heads", FIELD_COUNT, AT(heads), 1, 65536, .help = "attention heads"},
    {"kv_heads", FIELD_COUNT, AT(kv_heads), 1, 65536,
     .help = "key and value heads; by default, heads"},
    {"head_dim", FIELD_COUNT, AT(head_dim), 1, 65536,
     .help = "width of a head; by default, hidden / heads"},
    {"vocab", FIELD_COUNT, AT(vocab), 1, 16777216, .help = "tokens of the vocabulary"},
    {"gated_mlp", FIELD_SWITCH, AT(gated_mlp), .help = "an MLP has three matrices, as with SwiGLU"},
    {"tied_embeddings", FIELD_SWITCH, AT(tied_embeddings), .help = "the head is the embedding"},
    {"experts", FIELD_COUNT, AT(experts), 0, 65536,
     .help = "routed experts of a layer; 0 for dense"},
    {"top_k", FIELD_COUNT, AT(top_k), 0, 1024, .help = "experts that a token goes to"},
    {"expert_ffn_hidden", FIELD_COUNT, AT(expert_ffn_hidden), 0, WIDEST,
     .help = "inner width of one"},
    {"shared_ffn_hidden", FIELD_COUNT, AT(shared_ffn_hidden), 0, WIDEST,
     .help = "inner width of all shared experts together"},
    {"dense_layers", FIELD_COUNT, AT(dense_layers), 0, 10000,
     .help = "leading layers without experts"},
    {"q_lora_rank", FIELD_COUNT, AT(q_lora_rank), 0, WIDEST,
     .help = "MLA: rank of the queries; 0 for full"},
    {"kv_lora_rank", FIELD_COUNT, AT(kv_lora_rank), 0, WIDEST,
     .help = "MLA: rank of keys and values; 0 without MLA"},
    {"rope_head_dim", FIELD_COUNT, AT(rope_head_dim), 0, 65536,
     .help = "MLA: rotary part of a head"},
    {"v_head_dim", FIELD_COUNT, AT(v_head_dim), 1, 65536,
     .help = "width of a value head; by default, head_dim"},
    {"positions", FIELD_COUNT, AT(positions), 0, 16777216,
     .help = "rows of a learned position table"},
    {"biases", FIELD_SWITCH, AT(biases), .help = "linear layers and norms have biases"},
    {"qk_norm", FIELD_SWITCH, AT(qk_norm), .help = "queries and keys are normalised"},
    {0},
};

static bool check_required(const ModelShape *shape, GError **error)
{
    bool has_dense_mlp = shape->experts == 0 || shape->dense_layers > 0;
    const struct {
        const char *key;
        bool is_missing;
    } keys[] = {
        {"layers", shape->layers == 0},
        {"hidden", shape->hidden == 0},
        {"heads", shape->heads == 0},
        {"vocab", shape->vocab == 0},
        {"ffn_hidden", has_dense_mlp && shape->ffn_hidden == 0},
        {"top_k", shape->experts > 0 && shape->top_k == 0},
        {"expert_ffn_hidden", shape->experts > 0 && shape->expert_ffn_hidden == 0},
        {"head_dim", shape->kv_lora_rank > 0 && shape->head_dim == 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].is_missing)
            return fail(error, ERROR_INPUT, "the model has no %s; expected a value above 0 (%s)",
                        keys[i].key, fields_find(shape_fields, keys[i].key)->help);
    return true;
}

bool shape_settle(ModelShape *shape, GError **error)
{
    if (!check_required(shape, error))
        return false;
    if (shape->head_dim == 0 && shape->hidden % shape->heads != 0)
        return fail(error, ERROR_INPUT, "%u heads do not divide hidden %u; expected a head_dim",
                    shape->heads, shape->hidden);
    shape->head_dim = shape->head_dim ? shape->head_dim : shape->hidden / shape->heads;
    shape->v_head_dim = shape->v_head_dim ? shape->v_head_dim : shape->head_dim;
    shape->kv_heads = shape->kv_heads ? shape->kv_heads : shape->heads;
    if (shape->heads % shape->kv_heads != 0)
        return fail(error, ERROR_INPUT, "kv_heads is %u; expected a divisor of the %u heads",
                    shape->kv_heads, shape->heads);
    if (shape->kv_lora_rank > 0 && shape->kv_heads != shape->heads)
        return fail(error, ERROR_INPUT, "MLA has a key for each head; expected kv_heads to be %u",
                    shape->heads);
    if (shape->kv_lora_rank == 0 && (shape->q_lora_rank > 0 || shape->rope_head_dim > 0))
        return fail(error, ERROR_INPUT,
                    "q_lora_rank and rope_head_dim belong to MLA; expected a kv_lora_rank too");
    if (shape->experts > 0 && shape->top_k > shape->experts)
        return fail(error, ERROR_INPUT, "top_k is %u; expected at most the %u experts",
                    shape->top_k, shape->experts);
    if (shape->experts > 0 && shape->dense_layers >= shape->layers)
        return fail(error, ERROR_INPUT, "dense_layers is %u; expected fewer than the %u layers",
                    shape->dense_layers, shape->layers);
    return true;
}

static double attention_matrix_weights(const ModelShape *shape)
{
    double hidden = shape->hidden;
    double queries = (double)shape->heads * shape_qk_dim(shape);
    double output = (double)shape->heads * shape->v_head_dim * hidden;
    double keys_and_values = (double)shape->kv_heads * (shape->head_dim + shape->v_head_dim);
    if (shape->kv_lora_rank == 0)
        return hidden * (queries + keys_and_values) + output;
    double query_weights =
        shape->q_lora_rank ? shape->q_lora_rank * (hidden + queries) : hidden * queries;
    return query_weights + hidden * (shape->kv_lora_rank + shape->rope_head_dim) +
           shape->kv_lora_rank * keys_and_values + output;
}

/* Of all layers, with `experts` of the routed ones. */
static double layer_matrix_weights(const ModelShape *shape, uint32_t experts)
{
    double per_width = shape_mlp_matrices(shape) * shape->hidden;
    double expert_layer =
        per_width * ((double)experts * shape->expert_ffn_hidden + shape->shared_ffn_hidden) +
        (double)shape->experts * shape->hidden;
    uint32_t expert_layers = shape_expert_layers(shape);
    return shape->layers * attention_matrix_weights(shape) + expert_layers * expert_layer +
           (shape->layers - expert_layers) * per_width * shape->ffn_hidden;
}

double shape_parameters(const ModelShape *shape)
{
    double hidden = shape->hidden;
    double norm = hidden * (shape->biases ? 2 : 1);
    double vectors = 2 * norm + shape->q_lora_rank + shape->kv_lora_rank +
                     (shape->qk_norm ? 2.0 * shape->head_dim : 0);
    if (shape->biases)
        vectors += (shape->heads + 2.0 * shape->kv_heads) * shape->head_dim + 2 * hidden +
                   (shape_mlp_matrices(shape) - 1) * shape->ffn_hidden;
    double tables =
        hidden * (shape->vocab * (shape->tied_embeddings ? 1.0 : 2.0) + shape->positions);
    return layer_matrix_weights(shape, shape->experts) + shape->layers * vectors + norm + tables;
}

double shape_flops_per_token(const ModelShape *shape, uint32_t seq)
{
    double weights =
        layer_matrix_weights(shape, shape->top_k) + (double)shape->hidden * shape->vocab;
    double attention =
        (double)shape->layers * shape->heads * seq * (shape_qk_dim(shape) + shape->v_head_dim);
    return 3 * (2 * weights + attention);
}
