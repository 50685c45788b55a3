#include "page/sweep_page.h"

#include <string.h>

#include "page/page.h"
#include "report/sweep_report.h"

/* A layout takes about 600 bytes, and as much again with its launch arguments. */
enum { RESULTS_BYTES = 1000000, FRONT_BYTES = 500000, SCENARIOS_BYTES = 2800000 };
enum { MOST_LAUNCHES = 50 };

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
static void trim_layout(json_object *layout, bool keeps_launch)
{
    json_object *flags = json_object_object_get(layout, "flags");
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_object_array_length(flags); i++)
        g_ptr_array_add(words,
                        g_strdup(json_object_get_string(json_object_array_get_idx(flags, i))));
    name_the_file(layout, words);
    g_autofree char *line = arguments_join(words);
    json_add_text(layout, "flags", line);

    static const char *const unused[] = {"step_ns", "order",   "scenario", "fits",
                                         "low_ns",  "high_ns", "varied",   NULL};
    const char *shown = launcher_names[LAUNCHER_MEGATRON];
    for (size_t i = LAUNCHER_COUNT; i-- > 0;) {
        g_autofree char *name = g_strconcat(launcher_names[i], "_arguments", NULL);
        shown = json_object_object_get(layout, name) ? launcher_names[i] : shown;
    }
    json_object_object_foreach(layout, key, value)
    {
        bool is_dropped = !value || g_strv_contains(unused, key);
        for (size_t i = 0; i < LAUNCHER_COUNT; i++)
            is_dropped |= g_str_has_prefix(key, launcher_names[i]) &&
                          !(keeps_launch && launcher_names[i] == shown);
        if (is_dropped)
            json_object_object_del(layout, key);
    }
}

static void trim_list(json_object *summary, const char *key, size_t most_bytes)
{
    json_object *list = json_object_object_get(summary, key);
    size_t count = 0;
    for (size_t bytes = 0; count < json_object_array_length(list) && bytes < most_bytes; count++) {
        json_object *layout = json_object_array_get_idx(list, count);
        trim_layout(layout, count < MOST_LAUNCHES);
        bytes += strlen(json_object_to_json_string_ext(layout, JSON_C_TO_STRING_PLAIN));
    }
    page_keep_first(summary, key, count);
}

static int compare_scores(const void *a, const void *b)
{
    double first =
        json_object_get_double(json_object_object_get(*(json_object *const *)a, "score"));
    double second =
        json_object_get_double(json_object_object_get(*(json_object *const *)b, "score"));
    return (first > second) - (first < second);
}

void sweep_page_write(FILE *out, const SweepOutcome *outcome, json_object *summary)
{
    if (outcome->baseline)
        trim_layout(json_object_object_get(summary, "baseline"), false);
    json_object_array_sort(json_object_object_get(summary, "scenarios"), compare_scores);
    trim_list(summary, "results", RESULTS_BYTES);
    trim_list(summary, "front", FRONT_BYTES);
    trim_list(summary, "scenarios", SCENARIOS_BYTES);
    g_autofree char *reason =
        outcome->ranking->top->len == 0 ? sweep_report_explain_none(outcome) : NULL;
    json_add_text(summary, "why_none", reason);
    page_write(out, "sweep", summary);
}
