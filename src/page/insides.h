/*
 * What happens inside the turns of the timeline: the slices of the trace, to the nanosecond. Most
 * turns go as an earlier one did, and so take no more room than an index.
 */
#pragma once

#include "page/labels.h"
#include "step/playback.h"

typedef struct Insides Insides;

Insides *insides_new(const Result *result, Labels *labels);
void insides_free(Insides *insides);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Insides, insides_free)

/* Keeps a stage's compute, exposed waits and transfers, and ignores other slices. */
void insides_take(Insides *insides, const Slice *slice);

/* The index of the inside that holds what a stage has given since its last one, or NO_ROOM. Its
 * times count from `origin_ns`. */
int64_t insides_seal(Insides *insides, uint32_t stage, int64_t origin_ns);

/* Adds `in_pieces`: a [line, label] for each collective of the stage whose calls are cut up. */
void insides_add_pieces(const Insides *insides, uint32_t stage, json_object *lane);

/*
 * Adds `tracks`, which are names, and two lists of flat lists. Times are nanoseconds.
 *   insides  for each track that has slices: track, the start of the first, series
 *   series   for each slice: label, line, the gap since the one before, length
 */
void insides_add_json(const Insides *insides, json_object *timeline);
