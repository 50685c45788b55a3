/* Hugging Face's config.json, for the architectures whose layers stepsim knows. */
#pragma once

#include "base/notes.h"
#include "base/text_reader.h"
#include "model/shape.h"

/* The shape comes back settled. */
bool hf_config_read(TextReader *reader, Notes *notes, ModelShape *shape, GError **error);
