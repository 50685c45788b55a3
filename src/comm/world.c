#include "comm/world.h"

bool world_shape(const Allocation *allocation, Wiring *wiring, GroupShape *shape, GError **error)
{
    uint32_t gpus = allocation->gpus > 0 ? allocation->gpus : allocation->ranks_per_node;
    Layout layout = {gpus,    allocation->ranks_per_node, .tp = 1, .cp = 1, .pp = 1, .ep = 1,
                     .etp = 1};
    if (!layout_check_network(&layout, &allocation->cluster, error) ||
        !wiring_place(wiring, &layout, NULL, error))
        return false;
    *shape = layout_group_shape(&layout, &allocation->cluster, GROUP_DP, 0);
    wiring_attach(wiring, &layout, GROUP_DP, 0, 0, shape);
    return true;
}
