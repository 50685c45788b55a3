/* A Chromium process with one tab, and its DevTools protocol over a pair of pipes. */
#pragma once

#include <stdio.h>

#include "support/expect.h"

typedef struct {
    GPid process;
    FILE *commands;
    int replies;
    GString *unread;
    GPtrArray *messages; /* all that came, of json_object * */
    char *session;
    int last_id;
    GString *errors;   /* a line each: exceptions, the console, and breaches of the policy */
    GString *requests; /* a URL a line */
    char *url;
    int frame_context; /* in which scripts run; 0 for the tab's own */
} Browser;

Browser *devtools_start(void);
void devtools_stop(Browser *browser);

/* The parameters are JSON, in which ' may stand for ". The result lasts as long as the browser. */
json_object *devtools_call(Browser *browser, const char *method, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
