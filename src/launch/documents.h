/* Tells a launch file's syntax by its content, and reads it. */
#pragma once

#include "base/text_reader.h"
#include "launch/settings.h"

/* Adds to `documents`, of Settings *. A script gives one for each command that may matter. */
bool launch_documents_read(TextReader *reader, GPtrArray *documents, GError **error);

/* Whether a file that starts so is a launch file, where it might also be a workload. */
bool launch_starts_text(const char *start);
