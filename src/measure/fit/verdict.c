#include "measure/fit/verdict.h"

/* A constant that moves by this factor has probably taken up an error of another kind. */
#define FAR_FACTOR 2.0

static bool is_far(const FittedValue *value)
{
    return value->after > FAR_FACTOR * value->before || value->before > FAR_FACTOR * value->after;
}

static bool is_at_bound(const FittedValue *value)
{
    return value->is_at_bound;
}

static bool has_moved(const FittedValue *value)
{
    return value->has_moved;
}

/* "" for none. */
static char *keys_where(const GArray *values, bool (*test)(const FittedValue *))
{
    GString *keys = g_string_new(NULL);
    for (guint i = 0; i < values->len; i++)
        if (test(&g_array_index(values, FittedValue, i)))
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "",
                                   g_array_index(values, FittedValue, i).key);
    return g_string_free(keys, FALSE);
}

static void note_doubts(const FitOutcome *outcome, const GArray *values, Notes *notes)
{
    g_autofree char *far = keys_where(values, is_far);
    g_autofree char *bound = keys_where(values, is_at_bound);
    uint32_t count = outcome->check.count;
    if (count < LEAST_CHECKED_OBSERVATIONS)
        notes_add(notes,
                  "%u %s%s too few to check the fit, so the error after it says nothing of other "
                  "jobs; give %d or more that differ",
                  count, outcome->unit, count == 1 ? " is" : "s are", LEAST_CHECKED_OBSERVATIONS);
    if (count < LEAST_CHECKED_OBSERVATIONS && *far)
        notes_add(notes,
                  "the fit changes %s more than twofold, perhaps for a cause that lies elsewhere",
                  far);
    if (*bound)
        notes_add(notes,
                  "the fit drives %s to the end of the physical range; check --cluster and --set",
                  bound);
}

bool verdict_keeps_fit(const FitOutcome *outcome, GArray *values, Notes *notes)
{
    const FitCheck *check = &outcome->check;
    g_autofree char *moved = keys_where(values, has_moved);
    bool helps = outcome->error_after < outcome->error_before;
    if (*moved == '\0' || (helps && !(check->left_out_error >= check->start_error))) {
        note_doubts(outcome, values, notes);
        return true;
    }
    notes_add(notes,
              "the fit does not help: it takes the mean error of the %ss%s from %.1f%% to %.1f%%, "
              "so their constants are kept as they were",
              outcome->unit, helps ? " left out of it" : "",
              100 * (helps ? check->start_error : outcome->error_before),
              100 * (helps ? check->left_out_error : outcome->error_after));
    for (guint i = 0; i < values->len; i++) {
        FittedValue *value = &g_array_index(values, FittedValue, i);
        value->after = value->before;
        value->has_moved = value->is_at_bound = false;
    }
    return false;
}
