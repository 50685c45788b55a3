#include "model/operator_time.h"

#include <math.h>

typedef struct {
    const Operator *op;
    const Training *training;
    const Kernels *kernels;
    Launches *launches;
} Timer;

static void add(const Timer *timer, Launch launch)
{
    bool is_run = launch.phase == PHASE_FORWARD ||
                  !(timer->op->scope.is_forward_only ||
                    (launch.phase == PHASE_WEIGHT_GRAD && timer->op->scope.is_frozen));
    if (is_run && launch.time_ns > 0)
        timer->launches->list[timer->launches->count++] = launch;
}

static void add_traffic(const Timer *timer, Phase phase, double bytes, unsigned host_calls)
{
    add(timer, (Launch){phase, kernels_memory_ns(timer->kernels, bytes), host_calls});
}

static double in_whole_loads(double width)
{
    return ceil(width / 8) * 8;
}

/* One pass of a matrix, or of each expert's: m x k times k x n. */
static void add_product(const Timer *timer, Phase phase, Product product)
{
    product.is_kernel_each = timer->op->scope.set == WEIGHTS_EXPERT;
    add(timer, (Launch){phase, kernels_product_ns(timer->kernels, product), 1, true});
}

/* Transformer Engine adds to the fp32 gradient inside the product. The others write the product,
 * and then add it in a pass of its own; FSDP does that while it reduces. */
static void add_weight_gradient(const Timer *timer, const Matrix *matrix, Operands operands)
{
    double sum_bytes = 2 * training_gradient_bytes(timer->training);
    bool is_fused = training_has(timer->training, TRAIT_FUSED_GRADIENT_SUM);
    Product product = {matrix->outputs, matrix->inputs, in_whole_loads(matrix->tokens),
                       matrix->count,   operands,       is_fused ? sum_bytes : VALUE_BYTES};
    add_product(timer, PHASE_WEIGHT_GRAD, product);
    if (!is_fused)
        add_traffic(timer, PHASE_WEIGHT_GRAD, matrix_weights(matrix) * (VALUE_BYTES + sum_bytes),
                    1);
}

static void add_casts(const Timer *timer, const Matrix *matrix)
{
    double bytes = timer->kernels->stack->fp8_cast_bytes * matrix->count;
    double weights = training_has(timer->training, TRAIT_KEEPS_CAST_WEIGHTS)
                         ? 0
                         : matrix->inputs * matrix->outputs;
    add_traffic(timer, PHASE_FORWARD, bytes * (matrix->tokens * matrix->inputs + weights), 0);
    add_traffic(timer, PHASE_INPUT_GRAD, bytes * matrix->tokens * matrix->outputs, 0);
}

static void add_matrix(const Timer *timer, Matrix matrix)
{
    bool is_fp8 = recipe_is_fp8(&timer->training->recipe) && matrix.role != MATRIX_ROUTER &&
                  matrix.role != MATRIX_HEAD;
    if (matrix.role == MATRIX_ROUTER)
        matrix.outputs = in_whole_loads(matrix.outputs);
    Operands operands = is_fp8 ? OPERANDS_FP8 : OPERANDS_16_BIT;
    add_product(timer, PHASE_FORWARD,
                (Product){matrix.tokens, matrix.outputs, matrix.inputs, matrix.count, operands,
                          VALUE_BYTES});
    add_product(timer, PHASE_INPUT_GRAD,
                (Product){matrix.tokens, matrix.inputs, matrix.outputs, matrix.count, operands,
                          VALUE_BYTES});
    add_weight_gradient(timer, &matrix, operands);
    if (is_fp8)
        add_casts(timer, &matrix);
}

static void add_attention(const Timer *timer, AttentionShape shape)
{
    /* Unfused: two products, the mask, the softmax and the dropout, and more going backward. */
    enum { UNFUSED_FORWARD_CALLS = 5, UNFUSED_BACKWARD_CALLS = 7 };
    bool is_flash = timer->training->recipe.attention == ATTENTION_FLASH || shape.v_dim <= 0;
    double (*time_ns)(const Kernels *, AttentionShape, bool) =
        is_flash ? kernels_flash_ns : kernels_unfused_ns;
    add(timer, (Launch){PHASE_FORWARD, time_ns(timer->kernels, shape, false),
                        is_flash ? 1 : UNFUSED_FORWARD_CALLS});
    add(timer, (Launch){PHASE_INPUT_GRAD, time_ns(timer->kernels, shape, true),
                        is_flash ? 1 : UNFUSED_BACKWARD_CALLS});
}

void operator_launches(const Operator *op, const Training *training, const Kernels *kernels,
                       Launches *launches)
{
    const Timer timer = {op, training, kernels, launches};
    double value_bytes = VALUE_BYTES * kernels->stack->memory_passes;
    launches->count = 0;
    switch (op->kind) {
    case OPERATOR_MATRIX:
        add_matrix(&timer, op->matrix);
        break;
    case OPERATOR_TABLE:
        /* The gradient is a whole table: cleared, and then added to the sum. */
        add_traffic(&timer, PHASE_WEIGHT_GRAD,
                    op->weights * 2 * (VALUE_BYTES + training_gradient_bytes(training)), 1);
        break;
    case OPERATOR_POINTWISE:
        add_traffic(&timer, PHASE_FORWARD, value_bytes * op->pointwise.forward_values, 1);
        add_traffic(&timer, PHASE_INPUT_GRAD, value_bytes * op->pointwise.backward_values, 1);
        break;
    case OPERATOR_LOSS:
        add_traffic(&timer, PHASE_FORWARD, op->logits * kernels->stack->logit_bytes / 2, 1);
        add_traffic(&timer, PHASE_INPUT_GRAD, op->logits * kernels->stack->logit_bytes / 2, 1);
        break;
    case OPERATOR_ATTENTION:
        add_attention(&timer, op->attention);
        break;
    case OPERATOR_SCAN:
        add(&timer, (Launch){PHASE_FORWARD, kernels_scan_ns(kernels, op->scan, false), 1});
        add(&timer, (Launch){PHASE_INPUT_GRAD, kernels_scan_ns(kernels, op->scan, true), 1});
        break;
    case OPERATOR_ROW:
    case OPERATOR_WEIGHTS:
    case OPERATOR_COLLECTIVE:
    case OPERATOR_KEPT:
        break;
    }
}
