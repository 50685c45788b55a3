#include "model/layers/recurrent.h"

#include "model/layers/parts.h"

void recurrent_list(Operators *ops, const Recurrence *recurrence)
{
    const Training *training = ops->training;
    double tokens = training_tokens(training);
    double output = tokens * recurrence->output;
    part_column_parallel(ops, training->shape.hidden);
    part_exchange_heads(ops, "recurrent_to_heads", GROUP_CP, recurrence->projected);
    operators_row(ops, "recurrent_scan");
    operators_pointwise(ops, 2 * tokens * recurrence->convolved,
                        4 * tokens * recurrence->convolved);
    ScanShape scan = {recurrence->scan, training->recipe.seq, tokens * recurrence->flops};
    operators_add(ops, (Operator){OPERATOR_SCAN, .scan = scan});
    operators_pointwise(ops, 3 * output, 6 * output);
    part_exchange_heads(ops, "recurrent_to_tokens", GROUP_CP, recurrence->output);
    operators_keep(ops, KEPT_ALWAYS, tokens * recurrence->kept - output);
    operators_keep(ops, KEPT_BY_POLICY, tokens * recurrence->projected);
    operators_keep(ops, KEPT_PRODUCT_INPUT, output);
    part_mixer_output(ops, "recurrent_row", recurrence->output, recurrence->has_output_bias);
}
