/* Runs the built program as a user would, each test in a folder of its own. */
#pragma once

#include <glib.h>
#include <json.h>

typedef struct {
    int status; /* 128 + the signal, if one ended it */
    char *out;
    char *err;
} Outcome;

void outcome_free(Outcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)

/* Moves to a new folder that is removed when the test ends. Later calls do nothing. */
void scratch_enter(void);

/* Writes a file in the scratch folder. */
void scratch_write(const char *name, const char *text);
void scratch_write_bytes(const char *name, const void *bytes, size_t size);

/* The text of a file, which must exist. The caller frees it. */
char *read_text(const char *path);

/* Runs a shell command in the scratch folder. `stepsim` is on the PATH; $ROOT is the project, and
 * $SHARED the folder of shared material. */
Outcome *shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Its standard output, which the caller frees. The command must succeed. */
char *shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Its standard output as JSON, which the caller puts. The command must succeed. */
json_object *shell_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Asserts that a command ends with that status and a message that holds `message`, and that it
 * prints no result. */
void expect_refusal(int status, const char *message, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A path in the shared material, which the caller frees. Skips the test where that is absent. */
char *shared_path(const char *relative);
void require_shared(void);
