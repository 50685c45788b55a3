/* PyTorch's FSDP and its mesh, as accelerate sets them up for every trainer. */
#pragma once

#include "launch/translation.h"

/* `options` are the words of the Trainer's `fsdp`, or "". Keys of `fsdp_config` are read with or
 * without their prefix. */
void fsdp_describe(Translation *from, const char *options);

/* The keys that hold the mesh's sizes. */
typedef struct {
    const char *tp;
    const char *cp;
    const char *shards;
    const char *replicas;
} MeshKeys;

void fsdp_describe_mesh(Translation *from, MeshKeys keys, const char *cp_comm);
