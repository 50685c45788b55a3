/* What is said of commands and flags, for --help and for the manual alike. */
#pragma once

#include "command/command.h"

#define HELP_PURPOSE "simulates a step of distributed training, with no GPU"
#define HELP_EXAMPLES                                                                              \
    "stepsim run workloads/example.txt\n"                                                          \
    "stepsim sweep --model llama3-70b --gpus 512 --global-batch 1024 --seq 8192"
#define HELP_STATUSES                                                                              \
    "0 on success; 1 for bad input or a failed write; 2 for a wrong call; 3 past --max-error."

void help_write_overview(FILE *out);
void help_write_command(FILE *out, const Command *command);

/* The caller frees each of these. */

/* "stepsim run [WORKLOAD] [FLAGS]" */
char *help_usage(const Command *command);

/* "-o, --output FILE" */
char *help_flag(const Command *command, const Field *field);

/* What the flag does, its default and its choices. */
char *help_meaning(const Command *command, const Field *field);

/* A command that reads its own flags has SimAI's, whose short forms are one dash and an alias. */
static inline bool help_has_short_alias(const Command *command, const Field *field)
{
    return field->alias && command->parse;
}
