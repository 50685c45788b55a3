#include "profile/kernel_names.h"

#include <stdbool.h>
#include <string.h>

/* Beyond these, a new name is sorted each time that it comes. */
enum { MOST_KEPT_NAMES = 16384, MOST_KEPT_BYTES = 16 << 20 };
enum { MOST_PARTS = 11 };

struct KernelNames {
    GHashTable *sorts; /* of KernelSort, by name */
    size_t kept_bytes;
};

/* The first row with a part of the name decides. ^ stands for the name's start. The parts are from
 * public traces, and from the sources of DeepEP, Transformer Engine, PyTorch and NVSHMEM. */
static const struct {
    KernelSort sort;
    const char *parts[MOST_PARTS];
} rules[] = {
    {{KERNEL_ROLE_TRANSFER},
     {"dpsk::ep::", "deep_ep::", "hybrid_ep::", "userbuffers", "multimem_", "shot_all_reduce",
      "alltoallv", "nvshmem", "_on_stream_kernel", "^stepsim_"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_OPTIMIZER}, {"adam", "multi_tensor_apply"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_ATTENTION},
     {"flash::", "flash_fwd", "flash_bwd", "fmha", "attn", "attention", "sdpa"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_COPY}, {"::transpose<"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_EXPERTS}, {"grouped", "groupproblemshape", "^bmm_"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_GEMM}, {"gemm", "nvjet", "cijk_", "xmma", "tensorop"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_COPY}, {"copy", "transpose", "nchwtonhwc", "nhwctonchw"}},
    {{KERNEL_ROLE_COMPUTE, KERNEL_POINTWISE},
     {"norm", "elementwise", "reduce_kernel", "softmax", "triton_", "rotary", "swiglu", "cast",
      "quant", "bn_"}},
    {{KERNEL_ROLE_MEMCPY}, {"memcpy", "memset"}},
};

/* Words that would pass for "gemm" and for "adam". */
static const char *const false_friends[] = {"fbgemm", "hadamard"};

KernelNames *kernel_names_new(void)
{
    KernelNames *names = g_new0(KernelNames, 1);
    names->sorts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return names;
}

void kernel_names_free(KernelNames *names)
{
    g_hash_table_unref(names->sorts);
    g_free(names);
}

/* Holistic Trace Analysis' rule, and RCCL's own name for its kernels. */
static bool is_of_nccl(const char *name)
{
    return g_str_has_prefix(name, "nccl") || g_str_has_prefix(name, "rccl") ||
           g_str_has_prefix(name, "hccl") || g_str_has_prefix(name, "hip") ||
           strstr(name, "ncclKernel") || strstr(name, "ncclDevKernel");
}

static char *plain_name(const char *name)
{
    char *plain =
        g_ascii_strdown(name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0), -1);
    for (char *at = plain; *at; at++)
        for (size_t i = 0; i < G_N_ELEMENTS(false_friends); i++)
            if (strncmp(at, false_friends[i], strlen(false_friends[i])) == 0)
                memset(at, ' ', strlen(false_friends[i]));
    return plain;
}

static KernelSort sort_of(const char *name)
{
    if (is_of_nccl(name))
        return (KernelSort){KERNEL_ROLE_NCCL};
    g_autofree char *plain = plain_name(name);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        for (const char *const *part = rules[i].parts; *part; part++)
            if (**part == '^' ? g_str_has_prefix(plain, *part + 1) : strstr(plain, *part) != NULL)
                return rules[i].sort;
    return (KernelSort){KERNEL_ROLE_COMPUTE, KERNEL_OTHER};
}

KernelSort kernel_names_sort(KernelNames *names, const char *name)
{
    const KernelSort *kept = g_hash_table_lookup(names->sorts, name);
    if (kept)
        return *kept;
    KernelSort sort = sort_of(name);
    if (g_hash_table_size(names->sorts) < MOST_KEPT_NAMES && names->kept_bytes < MOST_KEPT_BYTES) {
        names->kept_bytes += strlen(name);
        g_hash_table_insert(names->sorts, g_strdup(name), g_memdup2(&sort, sizeof sort));
    }
    return sort;
}
