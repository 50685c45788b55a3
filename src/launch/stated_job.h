/* What launch files or a log say of a job, in stepsim's names. It is seldom whole. */
#pragma once

#include "base/ini.h"
#include "base/notes.h"

/* Keys of `values` that wait for the GPUs or the layout, which flags may yet give. */
#define STATED_DP "dp"                       /* gives the GPUs, where nothing else does */
#define STATED_RANK_BATCH "rank-batch"       /* sequences of one DP rank in a step */
#define STATED_MICRO_BATCHES "micro-batches" /* of a step, where their size is open */
#define STATED_REPLICAS "replicas"           /* copies that ZeRO keeps, which gives --shard-group */
#define STATED_NODE_SHARDS "node-shards"     /* a switch: each node holds one copy */
#define STATED_VOCAB_MULTIPLE "vocab-multiple" /* times TP, is what the vocabulary is padded to */

/* Keys that wait for the model's layers; see placement.h. */
#define STATED_FIRST_PLACES "first-places"       /* the layers that the embedding counts as */
#define STATED_LAST_PLACES "last-places"         /* likewise, the head */
#define STATED_CHUNK_PLACES "chunk-places"       /* the most in a chunk, which gives --vpp */
#define STATED_RECOMPUTE_EVERY "recompute-every" /* Nth layer */

/* The value of a flag that the file sets, but to something that it does not hold. */
#define STATED_UNKNOWN "?"

/* How far a log shows a value. Unless it does so fully, a launch file's value replaces it. */
typedef enum {
    SHOWN_FULLY,
    SHOWN_IN_PART, /* enough to tell its run from one with another value */
    SHOWN_NOT,     /* a default, which says nothing of the run */
} Shown;

typedef struct {
    /* Flags of `run`, keys of a model file, and those above. Each value has been checked. */
    Ini *values;
    /* The framework's names of the settings that change the cost, and are not simulated. */
    Notes *not_modelled;
    GHashTable *assumed; /* Shown, by key; see stated_job_assume() */
} StatedJob;

StatedJob *stated_job_new(const char *source);
void stated_job_free(StatedJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatedJob, stated_job_free)

/* Checks a value of one of its keys, and sets it. Errors call it `shown_as`. */
bool stated_job_set(StatedJob *job, const char *name, const char *text, const char *shown_as,
                    Place place, GError **error);

/* NULL where it is absent or unknown. */
const char *stated_job_text(const StatedJob *job, const char *name);

/* `fallback` likewise, and where it is no whole number. */
uint32_t stated_job_count(const StatedJob *job, const char *name, uint32_t fallback);

/* Marks a value, if it is there, as more than the log shows. */
void stated_job_assume(StatedJob *job, const char *name, Shown shown);
Shown stated_job_shown(const StatedJob *job, const char *name);

/* Adds to a log's job what its launch files state and it lacks. The log shows what really ran, so
 * where they differ it wins, with a note. */
void stated_job_fill(StatedJob *logged, const StatedJob *launched, Notes *notes);
