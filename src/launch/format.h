/* A kind of launch file. */
#pragma once

#include "launch/launcher.h"
#include "launch/respelling.h"
#include "launch/translation.h"

typedef struct {
    const char *name;  /* for messages: torchtitan */
    const char *emits; /* the launcher of --emit that writes this job again; may be NULL */
    bool (*recognises)(const Settings *settings);
    /* May be NULL. Adds to `paths`, of char *, the files that these settings name, as written. */
    void (*add_named_files)(const Settings *settings, GPtrArray *paths);
    /* May be NULL. Takes in a second document of its kind, which overrides the first. Without it,
     * the second's keys replace the first's. */
    void (*merge)(Settings *first, const Settings *second);
    /* States the job, with the framework's default for each key that is absent. */
    void (*describe)(Translation *from);
    /* Both may be NULL. For a sweep: its keys, and what it cannot run, of which only the objection
     * is used. */
    const Respelling *respellings;
    const Launcher *limits;
    /* May be NULL. The keys, between bars, by which it names a model. Two formats that each name
     * one, by different keys, are two jobs. */
    const char *model_keys;
} LaunchFormat;

/* The first that recognises a document takes it. Files are described in this order too, so each
 * sees, and may replace, what those above it have stated. */
#define LAUNCH_FORMATS(ROW)                                                                        \
    /* launchers */                                                                                \
    ROW(allocation_format)                                                                         \
                                                                                                   \
    /* Megatron-LM */                                                                              \
    ROW(megatron_command_format)                                                                   \
    ROW(megatron_test_format)                                                                      \
                                                                                                   \
    /* NeMo, Megatron-Bridge */                                                                    \
    ROW(nemo_format)                                                                               \
    ROW(bridge_format)                                                                             \
                                                                                                   \
    /* torchtitan */                                                                               \
    ROW(torchtitan_format)                                                                         \
                                                                                                   \
    /* Hugging Face, DeepSpeed */                                                                  \
    ROW(accelerate_format)                                                                         \
    ROW(axolotl_format)                                                                            \
    ROW(llama_factory_format)                                                                      \
    ROW(trl_format)                                                                                \
    ROW(deepspeed_format)                                                                          \
    ROW(fsdp_file_format)                                                                          \
                                                                                                   \
    /* end */

#define DECLARE(format) extern const LaunchFormat format;
LAUNCH_FORMATS(DECLARE)
#undef DECLARE
