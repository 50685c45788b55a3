/* Whether a job hangs, and which call and ranks it goes back to. */
#pragma once

#include "base/notes.h"
#include "measure/data/hang.h"

/* Of Hang *, with the consequences last. Empty for a job that ended well, or was killed while it
 * made progress. A call hangs once it has waited `after_s`, or once it can no longer end. */
GPtrArray *hangs_find(const Standings *standings, double after_s);

/* For standings that show no hang: names a call that may be the start of one. */
void hangs_note_doubt(const Standings *standings, double after_s, Notes *notes);
