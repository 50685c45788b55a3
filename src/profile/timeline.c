#include "profile/timeline.h"

#include <string.h>

#include "profile/packed_list.h"

/* The key of a record is a time. It is an event's start, or a collective's start or end. */
typedef enum { MARK_EVENT, MARK_COUNTED_EVENT, MARK_START, MARK_END } Mark;
enum {
    RECORD_MARK,
    RECORD_SUBJECT /* the GpuWork, or the index of the collective */,
    RECORD_DURATION
};

struct Timeline {
    PackedList *records;
};

/* The union of intervals that come in the order of their starts. */
typedef struct {
    int64_t length;
    int64_t end;
} Cover;

#define COVER_EMPTY ((Cover){0, INT64_MIN})

typedef struct {
    int64_t first_us;
    Cover all_us;
    Cover compute_us;
    Cover comm_us;
    Cover compute_or_comm_us;
    int64_t class_us[KERNEL_CLASS_COUNT];
} Covers;

Timeline *timeline_new(void)
{
    Timeline *timeline = g_new(Timeline, 1);
    timeline->records = packed_list_new();
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    packed_list_free(timeline->records);
    g_free(timeline);
}

void timeline_add(Timeline *timeline, GpuWork work, int64_t start_ns, int64_t duration_ns,
                  bool is_counted)
{
    Mark mark = is_counted ? MARK_COUNTED_EVENT : MARK_EVENT;
    packed_list_add(timeline->records, (PackedRecord){start_ns, {mark, work, duration_ns}});
}

/* Returns what it adds to the length. */
static int64_t cover_add(Cover *cover, int64_t start, int64_t end)
{
    int64_t added = end > cover->end ? end - MAX(start, cover->end) : 0;
    cover->length += added;
    cover->end = MAX(cover->end, end);
    return added;
}

/* No interval may have started after `time`. */
static int64_t cover_before(const Cover *cover, int64_t time)
{
    return cover->length - (cover->end > time ? cover->end - time : 0);
}

static int64_t floor_us(int64_t ns)
{
    return ns / 1000 - (ns % 1000 < 0);
}

/* Holistic Trace Analysis rounds each start up and each end down. */
static void covers_add(Covers *covers, GpuWork work, int64_t start_ns, int64_t end_ns)
{
    int64_t start_us = floor_us(start_ns + 999);
    int64_t end_us = MAX(start_us, floor_us(end_ns));
    covers->first_us = MIN(covers->first_us, start_us);
    cover_add(&covers->all_us, start_us, end_us);
    if (work == GPU_WORK_MEMCPY)
        return;
    cover_add(&covers->compute_or_comm_us, start_us, end_us);
    if (work == GPU_WORK_COMM)
        cover_add(&covers->comm_us, start_us, end_us);
    else
        covers->class_us[work] += cover_add(&covers->compute_us, start_us, end_us);
}

static ProfileFigures figures_of(const Covers *covers)
{
    if (covers->first_us == INT64_MAX)
        return (ProfileFigures){0};
    int64_t kernel_time_us = covers->all_us.end - covers->first_us;
    int64_t exposed_us = covers->compute_or_comm_us.length - covers->compute_us.length;
    ProfileFigures figures = {
        .kernel_time_us = kernel_time_us,
        .idle_us = kernel_time_us - covers->all_us.length,
        .compute_us = covers->compute_us.length,
        .non_compute_us = covers->all_us.length - covers->compute_us.length,
        .comm_us = covers->comm_us.length,
        .overlap_us = covers->comm_us.length - exposed_us,
        .exposed_comm_us = exposed_us,
    };
    memcpy(figures.class_us, covers->class_us, sizeof figures.class_us);
    return figures;
}

ProfileFigures timeline_measure(Timeline *timeline, GArray *collectives)
{
    for (guint i = 0; i < collectives->len; i++) {
        ProfileCollective *call = &g_array_index(collectives, ProfileCollective, i);
        call->exposed_ns = call->duration_ns;
        packed_list_add(timeline->records, (PackedRecord){call->start_ns, {MARK_START, i}});
        packed_list_add(timeline->records,
                        (PackedRecord){call->start_ns + call->duration_ns, {MARK_END, i}});
    }
    Covers covers = {INT64_MAX, COVER_EMPTY, COVER_EMPTY, COVER_EMPTY, COVER_EMPTY};
    Cover compute_ns = COVER_EMPTY;
    for (PackedRecord record = {0}; packed_list_take(timeline->records, &record);) {
        int64_t mark = record.values[RECORD_MARK];
        int64_t subject = record.values[RECORD_SUBJECT];
        int64_t end_ns = record.key + record.values[RECORD_DURATION];
        if (mark == MARK_START || mark == MARK_END)
            g_array_index(collectives, ProfileCollective, subject).exposed_ns +=
                (mark == MARK_START ? 1 : -1) * cover_before(&compute_ns, record.key);
        else if (subject < KERNEL_CLASS_COUNT)
            cover_add(&compute_ns, record.key, end_ns);
        if (mark == MARK_COUNTED_EVENT)
            covers_add(&covers, (GpuWork)subject, record.key, end_ns);
    }
    return figures_of(&covers);
}
