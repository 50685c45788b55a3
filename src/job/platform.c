#include "job/platform.h"

#include "cluster/rank_order.h"
#include "model/recipe_defaults.h"

static void note_implausible_rates(const BusbwTable *table, Notes *notes)
{
    static const Field rate = {"busbw", FIELD_REAL, .plausible = {1, 4000}};
    for (size_t section = 0; section < BUSBW_SECTION_COUNT; section++)
        for (size_t kind = 0; kind < COLLECTIVE_COUNT; kind++)
            field_note_if_implausible(&rate, &table->rate_GBps[section][kind],
                                      "a rate of --busbw, in GB/s,", notes);
}

static bool set_up_comm(const JobSpec *spec, Notes *notes, Platform *platform, GError **error)
{
    platform->comm_settings = spec->comm;
    if (!wiring_load(&spec->network, &spec->allocation, &platform->allocation, notes,
                     &platform->own_wiring, error) ||
        !comm_init(&platform->comm, &platform->comm_settings, &platform->allocation.cluster, error))
        return false;
    platform->comm.wiring = platform->own_wiring;
    platform->comm.free_traffic = spec->conditions.free;
    return true;
}

bool platform_load(const JobSpec *spec, Notes *notes, Platform *platform, GError **error)
{
    if (!allocation_resolve(&spec->allocation, notes, &platform->allocation, error) ||
        !set_up_comm(spec, notes, platform, error))
        return false;
    note_implausible_rates(&platform->comm.busbw, notes);
    g_autoptr(GArray) slow_ranks = NULL;
    uint32_t most_gpus = platform->allocation.gpus > 0 ? platform->allocation.gpus : UINT32_MAX;
    RankOrder order;
    return rank_order_parse(spec->network.rank_order, &order, error) &&
           conditions_read_slow_ranks(&spec->conditions, most_gpus, &slow_ranks, error) &&
           campaign_options_check(&spec->campaign, notes, error);
}

bool platform_init(const JobSpec *spec, const Cluster *cluster, Notes *notes, Platform *platform,
                   GError **error)
{
    platform->allocation.cluster = *cluster;
    return allocation_place(&spec->allocation, &platform->allocation, error) &&
           set_up_comm(spec, notes, platform, error);
}

void platform_clear(Platform *platform)
{
    g_clear_pointer(&platform->own_wiring, wiring_unref);
}

void platform_copy(const Platform *from, Platform *to)
{
    *to = *from;
    to->own_wiring = NULL;
    to->comm.cluster = &to->allocation.cluster;
}

JobSpec platform_settings(const Platform *platform, const JobSpec *spec)
{
    JobSpec settings = *spec;
    settings.comm = platform->comm_settings;
    recipe_default_kernels(&settings.recipe, &platform->allocation.cluster.gpu);
    if (campaign_is_asked(&spec->campaign) && spec->campaign.gpu_hour_price <= 0)
        settings.campaign.gpu_hour_price = platform->allocation.cluster.gpu_hour_price;
    return settings;
}
