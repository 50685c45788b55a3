#include "comm/comm.h"

#include "base/names.h"
#include "comm/hindrance.h"

#define NAME_OF(id, name, cost) name,
const char *const comm_model_names[COMM_MODEL_COUNT + 1] = {COMM_MODELS(NAME_OF) NULL};

#define COST_OF(id, name, cost) cost,
static CostFunc *const models[COMM_MODEL_COUNT] = {COMM_MODELS(COST_OF)};

#define PRODUCT_VARIABLE "OFI_NCCL_FORCE_PRODUCT_NAME"

#define AT(member) offsetof(CommOptions, member)

const Field comm_fields[] = {
    {"comm", FIELD_CHOICE, AT(model), .help = "the cost model of collectives (default: fitted)",
     .choices = comm_model_names},
    {"busbw", FIELD_TEXT, AT(busbw),
     .help = "one bus bandwidth for all and no latency, as 200 (GB/s), 200GiB/s or 400Gb/s; or "
             "SimAI's busbw.yaml",
     .value_name = "RATE|FILE"},
    {"algo", FIELD_TEXT, AT(algo),
     .help = "the algorithms allowed, as in NCCL_ALGO: Ring,Tree or ^NVLS or 'Ring;allreduce:Tree'",
     .value_name = "LIST"},
    {"proto", FIELD_TEXT, AT(proto),
     .help = "the protocols allowed, as in NCCL_PROTO: LL, LL128, Simple", .value_name = "LIST"},
    {"tuner", FIELD_CHOICE, AT(tuner),
     .help = "who picks the algorithm and protocol; implies --comm nccl (default: aws where there "
             "is a product, else nccl)",
     .choices = tuner_names},
    {"product", FIELD_LABEL, AT(product),
     .help = "the instance type that the AWS tuner sees, such as p5en.48xlarge (default: "
             "$" PRODUCT_VARIABLE ", else the cluster's)",
     .value_name = "NAME"},
    {0},
};

static bool read_filter(const CommOptions *options, Comm *comm, GError **error)
{
    PairFilter *filter = &comm->filter;
    if (options->algo &&
        !name_filter_parse(options->algo, algorithm_names, "--algo", &filter->algorithms, error))
        return false;
    if (options->proto)
        return name_filter_parse(options->proto, protocol_names, "--proto", &filter->protocols,
                                 error);
    const char *own = comm->cluster->nccl_proto;
    bool has_protocols = comm->model == COMM_NCCL || comm->model == COMM_FITTED;
    return !has_protocols || names_match(own, "all") ||
           name_filter_parse(own, protocol_names, "nccl_proto", &filter->protocols, error);
}

static void set_up_tuner(CommOptions *options, Comm *comm)
{
    const char *forced = g_getenv(PRODUCT_VARIABLE);
    if (!*options->product && forced)
        g_strlcpy(options->product, forced, sizeof options->product);
    const char *product = *options->product ? options->product : comm->cluster->product;
    if (options->tuner == CHOICE_UNSET)
        options->tuner = *product && !names_match(product, "none") ? TUNER_AWS : TUNER_NCCL;
    tuner_init(&comm->tuner, (TunerKind)options->tuner, product);
}

bool comm_init(Comm *comm, CommOptions *options, const Cluster *cluster, GError **error)
{
    bool names_tuner = options->tuner != CHOICE_UNSET || *options->product;
    if (options->model == CHOICE_UNSET)
        options->model = options->busbw ? COMM_BUSBW : names_tuner ? COMM_NCCL : COMM_FITTED;
    if (options->model == COMM_BUSBW && !options->busbw)
        return fail(error, ERROR_USAGE,
                    "--comm busbw needs a bandwidth; expected --busbw RATE|FILE");
    if (options->model != COMM_BUSBW && options->busbw)
        return fail(error, ERROR_USAGE, "--busbw and --comm %s exclude each other; expected one",
                    comm_model_names[options->model]);
    *comm = (Comm){
        .cluster = cluster,
        .model = (CommModel)options->model,
    };
    if (comm->model == COMM_NCCL)
        set_up_tuner(options, comm);
    return read_filter(options, comm, error) &&
           (!options->busbw || busbw_table_load(options->busbw, &comm->busbw, error));
}

GroupShape comm_group_shape(const Comm *comm, const Layout *layout, Group group, uint32_t stage)
{
    GroupShape shape = layout_group_shape(layout, comm->cluster, group, stage);
    /* The one collective between stages joins the first and the last. */
    uint32_t other_stage = group != GROUP_PP ? stage : stage == 0 ? layout->pp - 1 : 0;
    if (comm->wiring)
        wiring_attach(comm->wiring, layout, group, stage, other_stage, &shape);
    return shape;
}

GroupShape comm_pair_shape(const Comm *comm, const Layout *layout, uint32_t stage,
                           uint32_t other_stage)
{
    GroupShape shape = layout_pair_shape(layout, comm->cluster, stage, other_stage);
    if (comm->wiring)
        wiring_attach(comm->wiring, layout, GROUP_PP, stage, other_stage, &shape);
    return shape;
}

static double total_ns(const CommCost *cost)
{
    return cost->latency_ns + cost->transfer_ns;
}

/* The fitted model minds the network as it chooses an algorithm. The others choose without it. */
static bool cost_of_leg(const Comm *comm, CommModel model, const CommCall *call, CommCost *cost)
{
    if (!models[model](comm, call, cost))
        return false;
    if (model != COMM_FITTED)
        hindrance_add(comm->cluster, call, cost);
    return true;
}

static void go_by_sites_if_faster(const Comm *comm, CommModel model, const CommCall *call,
                                  CommCost *cost)
{
    CommCall legs[MOST_SITE_LEGS];
    uint32_t count = call_site_legs(call, legs);
    CommCost sum = {0};
    for (uint32_t i = 0; i < count; i++) {
        CommCost leg;
        if (!cost_of_leg(comm, model, &legs[i], &leg))
            return;
        sum = (CommCost){sum.latency_ns + leg.latency_ns,
                         sum.transfer_ns + leg.transfer_ns,
                         LINK_NIC,
                         leg.algorithm,
                         leg.protocol,
                         .goes_by_sites = true};
    }
    /* Shorter rings have fewer hops, but distance is not to be a gain. */
    CommCall in_one_site = *call;
    in_one_site.shape.communicator = NULL;
    CommCost least;
    if (count == 0 || !models[model](comm, &in_one_site, &least))
        return;
    sum.transfer_ns = MAX(sum.transfer_ns, least.transfer_ns);
    sum.latency_ns = MAX(sum.latency_ns, total_ns(&least) - sum.transfer_ns);
    if (total_ns(&sum) < total_ns(cost))
        *cost = sum;
}

static bool cost_by(const Comm *comm, CommModel model, const CommCall *call, CommCost *cost)
{
    if (!call->shape.communicator || model == COMM_BUSBW)
        return models[model](comm, call, cost);
    if (!cost_of_leg(comm, model, call, cost))
        return false;
    go_by_sites_if_faster(comm, model, call, cost);
    return true;
}

static bool cost_without_filter(const Comm *comm, CommModel model, const CommCall *call,
                                CommCost *cost)
{
    Comm unfiltered = *comm;
    unfiltered.filter = (PairFilter){0};
    return cost_by(&unfiltered, model, call, cost);
}

/* Sets `cost` in any case; false where it had to ignore the filter. */
/* The copy engines move it, whatever model prices the collectives. */
static bool host_copy_cost(const Comm *comm, const Collective *copy, CommCost *cost)
{
    if (group_traffic(copy->group) != TRAFFIC_HOST)
        return false;
    *cost = (CommCost){.transfer_ns = (double)copy->bytes / comm->cluster->gpu.host_link_GBps,
                       .link = copy->group == GROUP_TO_HOST ? LINK_TO_HOST : LINK_FROM_HOST};
    return true;
}

static bool price(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost)
{
    if (notes && comm->model == COMM_FITTED && comm->cluster->caveat[0])
        notes_add(notes, "%s: %s", comm->cluster->name, comm->cluster->caveat);
    if (call->shape.communicator && comm->model == COMM_BUSBW)
        notes_add(notes,
                  "--busbw states what collectives reach, so the network does not slow them");
    const Collective *collective = &call->collective;
    *cost = (CommCost){0};
    tuner_add_notes(&comm->tuner, notes);
    if (collective->kind == COLLECTIVE_NONE || collective->bytes == 0 || call->shape.ranks < 2 ||
        comm_is_free(comm, collective->group) || host_copy_cost(comm, collective, cost) ||
        cost_by(comm, comm->model, call, cost))
        return true;
    if (cost_without_filter(comm, comm->model, call, cost))
        return false;
    notes_add(notes, "--comm %s has no figure for %s on the %s group; the fitted model stands in",
              comm_model_names[comm->model], collective_names[collective->kind],
              group_name(collective->group));
    if (cost_by(comm, COMM_FITTED, call, cost))
        return true;
    cost_without_filter(comm, COMM_FITTED, call, cost);
    return false;
}

bool comm_fail_as_unserved(const Comm *comm, const CommCall *call, GError **error)
{
    return fail(
        error, ERROR_INPUT,
        "no algorithm and protocol that --algo and --proto allow can run %s on %u ranks "
        "in %u node%s of %s, so NCCL would fail; expected them to allow Ring and a protocol",
        collective_names[call->collective.kind], call->shape.ranks, call->shape.nodes,
        plural(call->shape.nodes), comm->cluster->name);
}

bool comm_try_cost(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost,
                   GError **error)
{
    return price(comm, call, notes, cost) || comm_fail_as_unserved(comm, call, error);
}

CommCost comm_cost(const Comm *comm, const CommCall *call, Notes *notes)
{
    CommCost cost;
    if (!price(comm, call, notes, &cost))
        notes_add(notes,
                  "no algorithm and protocol that --algo and --proto allow can run %s on %u ranks, "
                  "so NCCL would fail; it is priced without them",
                  collective_names[call->collective.kind], call->shape.ranks);
    return cost;
}
