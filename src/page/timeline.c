#include "page/timeline.h"

#include <math.h>

#include "page/insides.h"
#include "report/turn_names.h"
#include "step/critical_path.h"

/* A turn or a block takes at most 60 bytes. Very many stages need room for their own figures. */
enum { MOST_LANES = 64, MOST_TURNS = 36000, MANY_STAGES = 1024 };

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t inside;
    Turn turn;
} TimedTurn;

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t turn_count;
    int64_t busy_ns[ACTIVITY_COUNT];
} TurnBlock;

typedef struct {
    GArray *turns; /* of TimedTurn; NULL for a stage that is not shown */
    GArray *blocks;
} StageLane;

typedef struct {
    StageLane *lanes; /* by stage */
    guint third;      /* of the turns that a lane may hold */
    int64_t block_ns;
    Insides *insides; /* NULL where the operations are too many to play */
} Timeline;

static void add_to_block(const Timeline *timeline, GArray *blocks, const TimedTurn *timed)
{
    if (blocks->len == 0 ||
        timed->start_ns >=
            g_array_index(blocks, TurnBlock, blocks->len - 1).start_ns + timeline->block_ns)
        g_array_append_vals(blocks, &(TurnBlock){timed->start_ns}, 1);
    TurnBlock *block = &g_array_index(blocks, TurnBlock, blocks->len - 1);
    const Turn *turn = &timed->turn;
    int64_t length_ns = timed->end_ns - timed->start_ns;
    bool is_pair = turn->part == PART_OF_PASSES && turn->pass_count == 2;
    block->end_ns = timed->end_ns;
    block->turn_count += 1U + is_pair;
    block->busy_ns[turn_activity(turn)] += is_pair ? length_ns / 2 : length_ns;
    if (is_pair)
        block->busy_ns[turn->passes[1].kind] += length_ns / 2;
}

static bool take_slice(void *context, const Slice *slice)
{
    const Timeline *timeline = context;
    const StageLane *lane = &timeline->lanes[slice->stage];
    if (lane->turns && timeline->insides)
        insides_take(timeline->insides, slice);
    if (slice->kind != SLICE_TURN || !lane->turns)
        return true;
    /* A full lane gives up its middle third, so that it keeps the warm-up and the cool-down. */
    if (lane->turns->len == 3 * timeline->third) {
        for (guint i = timeline->third; i < 2 * timeline->third; i++)
            add_to_block(timeline, lane->blocks, &g_array_index(lane->turns, TimedTurn, i));
        g_array_remove_range(lane->turns, timeline->third, timeline->third);
    }
    int64_t inside = timeline->insides
                         ? insides_seal(timeline->insides, slice->stage, slice->start_ns)
                         : NO_ROOM;
    g_array_append_vals(lane->turns,
                        &(TimedTurn){slice->start_ns, slice->end_ns, inside, *slice->turn}, 1);
    return true;
}

static void add_turns(json_object *lane, const GArray *turns)
{
    g_autoptr(GString) items = g_string_new(NULL);
    int64_t last_end_ns = 0;
    for (guint i = 0; i < turns->len; i++) {
        const TimedTurn *timed = &g_array_index(turns, TimedTurn, i);
        const Turn *turn = &timed->turn;
        const Pass *passes = turn->passes;
        const int64_t numbers[] = {timed->start_ns - last_end_ns,
                                   timed->end_ns - timed->start_ns,
                                   timed->inside,
                                   turn_activity(turn),
                                   passes[0].chunk,
                                   passes[0].micro_batch,
                                   passes[1].kind,
                                   passes[1].chunk,
                                   passes[1].micro_batch};
        packed_append(items, numbers, turn->part == PART_OF_PASSES ? 3 + 3 * turn->pass_count : 4);
        last_end_ns = timed->end_ns;
    }
    packed_add(lane, "turns", items);
}

static void add_blocks(json_object *lane, const GArray *blocks)
{
    g_autoptr(GString) items = g_string_new(NULL);
    int64_t last_end_ns = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const TurnBlock *block = &g_array_index(blocks, TurnBlock, i);
        int64_t length_ns = block->end_ns - block->start_ns;
        int64_t numbers[3 + ACTIVITY_COUNT] = {block->start_ns - last_end_ns, length_ns,
                                               (int64_t)block->turn_count};
        for (size_t j = 0; j < ACTIVITY_COUNT; j++)
            numbers[3 + j] = llround(1000 * (double)block->busy_ns[j] / (double)MAX(length_ns, 1));
        packed_append(items, numbers, G_N_ELEMENTS(numbers));
        last_end_ns = block->end_ns;
    }
    packed_add(lane, "blocks", items);
}

static void add_lane(json_object *lane, const Timeline *timeline, uint32_t stage)
{
    json_add_count(lane, "stage", stage);
    add_turns(lane, timeline->lanes[stage].turns);
    add_blocks(lane, timeline->lanes[stage].blocks);
    if (!timeline->insides)
        return;
    json_object_object_add(lane, "last_inside",
                           json_object_new_int64(insides_seal(timeline->insides, stage, 0)));
    insides_add_pieces(timeline->insides, stage, lane);
}

bool timeline_add_json(json_object *document, const JobOutcome *outcome, Labels *labels,
                       Progress *progress, GError **error)
{
    uint32_t stages = outcome->result->layout.pp;
    uint32_t shown = CLAMP(stages, 1, MOST_LANES);
    g_autofree StageLane *lanes = g_new0(StageLane, stages);
    for (uint32_t i = 0; i < shown; i++)
        lanes[i * (stages - 1) / MAX(shown - 1, 1)] = (StageLane){
            g_array_new(FALSE, FALSE, sizeof(TimedTurn)),
            g_array_new(FALSE, FALSE, sizeof(TurnBlock)),
        };
    guint most_turns = stages > MANY_STAGES ? MOST_TURNS / 2 : MOST_TURNS;
    guint third = most_turns / 3 / shown;
    Playback playback = job_outcome_playback(outcome);
    g_autoptr(Insides) insides =
        critical_path_is_quick(&playback) ? insides_new(outcome->result, labels) : NULL;
    Timeline timeline = {lanes, third, outcome->result->step_ns / third + 1, insides};
    bool has_played = playback_run(&playback, insides ? DETAIL_OPERATIONS : DETAIL_TURNS,
                                   take_slice, &timeline, progress, error);

    json_object *added = json_add_object(document, "timeline");
    json_object *names = json_add_array(added, "activities");
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        json_object_array_add(names, json_new_text(activity_names[i]));
    json_object *list = json_add_array(added, "lanes");
    for (uint32_t stage = 0; stage < stages; stage++) {
        if (!lanes[stage].turns)
            continue;
        add_lane(json_append_object(list), &timeline, stage);
        g_array_unref(lanes[stage].turns);
        g_array_unref(lanes[stage].blocks);
    }
    if (insides)
        insides_add_json(insides, added);
    return has_played;
}
