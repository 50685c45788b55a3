/* Models from presets, model files and Hugging Face's config.json. */
#pragma once

#include "base/notes.h"
#include "base/text_reader.h"
#include "model/shape_keys.h"

/* A model file or a config.json, told apart by content. The shape comes back settled. */
bool shape_read(TextReader *reader, Notes *notes, ModelShape *shape, GError **error);

/* A preset, a file, a folder that holds a config.json, or a name on the Hugging Face Hub. */
bool shape_load(const char *name_or_path, Notes *notes, ModelShape *shape, GError **error);

/* As a model file. The caller frees it. */
char *shape_format(const ModelShape *shape);
