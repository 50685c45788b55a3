/* The calls that the ranks of a job logged in one format, joined call by call as they come. */
#pragma once

#include "measure/data/call_times.h"

enum { LIMIT_CALLS = 5000000, LIMIT_CALL_GROUPS = 100000 };

/* Calls of one kind on communicators that look alike. */
typedef struct {
    CollectiveKind kind;
    uint32_t ranks; /* this and the next two are 0 where the log does not say */
    uint32_t nodes;
    uint32_t stride;
    bool has_whole_size;
    const char *name;
    const char *source; /* the first file that has it */
    bool is_settled;    /* the flags have filled in what they can */
} CallGroup;

typedef struct {
    uint64_t communicator;
    uint64_t sequence;
    CallGroup *group;
    uint64_t bytes; /* the largest that a rank logged */
    CallTimes times;
    double sum_us;
    double hidden_us; /* of that sum */
    uint32_t step;    /* as in a record */
    bool is_range;    /* a record covers the ranks of a host */
    bool is_local;
} JoinedCall;

typedef struct {
    const char *format;
    GPtrArray *calls;      /* of JoinedCall * */
    GHashTable *by_name;   /* the set of those that are not local */
    GHashTable *groups;    /* CallGroup *, by a text of its members */
    GHashTable *processes; /* the set of their names */
    GStringChunk *texts;
    uint64_t trivial_records; /* left out: on one rank, or of no bytes */
    bool is_full;             /* further calls were left out */
} CallLog;

CallLog *call_log_new(const char *format);
void call_log_free(CallLog *log);

/* `source` stands in where the record names no process. */
void call_log_add(CallLog *log, const CallRecord *record, const char *source);

/* Offers each call, the oldest first, and removes those for which `goes` is true. */
void call_log_sweep(CallLog *log, bool (*goes)(const JoinedCall *call, void *data), void *data);

/* Removes the calls that fewer ranks timed than others of their kind and communicator. Returns how
 * many. */
guint call_log_keep_fullest(CallLog *log);

/* For a communicator that has a name in place of a number. */
uint64_t call_log_hash(const char *name);
