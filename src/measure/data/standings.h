/* How far each rank of each communicator has come, and which calls it has not ended. */
#pragma once

#include "measure/data/call_record.h"
#include "recorder/format.h"

enum { LIMIT_SEATS = 1000000, LIMIT_TALLIES = 10000000, LIMIT_OPEN_CALLS = 65536 };

/* A process of the job, or one rank's dump. Its times are its host's, and 0 for a dump. */
typedef struct {
    const char *name; /* HOST:PID, or the dump's file */
    const char *host; /* NULL where it is not known */
    const char *job;  /* likewise */
    int64_t interval_ns;
    int64_t seen_ns;    /* its last sign of life */
    int64_t changed_ns; /* its last sign of progress */
    bool has_exited;
    bool has_several_ranks;
    uint32_t first_part; /* these and what follows are of recorded calls */
    uint32_t last_part;
    uint64_t lost[LOST_KINDS];
    GArray *held;      /* the reader's: calls whose group may go on in the next part. May be NULL */
    GHashTable *seats; /* CommRank *, by the process's own index; borrowed */
} Party;

/* Calls that are numbered together. The function is a text of standings_keep(). */
typedef struct {
    const char *function;
    uint32_t peer; /* NO_RANK but for sends and receives */
} CallLane;

/* Each count is the highest number plus one. */
typedef struct {
    CallLane lane;
    uint64_t queued;
    uint64_t started;
    uint64_t ended;
} LaneCounts;

typedef struct {
    CallLane lane;
    uint64_t number;
    const char *name; /* of the collective; kept */
    uint64_t bytes;   /* of the whole tensor; 0 where unknown, or where ranks may differ in it */
    int64_t since_ns;
    bool is_running;
    bool has_timed_out;
} OpenCall;

typedef struct LoggedComm LoggedComm;

/* One rank of one communicator. */
typedef struct {
    LoggedComm *communicator;
    uint32_t rank;
    Party *party;
    const char *process; /* the party's name, made different for each of its ranks */
    GHashTable *tallies; /* the set of LaneCounts * */
    GArray *open;        /* of OpenCall */
    bool has_times;
    bool is_closed;
    int64_t closed_ns;
    int64_t clock_offset_ns; /* 0 until it is known */
} CommRank;

struct LoggedComm {
    uint64_t id;
    const char *name;  /* may be "" */
    const char *label; /* what tells it from others of its name */
    uint32_t ranks;    /* 0 where unknown */
    uint32_t nodes;
    bool is_dumped;  /* known from dumps, which have no clock, and number ranks as the job does */
    GArray *members; /* of uint32_t, rising: those numbers; NULL where they run from 0 */
    const Party *finder; /* the first to record it, and its time just before */
    int64_t found_ns;
    GTree *seats; /* CommRank *, by rank */
};

/* Why a recorded call gives no time. */
typedef enum {
    SKIP_PARTIAL,
    SKIP_UNTIMED,
    SKIP_UNFINISHED,
    SKIP_UNKNOWN,
    SKIP_MIXED,
    SKIP_COUNT,
} Skip;

typedef struct Standings {
    GPtrArray *parties;
    GPtrArray *communicators;
    GHashTable *party_by_key;
    GHashTable *communicator_by_id;
    GStringChunk *texts;
    const char *send; /* the functions of sends and of receives, kept */
    const char *receive;
    uint64_t skipped[SKIP_COUNT];
    uint32_t seat_count;
    uint32_t tally_count;
    bool is_full;
} Standings;

Standings *standings_new(void);
void standings_free(Standings *standings);

/* One copy of each text, so that the pointers can be compared. */
const char *standings_keep(Standings *standings, const char *text);

/* These add what is not there yet, as a copy of `wanted`. */
Party *standings_party(Standings *standings, const char *key, const Party *wanted);
LoggedComm *standings_communicator(Standings *standings, const LoggedComm *wanted);

/* NULL past the limit, or where another party has that rank. */
CommRank *standings_seat(Standings *standings, LoggedComm *communicator, uint32_t rank,
                         Party *party);

/* Counts only rise, so the order in which they come does not matter. */
void standings_count(Standings *standings, CommRank *seat, const LaneCounts *tally);

/* NULL where no file has it. */
CommRank *communicator_seat(const LoggedComm *communicator, uint32_t rank);

/* Of CommRank *, by rank. The caller frees the list. */
GPtrArray *communicator_seats(const LoggedComm *communicator);

/* All 0 for a lane that it never used. */
LaneCounts seat_tally(const CommRank *seat, CallLane lane);

void seat_add_open(CommRank *seat, const OpenCall *call);
