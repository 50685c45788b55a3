#include "step/critical_path.h"

#include "engine/path_tracker.h"

static guint hash_part(const void *data)
{
    const PathPart *part = data;
    return (g_str_hash(part->name) * 31 + part->phase) * 31 + part->share;
}

static gboolean is_same_part(const void *a_data, const void *b_data)
{
    const PathPart *a = a_data;
    const PathPart *b = b_data;
    return a->phase == b->phase && a->share == b->share && g_str_equal(a->name, b->name);
}

static int compare_parts(const void *a_data, const void *b_data)
{
    const PathPart *a = a_data;
    const PathPart *b = b_data;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? 1 : -1;
    int order = g_strcmp0(a->name, b->name);
    return order ? order
                 : (int)(a->phase * SHARE_COUNT + a->share) -
                       (int)(b->phase * SHARE_COUNT + b->share);
}

static void add_part(CriticalPath *path, GHashTable *parts, uint32_t stage, PathPart part)
{
    if (part.time_ns == 0)
        return;
    path->breakdown.share_ns[part.share] += part.time_ns;
    path->stage_ns[stage] += part.time_ns;
    PathPart *sum = g_hash_table_lookup(parts, &part);
    if (sum)
        sum->time_ns += part.time_ns;
    else
        g_hash_table_add(parts, g_memdup2(&part, sizeof part));
}

static CriticalPath *path_of(const Result *result, const Program *program, const Tally *tallies)
{
    uint32_t stages = result->layout.pp;
    CriticalPath *path = g_new(CriticalPath, 1);
    *path = (CriticalPath){.parts = g_array_new(FALSE, FALSE, sizeof(PathPart)),
                           .stage_ns = g_new0(int64_t, stages)};
    g_autoptr(GHashTable) parts = g_hash_table_new_full(hash_part, is_same_part, g_free, NULL);
    for (uint32_t rank = 0; rank < result->lane_count * stages; rank++) {
        const StageResult *stage = &result->stages[rank % stages];
        const Tally *tally = tallies + program_first_account(program, rank);
        for (const Line *line = stage->lines; line < stage->lines + stage->line_count; line++) {
            for (Phase phase = 0; phase < PHASE_COUNT; phase++, tally++) {
                uint32_t share = SHARE_EXPOSED + group_traffic(line->cells[phase].comm.group);
                add_part(path, parts, rank % stages,
                         (PathPart){line->name, phase, SHARE_COMPUTE, tally->compute_ns});
                add_part(path, parts, rank % stages,
                         (PathPart){line->name, phase, share, tally->comm_ns});
            }
        }
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, parts);
    for (void *part = NULL; g_hash_table_iter_next(&iterator, &part, NULL);)
        g_array_append_vals(path->parts, part, 1);
    g_array_sort(path->parts, compare_parts);
    return path;
}

CriticalPath *critical_path_find(const Playback *playback, Progress *progress, GError **error)
{
    const Result *result = playback->result;
    g_autoptr(Program) program =
        program_new(playback->workload, playback->comm, playback->options, NULL, error);
    if (!program)
        return NULL;
    uint32_t rank_count = result->lane_count * result->layout.pp;
    g_autofree Tally *tallies = g_new0(Tally, program_first_account(program, rank_count));
    PathTracker *tracker = path_tracker_new(rank_count, tallies);
    bool has_ended =
        program_run(program, &(Observer){path_tracker_hear, tracker}, true, progress, error);
    path_tracker_finish(tracker);
    return has_ended ? path_of(result, program, tallies) : NULL;
}

void critical_path_free(CriticalPath *path)
{
    g_array_unref(path->parts);
    g_free(path->stage_ns);
    g_free(path);
}
