#include "page/sweep_page.h"

#include <string.h>

#include "base/order.h"
#include "page/page.h"
#include "report/sweep_report.h"

/* A layout takes about 600 bytes, and half as much again with launch arguments. The jobs' own lists
 * get what their best layouts leave. */
enum { RESULTS_BYTES = 1000000, FRONT_BYTES = 500000, JOBS_BYTES = 2800000 };
enum { LAYOUT_BYTES = 600, LEAST_JOB_BYTES = 50000 };

/* Layouts share most of their launch arguments, so each flag with its value is stored once. */
typedef struct {
    json_object *list;
    GHashTable *indices; /* of guint, by text */
    size_t bytes;
} Phrases;

static guint phrase_index(Phrases *phrases, const char *text)
{
    const guint *found = g_hash_table_lookup(phrases->indices, text);
    if (found)
        return *found;
    guint index = g_hash_table_size(phrases->indices);
    g_hash_table_insert(phrases->indices, g_strdup(text), g_memdup2(&index, sizeof index));
    json_object_array_add(phrases->list, json_new_text(text));
    phrases->bytes += strlen(text);
    return index;
}

/* The phrases that give `arguments` when " --" joins them. */
static json_object *new_phrase_list(Phrases *phrases, const char *arguments)
{
    json_object *list = json_object_new_array();
    g_auto(GStrv) pieces = g_strsplit(arguments, " --", -1);
    for (char **piece = pieces; *piece; piece++)
        json_object_array_add(list, json_object_new_uint64(phrase_index(phrases, *piece)));
    return list;
}

/* A sweep's only file is among neither its flags nor a layout's. */
static void name_the_file(json_object *layout, GPtrArray *words)
{
    const char *path = json_object_get_string(json_object_object_get(layout, "workload"));
    char *argument = path ? g_strconcat(path[0] == '-' ? "./" : "", path, NULL) : NULL;
    if (argument && (words->len == 0 || !g_str_equal(words->pdata[0], argument)))
        g_ptr_array_insert(words, 0, argument);
    else
        g_free(argument);
}

/* A layout's flags become one line for a shell, and what the page does not show goes. */
static void trim_layout(json_object *layout, Phrases *phrases)
{
    json_object *flags = json_object_object_get(layout, "flags");
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_object_array_length(flags); i++)
        g_ptr_array_add(words,
                        g_strdup(json_object_get_string(json_object_array_get_idx(flags, i))));
    name_the_file(layout, words);
    g_autofree char *line = arguments_join(words);
    json_add_text(layout, "flags", line);

    static const char *const unused[] = {"step_ns", "order",        "fits",   "low_ns",
                                         "high_ns", "range_caveat", "varied", NULL};
    const char *shown = launcher_names[LAUNCHER_MEGATRON];
    for (size_t i = LAUNCHER_COUNT; i-- > 0;) {
        g_autofree char *name = g_strconcat(launcher_names[i], "_arguments", NULL);
        shown = json_object_object_get(layout, name) ? launcher_names[i] : shown;
    }
    json_object_object_foreach(layout, key, value)
    {
        bool is_dropped = !value || g_strv_contains(unused, key);
        for (size_t i = 0; i < LAUNCHER_COUNT; i++)
            is_dropped |= g_str_has_prefix(key, launcher_names[i]) && launcher_names[i] != shown;
        if (is_dropped)
            json_object_object_del(layout, key);
    }
    g_autofree char *name = g_strconcat(shown, "_arguments", NULL);
    const char *arguments = json_object_get_string(json_object_object_get(layout, name));
    if (arguments)
        json_object_object_add(layout, name, new_phrase_list(phrases, arguments));
}

/* Returns the bytes that the list takes. */
static size_t trim_list(json_object *parent, const char *key, size_t most_bytes, Phrases *phrases)
{
    json_object *list = json_object_object_get(parent, key);
    size_t count = 0;
    size_t bytes = 0;
    for (; count < json_object_array_length(list) && bytes < most_bytes; count++) {
        json_object *layout = json_object_array_get_idx(list, count);
        size_t phrase_bytes = phrases->bytes;
        trim_layout(layout, phrases);
        bytes += strlen(json_object_to_json_string_ext(layout, JSON_C_TO_STRING_PLAIN)) +
                 phrases->bytes - phrase_bytes;
    }
    page_keep_first(parent, key, count);
    return bytes;
}

static size_t trim_job_list(json_object *job, const char *key, const GPtrArray *whole,
                            size_t most_bytes, Phrases *phrases)
{
    size_t bytes = trim_list(job, key, most_bytes, phrases);
    g_autofree char *count_key = g_strconcat(key, "_left_out", NULL);
    json_add_count(job, count_key,
                   whole->len - json_object_array_length(json_object_object_get(job, key)));
    return bytes;
}

/* `jobs`: the ranking and the front of each of `scenarios`, for as many as there is room. */
static void add_jobs(json_object *summary, const SweepOutcome *outcome, size_t most_bytes,
                     Phrases *phrases)
{
    json_object *bests = json_object_object_get(summary, "scenarios");
    json_object *jobs = json_add_array(summary, "jobs");
    size_t count = json_object_array_length(bests);
    /* A workload file has one layout. */
    if (count < 2 || outcome->jobs->len == 0 || !entry_is_model(outcome->ranking->top->pdata[0]))
        return;
    size_t list_bytes = MAX(most_bytes / count, LEAST_JOB_BYTES) / 2 - LAYOUT_BYTES;
    for (size_t i = 0, bytes = 0; i < count && bytes + 2 * list_bytes < most_bytes; i++) {
        uint32_t index = (uint32_t)json_object_get_uint64(
            json_object_object_get(json_object_array_get_idx(bests, i), "scenario"));
        const Shortlists *own = ranking_lists_of(outcome->ranking, index);
        json_object *job = json_append_object(jobs);
        sweep_report_add_job_lists(job, outcome, index, (guint)(list_bytes / LAYOUT_BYTES));
        if (json_object_object_get(job, "baseline"))
            trim_layout(json_object_object_get(job, "baseline"), phrases);
        bytes += LAYOUT_BYTES + trim_job_list(job, "results", own->top, list_bytes, phrases) +
                 trim_job_list(job, "front", own->front, list_bytes, phrases);
    }
}

static int compare_scores(const void *a, const void *b)
{
    double first =
        json_object_get_double(json_object_object_get(*(json_object *const *)a, "score"));
    double second =
        json_object_get_double(json_object_object_get(*(json_object *const *)b, "score"));
    return ORDER(first, second);
}

void sweep_page_write(FILE *out, const SweepOutcome *outcome, json_object *summary)
{
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Phrases phrases = {json_add_array(summary, "phrases"), indices};
    if (outcome->baseline)
        trim_layout(json_object_object_get(summary, "baseline"), &phrases);
    json_object_array_sort(json_object_object_get(summary, "scenarios"), compare_scores);
    trim_list(summary, "results", RESULTS_BYTES, &phrases);
    trim_list(summary, "front", FRONT_BYTES, &phrases);
    size_t bytes = trim_list(summary, "scenarios", JOBS_BYTES, &phrases);
    add_jobs(summary, outcome, JOBS_BYTES - MIN(bytes, JOBS_BYTES), &phrases);
    const GPtrArray *top = outcome->ranking->top;
    const Entry *best = top->len > 0 ? top->pdata[0] : NULL;
    g_autofree char *reason = best ? NULL : sweep_report_explain_none(outcome);
    json_add_text(summary, "why_none", reason);
    json_add_text(summary, "range_caveat", best ? best->range_caveat : NULL);
    page_write(out, "sweep", summary);
}
