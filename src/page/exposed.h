/* A step's collectives for the page: by name, and one by one. */
#pragma once

#include "page/labels.h"

/*
 * Adds `exposed_names`, and `rows`: a [stage, line, label, calls, comm_ns, exposed_ns] for each
 * cell that communicates. Where they are too many, each stage keeps the most exposed of each group.
 * Both have a KEY_left_out.
 */
void exposed_add_json(json_object *document, const Result *result, Labels *labels);
