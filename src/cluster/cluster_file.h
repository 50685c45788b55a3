/*
 * Cluster files and presets. A key takes its value from the last of these that has it: its
 * default, the preset of the GPU or fabric, the fitted constants of its family, the file's `base`,
 * the file, and the overrides.
 */
#pragma once

#include "base/ini.h"
#include "base/notes.h"
#include "cluster/cluster.h"

/* The keys of a preset or, failing that, of the file at that path. */
Ini *cluster_read(const char *name_or_path, GError **error);

/* `overrides` may be NULL. */
bool cluster_resolve(const Ini *file, const Ini *overrides, Notes *notes, Cluster *cluster,
                     GError **error);

/* The same with other fitted constants, or with none for NULL: where a fit starts from. */
bool cluster_resolve_with(const Ini *given_file, const Ini *given_overrides, const Ini *fitted,
                          Notes *notes, Cluster *cluster, GError **error);

/* cluster_read(), then cluster_resolve(). */
bool cluster_load(const char *name_or_path, const Ini *overrides, Notes *notes, Cluster *cluster,
                  GError **error);

/* Adds "KEY=VALUE" to the overrides. */
bool cluster_add_override(Ini *overrides, const char *assignment, GError **error);

/* The cluster as a file to edit. Keys that its GPU or fabric supplies are shown as comments, so
 * that they follow a change of `gpu` or `fabric`. The caller frees it. */
char *cluster_format(const Cluster *cluster);
