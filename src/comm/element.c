#include "comm/element.h"

#include "base/names.h"

const char *const data_type_names[TYPE_COUNT + 1] = {
    "bfloat16", "half",  "float",  "double", "f8e4m3", "f8e5m2", "int8",
    "uint8",    "int32", "uint32", "int64",  "uint64", NULL};

const uint32_t data_type_bytes[TYPE_COUNT] = {2, 2, 4, 8, 1, 1, 1, 1, 4, 4, 8, 8};

const char *const redop_names[REDOP_COUNT + 1] = {"sum", "prod", "max", "min", "avg", NULL};

bool data_type_parse(const char *text, DataType *type, GError **error)
{
    /* Each list is in the order of DataType. */
    const char *const *const spellings[] = {
        data_type_names,
        (const char *const[]){"bf16", "fp16", "fp32", "fp64", "fp8", NULL},
        (const char *const[]){"bfloat", "float16", "float32", "float64", "fp8_e4m3", "fp8_e5m2",
                              NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        int found = names_find(spellings[i], text);
        if (found >= 0) {
            *type = (DataType)found;
            return true;
        }
    }
    g_autofree char *hint = names_hint(data_type_names, text);
    return fail(error, ERROR_USAGE, "--datatype: unknown type '%.40s'; %s", text, hint);
}
