#include "profile/profile.h"

#include <string.h>

#include "base/json_text.h"
#include "base/number.h"
#include "profile/activity.h"

bool profile_starts_trace(const char *start)
{
    if (json_text_starts_object(start))
        return strstr(start, "\"traceEvents\"") || strstr(start, "\"deviceProperties\"") ||
               strstr(start, "\"distributedInfo\"");
    start += strspn(start, " \t\n");
    return *start == '[' && json_text_starts_object(start + 1) && strstr(start, "\"ph\"");
}

static Profile *profile_new(const char *source)
{
    Profile *profile = g_new0(Profile, 1);
    profile->source = g_strdup(source);
    profile->steps = g_array_new(FALSE, FALSE, sizeof(ProfileStep));
    profile->collectives = g_array_new(FALSE, FALSE, sizeof(ProfileCollective));
    profile->texts = g_string_chunk_new(EVENT_TEXT_BYTES);
    profile->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return profile;
}

void profile_free(Profile *profile)
{
    g_free(profile->source);
    g_free(profile->gpu);
    g_array_unref(profile->steps);
    g_array_unref(profile->collectives);
    g_string_chunk_free(profile->texts);
    g_hash_table_unref(profile->groups);
    g_free(profile);
}

static bool read_rank_count(JsonStream *stream, uint32_t *count)
{
    const char *text = json_stream_text(stream);
    uint64_t value = 0;
    bool is_read = text && number_parse_whole(text, LIMIT_GPUS, &value) == NUMBER_OK;
    *count = (uint32_t)value;
    return is_read;
}

static void read_distributed_info(JsonStream *stream, Profile *profile)
{
    for (const char *key = NULL; (key = json_stream_next_member(stream));)
        if (strcmp(key, "rank") == 0)
            profile->has_rank = read_rank_count(stream, &profile->rank);
        else if (strcmp(key, "world_size") == 0)
            read_rank_count(stream, &profile->world_size);
}

static void read_devices(JsonStream *stream, Profile *profile)
{
    while (json_stream_next_item(stream))
        if (json_stream_enter(stream, json_type_object))
            for (const char *key = NULL; (key = json_stream_next_member(stream));)
                if (strcmp(key, "name") == 0 && !profile->gpu)
                    profile->gpu = g_strdup(json_stream_text(stream));
}

static bool read_events(JsonStream *stream, const Profile *profile, Activity *activity,
                        GError **error)
{
    g_autoptr(KernelNames) names = kernel_names_new();
    while (json_stream_next_item(stream)) {
        TraceEvent event;
        trace_event_read(stream, names, &event);
        activity_add(activity, &event);
        if (profile->steps->len > LIMIT_PROFILE_STEPS)
            return fail_at(error, json_stream_place(stream),
                           "the trace has too many steps; the limit is %u", LIMIT_PROFILE_STEPS);
    }
    return true;
}

/* A trace is an object with its events in traceEvents, or only the list of them. */
static bool read_document(JsonStream *stream, Profile *profile, Activity *activity, GError **error)
{
    if (json_stream_enter(stream, json_type_array))
        return read_events(stream, profile, activity, error);
    if (!json_stream_enter(stream, json_type_object))
        return true;
    for (const char *key = NULL; (key = json_stream_next_member(stream));) {
        if (strcmp(key, "distributedInfo") == 0 && json_stream_enter(stream, json_type_object))
            read_distributed_info(stream, profile);
        else if (strcmp(key, "deviceProperties") == 0 && json_stream_enter(stream, json_type_array))
            read_devices(stream, profile);
        else if (strcmp(key, "traceEvents") == 0 && json_stream_enter(stream, json_type_array) &&
                 !read_events(stream, profile, activity, error))
            return false;
    }
    return true;
}

Profile *profile_read(TextReader *reader, bool include_last_step, Notes *notes, GError **error)
{
    const Place start = {text_reader_place(reader).source, 1};
    g_autoptr(Profile) profile = profile_new(start.source);
    g_autoptr(Activity) activity = activity_new(profile);
    g_autoptr(JsonStream) stream = json_stream_new(reader);
    if (!read_document(stream, profile, activity, error))
        return NULL;
    g_autoptr(GError) fault = NULL;
    json_stream_finish(stream, &fault);
    profile->is_cut_off = json_stream_is_cut_off(stream);
    if (fault && !(profile->is_cut_off && activity_has_gpu_events(activity))) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    if (!activity_has_gpu_events(activity)) {
        error_set_at(error, start,
                     "the trace has no GPU events; expected one recorded by torch.profiler.profile("
                     "activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA], "
                     "record_shapes=True) and saved with export_chrome_trace(), or that of "
                     "`stepsim run --out` with a --trace-size that holds its kernels");
        return NULL;
    }
    if (!activity_finish(activity, include_last_step, notes)) {
        error_set_at(error, start, "no GPU event was launched %s",
                     include_last_step
                         ? "before the last step ended; expected step() after each iteration"
                         : "before the last step; count that step with --include-last-step");
        return NULL;
    }
    if (profile->is_cut_off)
        notes_add(notes,
                  "%s is cut off; the events before the cut are used, and others of the same steps "
                  "may be missing",
                  profile->source);
    return g_steal_pointer(&profile);
}

double profile_overlap(const ProfileFigures *figures)
{
    return figures->comm_us > 0 ? (double)figures->overlap_us / (double)figures->comm_us : 0;
}
