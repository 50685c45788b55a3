/* libyaml's documents, from a text that is first checked for what would take it quadratic time. */
#pragma once

#include <yaml.h>

#include "base/error.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

/* `parser` starts zeroed, and borrows the text. `start` is the place of its first line. */
bool yaml_stream_open(yaml_parser_t *parser, const char *text, Place start, GError **error);

/* After the last, the document has no root. */
bool yaml_stream_next(yaml_parser_t *parser, Place start, yaml_document_t *document,
                      GError **error);
