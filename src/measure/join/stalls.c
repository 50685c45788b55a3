#include "measure/join/stalls.h"

#include "base/order.h"
#include "base/units.h"

/* More different calls than this in one communicator say nothing new. */
enum { MOST_CALLS = 8, SILENT_INTERVALS = 3 };

typedef struct {
    const Standings *standings;
    double least_wait_s;
    bool trusts_queue;
    Stalls stalls;
    GHashTable *stuck; /* the GArray of OpenCall that each CommRank * is stuck in */
} Search;

static double waited_s(const CommRank *seat, const OpenCall *call)
{
    int64_t until_ns = seat->is_closed ? seat->closed_ns : seat->party->seen_ns;
    return MAX((double)until_ns - (double)call->since_ns, 0) / NS_PER_S;
}

static bool is_pair(const OpenCall *call)
{
    return call->lane.peer != NO_RANK;
}

static CallLane other_side(const Search *search, const CommRank *seat, const OpenCall *call)
{
    const Standings *standings = search->standings;
    return (CallLane){call->lane.function == standings->send ? standings->receive : standings->send,
                      seat->rank};
}

static bool is_same_call(const OpenCall *a, const OpenCall *b)
{
    if (is_pair(a) || is_pair(b))
        return is_pair(a) && is_pair(b);
    return a->lane.function == b->lane.function && a->number == b->number && a->name == b->name &&
           (a->bytes == b->bytes || a->bytes == 0 || b->bytes == 0);
}

/* The first of the calls that is the same as `wanted`, or NULL. */
static const OpenCall *find_call(const GArray *calls, const OpenCall *wanted)
{
    for (guint i = 0; calls && i < calls->len; i++)
        if (is_same_call(&g_array_index(calls, OpenCall, i), wanted))
            return &g_array_index(calls, OpenCall, i);
    return NULL;
}

static void add_stuck(Search *search, CommRank *seat, const OpenCall *call)
{
    if (waited_s(seat, call) < search->least_wait_s && !seat->is_closed &&
        !seat->communicator->is_dumped)
        return;
    GArray *calls = g_hash_table_lookup(search->stuck, seat);
    if (!calls) {
        calls = g_array_new(FALSE, FALSE, sizeof(OpenCall));
        g_hash_table_insert(search->stuck, seat, calls);
    }
    g_array_append_vals(calls, call, 1);
}

/* NCCL may lose the report of a call's end. Then the process goes on, and its neighbour has ended
 * the call. */
static bool has_lost_its_end(const Search *search, const CommRank *seat, const CommRank *neighbour,
                             const OpenCall *call)
{
    if (seat->party->changed_ns - call->since_ns <= SILENT_INTERVALS * seat->party->interval_ns)
        return false;
    if (!is_pair(call))
        return seat_tally(neighbour, call->lane).ended > call->number;
    const CommRank *peer = communicator_seat(seat->communicator, call->lane.peer);
    return peer && seat_tally(peer, other_side(search, seat, call)).ended > call->number;
}

/* Of collectives, only the first counts: the others cannot end before it. */
static void add_open_calls(Search *search, CommRank *seat, const CommRank *neighbour)
{
    const OpenCall *first = NULL;
    for (guint i = 0; i < seat->open->len; i++) {
        const OpenCall *call = &g_array_index(seat->open, OpenCall, i);
        if (call->is_running == search->trusts_queue ||
            seat_tally(seat, call->lane).ended > call->number ||
            (!seat->is_closed && has_lost_its_end(search, seat, neighbour, call)))
            continue;
        if (is_pair(call))
            add_stuck(search, seat, call);
        else if (!first || call->since_ns < first->since_ns ||
                 (call->lane.function == first->lane.function && call->number < first->number))
            first = call;
    }
    if (first)
        add_stuck(search, seat, first);
}

/* Without GPU times no call is open. Then a rank is stuck if it queued more than another did. */
static void add_uneven_calls(Search *search, const GPtrArray *seats)
{
    static const char *const functions[] = {"AllReduce", "AllGather", "ReduceScatter"};
    for (size_t f = 0; f < G_N_ELEMENTS(functions); f++) {
        CallLane lane = {g_string_chunk_insert_const(search->standings->texts, functions[f]),
                         NO_RANK};
        uint64_t least = UINT64_MAX;
        for (guint i = 0; i < seats->len; i++)
            least = MIN(least, seat_tally(seats->pdata[i], lane).queued);
        for (guint i = 0; i < seats->len; i++) {
            CommRank *seat = seats->pdata[i];
            const OpenCall call = {lane, least, collective_names[call_kind_named(lane.function)],
                                   .since_ns = seat->party->changed_ns};
            if (!seat->has_times && seat->open->len == 0 && seat_tally(seat, lane).queued > least)
                add_stuck(search, seat, &call);
        }
    }
}

static Hang *hang_of(Search *search, guint first, const CommRank *seat, const OpenCall *call)
{
    GPtrArray *hangs = search->stalls.hangs;
    for (guint i = first; i < hangs->len; i++)
        if (is_same_call(&((Hang *)hangs->pdata[i])->call, call))
            return hangs->pdata[i];
    if (hangs->len - first == MOST_CALLS)
        return NULL;
    Hang *hang = g_new(Hang, 1);
    *hang = (Hang){seat->communicator, *call};
    g_ptr_array_add(hangs, hang);
    return hang;
}

static void add_hangs_of_seat(Search *search, guint first, const CommRank *seat)
{
    const GArray *calls = g_hash_table_lookup(search->stuck, seat);
    uint32_t pairs = 0;
    for (guint i = 0; calls && i < calls->len; i++) {
        const OpenCall *call = &g_array_index(calls, OpenCall, i);
        Hang *hang = hang_of(search, first, seat, call);
        if (!hang)
            continue;
        hang->call_count = is_pair(call) ? hang->call_count + 1 : 1;
        hang->waited_s = MAX(hang->waited_s, waited_s(seat, call));
        hang->call.has_timed_out |= call->has_timed_out;
        uint32_t ranks = seat->communicator->ranks;
        if (is_pair(call) && ++pairs == 2 * (ranks - 1) && ranks > 3)
            hang->call.name = collective_names[COLLECTIVE_ALLTOALL];
        /* Nothing shows which of a process's ranks share a GPU. */
        if (!search->trusts_queue && !seat->party->has_several_ranks &&
            !g_hash_table_contains(search->stalls.stuck_in, seat->party))
            g_hash_table_insert(search->stalls.stuck_in, seat->party, hang);
    }
}

/* Whether its file ends in the first half of the wait. */
static bool has_left(const Party *party, const Hang *hang, int64_t latest_ns)
{
    double early_ns = (double)latest_ns - (double)party->seen_ns;
    return early_ns > hang->waited_s * NS_PER_S / 2 &&
           early_ns > SILENT_INTERVALS * (double)party->interval_ns;
}

static Stance stance_of_absent(const Search *search, const CommRank *seat, bool has_queued)
{
    if (g_hash_table_contains(search->stalls.stuck_in, seat->party))
        return STANCE_ELSEWHERE;
    return has_queued ? STANCE_QUEUED : STANCE_NOT_CALLED;
}

static Stance stance_in_collective(const Search *search, Hang *hang, const CommRank *waiter,
                                   const CommRank *seat)
{
    const OpenCall *call = &hang->call;
    const GArray *stuck = g_hash_table_lookup(search->stuck, seat);
    if (find_call(stuck, call))
        return STANCE_ENTERED;
    LaneCounts tally = seat_tally(seat, call->lane);
    if (tally.ended > call->number)
        return STANCE_FINISHED;
    const OpenCall *other = stuck ? &g_array_index(stuck, OpenCall, stuck->len - 1) : NULL;
    /* A rank that is in a call which the waiter has behind it is only slow. */
    if (other && !is_pair(other) && seat_tally(waiter, other->lane).ended <= other->number &&
        (other->lane.function == call->lane.function ? other->number == call->number
                                                     : tally.started <= call->number)) {
        if (!hang->other_call.name)
            hang->other_call = *other;
        return STANCE_OTHER_CALL;
    }
    if ((search->trusts_queue ? tally.queued : tally.started) > call->number)
        return STANCE_ENTERED;
    return stance_of_absent(search, seat, tally.queued > call->number);
}

static int compare_ranks(const void *a, const void *b)
{
    return ORDER(GPOINTER_TO_UINT(a), GPOINTER_TO_UINT(b));
}

/* Of two stances of a peer, the one that says more. */
static void offer_stance(GTree *stances, uint32_t rank, Stance stance)
{
    void *known = NULL;
    if (!g_tree_lookup_extended(stances, GUINT_TO_POINTER(rank), NULL, &known) ||
        stance < GPOINTER_TO_UINT(known))
        g_tree_insert(stances, GUINT_TO_POINTER(rank), GUINT_TO_POINTER(stance));
}

/* Returns whether the peer has yet to start its side. */
static bool judge_peer(const Search *search, const CommRank *seat, const OpenCall *call,
                       GTree *stances)
{
    const CommRank *peer = communicator_seat(seat->communicator, call->lane.peer);
    offer_stance(stances, seat->rank, STANCE_ENTERED);
    if (!peer) {
        offer_stance(stances, call->lane.peer, STANCE_NO_FILE);
        return false;
    }
    LaneCounts tally = seat_tally(peer, other_side(search, seat, call));
    offer_stance(stances, peer->rank,
                 tally.ended > call->number ? STANCE_FINISHED
                 : tally.started > call->number
                     ? STANCE_ENTERED
                     : stance_of_absent(search, peer, tally.queued > call->number));
    return tally.started <= call->number && tally.ended <= call->number;
}

static void judge_pairs(const Search *search, Hang *hang, const GPtrArray *seats, GTree *stances)
{
    for (guint i = 0; i < seats->len; i++) {
        const GArray *calls = g_hash_table_lookup(search->stuck, seats->pdata[i]);
        for (guint c = 0; calls && c < calls->len; c++) {
            const OpenCall *call = &g_array_index(calls, OpenCall, c);
            /* It stays a deadlock only if no rank outside these calls is to blame. */
            if (is_pair(call) && judge_peer(search, seats->pdata[i], call, stances))
                hang->kind = HANG_DEADLOCK;
        }
    }
}

static void add_ranks_without_files(Hang *hang, const GPtrArray *seats)
{
    const LoggedComm *communicator = hang->communicator;
    RankSet *set = &hang->ranks[STANCE_NO_FILE];
    for (guint i = 0; communicator->members && i < communicator->members->len; i++) {
        uint32_t rank = g_array_index(communicator->members, uint32_t, i);
        if (!communicator_seat(communicator, rank))
            rank_set_add(set, (RankRun){rank, rank}, NULL);
    }
    uint32_t next = 0;
    for (guint i = 0; !communicator->is_dumped && i <= seats->len; i++) {
        uint32_t rank = i < seats->len ? ((CommRank *)seats->pdata[i])->rank : communicator->ranks;
        if (rank > next)
            rank_set_add(set, (RankRun){next, rank - 1}, NULL);
        next = rank + 1;
    }
}

typedef struct {
    Hang *hang;
    int64_t latest_ns; /* that a waiter was seen */
} Placing;

static gboolean place_rank(void *key, void *value, void *data)
{
    const Placing *placing = data;
    Hang *hang = placing->hang;
    uint32_t rank = GPOINTER_TO_UINT(key);
    Stance stance = GPOINTER_TO_UINT(value);
    CommRank *seat = communicator_seat(hang->communicator, rank);
    if (seat && stance != STANCE_FINISHED && has_left(seat->party, hang, placing->latest_ns))
        stance = seat->party->has_exited ? STANCE_EXITED : STANCE_SILENT;
    rank_set_add(&hang->ranks[stance], (RankRun){rank, rank}, seat);
    return FALSE;
}

static void judge_ranks(const Search *search, Hang *hang)
{
    g_autoptr(GPtrArray) seats = communicator_seats(hang->communicator);
    const CommRank *waiter = NULL;
    for (guint i = 0; i < seats->len; i++) {
        const CommRank *seat = seats->pdata[i];
        if (find_call(g_hash_table_lookup(search->stuck, seat), &hang->call) &&
            (!waiter || seat->party->seen_ns > waiter->party->seen_ns))
            waiter = seat;
    }
    g_assert(waiter);
    g_autoptr(GTree) stances = g_tree_new(compare_ranks);
    if (is_pair(&hang->call)) {
        judge_pairs(search, hang, seats, stances);
    } else {
        for (guint i = 0; i < seats->len; i++)
            offer_stance(stances, ((const CommRank *)seats->pdata[i])->rank,
                         stance_in_collective(search, hang, waiter, seats->pdata[i]));
        add_ranks_without_files(hang, seats);
    }
    Placing placing = {hang, waiter->is_closed ? waiter->closed_ns : waiter->party->seen_ns};
    g_tree_foreach(stances, place_rank, &placing);
}

Stalls stalls_find(const Standings *standings, double least_wait_s, bool trusts_queue)
{
    g_autoptr(GHashTable) stuck =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    Search search = {
        standings,
        least_wait_s,
        trusts_queue,
        {g_ptr_array_new_with_free_func((GDestroyNotify)hang_free), g_hash_table_new(NULL, NULL)},
        stuck};
    GPtrArray *hangs = search.stalls.hangs;
    for (guint c = 0; c < standings->communicators->len; c++) {
        g_autoptr(GPtrArray) seats = communicator_seats(standings->communicators->pdata[c]);
        for (guint i = 0; i < seats->len; i++)
            add_open_calls(&search, seats->pdata[i], seats->pdata[(i + 1) % seats->len]);
        if (trusts_queue)
            add_uneven_calls(&search, seats);
        guint first = hangs->len;
        for (guint i = 0; i < seats->len; i++)
            add_hangs_of_seat(&search, first, seats->pdata[i]);
    }
    for (guint i = 0; i < hangs->len; i++)
        judge_ranks(&search, hangs->pdata[i]);
    return search.stalls;
}

void stalls_clear(Stalls *stalls)
{
    g_clear_pointer(&stalls->hangs, g_ptr_array_unref);
    g_clear_pointer(&stalls->stuck_in, g_hash_table_unref);
}
