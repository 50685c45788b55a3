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
    {0},
};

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
    return !options->busbw || busbw_table_load(options->busbw, &comm->busbw, error);
}

CommCost comm_cost(const Comm *comm, const CommCall *call, Notes *notes)
{
    CommCost cost = {0};
    const Collective *collective = &call->collective;
    if (collective->kind == COLLECTIVE_NONE || collective->bytes == 0 || call->shape.ranks < 2 ||
        models[comm->model](comm, call, &cost))
        return cost;
    notes_add(notes, "--comm %s has no figure for %s on the %s group; the fitted model stands in",
              model_names[comm->model], collective_names[collective->kind],
              group_name(collective->group));
    fitted_cost(comm, call, &cost);
    return cost;
}

double comm_overlap_slowdown(const Comm *comm)
{
    return comm->model == COMM_BUSBW ? 0 : comm->cluster->gpu.overlap_slowdown;
}
