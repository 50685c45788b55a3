/* What a job runs on: the cluster that its spec names, its share of that, and the cost model. */
#pragma once

#include "job/spec.h"

/* It points into itself, so only platform_copy() may copy it. */
typedef struct {
    Allocation allocation;
    Comm comm;
    CommOptions comm_settings; /* with their defaults; the texts are the spec's */
    Wiring *own_wiring;        /* NULL in a copy, which borrows that of `comm` */
} Platform;

/* `platform` starts zeroed, and is to be cleared even after a failure. Also refuses the conditions,
 * and the whole run, that no layout on it could have. */
bool platform_load(const JobSpec *spec, Notes *notes, Platform *platform, GError **error);

/* On a cluster that the caller has found, whatever the spec names. */
bool platform_init(const JobSpec *spec, const Cluster *cluster, Notes *notes, Platform *platform,
                   GError **error);

void platform_clear(Platform *platform);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Platform, platform_clear)

/* For a caller that then changes its copy, which needs no clearing and must not outlive `from`. */
void platform_copy(const Platform *from, Platform *to);

/* `spec` with the defaults that follow from the platform. It borrows the spec's texts. */
JobSpec platform_settings(const Platform *platform, const JobSpec *spec);
