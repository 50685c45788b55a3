#include "simai/prefix.h"

#include <inttypes.h>
#include <string.h>

#include "base/units.h"

enum { NAME_GPUS, NAME_TP, NAME_PP, NAME_EP, NAME_GLOBAL_BATCH, NAME_MICRO_BATCH, NAME_KEYS };
static const char *const name_keys[NAME_KEYS] = {"world_size", "tp", "pp", "ep", "gbs", "mbs"};

typedef struct {
    uint64_t tp;
    uint64_t pp;
    uint64_t dp;
    uint64_t micro_batches;
    uint64_t ep;
} Sizes;

/* Reads world_size64-tp8-pp2-ep1-gbs96-mbs1. Writes `sizes` only if all of them are there. */
static void read_sizes(const char *text, Sizes *sizes)
{
    uint64_t value[NAME_KEYS] = {0};
    g_auto(GStrv) words = g_strsplit(text, "-", -1);
    for (size_t key = 0; key < NAME_KEYS; key++) {
        for (size_t i = 0; words[i] && value[key] == 0; i++)
            if (g_str_has_prefix(words[i], name_keys[key]))
                number_parse_whole(words[i] + strlen(name_keys[key]), UINT32_MAX, &value[key]);
        if (value[key] == 0)
            return;
    }
    uint64_t dp = value[NAME_GPUS] / (value[NAME_TP] * value[NAME_PP]);
    if (dp > 0)
        *sizes = (Sizes){value[NAME_TP], value[NAME_PP], dp,
                         value[NAME_GLOBAL_BATCH] / (dp * value[NAME_MICRO_BATCH]), value[NAME_EP]};
}

static void cut_ending(char *name, const char *ending)
{
    if (g_str_has_suffix(name, ending))
        name[strlen(name) - strlen(ending)] = '\0';
}

char *simai_default_prefix(const char *workload_path, const SimaiSetup *setup)
{
    g_autofree char *model =
        g_path_get_basename(g_str_equal(workload_path, "-") ? "stdin" : workload_path);
    cut_ending(model, ".gz");
    cut_ending(model, ".txt");
    Sizes sizes = {setup->tp, setup->pp, setup->dp, setup->micro_batches, setup->ep};
    char *model_end = strstr(model, "-world_size");
    if (model_end) {
        read_sizes(model_end + 1, &sizes);
        *model_end = '\0';
    }
    return g_strdup_printf("%s-tp%" PRIu64 "-pp%" PRIu64 "-dp%" PRIu64 "-ga%" PRIu64 "-ep%" PRIu64
                           "-NVL%u-%.1fG-DP%.1f-",
                           model, sizes.tp, sizes.pp, sizes.dp, sizes.micro_batches, sizes.ep,
                           setup->gpus_per_server, setup->nic_GiBps * BITS_PER_BYTE,
                           setup->overlap.dp);
}
