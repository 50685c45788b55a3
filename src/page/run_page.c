#include "page/run_page.h"

#include <math.h>

#include "model/layer_pattern.h"
#include "page/page.h"
#include "page/timeline.h"
#include "report/exposure.h"
#include "report/run_causes.h"

enum { MOST_EXPOSURES = 300, MOST_REPEATED_FLAGS = 100 };

static void add_job(json_object *summary, const JobOutcome *outcome)
{
    const Layout *layout = &outcome->result->layout;
    json_object *facts = json_add_object(summary, "job");
    json_add_text(facts, "name",
                  outcome->plan->source->file ? outcome->plan->source->file->name
                                              : outcome->plan->training.shape.name);
    json_add_count(facts, "gpus", layout->gpus);
    json_add_count(facts, "chunks", outcome->result->chunks);
    json_add_bool(facts, "is_forward_only", outcome->workload->is_forward_only);
    if (outcome->plan->source->file &&
        !policy_is_transformer(outcome->plan->source->file->header.policy))
        json_add_text(facts, "policy", policy_names[outcome->plan->source->file->header.policy]);
    if (!job_plan_is_model(outcome->plan))
        return;
    g_autofree char *layers = layer_pattern_describe(&outcome->plan->training.shape);
    json_add_text(facts, "layers", layers);
    json_add_amount(facts, "reserve_bytes", outcome->memory.reserve_bytes);
    json_add_amount(facts, "capacity_bytes", outcome->memory.capacity_bytes);
    json_add_count(facts, "fullest_stage", outcome->memory.fullest);
}

static void add_exposure(json_object *list, const Exposure *exposure)
{
    json_object *item = json_append_object(list);
    json_add_text(item, "name", exposure->name);
    json_add_text(item, "phase", phase_names[exposure->phase]);
    json_add_text(item, "collective", collective_names[exposure->kind]);
    json_add_text(item, "group", group_name(exposure->group));
    json_add_text(item, "share", share_names[SHARE_EXPOSED + group_traffic(exposure->group)]);
    json_add_count(item, "least_bytes", exposure->least_bytes);
    json_add_count(item, "most_bytes", exposure->most_bytes);
    json_add_us(item, "comm_us", llround(exposure->comm_ns));
    json_add_us(item, "exposed_us", llround(exposure->exposed_ns));
}

static void add_exposed_names(json_object *summary, const Result *result)
{
    g_autoptr(GPtrArray) exposures = exposures_rank(result);
    json_object *list = json_add_array(summary, "exposed_names");
    guint count = MIN(exposures->len, MOST_EXPOSURES);
    for (guint i = 0; i < count; i++)
        add_exposure(list, exposures->pdata[i]);
    json_add_count(summary, "exposed_names_left_out", exposures->len - count);
}

typedef struct {
    int64_t exposed_ns;
    uint32_t stage;
    uint32_t line;
    Phase phase;
} ExposedCell;

static int compare_cells(const void *a, const void *b)
{
    int64_t first_ns = ((const ExposedCell *)a)->exposed_ns;
    int64_t second_ns = ((const ExposedCell *)b)->exposed_ns;
    return (first_ns < second_ns) - (first_ns > second_ns);
}

/* Of ExposedCell, the most exposed first. */
static GArray *rank_cells(const Result *result)
{
    GArray *cells = g_array_new(FALSE, FALSE, sizeof(ExposedCell));
    for (uint32_t stage = 0; stage < result->layout.pp; stage++) {
        for (uint32_t i = 0; i < result->stages[stage].line_count; i++) {
            for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
                int64_t exposed_ns = result->stages[stage].lines[i].cells[phase].tally.exposed_ns;
                if (exposed_ns > 0)
                    g_array_append_vals(cells, &(ExposedCell){exposed_ns, stage, i, phase}, 1);
            }
        }
    }
    g_array_sort(cells, compare_cells);
    return cells;
}

static void add_exposed_rows(json_object *summary, const Result *result)
{
    g_autoptr(GArray) cells = rank_cells(result);
    json_object *list = json_add_array(summary, "exposed_rows");
    guint count = MIN(cells->len, MOST_EXPOSURES);
    for (guint i = 0; i < count; i++) {
        const ExposedCell *at = &g_array_index(cells, ExposedCell, i);
        const Line *line = &result->stages[at->stage].lines[at->line];
        const Cell *cell = &line->cells[at->phase];
        add_exposure(list, &(Exposure){line->name, at->phase, cell->comm.kind, cell->comm.group,
                                       cell->comm.bytes, cell->comm.bytes,
                                       (double)cell->tally.comm_ns, (double)at->exposed_ns});
        json_object *item = json_object_array_get_idx(list, i);
        json_add_count(item, "stage", at->stage);
        json_add_count(item, "layer", at->line);
    }
    json_add_count(summary, "exposed_rows_left_out", cells->len - count);
}

/* The page has it unasked. */
static bool add_critical_path(json_object *summary, const JobOutcome *outcome, Progress *progress,
                              GError **error)
{
    const Playback playback = job_outcome_playback(outcome);
    if (outcome->critical_path || !critical_path_is_quick(&playback))
        return true;
    g_autoptr(CriticalPath) path = critical_path_find(&playback, progress, error);
    if (path)
        run_causes_add_critical_path(summary, path, outcome->result->layout.pp);
    return path != NULL;
}

bool run_page_write(FILE *out, const JobOutcome *outcome, json_object *summary, Progress *progress,
                    GError **error)
{
    add_job(summary, outcome);
    add_exposed_names(summary, outcome->result);
    add_exposed_rows(summary, outcome->result);
    json_object_object_del(summary, "most_exposed");
    json_object_object_del(summary, "layer_split");
    page_keep_first(summary, "stragglers", MOST_REPEATED_FLAGS);
    static const char *const repeatable[] = {"set", "slow_gpu", "slow_nic", "slow_link"};
    for (size_t i = 0; i < G_N_ELEMENTS(repeatable); i++)
        page_keep_first(json_object_object_get(summary, "settings"), repeatable[i],
                        MOST_REPEATED_FLAGS);
    if (!add_critical_path(summary, outcome, progress, error) ||
        !timeline_add_json(summary, outcome, progress, error))
        return false;
    page_write(out, "run", summary);
    return true;
}
