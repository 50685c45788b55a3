/* The optimizer's step on one rank. */
#pragma once

#include "model/stage_load.h"

enum { MOST_UPDATE_ROWS = 5 };

/* Writes its rows, which all run forward, and returns how many. */
uint32_t update_rows(const Training *training, const Cluster *cluster, const Load *stage,
                     Row rows[MOST_UPDATE_ROWS]);

/* What the last of those rows takes. */
typedef struct {
    double optimizer_ns;
    double buffer_ns; /* clearing and scaling the gradients */
    double host_ns;
} UpdateTimes;

UpdateTimes update_times(const Training *training, const Cluster *cluster, const Load *stage);

/* The parameters that one rank updates. */
double update_own_weights(const Training *training, const Load *stage);
