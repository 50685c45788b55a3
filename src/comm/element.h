/* What a collective carries and how it reduces it, as nccl-tests names them. */
#pragma once

#include "base/error.h"

/* The first of each is what training uses, so a zeroed Element is a bf16 sum. */
typedef enum {
    TYPE_BF16,
    TYPE_FP16,
    TYPE_FP32,
    TYPE_FP64,
    TYPE_FP8_E4M3,
    TYPE_FP8_E5M2,
    TYPE_INT8,
    TYPE_UINT8,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_COUNT,
} DataType;

typedef enum { REDOP_SUM, REDOP_PROD, REDOP_MAX, REDOP_MIN, REDOP_AVG, REDOP_COUNT } Redop;

typedef struct {
    DataType type;
    Redop redop;
} Element;

extern const char *const data_type_names[TYPE_COUNT + 1];
extern const char *const redop_names[REDOP_COUNT + 1];
extern const uint32_t data_type_bytes[TYPE_COUNT];

/* The value of --datatype: a name of nccl-tests, or one such as bf16, fp32 or float16. */
bool data_type_parse(const char *text, DataType *type, GError **error);
