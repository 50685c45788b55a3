#include "measure/compare/series_cost.h"

#include <math.h>

#include "base/units.h"
#include "base/whole.h"
#include "comm/fitted.h"

bool series_shape(const Series *series, const Comm *comm, GroupShape *shape, GError **error)
{
    const Cluster *cluster = comm->cluster;
    uint32_t ranks_per_node = divide_up(series->ranks, series->nodes);
    Layout layout = {series->ranks, ranks_per_node, 1, 1, 1, 1, 1};
    if (ranks_per_node > cluster->gpus_per_node)
        return fail_at(error, ((Place){series->source, 0}),
                       "the group has %u ranks a node, but %s has %u GPUs; expected the cluster "
                       "that it ran on, or --set gpus_per_node=%u",
                       ranks_per_node, cluster->name, cluster->gpus_per_node, ranks_per_node);
    if (!layout_check_network(&layout, cluster, error) ||
        !wiring_place(comm->wiring, &layout, NULL, error)) {
        error_locate(error, (Place){series->source, 0});
        return false;
    }
    *shape = comm_group_shape(comm, &layout, GROUP_DP, 0);
    return true;
}

/* False where the cost model has none of the pairs that the series was held to. */
static bool cost_as_forced(const Series *series, const CommCall *call, const Comm *comm,
                           Notes *notes, CommCost *cost)
{
    Comm forced = *comm;
    if (series->filter.algorithms.is_stated[series->kind])
        forced.filter.algorithms = series->filter.algorithms;
    if (series->filter.protocols.is_stated[series->kind])
        forced.filter.protocols = series->filter.protocols;
    return comm_try_cost(&forced, call, notes, cost, NULL);
}

bool series_is_served(const Series *series, GroupShape shape, const Comm *comm)
{
    const Timing *point = &g_array_index(series->points, Timing, 0);
    CommCall call = {{series->kind, GROUP_DP, point->size_bytes}, shape};
    return !series->forced || cost_as_forced(series, &call, comm, NULL, &(CommCost){0});
}

CommCost series_cost(const Series *series, GroupShape shape, const Timing *point, const Comm *comm,
                     Notes *notes)
{
    CommCall call = {{series->kind, GROUP_DP, point->size_bytes}, shape};
    CommCost cost;
    if (series->forced && cost_as_forced(series, &call, comm, notes, &cost))
        return cost;
    if (series->forced)
        notes_add(notes,
                  "--comm %s has no %s on %u ranks under %s, so it is predicted without that, and "
                  "no fit follows it",
                  comm_model_names[comm->model], collective_names[series->kind], series->ranks,
                  series->forced);
    return comm_cost(comm, &call, notes);
}

double series_predict_us(const Series *series, GroupShape shape, const Timing *point,
                         const Comm *comm, Notes *notes)
{
    CommCost cost = series_cost(series, shape, point, comm, notes);
    return MAX(cost.latency_ns + cost.transfer_ns,
               fitted_thread_floor_ns(comm, series->gpus_per_thread)) /
           NS_PER_US;
}

void size_errors_add(SizeErrors *errors, const Timing *point, double predicted_us)
{
    errors->sum[size_class(point->size_bytes)] += fabs(predicted_us / point->time_us - 1);
    errors->count[size_class(point->size_bytes)]++;
}

double size_errors_mean(const SizeErrors *errors, int sizes)
{
    return errors->count[sizes] ? errors->sum[sizes] / errors->count[sizes] : (double)NAN;
}
