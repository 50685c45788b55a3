/* The constants that `./dev fit` wrote to configs/fitted/, as FAMILY.KEY, or as KEY for all. */
#pragma once

#include "base/ini.h"
#include "cluster/cluster.h"

Ini *fitted_read(void);

/* All but those of one file: where the fit that writes it starts from. */
Ini *fitted_read_without(const char *path);

/* Sets the constants of the families that one part of the cluster belongs to. */
bool fitted_apply(const Ini *fitted, ClusterPart part, Cluster *cluster, GError **error);
