#include "measure/fit/collective_fit.h"

#include "measure/compare/series_cost.h"

/* Training moves megabytes; smaller sizes count for enough to hold the latencies. */
#define SMALL_SIZE_WEIGHT 0.3

#define GPU "gpu_family"
#define FABRIC "fabric_family"

/* Bandwidths are well known beforehand. Latencies differ threefold between sites. What NCCL's code
 * decides, and not the hardware, is shared by all families. */
static const FitConstant constants[] = {
    {"tree_efficiency", 0.2, 1, 5},
    {"ll128_efficiency", 0.1, 0.94, 1},
    {"p2p_serial_mib", 0.01, 16, 0.3},
    {"nvlink_efficiency", 0.1, 1, 5, GPU},
    {"nvlink_ramp_mib", 0.02, 100, 1},
    {"launch_us", 1, 200, 2, GPU},
    {"thread_launch_us", 1, 20, 3},
    {"ll_hop_us", 0.2, 20, 1, GPU},
    {"ll_efficiency", 0.03, 0.95, 1},
    {"simple_hop_us", 1, 50, 1, GPU},
    {"setup_us", 0.5, 100, 0.5, GPU},
    {"local_copy_share", 0.05, 2, 1},
    {"nvls_efficiency", 0.2, 1, 5, GPU},
    {"nvls_tree_efficiency", 0.2, 1, 5, GPU},
    {"p2p_channel_GBps", 1, 100, 3},
    {"nic_efficiency", 0.05, 0.99, 5, FABRIC},
    {"nic_ramp_mib", 0.01, 8, 1},
    {"net_ll_hop_us", 1, 300, 1, FABRIC},
    {"net_ll_GBps", 0.5, 400, 1, FABRIC},
    {"net_simple_hop_us", 1, 500, 1, FABRIC},
    {"net_ll_step_us", 0.3, 50, 1, FABRIC},
    {"net_simple_step_us", 1, 200, 1, FABRIC},
    {"net_p2p_efficiency", 0.05, 1, 3, FABRIC},
    {"net_peer_us", 0.3, 100, 1, FABRIC},
    {"net_channel_GBps", 1, 200, 2},
    {"domain_nics", 4, 72, 2},
    {0},
};

/* The first rows are for one site alone. The presets keep their starting values. */
enum { SITE_CONSTANTS = 3 };

typedef struct {
    const Series *series;
    const Timing *point;
    const Comm *comm;
    GroupShape shape;
} Sample;

static double ratio_of(void *context, uint32_t observation)
{
    const Sample *sample = &g_array_index((GArray *)context, Sample, observation);
    return series_predict_us(sample->series, sample->shape, sample->point, sample->comm, NULL) /
           sample->point->time_us;
}

static bool add_samples(const Site *site, uint32_t index, const Comm *comm, GArray *samples,
                        GArray *observations, GError **error)
{
    for (guint s = 0; s < site->series->len; s++) {
        Sample sample = {site->series->pdata[s], .comm = comm};
        if (!series_shape(sample.series, comm, &sample.shape, error))
            return false;
        if (!series_is_served(sample.series, sample.shape, comm))
            continue;
        for (guint i = 0; i < sample.series->points->len; i++) {
            sample.point = &g_array_index(sample.series->points, Timing, i);
            bool is_large = size_class(sample.point->size_bytes) == SIZES_LARGE;
            Observation observation = {index, site->weight * (is_large ? 1 : SMALL_SIZE_WEIGHT)};
            if (sample.point->is_spike)
                continue;
            g_array_append_val(samples, sample);
            g_array_append_val(observations, observation);
        }
    }
    return true;
}

GArray *collective_fit(Site *sites, uint32_t site_count, FitCheck *check, Progress *progress,
                       GError **error)
{
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    g_autoptr(GArray) observations = g_array_new(FALSE, FALSE, sizeof(Observation));
    g_autofree Comm *comms = g_new(Comm, site_count);
    g_autofree Cluster **clusters = g_new(Cluster *, site_count);
    for (uint32_t i = 0; i < site_count; i++) {
        clusters[i] = &sites[i].cluster;
        comms[i] = (Comm){.cluster = clusters[i],
                          .wiring = sites[i].wiring,
                          .model = COMM_FITTED,
                          .filter = sites[i].filter};
        if (!add_samples(&sites[i], i, &comms[i], samples, observations, error))
            return NULL;
    }
    const FitProblem problem = {
        .constants = site_count > 1 ? constants + SITE_CONSTANTS : constants,
        .sites = clusters,
        .site_count = site_count,
        .observations = (void *)observations->data,
        .observation_count = observations->len,
        .ratio = ratio_of,
        .context = samples,
        /* Presets must also serve machines that were not measured; one cluster need not. */
        .pull = site_count > 1 ? 0.05 : 0.015,
        .tolerance = 0.015,
        .restarts = 6,
    };
    if (check && !fit_check(&problem, progress, check, error))
        return NULL;
    return fit_solve(&problem, progress, error);
}
