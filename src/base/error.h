/* The library's one error domain. Only cli/ prints errors and turns codes into exit statuses. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define STEPSIM_ERROR (stepsim_error_quark())
GQuark stepsim_error_quark(void);

typedef enum {
    ERROR_INPUT,       /* a file or a job that cannot be used; the message starts with its place */
    ERROR_USAGE,       /* a wrong call */
    ERROR_WRITE,       /* output that could not be written */
    ERROR_INTERRUPTED, /* the caller asked to stop */
} ErrorCode;

/* Where some input stands. Line 0 means the source as a whole; no source means the call itself. */
typedef struct {
    const char *source;
    uint64_t line;
} Place;

#define PLACE_CALL ((Place){NULL, 0})

void error_set_at(GError **error, Place place, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* These set the error and are false, so that `return fail(...)` ends a function. */
#define fail(error, code, ...) (g_set_error((error), STEPSIM_ERROR, (code), __VA_ARGS__), false)
/* "SOURCE:LINE: message" as an input error, or the bare message as a usage error for PLACE_CALL. */
#define fail_at(error, place, ...) (error_set_at((error), (place), __VA_ARGS__), false)

/* Puts `place` before the message of an input error that was raised without one. */
void error_locate(GError **error, Place place);
