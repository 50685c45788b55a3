/* What the files of recorded calls lack. */
#pragma once

#include "base/notes.h"
#include "measure/data/standings.h"

/* `unjoined` counts the calls that were left out for want of some ranks' times. */
void recorded_note_gaps(const Standings *standings, uint64_t unjoined, Notes *notes);
