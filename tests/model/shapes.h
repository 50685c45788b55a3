/* Models from text, for the tests of this folder. */
#pragma once

#include <string.h>

#include "model/layer_pattern.h"
#include "model/shape_file.h"
#include "support/expect.h"

/* A model file or a config.json, which errors call config.json. */
static inline bool shape_from_text(const char *text, ModelShape *shape, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("config.json", text, strlen(text));
    return shape_read(reader, NULL, shape, error);
}

static inline ModelShape shape_of(const char *text)
{
    ModelShape shape;
    g_autoptr(GError) error = NULL;
    shape_from_text(text, &shape, &error);
    expect_text_at(text, error ? error->message : "", "");
    return shape;
}

static inline ModelShape shape_named(const char *name_or_path)
{
    ModelShape shape;
    g_autoptr(GError) error = NULL;
    shape_load(name_or_path, NULL, &shape, &error);
    expect_no_error(error);
    return shape;
}

static inline void expect_bad_model(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    ModelShape shape;
    expect_at(text, !shape_from_text(text, &shape, &error));
    expect(g_str_has_prefix(error->message, "config.json:"));
    expect_contains(error->message, message);
}

static inline void expect_pattern(const char *where, const ModelShape *shape, const char *expected)
{
    g_autofree char *pattern = layer_pattern_spell_out(shape);
    expect_text_at(where, pattern, expected);
}
