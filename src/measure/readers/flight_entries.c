#include "measure/readers/flight_entries.h"

#include <string.h>

#include "base/bounds.h"
#include "base/order.h"
#include "measure/data/spread.h"
#include "measure/data/standings.h"

typedef struct {
    CallRecord shape;
    CommRank *seat; /* may be NULL */
} FlightGroup;

typedef struct {
    const Reading *reading;
    GHashTable *members;
    GHashTable *groups; /* FlightGroup *, by name */
    uint32_t rank;
    Party *party; /* NULL where the file's name has no rank */
} Adding;

static GArray *list_members(const char *text)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint64_t rank = 0;
    while ((text = log_whole(text + strspn(text, "[, "), LIMIT_GPUS, &rank)))
        g_array_append_vals(members, &(uint32_t){(uint32_t)rank}, 1);
    g_array_sort(members, order_uint32s);
    return members;
}

static CommRank *seat_in(const Adding *adding, const CallRecord *shape, const char *name,
                         const char *members, bool has_entries)
{
    Standings *standings = adding->reading->measurements->standings;
    g_autofree char *label = g_strconcat("group ", name, NULL);
    LoggedComm *communicator = standings_communicator(
        standings, &(LoggedComm){shape->communicator, "", standings_keep(standings, label),
                                 shape->ranks, .is_dumped = true});
    if (!communicator->is_dumped)
        return NULL;
    if (!communicator->members)
        communicator->members = list_members(shape->ranks > 0 ? members : "");
    if (!has_entries &&
        !g_array_binary_search(communicator->members, &adding->rank, order_uint32s, NULL))
        return NULL;
    return standings_seat(standings, communicator, adding->rank, adding->party);
}

static const FlightGroup *group_of(const Adding *adding, const char *name, bool has_entries)
{
    FlightGroup *group = g_hash_table_lookup(adding->groups, name);
    if (group)
        return group;
    const char *members = g_hash_table_lookup(adding->members, name);
    members = members ? members : "";
    group = g_new(FlightGroup, 1);
    *group = (FlightGroup){{.rank = adding->rank,
                            .has_whole_size = true,
                            .communicator = call_log_hash(name) + 31 * call_log_hash(members)}};
    call_take_members(&group->shape, members, adding->reading->hints->ranks_per_node);
    if (adding->party)
        group->seat = seat_in(adding, &group->shape, name, members, has_entries);
    g_hash_table_insert(adding->groups, g_strdup(name), group);
    return group;
}

static void add_call(const Reading *reading, const FlightGroup *group, const FlightEntry *entry)
{
    CallRecord call = group->shape;
    call.kind = entry->kind;
    call.bytes = entry->bytes;
    call.sequence = entry->sequence;
    call.time_us = entry->time_us;
    call_name_group(&call, entry->description);
    if (call.kind == COLLECTIVE_SENDRECV)
        call_narrow_to_pair(&call);
    reading_add_call(reading, &call);
}

/* All of a group's collectives are numbered together. */
static CallLane lane_of(Standings *standings)
{
    return (CallLane){standings_keep(standings, ""), NO_RANK};
}

static void count_entry(Standings *standings, CommRank *seat, const FlightEntry *entry)
{
    uint64_t count = entry->sequence + 1;
    standings_count(standings, seat,
                    &(LaneCounts){lane_of(standings), count,
                                  entry->is_started || entry->is_done ? count : 0,
                                  entry->is_done ? count : 0});
    CallRecord named = {0};
    call_name_group(&named, entry->description);
    if (!*seat->communicator->name)
        seat->communicator->name = standings_keep(standings, named.group);
}

/* Without timing, a dump shows no start. Then a rank is in the first call that it has not ended. */
static void add_open_calls(const Adding *adding, const GArray *entries)
{
    Standings *standings = adding->reading->measurements->standings;
    bool shows_starts = false;
    for (guint i = 0; i < entries->len; i++)
        shows_starts |= g_array_index(entries, FlightEntry, i).is_started;
    bool is_first = true;
    for (guint i = 0; i < entries->len; i++) {
        const FlightEntry *entry = &g_array_index(entries, FlightEntry, i);
        CommRank *seat = group_of(adding, entry->group, true)->seat;
        if (!seat || entry->is_pair || entry->is_done ||
            seat_tally(seat, lane_of(standings)).ended > entry->sequence)
            continue;
        const char *name = entry->kind ? collective_names[entry->kind] : entry->name;
        const OpenCall call = {lane_of(standings),
                               entry->sequence,
                               standings_keep(standings, name),
                               entry->kind == COLLECTIVE_ALL_REDUCE ? entry->bytes : 0,
                               .is_running = shows_starts ? entry->is_started : is_first,
                               .has_timed_out = entry->is_retired};
        seat_add_open(seat, &call);
        is_first = false;
    }
}

/* A dump numbers a rank's sends and receives together, so they cannot be matched to their peers'.
 */
static void note_open_pair(const Reading *reading, const GArray *entries)
{
    for (guint i = entries->len; i-- > 0;) {
        const FlightEntry *entry = &g_array_index(entries, FlightEntry, i);
        if (!entry->is_pair)
            continue;
        if (!entry->is_done && !entry->is_retired)
            notes_add(reading->notes,
                      "some dumps end in a send or a receive that is not over; those are not "
                      "joined, so a rank that seems absent from a collective may wait in one");
        return;
    }
}

void flight_entries_add(const Reading *reading, const GArray *entries, GHashTable *members)
{
    Standings *standings = reading->measurements->standings;
    const char *source = reading->place.source;
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Adding adding = {reading, members, groups, call_rank_in_name(source)};
    if (adding.rank != NO_RANK)
        adding.party = standings_party(standings, source, &(Party){source});
    for (guint i = 0; i < entries->len; i++) {
        const FlightEntry *entry = &g_array_index(entries, FlightEntry, i);
        const FlightGroup *group = group_of(&adding, entry->group, true);
        if (entry->time_us > 0)
            add_call(reading, group, entry);
        if (group->seat && !entry->is_pair)
            count_entry(standings, group->seat, entry);
    }
    /* A rank that never called in one of its groups is absent from it, not missing. */
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(members), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        group_of(&adding, name->data, false);
    add_open_calls(&adding, entries);
    note_open_pair(reading, entries);
}
