#include "launch/environment.h"

#include <inttypes.h>

/* Each with the value at which it changes nothing, if it has one. */
static const char *const costly[][2] = {
    {"CUDA_LAUNCH_BLOCKING", "0"},
    {"NCCL_IB_DISABLE", "0"},
    {"NCCL_MAX_CTAS"},
    {"NCCL_MAX_NCHANNELS"},
    {"NCCL_P2P_DISABLE", "0"},
    {"NCCL_PXN_DISABLE", "0"},
    {"NCCL_SHM_DISABLE", "0"},
    {"PYTORCH_NO_CUDA_MEMORY_CACHING", "0"},
    {"TORCH_COMPILE_DISABLE", "0"},
    {"TORCHDYNAMO_DISABLE", "0"},
};

static const Setting *find(const Translation *from, const char *prefix, const char *variable)
{
    g_autofree char *key = g_strconcat(prefix, variable, NULL);
    return settings_find(from->settings, key);
}

/* NULL where it is absent, empty or unknown. */
static const char *value_of(Translation *from, const char *prefix, const char *variable)
{
    const Setting *setting = find(from, prefix, variable);
    const char *text = setting && !setting->is_unknown ? given_text(from, setting->key) : NULL;
    return text && *text ? text : NULL;
}

static bool is_set_to(Translation *from, const char *prefix, const char *variable, const char *text)
{
    return g_strcmp0(value_of(from, prefix, variable), text) == 0;
}

static void state_forced(Translation *from, const char *prefix, const char *variable,
                         const char *flag)
{
    const Setting *setting = find(from, prefix, variable);
    const char *text = value_of(from, prefix, variable);
    if (text)
        state_text(from, flag, text);
    else if (setting && setting->is_unknown)
        notes_add(from->notes,
                  "%s:%" PRIu64 ": the file does not hold the value of %s; give it with --%s",
                  setting->place.source, setting->place.line, variable, flag);
}

void environment_describe(Translation *from, const char *prefix)
{
    if (is_set_to(from, prefix, "NCCL_NVLS_ENABLE", "0"))
        state_text(from, "algo", "^NVLS,NVLSTree");
    state_forced(from, prefix, "NCCL_ALGO", "algo");
    state_forced(from, prefix, "NCCL_PROTO", "proto");
    for (size_t i = 0; i < G_N_ELEMENTS(costly); i++)
        if (value_of(from, prefix, costly[i][0]) &&
            !is_set_to(from, prefix, costly[i][0], costly[i][1]))
            notes_add(from->job->not_modelled, "%s", costly[i][0]);
    /* Either leaves Transformer Engine the other fused kernel. */
    if (is_set_to(from, prefix, "NVTE_FLASH_ATTN", "0") &&
        is_set_to(from, prefix, "NVTE_FUSED_ATTN", "0"))
        notes_add(from->job->not_modelled, "NVTE_FUSED_ATTN=0 with NVTE_FLASH_ATTN=0");
}
