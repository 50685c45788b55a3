#include "measure/join/recorded.h"

#include <string.h>

#include "base/units.h"

static void note_counts(Notes *notes, const char *title, const uint64_t *counts,
                        const char *const *words, size_t kinds)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < kinds; i++)
        if (counts[i] > 0)
            g_string_append_printf(text, "%s%s %s", text->len ? "; " : "",
                                   units_format_count(counts[i]).text, words[i]);
    if (text->len > 0)
        notes_add(notes, "%s: %s", title, text->str);
}

static void note_parties(const GPtrArray *parties, Notes *notes)
{
    static const char *const losses[LOST_KINDS] = {
        [LOST_RING] = "calls to a full ring",
        [LOST_DISK] = "calls that it could not write",
        [LOST_POOL] = "calls' times to a full pool",
        [LOST_CHANNELS] = "reports of channels",
        [LOST_COMMS] = "communicators",
    };
    uint64_t lost[LOST_KINDS] = {0};
    guint recorded = 0;
    guint rotated = 0;
    guint unended = 0;
    const char *job = NULL;
    for (guint i = 0; i < parties->len; i++) {
        const Party *party = parties->pdata[i];
        if (!party->job)
            continue;
        if (job && job != party->job)
            notes_add(notes, "the recorded calls are of several jobs, and are pooled; give one "
                             "job's files to keep them apart");
        job = party->job;
        recorded++;
        rotated += party->first_part > 0;
        unended += !party->has_exited;
        for (LostKind kind = 0; kind < LOST_KINDS; kind++)
            lost[kind] += party->lost[kind];
    }
    note_counts(notes, "the recorder lost", lost, losses, LOST_KINDS);
    if (rotated > 0)
        notes_add(notes,
                  "the first parts of %u of the %u recordings are gone or passed over, so "
                  "only later calls count",
                  rotated, recorded);
    if (unended > 0)
        notes_add(notes,
                  "%u of the %u recordings have no end: the process still runs or was killed, or "
                  "its file is cut off",
                  unended, recorded);
}

static void note_missing_ranks(const GPtrArray *communicators, Notes *notes)
{
    const LoggedComm *largest = NULL;
    for (guint i = 0; i < communicators->len; i++) {
        const LoggedComm *next = communicators->pdata[i];
        if (!next->is_dumped && (uint32_t)g_tree_nnodes(next->seats) < next->ranks &&
            (!largest || next->ranks > largest->ranks))
            largest = next;
    }
    if (largest)
        notes_add(notes, "only %d of the %u ranks of communicator %s have a file",
                  g_tree_nnodes(largest->seats), largest->ranks, largest->label);
}

void recorded_note_gaps(const Standings *standings, uint64_t unjoined, Notes *notes)
{
    static const char *const skips[SKIP_COUNT] = {
        [SKIP_PARTIAL] = "partly timed",
        [SKIP_UNTIMED] = "untimed",
        [SKIP_UNFINISHED] = "unfinished, or in a group that may be",
        [SKIP_UNKNOWN] = "of an unknown kind or type",
        [SKIP_MIXED] = "in groups that are incomplete, or no single collective",
    };
    note_missing_ranks(standings->communicators, notes);
    note_parties(standings->parties, notes);
    uint64_t skipped[SKIP_COUNT];
    memcpy(skipped, standings->skipped, sizeof skipped);
    for (guint i = 0; i < standings->parties->len; i++) {
        const GArray *held = ((const Party *)standings->parties->pdata[i])->held;
        skipped[SKIP_UNFINISHED] += held ? held->len : 0;
    }
    note_counts(notes, "records that give no time", skipped, skips, SKIP_COUNT);
    if (unjoined > 0)
        notes_add(notes,
                  "%s call%s left out for want of a rank's time, without which waiting "
                  "would pass for transfer",
                  units_format_count(unjoined).text, plural(unjoined));
    if (standings->is_full)
        notes_add(notes,
                  "some ranks are left out, and no hang is looked for; the limits are %d "
                  "ranks of communicators and %d counts of calls",
                  LIMIT_SEATS, LIMIT_TALLIES);
}
