/* The lengths of the documents that are packed into sequences. */
#pragma once

#include "base/notes.h"
#include "base/text_reader.h"
#include "model/recipe.h"

/* From --doc-length: one length, or a file of them. Longer documents are cut into sequences. */
bool documents_load(const Recipe *recipe, Notes *notes, Documents *documents, GError **error);

bool documents_read(TextReader *reader, uint32_t seq, Documents *documents, GError **error);
