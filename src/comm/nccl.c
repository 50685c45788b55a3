/* The time that NCCL's own model gives the pair that the tuner picks. */
#include "base/units.h"
#include "comm/models.h"

void comm_nccl_table(const Comm *comm, const CommCall *call, NcclTable *table)
{
    NcclInputs inputs = nccl_inputs_derive(comm->cluster, call->shape);
    nccl_table_init(table, &inputs, &comm->filter, call->collective.kind, call->element);
}

bool nccl_cost(const Comm *comm, const CommCall *call, CommCost *cost)
{
    if (!collective_is_tuned(call->collective.kind))
        return false;
    NcclTable table;
    comm_nccl_table(comm, call, &table);
    const NcclEntry *entry = tuner_resolve(&comm->tuner, &table, call->collective.bytes);
    if (!entry)
        return false;
    NcclTime time = nccl_table_time(&table, entry, call->collective.bytes);
    *cost = (CommCost){
        .latency_ns = time.latency_us * NS_PER_US,
        .transfer_ns = time.transfer_us * NS_PER_US,
        .link = call->shape.domains > 1 ? LINK_NIC : LINK_NVLINK,
        .algorithm = entry->pair.algorithm,
        .protocol = entry->pair.protocol,
    };
    return true;
}
