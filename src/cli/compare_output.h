/* What `compare` prints, and the files of its --out. */
#pragma once

#include "cli/command.h"
#include "cli/out_folder.h"
#include "measure/compare/findings.h"

typedef struct {
    const GPtrArray *runs; /* either these, or the findings */
    const Findings *findings;
    int list;             /* the ListId of the CSV, or CHOICE_UNSET for the main one */
    json_object *summary; /* the whole document */
} CompareOutput;

extern const OutFile compare_files[];

void compare_output_print(CompareOutput *output, Format format);

bool compare_output_save(CompareOutput *output, const char *folder, GError **error);
