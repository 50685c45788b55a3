#include "model/piece.h"

#include <string.h>

#include "model/layers/ends.h"
#include "model/layers/layer.h"
#include "model/layers/tower.h"
#include "model/tuning.h"

void pieces_count_copies(const Training *training, uint32_t copies[MOST_PIECES])
{
    const ModelShape *shape = &training->shape;
    const Tower *tower = &shape->tower;
    uint32_t depth = training->recipe.mtp_layers;
    memset(copies, 0, MOST_PIECES * sizeof *copies);
    if (training->recipe.image_tokens > 0) {
        copies[PIECE_PATCHES] = 1;
        copies[PIECE_TOWER_LAYER] = tower->window_patches > 0 ? tower->full_layers : tower->layers;
        copies[PIECE_TOWER_WINDOW_LAYER] = tower->layers - copies[PIECE_TOWER_LAYER];
        copies[PIECE_MERGER] = tower->mergers;
    }
    copies[PIECE_EMBEDDING] = copies[PIECE_HEAD] = 1;
    copies[PIECE_MTP_TABLE] = depth > 0;
    copies[PIECE_MTP_JOIN] = copies[PIECE_MTP_HEAD] = depth;
    copies[PIECE_LAYER + shape->list.predicting] = depth;
    for (uint32_t i = 0; i < shape->list.run_count; i++)
        copies[PIECE_LAYER + shape->list.runs[i].layer] += shape->list.runs[i].count;
}

void piece_list(Operators *ops, uint32_t piece)
{
    static void (*const lists[PIECE_LAYER])(Operators *) = {
        tower_list_patches,  tower_list_layer,    tower_list_window_layer,
        tower_list_merger,   ends_list_embedding, ends_list_head,
        ends_list_mtp_table, ends_list_mtp_join,  ends_list_mtp_head,
    };
    if (piece < PIECE_LAYER)
        lists[piece](ops);
    else
        layer_list(ops, ops->training->shape.list.distinct[piece - PIECE_LAYER]);
    tuning_apply(ops, piece >= PIECE_LAYER, piece <= PIECE_EMBEDDING || piece == PIECE_MTP_TABLE);
}
