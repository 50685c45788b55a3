#include "job/memory_advice.h"

#include <math.h>

#include "base/order.h"
#include "base/parallel.h"
#include "base/units.h"
#include "job/simulate.h"
#include "model/recipe_defaults.h"
#include "model/savings.h"

enum { MOST_SHOWN = 3, MOST_SIMULATED = 8, MOST_CHANGES = 32, MOST_COMBINED = 3 };
/* Of a GPU's memory. Measured runs that come closer than this are often slow. */
#define TIGHT_SHARE 0.1
/* A change that leaves more of the peak than this is not worth naming. */
#define IDLE_SHARE 0.98
/* To lay each remedy's flows on a described network would hold up a job with more GPUs. */
enum { MOST_LAID_GPUS = 8192 };

/* Flags of `run` with their values. Two changes that begin with the same flag exclude each other.
 */
typedef struct {
    const char *flag;
    char value[64];
    const char *second_flag; /* or NULL */
    char second_value[64];
} Change;

typedef struct {
    Change list[MOST_CHANGES];
    uint32_t count;
} Changes;

typedef struct {
    const Change *changes[MOST_COMBINED + 1]; /* ends in NULL */
    double peak_bytes;
    double excess_bytes;
    int64_t step_ns; /* 0 until it is simulated */
} Remedy;

static Change *add(Changes *changes, bool is_wanted, const char *flag, const char *value)
{
    g_assert(changes->count < MOST_CHANGES);
    Change *change = &changes->list[changes->count];
    changes->count += is_wanted;
    *change = (Change){flag};
    g_strlcpy(change->value, value, sizeof change->value);
    return change;
}

static void add_count(Changes *changes, bool is_wanted, const char *flag, uint32_t count)
{
    Change *change = add(changes, is_wanted, flag, "");
    g_snprintf(change->value, sizeof change->value, "%u", count);
}

static void add_second(Change *change, const char *flag, const char *value)
{
    change->second_flag = flag;
    g_strlcpy(change->second_value, value, sizeof change->second_value);
}

static bool leaves_network_aside(const JobPlan *plan)
{
    return job_plan_comm(plan)->wiring && plan->layout.gpus > MOST_LAID_GPUS;
}

/* `platform` is the trial's own, and must outlive it. */
static bool settle(const JobPlan *plan, const Remedy *remedy, Platform *platform, JobPlan *trial)
{
    JobSpec spec = plan->settings;
    for (const Change *const *each = remedy->changes; *each; each++) {
        const Change *change = *each;
        if (!job_spec_set(&spec, change->flag, change->value, "", PLACE_CALL, NULL) ||
            (change->second_flag &&
             !job_spec_set(&spec, change->second_flag, change->second_value, "", PLACE_CALL, NULL)))
            return false;
    }
    if (spec.parallel.tp != plan->layout.tp || spec.parallel.ep != plan->layout.ep ||
        spec.parallel.pp != plan->layout.pp)
        spec.parallel.etp = 0;
    spec.recipe.no_sequence_parallel &= plan->layout.tp > 1 && !spec.recipe.sequence_parallel;
    platform_copy(plan->platform, platform);
    if (leaves_network_aside(plan))
        platform->comm.wiring = NULL;
    platform->allocation.gpus = plan->layout.gpus;
    return job_plan_settle((JobInputs){&spec, platform, plan->source}, NULL, trial, NULL);
}

/* False where it cannot run. */
static bool weigh(const JobPlan *plan, Remedy *remedy)
{
    Platform platform;
    g_auto(JobPlan) trial = {0};
    if (!settle(plan, remedy, &platform, &trial))
        return false;
    g_autofree Blocks *blocks = blocks_new(&trial.training, &platform.comm);
    Memory memory =
        memory_peak_of(&trial.training, blocks, &trial.settings.step, &platform.allocation.cluster);
    remedy->peak_bytes = memory.peak_bytes;
    remedy->excess_bytes = memory_excess_bytes(&memory);
    return true;
}

static bool fits(const JobPlan *plan, const Change *change)
{
    Remedy remedy = {{change}};
    return weigh(plan, &remedy) && remedy.excess_bytes <= 0;
}

static Change recomputing_layers(uint32_t layers)
{
    Change change = {"recompute", "full", "recompute-layers"};
    g_snprintf(change.second_value, sizeof change.second_value, "%u", layers);
    return change;
}

static bool layers_fit(void *plan, uint32_t layers)
{
    const Change change = recomputing_layers(layers);
    return fits(*(const JobPlan **)plan, &change);
}

static void add_recompute(Changes *changes, const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    add(changes, recipe->recompute == RECOMPUTE_NONE && savings_has_plain_selective(training),
        "recompute", "selective");
    unsigned sets[MOST_MODULE_SETS];
    uint32_t count = savings_module_sets(training, job_plan_cluster(plan), sets);
    for (uint32_t i = 0; i < count && recipe->recompute != RECOMPUTE_FULL; i++) {
        g_autofree char *modules = field_format_choices(module_names, (int)sets[i]);
        add_second(add(changes, true, "recompute", "selective"), "recompute-modules", modules);
    }
    /* A count of layers that the job states must be overridden. */
    Change full = recipe->recompute_layers > 0 ? recomputing_layers(training->shape.layers)
                                               : (Change){"recompute", "full"};
    uint32_t layers = fits(plan, &full) ? savings_fewest_layers(savings_longest_chunk(training),
                                                                layers_fit, &plan)
                                        : 0;
    changes->list[changes->count++] = layers > 0 ? recomputing_layers(layers) : full;
}

static void add_offload(Changes *changes, const Recipe *recipe, bool is_wanted, Offload what)
{
    g_autofree char *list = field_format_choices(offload_names, recipe->offload | 1 << what);
    Change *change = add(changes, is_wanted && !recipe_offloads(recipe, what), "offload", list);
    if (what == OFFLOAD_WEIGHTS && recipe->zero < 3)
        add_second(change, "zero", "3");
}

/* Those that leave what is learned as it is, and that the stack and the GPU have; roughly the
 * cheapest first. */
static void list_controls(Changes *changes, const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    const Layout *layout = &training->layout;
    bool is_megatron = training_has(training, TRAIT_MEGATRON_FLAGS);
    bool is_modular = training_has(training, TRAIT_MODULAR_LAYERS);
    bool splits = !training_has(training, TRAIT_DATA_PARALLEL_ONLY);
    add(changes,
        recipe->attention != ATTENTION_FLASH && !gpu_is_before_ampere(&job_plan_cluster(plan)->gpu),
        "attention", "flash");
    add(changes, layout->tp > 1 && !recipe->sequence_parallel, "sequence-parallel", "yes");
    add(changes, recipe->zero < 1, "zero", "1");
    add_count(changes, savings_loss_chunks(training) > recipe->loss_chunks, "loss-chunks",
              savings_loss_chunks(training));
    add_count(changes, recipe->micro_batch % 2 == 0, "micro-batch", recipe->micro_batch / 2);
    add(changes, recipe->micro_batch > 2, "micro-batch", "1");
    add_count(changes, layout->shard_group > 0, "shard-group", layout_dp(layout) * layout->cp);
    add(changes, recipe->accumulate == ACCUMULATE_UNSHARDED, "accumulate", "sharded");
    add(changes, plan->settings.step.schedule != SCHEDULE_1F1B, "schedule", "1f1b");
    add_recompute(changes, plan);
    add(changes, recipe->zero < 3 && (!is_megatron || (is_modular && layout->pp == 1)), "zero",
        "3");
    add_count(changes, splits, "tp", 2 * layout->tp);
    add_count(changes, splits && training->shape.experts > 0, "ep", 2 * layout->ep);
    add_count(changes, splits && !(is_megatron && recipe->zero >= 2), "pp", 2 * layout->pp);
    add_count(changes, splits && (!is_megatron || is_modular), "cp", 2 * layout->cp);
    add_offload(changes, recipe, is_modular, OFFLOAD_EXPERT_ACTIVATIONS);
    add_offload(changes, recipe, !is_megatron, OFFLOAD_ACTIVATIONS);
    add_offload(changes, recipe, !is_megatron || (is_modular && recipe->zero > 0),
                OFFLOAD_OPTIMIZER);
    add_offload(changes, recipe, !is_megatron, OFFLOAD_WEIGHTS);
}

static void list_other_training(Changes *changes, const JobPlan *plan)
{
    const Training *training = &plan->training;
    const Recipe *recipe = &training->recipe;
    bool is_megatron = training_has(training, TRAIT_MEGATRON_FLAGS);
    bool is_modular = training_has(training, TRAIT_MODULAR_LAYERS);
    bool is_adam = recipe->optimizer == OPTIMIZER_ADAM && recipe->lora_rank == 0;
    add(changes, is_adam && is_modular && !gpu_is_before_ampere(&job_plan_cluster(plan)->gpu),
        "optimizer", "adam-bf16");
    add(changes, is_adam && !is_megatron, "optimizer", "adam-8bit");
    add(changes, recipe->lora_rank == 0 && (!is_megatron || is_modular), "lora-rank", "16");
    Change *quantised =
        add(changes, recipe->base_weights != BASE_NF4 && !is_megatron, "base-weights", "nf4");
    if (recipe->lora_rank == 0)
        add_second(quantised, "lora-rank", "16");
}

static bool go_together(const Change *a, const Change *b)
{
    return !g_str_equal(a->flag, b->flag) && g_strcmp0(a->second_flag, b->flag) != 0 &&
           g_strcmp0(a->flag, b->second_flag) != 0;
}

static GArray *new_remedies(void)
{
    return g_array_new(FALSE, FALSE, sizeof(Remedy));
}

/* Each change that saves memory. One that fits ends those of its flag, which are stronger. */
static GArray *weigh_singly(const JobOutcome *outcome, const Changes *changes)
{
    GArray *remedies = new_remedies();
    const char *ended = "";
    for (const Change *change = changes->list; change < changes->list + changes->count; change++) {
        Remedy remedy = {{change}};
        bool is_ended = g_str_equal(change->flag, ended) &&
                        g_strcmp0(change->second_flag, "recompute-layers") != 0;
        if (is_ended || !weigh(outcome->plan, &remedy) ||
            (remedy.excess_bytes > 0 &&
             remedy.peak_bytes > IDLE_SHARE * outcome->memory.peak_bytes))
            continue;
        g_array_append_val(remedies, remedy);
        ended = remedy.excess_bytes <= 0 ? change->flag : ended;
    }
    return remedies;
}

static void keep_fitting(GArray *fitting, const Remedy *remedy)
{
    if (remedy->excess_bytes <= 0 && fitting->len < MOST_SIMULATED)
        g_array_append_val(fitting, *remedy);
}

/* A pair of the same flags that came earlier has milder values. */
static bool has_milder(const GArray *fitting, const Remedy *pair)
{
    for (guint i = 0; i < fitting->len; i++) {
        const Change *const *own = g_array_index(fitting, Remedy, i).changes;
        if (g_str_equal(own[0]->flag, pair->changes[0]->flag) &&
            g_str_equal(own[1]->flag, pair->changes[1]->flag))
            return true;
    }
    return false;
}

/* The singles that fit, or else the pairs. `closest` gets the leanest of all that were tried. */
static GArray *find_fitting(const JobOutcome *outcome, const Changes *changes, Remedy *closest)
{
    g_autoptr(GArray) singles = weigh_singly(outcome, changes);
    const Remedy *single = (const void *)singles->data;
    GArray *fitting = new_remedies();
    for (guint i = 0; i < singles->len; i++) {
        keep_fitting(fitting, &single[i]);
        *closest = single[i].excess_bytes < closest->excess_bytes ? single[i] : *closest;
    }
    bool needs_pairs = fitting->len == 0;
    for (guint i = 0; needs_pairs && i < singles->len && fitting->len < MOST_SIMULATED; i++) {
        for (guint j = 0; j < i; j++) {
            Remedy pair = {{single[j].changes[0], single[i].changes[0]}};
            if (!go_together(pair.changes[0], pair.changes[1]) || has_milder(fitting, &pair) ||
                !weigh(outcome->plan, &pair))
                continue;
            keep_fitting(fitting, &pair);
            *closest = pair.excess_bytes < closest->excess_bytes ? pair : *closest;
        }
    }
    return fitting;
}

/* Each other way to train that fits, alone or else with the fewest of the usual controls. */
static GArray *find_other_training(const JobPlan *plan, const Changes *others)
{
    static const Change sharding = {"zero", "3"};
    static const Change recomputing = {"recompute", "full"};
    GArray *fitting = new_remedies();
    bool may_shard = plan->layout.pp == 1 && plan->training.recipe.zero < 3;
    for (const Change *other = others->list; other < others->list + others->count; other++) {
        Remedy tries[] = {{{other}},
                          {{other, &recomputing}},
                          {{other, &sharding}},
                          {{other, &sharding, &recomputing}}};
        for (size_t i = 0; i < (may_shard ? G_N_ELEMENTS(tries) : 2); i++) {
            if (weigh(plan, &tries[i]) && tries[i].excess_bytes <= 0) {
                keep_fitting(fitting, &tries[i]);
                break;
            }
        }
    }
    return fitting;
}

typedef struct {
    const JobPlan *plan;
    GArray *remedies;
    Progress *progress;
} Trials;

static bool simulate_remedy(void *context, guint index, GError **error)
{
    const Trials *trials = context;
    Remedy *remedy = &g_array_index(trials->remedies, Remedy, index);
    if (!progress_check(trials->progress, error))
        return false;
    Platform platform;
    g_auto(JobPlan) trial = {0};
    g_autoptr(JobOutcome) outcome = settle(trials->plan, remedy, &platform, &trial)
                                        ? job_simulate(&trial, NULL, NULL, NULL)
                                        : NULL;
    remedy->step_ns = outcome ? outcome->result->step_ns : INT64_MAX;
    return true;
}

static int compare_steps(const void *a_data, const void *b_data)
{
    const Remedy *a = a_data;
    const Remedy *b = b_data;
    return ORDER(a->step_ns, b->step_ns);
}

static void append_flag(GString *out, const char *flag, const char *value)
{
    if (flag)
        g_string_append_printf(out, " --%s", flag);
    if (flag && job_spec_find(flag)->type != FIELD_SWITCH)
        g_string_append_printf(out, " %s", value);
}

static void append_flags(GString *out, const Remedy *remedy)
{
    for (const Change *const *change = remedy->changes; *change; change++) {
        append_flag(out, (*change)->flag, (*change)->value);
        append_flag(out, (*change)->second_flag, (*change)->second_value);
    }
}

static bool append_cheapest(GString *out, const JobOutcome *outcome, GArray *fitting,
                            Progress *progress, GError **error)
{
    progress_begin(progress, "trying remedies", fitting->len);
    if (!parallel_for(fitting->len, simulate_remedy, &(Trials){outcome->plan, fitting, progress},
                      progress, error))
        return false;
    g_array_sort(fitting, compare_steps);
    const bool is_ideal = leaves_network_aside(outcome->plan);
    const int64_t own_ns = outcome->result->step_ns - (is_ideal ? outcome->network_cost_ns : 0);
    for (guint i = 0; i < MIN(fitting->len, MOST_SHOWN); i++) {
        const Remedy *remedy = &g_array_index(fitting, Remedy, i);
        append_flags(g_string_append(out, i > 0 ? ";" : ""), remedy);
        g_string_append_printf(out, " fits in %.1f GiB", remedy->peak_bytes / BYTES_PER_GIB);
        if (remedy->step_ns < INT64_MAX)
            g_string_append_printf(out, " (step %+.1f%%%s)",
                                   100 * ((double)remedy->step_ns / (double)own_ns - 1),
                                   is_ideal ? " on a full fat tree" : "");
    }
    return true;
}

bool memory_advice_add(const JobOutcome *outcome, Progress *progress, Notes *notes, GError **error)
{
    double excess_bytes = memory_excess_bytes(&outcome->memory);
    if (excess_bytes <= 0 && -excess_bytes < TIGHT_SHARE * outcome->memory.capacity_bytes)
        notes_add(notes,
                  "the job fits with only %.1f GiB to spare; fragmentation may slow it or end it",
                  fabs(excess_bytes) / BYTES_PER_GIB);
    if (excess_bytes <= 0 || !notes)
        return true;
    Changes controls = {0};
    list_controls(&controls, outcome->plan);
    Remedy closest = {.excess_bytes = excess_bytes};
    g_autoptr(GArray) fitting = find_fitting(outcome, &controls, &closest);
    g_autoptr(GString) advice = g_string_new(NULL);
    if (!append_cheapest(advice, outcome, fitting, progress, error))
        return false;
    if (fitting->len == 0 && closest.changes[0]) {
        append_flags(advice, &closest);
        g_string_append_printf(advice, " still needs %.1f GiB; `stepsim sweep` tries more",
                               closest.peak_bytes / BYTES_PER_GIB);
    }
    notes_add(notes, "the job is %.1f GiB over a GPU's memory;%s", excess_bytes / BYTES_PER_GIB,
              advice->len > 0 ? advice->str : " it needs more GPUs");
    if (fitting->len > 0)
        return true;
    Changes others = {0};
    list_other_training(&others, outcome->plan);
    g_autoptr(GArray) learning = find_other_training(outcome->plan, &others);
    if (!append_cheapest(g_string_truncate(advice, 0), outcome, learning, progress, error))
        return false;
    if (learning->len > 0)
        notes_add(notes, "if what is learned may change:%s", advice->str);
    return true;
}
