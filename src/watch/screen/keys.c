#include "watch/screen/view.h"

#define ESCAPE '\033'
#define FAR_ROWS 1000000

enum { USUAL_AVERAGE = 5 };

static const double interval_steps_s[] = {0.2, 0.5, 1, 2, 5, 10};
static const double average_steps[] = {1, 2, 3, 5, 10, 20, 30, 60, 120, WATCH_LONGEST_AVERAGE};

void view_clear(View *view)
{
    g_clear_pointer(&view->selected, g_free);
}

guint view_selected_index(const View *view, const Monitor *monitor)
{
    for (guint i = 0; i < monitor->ports->len; i++)
        if (g_strcmp0(monitor_port(monitor, i)->label, view->selected) == 0)
            return i;
    return 0;
}

static void select_port(View *view, const Monitor *monitor, int rows)
{
    if (monitor->ports->len == 0)
        return;
    int index = (int)view_selected_index(view, monitor) + rows;
    index = CLAMP(index, 0, (int)monitor->ports->len - 1);
    g_free(view->selected);
    view->selected = g_strdup(monitor_port(monitor, (guint)index)->label);
}

/* How many rows a key moves by; 0 for any other key. */
static int rows_moved(const View *view, int key)
{
    int page_rows = MAX(view->page_rows, 1);
    const int moves[][3] = {
        {PRESS_UP, 'k', -1},
        {PRESS_DOWN, 'j', 1},
        {PRESS_PAGE_UP, 'b', -page_rows},
        {PRESS_PAGE_DOWN, ' ', page_rows},
        {PRESS_HOME, 'g', -FAR_ROWS},
        {PRESS_END, 'G', FAR_ROWS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        if (key == moves[i][0] || key == moves[i][1])
            return moves[i][2];
    return 0;
}

/* The nearest step above `value`, or below it; `value` itself where there is none. */
static double next_step(const double *steps, size_t count, double value, bool goes_up)
{
    for (size_t i = 0; i < count; i++) {
        double step = steps[goes_up ? i : count - 1 - i];
        if (goes_up ? step > value : step < value)
            return step;
    }
    return value;
}

static void change_setting(View *view, Watch *watch, int key)
{
    if (key == '<' || key == '>')
        watch->interval_s = next_step(interval_steps_s, G_N_ELEMENTS(interval_steps_s),
                                      watch->interval_s, key == '>');
    if (key == '+' || key == '=' || key == '-')
        watch->average = (uint32_t)next_step(average_steps, G_N_ELEMENTS(average_steps),
                                             watch->average, key != '-');
    if (key == 'a' && watch->average > 1) {
        view->last_average = watch->average;
        watch->average = 1;
    } else if (key == 'a') {
        watch->average = view->last_average > 1 ? view->last_average : USUAL_AVERAGE;
    }
    Expectation *expectation = watch->expectation;
    if (key == 's' && expectation)
        expectation->stage = (expectation->stage + 1) % expectation->stage_count;
}

static void change_page(View *view, const Watch *watch, int key)
{
    bool is_help_key = key == 'h' || key == '?';
    if (view->page == PAGE_HELP) {
        if (is_help_key || key == ESCAPE || key == '\n')
            view->page = view->page_under_help;
    } else if (is_help_key) {
        view->page_under_help = view->page;
        view->page = PAGE_HELP;
    } else if (key == ESCAPE) {
        view->page = PAGE_PORTS;
    } else if (key == '\n' && watch->monitor->ports->len > 0) {
        view->page = view->page == PAGE_PORTS ? PAGE_DETAIL : PAGE_PORTS;
        select_port(view, watch->monitor, 0);
    } else if (key == '\t' && watch->follower) {
        view->page = view->page == PAGE_COLLECTIVES ? PAGE_PORTS : PAGE_COLLECTIVES;
    }
}

bool view_press(View *view, Watch *watch, int key)
{
    int rows = rows_moved(view, key);
    Page page = view->page;
    if (page == PAGE_PORTS && watch->monitor->ports->len == 0)
        page = PAGE_COLLECTIVES;
    if (page == PAGE_PORTS && rows != 0)
        select_port(view, watch->monitor, rows);
    else
        view->scroll[page] = CLAMP(view->scroll[page] + rows, 0, FAR_ROWS);
    if (page == PAGE_DETAIL && (key == PRESS_LEFT || key == PRESS_RIGHT))
        select_port(view, watch->monitor, key == PRESS_LEFT ? -1 : 1);
    change_setting(view, watch, key);
    change_page(view, watch, key);
    return key != 'q' && key != 'Q';
}
