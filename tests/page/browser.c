#include "page/browser.h"

#include "support/program.h"

enum { CTRL_KEY = 2 };

const char *browser_evaluate(Browser *browser, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *expression = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(json_object) quoted = json_new_text(expression);
    g_autofree char *context = browser->frame_context
                                   ? g_strdup_printf(", 'contextId': %d", browser->frame_context)
                                   : NULL;
    json_object *outcome =
        devtools_call(browser, "Runtime.evaluate",
                      "{'expression': %s, 'returnByValue': true, 'awaitPromise': true%s}",
                      json_object_to_json_string(quoted), context ? context : "");
    cr_assert(!json_object_object_get(outcome, "exceptionDetails"), "%s: %s", expression,
              json_text(outcome, "/result"));
    return json_text(outcome, "/result/value");
}

/* What an event has put off to the next frame is done after this. */
static void settle(Browser *browser)
{
    browser_evaluate(browser, "new Promise((done) => requestAnimationFrame("
                              "() => requestAnimationFrame(() => done(true))))");
}

static void expect_clean(Browser *browser)
{
    if (!browser->url)
        return;
    settle(browser);
    expect_text(browser->errors->str, "");
    expect_text(g_strchomp(browser->requests->str), browser->url);
    g_string_truncate(browser->requests, 0);
    /* A figure that a script failed to work out. */
    expect_text(browser_evaluate(browser,
                                 "String(document.querySelector('main')?.innerHTML"
                                 ".match(/.{0,60}(NaN|undefined|Infinity|\\[object)/) ?? null)"),
                "null");
}

void browser_visit(Browser *browser, const char *path)
{
    expect_clean(browser);
    browser->frame_context = 0;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_free(browser->url);
    browser->url = g_filename_to_uri(absolute, NULL, NULL);
    devtools_call(browser, "Page.navigate", "{\"url\": \"%s\"}", browser->url);
    browser_evaluate(browser, "new Promise((done) => document.readyState === 'complete'"
                              " ? done(true) : addEventListener('load', () => done(true)))");
    expect_text(browser_evaluate(browser, "location.href"), browser->url);
    settle(browser);
    expect_text(browser->errors->str, "");
}

void browser_visit_in_frame(Browser *browser, const char *path)
{
    g_autofree char *page = read_text(path);
    g_autofree char *escaped = g_markup_escape_text(page, -1);
    g_autofree char *notebook =
        g_strdup_printf("<!DOCTYPE html><meta charset=utf-8><body style='margin: 0'>"
                        "<iframe sandbox='allow-scripts' width=900 height=600 style='border: 0' "
                        "srcdoc=\"%s\"></iframe>",
                        escaped);
    scratch_write("notebook.html", notebook);
    browser_visit(browser, "notebook.html");
    json_object *tree = devtools_call(browser, "Page.getFrameTree", "{}");
    json_object *world = devtools_call(browser, "Page.createIsolatedWorld", "{'frameId': '%s'}",
                                       json_text(tree, "/frameTree/childFrames/0/frame/id"));
    browser->frame_context = (int)json_number(world, "/executionContextId");
    expect_text(browser_evaluate(browser, "location.href + ' ' + origin"), "about:srcdoc null");
}

Browser *browser_open(const char *path)
{
    Browser *browser = devtools_start();
    browser_visit(browser, path);
    return browser;
}

void browser_close(Browser *browser)
{
    expect_clean(browser);
    devtools_stop(browser);
}

const char *browser_text(Browser *browser, const char *selector)
{
    return browser_evaluate(
        browser,
        "[...document.querySelectorAll(`%s`)].filter((n) => n.checkVisibility())"
        ".map((n) => n.innerText ?? n.textContent).join('|')",
        selector);
}

unsigned browser_count(Browser *browser, const char *selector)
{
    return (unsigned)browser_number(browser, "document.querySelectorAll(`%s`).length", selector);
}

/* Scrolls to the element, and gives a point of it as members of an event. */
static const char *place_of(Browser *browser, const char *selector, double x, double y)
{
    const char *place = browser_evaluate(
        browser,
        "{ const node = document.querySelector(`%s`);"
        "  node.scrollIntoView({block: 'center'});"
        "  const box = node.getBoundingClientRect();"
        "  `'x': ${box.left + %f * box.width}, 'y': ${box.top + %f * box.height}` }",
        selector, x, y);
    settle(browser);
    return place;
}

static void point(Browser *browser, const char *selector, double x, double y, const char *type,
                  const char *details)
{
    const char *place = place_of(browser, selector, x, y);
    devtools_call(browser, "Input.dispatchMouseEvent", "{'type': '%s', %s, %s}", type, place,
                  details);
    settle(browser);
}

void browser_hover(Browser *browser, const char *selector, double x, double y)
{
    point(browser, selector, x, y, "mouseMoved", "'button': 'none'");
}

void browser_drag(Browser *browser, const char *selector, double from_x, double to_x)
{
    point(browser, selector, from_x, 0.5, "mousePressed", "'button': 'left', 'clickCount': 1");
    point(browser, selector, to_x, 0.5, "mouseMoved", "'button': 'left', 'buttons': 1");
    point(browser, selector, to_x, 0.5, "mouseReleased", "'button': 'left', 'clickCount': 1");
}

void browser_click(Browser *browser, const char *selector)
{
    browser_click_at(browser, selector, 0.5, 0.5);
}

void browser_click_at(Browser *browser, const char *selector, double x, double y)
{
    point(browser, selector, x, y, "mousePressed", "'button': 'left', 'clickCount': 1");
    point(browser, selector, x, y, "mouseReleased", "'button': 'left', 'clickCount': 1");
}

void browser_turn_wheel(Browser *browser, const char *selector, double x, int pixels)
{
    g_autofree char *details =
        g_strdup_printf("'deltaX': 0, 'deltaY': %d, 'modifiers': %d", pixels, CTRL_KEY);
    point(browser, selector, x, 0.5, "mouseWheel", details);
}

void browser_press(Browser *browser, const char *selector, const char *key)
{
    expect_text(browser_evaluate(browser,
                                 "{ const node = document.querySelector(`%s`); node.focus();"
                                 "  node === document.activeElement }",
                                 selector),
                "true");
    /* Buttons and menus go by these, not by the key's name. */
    const char *native = g_str_equal(key, "Enter")       ? "'text': '\\r'"
                         : g_str_equal(key, "ArrowDown") ? "'windowsVirtualKeyCode': 40"
                                                         : "'text': ''";
    devtools_call(browser, "Input.dispatchKeyEvent", "{'type': 'keyDown', 'key': '%s', %s}", key,
                  native);
    devtools_call(browser, "Input.dispatchKeyEvent", "{'type': 'keyUp', 'key': '%s'}", key);
    settle(browser);
}

void browser_type(Browser *browser, const char *selector, const char *text)
{
    browser_evaluate(browser,
                     "{ const node = document.querySelector(`%s`); node.focus(); node.select();"
                     "  true }",
                     selector);
    devtools_call(browser, "Input.insertText", "{'text': '%s'}", text);
}

/* A menu's list is no part of the page, and takes no events from here. */
void browser_choose(Browser *browser, const char *selector, const char *option)
{
    expect_text(browser_evaluate(browser,
                                 "{ const node = document.querySelector(`%s`); node.value = `%s`;"
                                 "  node.dispatchEvent(new Event('change')); node.value }",
                                 selector, option),
                option);
    settle(browser);
}

void browser_become_phone(Browser *browser)
{
    devtools_call(browser, "Emulation.setDeviceMetricsOverride",
                  "{'width': %d, 'height': 800, 'deviceScaleFactor': 1, 'mobile': true}",
                  PHONE_WIDTH);
    devtools_call(browser, "Emulation.setTouchEmulationEnabled",
                  "{'enabled': true, 'maxTouchPoints': 2}");
    settle(browser);
}

static void lift_fingers(Browser *browser)
{
    devtools_call(browser, "Input.dispatchTouchEvent", "{'type': 'touchEnd', 'touchPoints': []}");
    settle(browser);
}

void browser_tap(Browser *browser, const char *selector, double x, double y)
{
    devtools_call(browser, "Input.dispatchTouchEvent",
                  "{'type': 'touchStart', 'touchPoints': [{%s}]}",
                  place_of(browser, selector, x, y));
    lift_fingers(browser);
}

void browser_pinch(Browser *browser, const char *selector, double x, double from_x, double to_x)
{
    const char *still = place_of(browser, selector, x, 0.5);
    const char *const places[] = {place_of(browser, selector, from_x, 0.5),
                                  place_of(browser, selector, to_x, 0.5)};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        devtools_call(browser, "Input.dispatchTouchEvent",
                      "{'type': '%s', 'touchPoints': [{'id': 0, %s}, {'id': 1, %s}]}",
                      i == 0 ? "touchStart" : "touchMove", still, places[i]);
    lift_fingers(browser);
}

void browser_prefer_dark(Browser *browser, bool is_dark)
{
    devtools_call(browser, "Emulation.setEmulatedMedia",
                  "{'features': [{'name': 'prefers-color-scheme', 'value': '%s'}]}",
                  is_dark ? "dark" : "light");
    settle(browser);
}
