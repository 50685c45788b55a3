#include "step/emitter.h"

#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "step/footprint.h"

G_STATIC_ASSERT((int)STREAM_PP_BACKWARD < (int)ENGINE_STREAMS);
G_STATIC_ASSERT((int)LINK_COUNT == (int)ENGINE_LINKS);

void emitter_begin_stage(Emitter *emitter, uint32_t stage, uint32_t first_account)
{
    emitter->stage = stage;
    emitter->first_account = first_account;
    const Lanes *lanes = emitter->lanes;
    emitter->pace = lanes ? lanes_pace(lanes, emitter->lane, stage) : (Pace){1, 1};
    emitter->stage_nic_factor = lanes ? lanes_stage_nic_factor(lanes, stage) : 1;
    memset(emitter->shapes, 0, sizeof emitter->shapes);
}

void op_list_reserve(OpList *ops, uint64_t capacity)
{
    if (capacity <= ops->capacity)
        return;
    ops->capacity = (uint32_t)MIN(capacity, LIMIT_OPS);
    ops->at = g_renew(Op, ops->at, ops->capacity);
}

bool emitter_make_room(Emitter *emitter, uint32_t count)
{
    OpList *ops = emitter->ops;
    if (count > LIMIT_OPS - ops->count) {
        emitter->is_full = true;
        return false;
    }
    op_list_reserve(ops, 2 * (uint64_t)ops->capacity + MAX(count, 256));
    return true;
}

/* Any time past the limit fails the step, so a longer one need not be told apart. */
static int64_t whole_ns(double time_ns)
{
    return time_ns <= (double)LIMIT_TIME_NS ? llround(time_ns) : LIMIT_TIME_NS + 1;
}

static int64_t at_pace(const Emitter *emitter, int64_t time_ns)
{
    return emitter->pace.gpu > 1 ? whole_ns((double)time_ns * emitter->pace.gpu) : time_ns;
}

void emit_pairable_compute(Emitter *emitter, uint32_t account, int64_t time_ns, int64_t paired_ns)
{
    if (time_ns <= 0)
        return;
    int64_t work_ns = at_pace(emitter, time_ns);
    uint32_t gain_ns = (uint32_t)MIN(at_pace(emitter, MAX(paired_ns, 0)), UINT32_MAX);
    *emitter_next_op(emitter) =
        (Op){.kind = OP_COMPUTE, .work_ns = work_ns, .account = account, .paired_ns = gain_ns};
}

void emit_compute(Emitter *emitter, uint32_t account, int64_t time_ns)
{
    emit_pairable_compute(emitter, account, time_ns, 0);
}

static inline Price *price_of(Emitter *emitter, Collective collective, const GroupShape *shape)
{
    uint64_t key = collective.bytes * 31 + collective.kind * 7 + collective.group;
    Price *price = &emitter->prices[(key * UINT64_C(0x9e3779b97f4a7c15) >> 40) % PRICE_CACHE_SIZE];
    if (!collective_equal(price->call.collective, collective) ||
        memcmp(&price->call.shape, shape, sizeof *shape) != 0) {
        CommCall call = {collective, *shape};
        *price = (Price){call, comm_cost(emitter->comm, &call, emitter->notes)};
    }
    return price;
}

static CommCost cost_of(Emitter *emitter, CommCall call)
{
    return price_of(emitter, call.collective, &call.shape)->cost;
}

/* A collective spreads evenly over its ranks' NICs, so the slowest sets the pace. */
static CommCost cost_with_slow_nic(Emitter *emitter, CommCall call, double factor)
{
    CommCost cost = cost_of(emitter, call);
    if (factor <= 1 || call.shape.domains == 1)
        return cost;
    if (!cost.is_nvlink_bound) {
        cost.transfer_ns *= factor;
        return cost;
    }
    /* NVLink bounds it, unless the NIC is now the slower one. */
    g_autofree Cluster *cluster = g_memdup2(emitter->comm->cluster, sizeof *cluster);
    cluster->nic_gbps /= factor;
    Comm comm = *emitter->comm;
    comm.cluster = cluster;
    CommCost slowed = comm_cost(&comm, &call, NULL);
    if (slowed.transfer_ns > cost.transfer_ns)
        cost = (CommCost){cost.latency_ns, slowed.transfer_ns, slowed.link};
    return cost;
}

/* A slow NIC and a narrow link lie one behind the other, so only the slower counts. */
static CommCost cost_on_network(Emitter *emitter, CommCall call, double nic_factor)
{
    if (nic_factor <= 1 || !call.shape.communicator)
        return cost_with_slow_nic(emitter, call, nic_factor);
    CommCost cost = cost_of(emitter, call);
    call.shape = (GroupShape){call.shape.ranks, call.shape.nodes, call.shape.domains};
    CommCost slowed = cost_with_slow_nic(emitter, call, nic_factor);
    if (slowed.transfer_ns < cost.transfer_ns)
        return cost;
    slowed.latency_ns = MAX(slowed.latency_ns, cost.latency_ns);
    return slowed;
}

static double pair_nic_factor(const Emitter *emitter, uint32_t other_stage)
{
    if (!emitter->lanes)
        return 1;
    return MAX(emitter->pace.nic, lanes_pace(emitter->lanes, emitter->lane, other_stage).nic);
}

static double group_nic_factor(const Emitter *emitter, Group group)
{
    /* The one collective between stages joins the first and the last. */
    if (group == GROUP_PP)
        return pair_nic_factor(emitter, emitter->workload->layout.pp - 1 - emitter->stage);
    return lanes_meet_in(group) ? emitter->stage_nic_factor : emitter->pace.nic;
}

static Op transfer_at_cost(const Comm *comm, CommCall call, CommCost cost)
{
    return (Op){
        .kind = OP_TRANSFER,
        .work_ns = whole_ns(cost.transfer_ns),
        .latency_ns = whole_ns(cost.latency_ns),
        .channel = NO_CHANNEL,
        .footprint = footprint_of_call(comm, &call, cost),
        .link = (uint8_t)cost.link,
        .opens_call = true,
    };
}

static inline void price_transfer(Emitter *emitter, Collective collective, const GroupShape *shape,
                                  double nic_factor, Op *op)
{
    if (nic_factor > 1) {
        CommCall call = {collective, *shape};
        *op = transfer_at_cost(emitter->comm, call, cost_on_network(emitter, call, nic_factor));
        return;
    }
    Price *price = price_of(emitter, collective, shape);
    if (price->transfer.kind != OP_TRANSFER)
        price->transfer = transfer_at_cost(emitter->comm, price->call, price->cost);
    *op = price->transfer;
}

bool emitter_price(Emitter *emitter, Collective collective, int64_t delay_ns, uint32_t account,
                   Op *op)
{
    if (collective.kind == COLLECTIVE_NONE || collective.bytes == 0 ||
        comm_is_free(emitter->comm, collective.group))
        return false;
    GroupShape *shape = &emitter->shapes[collective.group];
    if (shape->ranks == 0)
        *shape = comm_group_shape(emitter->comm, &emitter->workload->layout, collective.group,
                                  emitter->stage);
    if (shape->ranks == 1)
        return false;
    double nic_factor = emitter->lanes ? group_nic_factor(emitter, collective.group) : 1;
    price_transfer(emitter, collective, shape, nic_factor, op);
    op->account = account;
    op->meets =
        emitter->lanes && lanes_count(emitter->lanes) > 1 && lanes_meet_in(collective.group);
    op->latency_ns += delay_ns;
    op->stream = (uint8_t)collective.group;
    return true;
}

Op emitter_price_send(Emitter *emitter, uint32_t to_stage, uint32_t account)
{
    const Workload *workload = emitter->workload;
    GroupShape shape = comm_pair_shape(emitter->comm, &workload->layout, emitter->stage, to_stage);
    Op send;
    price_transfer(emitter, (Collective){COLLECTIVE_SENDRECV, GROUP_PP, workload->pp_bytes}, &shape,
                   pair_nic_factor(emitter, to_stage), &send);
    send.account = account;
    return send;
}
