/* The order in which a sweep takes its feasible layouts. One waits while another with a lower bound
 * may still rule it out, so few are simulated in vain. */
#pragma once

#include "sweep/ranking.h"
#include "sweep/survey.h"

typedef struct {
    Candidate **open; /* from `first` on; by scenario, and then by bound */
    guint first;
    guint end;
} Agenda;

/* It borrows the candidates. */
Agenda agenda_of(GArray *feasible);
void agenda_clear(Agenda *agenda);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agenda, agenda_clear)

typedef struct {
    guint all;
    guint for_top; /* of those that may enter the top, whatever their memory */
} WaveLimits;

/* Drops what `ranking` rules out, and moves what is due to `wave`. Returns their count, which is 0
 * only at the end. Without a ranking, all are due. */
guint agenda_take(Agenda *agenda, const Ranking *ranking, WaveLimits limits, Candidate **wave);

/* For one that was taken, and has got a closer bound. */
void agenda_put_back(Agenda *agenda, Candidate *candidate);
