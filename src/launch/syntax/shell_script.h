/* The job that a shell script, or a bare line of flags, would launch. Nothing is run. */
#pragma once

#include "base/notes.h"
#include "launch/settings.h"

/* Stands for what the script does not hold in a file that it writes. It is valid in any syntax, as
 * a number and within a string. */
#define WRITTEN_UNKNOWN "7070707070707"

/* A configuration that the script writes, and the job names. */
typedef struct {
    char *path; /* as the job's settings have it */
    char *text;
    uint64_t line;
} WrittenFile;

typedef struct {
    /* Of Settings *: the allocation, accelerate's options and the program's, each if there is one.
     */
    GPtrArray *documents;
    GArray *files; /* of WrittenFile */
} ScriptJob;

/* `is_job` says whether stepsim knows a program by its settings. */
bool shell_script_read(const char *text, const char *source, bool (*is_job)(const Settings *),
                       Notes *notes, ScriptJob *job, GError **error);

void script_job_clear(ScriptJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScriptJob, script_job_clear)
