/* A framework that `sweep --emit` writes a job for. */
#pragma once

#include "job/plan.h"

typedef struct {
    bool is_broken;
    const char *text;
} Objection;

/* The text of the first that is broken, or NULL. They end in an empty one. */
static inline const char *first_objection(const Objection *objection)
{
    while (objection->text && !objection->is_broken)
        objection++;
    return objection->text;
}

typedef struct {
    const char *title; /* for messages: Megatron */
    /* Flags of `run` that its sweeps take where the user gave none: names and values in turn, and
     * then NULL. May be NULL. */
    const char *const *assumed;
    /* Why it would refuse a settled model, or cannot state it; or NULL. The text is static. */
    const char *(*objection)(const JobPlan *plan);
    /* For a plan without an objection. It may have several lines, but does not end one. The caller
     * frees it. */
    char *(*write)(const JobPlan *plan);
    /* May be NULL. What the environment must hold, as NAME=VALUE, or NULL. The text is static. */
    const char *(*environment)(const JobPlan *plan);
    /* May be NULL. Notes where what it writes runs otherwise than the plan. */
    void (*note_differences)(const JobPlan *plan, Notes *notes);
    const char *advice; /* what the user has still to do */
    /* May be NULL. Lists of its keys that together make one choice, or say one thing in several
     * ways. A key after a + bears on its list, but is not rewritten with it. Each list ends in
     * NULL, and so do the lists. */
    const char *const *const *families;
} Launcher;
