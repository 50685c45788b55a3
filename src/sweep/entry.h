/* One simulated layout, with all that is shown of it. */
#pragma once

#include "base/escape.h"
#include "job/outcome.h"
#include "launch/launchers.h"
#include "sweep/layouts.h"
#include "sweep/score.h"

typedef struct {
    uint64_t order; /* its place in the enumeration, which breaks ties */
    uint32_t scenario;
    uint64_t step_ns;
    char *score_text; /* exact, for a merge */
    double score;
    uint64_t step_tokens; /* this and what follows are unset for a workload file */
    double tokens_per_s;
    double mfu;
    uint64_t peak_memory_bytes;
    uint64_t spare_memory_bytes;
    uint64_t excess_memory_bytes; /* only a baseline has any */
    uint64_t low_ns;              /* the range of real steps; unset in a shard of release 1.0.0 */
    uint64_t high_ns;
    char *range_caveat;
    Campaign campaign; /* zeroed where it was not asked for */
    uint32_t gpus;
    uint32_t dp;
    ParallelOptions sizes;
    uint32_t micro_batch;
    uint32_t zero;
    bool sequence_parallel;
    uint32_t shard_group; /* this and the next three are unset where they are not used */
    uint32_t recompute_layers;
    uint32_t loss_chunks;
    char *recompute_modules;
    char *overlap;
    int rank_order;   /* RankOrder; unset in a shard of release 1.0.0 */
    int recompute;    /* Recompute */
    int schedule;     /* ScheduleId */
    int most_exposed; /* Traffic; unset where nothing is exposed */
    double most_exposed_us;
    char *layer_split; /* where it is not even */
    char *workload;
    char *variation; /* the flags of its scenario, quoted for a shell */
    WrittenJob written[LAUNCHER_COUNT];
    GPtrArray *flags; /* of char * */
    Choice choice;    /* unset after a merge */
} Entry;

/* All before `flags`, for writing an entry and reading it back. */
extern const Field entry_fields[];

Entry *entry_new(void);
void entry_free(Entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_free)

/* Frees `written`, which is most of an entry. */
void entry_forget_launches(Entry *entry);

/* Fills in the figures of a simulated job. */
void entry_describe(Entry *entry, const JobOutcome *outcome, RankBy rank_by);

static inline bool entry_is_model(const Entry *entry)
{
    return entry->step_tokens != BYTES_UNSET;
}

/* Whether the model cannot tell which of the two is faster. */
bool entry_is_tied(const Entry *entry, const Entry *best);
