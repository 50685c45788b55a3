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

/* Rows of a Respelling's table, for whichever keys the file has. `also` is the file's own way to
 * switch recompute off. */
/* clang-format off */
#define FSDP_STAGES(key, for_2, for_3)                                                             \
    {"zero", "2", "fsdp_config." key "=" for_2, "fsdp_config." key},                               \
    {"zero", "3", "fsdp_config." key "=" for_3, "fsdp_config." key}
#define FSDP_NO_RECOMPUTE(key, also)                                                               \
    {"recompute", "none", "fsdp_config." key "=false" also, "fsdp_config." key}
#define FSDP_RESPELLINGS(also)                                                                     \
    FSDP_STAGES("fsdp_sharding_strategy", "SHARD_GRAD_OP", "FULL_SHARD"),                          \
    FSDP_STAGES("reshard_after_forward", "false", "true"),                                         \
    FSDP_STAGES("fsdp_reshard_after_forward", "false", "true"),                                    \
    FSDP_NO_RECOMPUTE("activation_checkpointing", also),                                           \
    FSDP_NO_RECOMPUTE("fsdp_activation_checkpointing", also)
/* clang-format on */
