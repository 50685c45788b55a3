/* A whole training run: how long it takes and what it costs, with failures and checkpoints. */
#pragma once

#include "base/field.h"
#include "base/notes.h"

/* Each is below its least value where it was not given. */
typedef struct {
    double tokens;
    double gpu_hour_price;
    double gpu_mtbf_s;
    double checkpoint_s;
    double restart_s;
    double checkpoint_interval_s;
} CampaignOptions;

extern const Field campaign_fields[];

/* Checks that the options go together. */
bool campaign_options_check(const CampaignOptions *options, Notes *notes, GError **error);

static inline bool campaign_is_asked(const CampaignOptions *options)
{
    return options->tokens > 0;
}

typedef struct {
    uint32_t gpus;
    double time_s;
    double tokens;
} CampaignStep;

typedef struct {
    double steps;
    double days;
    double gpu_hours;
    double cost;    /* 0 without a price */
    double goodput; /* the share of the time that goes into steps that are kept */
    /* These are 0 without failures. */
    double checkpoint_interval_s; /* of training, between two checkpoints */
    double job_mtbf_s;
    double failures;
} Campaign;

/* A longer step never gives fewer days. */
Campaign campaign_estimate(const CampaignOptions *options, CampaignStep step);

/* Fails where failures leave the job next to no progress. Its error has no place. */
bool campaign_check(const Campaign *campaign, GError **error);
