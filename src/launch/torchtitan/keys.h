/* torchtitan's keys, under the names that its releases have given them. */
#pragma once

#include "launch/translation.h"

/* Those that several files name, as release 0.2.2 has them. */
#define TITAN_NAME "model.name"
#define TITAN_FLAVOR "model.flavor"
#define TITAN_CONVERTERS "model.converters"
#define TITAN_LOCAL_BATCH "training.local_batch_size"
#define TITAN_GLOBAL_BATCH "training.global_batch_size"
#define TITAN_SEQ "training.seq_len"
#define TITAN_DTYPE "training.dtype"
#define TITAN_OFFLOAD "training.enable_cpu_offload"
#define TITAN_SHARD "parallelism.data_parallel_shard_degree"
#define TITAN_REPLICATE "parallelism.data_parallel_replicate_degree"
#define TITAN_RESHARD "parallelism.fsdp_reshard_after_forward"
#define TITAN_TP "parallelism.tensor_parallel_degree"
#define TITAN_ASYNC_TP "parallelism.enable_async_tensor_parallel"
#define TITAN_CP "parallelism.context_parallel_degree"
#define TITAN_ROTATION "parallelism.context_parallel_rotate_method"
#define TITAN_EP "parallelism.expert_parallel_degree"
#define TITAN_ETP "parallelism.expert_tensor_parallel_degree"
#define TITAN_DISPATCHER "parallelism.expert_parallel_comm_backend"
#define TITAN_PP "parallelism.pipeline_parallel_degree"
#define TITAN_SCHEDULE "parallelism.pipeline_parallel_schedule"
#define TITAN_MICRO_BATCH "parallelism.pipeline_parallel_microbatch_size"
#define TITAN_STAGE_LAYERS "parallelism.pipeline_parallel_layers_per_stage"
#define TITAN_FIRST_LESS "parallelism.pipeline_parallel_first_stage_less_layers"
#define TITAN_LAST_LESS "parallelism.pipeline_parallel_last_stage_less_layers"
#define TITAN_AC_MODE "activation_checkpoint.mode"
#define TITAN_AC_OPTION "activation_checkpoint.selective_ac_option"
#define TITAN_COMPILE "compile.enable"
#define TITAN_COMPILED "compile.components"
#define TITAN_FP8_GATHER "quantize.linear.float8.enable_fsdp_float8_all_gather"
#define TITAN_FP8_RECIPE "quantize.linear.float8.recipe_name"
#define TITAN_MX_RECIPE "quantize.linear.mx.recipe_name"

/* Those of the development branch. */
#define TITAN_MICRO_BATCHES "parallelism.num_pp_microbatches"
#define TITAN_MICRO_TOKENS "training.num_tokens_per_microbatch_per_dp_rank"
#define TITAN_STEP_TOKENS "training.num_tokens_per_train_step"

/* What only a log tells. */
#define TITAN_LOGGED_GPUS "@gpus"
#define TITAN_LOGGED_STAGES "@stages" /* the chunks of all ranks together */
#define TITAN_LOGGED_FSDP "@fsdp"     /* it was applied, even if to one rank */

/* The name under which the settings hold that key, or else `key`. Its other names count as read. */
const char *titan_key(const Translation *from, const char *key);

/* Whether it is there under any name, even if its value is unknown. */
bool titan_has(const Translation *from, const char *key);

/* A count, or 0 where the key is absent, unknown, or -1 for "whatever follows". */
uint64_t titan_open_count(Translation *from, const char *key);

/* Turns a command line's --a.no-b into a.b, and its choice of checkpointing into a key. */
void titan_spell_out(Settings *settings);

/* Whether they come from after TOML was dropped, when some defaults changed. */
bool titan_is_development(const Settings *settings);

/* Whether an absent key has its default. It may not in a log, nor in overrides of a configuration
 * that was not read. */
bool titan_is_whole(const Settings *settings);

/* The TOML file that a command names; NULL for none. */
const Setting *titan_named_file(const Settings *settings);
