/*
 * libstepsim: the commands of stepsim, as a library. Build with `pkg-config --cflags --libs
 * stepsim`.
 *
 *     StepsimCall *call = stepsim_call_new("run");
 *     stepsim_call_set(call, "model", "llama3-8b");
 *     stepsim_call_set(call, "global_batch", "8");
 *     stepsim_call_set(call, "seq", "4096");
 *     if (stepsim_call_run(call) == STEPSIM_OK)
 *         puts(stepsim_call_text(call, STEPSIM_JSON));
 *     else
 *         puts(stepsim_call_error(call));
 *     stepsim_call_free(call);
 *
 * The library never prints, exits or handles a signal, and the locale does not change its results.
 * Any number of threads may make calls at once. One call is for one thread at a time, but for
 * stepsim_call_stop(). Texts are copied on the way in; those that come out belong to the call.
 */
#ifndef STEPSIM_H
#define STEPSIM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define STEPSIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

typedef struct StepsimCall StepsimCall;

typedef enum {
    STEPSIM_OK = 0,
    STEPSIM_BAD_INPUT = 1,      /* a file or a job that cannot be used */
    STEPSIM_WRONG_CALL = 2,     /* an unknown setting, or a value that it cannot have */
    STEPSIM_ERROR_EXCEEDED = 3, /* compare has its result, with an error above `max_error` */
    STEPSIM_WRITE_FAILED = 4,
    STEPSIM_STOPPED = 5, /* a sweep may still have a partial result */
} StepsimStatus;

typedef enum {
    STEPSIM_TABLE = 0, /* for people */
    STEPSIM_CSV = 1,
    STEPSIM_JSON = 2,
    STEPSIM_PAGE = 3, /* report.html, of run, sweep and compare */
} StepsimFormat;

/* What a table may use. They are bits. */
enum { STEPSIM_COLOUR = 1, STEPSIM_UNICODE = 2 };

/* Later versions may add members at the end. */
typedef struct {
    const char *activity; /* such as "reading" */
    uint64_t done;
    uint64_t total;   /* 0 when unknown */
    uint64_t best_ns; /* a sweep's shortest step so far; 0 while it has none */
} StepsimProgress;

/* Returns whether to go on. */
typedef bool StepsimProgressFunc(const StepsimProgress *progress, void *data);

/* Such as "1.1.0". */
STEPSIM_API const char *stepsim_version(void);

/* Every command with its settings, as JSON. It lasts as long as the process. */
STEPSIM_API const char *stepsim_describe(void);

/*
 * `command` is run, sweep, compare, calibrate, coll or net. This never returns NULL. A call keeps
 * its first error, and does nothing after it, so only stepsim_call_run() needs a check.
 */
STEPSIM_API StepsimCall *stepsim_call_new(const char *command);
STEPSIM_API void stepsim_call_free(StepsimCall *call);

/*
 * Gives a flag, as "global_batch" or "--global-batch", its value as it would be typed. A switch
 * takes "yes" or "no". To set one twice is to repeat the flag.
 */
STEPSIM_API StepsimStatus stepsim_call_set(StepsimCall *call, const char *name, const char *value);

/* Adds what is not a flag: a file, or the collective of coll. */
STEPSIM_API StepsimStatus stepsim_call_add_argument(StepsimCall *call, const char *argument);

/* Has `text` stand for a file, wherever a setting or an argument of this call is `name`. */
STEPSIM_API StepsimStatus stepsim_call_add_file(StepsimCall *call, const char *name,
                                                const char *text);

/* Has stepsim_call_run() call `function` up to ten times a second, on the caller's own thread. */
STEPSIM_API void stepsim_call_on_progress(StepsimCall *call, StepsimProgressFunc *function,
                                          void *data);

/* Does the work, once, and writes the files that settings such as `out` name. */
STEPSIM_API StepsimStatus stepsim_call_run(StepsimCall *call);

/* Asks the work to stop. It is safe on any thread, and in a signal handler. */
STEPSIM_API void stepsim_call_stop(StepsimCall *call);

/* The command's message, or NULL where nothing has failed. */
STEPSIM_API const char *stepsim_call_error(const StepsimCall *call);

/* What the user should know about the result: note `index`, from 0, or NULL after the last. */
STEPSIM_API const char *stepsim_call_note(const StepsimCall *call, size_t index);

/* The result, in UTF-8; NULL where there is none in that format. */
STEPSIM_API const char *stepsim_call_text(StepsimCall *call, StepsimFormat format);

/* Likewise to a stream, which the caller checks for errors. False where there is none. */
STEPSIM_API bool stepsim_call_write(StepsimCall *call, StepsimFormat format, unsigned style,
                                    FILE *out);

#ifdef __cplusplus
}
#endif

#endif
