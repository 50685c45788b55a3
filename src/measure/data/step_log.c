#include "measure/data/step_log.h"

#include <inttypes.h>

#include "base/order.h"
#include "measure/data/log_text.h"

StepLog *step_log_new(const char *source)
{
    StepLog *log = g_new(StepLog, 1);
    *log = (StepLog){stated_job_new(source), figures_new(), figures_new(), figures_new()};
    return log;
}

void step_log_free(StepLog *log)
{
    stated_job_free(log->job);
    g_array_unref(log->steps_us);
    g_array_unref(log->tokens_per_s);
    g_array_unref(log->busy_us);
    g_free(log);
}

void step_log_set_count(StepLog *log, const char *key, uint64_t count, uint64_t line)
{
    g_autofree char *text = g_strdup_printf("%" PRIu64, count);
    ini_set(log->job->values, key, text, line);
}

bool step_log_died_early(const StepLog *log)
{
    static const char *const telling[] = {"model", "layers", "global-batch", "micro-batch", "tp"};
    bool tells_job = false;
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++)
        tells_job |= stated_job_text(log->job, telling[i]) != NULL;
    return tells_job && !step_log_is_timed(log);
}

void step_log_describe(StepLog *log, void (*describe)(Translation *), Settings *settings,
                       Notes *notes)
{
    Translation from = {settings, log->job, notes};
    describe(&from);
    if (!from.error)
        return;
    notes_add(notes, "%s. The log's job is not used", from.error->message);
    g_error_free(from.error);
    stated_job_free(log->job);
    log->job = stated_job_new(settings->source);
}

Spread step_log_spread(const StepLog *log, double tokens_per_gpu)
{
    if (log->steps_us->len > 0 || tokens_per_gpu <= 0)
        return spread_of(log->steps_us);
    g_autoptr(GArray) steps_us = figures_new();
    for (guint i = 0; i < log->tokens_per_s->len; i++) {
        double step_s = tokens_per_gpu / g_array_index(log->tokens_per_s, double, i);
        g_array_append_vals(steps_us, &(double){step_s * US_PER_S}, 1);
    }
    return spread_of(steps_us);
}

/* Whether `whole` says all that `part` says. */
static bool describes(const StepLog *whole, const StepLog *part)
{
    if (whole->run > 0 && part->run > 0 && whole->run != part->run)
        return false;
    for (guint i = 0; i < part->job->values->entries->len; i++) {
        const IniEntry *entry = &g_array_index(part->job->values->entries, IniEntry, i);
        const IniEntry *same = ini_find(whole->job->values, entry->key);
        if (stated_job_shown(part->job, entry->key) != SHOWN_NOT &&
            (!same || !g_str_equal(same->value, entry->value)))
            return false;
    }
    return true;
}

static void append_figures(GArray *to, const GArray *from)
{
    g_array_append_vals(to, from->data, from->len);
}

static void absorb(StepLog *log, const StepLog *other, Notes *notes)
{
    if (step_log_is_timed(log) && step_log_is_timed(other) && !log->is_indirect &&
        !g_str_equal(log->job->values->source, other->job->values->source))
        notes_add(notes,
                  "%s and others show no difference in their jobs, so their steps are pooled",
                  log->job->values->source);
    if (!step_log_is_timed(log))
        log->is_indirect = other->is_indirect;
    append_figures(log->steps_us, other->steps_us);
    append_figures(log->tokens_per_s, other->tokens_per_s);
    append_figures(log->busy_us, other->busy_us);
    if (other->memory_bytes > log->memory_bytes) {
        log->memory_bytes = other->memory_bytes;
        log->is_memory_allocated = other->is_memory_allocated;
    }
}

static int compare_detail(const void *a, const void *b)
{
    guint first = (*(const StepLog *const *)a)->job->values->entries->len;
    guint second = (*(const StepLog *const *)b)->job->values->entries->len;
    return ORDER(second, first);
}

static void prefer_training_logs(GPtrArray *logs)
{
    bool has_training_log = false;
    for (guint i = 0; i < logs->len; i++) {
        const StepLog *log = logs->pdata[i];
        has_training_log |= !log->is_indirect && step_log_is_timed(log);
    }
    for (guint i = 0; has_training_log && i < logs->len; i++) {
        StepLog *log = logs->pdata[i];
        if (log->is_indirect)
            g_array_set_size(log->steps_us, 0);
    }
}

/* The only one of the first `count` logs that describes that one; NULL for none or several. */
static StepLog *find_owner(const GPtrArray *logs, guint count, const StepLog *log)
{
    StepLog *owner = NULL;
    unsigned found = 0;
    for (guint i = 0; i < count; i++) {
        StepLog *other = logs->pdata[i];
        if (!describes(other, log))
            continue;
        if (other->job->values->entries->len == log->job->values->entries->len)
            return other;
        owner = other;
        found++;
    }
    return found == 1 ? owner : NULL;
}

void step_logs_pool(GPtrArray *logs, Notes *notes)
{
    prefer_training_logs(logs);
    g_ptr_array_sort(logs, compare_detail);
    for (guint i = 0; i < logs->len;) {
        StepLog *owner = find_owner(logs, i, logs->pdata[i]);
        if (owner) {
            absorb(owner, logs->pdata[i], notes);
            g_ptr_array_remove_index(logs, i);
        } else {
            i++;
        }
    }
    /* A job that never got going has nothing to set beside the others. */
    for (guint i = logs->len; i-- > 0 && logs->len > 1;) {
        const StepLog *log = logs->pdata[i];
        if (step_log_is_timed(log))
            continue;
        if (!log->is_indirect)
            notes_add(notes,
                      "%s: a job with no step after warm-up is left out; its log alone gives its "
                      "prediction",
                      log->job->values->source);
        g_ptr_array_remove_index(logs, i);
    }
}
