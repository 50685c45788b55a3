#pragma once

#include "network/graph.h"

/* The most that the first half of the hosts can send to the second, by any paths. That is the rate
 * of the narrowest cut between those halves, in one direction. 0 for a single host. */
double network_bisection_GBps(const Network *network);
