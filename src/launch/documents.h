/* Tells a launch file's syntax by its content, and reads it. */
#pragma once

#include "base/text_reader.h"
#include "launch/settings.h"

/* Adds to `documents`, of Settings *. A script gives one for each command that may matter. */
bool launch_documents_read(TextReader *reader, GPtrArray *documents, GError **error);
