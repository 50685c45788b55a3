/* The terminal as a full screen, through ncurses. There is one at most. */
#pragma once

#include "watch/screen/canvas.h"

typedef struct Terminal Terminal;

enum { PRESS_NOTHING = -1 };

/* Whether the locale can show bars. */
bool watch_terminal_has_unicode(void);

/* The columns of standard output; 0 where it is no terminal. */
int watch_terminal_width(void);

/* NULL where standard output is no terminal, or one that cannot move its cursor. The caller must
 * already handle SIGINT, SIGTERM, SIGTSTP and SIGWINCH, or ncurses would. */
Terminal *watch_terminal_open(void);

/* Leaves the terminal as it was found. A crash does that too. */
void watch_terminal_close(Terminal *terminal);

/* Likewise, until the next paint. */
void watch_terminal_suspend(Terminal *terminal);

/* What keys come from; -1 where there is no keyboard. */
int watch_terminal_key_fd(const Terminal *terminal);

/* As view_press() takes it, or PRESS_NOTHING. It never waits. */
int watch_terminal_key(Terminal *terminal);

bool watch_terminal_has_hung_up(const Terminal *terminal);

/* An empty canvas of the size that the terminal has now. */
Canvas *watch_terminal_canvas(Terminal *terminal);

void watch_terminal_paint(Terminal *terminal, const Canvas *canvas);
