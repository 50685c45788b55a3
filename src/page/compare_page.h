/* The page of `stepsim compare`. */
#pragma once

#include "report/json.h"

/* `summary` is the command's JSON document, of which the page gets a trimmed copy. */
void compare_page_write(FILE *out, json_object *summary);
