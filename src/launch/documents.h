/* Tells a launch file's syntax by its content, and reads it. */
#pragma once

#include "base/notes.h"
#include "base/text_reader.h"
#include "launch/settings.h"

/* In a configuration that a script writes, the key of the path that it is written to. */
#define DOCUMENT_PATH "@path"

/* Adds to `documents`, of Settings *. A script gives several, for the command that `is_job` knows.
 */
bool launch_documents_read(TextReader *reader, bool (*is_job)(const Settings *), Notes *notes,
                           GPtrArray *documents, GError **error);

/* Whether a file that starts so is a launch file, where it might also be a workload. */
bool launch_starts_text(const char *start);
