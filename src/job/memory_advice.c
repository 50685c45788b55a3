#include "job/memory_advice.h"

#include <math.h>

#include "base/units.h"

enum { MOST_REMEDIES = 4 };
/* Of a GPU's memory. Measured runs that come closer than this are often slow. */
#define TIGHT_SHARE 0.1

typedef struct {
    char flags[48];
    double peak_bytes;
    bool fits;
} Remedy;

/* Plans the job again with one flag changed, and keeps that if it can run and saves memory. */
static void try_remedy(const JobOutcome *outcome, const char *flag, const char *value,
                       GArray *remedies)
{
    const JobPlan *plan = outcome->plan;
    JobSpec spec = plan->settings;
    if (!job_spec_set(&spec, flag, value, flag, PLACE_CALL, NULL))
        return;
    bool changes_layout = spec.parallel.tp != plan->layout.tp ||
                          spec.parallel.ep != plan->layout.ep ||
                          spec.parallel.pp != plan->layout.pp;
    if (changes_layout)
        spec.parallel.etp = 0;
    spec.recipe.no_sequence_parallel &= plan->layout.tp > 1 && !spec.recipe.sequence_parallel;
    Platform platform;
    platform_copy(plan->platform, &platform);
    platform.allocation.gpus = plan->layout.gpus;

    g_auto(JobPlan) trial = {0};
    if (!job_plan_settle((JobInputs){&spec, &platform, plan->source}, NULL, &trial, NULL))
        return;
    g_autofree Blocks *blocks = blocks_new(&trial.training, &platform.comm);
    Memory memory =
        memory_peak_of(&trial.training, blocks, &trial.settings.step, &platform.allocation.cluster);
    if (memory.peak_bytes > 0.98 * outcome->memory.peak_bytes)
        return;
    Remedy remedy = {.peak_bytes = memory.peak_bytes, .fits = memory_excess_bytes(&memory) <= 0};
    g_snprintf(remedy.flags, sizeof remedy.flags, "--%s %s", flag,
               g_str_equal(value, "yes") ? "" : value);
    g_array_append_val(remedies, remedy);
}

/* Those that fit come first, the mildest leading; then the others, the strongest leading. */
static int compare_remedies(const void *a_data, const void *b_data)
{
    const Remedy *a = a_data;
    const Remedy *b = b_data;
    if (a->fits != b->fits)
        return b->fits - a->fits;
    int order = (a->peak_bytes > b->peak_bytes) - (a->peak_bytes < b->peak_bytes);
    return a->fits ? -order : order;
}

void memory_advice_add(const JobOutcome *outcome, Notes *notes)
{
    double excess_bytes = memory_excess_bytes(&outcome->memory);
    if (excess_bytes <= 0 && -excess_bytes < TIGHT_SHARE * outcome->memory.capacity_bytes)
        notes_add(notes,
                  "the job fits with only %.1f GiB to spare; fragmentation may slow it or end it",
                  fabs(excess_bytes) / BYTES_PER_GIB);
    if (excess_bytes <= 0 || !notes)
        return;
    static const char *const settings[][2] = {
        {"micro-batch", "1"},   {"recompute", "selective"},   {"recompute", "full"},
        {"attention", "flash"}, {"sequence-parallel", "yes"}, {"zero", "1"},
        {"zero", "3"},          {"schedule", "1f1b"}};
    g_autoptr(GArray) remedies = g_array_new(FALSE, FALSE, sizeof(Remedy));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        try_remedy(outcome, settings[i][0], settings[i][1], remedies);
    const Layout *layout = &outcome->plan->training.layout;
    const struct {
        const char *flag;
        uint32_t size;
    } sizes[] = {{"tp", layout->tp}, {"pp", layout->pp}, {"cp", layout->cp}, {"ep", layout->ep}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *doubled = g_strdup_printf("%u", 2 * sizes[i].size);
        try_remedy(outcome, sizes[i].flag, doubled, remedies);
    }
    g_array_sort(remedies, compare_remedies);
    g_autoptr(GString) advice = g_string_new(remedies->len ? NULL : "only more GPUs would help");
    for (guint i = 0; i < MIN(remedies->len, MOST_REMEDIES); i++) {
        Remedy *remedy = &g_array_index(remedies, Remedy, i);
        g_string_append_printf(advice, "%s%s %s %.1f GiB", i > 0 ? ", " : "",
                               g_strchomp(remedy->flags), remedy->fits ? "fits in" : "still needs",
                               remedy->peak_bytes / BYTES_PER_GIB);
    }
    notes_add(notes, "the job is %.1f GiB over a GPU's memory; %s", excess_bytes / BYTES_PER_GIB,
              advice->str);
}
