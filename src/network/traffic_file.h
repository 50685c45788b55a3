/* htsim's traffic files: which endpoint sends how much to which, and when. */
#pragma once

#include "base/text_reader.h"

/* docs/limits.md states the same figure. */
#define LIMIT_FLOWS 2000000U

typedef struct {
    uint32_t from, to;
    uint64_t bytes;
    double start_ns;
    uint64_t line;
} TrafficFlow;

typedef struct {
    char *source;
    uint32_t endpoints;
    GArray *flows; /* of TrafficFlow; at least one */
} TrafficFile;

TrafficFile *traffic_file_read(TextReader *reader, GError **error);
void traffic_file_free(TrafficFile *traffic);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrafficFile, traffic_file_free)
