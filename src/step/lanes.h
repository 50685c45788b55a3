/*
 * Which ranks must be simulated apart. Ranks that TP, CP or EP collectives keep in step go at the
 * pace of their slowest, so one stands for them all; a lane is such a rank on every stage. Lanes
 * meet in the collectives over DP and at the barrier. A lane that is nowhere slower than another
 * never holds anything up, and is left out: so one slow GPU costs no more than none.
 */
#pragma once

#include "workload/workload.h"

/* How many times as long things take. */
typedef struct {
    double gpu;
    double nic;
} Pace;

typedef struct Lanes Lanes;

/* There is always at least one. */
Lanes *lanes_new(const Workload *workload);
void lanes_free(Lanes *lanes);

uint32_t lanes_count(const Lanes *lanes);
Pace lanes_pace(const Lanes *lanes, uint32_t lane, uint32_t stage);

/* Of the slowest NIC of a stage, in any lane. */
double lanes_stage_nic_factor(const Lanes *lanes, uint32_t stage);

/* Whether a group's collectives join the lanes. */
bool lanes_meet_in(Group group);
