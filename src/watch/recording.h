/* Rates as a Chrome trace in rdmatop's layout, which Perfetto opens. */
#pragma once

#include "watch/monitor.h"

typedef struct Recording Recording;

/* Nothing is at `path` until the recording is finished. */
Recording *recording_open(const char *path, GError **error);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* Adds the latest interval. What is not known is left out, and not written as 0. */
bool recording_add(Recording *recording, const Monitor *monitor, GError **error);

bool recording_finish(Recording *recording, GError **error);
