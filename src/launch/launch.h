/* A job from the files that launch it. They are read, and never run. */
#pragma once

#include "base/field.h"
#include "launch/launcher.h"
#include "launch/settings.h"
#include "launch/stated_job.h"

typedef struct {
    GPtrArray *paths;
    uint32_t vocab;
} LaunchOptions;

extern const Field launch_fields[];

static inline bool launch_is_given(const LaunchOptions *options)
{
    return options->paths && options->paths->len > 0;
}

typedef struct {
    StatedJob *job;
    const char *emits;      /* see LaunchFormat */
    Settings *settings;     /* of the files that it would write again; NULL likewise */
    GArray *respellings;    /* of all the files; see respelling.h */
    const Launcher *limits; /* see LaunchFormat */
} Launch;

/* Reads `paths`, after `first` unless that is NULL. The files that they name are read too, where
 * they can be found. */
bool launch_load(TextReader *first, const GPtrArray *paths, Notes *notes, Launch *launch,
                 GError **error);

void launch_clear(Launch *launch);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launch, launch_clear)
