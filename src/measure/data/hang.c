#include "measure/data/hang.h"

#include <inttypes.h>

#include "base/notes.h"
#include "base/units.h"

enum { SHOWN_RUNS = 6, SHOWN_HOSTS = 3 };

const char *const stance_names[STANCE_COUNT] = {"entered",   "not_called", "other_call",
                                                "exited",    "silent",     "queued",
                                                "elsewhere", "finished",   "no_file"};
const char *const hang_kind_names[HANG_KIND_COUNT] = {"absent",      "mismatch", "deadlock",
                                                      "all_entered", "unknown",  "consequence"};

void hang_free(Hang *hang)
{
    for (Stance stance = 0; stance < STANCE_COUNT; stance++) {
        g_clear_pointer(&hang->ranks[stance].runs, g_array_unref);
        g_clear_pointer(&hang->ranks[stance].seats, g_ptr_array_unref);
    }
    g_free(hang);
}

void rank_set_add(RankSet *set, RankRun run, CommRank *seat)
{
    if (!set->runs) {
        set->runs = g_array_new(FALSE, FALSE, sizeof(RankRun));
        set->seats = g_ptr_array_new();
    }
    RankRun *last = set->count ? &g_array_index(set->runs, RankRun, set->runs->len - 1) : NULL;
    if (last && last->last + 1 == run.first)
        last->last = run.last;
    else
        g_array_append_val(set->runs, run);
    set->count += run.last - run.first + 1;
    if (seat)
        g_ptr_array_add(set->seats, seat);
}

char *rank_set_text(const RankSet *set, guint most)
{
    GString *text = g_string_new(NULL);
    uint32_t left = set->count;
    for (guint i = 0; left > 0 && i < most; i++) {
        RankRun run = g_array_index(set->runs, RankRun, i);
        g_string_append_printf(text, "%s%u", i ? ", " : "", run.first);
        if (run.last > run.first)
            g_string_append_printf(text, "-%u", run.last);
        left -= run.last - run.first + 1;
    }
    if (left > 0)
        g_string_append_printf(text, " and %s more", units_format_count(left).text);
    return g_string_free(text, FALSE);
}

GPtrArray *rank_set_hosts(const RankSet *set)
{
    GPtrArray *hosts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; set->seats && i < set->seats->len; i++) {
        const char *host = ((const CommRank *)set->seats->pdata[i])->party->host;
        if (!host || g_hash_table_contains(seen, host))
            continue;
        g_ptr_array_add(hosts, g_strdup(host));
        g_hash_table_add(seen, hosts->pdata[hosts->len - 1]);
    }
    return hosts;
}

static void append_ranks(GString *text, const RankSet *set)
{
    g_autofree char *ranks = rank_set_text(set, SHOWN_RUNS);
    g_string_append_printf(text, "rank%s %s", plural(set->count), ranks);
    g_autoptr(GPtrArray) hosts = rank_set_hosts(set);
    if (hosts->len == 0)
        return;
    if (set->count == 1) {
        g_string_append_printf(text, " (%s)",
                               ((const CommRank *)set->seats->pdata[0])->party->name);
        return;
    }
    for (guint i = 0; i < MIN(hosts->len, SHOWN_HOSTS); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : " (", (const char *)hosts->pdata[i]);
    if (hosts->len > SHOWN_HOSTS)
        g_string_append_printf(text, " and %s more host%s",
                               units_format_count(hosts->len - SHOWN_HOSTS).text,
                               plural(hosts->len - SHOWN_HOSTS));
    g_string_append_c(text, ')');
}

static void append_call(GString *text, const OpenCall *call)
{
    g_string_append_printf(text, "%s %" PRIu64, call->name, call->number);
    if (call->bytes > 0)
        g_string_append_printf(text, " (%s)", units_format_bytes(call->bytes).text);
}

char *hang_call_text(const Hang *hang)
{
    const LoggedComm *communicator = hang->communicator;
    GString *text = g_string_new(NULL);
    if (hang->call_count == 1)
        append_call(text, &hang->call);
    else if (g_str_equal(hang->call.name, collective_names[COLLECTIVE_ALLTOALL]))
        g_string_append(text, "an alltoall");
    else
        g_string_append_printf(text, "a set of %s sends and receives",
                               units_format_count(hang->call_count).text);
    g_string_append_printf(text, " on %s (%s",
                           *communicator->name ? communicator->name : "a communicator",
                           communicator->label);
    if (communicator->ranks > 0)
        g_string_append_printf(text, ", %s ranks", units_format_count(communicator->ranks).text);
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

char *hang_stance_text(const Hang *hang, Stance stance)
{
    static const char *const phrases[STANCE_COUNT] = {
        [STANCE_ENTERED] = " entered it",
        [STANCE_NOT_CALLED] = " had not called it",
        [STANCE_OTHER_CALL] = " entered another call in its place: ",
        [STANCE_EXITED] = " had exited",
        [STANCE_SILENT] = " had stopped writing, as a killed process does",
        [STANCE_QUEUED] = " had queued it, but the GPU had not started it",
        [STANCE_ELSEWHERE] = " waited in another call",
        [STANCE_FINISHED] = " had finished it",
        [STANCE_NO_FILE] = " left no file",
    };
    bool is_pair = hang->call.lane.peer != NO_RANK;
    GString *text = g_string_new(NULL);
    append_ranks(text, &hang->ranks[stance]);
    g_string_append(text, is_pair && stance == STANCE_NOT_CALLED ? " had not called the other side"
                                                                 : phrases[stance]);
    if (stance == STANCE_OTHER_CALL)
        append_call(text, &hang->other_call);
    return g_string_free(text, FALSE);
}

char *hang_verdict_text(const Hang *hang)
{
    static const char *const verdicts[HANG_KIND_COUNT] = {
        [HANG_ABSENT] = "",
        [HANG_MISMATCH] = " in a mismatch",
        [HANG_DEADLOCK] = " in a deadlock of calls that wait for each other",
        [HANG_ALL_ENTERED] = ", although no rank is absent, so suspect the network or a GPU",
        [HANG_UNKNOWN] = ", and the files that could say why are missing",
        [HANG_CONSEQUENCE] = ", only because of ",
    };
    g_autofree char *call = hang_call_text(hang);
    g_autofree char *cause = hang->cause ? hang_call_text(hang->cause) : g_strdup("");
    GString *text = g_string_new(call);
    if (hang->waited_s >= 0.01)
        g_string_append_printf(text, " has waited %s", units_format_duration(hang->waited_s).text);
    else
        g_string_append(text, " did not end");
    g_string_append_printf(text, "%s%s", verdicts[hang->kind], cause);
    return g_string_free(text, FALSE);
}

char *hang_text(const Hang *hang)
{
    g_autofree char *verdict = hang_verdict_text(hang);
    GString *text = g_string_new(verdict);
    const char *mark = ": ";
    /* Those who entered come last, since a narrow screen cuts the end off. */
    for (Stance next = 1; next <= STANCE_COUNT; next++) {
        Stance stance = next % STANCE_COUNT;
        g_autofree char *part = hang->ranks[stance].count ? hang_stance_text(hang, stance) : NULL;
        if (part)
            g_string_append_printf(text, "%s%s", mark, part);
        mark = part ? "; " : mark;
    }
    return g_string_free(text, FALSE);
}
