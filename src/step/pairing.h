/*
 * `ep` overlap: two passes share the compute stream, and one computes while the other waits for a
 * collective over the experts. As in DualPipe, weight gradients are put off by up to a layer, to
 * fill the time in which both wait. The order is fixed beforehand, from the ops' own times.
 */
#pragma once

#include "step/emitter.h"

/* Writes the ops of two routines, which are among the emitter's, as one. */
void pairing_emit(Emitter *emitter, Span forward, Span backward);
