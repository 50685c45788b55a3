/*
 * Works a page in headless Chromium, with real pointer and key events. A browser takes a second or
 * more to start, so a test should do all that it can with one. Selectors are CSS, and hold no `.
 */
#pragma once

#include "page/devtools.h"

/* Opens a file of the scratch folder, once the page before has proved clean. */
void browser_visit(Browser *browser, const char *path);

/* Starts a browser on that file. Skips the test where there is no Chromium on the PATH. */
Browser *browser_open(const char *path);

/* Asserts that there was no script error, and no request but for the page itself. */
void browser_close(Browser *browser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Browser, browser_close)

/* The value of a script's expression. Texts last as long as the browser. */
const char *browser_evaluate(Browser *browser, const char *format, ...) G_GNUC_PRINTF(2, 3);
#define browser_number(...) g_ascii_strtod(browser_evaluate(__VA_ARGS__), NULL)

/* The visible text of all that match, joined by |. */
const char *browser_text(Browser *browser, const char *selector);
unsigned browser_count(Browser *browser, const char *selector);

/* `x` and `y` are shares of the element's width and height. */
void browser_hover(Browser *browser, const char *selector, double x, double y);
void browser_click(Browser *browser, const char *selector);
void browser_click_at(Browser *browser, const char *selector, double x, double y);
void browser_drag(Browser *browser, const char *selector, double from_x, double to_x);
/* With Ctrl held; below 0 is away from the user. */
void browser_turn_wheel(Browser *browser, const char *selector, double x, int pixels);

/* Replaces the text of a field. */
void browser_type(Browser *browser, const char *selector, const char *text);

/* Picks the option of a menu that has this text. */
void browser_choose(Browser *browser, const char *selector, const char *option);

/* From then on the browser is a phone's, with fingers for a mouse. */
enum { PHONE_WIDTH = 390 };
void browser_become_phone(Browser *browser);
void browser_tap(Browser *browser, const char *selector, double x, double y);
/* One finger stays at `x`, and another moves. */
void browser_pinch(Browser *browser, const char *selector, double x, double from_x, double to_x);

/* Opens a file as a notebook shows it: in a sandboxed frame, with no address of its own. Scripts
 * and selectors then go to that frame. */
void browser_visit_in_frame(Browser *browser, const char *path);

/* Gives the element the focus, and presses a key such as "ArrowRight", "Enter" or "+". */
void browser_press(Browser *browser, const char *selector, const char *key);

/* As the system's setting would. */
void browser_prefer_dark(Browser *browser, bool is_dark);
