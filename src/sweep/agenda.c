#include "sweep/agenda.h"

#include <stdlib.h>
#include <string.h>

#include "base/order.h"

static int compare_candidates(const void *a_data, const void *b_data)
{
    const Candidate *a = *(Candidate *const *)a_data;
    const Candidate *b = *(Candidate *const *)b_data;
    int order = ORDER(a->scenario, b->scenario);
    order = order ? order : ORDER(a->least_score, b->least_score);
    return order ? order : ORDER(a->order, b->order);
}

Agenda agenda_of(GArray *feasible)
{
    Agenda agenda = {g_new(Candidate *, feasible->len + 1), 0, feasible->len};
    for (guint i = 0; i < feasible->len; i++)
        agenda.open[i] = &g_array_index(feasible, Candidate, i);
    qsort(agenda.open, agenda.end, sizeof(Candidate *), compare_candidates);
    return agenda;
}

void agenda_clear(Agenda *agenda)
{
    g_clear_pointer(&agenda->open, g_free);
}

static bool may_enter(const Ranking *ranking, const Candidate *candidate, uint64_t memory_bytes)
{
    return ranking_admits(ranking, candidate->scenario, candidate->least_score, memory_bytes);
}

guint agenda_take(Agenda *agenda, const Ranking *ranking, WaveLimits limits, Candidate **wave)
{
    Candidate **open = agenda->open + agenda->first;
    guint seen = 0;
    guint waiting = 0;
    guint size = 0;
    guint for_top = 0;
    uint32_t scenario = UINT32_MAX;
    uint64_t leanest_bytes = UINT64_MAX; /* of the scenario's open layouts so far */
    while (agenda->first + seen < agenda->end && size < limits.all && for_top < limits.for_top) {
        Candidate *candidate = open[seen++];
        uint64_t bytes = candidate->peak_memory_bytes;
        if (ranking && !may_enter(ranking, candidate, bytes))
            continue;
        if (candidate->scenario != scenario)
            leanest_bytes = UINT64_MAX;
        scenario = candidate->scenario;
        bool is_for_top = ranking && may_enter(ranking, candidate, UINT64_MAX);
        for_top += is_for_top;
        if (!ranking || is_for_top || bytes < leanest_bytes || size == 0)
            wave[size++] = candidate;
        else
            open[waiting++] = candidate;
        leanest_bytes = MIN(leanest_bytes, bytes);
    }
    memmove(open + seen - waiting, open, waiting * sizeof(Candidate *));
    agenda->first += seen - waiting;
    return size;
}

void agenda_put_back(Agenda *agenda, Candidate *candidate)
{
    Candidate **open = agenda->open;
    guint at = --agenda->first;
    for (; at + 1 < agenda->end && compare_candidates(&open[at + 1], &candidate) < 0; at++)
        open[at] = open[at + 1];
    open[at] = candidate;
}
