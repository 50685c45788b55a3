#include "profile/activity.h"

#include "base/order.h"
#include "profile/calls.h"
#include "profile/packed_list.h"
#include "profile/timeline.h"

/* The values of the packed records, whose key is the correlation. */
enum { WORK_START, WORK_DURATION, WORK_TAG };
enum { LAUNCH_START, LAUNCH_THREAD };
/* A tag is the event's GpuWork, or this plus the index of its collective. */
enum { FIRST_COLLECTIVE_TAG = GPU_WORK_COUNT };

struct Activity {
    Profile *profile;
    Calls *calls;
    PackedList *work;
    PackedList *launches;
    uint64_t work_count;
    uint64_t launch_count;
    uint64_t untimed_count;
    uint64_t unlisted_count;
    uint64_t unlaunched_count;
    int64_t device;
    bool has_many_devices;
    int64_t last_work_ns;
};

Activity *activity_new(Profile *profile)
{
    Activity *activity = g_new(Activity, 1);
    *activity = (Activity){profile,           calls_new(profile),     packed_list_new(),
                           packed_list_new(), .device = EVENT_ABSENT, .last_work_ns = INT64_MIN};
    return activity;
}

void activity_free(Activity *activity)
{
    calls_free(activity->calls);
    packed_list_free(activity->work);
    packed_list_free(activity->launches);
    g_free(activity);
}

static void add_work(Activity *activity, const TraceEvent *event)
{
    GArray *collectives = activity->profile->collectives;
    int64_t tag = event->kind == EVENT_COMPUTE ? (GpuWork)event->class
                  : event->kind == EVENT_COPY  ? GPU_WORK_MEMCPY
                                               : GPU_WORK_COMM;
    activity->profile->transfers += event->kind == EVENT_TRANSFER;
    if (event->kind == EVENT_COMM && collectives->len < LIMIT_PROFILE_COLLECTIVES) {
        tag = FIRST_COLLECTIVE_TAG + (int64_t)collectives->len;
        ProfileCollective collective = calls_describe(activity->calls, event);
        g_array_append_val(collectives, collective);
    } else if (event->kind == EVENT_COMM) {
        activity->unlisted_count++;
    }
    packed_list_add(activity->work,
                    (PackedRecord){event->correlation, {event->start_ns, event->duration_ns, tag}});
    activity->work_count++;
    activity->last_work_ns = MAX(activity->last_work_ns, event->start_ns);
    if (event->kind == EVENT_COMPUTE && event->device != EVENT_ABSENT) {
        activity->has_many_devices |=
            activity->device != EVENT_ABSENT && activity->device != event->device;
        activity->device = event->device;
    }
}

void activity_add(Activity *activity, const TraceEvent *event)
{
    switch (event->kind) {
    case EVENT_COMPUTE:
    case EVENT_COMM:
    case EVENT_TRANSFER:
    case EVENT_COPY:
        add_work(activity, event);
        break;
    case EVENT_LAUNCH:
        packed_list_add(activity->launches,
                        (PackedRecord){event->correlation, {event->start_ns, event->thread}});
        activity->launch_count++;
        break;
    case EVENT_STEP: {
        ProfileStep step = {(uint64_t)event->step_number, event->start_ns, event->duration_ns};
        g_array_append_val(activity->profile->steps, step);
        break;
    }
    case EVENT_NCCL_RANGE:
        calls_add_range(activity->calls, event);
        break;
    case EVENT_UNTIMED:
        activity->untimed_count++;
        break;
    case EVENT_IGNORED:
        break;
    }
}

bool activity_has_gpu_events(const Activity *activity)
{
    return activity->work_count > 0;
}

static int compare_steps(const void *a, const void *b)
{
    return ORDER(((const ProfileStep *)a)->start_ns, ((const ProfileStep *)b)->start_ns);
}

static int compare_launches(const void *a, const void *b)
{
    const ProfileCollective *first = a;
    const ProfileCollective *second = b;
    int order = ORDER(first->launch_ns, second->launch_ns);
    return order ? order : ORDER(first->start_ns, second->start_ns);
}

/* How many of the steps had begun by then. */
static guint steps_begun(const GArray *steps, int64_t time_ns)
{
    guint low = 0;
    for (guint high = steps->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(steps, ProfileStep, middle).start_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The gap between two steps belongs to the first. */
static uint32_t step_at(const GArray *steps, int64_t time_ns)
{
    guint begun = steps_begun(steps, time_ns);
    if (begun == 0)
        return PROFILE_NO_STEP;
    const ProfileStep *step = &g_array_index(steps, ProfileStep, begun - 1);
    return begun == steps->len && time_ns > step->start_ns + step->duration_ns ? PROFILE_NO_STEP
                                                                               : begun - 1;
}

/* Settles which steps count, and returns the time of the last launch that does. */
static int64_t choose_steps(const Activity *activity, bool include_last_step)
{
    Profile *profile = activity->profile;
    GArray *steps = profile->steps;
    g_array_sort(steps, compare_steps);
    /* The steps stand early in the file, so they outlive a cut that takes their kernels. */
    if (profile->is_cut_off)
        g_array_set_size(steps, steps_begun(steps, activity->last_work_ns));
    profile->counted_steps = steps->len - (steps->len >= 2 && !include_last_step);
    if (steps->len < 2)
        return INT64_MAX;
    const ProfileStep *last = &g_array_index(steps, ProfileStep, steps->len - 1);
    return include_last_step ? last->start_ns + last->duration_ns : last->start_ns - 1;
}

/* `launch` is NULL where the trace lacks it. Returns whether the event counts. */
static bool place_work(Activity *activity, const PackedRecord *work, const PackedRecord *launch,
                       int64_t last_launch_ns, Timeline *timeline)
{
    int64_t start_ns = work->values[WORK_START];
    int64_t duration_ns = work->values[WORK_DURATION];
    int64_t launch_ns = launch ? launch->values[LAUNCH_START] : start_ns;
    /* Such an event was launched before the first step, unless no launch at all was recorded. */
    bool is_stray = !launch && activity->launch_count > 0 && last_launch_ns != INT64_MAX;
    bool is_counted = !is_stray && launch_ns <= last_launch_ns;
    activity->unlaunched_count += is_stray;
    int64_t tag = work->values[WORK_TAG];
    timeline_add(timeline, tag < FIRST_COLLECTIVE_TAG ? (GpuWork)tag : GPU_WORK_COMM, start_ns,
                 duration_ns, is_counted);
    if (tag >= FIRST_COLLECTIVE_TAG) {
        Profile *profile = activity->profile;
        ProfileCollective *collective =
            &g_array_index(profile->collectives, ProfileCollective, tag - FIRST_COLLECTIVE_TAG);
        collective->launch_ns = launch_ns;
        collective->step = is_stray ? PROFILE_NO_STEP : step_at(profile->steps, launch_ns);
        collective->is_counted = is_counted;
        if (launch)
            calls_complete(activity->calls, (uint32_t)launch->values[LAUNCH_THREAD], collective);
    }
    return is_counted;
}

static void note_doubts(const Activity *activity, Notes *notes)
{
    const char *source = activity->profile->source;
    if (activity->untimed_count > 0)
        notes_add(notes,
                  "%s: skipped %" G_GUINT64_FORMAT " event%s with no valid start or duration",
                  source, activity->untimed_count, plural(activity->untimed_count));
    if (activity->unlaunched_count > 0)
        notes_add(notes,
                  "%s: left out %" G_GUINT64_FORMAT " GPU event%s whose launch is not in the trace",
                  source, activity->unlaunched_count, plural(activity->unlaunched_count));
    if (activity->unlisted_count > 0)
        notes_add(notes, "%s: only the first %u collectives are listed; the totals count them all",
                  source, LIMIT_PROFILE_COLLECTIVES);
    if (activity->has_many_devices)
        notes_add(notes, "%s: kernels ran on several GPUs, which are counted as one", source);
}

bool activity_finish(Activity *activity, bool include_last_step, Notes *notes)
{
    Profile *profile = activity->profile;
    int64_t last_launch_ns = choose_steps(activity, include_last_step);
    g_autoptr(Timeline) timeline = timeline_new();
    bool has_counted = false;
    PackedRecord launch = {0};
    bool has_launch = packed_list_take(activity->launches, &launch);
    for (PackedRecord work = {0}; packed_list_take(activity->work, &work);) {
        while (has_launch && launch.key < work.key)
            has_launch = packed_list_take(activity->launches, &launch);
        has_counted |=
            place_work(activity, &work, has_launch && launch.key == work.key ? &launch : NULL,
                       last_launch_ns, timeline);
    }
    g_array_sort(profile->collectives, compare_launches);
    profile->figures = timeline_measure(timeline, profile->collectives);
    note_doubts(activity, notes);
    return has_counted;
}
