#include "cluster/named_gpu.h"

#include <glib.h>

/* The first that matches decides. */
static const struct {
    const char *pattern;
    NamedGpu presets;
} names[] = {
    {"\\bGB300\\b", {"gb300", "gb300-nvl72"}},
    {"\\bGB200\\b", {"gb200", "gb200-nvl72"}},
    {"\\bB300\\b", {"b300", "dgx-b300"}},
    {"\\bB200\\b", {"b200", "dgx-b200"}},
    {"\\bH200\\b(?!.*NVL)", {"h200", "dgx-h200"}},
    {"\\bH100\\b(?!.*(PCIe|NVL))", {"h100", "dgx-h100"}},
    {"\\bH800\\b(?!.*PCIe)", {"h800", "dgx-h800"}},
    {"\\bH20\\b", {"h20", "hgx-h20"}},
    {"\\bA800\\b(?!.*PCIe)", {"a800", "dgx-a800"}},
    {"\\bA100\\b.*PCIe", {"a100-pcie", "pcie-a100"}},
    {"\\bA100\\b.*40GB", {"a100-40g", "dgx-a100", true}},
    {"\\bA100\\b", {"a100-80g", "dgx-a100"}},
    {"\\bV100\\b.*32GB", {"v100-32g", "dgx-v100"}},
    {"\\bMI300X\\b", {"mi300x", "mi300x"}},
    {"\\bMI325X\\b", {"mi325x", "mi325x"}},
    {"\\bMI350X\\b", {"mi350x", "mi355x", true}},
    {"\\bMI355X\\b", {"mi355x", "mi355x"}},
};

NamedGpu named_gpu_find(const char *driver_name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_regex_match_simple(names[i].pattern, driver_name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return names[i].presets;
    return (NamedGpu){0};
}
