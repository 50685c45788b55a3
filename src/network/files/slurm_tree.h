/* What Slurm's two syntaxes say: switches, blocks or rings, and what each holds. They have no
 * rates, so the cluster's keys give those. */
#pragma once

#include "network/files/format.h"

typedef enum { SLURM_SWITCH, SLURM_BLOCK, SLURM_RING } SlurmKind;

typedef struct {
    SlurmKind kind;
    const char *name;
    /* Host lists; either may be NULL. */
    const char *nodes;
    const char *switches;
    Place place;
} SlurmRecord;

typedef struct SlurmTree SlurmTree;

SlurmTree *slurm_tree_new(void);
void slurm_tree_free(SlurmTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmTree, slurm_tree_free)

bool slurm_tree_add(SlurmTree *tree, SlurmRecord record, GError **error);
bool slurm_tree_build(SlurmTree *tree, TopologyReading *reading, GError **error);
