#include "launch/megatron/names.h"

#include <stddef.h>

const char *const megatron_cp_comm_types[] = {"p2p", "a2a", "all_gather", "a2a+p2p", NULL};

const MegatronDispatcher megatron_dispatchers[] = {
    {"alltoall"}, {"flex", "deepep"}, {"allgather"}, {"flex", "hybridep"}, {NULL}};

const char *const megatron_sharding_strategies[] = {"no_shard", "optim", "optim_grads",
                                                    "optim_grads_params", NULL};
