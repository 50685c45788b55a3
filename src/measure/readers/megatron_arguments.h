/* Megatron-LM's arguments, as its dump or the lines of a launch script show them in a log. */
#pragma once

#include "launch/settings.h"
#include "measure/data/log_text.h"

/* The key under which the log's count of parameters on the first rank is kept. */
#define FIRST_RANK_PARAMETERS "first_rank_parameters"

/* Starts zeroed. */
typedef struct {
    Settings *dumped; /* and what Megatron prints of them later; it wins over a launch script */
    Settings *launched;
    bool is_in_dump;
    bool has_full_dump;
} LoggedArguments;

void logged_arguments_clear(LoggedArguments *arguments);

bool logged_arguments_open_dump(const char *line);

/* LINE_TAKEN only for what no other program would print. */
LineKind logged_arguments_take(LoggedArguments *arguments, const char *line, Place place);

/* All that is known, by Megatron's names. The caller frees it. */
Settings *logged_arguments_gather(const LoggedArguments *arguments, const char *source);

/* Whether a switch that is not shown is off, rather than unknown. */
bool logged_arguments_are_whole(const LoggedArguments *arguments);
