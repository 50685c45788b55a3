#include "profile/timeline.h"

#include "profile/packed_list.h"

/* The key of a record is a time. It is an event's start, or a collective's start or end. */
typedef enum { MARK_EVENT, MARK_COUNTED_EVENT, MARK_START, MARK_END } Mark;
enum {
    RECORD_MARK,
    RECORD_SUBJECT /* the kind of event, or the index of the collective */,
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

void timeline_add(Timeline *timeline, EventKind kind, int64_t start_ns, int64_t duration_ns,
                  bool is_counted)
{
    Mark mark = is_counted ? MARK_COUNTED_EVENT : MARK_EVENT;
    packed_list_add(timeline->records, (PackedRecord){start_ns, {mark, kind, duration_ns}});
}

static void cover_add(Cover *cover, int64_t start, int64_t end)
{
    if (end > cover->end) {
        cover->length += end - MAX(start, cover->end);
        cover->end = end;
    }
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
static void covers_add(Covers *covers, EventKind kind, int64_t start_ns, int64_t end_ns)
{
    int64_t start_us = floor_us(start_ns + 999);
    int64_t end_us = MAX(start_us, floor_us(end_ns));
    covers->first_us = MIN(covers->first_us, start_us);
    cover_add(&covers->all_us, start_us, end_us);
    if (kind != EVENT_COPY) {
        cover_add(kind == EVENT_COMM ? &covers->comm_us : &covers->compute_us, start_us, end_us);
        cover_add(&covers->compute_or_comm_us, start_us, end_us);
    }
}

static ProfileFigures figures_of(const Covers *covers)
{
    if (covers->first_us == INT64_MAX)
        return (ProfileFigures){0};
    int64_t kernel_time_us = covers->all_us.end - covers->first_us;
    int64_t exposed_us = covers->compute_or_comm_us.length - covers->compute_us.length;
    return (ProfileFigures){
        .kernel_time_us = kernel_time_us,
        .idle_us = kernel_time_us - covers->all_us.length,
        .compute_us = covers->compute_us.length,
        .non_compute_us = covers->all_us.length - covers->compute_us.length,
        .comm_us = covers->comm_us.length,
        .overlap_us = covers->comm_us.length - exposed_us,
        .exposed_comm_us = exposed_us,
    };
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
        else if (subject == EVENT_COMPUTE)
            cover_add(&compute_ns, record.key, end_ns);
        if (mark == MARK_COUNTED_EVENT)
            covers_add(&covers, (EventKind)subject, record.key, end_ns);
    }
    return figures_of(&covers);
}
