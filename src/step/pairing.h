/*
 * `ep` overlap: two passes share the compute stream, and one computes while the other waits for a
 * collective over the experts. As in DualPipe, weight gradients are put off by up to a layer, to
 * fill the time in which both wait. The order is fixed beforehand, from the times that the ops take
 * where no rank is slow: ranks that started their collectives in different orders would deadlock.
 */
#pragma once

#include "step/emitter.h"

typedef struct {
    Span ops;           /* among the emitter's */
    const Op *even_ops; /* the same ones without slow ranks; NULL where none is slow */
} PassToPair;

/* Writes the ops of two routines as one. */
void pairing_emit(Emitter *emitter, PassToPair forward, PassToPair backward);
