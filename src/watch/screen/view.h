/* What the screen shows, and what the keys do to it. It knows nothing of a terminal. */
#pragma once

#include "watch/screen/canvas.h"
#include "watch/screen/page.h"
#include "watch/watch.h"

/* A key is one of these, or its ASCII character. */
enum {
    PRESS_UP = 128,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
};

/* Starts zeroed. */
typedef struct {
    Page page;
    Page page_under_help;
    char *selected;         /* the port's label, so that it stays selected as others come and go */
    int scroll[PAGE_COUNT]; /* drawing keeps these in range */
    int page_rows;
    uint32_t last_average; /* what the key for it switches back to */
} View;

void view_clear(View *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)

/* The selected port, or the first where that is no longer listed. There must be a port. */
guint view_selected_index(const View *view, const Monitor *monitor);

/* It may change the interval, the average and the stage. False where the key means to quit. */
bool view_press(View *view, Watch *watch, int key);

void view_draw(View *view, const Watch *watch, Canvas *canvas);

/* Every port and collective as plain text, which the caller frees. */
char *view_text(const Watch *watch, int width, bool has_unicode);
