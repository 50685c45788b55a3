/* The pieces that a model is a sequence of, and the operators of each. */
#pragma once

#include "model/operators.h"

/* From PIECE_LAYER on, there is one for each distinct layer of the shape. */
typedef enum {
    PIECE_PATCHES, /* into the vision tower */
    PIECE_TOWER_LAYER,
    PIECE_TOWER_WINDOW_LAYER,
    PIECE_MERGER,
    PIECE_EMBEDDING,
    PIECE_HEAD,
    PIECE_MTP_TABLE, /* the last stage's copy of the embedding */
    PIECE_MTP_JOIN,  /* of a token's state and the next token's embedding */
    PIECE_MTP_HEAD,
    PIECE_LAYER,
} Piece;

enum { MOST_PIECES = PIECE_LAYER + MOST_DISTINCT_LAYERS };

static inline uint32_t piece_count(const ModelShape *shape)
{
    return PIECE_LAYER + shape->list.distinct_count;
}

/* How often each occurs in the model as it is trained, by piece. */
void pieces_count_copies(const Training *training, uint32_t copies[MOST_PIECES]);

static inline bool piece_is_vision(uint32_t piece)
{
    return piece <= PIECE_MERGER;
}

/* Whether it has a mixer or an MLP, and so may be computed again. */
static inline bool piece_is_layer(uint32_t piece)
{
    return piece >= PIECE_LAYER || piece == PIECE_TOWER_LAYER || piece == PIECE_TOWER_WINDOW_LAYER;
}

/* Adds to a list that has just been started. */
void piece_list(Operators *ops, uint32_t piece);
