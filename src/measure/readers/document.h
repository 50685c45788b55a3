/* What the readers of JSON documents share. */
#pragma once

#include "base/json_stream.h"
#include "measure/readers/reader.h"

/* Whether a file's start is JSON with one of the texts, a list that ends in NULL. */
bool document_mentions(const char *start, const char *const *texts);

/* Fails for a broken document, but for one that is only cut off after some whole records. */
bool document_finish(JsonStream *stream, const Reading *reading, guint records, GError **error);
