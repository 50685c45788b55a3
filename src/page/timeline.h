/*
 * The pipeline's timeline for the page, of a bounded size. Of very many stages it shows some,
 * evenly spaced. Of very many turns it shows the first and the last, and blocks for those between.
 */
#pragma once

#include "job/outcome.h"
#include "report/json.h"

/*
 * Adds `timeline`: {activities: [NAME], lanes: [{stage, turns, blocks}]}. Times are nanoseconds,
 * and a gap counts from the end of the item before it in its list.
 *   a turn is  [gap, length, activity], or [gap, length, and for each pass: activity, chunk, batch]
 *   a block is [gap, length, turns, and for each activity its share in thousandths]
 */
bool timeline_add_json(json_object *document, const JobOutcome *outcome, Progress *progress,
                       GError **error);
