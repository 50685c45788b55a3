/* The flags of both generations of SimAI_analytical. A field's alias is its one-dash flag. */
#pragma once

#include "base/field.h"

typedef enum { LANGUAGE_ENGLISH, LANGUAGE_JAPANESE, LANGUAGE_COUNT } SimaiLanguage;
extern const char *const simai_language_names[LANGUAGE_COUNT + 1];

/* The share of each kind of traffic that is hidden, from 0 to 1. */
typedef struct {
    double dp;
    double tp;
    double ep;
    double pp;
} SimaiOverlap;

/* What was not given is 0 or NULL. */
typedef struct {
    char *workload;
    uint32_t gpus;
    uint32_t gpus_per_server;
    char *busbw_path;
    double nvlink_GiBps;
    double nic_GiBps;
    uint32_t nics_per_server;
    char *gpu_type;
    char *nic_type;
    SimaiOverlap overlap;
    char *prefix;
    char *folder;
    bool wants_chart;
    int language; /* SimaiLanguage */
} SimaiOptions;

extern const Field simai_job_fields[];
extern const Field simai_bandwidth_fields[];
extern const Field simai_overlap_fields[];
extern const Field simai_output_fields[];
