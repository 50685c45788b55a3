/* The kinds of line in a log of nccl-tests or rccl-tests, behind any launcher's prefix. */
#pragma once

#include "comm/collective.h"

/* What the table's heading says of the rows under it. Zeroed, it is for a log with none. */
typedef struct {
    bool is_known;
    bool has_root;
    bool is_in_ms;     /* as in the first releases */
    bool is_host_time; /* under -C 1 the times are those that the host took to enqueue */
} TestColumns;

typedef struct {
    uint64_t size_bytes;
    double time_us;
    double in_place_us; /* 0 where there is none */
    double algbw_GBps;
    double busbw_GBps;
    bool reduces;
    bool is_rooted;
    bool is_wrong;           /* its check found wrong values */
    bool in_place_unchecked; /* while out of place was: all-to-all and send/receive */
    bool in_place_checked;
} TestRow;

typedef enum {
    ROW_ABSENT,
    ROW_WHOLE,
    ROW_BEGUN,   /* other output came between its sizes and its times */
    ROW_DAMAGED, /* its figures contradict each other */
    ROW_COARSE,  /* it has no time of the GPU's, and its bandwidth too few digits to give one */
} RowStatus;

bool test_columns_parse(GStrv words, TestColumns *columns);
RowStatus test_row_parse(GStrv words, TestColumns columns, TestRow *row);

/* Whether the words are the times of a row that was begun; if so, they are added to it. */
bool test_row_finish(GStrv words, TestColumns columns, TestRow *row);

/* The bandwidth is the size over the time, to the digits printed, unless two lines were mixed. */
bool test_row_is_consistent(const TestRow *row, double time_step_us);

/* False where a bandwidth rounded to `step_GBps` leaves the time more than 1% in doubt. */
bool test_row_time_from_algbw(TestRow *row, double step_GBps);

typedef struct {
    uint32_t rank;
    uint32_t group;
    const char *host; /* borrowed */
    char *gpu;        /* for the caller to free */
} RankLine;

/* "Rank 3 Group 0 Pid 7 on HOST device 3 [0x1b] GPU NAME" */
bool test_rank_parse(GStrv words, RankLine *line);

/* The number after a word such as nGpus. */
bool test_setting_parse(GStrv words, const char *name, uint32_t *value);

/* The one program that a text names, such as all_reduce, for the caller to free; NULL for none or
 * several. With `needs_perf`, only NAME_perf counts. */
char *test_program_named(const char *text, bool needs_perf);

/* The line's words, without colour codes. The caller frees them. */
GStrv test_line_words(const char *line);
