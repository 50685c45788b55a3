/* A JSON object that a log prints over many lines, between those of other ranks. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    GString *text; /* NULL until one opens */
    uint64_t line;
    int depth; /* 0 once it is whole */
} PrintedJson;

/* For a line that ends in the opening brace. */
void printed_json_open(PrintedJson *json, uint64_t line);

/* Whether the line belongs to an open object. */
bool printed_json_take(PrintedJson *json, const char *line);

void printed_json_clear(PrintedJson *json);

/* What follows a launcher's tag such as `[rank0]:` or ` 3: `, and spaces. */
const char *skip_rank_tag(const char *line);
