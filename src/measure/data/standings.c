#include "measure/data/standings.h"

#include "base/order.h"
#include "measure/data/spread.h"

enum { TEXT_CHUNK_BYTES = 4096 };

static guint hash_lane(const void *data)
{
    const CallLane *lane = data;
    return g_str_hash(lane->function) + lane->peer * 2654435761U;
}

static gboolean is_same_lane(const void *a_data, const void *b_data)
{
    const CallLane *a = a_data;
    const CallLane *b = b_data;
    return a->function == b->function && a->peer == b->peer;
}

static int compare_ranks(const void *a, const void *b, G_GNUC_UNUSED void *data)
{
    return ORDER(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

static void free_seat(void *data)
{
    CommRank *seat = data;
    g_hash_table_unref(seat->tallies);
    g_array_unref(seat->open);
    g_free(seat);
}

static void free_party(void *party)
{
    g_hash_table_unref(((Party *)party)->seats);
    g_clear_pointer(&((Party *)party)->held, g_array_unref);
    g_free(party);
}

static void free_communicator(void *data)
{
    LoggedComm *communicator = data;
    g_clear_pointer(&communicator->members, g_array_unref);
    g_tree_unref(communicator->seats);
    g_free(communicator);
}

Standings *standings_new(void)
{
    Standings *standings = g_new(Standings, 1);
    *standings = (Standings){
        .parties = g_ptr_array_new_with_free_func(free_party),
        .communicators = g_ptr_array_new_with_free_func(free_communicator),
        .party_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .communicator_by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
        .texts = g_string_chunk_new(TEXT_CHUNK_BYTES),
    };
    standings->send = standings_keep(standings, "Send");
    standings->receive = standings_keep(standings, "Recv");
    return standings;
}

void standings_free(Standings *standings)
{
    g_hash_table_unref(standings->party_by_key);
    g_hash_table_unref(standings->communicator_by_id);
    g_ptr_array_unref(standings->parties);
    g_ptr_array_unref(standings->communicators);
    g_string_chunk_free(standings->texts);
    g_free(standings);
}

const char *standings_keep(Standings *standings, const char *text)
{
    return g_string_chunk_insert_const(standings->texts, text);
}

Party *standings_party(Standings *standings, const char *key, const Party *wanted)
{
    Party *party = g_hash_table_lookup(standings->party_by_key, key);
    if (party)
        return party;
    party = g_memdup2(wanted, sizeof *party);
    party->seats = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(standings->parties, party);
    g_hash_table_insert(standings->party_by_key, g_strdup(key), party);
    return party;
}

LoggedComm *standings_communicator(Standings *standings, const LoggedComm *wanted)
{
    LoggedComm *communicator = g_hash_table_lookup(standings->communicator_by_id, &wanted->id);
    if (communicator)
        return communicator;
    communicator = g_memdup2(wanted, sizeof *communicator);
    communicator->seats = g_tree_new_full(compare_ranks, NULL, NULL, free_seat);
    g_ptr_array_add(standings->communicators, communicator);
    g_hash_table_insert(standings->communicator_by_id, &communicator->id, communicator);
    return communicator;
}

CommRank *standings_seat(Standings *standings, LoggedComm *communicator, uint32_t rank,
                         Party *party)
{
    CommRank *seat = communicator_seat(communicator, rank);
    if (seat)
        return seat->party == party ? seat : NULL;
    if (standings->seat_count == LIMIT_SEATS) {
        standings->is_full = true;
        return NULL;
    }
    standings->seat_count++;
    seat = g_new(CommRank, 1);
    *seat = (CommRank){communicator,
                       rank,
                       party,
                       party->name,
                       g_hash_table_new_full(hash_lane, is_same_lane, g_free, NULL),
                       g_array_new(FALSE, FALSE, sizeof(OpenCall))};
    g_tree_insert(communicator->seats, GUINT_TO_POINTER(rank), seat);
    return seat;
}

void standings_count(Standings *standings, CommRank *seat, const LaneCounts *tally)
{
    LaneCounts *known = g_hash_table_lookup(seat->tallies, tally);
    if (known) {
        known->queued = MAX(known->queued, tally->queued);
        known->started = MAX(known->started, tally->started);
        known->ended = MAX(known->ended, tally->ended);
    } else if (standings->tally_count < LIMIT_TALLIES) {
        standings->tally_count++;
        g_hash_table_add(seat->tallies, g_memdup2(tally, sizeof *tally));
    } else {
        standings->is_full = true;
    }
}

CommRank *communicator_seat(const LoggedComm *communicator, uint32_t rank)
{
    return g_tree_lookup(communicator->seats, GUINT_TO_POINTER(rank));
}

static gboolean list_seat(G_GNUC_UNUSED void *rank, void *seat, void *list)
{
    g_ptr_array_add(list, seat);
    return FALSE;
}

GPtrArray *communicator_seats(const LoggedComm *communicator)
{
    GPtrArray *list = g_ptr_array_new();
    g_tree_foreach(communicator->seats, list_seat, list);
    return list;
}

LaneCounts seat_tally(const CommRank *seat, CallLane lane)
{
    const LaneCounts *tally = g_hash_table_lookup(seat->tallies, &lane);
    return tally ? *tally : (LaneCounts){lane};
}

void seat_add_open(CommRank *seat, const OpenCall *call)
{
    if (seat->open->len < LIMIT_OPEN_CALLS)
        g_array_append_vals(seat->open, call, 1);
}
