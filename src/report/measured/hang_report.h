/* The views of a job's hangs. */
#pragma once

#include "measure/data/hang.h"
#include "report/json.h"

enum { LIMIT_LISTED_HANGS = 10000, SHOWN_HANGS = 5 };

/* Its keys, into an object. `hangs` is its list, in which a cause is named by its place. */
void hang_add_json(json_object *item, const Hang *hang, GPtrArray *hangs);

/* The causes in full, and how many calls wait because of each. */
void hangs_write_text(FILE *out, const GPtrArray *hangs);
