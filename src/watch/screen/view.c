#include "watch/screen/view.h"

#include "watch/screen/panels.h"
#include "watch/screen/prose.h"

enum {
    ROOMY_ROWS = 9,  /* with fewer, a page gives up its words for its table */
    FRAMED_ROWS = 5, /* with fewer, the screen gives up its title and keys */
    MOST_GRAPH_ROWS = 8,
    MOST_WORD_ROWS =
        10 + PROSE_HANG_ROWS, /* that the title, the findings and the log's state take together */
};

/* Shows a table's headings, and as many of its rows as `room` allows from `*first` on, which it
 * keeps in range. Returns the next free row. */
static int show_table(Canvas *canvas, int row, int room, const Canvas *table, int *first)
{
    int rows = table->height - 1;
    int shown = CLAMP(room - 1, 0, rows);
    /* Where some are hidden, a row says so, if one can be spared. */
    bool has_tally = shown < rows && shown > 2;
    shown -= has_tally;
    *first = CLAMP(*first, 0, rows - shown);
    g_autoptr(Canvas) window = canvas_new(canvas->width, MIN(room, 1 + shown), canvas->has_unicode);
    canvas_paste(window, 0, table, 0);
    canvas_paste(window, 1, table, 1 + *first);
    canvas_paste(canvas, row, window, 0);
    row += window->height;
    if (has_tally)
        canvas_print(canvas, canvas_row(canvas, row++), TONE_FAINT, "  %d above, %d below", *first,
                     rows - shown - *first);
    return row;
}

static int draw_collectives(Canvas *canvas, int row, const Follower *follower, int *first)
{
    g_autoptr(Canvas) table = panel_collectives(follower->latencies, canvas);
    g_autoptr(Canvas) nowhere = canvas_new(0, 0, false);
    int room = canvas->height - row - prose_log_state(nowhere, 0, follower);
    return prose_log_state(canvas, show_table(canvas, row, room, table, first), follower);
}

static int draw_port_list(View *view, const Watch *watch, Canvas *canvas, int row, int room)
{
    int index = (int)view_selected_index(view, watch->monitor);
    g_autoptr(Canvas) table =
        panel_ports(watch, monitor_port(watch->monitor, (guint)index), canvas);
    /* The row under the last port has the totals, so the list goes one further where it can. */
    int shown = room > 3 ? room - 3 : room - 1;
    int *first = &view->scroll[PAGE_PORTS];
    *first = MIN(MAX(*first, index - shown + 1), index);
    return show_table(canvas, row, room, table, first);
}

static void draw_overview(View *view, const Watch *watch, Canvas *canvas)
{
    bool has_ports = watch->monitor->ports->len > 0;
    bool has_words = canvas->height >= ROOMY_ROWS || (!has_ports && !watch_shows_calls(watch));
    int row = has_words ? prose_findings(canvas, 0, watch) : 0;
    int room = canvas->height - row;
    if (watch_shows_calls(watch) && canvas->height >= ROOMY_ROWS)
        room -= MIN(room / 2, 3 + (int)watch->follower->latencies->rows->len);
    if (has_ports)
        row = draw_port_list(view, watch, canvas, row, room) + 1;
    int top = 0;
    if (watch_shows_calls(watch))
        row = 1 + draw_collectives(canvas, row, watch->follower,
                                   has_ports ? &top : &view->scroll[PAGE_COLLECTIVES]);
    if (prose_notes(canvas, row, watch->notes) > canvas->height && row < canvas->height)
        canvas_print(canvas, canvas_row(canvas, canvas->height - 1), TONE_FAINT, "%-*s",
                     canvas->width, "h shows all notes");
}

static void draw_detail(View *view, const Watch *watch, Canvas *canvas)
{
    const Port *port = monitor_port(watch->monitor, view_selected_index(view, watch->monitor));
    g_autoptr(Canvas) counters = panel_counters(port, canvas);
    int graph_rows = MAX(canvas->height / 7, (canvas->height - counters->height - 5) / 2);
    g_autoptr(Canvas) history =
        panel_history(watch, port, MIN(graph_rows, MOST_GRAPH_ROWS), canvas);
    int row = canvas->height >= ROOMY_ROWS;
    canvas_paste(canvas, row, history, 0);
    row += history->height;
    show_table(canvas, row, canvas->height - row, counters, &view->scroll[PAGE_DETAIL]);
}

static void draw_help(View *view, const Watch *watch, Canvas *canvas)
{
    g_autoptr(Canvas) ruler = canvas_new(canvas->width, 0, canvas->has_unicode);
    int rows = prose_help(ruler, 0, watch);
    int *first = &view->scroll[PAGE_HELP];
    *first = CLAMP(*first, 0, MAX(rows - canvas->height, 0));
    prose_help(canvas, -*first, watch);
}

static void draw_page(View *view, const Watch *watch, Canvas *canvas)
{
    switch (view->page) {
    case PAGE_PORTS:
        draw_overview(view, watch, canvas);
        break;
    case PAGE_DETAIL:
        draw_detail(view, watch, canvas);
        break;
    case PAGE_COLLECTIVES:
        draw_collectives(canvas, 0, watch->follower, &view->scroll[PAGE_COLLECTIVES]);
        break;
    case PAGE_HELP:
    case PAGE_COUNT:
        draw_help(view, watch, canvas);
        break;
    }
}

void view_draw(View *view, const Watch *watch, Canvas *canvas)
{
    if (view->page == PAGE_DETAIL && watch->monitor->ports->len == 0)
        view->page = PAGE_PORTS;
    int frame_rows = canvas->height >= FRAMED_ROWS;
    g_autoptr(Canvas) page =
        canvas_new(canvas->width, canvas->height - 2 * frame_rows, canvas->has_unicode);
    view->page_rows = page->height / 2;
    draw_page(view, watch, page);
    canvas_paste(canvas, frame_rows, page, 0);
    if (frame_rows > 0) {
        prose_title(canvas, 0, watch);
        prose_keys(canvas, canvas->height - 1, watch, view->page);
    }
}

char *view_text(const Watch *watch, int width, bool has_unicode)
{
    g_autoptr(Canvas) ruler = canvas_new(width, 0, has_unicode);
    g_autoptr(Canvas) ports = panel_ports(watch, NULL, ruler);
    int collective_rows = watch->follower ? 1 + (int)watch->follower->latencies->rows->len : 0;
    g_autoptr(Canvas) canvas =
        canvas_new(width, MOST_WORD_ROWS + ports->height + collective_rows, has_unicode);
    int row = prose_findings(canvas, prose_title(canvas, 0, watch), watch);
    int top = 0;
    if (watch->monitor->ports->len > 0)
        row = show_table(canvas, row, ports->height, ports, &top) + 1;
    if (watch_shows_calls(watch))
        draw_collectives(canvas, row, watch->follower, &top);
    return canvas_text(canvas);
}
