/* The kinds of mixer and of MLP that layers are made of. */
#pragma once

#include "model/operators.h"
#include "model/rules.h"

typedef struct {
    char letter; /* in a pattern */
    bool is_mixer;
    const char *name;
    const char *first_row;    /* which starts with its norm */
    const char *replay_row;   /* of its work that runs again going backward */
    const Field *keys;        /* those that it adds to a model file; may be NULL */
    uint32_t borrows_keys_of; /* other kinds, a bit each */
    const char *required[8];  /* keys that must be above 0 */
    char full_form;           /* for attention: the kind that attends to all tokens as it does */
    /* Fills in what follows from other keys, and checks them. May be NULL. */
    bool (*settle)(ModelShape *shape, GError **error);
    /* What the sizes of a layout must divide. */
    void (*add_rules)(const Training *training, Rules *rules);
    /* What a rank does for one micro-batch, between the norm and the residual sum. */
    void (*list)(Operators *ops);
} LayerKind;

/* The table of kinds: id, and the LayerKind that its own file defines. */
#define LAYER_KINDS(ROW)                                                                           \
    ROW(KIND_ATTENTION, attention_kind)                                                            \
    ROW(KIND_WINDOW, window_attention_kind)                                                        \
    ROW(KIND_CHUNKED, chunked_attention_kind)                                                      \
    ROW(KIND_LATENT, latent_attention_kind)                                                        \
    ROW(KIND_INDEXED, indexed_attention_kind)                                                      \
    ROW(KIND_REINDEXED, reindexed_attention_kind)                                                  \
    ROW(KIND_DELTA_NET, delta_net_kind)                                                            \
    ROW(KIND_KIMI_DELTA, kimi_delta_kind)                                                          \
    ROW(KIND_MAMBA, mamba_kind)                                                                    \
    ROW(KIND_MAMBA_ATTENTION, mamba_beside_attention_kind)                                         \
    ROW(KIND_DENSE_MLP, dense_mlp_kind)                                                            \
    ROW(KIND_EXPERTS, experts_kind)                                                                \
    ROW(KIND_SHARED_EXPERTS, shared_experts_kind)

#define KIND_ID(id, kind) id,
typedef enum { LAYER_KINDS(KIND_ID) KIND_COUNT } KindId;
#define KIND_DECLARATION(id, kind) extern const LayerKind kind;
LAYER_KINDS(KIND_DECLARATION)

extern const LayerKind *const layer_kinds[KIND_COUNT];

/* For a kind's own file: where a member of its structure of keys sits, and that structure. */
#define KIND_KEY_AT(id, Keys, member)                                                              \
    (offsetof(ModelShape, kind_keys[id]) + offsetof(Keys, member) +                                \
     0 * sizeof(char[sizeof(Keys) <= KIND_KEYS_BYTES ? 1 : -1]))

static inline const void *kind_keys(const ModelShape *shape, KindId id)
{
    return shape->kind_keys[id];
}
