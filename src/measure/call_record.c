#include "measure/call_record.h"

#include <string.h>

#include "base/bounds.h"

enum { NAME_BYTES = 64 };

uint64_t call_size_bytes(const CallRecord *call, uint32_t ranks)
{
    if (!collective_has_shares(call->kind) || ranks == 0)
        return call->bytes;
    return MIN(call->bytes, LIMIT_MESSAGE_BYTES / ranks) * ranks;
}

/* Lower-case letters and digits alone, from after the last colon or point. */
static void squeeze(const char *name, char squeezed[NAME_BYTES])
{
    size_t length = 0;
    for (; *name && *name != ' '; name++) {
        if (*name == ':' || *name == '.')
            length = 0;
        else if (g_ascii_isalnum(*name) && length + 1 < NAME_BYTES)
            squeezed[length++] = g_ascii_tolower(*name);
    }
    squeezed[length] = '\0';
}

CollectiveKind call_kind_named(const char *name)
{
    static const struct {
        const char *start;
        CollectiveKind kind;
    } kinds[] = {
        {"allreducebarrier", COLLECTIVE_NONE}, {"allreduce", COLLECTIVE_ALL_REDUCE},
        {"allgather", COLLECTIVE_ALL_GATHER},  {"reducescatter", COLLECTIVE_REDUCE_SCATTER},
        {"alltoall", COLLECTIVE_ALLTOALL},     {"broadcast", COLLECTIVE_BROADCAST},
        {"reduce", COLLECTIVE_REDUCE},         {"send", COLLECTIVE_SENDRECV},
        {"recv", COLLECTIVE_SENDRECV},         {"isend", COLLECTIVE_SENDRECV},
        {"irecv", COLLECTIVE_SENDRECV},
    };
    char squeezed[NAME_BYTES];
    squeeze(name, squeezed);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(squeezed, kinds[i].start))
            return kinds[i].kind;
    return COLLECTIVE_NONE;
}

uint32_t call_element_bytes(const char *type)
{
    static const char *const names[][8] = {
        {"int8", "uint8", "char", "byte", "bool", NULL},
        {"float16", "bfloat16", "half", "short", NULL},
        {"int32", "uint32", "float32", "float", "int", NULL},
        {"int64", "uint64", "float64", "double", "long", NULL},
    };
    char squeezed[NAME_BYTES];
    squeeze(type, squeezed);
    const char *name = squeezed + (g_str_has_prefix(squeezed, "nccl") ? strlen("nccl") : 0);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_strv_contains(names[i], name))
            return 1U << i;
    return g_str_has_prefix(name, "float8") || g_str_has_prefix(name, "fp8");
}

uint32_t call_nodes_spanned(uint32_t ranks, uint32_t stride, uint32_t ranks_per_node)
{
    uint64_t last_rank = (uint64_t)(MAX(ranks, 1) - 1) * stride;
    return (uint32_t)MIN(last_rank / ranks_per_node + 1, MAX(ranks, 1));
}
