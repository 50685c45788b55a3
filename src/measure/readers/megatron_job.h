/* From Megatron-LM's arguments to the flags of `run` and the keys of a model file. */
#pragma once

#include "base/ini.h"
#include "base/notes.h"
#include "measure/readers/megatron_arguments.h"

/* The key under which the log's count of parameters on the first rank is kept. */
#define FIRST_RANK_PARAMETERS "first_rank_parameters"

/* Adds what the arguments show, with a note for what stepsim simulates otherwise. */
void megatron_describe_model(const Arguments *arguments, Ini *job, Notes *notes);
void megatron_describe_training(const Arguments *arguments, Ini *job, Notes *notes);

/* Passes an argument on as it is written, if it is there. `pairs` are its key and the job's, and
 * end in a row of NULL. */
void megatron_copy(const Arguments *arguments, const char *const (*pairs)[2], Ini *job);
