/* A trace of PyTorch's profiler, which profile/ reads. Here its calls get names to be joined by. */
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "measure/readers/reader.h"
#include "profile/profile.h"

typedef struct {
    const Reading *reading;
    const Profile *profile;
    TraceTimes times;
    guint repeat; /* how many earlier traces had its rank and steps, and so are of other runs */
} Trace;

/* Not the span of their kernels: a step's last kernels may run long after the next step's first, so
 * that span also holds time of the steps before and after. */
static double total_us_of(const Profile *profile, Notes *notes)
{
    const ProfileFigures *figures = &profile->figures;
    double steps_us = 0;
    for (guint i = 0; i < profile->counted_steps; i++)
        steps_us += (double)g_array_index(profile->steps, ProfileStep, i).duration_ns / NS_PER_US;
    if (round(steps_us) >= (double)(figures->compute_us + figures->non_compute_us))
        return round(steps_us);
    if (profile->counted_steps > 0)
        notes_add(notes,
                  "%s: the GPU worked for longer than the steps took on the host, so its time is "
                  "counted from its first kernel to its last; record more steps",
                  profile->source);
    return (double)figures->kernel_time_us;
}

static TraceTimes times_of(const Reading *reading, const Profile *profile)
{
    const ProfileFigures *figures = &profile->figures;
    TraceTimes times = {
        .file = reading->place.source,
        .rank = profile->has_rank ? profile->rank : call_rank_in_name(reading->place.source),
        .world_size = profile->world_size,
        .first_step = profile->steps->len
                          ? (uint32_t)g_array_index(profile->steps, ProfileStep, 0).number
                          : 0,
        .steps = profile->counted_steps,
        .span_us = (double)figures->kernel_time_us,
        .total_us = total_us_of(profile, reading->notes),
        .compute_us = (double)figures->compute_us,
        .comm_us = (double)figures->comm_us,
        .exposed_comm_us = (double)figures->exposed_comm_us,
        .memcpy_us = (double)(figures->non_compute_us - figures->exposed_comm_us),
        .overlap = profile_overlap(figures),
    };
    times.idle_us = times.total_us - times.compute_us - times.exposed_comm_us;
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        times.kernels_us[id] = (double)figures->class_us[id];
    return times;
}

static guint count_repeats(const GArray *traces, const TraceTimes *times)
{
    guint count = 0;
    for (guint i = 0; i < traces->len && times->rank != NO_RANK; i++) {
        const TraceTimes *other = &g_array_index(traces, TraceTimes, i);
        count += other->rank == times->rank && other->world_size == times->world_size &&
                 other->first_step == times->first_step;
    }
    return count;
}

/* Older traces do not say which group a call is on. */
static void take_group(const Trace *trace, const ProfileGroup *group, CallRecord *call)
{
    const MeasureHints *hints = trace->reading->hints;
    uint32_t world_size = trace->profile->world_size;
    call->ranks = MIN(group->ranks, LIMIT_GPUS);
    call_take_members(call, group->members, hints->ranks_per_node);
    call_name_group(call, group->description);
    if (call->kind == COLLECTIVE_SENDRECV) {
        call_narrow_to_pair(call);
    } else if (call->ranks == 0 && world_size > 1 && (hints->ranks == 0 || hints->are_ranks_gpus)) {
        call->ranks = MIN(world_size, LIMIT_GPUS);
        notes_add(trace->reading->notes,
                  "where the trace lacks a group's size it is taken as all %u ranks; set it with "
                  "--ranks",
                  world_size);
    }
    if (call->ranks == world_size)
        call->stride = 1;
}

static void add_call(const Trace *trace, const ProfileCollective *collective, uint64_t sequence)
{
    const Profile *profile = trace->profile;
    const ProfileGroup *group = collective->group;
    CallRecord call = {collective->kind,
                       collective->bytes,
                       .rank = trace->times.rank,
                       .sequence = sequence,
                       .has_whole_size = !collective->is_one_share,
                       .time_us = (double)collective->duration_ns / NS_PER_US};
    call.hidden_us =
        call.time_us - (collective->is_counted ? (double)collective->exposed_ns / NS_PER_US : 0);
    if (collective->step != PROFILE_NO_STEP)
        call.step =
            (uint32_t)g_array_index(profile->steps, ProfileStep, collective->step).number + 1;
    /* Each rank's trace starts at a moment of its own, so only a step gives a common start. */
    call.is_local = call.step == 0 && profile->steps->len > 0;
    take_group(trace, group, &call);
    /* Where groups have no names, calls of different sizes are at least not the same call. */
    bool names_by_size = !*group->name && call.kind != COLLECTIVE_ALLTOALL;
    g_autofree char *name =
        g_strdup_printf("%u %u %u %" PRIu64 " %s %s", profile->world_size, trace->repeat, call.step,
                        names_by_size ? call.bytes : 0, group->name, group->members);
    call.communicator = call_log_hash(name);
    reading_add_call(trace->reading, &call);
}

/* Calls are numbered in the order of their launches, in each group and step. */
static void add_calls(const Trace *trace)
{
    const GArray *collectives = trace->profile->collectives;
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint unknown = 0;
    for (guint i = 0; i < collectives->len; i++) {
        const ProfileCollective *collective = &g_array_index(collectives, ProfileCollective, i);
        g_autofree char *key = g_strdup_printf("%u %s", collective->step, collective->group->name);
        guint sequence = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
        if (collective->kind != COLLECTIVE_SENDRECV)
            g_hash_table_insert(counts, g_steal_pointer(&key), GUINT_TO_POINTER(sequence + 1));
        if (collective->kind != COLLECTIVE_NONE && collective->has_bytes &&
            log_is_time_us((double)collective->duration_ns / NS_PER_US))
            add_call(trace, collective, sequence);
        else
            unknown++;
    }
    if (unknown > 0)
        notes_add(trace->reading->notes,
                  "%s: %u of %u communication kernels show no kind or size, and count only in the "
                  "totals%s",
                  trace->times.file, unknown, collectives->len,
                  unknown == collectives->len ? "; record with record_shapes=True" : "");
    if (trace->profile->transfers > 0)
        notes_add(
            trace->reading->notes,
            "%s: communication kernels without NCCL's metadata carry no size or group, so these "
            "%" PRIu64 " count only in the totals",
            trace->times.file, trace->profile->transfers);
}

static void add_steps(const Trace *trace)
{
    const Profile *profile = trace->profile;
    StepLog *log = step_log_new(trace->times.file);
    log->is_indirect = true;
    if (profile->world_size > 0)
        step_log_set_count(log, "gpus", profile->world_size, 1);
    for (guint i = 0; i < profile->counted_steps; i++) {
        double time_us =
            (double)g_array_index(profile->steps, ProfileStep, i).duration_ns / NS_PER_US;
        if (log_is_time_us(time_us))
            g_array_append_val(log->steps_us, time_us);
    }
    g_ptr_array_add(trace->reading->measurements->steps, log);
}

static bool read_file(const Reading *reading, TextReader *text, GError **error)
{
    g_autoptr(Profile) profile =
        profile_read(text, reading->hints->includes_last_step, reading->notes, error);
    if (!profile)
        return false;
    Measurements *measurements = reading->measurements;
    Trace trace = {reading, profile, times_of(reading, profile)};
    trace.repeat = count_repeats(measurements->traces, &trace.times);
    if (trace.repeat > 0)
        notes_add(reading->notes,
                  "%s: another trace has rank %u too; expected the files of one run",
                  trace.times.file, trace.times.rank);
    g_array_append_val(measurements->traces, trace.times);
    if (!measurements->gpu)
        measurements->gpu = g_strdup(profile->gpu);
    add_calls(&trace);
    add_steps(&trace);
    return true;
}

const Reader kineto_reader = {TRACE_FORMAT, SUBJECT_COLLECTIVES, profile_starts_trace, read_file};
