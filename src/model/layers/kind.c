#include "model/layers/kind.h"

G_STATIC_ASSERT((int)KIND_COUNT <= (int)MOST_KINDS);

#define KIND_ADDRESS(id, kind) &kind,
const LayerKind *const layer_kinds[KIND_COUNT] = {LAYER_KINDS(KIND_ADDRESS)};
