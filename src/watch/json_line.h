#pragma once

#include "report/json.h"

/* Writes a document on one line, without the line's end. */
void json_line_write(FILE *out, json_object *document);
