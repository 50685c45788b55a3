/* A call that does not end, and where each of its ranks stands. */
#pragma once

#include "measure/data/standings.h"

typedef enum {
    STANCE_ENTERED,
    STANCE_NOT_CALLED,
    STANCE_OTHER_CALL, /* of the same communicator, in this one's place */
    STANCE_EXITED,
    STANCE_SILENT,
    STANCE_QUEUED,
    STANCE_ELSEWHERE, /* in another call that does not end */
    STANCE_FINISHED,
    STANCE_NO_FILE,
    STANCE_COUNT,
} Stance;

typedef enum {
    HANG_ABSENT,
    HANG_MISMATCH,
    HANG_DEADLOCK,
    HANG_ALL_ENTERED,
    HANG_UNKNOWN,     /* the ranks that could tell have no file */
    HANG_CONSEQUENCE, /* of another hang */
    HANG_KIND_COUNT,
} HangKind;

extern const char *const stance_names[STANCE_COUNT];
extern const char *const hang_kind_names[HANG_KIND_COUNT];

typedef struct {
    uint32_t first;
    uint32_t last;
} RankRun;

typedef struct {
    uint32_t count;
    GArray *runs;     /* of RankRun, rising; NULL for no rank */
    GPtrArray *seats; /* of CommRank *, borrowed; likewise */
} RankSet;

/* It borrows from the standings. */
typedef struct Hang {
    LoggedComm *communicator;
    OpenCall call;       /* with a peer, it stands for all the communicator's sends and receives */
    uint32_t call_count; /* of those; 1 for a collective */
    OpenCall other_call; /* the first of those of STANCE_OTHER_CALL */
    double waited_s;     /* by the rank that waited longest; 0 in dumps */
    HangKind kind;
    struct Hang *cause; /* of a consequence: the hang that it goes back to */
    uint32_t consequences;
    RankSet ranks[STANCE_COUNT];
} Hang;

void hang_free(Hang *hang);

/* In rising order. `seat` is NULL for ranks that have none. */
void rank_set_add(RankSet *set, RankRun run, CommRank *seat);

/* The caller frees these texts. "0-1, 3"; past `most` runs, "and 12 more". */
char *rank_set_text(const RankSet *set, guint most);

/* Of char *, each once. The caller frees the list. */
GPtrArray *rank_set_hosts(const RankSet *set);

/* "all_reduce 3 (8 MiB) on world (9f3c5a7e12b4d680, 4 ranks)" */
char *hang_call_text(const Hang *hang);

/* "rank 2 (node1:4102) had not called it" */
char *hang_stance_text(const Hang *hang, Stance stance);

/* The call, and what is wrong with it. */
char *hang_verdict_text(const Hang *hang);

/* That and every stance, in one sentence. */
char *hang_text(const Hang *hang);
