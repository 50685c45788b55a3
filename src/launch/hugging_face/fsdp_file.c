/* The JSON that the Trainer's fsdp_config names. */
#include "launch/format.h"
#include "launch/hugging_face/fsdp.h"
#include "launch/hugging_face/shared_keys.h"

static const char *const harmless[] = {"*transformer_layer_cls_to_wrap",
                                       "*min_num_params",
                                       "*_prefetch",
                                       "*limit_all_gathers",
                                       "*use_orig_params",
                                       "*sync_module_states",
                                       "*cpu_ram_efficient_loading",
                                       "*state_dict_type",
                                       "*version",
                                       NULL};

static bool recognises(const Settings *settings)
{
    static const char *const marks[] = {"*transformer_layer_cls_to_wrap",
                                        "*min_num_params",
                                        "*ward_prefetch",
                                        "*activation_checkpointing",
                                        "*sharding_strategy",
                                        "*reshard_after_forward",
                                        "*limit_all_gathers",
                                        "*use_orig_params",
                                        "cpu_offload",
                                        NULL};
    for (guint i = 0; settings->syntax == SYNTAX_JSON && i < settings->all->len; i++)
        if (key_matches_any(marks, ((const Setting *)settings->all->pdata[i])->key))
            return true;
    return false;
}

static void describe(Translation *from)
{
    /* The trainer's file has named it as not read, and the Trainer reads it only under FSDP. */
    bool is_used = state_modelled(from, "fsdp_config") || state_modelled(from, "--fsdp-config");
    if (!is_used || is_stated_as(from, "zero", "0"))
        return;
    g_autoptr(Settings) section = settings_new(from->settings->source, from->settings->syntax);
    for (guint i = 0; i < from->settings->all->len; i++) {
        const Setting *setting = from->settings->all->pdata[i];
        g_autofree char *key = g_strconcat("fsdp_config.", setting->key, NULL);
        settings_put_copy(section, key, setting);
    }
    Translation part = {section, from->job, from->notes};
    fsdp_describe(&part, "");
    translation_sort_rest(&part, (const char *const[]){"*.xla", NULL}, harmless);
    from->error = part.error;
}

const LaunchFormat fsdp_file_format = {
    .name = "the Trainer's FSDP",
    .recognises = recognises,
    .describe = describe,
};
