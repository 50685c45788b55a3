#include "job/campaign.h"

#include <math.h>

#include "base/units.h"

#define S_PER_HOUR 3600.0
#define LEAST_GOODPUT 1e-6
#define LONGEST_S 1e15

#define AT(member) offsetof(CampaignOptions, member)

const Field campaign_fields[] = {
    {"tokens", FIELD_REAL, AT(tokens), 1, 1e21,
     .help = "of the whole run, as 1e12, 300B or 15T; adds its days and GPU hours",
     .value_name = "COUNT", .units = decimal_units},
    {"gpu-hour-price", FIELD_REAL, AT(gpu_hour_price), 1e-9, 1e9,
     .help = "in any currency; adds the cost (default: the cluster's gpu_hour_price)",
     .value_name = "PRICE"},
    {"gpu-mtbf", FIELD_REAL, AT(gpu_mtbf_s), 1, LONGEST_S,
     .help = "mean time between failures of one GPU, as 50000h; adds the goodput",
     .value_name = "TIME", .units = time_units},
    {"checkpoint", FIELD_REAL, AT(checkpoint_s), 0, LONGEST_S,
     .help = "how long training stands still for a checkpoint, as 90s", .value_name = "TIME",
     .units = time_units},
    {"restart", FIELD_REAL, AT(restart_s), 0, LONGEST_S,
     .help = "from a failure until training goes on, as 10m", .value_name = "TIME",
     .units = time_units},
    {"checkpoint-interval", FIELD_REAL, AT(checkpoint_interval_s), 1e-3, LONGEST_S,
     .help = "training time between checkpoints (default: the best)", .value_name = "TIME",
     .units = time_units},
    {0},
};

bool campaign_options_check(const CampaignOptions *options, Notes *notes, GError **error)
{
    bool has_failures = options->gpu_mtbf_s > 0;
    const char *about_failures = options->checkpoint_s > 0            ? "checkpoint"
                                 : options->restart_s > 0             ? "restart"
                                 : options->checkpoint_interval_s > 0 ? "checkpoint-interval"
                                                                      : NULL;
    const char *any = has_failures                  ? "gpu-mtbf"
                      : options->gpu_hour_price > 0 ? "gpu-hour-price"
                                                    : about_failures;
    if (any && !campaign_is_asked(options))
        return fail(error, ERROR_USAGE, "--%s is about the whole run; expected --tokens too", any);
    if (about_failures && !has_failures)
        return fail(error, ERROR_USAGE,
                    "--%s needs a failure rate; expected --gpu-mtbf too, such as 50000h",
                    about_failures);
    if (has_failures && options->checkpoint_s < 0)
        return fail(
            error, ERROR_USAGE,
            "--gpu-mtbf needs the time of a checkpoint; expected --checkpoint too, such as 90s");
    if (has_failures && options->restart_s < 0)
        notes_add(notes, "a restart after a failure takes no time; set it with --restart");
    return true;
}

/* Times are in units of the job's MTBF. The best interval x has -x - ln(1 - x) = checkpoint, which
 * for short checkpoints is Young's sqrt(2 x checkpoint). */
static double best_interval(double checkpoint)
{
    enum { HALVINGS = 100 };
    double low = 0;
    double high = 1;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        *(middle < 1 && -middle - log1p(-middle) < checkpoint ? &low : &high) = middle;
    }
    return high;
}

/* Daly (2006): with failures at random, also during checkpoints and restarts, an interval and its
 * checkpoint take e^restart x (e^(interval + checkpoint) - 1) in the mean. */
static double goodput_of(double interval, double checkpoint, double restart)
{
    return MAX(interval * exp(-restart) / expm1(interval + checkpoint), 1e-30);
}

Campaign campaign_estimate(const CampaignOptions *options, CampaignStep step)
{
    Campaign campaign = {.steps = options->tokens / step.tokens, .goodput = 1};
    if (options->gpu_mtbf_s > 0) {
        double mtbf_s = options->gpu_mtbf_s / step.gpus;
        double checkpoint = options->checkpoint_s / mtbf_s;
        double interval_s = options->checkpoint_interval_s > 0 ? options->checkpoint_interval_s
                                                               : best_interval(checkpoint) * mtbf_s;
        /* A checkpoint can only come between two steps. */
        campaign.checkpoint_interval_s = MAX(interval_s, step.time_s);
        campaign.goodput = goodput_of(campaign.checkpoint_interval_s / mtbf_s, checkpoint,
                                      MAX(options->restart_s, 0) / mtbf_s);
        campaign.job_mtbf_s = mtbf_s;
    }
    double time_s = campaign.steps * step.time_s / campaign.goodput;
    campaign.days = time_s / S_PER_DAY;
    campaign.gpu_hours = time_s / S_PER_HOUR * step.gpus;
    campaign.cost = campaign.gpu_hours * options->gpu_hour_price;
    campaign.failures = campaign.job_mtbf_s > 0 ? time_s / campaign.job_mtbf_s : 0;
    return campaign;
}

bool campaign_check(const Campaign *campaign, GError **error)
{
    return campaign->goodput >= LEAST_GOODPUT ||
           fail(error, ERROR_INPUT,
                "the job fails every %s, so it would never finish; expected --gpu-mtbf to be that "
                "of one GPU, and far longer than a step, a checkpoint and a restart",
                units_format_duration(campaign->job_mtbf_s).text);
}
