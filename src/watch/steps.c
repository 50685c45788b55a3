#include "watch/steps.h"

#include "base/units.h"
#include "measure/compare/logged_job.h"

enum { REST_PER_READING = 9 };

/* The files of a job's nodes are pooled. Where jobs differ, the most detailed comes first. */
static Measurements *read_latest_runs(const Follower *follower, Notes *notes)
{
    Measurements *measurements = follower_measure(follower, notes);
    step_logs_pool(measurements->steps, NULL);
    if (measurements->steps->len > 1)
        notes_add(notes, "the logs are of several jobs, and the steps shown are those of %s",
                  ((const StepLog *)measurements->steps->pdata[0])->job->values->source);
    measurements->subject = SUBJECT_STEP;
    return measurements;
}

static char *describe_job(const Measurements *measurements)
{
    const GArray *entries = ((const StepLog *)measurements->steps->pdata[0])->job->values->entries;
    GString *text = g_string_new(measurements->gpu);
    for (guint i = 0; i < entries->len; i++) {
        const IniEntry *entry = &g_array_index(entries, IniEntry, i);
        g_string_append_printf(text, "\n%s=%s", entry->key, entry->value);
    }
    return g_string_free(text, FALSE);
}

static void append_last(GArray *to, const GArray *from, guint count)
{
    for (guint i = from->len - MIN(count, from->len); i < from->len; i++)
        g_array_append_vals(to, &g_array_index(from, double, i), 1);
}

static double median_of_last_us(const StepLog *log, guint count, const JobOutcome *outcome)
{
    g_autoptr(StepLog) last = step_log_new(log->job->values->source);
    append_last(last->steps_us, log->steps_us, count);
    append_last(last->tokens_per_s, log->tokens_per_s, count);
    return logged_job_steps(last, outcome ? outcome->plan : NULL).median;
}

static void take_log(Steps *steps, Measurements *measurements, Notes *reading_notes)
{
    g_autofree char *job = describe_job(measurements);
    bool is_new_job = g_strcmp0(job, steps->job) != 0;
    if (is_new_job) {
        g_free(steps->job);
        steps->job = g_steal_pointer(&job);
        g_clear_pointer(&steps->job_notes, notes_free);
        steps->job_notes = notes_new();
        notes_add_all(steps->job_notes, reading_notes);
        steps->outcome = steps->predict(steps->data, measurements, steps->job_notes);
        steps->predicted_us =
            steps->outcome ? (double)steps->outcome->result->step_ns / NS_PER_US : 0;
    }
    const StepLog *log = measurements->steps->pdata[0];
    uint32_t count = log->steps_us->len > 0 ? log->steps_us->len : log->tokens_per_s->len;
    steps->has_changed = is_new_job || count != steps->count;
    steps->has_log = true;
    steps->count = count;
    steps->median_us = median_of_last_us(log, STEPS_RECENT, steps->outcome);
    steps->latest_us = median_of_last_us(log, 1, steps->outcome);
}

void steps_update(Steps *steps, const Follower *follower, Notes *notes)
{
    steps->has_changed = false;
    int64_t start_us = g_get_monotonic_time();
    if (steps->lines_read == follower->other_count || start_us < steps->next_reading_us)
        return;
    steps->lines_read = follower->other_count;
    g_autoptr(Notes) reading_notes = notes_new();
    g_autoptr(Measurements) measurements = read_latest_runs(follower, reading_notes);
    int64_t end_us = g_get_monotonic_time();
    steps->next_reading_us = end_us + REST_PER_READING * (end_us - start_us);
    if (measurements->steps->len == 0)
        return;
    take_log(steps, measurements, reading_notes);
    if (steps->count > 0)
        notes_add_all(notes, steps->job_notes);
}

void steps_clear(Steps *steps)
{
    g_free(steps->job);
    g_clear_pointer(&steps->job_notes, notes_free);
}
