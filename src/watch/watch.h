/* All that one `stepsim watch` knows. Every output is a view of this. */
#pragma once

#include "watch/expectation.h"
#include "watch/follower.h"
#include "watch/recording.h"
#include "watch/steps.h"

#define WATCH_SHORTEST_INTERVAL_S 0.01
#define WATCH_LONGEST_INTERVAL_S 3600.0
enum { WATCH_LONGEST_AVERAGE = 300 };

/* It owns nothing. */
typedef struct {
    Monitor *monitor;
    Expectation *expectation; /* these three may be NULL */
    Follower *follower;
    Recording *recording;
    Notes *notes;
    const char *host;
    double interval_s;
    uint32_t average; /* the intervals that a rate is the mean of */
    Steps *steps;     /* NULL without a follower */
} Watch;

static inline bool watch_has_steps(const Watch *watch)
{
    return watch->steps && watch->steps->has_log;
}

/* A training log with no calls in it needs no table of them. */
static inline bool watch_shows_calls(const Watch *watch)
{
    return watch->follower &&
           (watch->follower->latencies->rows->len > 0 || !watch_has_steps(watch));
}

/* Ends an interval. It fails only where the recording cannot be written. */
bool watch_sample(Watch *watch, GError **error);
