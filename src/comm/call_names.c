#include "comm/call_names.h"

#include <string.h>

#include "base/names.h"

CollectiveKind call_kind_named(const char *name)
{
    /* The first that is part of the name decides. */
    static const struct {
        const char *part;
        CollectiveKind kind;
    } kinds[] = {
        {"barrier", COLLECTIVE_NONE},         {"reducescatter", COLLECTIVE_REDUCE_SCATTER},
        {"allreduce", COLLECTIVE_ALL_REDUCE}, {"allgather", COLLECTIVE_ALL_GATHER},
        {"alltoall", COLLECTIVE_ALLTOALL},    {"broadcast", COLLECTIVE_BROADCAST},
        {"reduce", COLLECTIVE_REDUCE},        {"send", COLLECTIVE_SENDRECV},
        {"recv", COLLECTIVE_SENDRECV},
    };
    char letters[64] = "";
    for (size_t length = 0; *name && length < sizeof letters - 1; name++)
        if (*name != '_')
            letters[length++] = g_ascii_tolower(*name);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strstr(letters, kinds[i].part))
            return kinds[i].kind;
    return COLLECTIVE_NONE;
}

uint32_t call_element_bytes(const char *name)
{
    /* Each list is of types twice as wide as the one before. */
    static const char *const widths[][12] = {
        {"byte", "char", "bool", "signed char", "unsigned char", "int8", "uint8"},
        {"half", "bfloat16", "float16", "short", "short int", "unsigned short", "int16", "uint16"},
        {"float", "float32", "int", "unsigned int", "int32", "uint32"},
        {"double", "float64", "long", "long int", "long long", "unsigned long", "int64", "uint64",
         "ComplexFloat", "complex<float>"},
        {"ComplexDouble", "complex<double>"},
    };
    static const char *const prefixes[] = {"c10::", "torch.", "nccl"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    static const char *const narrow[] = {"float8", "float4", "fp8"};
    for (size_t i = 0; i < G_N_ELEMENTS(narrow); i++)
        if (g_ascii_strncasecmp(name, narrow[i], strlen(narrow[i])) == 0)
            return 1;
    for (uint32_t i = 0; i < G_N_ELEMENTS(widths); i++)
        if (names_find(widths[i], name) >= 0)
            return 1U << i;
    return 0;
}
