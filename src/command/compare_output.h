/* What `compare` prints, and the files of its --out. */
#pragma once

#include "command/command.h"
#include "command/out_folder.h"
#include "measure/compare/findings.h"

typedef struct {
    const GPtrArray *runs; /* either these, or the findings */
    const Findings *findings;
    int list;             /* the ListId of the CSV, or CHOICE_UNSET for the main one */
    json_object *summary; /* the whole document */
} CompareOutput;

extern const OutFile compare_files[];

void compare_output_write(FILE *out, CompareOutput *output, Format format, Style style);
