/* What a sweep is asked: the job's flags, each with a list of values. */
#pragma once

#include "launch/launch.h"
#include "launch/launchers.h"
#include "sweep/score.h"

/* The axis of a cluster's key is called set.KEY. */
#define SET_PREFIX "set."

typedef struct {
    char *name;
    GPtrArray *values; /* of char *, no two equal */
} Axis;

typedef struct {
    GPtrArray *axes;      /* of Axis *, by name, so that the order of typing changes nothing */
    GPtrArray *workloads; /* of char * */
    int rank_by;          /* RankBy; may be unset */
    int launcher;         /* LauncherId: only layouts that it takes count; may be unset */
    LaunchOptions launch; /* files that give the job, under the axes */
} SweepSpec;

SweepSpec *sweep_spec_new(void);
void sweep_spec_free(SweepSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SweepSpec, sweep_spec_free)

static inline RankBy sweep_spec_rank_by(const SweepSpec *spec)
{
    return spec->rank_by == CHOICE_UNSET ? RANK_BY_TIME : (RankBy)spec->rank_by;
}

/* NULL where it has none. */
static inline const Launcher *sweep_spec_launcher(const SweepSpec *spec)
{
    return spec->launcher == CHOICE_UNSET ? NULL : launchers[spec->launcher];
}

/* Gives a sweep of a model the flags that its launcher assumes, where it lacks them.
 * `launch` is what the spec's launch files hold, if any. */
bool sweep_spec_add_assumed(SweepSpec *spec, const Launch *launch, GError **error);

/* NULL where the flag was not given. */
const Axis *sweep_spec_find(const SweepSpec *spec, const char *name);

/* Adds what was typed after one of the job's flags. */
bool sweep_spec_add(SweepSpec *spec, const Field *flag, const char *text, Place place,
                    GError **error);

/* Adds what a preset or a sweep file has and `spec` lacks. `top` is set if it is 0. */
bool sweep_spec_load(SweepSpec *spec, const char *name_or_path, uint32_t *top, GError **error);
bool sweep_spec_read(SweepSpec *spec, TextReader *reader, uint32_t *top, GError **error);

/* As a sweep file. The caller frees it. */
char *sweep_spec_format(const SweepSpec *spec, uint32_t top);

/* Fails where that file would not read back as the same sweep. */
bool sweep_spec_check_saving(const SweepSpec *spec, GError **error);

/* Sets one value of an axis in a job. */
void axis_apply(const Axis *axis, guint index, JobSpec *options);

/* Appends that value as arguments of `run`. */
void axis_add_flags(const Axis *axis, guint index, GPtrArray *flags);
