/* The launchers that there are. */
#pragma once

#include "launch/launcher.h"

/* Each is a value of --emit, and names a Launcher NAME_launcher and three keys of a sweep's JSON.
 */
#define LAUNCHERS(ROW)                                                                             \
    ROW(LAUNCHER_MEGATRON, megatron)                                                               \
    ROW(LAUNCHER_TORCHTITAN, torchtitan)                                                           \
                                                                                                   \
    /* DeepSpeed */                                                                                \
    ROW(LAUNCHER_DEEPSPEED, deepspeed)                                                             \
                                                                                                   \
    /* end */

#define LAUNCHER_ID(id, name) id,
typedef enum { LAUNCHERS(LAUNCHER_ID) LAUNCHER_COUNT } LauncherId;
#undef LAUNCHER_ID

#define DECLARE(id, name) extern const Launcher name##_launcher;
LAUNCHERS(DECLARE)
#undef DECLARE

extern const Launcher *const launchers[LAUNCHER_COUNT];
extern const char *const launcher_names[LAUNCHER_COUNT + 1];

/* A job as one launcher takes it: either the arguments, or the objection. */
typedef struct {
    char *arguments;
    char *environment; /* may be NULL */
    char *objection;
} WrittenJob;

/* The caller frees the texts. */
WrittenJob launcher_write(const Launcher *launcher, const JobPlan *plan);
