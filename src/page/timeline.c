#include "page/timeline.h"

#include <inttypes.h>
#include <string.h>

#include "report/turn_names.h"

/* A turn or a block takes at most 60 bytes. Very many stages need room for their own figures. */
enum { MOST_LANES = 64, MOST_TURNS = 36000, MANY_STAGES = 1024 };

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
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

static bool take_turn(void *context, const Slice *slice)
{
    const Timeline *timeline = context;
    const StageLane *lane = &timeline->lanes[slice->stage];
    if (slice->kind != SLICE_TURN || !lane->turns)
        return true;
    /* A full lane gives up its middle third, so that it keeps the warm-up and the cool-down. */
    if (lane->turns->len == 3 * timeline->third) {
        for (guint i = timeline->third; i < 2 * timeline->third; i++)
            add_to_block(timeline, lane->blocks, &g_array_index(lane->turns, TimedTurn, i));
        g_array_remove_range(lane->turns, timeline->third, timeline->third);
    }
    g_array_append_vals(lane->turns, &(TimedTurn){slice->start_ns, slice->end_ns, *slice->turn}, 1);
    return true;
}

static void open_item(GString *list, int64_t start_ns, int64_t end_ns, int64_t *last_end_ns)
{
    g_string_append_printf(list, "%s[%" PRId64 ",%" PRId64, list->len > 1 ? "," : "",
                           start_ns - *last_end_ns, end_ns - start_ns);
    *last_end_ns = end_ns;
}

/* As text, since a json-c object for each number would take a hundred times the memory. */
static void add_list(json_object *lane, const char *key, GString *list)
{
    json_object_set_serializer(json_add_array(lane, key), json_object_userdata_to_json_string,
                               strdup(g_string_append_c(list, ']')->str),
                               json_object_free_userdata);
}

static void add_turns(json_object *lane, const GArray *turns)
{
    g_autoptr(GString) list = g_string_new("[");
    int64_t last_end_ns = 0;
    for (guint i = 0; i < turns->len; i++) {
        const TimedTurn *timed = &g_array_index(turns, TimedTurn, i);
        const Turn *turn = &timed->turn;
        open_item(list, timed->start_ns, timed->end_ns, &last_end_ns);
        if (turn->part != PART_OF_PASSES)
            g_string_append_printf(list, ",%u", turn_activity(turn));
        for (uint32_t j = 0; turn->part == PART_OF_PASSES && j < turn->pass_count; j++)
            g_string_append_printf(list, ",%u,%u,%u", turn->passes[j].kind, turn->passes[j].chunk,
                                   turn->passes[j].micro_batch);
        g_string_append_c(list, ']');
    }
    add_list(lane, "turns", list);
}

static void add_blocks(json_object *lane, const GArray *blocks)
{
    g_autoptr(GString) list = g_string_new("[");
    int64_t last_end_ns = 0;
    for (guint i = 0; i < blocks->len; i++) {
        const TurnBlock *block = &g_array_index(blocks, TurnBlock, i);
        double length_ns = (double)MAX(block->end_ns - block->start_ns, 1);
        open_item(list, block->start_ns, block->end_ns, &last_end_ns);
        g_string_append_printf(list, ",%" PRIu64, block->turn_count);
        for (size_t j = 0; j < ACTIVITY_COUNT; j++)
            g_string_append_printf(list, ",%.0f", 1000 * (double)block->busy_ns[j] / length_ns);
        g_string_append_c(list, ']');
    }
    add_list(lane, "blocks", list);
}

bool timeline_add_json(json_object *document, const JobOutcome *outcome, Progress *progress,
                       GError **error)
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
    Timeline timeline = {lanes, third, outcome->result->step_ns / third + 1};
    Playback playback = job_outcome_playback(outcome);
    bool has_played = playback_run(&playback, DETAIL_TURNS, take_turn, &timeline, progress, error);

    json_object *added = json_add_object(document, "timeline");
    json_object *names = json_add_array(added, "activities");
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        json_object_array_add(names, json_new_text(activity_names[i]));
    json_object *list = json_add_array(added, "lanes");
    for (uint32_t stage = 0; stage < stages; stage++) {
        if (!lanes[stage].turns)
            continue;
        json_object *lane = json_append_object(list);
        json_add_count(lane, "stage", stage);
        add_turns(lane, lanes[stage].turns);
        add_blocks(lane, lanes[stage].blocks);
        g_array_unref(lanes[stage].turns);
        g_array_unref(lanes[stage].blocks);
    }
    return has_played;
}
