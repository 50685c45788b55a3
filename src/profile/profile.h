/* What one rank's PyTorch profiler trace says: its steps, where its GPU's time went, and its
 * collectives. The trace is streamed, and some bytes are kept of each event. */
#pragma once

#include "base/notes.h"
#include "base/text_reader.h"
#include "profile/contents.h"

/* Whether the start of a file looks like a trace. Other programs' Chrome traces do too. */
bool profile_starts_trace(const char *start);

/* With two steps or more, the last is left out of the figures unless it is asked for, since the
 * profiler may stop before its kernels end. A trace that is cut off gives what is there, with a
 * note. One with no GPU event is an error. `notes` may be NULL. */
Profile *profile_read(TextReader *reader, bool include_last_step, Notes *notes, GError **error);

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The share of communication that ran during compute, from 0 to 1. */
double profile_overlap(const ProfileFigures *figures);
