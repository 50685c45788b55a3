/* The arguments of Hugging Face's Trainer, which TRL, axolotl and LLaMA-Factory all build on. */
#pragma once

#include "launch/launcher.h"
#include "launch/translation.h"

/* What sets one trainer apart. A key may have several spellings, between bars. */
typedef struct {
    const char *model;
    const char *micro_batch;
    const char *usual_micro_batch;
    const char *seq;
    const char *usual_seq; /* may be NULL */
    const char *packing;
    const char *optimizer;
    /* Patterns, beside the Trainer's own; see translation_sort_rest(). */
    const char *const *costly;
    const char *const *harmless;
} Dialect;

/* As LaunchFormat's: a command's YAML, and DeepSpeed's JSON. */
void trainer_add_named_files(const Settings *settings, GPtrArray *paths);

/* Fails where a command names a YAML that was not read, and so `key` is absent. */
void trainer_require_file(Translation *from, const char *key);

/* The model, the sequence and the sizes of a batch. */
void trainer_describe_work(Translation *from, const Dialect *dialect);

/* That, and the precision, sharding, optimizer and kernels. */
void trainer_describe(Translation *from, const Dialect *dialect);

/* `targets_key` lists modules; `usual_targets` stands in for it. */
void trainer_state_lora(Translation *from, uint64_t rank, const char *targets_key,
                        const char *usual_targets);

/* The head and the loss are one kernel, which never holds all logits. */
void trainer_state_fused_loss(Translation *from);

/* The weights are loaded in 16 bits, and stay so unless sharding widens them. */
void trainer_state_16_bit_weights(Translation *from);

/* Refuses the setting that was last read. */
void trainer_refuse_kind(Translation *from, const char *kind);

void trainer_sort_rest(Translation *from, const Dialect *dialect);

/* For settings that another vocabulary is going to sort. */
void trainer_pass_harmless(Translation *from, const Dialect *dialect);

/* What a sweep may not ask of a trainer. */
extern const Launcher trainer_limits;
