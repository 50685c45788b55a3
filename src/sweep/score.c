#include "sweep/score.h"

const char *const rank_by_names[] = {"time", "days", "cost", NULL};

const Field rank_by_fields[] = {
    {"rank-by", FIELD_CHOICE, 0,
     .help = "the time of a token (the default), or with --tokens the whole run's days or cost",
     .choices = rank_by_names},
    {0},
};

double score_of(RankBy rank_by, const JobPlan *plan, int64_t step_ns)
{
    if (rank_by == RANK_BY_TIME)
        return (double)step_ns / MAX(job_plan_step_tokens(plan), 1);
    Campaign campaign = job_plan_campaign(plan, step_ns);
    if (rank_by == RANK_BY_DAYS)
        return campaign.days;
    return plan->settings.campaign.gpu_hour_price > 0 ? campaign.cost : campaign.gpu_hours;
}
