/* The constants that `./dev fit` wrote to configs/fitted/, as FAMILY.KEY, or as KEY for all. */
#pragma once

#include "base/ini.h"
#include "cluster/cluster.h"

Ini *fitted_read(void);

/* Sets the constants of the families that one part of the cluster belongs to. */
bool fitted_apply(const Ini *fitted, ClusterPart part, Cluster *cluster, GError **error);
