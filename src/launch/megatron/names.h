/* Megatron's words for the values of stepsim's settings, to read and to write. */
#pragma once

/* In the order of CpComm. */
extern const char *const megatron_cp_comm_types[];

typedef struct {
    const char *type;    /* of --moe-token-dispatcher-type */
    const char *backend; /* of --moe-flex-dispatcher-backend; NULL for none */
} MegatronDispatcher;

/* In the order of EpComm, and then a row of NULL. */
extern const MegatronDispatcher megatron_dispatchers[];

/* Of --data-parallel-sharding-strategy, by ZeRO stage. */
extern const char *const megatron_sharding_strategies[];
