/* Pipeline schedules: the order in which a stage takes its passes. Timing is the engine's job. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { PASS_FORWARD, PASS_BACKWARD, PASS_KIND_COUNT } PassKind;

/* Each chunk takes its micro-batches in order, so a pass need not name one. */
typedef struct {
    PassKind kind;
    uint32_t chunk;
} Pass;

typedef struct {
    uint32_t stages;
    uint32_t chunks;
    uint32_t micro_batches;
} Pipeline;

typedef struct {
    /* The pass that a stage takes in its turn, from 0; false after its last. */
    bool (*pass_at)(const Pipeline *pipeline, uint32_t stage, uint32_t turn, Pass *pass);
    /* Why it cannot run this pipeline, for the caller to free; NULL if it can. */
    char *(*objection)(const Pipeline *pipeline);
    bool overlaps_sends; /* by default */
} Schedule;

typedef enum { SCHEDULE_GPIPE, SCHEDULE_1F1B, SCHEDULE_INTERLEAVED, SCHEDULE_COUNT } ScheduleId;

extern const char *const schedule_names[SCHEDULE_COUNT + 1];
extern const Schedule schedules[SCHEDULE_COUNT];
