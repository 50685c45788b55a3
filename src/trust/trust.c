#include "trust/trust.h"

#include <math.h>

#include "base/embedded.h"
#include "base/ini.h"
#include "base/units.h"
#include "trust/facts.h"

/* Of a normal distribution: the error that 80% stay within, over the mean error. */
#define RANGE_OVER_MEAN 1.606
/* The published runs count as this many of the user's own. */
#define PRIOR_RUNS 4.0

static void *read_evidence(G_GNUC_UNUSED void *unused)
{
    g_autoptr(TextReader) reader = embedded_open(embedded_file("configs/evidence.ini"));
    return ini_read(reader, NULL);
}

/* "" where no measured run has such a fact. */
static const char *evidence_of(const char *key)
{
    static GOnce once = G_ONCE_INIT;
    const IniEntry *entry = ini_find(g_once(&once, read_evidence, NULL), key);
    return entry ? entry->value : "";
}

/* Of the form LOW to HIGH. */
static Range span_of(const char *key)
{
    char *rest = NULL;
    double low = g_ascii_strtod(evidence_of(key), &rest);
    return (Range){low,
                   g_str_has_prefix(rest, " to ") ? g_ascii_strtod(rest + sizeof "to", NULL) : low};
}

Range trust_range(const JobPlan *plan)
{
    const Stack *stack = &job_plan_cluster(plan)->stacks[plan->training.recipe.stack];
    JobKind kind = job_kind_of(&plan->training);
    if (stack->calibrated_jobs & 1 << kind && stack->calibrated_error > 0)
        return (Range){1 / (1 + stack->calibrated_error), 1 + stack->calibrated_error};
    g_autofree char *key = g_strconcat(job_kind_names[kind], "_range", NULL);
    return span_of(key);
}

static char *describe_if_beyond(const Fact *fact)
{
    if (*fact->word) {
        g_auto(GStrv) seen = g_strsplit(evidence_of(fact->key), ", ", -1);
        return g_strv_contains((const char *const *)seen, fact->word)
                   ? NULL
                   : g_strconcat(fact->before, fact->word, NULL);
    }
    Range seen = span_of(fact->key);
    if (fact->number >= seen.low && fact->number <= seen.high)
        return NULL;
    bool is_above = fact->number > seen.high;
    return g_strdup_printf("%s%s%s (measured %s to %s)", fact->before,
                           units_format_count((uint64_t)MIN(fact->number, 0x1p62)).text,
                           fact->after, is_above ? "up" : "down",
                           units_format_count((uint64_t)(is_above ? seen.high : seen.low)).text);
}

GPtrArray *trust_beyond_evidence(const JobPlan *plan)
{
    GPtrArray *phrases = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) facts = facts_of(plan);
    for (guint i = 0; i < facts->len; i++) {
        char *phrase = describe_if_beyond(&g_array_index(facts, Fact, i));
        if (phrase)
            g_ptr_array_add(phrases, phrase);
    }
    return phrases;
}

char *trust_caveat_of(const GPtrArray *phrases)
{
    if (phrases->len == 0)
        return NULL;
    GString *text = g_string_new("The range may not hold, as no measured run has: ");
    for (guint i = 0; i < phrases->len; i++)
        g_string_append_printf(text, "%s%s", i > 0 ? "; " : "", (const char *)phrases->pdata[i]);
    return g_string_free(text, FALSE);
}

char *trust_range_caveat(const JobPlan *plan)
{
    g_autoptr(GPtrArray) phrases = trust_beyond_evidence(plan);
    return trust_caveat_of(phrases);
}

/* What is left of a run's error once its site's own is known. */
static double error_within_site(void)
{
    return span_of("error_within_site").low;
}

double trust_tie_share(void)
{
    return span_of("error_between_layouts").low;
}

double trust_calibrated_error(Calibrated calibrated)
{
    /* A few runs also leave the site's own error in doubt. */
    double prior = error_within_site() * sqrt(1 + 1.0 / calibrated.runs);
    double seen = RANGE_OVER_MEAN * calibrated.mean_error;
    if (!calibrated.is_checked)
        return MAX(prior, seen);
    return sqrt((calibrated.runs * seen * seen + PRIOR_RUNS * prior * prior) /
                (calibrated.runs + PRIOR_RUNS));
}
