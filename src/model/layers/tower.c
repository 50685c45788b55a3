#include "model/layers/tower.h"

#include <math.h>
#include <string.h>

#include "model/layers/kind.h"
#include "model/layers/layer.h"

/* CP's ranks share the images out. */
static double own_image_tokens(const Training *training)
{
    return ceil((double)training->recipe.image_tokens / training->layout.cp);
}

static double own_patches(const Training *training)
{
    return own_image_tokens(training) * training->shape.tower.token_patches;
}

/* No gradient goes back into an encoder that is frozen. */
static void enter_encoder(Operators *ops)
{
    ops->scope.is_frozen = ops->scope.is_forward_only = ops->training->recipe.freeze_vision;
}

void tower_list_patches(Operators *ops)
{
    const Training *training = ops->training;
    const Tower *tower = &training->shape.tower;
    double patches = training->recipe.micro_batch * own_patches(training);
    enter_encoder(ops);
    operators_row(ops, "vision_patches");
    operators_keep(ops, KEPT_PRODUCT_INPUT, patches * tower->patch_values);
    operators_matrix(ops, (Matrix){MATRIX_OTHER, patches, tower->patch_values, tower->hidden});
    operators_weights(ops, (double)tower->positions * tower->hidden);
}

/* The tower as a model of its own. TP splits it where it can; else every rank runs all of it. */
static Training *encoder_of(const Training *training)
{
    const Tower *tower = &training->shape.tower;
    Training *encoder = g_memdup2(training, sizeof *training);
    ModelShape *shape = memset(&encoder->shape, 0, sizeof encoder->shape);
    shape->hidden = tower->hidden;
    shape->ffn_hidden = tower->ffn_hidden;
    shape->heads = shape->kv_heads = tower->heads;
    shape->head_dim = shape->v_head_dim = MAX(tower->hidden / tower->heads, 1);
    shape->gated_mlp = tower->gated_mlp;
    shape->biases = !tower->gated_mlp;
    if (tower->heads % training->layout.tp != 0 || tower->ffn_hidden % training->layout.tp != 0)
        encoder->layout.tp = 1;
    encoder->layout.cp = 1;
    encoder->recipe.seq = (uint32_t)MIN(own_patches(training), UINT32_MAX);
    encoder->recipe.sequence_parallel = false;
    return encoder;
}

static void list_layer(Operators *ops, double window_patches)
{
    const Training *training = ops->training;
    const Tower *tower = &training->shape.tower;
    uint32_t tokens = training->recipe.image_tokens;
    double image_patches = (double)tower->token_patches *
                           (tower->image_tokens ? MIN(tower->image_tokens, tokens) : tokens);
    g_autofree Training *encoder = encoder_of(training);
    enter_encoder(ops);
    ops->training = encoder;
    ops->encoder_span = MIN(window_patches, image_patches);
    layer_list(ops, (Layer){KIND_ATTENTION, KIND_DENSE_MLP});
    ops->training = training;
    for (Operator *op = ops->list; op < ops->list + ops->count; op++)
        if (op->kind == OPERATOR_ROW) {
            op->row.name =
                g_str_has_prefix(op->row.name, "mlp") ? "vision_mlp" : "vision_attention";
            op->row.replay_name = "recompute_vision";
        }
}

void tower_list_layer(Operators *ops)
{
    list_layer(ops, HUGE_VAL);
}

void tower_list_window_layer(Operators *ops)
{
    list_layer(ops, ops->training->shape.tower.window_patches);
}

void tower_list_merger(Operators *ops)
{
    const Training *training = ops->training;
    const Tower *tower = &training->shape.tower;
    double tokens = training->recipe.micro_batch * own_image_tokens(training);
    const double widths[] = {tower->merger_hidden[0], tower->merger_hidden[1],
                             training->shape.hidden};
    double inputs = tower->merger_input;
    enter_encoder(ops);
    operators_row(ops, "vision_merger");
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        if (widths[i] <= 0)
            continue;
        operators_pointwise(ops, 2 * tokens * inputs, 4 * tokens * inputs);
        operators_keep(ops, KEPT_ALWAYS, tokens * inputs);
        operators_keep(ops, KEPT_PRODUCT_INPUT, tokens * inputs);
        operators_matrix(ops, (Matrix){MATRIX_OTHER, tokens, inputs, widths[i]});
        inputs = widths[i];
    }
}
