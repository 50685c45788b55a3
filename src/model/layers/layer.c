#include "model/layers/layer.h"

#include "model/layers/kind.h"
#include "model/layers/parts.h"

static void list_half(Operators *ops, const LayerKind *kind, bool has_norm)
{
    ops->replay_row = kind->replay_row;
    operators_row(ops, kind->first_row);
    if (ops->count == 1)
        operators_keep(ops, KEPT_CHECKPOINT, part_stream_values(ops) * part_stream_widening(ops));
    if (has_norm)
        part_norm_before_matrix(ops);
    kind->list(ops);
    if (ops->training->shape.post_norms)
        part_norm(ops);
    part_residual(ops);
}

void layer_list(Operators *ops, Layer layer)
{
    bool has_mixer = layer.mixer != NO_KIND;
    if (has_mixer)
        list_half(ops, layer_kinds[layer.mixer], true);
    if (layer.mlp != NO_KIND)
        list_half(ops, layer_kinds[layer.mlp], !has_mixer || !ops->training->shape.parallel_block);
}
