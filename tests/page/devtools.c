#include "page/devtools.h"

#include <glib-unix.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/program.h"

/* Only a browser that hangs takes this long. */
enum { PATIENCE_MS = 300000 };

static void take_event(Browser *browser, const char *method, json_object *event)
{
    static const char *const faults[] = {"Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                                         "Page.javascriptDialogOpening", NULL};
    if (g_str_equal(method, "Network.requestWillBeSent"))
        g_string_append_printf(browser->requests, "%s\n", json_text(event, "/params/request/url"));
    else if (g_strv_contains(faults, method) ||
             (g_str_equal(method, "Log.entryAdded") &&
              g_str_equal(json_text(event, "/params/entry/level"), "error")))
        g_string_append_printf(browser->errors, "%s\n", json_text(event, "/params"));
}

/* Messages end in a zero byte. */
static json_object *receive(Browser *browser)
{
    GString *unread = browser->unread;
    while (strlen(unread->str) == unread->len) {
        char block[65536];
        struct pollfd ready = {browser->replies, POLLIN};
        cr_assert(poll(&ready, 1, PATIENCE_MS) == 1, "Chromium does not answer");
        ssize_t size = read(browser->replies, block, sizeof block);
        cr_assert(size > 0, "Chromium has ended: %s", read_text("chromium.log"));
        g_string_append_len(unread, block, size);
    }
    json_object *message = json_tokener_parse(unread->str);
    expect(message != NULL);
    g_string_erase(unread, 0, (gssize)strlen(unread->str) + 1);
    g_ptr_array_add(browser->messages, message);
    const char *method = json_object_get_string(json_object_object_get(message, "method"));
    if (method)
        take_event(browser, method, message);
    return message;
}

static void send_command(Browser *browser, const char *method, json_object *parameters)
{
    g_autoptr(json_object) command = json_object_new_object();
    json_add_count(command, "id", (uint64_t)++browser->last_id);
    json_add_text(command, "method", method);
    json_object_object_add(command, "params", parameters);
    if (browser->session)
        json_add_text(command, "sessionId", browser->session);
    fprintf(browser->commands, "%s%c", json_object_to_json_string(command), '\0');
    fflush(browser->commands);
}

json_object *devtools_call(Browser *browser, const char *method, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    send_command(browser, method, json_tokener_parse(text));
    json_object *reply = receive(browser);
    while (json_object_get_int(json_object_object_get(reply, "id")) != browser->last_id)
        reply = receive(browser);
    json_object *result = json_object_object_get(reply, "result");
    cr_assert(result, "%s %s: %s", method, text, json_object_to_json_string(reply));
    return result;
}

static void spawn(Browser *browser, const char *program)
{
    const char *const arguments[] = {
        program, "--headless", "--remote-debugging-pipe", "--user-data-dir=chromium-profile",
        "--window-size=1280,900", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run",
        /* Chromium's own traffic is no part of a test. */
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND",
        /* So that the tab's session hears of a sandboxed frame's errors too. */
        "--disable-features=IsolateSandboxedIframes",
        /* As root it does not start otherwise. */
        geteuid() == 0 ? "--no-sandbox" : NULL, NULL};
    int commands[2];
    int replies[2];
    expect(g_unix_open_pipe(commands, FD_CLOEXEC, NULL));
    expect(g_unix_open_pipe(replies, FD_CLOEXEC, NULL));
    FILE *log = fopen("chromium.log", "w");
    g_autofree char *scratch = g_get_current_dir();
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "HOME", scratch, TRUE);
    g_autoptr(GError) error = NULL;
    g_spawn_async_with_pipes_and_fds(
        NULL, arguments, (const char *const *)environment, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
        -1, fileno(log), fileno(log), (const int[]){commands[0], replies[1]}, (const int[]){3, 4},
        2, &browser->process, NULL, NULL, NULL, &error);
    expect_no_error(error);
    fclose(log);
    close(commands[0]);
    close(replies[1]);
    browser->commands = fdopen(commands[1], "w");
    browser->replies = replies[0];
}

static void put_message(void *message)
{
    json_object_put(message);
}

Browser *devtools_start(void)
{
    g_autofree char *program = g_find_program_in_path("chromium");
    if (!program)
        cr_skip_test("chromium is not on the PATH");
    scratch_enter();
    signal(SIGPIPE, SIG_IGN);
    Browser *browser = g_new(Browser, 1);
    *browser = (Browser){.unread = g_string_new(NULL),
                         .messages = g_ptr_array_new_with_free_func(put_message),
                         .errors = g_string_new(NULL),
                         .requests = g_string_new(NULL)};
    spawn(browser, program);
    json_object *tab = devtools_call(browser, "Target.createTarget", "{'url': 'about:blank'}");
    json_object *attached =
        devtools_call(browser, "Target.attachToTarget", "{'targetId': '%s', 'flatten': true}",
                      json_text(tab, "/targetId"));
    browser->session = g_strdup(json_text(attached, "/sessionId"));
    static const char *const listeners[] = {"Page.enable", "Runtime.enable", "Log.enable",
                                            "Network.enable"};
    for (size_t i = 0; i < G_N_ELEMENTS(listeners); i++)
        devtools_call(browser, listeners[i], "{}");
    devtools_call(browser, "Emulation.setFocusEmulationEnabled", "{'enabled': true}");
    return browser;
}

void devtools_stop(Browser *browser)
{
    g_clear_pointer(&browser->session, g_free);
    send_command(browser, "Browser.close", json_object_new_object());
    fclose(browser->commands);
    waitpid(browser->process, NULL, 0);
    close(browser->replies);
    g_string_free(browser->unread, TRUE);
    g_string_free(browser->errors, TRUE);
    g_string_free(browser->requests, TRUE);
    g_ptr_array_unref(browser->messages);
    g_free(browser->url);
    g_free(browser);
}
