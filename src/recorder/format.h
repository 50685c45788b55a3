/*
 * The names that the recorder and the readers of its files share; docs/formats.md describes them.
 * Each enum lists the words of one kind of line, after the first.
 */
#pragma once

#define RECORD_FORMAT_VERSION 1
#define RECORD_FILE_SUFFIX ".calls"
#define RECORD_LIBRARY "libnccl-profiler-stepsim.so"
#define RECORD_DIR_VARIABLE "STEPSIM_RECORD_DIR"
#define RECORD_JOB_VARIABLE "STEPSIM_RECORD_JOB"

/* A word that is not known, or does not apply. */
#define RECORD_NONE "-"

#define RECORD_LINE_HEAD "stepsim-record"
enum { HEAD_VERSION, HEAD_HOST, HEAD_PID, HEAD_BEGAN_NS, HEAD_PART, HEAD_INTERVAL_MS, HEAD_JOB };

#define RECORD_LINE_COMM "comm"
enum {
    COMM_LINE_INDEX,
    COMM_LINE_ID,
    COMM_LINE_RANK,
    COMM_LINE_RANKS,
    COMM_LINE_NODES,
    COMM_LINE_NAME
};

#define RECORD_LINE_CLOCK "clock"
enum { CLOCK_LINE_COMM, CLOCK_LINE_OFFSET_NS };

#define RECORD_LINE_CALL "call"
#define RECORD_LINE_OPEN "open"
enum {
    CALL_LINE_COMM,
    CALL_LINE_FUNC,
    CALL_LINE_SEQUENCE,
    CALL_LINE_GROUP,
    CALL_LINE_PEER,
    CALL_LINE_COUNT,
    CALL_LINE_TYPE,
    CALL_LINE_ALGORITHM,
    CALL_LINE_PROTOCOL,
    CALL_LINE_CHANNELS,
    CALL_LINE_QUEUED_NS,
    CALL_LINE_START_NS,
    CALL_LINE_END_NS,
    CALL_LINE_STATUS,
};

/* Of a `call`. */
#define RECORD_STATUS_WHOLE "whole"
#define RECORD_STATUS_PARTIAL "partial"
#define RECORD_STATUS_UNTIMED "untimed"
#define RECORD_STATUS_UNFINISHED "unfinished"
/* Of an `open`. */
#define RECORD_STATUS_QUEUED "queued"
#define RECORD_STATUS_RUNNING "running"

#define RECORD_LINE_LAST "last"
enum { LAST_COMM, LAST_FUNC, LAST_PEER, LAST_QUEUED, LAST_STARTED, LAST_ENDED };

#define RECORD_LINE_LOST "lost"
typedef enum { LOST_RING, LOST_DISK, LOST_POOL, LOST_CHANNELS, LOST_COMMS, LOST_KINDS } LostKind;

/* The one word of each of these is the host's time. */
#define RECORD_LINE_STATE "state"
#define RECORD_LINE_TICK "tick"
#define RECORD_LINE_END "end"

/* Its one word is the communicator's index. */
#define RECORD_LINE_CLOSE "close"
