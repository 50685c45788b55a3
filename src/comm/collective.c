#include "comm/collective.h"

#include "base/names.h"

const char *const collective_names[COLLECTIVE_COUNT + 1] = {
    "none",   "all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast",
    "reduce", "sendrecv",   NULL};

CollectiveKind collective_from_name(const char *name)
{
    int found = names_find(collective_names, name);
    return found < 0 ? COLLECTIVE_NONE : (CollectiveKind)found;
}

double collective_bus_factor(CollectiveKind kind, uint32_t ranks)
{
    double others = (ranks - 1.0) / ranks;
    switch (kind) {
    case COLLECTIVE_ALL_REDUCE:
        return 2 * others;
    case COLLECTIVE_ALL_GATHER:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_ALLTOALL:
        return others;
    case COLLECTIVE_BROADCAST:
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_SENDRECV:
        return 1;
    case COLLECTIVE_NONE:
    case COLLECTIVE_COUNT:
        break;
    }
    return 0;
}
