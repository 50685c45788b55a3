#include "profile/calls.h"

#include <string.h>

#include "base/order.h"
#include "comm/call_names.h"

/* More than a rank has of either. Beyond it they are unknown. */
enum { MOST_GROUPS = 16384, MOST_NAMES = 16384 };

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    const char *name;
    uint64_t bytes;
    uint32_t thread;
    CollectiveKind kind : 8;
    bool has_bytes;
} Range;

struct Calls {
    Profile *profile;
    GHashTable *names;
    GArray *ranges; /* of Range */
    bool is_sorted;
};

Calls *calls_new(Profile *profile)
{
    Calls *calls = g_new(Calls, 1);
    *calls = (Calls){profile, g_hash_table_new(g_str_hash, g_str_equal),
                     g_array_new(FALSE, FALSE, sizeof(Range))};
    return calls;
}

void calls_free(Calls *calls)
{
    g_hash_table_unref(calls->names);
    g_array_unref(calls->ranges);
    g_free(calls);
}

static const char *keep_name(Calls *calls, const char *name)
{
    char *kept = g_hash_table_lookup(calls->names, name);
    if (!kept && g_hash_table_size(calls->names) < MOST_NAMES) {
        kept = g_string_chunk_insert(calls->profile->texts, name);
        g_hash_table_add(calls->names, kept);
    }
    return kept ? kept : "";
}

static const ProfileGroup *keep_group(Profile *profile, const TraceEvent *event)
{
    static const ProfileGroup unknown = {"", "", "", 0};
    uint32_t ranks = event->group_ranks > 0 && event->group_ranks <= LIMIT_GPUS
                         ? (uint32_t)event->group_ranks
                         : 0;
    if (ranks == 0 && !event->group_name[0])
        return &unknown;
    g_autofree char *key =
        g_strdup_printf("%s\n%s\n%u", event->group_name, event->group_members, ranks);
    ProfileGroup *group = g_hash_table_lookup(profile->groups, key);
    if (!group && g_hash_table_size(profile->groups) < MOST_GROUPS) {
        group = g_new(ProfileGroup, 1);
        *group = (ProfileGroup){g_string_chunk_insert(profile->texts, event->group_name),
                                g_string_chunk_insert(profile->texts, event->group_description),
                                g_string_chunk_insert(profile->texts, event->group_members), ranks};
        g_hash_table_insert(profile->groups, g_steal_pointer(&key), group);
    }
    return group ? group : &unknown;
}

ProfileCollective calls_describe(Calls *calls, const TraceEvent *event)
{
    ProfileCollective call = {
        .name = keep_name(calls, event->collective),
        .group = keep_group(calls->profile, event),
        .start_ns = event->start_ns,
        .duration_ns = event->duration_ns,
        .kind = call_kind_named(event->collective),
    };
    /* An all-to-all may receive more than it sends. */
    int64_t elements = call.kind == COLLECTIVE_ALLTOALL
                           ? event->in_elements
                           : MAX(event->in_elements, event->out_elements);
    uint32_t width = elements >= 0 ? call_element_bytes(event->type) : 0;
    call.has_bytes = width > 0 && (uint64_t)elements <= LIMIT_MESSAGE_BYTES / width;
    call.bytes = call.has_bytes ? (uint64_t)elements * width : 0;
    call.is_one_share =
        call.kind == COLLECTIVE_ALL_GATHER && event->out_elements <= event->in_elements;
    return call;
}

void calls_add_range(Calls *calls, const TraceEvent *event)
{
    if (calls->ranges->len == LIMIT_PROFILE_COLLECTIVES)
        return;
    ProfileCollective call = calls_describe(calls, event);
    Range range = {event->start_ns, event->start_ns + event->duration_ns,
                   call.name,       call.bytes,
                   event->thread,   call.kind,
                   call.has_bytes};
    g_array_append_val(calls->ranges, range);
}

static int compare_ranges(const void *a, const void *b)
{
    const Range *first = a;
    const Range *second = b;
    if (first->thread != second->thread)
        return first->thread < second->thread ? -1 : 1;
    return ORDER(first->start_ns, second->start_ns);
}

/* The innermost range of a thread around that time, or NULL. */
static const Range *range_around(const GArray *ranges, uint32_t thread, int64_t time_ns)
{
    /* A coalesced range holds others, which end before the launch. */
    enum { MOST_INSIDE = 256 };
    const Range wanted = {.start_ns = time_ns, .thread = thread};
    guint low = 0;
    for (guint high = ranges->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_ranges(&g_array_index(ranges, Range, middle), &wanted) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (guint back = 1; back <= MIN(low, MOST_INSIDE); back++) {
        const Range *range = &g_array_index(ranges, Range, low - back);
        if (range->thread == thread && time_ns <= range->end_ns)
            return range;
    }
    return NULL;
}

void calls_complete(Calls *calls, uint32_t thread, ProfileCollective *collective)
{
    if (collective->name[0] && collective->has_bytes)
        return;
    if (!calls->is_sorted)
        g_array_sort(calls->ranges, compare_ranges);
    calls->is_sorted = true;
    const Range *range = range_around(calls->ranges, thread, collective->launch_ns);
    if (range && !collective->name[0]) {
        collective->name = range->name;
        collective->kind = range->kind;
    }
    if (range && !collective->has_bytes) {
        collective->bytes = range->bytes;
        collective->has_bytes = range->has_bytes;
        collective->is_one_share = collective->kind == COLLECTIVE_ALL_GATHER;
    }
}
