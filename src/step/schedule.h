/* Pipeline schedules: the order in which a stage takes its passes. Timing is the engine's job. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A backward pass may be split: its input gradient, and later its weight gradient. */
typedef enum {
    PASS_FORWARD,
    PASS_BACKWARD,
    PASS_INPUT_GRAD,
    PASS_WEIGHT_GRAD,
    PASS_KIND_COUNT,
} PassKind;

/* The first two kinds also name the ways in which messages go. */
enum { PASS_DIRECTIONS = 2 };

typedef struct {
    PassKind kind;
    uint32_t chunk;
    uint32_t micro_batch;
    bool joins_next; /* a forward pass that runs together with the backward pass after it */
} Pass;

typedef struct {
    uint32_t stages;
    uint32_t chunks;
    uint32_t micro_batches;
    bool pairs_passes; /* for `ep` overlap */
} Pipeline;

/* How many passes a stage has taken, over all its chunks. */
typedef struct {
    uint32_t all;
    uint32_t forward;
    uint32_t backward; /* whole, or their input gradient */
    uint32_t weight_grad;
} PassCounts;

typedef struct {
    /* The kind and chunk of a stage's next pass; false after its last. Each chunk takes its
     * micro-batches in order, and a weight gradient serves the oldest input gradient that waits. */
    bool (*next_pass)(const Pipeline *pipeline, uint32_t stage, const PassCounts *taken,
                      Pass *pass);
    /* Why it cannot run this pipeline, for the caller to free; NULL if it can. */
    char *(*objection)(const Pipeline *pipeline);
    /* Whether it can run two passes together; NULL for never. */
    bool (*can_pair)(const Pipeline *pipeline);
    bool overlaps_sends; /* by default */
    bool splits_backward;
    bool is_folded; /* two chunks a stage, in a V */
} Schedule;

/* The table of schedules: id, name, and the Schedule that its own file defines. */
#define SCHEDULES(ROW)                                                                             \
    ROW(SCHEDULE_GPIPE, "gpipe", gpipe_schedule)                                                   \
    ROW(SCHEDULE_1F1B, "1f1b", one_f_one_b_schedule)                                               \
    ROW(SCHEDULE_INTERLEAVED, "interleaved", interleaved_schedule)                                 \
    ROW(SCHEDULE_ZERO_BUBBLE, "zero-bubble", zero_bubble_schedule)                                 \
    ROW(SCHEDULE_DUALPIPE_V, "dualpipe-v", dualpipe_v_schedule)

#define SCHEDULE_ID(id, name, schedule) id,
typedef enum { SCHEDULES(SCHEDULE_ID) SCHEDULE_COUNT } ScheduleId;
#define SCHEDULE_DECLARATION(id, name, schedule) extern const Schedule schedule;
SCHEDULES(SCHEDULE_DECLARATION)

extern const char *const schedule_names[SCHEDULE_COUNT + 1];
extern const Schedule *const schedules[SCHEDULE_COUNT];

/* For the schedules' own files: `warm_up` forward passes, then forward and backward in turn, then
 * the remaining backward ones. It leaves the chunk at 0. */
bool schedule_alternate(const Pipeline *pipeline, uint32_t warm_up, const PassCounts *taken,
                        Pass *pass);
char *schedule_object_to_chunks(const Pipeline *pipeline);

/* Goes through a stage's passes, and numbers their micro-batches. */
typedef struct {
    const Schedule *schedule;
    const Pipeline *pipeline;
    uint32_t stage;
    PassCounts taken;
    uint32_t *next_batch; /* by chunk and direction */
    GArray *waiting;      /* of Pass: input gradients, oldest first; NULL until there is one */
} PassCursor;

/* It borrows `pipeline`. */
PassCursor pass_cursor_start(const Schedule *schedule, const Pipeline *pipeline, uint32_t stage);
bool pass_cursor_next(PassCursor *cursor, Pass *pass);
void pass_cursor_clear(PassCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PassCursor, pass_cursor_clear)

/* The way in which a pass takes and sends messages. A weight gradient has none. */
static inline PassKind pass_direction(PassKind kind)
{
    return kind == PASS_FORWARD ? PASS_FORWARD : PASS_BACKWARD;
}

/* Whether a micro-batch's activations can go once it has ended. */
static inline bool pass_frees_activations(PassKind kind)
{
    return kind == PASS_BACKWARD || kind == PASS_WEIGHT_GRAD;
}
