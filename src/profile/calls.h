/* Which collective a communication kernel is: by its own arguments, or by the nccl: range around
 * its launch. Its name does not tell, since some builds call every kernel SendRecv. */
#pragma once

#include "profile/contents.h"
#include "profile/event.h"

typedef struct Calls Calls;

/* Texts and groups are kept in `profile`. */
Calls *calls_new(Profile *profile);
void calls_free(Calls *calls);

/* What a kernel or a range says of itself. */
ProfileCollective calls_describe(Calls *calls, const TraceEvent *event);

void calls_add_range(Calls *calls, const TraceEvent *event);

/* After the last range: adds what the one around the launch knows, and the kernel did not. */
void calls_complete(Calls *calls, uint32_t thread, ProfileCollective *collective);
