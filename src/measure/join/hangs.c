#include "measure/join/hangs.h"

#include "base/order.h"
#include "base/units.h"
#include "measure/data/spread.h"
#include "measure/join/stalls.h"

/* Any job that is killed has waited for an interval of the recorder's, or two. */
#define DOUBTFUL_INTERVALS 3

static const Stance blamed[] = {STANCE_NOT_CALLED, STANCE_EXITED, STANCE_SILENT, STANCE_QUEUED};

static const CommRank *seat_at(const RankSet *set, guint index)
{
    return set->seats && index < set->seats->len ? set->seats->pdata[index] : NULL;
}

/* Adds the parties that are to blame for it. Returns whether one of them is new. */
static bool add_culprits(GHashTable *culprits, const Hang *hang)
{
    bool has_new = false;
    for (size_t i = 0; i < G_N_ELEMENTS(blamed); i++) {
        const CommRank *seat = NULL;
        for (guint s = 0; (seat = seat_at(&hang->ranks[blamed[i]], s)); s++)
            has_new |= g_hash_table_add(culprits, seat->party);
    }
    return has_new;
}

static HangKind kind_of(const Hang *hang)
{
    if (hang->ranks[STANCE_OTHER_CALL].count > 0)
        return HANG_MISMATCH;
    if (hang->ranks[STANCE_ELSEWHERE].count > 0)
        return HANG_CONSEQUENCE;
    for (size_t i = 0; i < G_N_ELEMENTS(blamed); i++)
        if (hang->ranks[blamed[i]].count > 0)
            return HANG_ABSENT;
    if (hang->ranks[STANCE_NO_FILE].count > 0)
        return HANG_UNKNOWN;
    return hang->kind == HANG_DEADLOCK ? HANG_DEADLOCK : HANG_ALL_ENTERED;
}

/* A hang that lacks a rank for which no other answers is a cause of its own. */
static void set_kinds(const GPtrArray *hangs)
{
    g_autoptr(GHashTable) culprits = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < hangs->len; i++) {
        Hang *hang = hangs->pdata[i];
        hang->kind = kind_of(hang);
        if (hang->kind != HANG_CONSEQUENCE)
            add_culprits(culprits, hang);
    }
    for (guint i = 0; i < hangs->len; i++) {
        Hang *hang = hangs->pdata[i];
        if (hang->kind == HANG_CONSEQUENCE && add_culprits(culprits, hang))
            hang->kind = HANG_ABSENT;
    }
}

static Hang *awaited_by(const Stalls *stalls, const Hang *hang)
{
    return g_hash_table_lookup(stalls->stuck_in, seat_at(&hang->ranks[STANCE_ELSEWHERE], 0)->party);
}

static bool is_untraced(const Hang *hang)
{
    return hang->kind == HANG_CONSEQUENCE && !hang->cause;
}

/* Follows the waits from `start` to a cause, or round a circle, which is a deadlock. */
static void trace_cause(const Stalls *stalls, Hang *start)
{
    g_autoptr(GHashTable) path = g_hash_table_new(NULL, NULL);
    Hang *end = start;
    while (is_untraced(end) && g_hash_table_add(path, end))
        end = awaited_by(stalls, end);
    for (Hang *hang = end; is_untraced(hang); hang = awaited_by(stalls, hang))
        hang->kind = HANG_DEADLOCK;
    Hang *cause = end->cause ? end->cause : end;
    for (Hang *hang = start; is_untraced(hang); hang = awaited_by(stalls, hang)) {
        hang->cause = cause;
        cause->consequences++;
    }
}

static bool is_certain(const Hang *hang, double after_s, bool trusts_queue)
{
    const RankSet *absent = &hang->ranks[STANCE_NOT_CALLED];
    bool is_at_odds = hang->kind == HANG_MISMATCH || hang->kind == HANG_DEADLOCK;
    if (hang->communicator->is_dumped)
        return hang->call.has_timed_out || is_at_odds ||
               (absent->count > 0 && hang->ranks[STANCE_FINISHED].count == 0);
    /* That may be a lost report. If not, the ranks that went on will wait in a later call. */
    if (hang->ranks[STANCE_FINISHED].count > 0 &&
        (hang->kind == HANG_ALL_ENTERED || hang->kind == HANG_UNKNOWN))
        return false;
    /* That all have queued a call of which the GPU says nothing is no sign of anything. */
    if (trusts_queue && hang->kind != HANG_ABSENT && hang->kind != HANG_MISMATCH)
        return false;
    const CommRank *seat = NULL;
    for (guint i = 0; (seat = seat_at(absent, i)); i++)
        if (seat->is_closed)
            return true;
    return hang->waited_s >= after_s;
}

static int compare_hangs(const void *a_data, const void *b_data)
{
    const Hang *a = *(const Hang *const *)a_data;
    const Hang *b = *(const Hang *const *)b_data;
    int order = ORDER(a->kind, b->kind);
    order = order ? order : ORDER(b->consequences, a->consequences);
    return order ? order : ORDER(b->ranks[STANCE_ENTERED].count, a->ranks[STANCE_ENTERED].count);
}

/* Each side of a mismatch names the other, so the side with most ranks stands for all. */
static void fold_mismatches(const GPtrArray *hangs)
{
    g_autoptr(GHashTable) largest = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < hangs->len; i++) {
        Hang *hang = hangs->pdata[i];
        const Hang *known = g_hash_table_lookup(largest, hang->communicator);
        if (hang->kind == HANG_MISMATCH &&
            (!known || hang->ranks[STANCE_ENTERED].count > known->ranks[STANCE_ENTERED].count))
            g_hash_table_insert(largest, hang->communicator, hang);
    }
    for (guint i = 0; i < hangs->len; i++) {
        Hang *hang = hangs->pdata[i];
        Hang *side = g_hash_table_lookup(largest, hang->communicator);
        if (hang->kind == HANG_MISMATCH && hang != side)
            hang->cause = side;
    }
}

static GPtrArray *find(const Standings *standings, double after_s, bool trusts_queue)
{
    g_auto(Stalls) stalls = stalls_find(standings, after_s, trusts_queue);
    GPtrArray *all = stalls.hangs;
    set_kinds(all);
    fold_mismatches(all);
    for (guint i = 0; i < all->len; i++)
        trace_cause(&stalls, all->pdata[i]);
    g_autoptr(GHashTable) certain = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < all->len; i++) {
        Hang *hang = all->pdata[i];
        if (is_certain(hang, after_s, trusts_queue))
            g_hash_table_add(certain, hang->cause ? hang->cause : hang);
    }
    GPtrArray *hangs = g_ptr_array_new_with_free_func((GDestroyNotify)hang_free);
    g_ptr_array_set_free_func(all, NULL);
    for (guint i = 0; i < all->len; i++) {
        Hang *hang = all->pdata[i];
        if (g_hash_table_contains(certain, hang->kind == HANG_CONSEQUENCE ? hang->cause : hang))
            g_ptr_array_add(hangs, hang);
        else
            hang_free(hang);
    }
    g_ptr_array_sort(hangs, compare_hangs);
    return hangs;
}

GPtrArray *hangs_find(const Standings *standings, double after_s)
{
    if (standings->is_full)
        return g_ptr_array_new();
    g_autoptr(GPtrArray) hangs = find(standings, after_s, false);
    return hangs->len > 0 ? g_steal_pointer(&hangs) : find(standings, after_s, true);
}

void hangs_note_doubt(const Standings *standings, double after_s, Notes *notes)
{
    int64_t interval_ns = 0;
    for (guint i = 0; i < standings->parties->len; i++)
        interval_ns = MAX(interval_ns, ((const Party *)standings->parties->pdata[i])->interval_ns);
    g_autoptr(GPtrArray) hangs =
        hangs_find(standings, DOUBTFUL_INTERVALS * (double)interval_ns / NS_PER_S);
    if (hangs->len == 0)
        return;
    g_autofree char *text = hang_text(hangs->pdata[0]);
    notes_add(notes, "where the files end, %s. That is no hang yet, by --hang-after %g", text,
              after_s);
}
