/* What Muon's Newton-Schulz iterations take. */
#pragma once

#include "model/operators.h"

/* For all matrices of a piece. Each TP rank gathers a matrix and works on the whole of it. */
double muon_piece_ns(const Training *training, const Cluster *cluster, uint32_t piece);
