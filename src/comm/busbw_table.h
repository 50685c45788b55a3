/* Bus bandwidths that the user states: one for all, or those of SimAI's busbw.yaml. */
#pragma once

#include "base/text_reader.h"
#include "comm/collective.h"

typedef enum { BUSBW_TP, BUSBW_DP, BUSBW_EP, BUSBW_PP, BUSBW_SECTION_COUNT } BusbwSection;
extern const char *const busbw_section_names[BUSBW_SECTION_COUNT + 1];

/* 0 where none is stated. The PP section's one entry is COLLECTIVE_SENDRECV's. */
typedef struct {
    double rate_GBps[BUSBW_SECTION_COUNT][COLLECTIVE_COUNT];
} BusbwTable;

/* The file's figures are in 2^30 bytes a second, as SimAI reads them. */
bool busbw_table_read(TextReader *reader, BusbwTable *table, GError **error);

/* A rate such as 200 or 200GiB/s, or else the path of a file. */
bool busbw_table_load(const char *rate_or_path, BusbwTable *table, GError **error);
