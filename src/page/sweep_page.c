#include "page/sweep_page.h"

#include "page/page.h"
#include "report/sweep_report.h"

enum { MOST_RESULTS = 1000, MOST_OF_FRONT = 500, MOST_SCENARIOS = 4096, MOST_LAUNCHES = 50 };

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

    static const char *const unused[] = {"step_ns", "order", "scenario", "fits", NULL};
    json_object_object_foreach(layout, key, value)
    {
        if (!value || g_strv_contains(unused, key) ||
            (!keeps_launch && g_str_has_prefix(key, "megatron_")))
            json_object_object_del(layout, key);
    }
}

static void trim_list(json_object *summary, const char *key, size_t count)
{
    page_keep_first(summary, key, count);
    json_object *list = json_object_object_get(summary, key);
    for (size_t i = 0; i < json_object_array_length(list); i++)
        trim_layout(json_object_array_get_idx(list, i), i < MOST_LAUNCHES);
}

void sweep_page_write(FILE *out, const SweepOutcome *outcome, json_object *summary)
{
    trim_list(summary, "results", MOST_RESULTS);
    trim_list(summary, "front", MOST_OF_FRONT);
    trim_list(summary, "scenarios", MOST_SCENARIOS);
    g_autofree char *reason =
        outcome->ranking->top->len == 0 ? sweep_report_explain_none(outcome) : NULL;
    json_add_text(summary, "why_none", reason);
    page_write(out, "sweep", summary);
}
