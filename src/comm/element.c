#include "comm/element.h"

#include <stddef.h>

const char *const data_type_names[TYPE_COUNT + 1] = {
    "bfloat16", "half",  "float",  "double", "f8e4m3", "f8e5m2", "int8",
    "uint8",    "int32", "uint32", "int64",  "uint64", NULL};

const uint32_t data_type_bytes[TYPE_COUNT] = {2, 2, 4, 8, 1, 1, 1, 1, 4, 4, 8, 8};

const char *const redop_names[REDOP_COUNT + 1] = {"sum", "prod", "max", "min", "avg", NULL};
