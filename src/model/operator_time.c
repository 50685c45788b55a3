#include "model/operator_time.h"

#include <math.h>

/* The library loops over the experts itself, at a part of the cost of a call from Python. */
#define EXPERT_LAUNCH_CALLS 0.2

typedef struct {
    const Operator *op;
    const Training *training;
    const Kernels *kernels;
    Launches *launches;
    double pieces; /* in which a matrix takes its tokens */
} Timer;

static void add(const Timer *timer, Launch launch)
{
    bool is_run = launch.phase == PHASE_FORWARD ||
                  !(timer->op->scope.is_forward_only ||
                    (launch.phase == PHASE_WEIGHT_GRAD && timer->op->scope.is_frozen));
    if (is_run && launch.time_ns > 0)
        timer->launches->list[timer->launches->count++] = launch;
}

static void add_traffic(const Timer *timer, Phase phase, double bytes, double host_calls)
{
    add(timer,
        (Launch){phase, kernels_memory_ns(timer->kernels, bytes), host_calls, KERNEL_POINTWISE});
}

static double in_whole_loads(double width)
{
    return ceil(width / 8) * 8;
}

static bool has_kernel_each(const Timer *timer)
{
    return timer->op->scope.set == WEIGHTS_EXPERT && !timer->training->recipe.fused_experts;
}

/* One pass of a matrix, or of each expert's: m x k times k x n. */
static void add_product(const Timer *timer, Phase phase, Product product)
{
    product.is_kernel_each = has_kernel_each(timer);
    double further_calls = product.is_kernel_each ? EXPERT_LAUNCH_CALLS * (product.count - 1) : 0;
    bool is_of_experts = timer->op->scope.set == WEIGHTS_EXPERT;
    double time_ns = kernels_product_ns(timer->kernels, product) /
                     (is_of_experts ? timer->kernels->gpu->expert_share : 1);
    add(timer, (Launch){phase, timer->pieces * time_ns, timer->pieces + further_calls,
                        is_of_experts ? KERNEL_EXPERTS : KERNEL_GEMM, true});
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
        add_traffic(timer, PHASE_WEIGHT_GRAD,
                    timer->pieces * matrix_weights(matrix) * (VALUE_BYTES + sum_bytes), 1);
}

/* Beside plain fp8's. mxfp8 makes a copy along each side, and lays its scales out anew; nvfp4 also
 * reads the tensor once more, to rotate it and find its largest value. */
static double cast_passes(const Recipe *recipe)
{
    return recipe->precision == PRECISION_NVFP4   ? 2
           : recipe->precision == PRECISION_MXFP8 ? 1.5
                                                  : 1;
}

static void add_casts(const Timer *timer, const Matrix *matrix)
{
    double bytes = timer->kernels->stack->fp8_cast_bytes * cast_passes(&timer->training->recipe) *
                   matrix->count;
    /* One of the two matrices of fused experts gets its input cast by the other's kernel. */
    if (timer->op->scope.set == WEIGHTS_EXPERT && !has_kernel_each(timer))
        bytes /= 2;
    /* Each expert's tokens are cut out, and then cast. */
    double calls = has_kernel_each(timer) ? 2 * matrix->count : 1;
    double weights = training_has(timer->training, TRAIT_KEEPS_CAST_WEIGHTS)
                         ? 0
                         : matrix->inputs * matrix->outputs;
    add_traffic(timer, PHASE_FORWARD, bytes * (matrix->tokens * matrix->inputs + weights), calls);
    add_traffic(timer, PHASE_INPUT_GRAD, bytes * matrix->tokens * matrix->outputs, calls);
}

/* For each value of an adapter's input, in either pass. peft casts it to the adapter's fp32, and
 * autocast casts it back. Under QLoRA it is fp32 already, and is cast for the matrix too. */
static double adapter_cast_bytes(const Training *training)
{
    bool is_cast = training_has(training, TRAIT_AUTOCAST) && training_has_master_weights(training);
    return is_cast ? 2 * (VALUE_BYTES + FP32_BYTES) : 0;
}

/* Two thin products going forward and four going backward, and the sums with the matrix's own. */
static void add_adapters(const Timer *timer, const Matrix *matrix)
{
    enum { FORWARD_CALLS = 3, BACKWARD_CALLS = 5 };
    const Kernels *kernels = timer->kernels;
    double count = matrix->count * matrix->adapters;
    double rank = in_whole_loads(matrix->rank);
    double tokens = matrix->tokens;
    const double widths[] = {matrix->inputs, matrix->outputs / matrix->adapters};
    double narrowing_ns[2];
    double widening_ns[2];
    double gradient_ns = 0;
    for (size_t i = 0; i < 2; i++) {
        narrowing_ns[i] = kernels_product_ns(
            kernels, (Product){tokens, rank, widths[i], count, .output_bytes = VALUE_BYTES});
        widening_ns[i] = kernels_product_ns(
            kernels, (Product){tokens, widths[i], rank, count, .output_bytes = VALUE_BYTES});
        gradient_ns +=
            kernels_product_ns(kernels, (Product){widths[i], rank, in_whole_loads(tokens), count,
                                                  .output_bytes = FP32_BYTES});
    }
    double sum_bytes = 3 * VALUE_BYTES * kernels->stack->memory_passes * count * tokens;
    double cast_bytes = adapter_cast_bytes(timer->training) * count * tokens * matrix->inputs;
    add(timer, (Launch){PHASE_FORWARD,
                        narrowing_ns[0] + widening_ns[1] +
                            kernels_memory_ns(kernels, sum_bytes * widths[1] + cast_bytes),
                        FORWARD_CALLS * matrix->adapters, KERNEL_GEMM});
    add(timer, (Launch){PHASE_INPUT_GRAD,
                        narrowing_ns[1] + widening_ns[0] + gradient_ns +
                            kernels_memory_ns(kernels, sum_bytes * widths[0] + cast_bytes),
                        BACKWARD_CALLS * matrix->adapters, KERNEL_GEMM});
}

static void add_matrix(const Timer *timer, Matrix matrix)
{
    /* Each pass reads half a byte a weight, and writes two. */
    static const double unpacking_bytes = 2.5;
    const Recipe *recipe = &timer->training->recipe;
    bool is_narrow = recipe_is_narrow(recipe) && matrix_is_of_layer(&matrix);
    Operands operands = !is_narrow                             ? OPERANDS_16_BIT
                        : recipe->precision == PRECISION_NVFP4 ? OPERANDS_FP4
                                                               : OPERANDS_FP8;
    if (matrix.role == MATRIX_ROUTER)
        matrix.outputs = in_whole_loads(matrix.outputs);
    matrix.tokens = MAX(matrix.tokens / timer->pieces, MIN(matrix.tokens, 1));
    Product forward = {matrix.tokens, matrix.outputs, matrix.inputs,
                       matrix.count,  operands,       VALUE_BYTES};
    add_product(timer, PHASE_FORWARD, forward);
    if (timer->pieces > 1 && recipe_has(recipe, TRAIT_REPLAYS_LOSS_CHUNKS))
        add_product(timer, PHASE_INPUT_GRAD, forward);
    add_product(timer, PHASE_INPUT_GRAD,
                (Product){matrix.tokens, matrix.inputs, matrix.outputs, matrix.count, operands,
                          VALUE_BYTES});
    add_weight_gradient(timer, &matrix, operands);
    if (is_narrow)
        add_casts(timer, &matrix);
    for (Phase phase = 0; recipe->base_weights == BASE_NF4 && matrix_is_of_layer(&matrix) &&
                          phase < PHASE_WEIGHT_GRAD;
         phase++)
        add_traffic(timer, phase, unpacking_bytes * matrix_weights(&matrix), matrix.parts);
    if (matrix.adapters > 0)
        add_adapters(timer, &matrix);
}

static void add_loss(const Timer *timer, double logits)
{
    const Recipe *recipe = &timer->training->recipe;
    /* In place, it neither writes an fp32 copy nor reads one. */
    double spared_bytes = recipe->in_place_loss ? FP32_BYTES : 0;
    double pass_bytes = logits * MAX(timer->kernels->stack->logit_bytes - spared_bytes, 0) / 2;
    bool is_replayed = recipe->loss_chunks > 1 && recipe_has(recipe, TRAIT_REPLAYS_LOSS_CHUNKS);
    add_traffic(timer, PHASE_FORWARD, pass_bytes, 1);
    add_traffic(timer, PHASE_INPUT_GRAD, pass_bytes * (is_replayed ? 2 : 1), 1);
}

static void add_attention(const Timer *timer, AttentionShape shape)
{
    /* Unfused: two products, the mask, the softmax and the dropout, and more going backward. */
    enum { UNFUSED_FORWARD_CALLS = 5, UNFUSED_BACKWARD_CALLS = 7 };
    bool is_flash = timer->training->recipe.attention == ATTENTION_FLASH || shape.v_dim <= 0;
    double (*time_ns)(const Kernels *, AttentionShape, bool) =
        is_flash ? kernels_flash_ns : kernels_unfused_ns;
    add(timer, (Launch){PHASE_FORWARD, time_ns(timer->kernels, shape, false),
                        is_flash ? 1 : UNFUSED_FORWARD_CALLS, KERNEL_ATTENTION});
    add(timer, (Launch){PHASE_INPUT_GRAD, time_ns(timer->kernels, shape, true),
                        is_flash ? 1 : UNFUSED_BACKWARD_CALLS, KERNEL_ATTENTION});
}

void operator_launches(const Operator *op, const Training *training, const Kernels *kernels,
                       Launches *launches)
{
    const Timer timer = {op, training, kernels, launches,
                         op->kind == OPERATOR_MATRIX && op->matrix.role == MATRIX_HEAD
                             ? training->recipe.loss_chunks
                             : 1};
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
        add_loss(&timer, op->logits);
        break;
    case OPERATOR_ATTENTION:
        add_attention(&timer, op->attention);
        break;
    case OPERATOR_SCAN:
        add(&timer,
            (Launch){PHASE_FORWARD, kernels_scan_ns(kernels, op->scan, false), 1, KERNEL_OTHER});
        add(&timer,
            (Launch){PHASE_INPUT_GRAD, kernels_scan_ns(kernels, op->scan, true), 1, KERNEL_OTHER});
        break;
    case OPERATOR_ROW:
    case OPERATOR_WEIGHTS:
    case OPERATOR_COLLECTIVE:
    case OPERATOR_KEPT:
        break;
    }
}
