#include "comm/comm.h"

#include "comm/models.h"

static const char *const model_names[COMM_MODEL_COUNT + 1] = {"fitted", "busbw", NULL};

static bool (*const models[COMM_MODEL_COUNT])(const Comm *, const CommCall *, CommCost *) = {
    [COMM_FITTED] = fitted_cost,
    [COMM_BUSBW] = busbw_cost,
};

#define AT(member) offsetof(CommOptions, member)

const Field comm_fields[] = {
    {"comm", FIELD_CHOICE, AT(model), .help = "the cost model of collectives (default: fitted)",
     .choices = model_names},
    {"busbw", FIELD_TEXT, AT(busbw),
     .help = "one bus bandwidth for all and no latency, as 200 (GB/s), 200GiB/s or 400Gb/s; or "
             "SimAI's busbw.yaml",
     .value_name = "RATE|FILE"},
    {"algo", FIELD_TEXT, AT(algo),
     .help = "the algorithms allowed, as in NCCL_ALGO: Ring,Tree or ^NVLS or 'Ring;allreduce:Tree'",
     .value_name = "LIST"},
    {"proto", FIELD_TEXT, AT(proto),
     .help = "the protocols allowed, as in NCCL_PROTO: LL, LL128, Simple", .value_name = "LIST"},
    {0},
};

static bool read_filter(const CommOptions *options, PairFilter *filter, GError **error)
{
    return (!options->algo || name_filter_parse(options->algo, algorithm_names, "--algo",
                                                &filter->algorithms, error)) &&
           (!options->proto || name_filter_parse(options->proto, protocol_names, "--proto",
                                                 &filter->protocols, error));
}

bool comm_init(Comm *comm, CommOptions *options, const Cluster *cluster, GError **error)
{
    if (options->model == CHOICE_UNSET)
        options->model = options->busbw ? COMM_BUSBW : COMM_FITTED;
    if (options->model == COMM_BUSBW && !options->busbw)
        return fail(error, ERROR_USAGE,
                    "--comm busbw needs a bandwidth; expected --busbw RATE|FILE");
    if (options->model != COMM_BUSBW && options->busbw)
        return fail(error, ERROR_USAGE, "--busbw and --comm %s exclude each other; expected one",
                    model_names[options->model]);
    *comm = (Comm){.cluster = cluster, .model = (CommModel)options->model};
    return read_filter(options, &comm->filter, error) &&
           (!options->busbw || busbw_table_load(options->busbw, &comm->busbw, error));
}

static bool cost_without_filter(const Comm *comm, CommModel model, const CommCall *call,
                                CommCost *cost)
{
    Comm unfiltered = *comm;
    unfiltered.filter = (PairFilter){0};
    return models[model](&unfiltered, call, cost);
}

/* Sets `cost` in any case; false where it had to ignore the filter. */
static bool price(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost)
{
    const Collective *collective = &call->collective;
    *cost = (CommCost){0};
    if (collective->kind == COLLECTIVE_NONE || collective->bytes == 0 || call->shape.ranks < 2 ||
        models[comm->model](comm, call, cost))
        return true;
    if (cost_without_filter(comm, comm->model, call, cost))
        return false;
    notes_add(notes, "--comm %s has no figure for %s on the %s group; the fitted model stands in",
              model_names[comm->model], collective_names[collective->kind],
              group_name(collective->group));
    if (fitted_cost(comm, call, cost))
        return true;
    cost_without_filter(comm, COMM_FITTED, call, cost);
    return false;
}

bool comm_try_cost(const Comm *comm, const CommCall *call, Notes *notes, CommCost *cost,
                   GError **error)
{
    return price(comm, call, notes, cost) ||
           fail(error, ERROR_INPUT,
                "no algorithm and protocol that --algo and --proto allow can run %s on %u ranks "
                "in %u node%s of %s, so NCCL would fail; expected Ring among them",
                collective_names[call->collective.kind], call->shape.ranks, call->shape.nodes,
                plural(call->shape.nodes), comm->cluster->name);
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

double comm_overlap_slowdown(const Comm *comm)
{
    return comm->model == COMM_BUSBW ? 0 : comm->cluster->gpu.overlap_slowdown;
}
