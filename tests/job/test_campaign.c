#include <math.h>

#include "job/campaign.h"
#include "support/expect.h"

enum { GPUS = 16384 };

static Campaign estimate(double job_mtbf_s, double checkpoint_s, double restart_s,
                         double interval_s)
{
    const CampaignOptions options = {1e12,         0,         job_mtbf_s * GPUS,
                                     checkpoint_s, restart_s, interval_s};
    return campaign_estimate(&options, (CampaignStep){GPUS, 1, 1e6});
}

/* Goes from failure to failure: after each comes a restart, and then whole intervals are kept. */
static double simulated_goodput(GRand *random, double job_mtbf_s, double checkpoint_s,
                                double restart_s, double interval_s)
{
    double kept_s = 0;
    double all_s = 0;
    for (int failure = 0; failure < 400000; failure++) {
        double up_s = -job_mtbf_s * log(1 - g_rand_double(random));
        kept_s += interval_s * floor(MAX(up_s - restart_s, 0) / (interval_s + checkpoint_s));
        all_s += up_s;
    }
    return kept_s / all_s;
}

Test(campaign, goodput_agrees_with_a_simulation_of_failures)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    for (int round = 0; round < 12; round++) {
        double mtbf_s = g_rand_double_range(random, 1800, 200000);
        double checkpoint_s = mtbf_s * g_rand_double_range(random, 0.001, 0.3);
        double restart_s = mtbf_s * g_rand_double_range(random, 0, 0.5);
        Campaign campaign = estimate(mtbf_s, checkpoint_s, restart_s, round % 2 ? mtbf_s / 5 : -1);
        double simulated = simulated_goodput(random, mtbf_s, checkpoint_s, restart_s,
                                             campaign.checkpoint_interval_s);
        expect_near(campaign.goodput / simulated, 1, 0.01);
        expect_near(campaign.days * 86400 * campaign.goodput, 1e6, 1e-3);
    }
}

Test(campaign, the_interval_is_youngs_where_checkpoints_are_short)
{
    expect_near(estimate(1e5, 1, 600, -1).checkpoint_interval_s / sqrt(2 * 1e5), 1, 0.002);
    expect_near(estimate(4e5, 30, 0, -1).checkpoint_interval_s / sqrt(2 * 30 * 4e5), 1, 0.005);
}

Test(campaign, no_other_interval_does_better)
{
    Campaign best = estimate(3600, 900, 600, -1);
    expect(estimate(3600, 900, 600, best.checkpoint_interval_s * 0.98).goodput < best.goodput);
    expect(estimate(3600, 900, 600, best.checkpoint_interval_s * 1.02).goodput < best.goodput);
}

Test(campaign, checkpoints_that_cost_nothing_come_after_every_step)
{
    expect_near(estimate(3600, 0, 0, -1).checkpoint_interval_s, 1, 0);
}
