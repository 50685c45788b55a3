/*
 * The pipeline's timeline for the page, of a bounded size. Of very many stages it shows some,
 * evenly spaced. Of very many turns it shows the first and the last, and blocks for those between.
 */
#pragma once

#include "job/outcome.h"
#include "page/labels.h"

/*
 * Adds `timeline`: {activities: [NAME], lanes: [{stage, turns, blocks}]}. Times are nanoseconds,
 * and a gap counts from the end of the item before it in its list.
 *   a turn is  [gap, length, inside, activity]; for a pass, a chunk and a micro-batch follow, and
 *              for a second one its activity, chunk and micro-batch
 *   a block is [gap, length, turns, and for each activity its share in thousandths]
 *
 * Unless the step has too many operations to play, it also has what insides.h adds. A turn's inside
 * holds the slices that have ended since the turn before, from its start, and is NO_ROOM where they
 * are not kept. A lane's `last_inside` holds those that end after its last turn, from time 0.
 */
bool timeline_add_json(json_object *document, const JobOutcome *outcome, Labels *labels,
                       Progress *progress, GError **error);
