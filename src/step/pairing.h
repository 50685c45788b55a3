/* `ep` overlap: two passes share the compute stream, and each gives way to the other as soon as it
 * has started a collective over the experts. */
#pragma once

#include "step/emitter.h"

/* Writes the ops of two routines, which are among the emitter's, as one. */
void pairing_emit(Emitter *emitter, Span forward, Span backward);
