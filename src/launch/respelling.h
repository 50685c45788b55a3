/* A sweep's choices in the keys of a framework that --emit does not write. */
#pragma once

#include "base/ini.h"
#include "base/notes.h"
#include "launch/settings.h"

/* Beside the flags of `run`, the choices are "micro-batches", and "overlap dp" and its like, which
 * are yes or no. "recompute" is "some" where "recompute-layers" counts. */
typedef struct {
    const char *choice;
    const char *value; /* NULL for any */
    const char *keys;  /* words such as key=*, where a * stands for the value */
    const char *needs; /* the file must have one of these keys, between bars; NULL for none */
    const char *with;  /* another choice that disturbs this one; may be NULL */
} Respelling;

/* Rows for Megatron Core's configuration, whose keys start with `at`. */
/* clang-format off */
#define CORE_RESPELLINGS(at, recompute, needs)                                                     \
    {"tp", NULL, at "tensor_model_parallel_size=*", needs},                                        \
    {"cp", NULL, at "context_parallel_size=*", needs},                                             \
    {"pp", NULL, at "pipeline_model_parallel_size=*", needs},                                      \
    {"ep", NULL, at "expert_model_parallel_size=*", needs},                                        \
    {"etp", NULL, at "expert_tensor_parallel_size=*", needs, "tp"},                                \
    {"vpp", "1", at "virtual_pipeline_model_parallel_size=null", needs},                           \
    {"vpp", NULL, at "virtual_pipeline_model_parallel_size=*", needs},                             \
    {"schedule", "1f1b", "", needs},                                                               \
    {"schedule", "interleaved", "", needs},                                                        \
    {"sequence-parallel", "yes", at "sequence_parallel=true", needs},                              \
    {"sequence-parallel", "no", at "sequence_parallel=false", needs},                              \
    {"recompute", "none", at recompute "_granularity=null " at recompute "_method=null "           \
                          at recompute "_num_layers=null", needs},                                 \
    {"recompute", "selective", at recompute "_granularity=selective " at recompute "_method=null " \
                               at recompute "_num_layers=null", needs},                            \
    {"recompute", "full", at recompute "_granularity=full " at recompute "_method=uniform "        \
                          at recompute "_num_layers=1", needs},                                    \
    {"recompute", "some", at recompute "_granularity=full " at recompute "_method=block", needs},  \
    {"recompute-layers", NULL, at recompute "_num_layers=*", needs}
/* clang-format on */

/* Adds those of a table, which ends in an empty row, that suit the file. Of its rows for the same
 * value, the first counts. `rows` is of Respelling. */
void respellings_add(const Respelling *table, const Settings *file, GArray *rows);

/* The keys that lead from one set of choices to another, or NULL for none. A note names the
 * changes that have no key. The caller frees it. */
char *respell(const GArray *rows, const Ini *before, const Ini *after, Notes *notes);
