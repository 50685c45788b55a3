#include "job/what_if.h"

#include "base/order.h"
#include "base/parallel.h"
#include "job/simulate.h"

#define SET_FLAG "set"
#define FULL_FAT_TREE "full_fat_tree"

static void add(GArray *list, const char *key, const char *flag, const char *value,
                const char *label)
{
    g_array_set_size(list, list->len + 1);
    WhatIf *what_if = &g_array_index(list, WhatIf, list->len - 1);
    g_strlcpy(what_if->key, key, sizeof what_if->key);
    g_strlcpy(what_if->flag, flag, sizeof what_if->flag);
    g_strlcpy(what_if->value, value, sizeof what_if->value);
    g_strlcpy(what_if->label, label, sizeof what_if->label);
}

/* A flag that takes a list gets one more item. */
static void add_item(GArray *list, const char *flag, const char *const *names, int mask, int item,
                     const char *outcome)
{
    g_autofree char *key = g_strdup_printf("%s_%s", flag, names[item]);
    g_autofree char *value = field_format_choices(names, mask | 1 << item);
    g_autofree char *label = g_strdup_printf("%s %s", names[item], outcome);
    add(list, key, flag, value, label);
}

static void add_doubled(GArray *list, const JobOutcome *outcome, const char *key,
                        const char *cluster_key, const char *label)
{
    const Field *field = cluster_find_field(cluster_key, NULL);
    double doubled = 2 * *(const double *)field_value(field, job_plan_cluster(outcome->plan));
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *value = g_strdup_printf(
        "%s=%s", cluster_key, g_ascii_formatd(digits, sizeof digits, "%.12g", doubled));
    if (doubled <= field->max)
        add(list, key, SET_FLAG, value, label);
}

static GArray *list_changes(const JobOutcome *outcome, Notes *notes)
{
    const Conditions *conditions = &outcome->plan->settings.conditions;
    const StepOptions *step = &outcome->plan->settings.step;
    GArray *list = g_array_new(FALSE, TRUE, sizeof(WhatIf));
    bool offloads = job_plan_is_model(outcome->plan) && outcome->plan->settings.recipe.offload != 0;
    for (int traffic = 0; traffic < (offloads ? TRAFFIC_COUNT : TRAFFIC_HOST); traffic++)
        add_item(list, "free", traffic_names, conditions->free, traffic, "traffic free");
    bool is_torch = job_plan_comm(outcome->plan)->model == COMM_TORCH;
    if (job_plan_comm(outcome->plan)->model == COMM_BUSBW) {
        notes_add(notes,
                  "--busbw takes no account of NICs or NVLink, so --what-if does not double them");
    } else {
        if (outcome->plan->settings.network.topology && !is_torch)
            notes_add(notes, "--topology gives the network, so --what-if does not double the NICs");
        else
            add_doubled(list, outcome, "double_nic", is_torch ? "inter_node_bw" : "nic_gbps",
                        "NICs twice as fast");
        add_doubled(list, outcome, "double_nvlink", is_torch ? "intra_node_bw" : "nvlink_GBps",
                    "NVLink twice as fast");
    }
    for (Overlap mechanism = 0; mechanism < OVERLAP_COUNT; mechanism++)
        if (!step_overlaps(step, mechanism))
            add_item(list, "overlap", overlap_names, step->overlap, (int)mechanism, "overlap on");
    if (step->overlap == 0 && outcome->result->layout.cp > 1 &&
        outcome->plan->settings.recipe.cp_comm == CP_RING)
        notes_add(notes, "only --overlap none makes CP's ring block, so the gain of each "
                         "overlap includes that of hiding the ring");
    if (conditions->expert_imbalance > 1 || conditions_are_typical(conditions))
        add(list, "even_experts", "expert-imbalance", "1", "experts evenly loaded");
    if (outcome->workload->slow_ranks)
        add(list, "no_slow_ranks", "", "", "no slow ranks");
    if (outcome->network)
        add(list, FULL_FAT_TREE, "", "", "a full fat tree");
    return list;
}

static void apply(const WhatIf *what_if, JobSpec *spec, Platform *platform)
{
    if (g_str_equal(what_if->key, FULL_FAT_TREE)) {
        platform->comm.wiring = NULL;
    } else if (!*what_if->flag) {
        spec->conditions.slow_gpus = spec->conditions.slow_nics = NULL;
    } else if (g_str_equal(what_if->flag, SET_FLAG)) {
        g_auto(GStrv) halves = g_strsplit(what_if->value, "=", 2);
        field_parse(cluster_find_field(halves[0], NULL), &platform->allocation.cluster, halves[1],
                    halves[0], PLACE_CALL, NULL);
        /* The cables of a network that is made from keys are as fast as its NICs. */
        if (platform->comm.wiring && g_str_equal(halves[0], "nic_gbps"))
            platform->comm.wiring = platform->own_wiring =
                wiring_new_like(platform->comm.wiring, &platform->allocation.cluster);
    } else {
        job_spec_set(spec, what_if->flag, what_if->value, what_if->flag, PLACE_CALL, NULL);
    }
    platform->comm.free_traffic = spec->conditions.free;
}

static bool try_change(const JobPlan *job, WhatIf *what_if, Progress *progress, GError **error)
{
    JobSpec spec = job->settings;
    g_auto(Platform) platform = {0};
    platform_copy(job->platform, &platform);
    apply(what_if, &spec, &platform);
    g_auto(JobPlan) plan = {0};
    if (!job_plan_settle((JobInputs){&spec, &platform, job->source}, NULL, &plan, error))
        return false;
    g_autoptr(JobOutcome) trial = job_simulate(&plan, progress, NULL, error);
    if (!trial)
        return false;
    what_if->step_ns = trial->result->step_ns;
    what_if->fits = !job_plan_is_model(&plan) || memory_excess_bytes(&trial->memory) <= 0;
    return true;
}

bool what_if_full_fat_tree(const JobPlan *plan, Progress *progress, int64_t *step_ns,
                           GError **error)
{
    WhatIf what_if = {FULL_FAT_TREE};
    if (!try_change(plan, &what_if, progress, error))
        return false;
    *step_ns = what_if.step_ns;
    return true;
}

typedef struct {
    const JobPlan *plan;
    GArray *what_ifs;
    Progress *progress;
} Trials;

static bool simulate_one(void *context, guint index, GError **error)
{
    const Trials *trials = context;
    return progress_check(trials->progress, error) &&
           try_change(trials->plan, &g_array_index(trials->what_ifs, WhatIf, index), NULL, error);
}

static int compare_steps(const void *a_data, const void *b_data)
{
    const WhatIf *a = a_data;
    const WhatIf *b = b_data;
    return ORDER(a->step_ns, b->step_ns);
}

GArray *what_ifs_simulate(const JobOutcome *outcome, Progress *progress, Notes *notes,
                          GError **error)
{
    g_autoptr(GArray) what_ifs = list_changes(outcome, notes);
    progress_begin(progress, "trying changes", what_ifs->len);
    if (!parallel_for(what_ifs->len, simulate_one, &(Trials){outcome->plan, what_ifs, progress},
                      progress, error))
        return NULL;
    g_array_sort(what_ifs, compare_steps);
    return g_steal_pointer(&what_ifs);
}
