#include "base/units.h"
#include "simai/bandwidth.h"

/* Where the bandwidth file holds a figure. COLLECTIVE_NONE stands for no charge. */
typedef struct {
    BusbwSection section;
    CollectiveKind kind;
} Entry;

static const char *const key_names[COLLECTIVE_COUNT] = {
    [COLLECTIVE_ALL_REDUCE] = "allreduce",
    [COLLECTIVE_ALL_GATHER] = "allgather",
    [COLLECTIVE_REDUCE_SCATTER] = "reducescatter",
    [COLLECTIVE_ALLTOALL] = "alltoall",
    [COLLECTIVE_SENDRECV] = "busbw",
};

/* The figure as the file has it, or 0. The table holds GB/s, and the way back can be off in the
 * last bit, which would truncate an exact time to the nanosecond below; so it is rounded. */
static double stated_GiBps(const SimaiSetup *setup, Entry entry)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double rate_GBps = setup->busbw.rate_GBps[entry.section][entry.kind];
    g_ascii_formatd(digits, sizeof digits, "%.14g", rate_GBps * BYTES_PER_GB / BYTES_PER_GIB);
    return g_ascii_strtod(digits, NULL);
}

static Entry free_of_charge(const char *what, Notes *notes)
{
    notes_add(notes, "as in SimAI, %s", what);
    return (Entry){BUSBW_TP, COLLECTIVE_NONE};
}

static BusbwSection section_of(SimaiGroup group)
{
    if (group == SIMAI_TP)
        return BUSBW_TP;
    return group == SIMAI_DP ? BUSBW_DP : BUSBW_EP;
}

static Entry entry_of(const SimaiSetup *setup, SimaiCollective collective, Notes *notes)
{
    const Entry tp_all_reduce = {BUSBW_TP, COLLECTIVE_ALL_REDUCE};
    const Entry own = {section_of(collective.group), collective.kind};
    const Entry all_gather = {own.section, COLLECTIVE_ALL_GATHER};
    bool is_all_reduce = collective.kind == COLLECTIVE_ALL_REDUCE;
    bool tp_fits = setup->tp <= setup->gpus_per_server;
    if (collective.group == SIMAI_TP)
        return collective.kind == COLLECTIVE_REDUCE_SCATTER ? all_gather : own;
    if (collective.group == SIMAI_EP) {
        if (!tp_fits)
            return free_of_charge("EP collectives cost nothing when TP is above -g_p_s", notes);
        if (collective.kind == COLLECTIVE_ALLTOALL)
            return own;
        return is_all_reduce
                   ? tp_all_reduce
                   : free_of_charge("an EP all-gather or reduce-scatter costs nothing", notes);
    }
    if (setup->gpus == setup->gpus_per_server && tp_fits)
        return is_all_reduce ? tp_all_reduce
                             : free_of_charge("on one server, DP collectives other than "
                                              "all-reduce cost nothing",
                                              notes);
    return is_all_reduce ? own : all_gather;
}

static bool fail_as_unset(const SimaiSetup *setup, Entry entry, GError **error)
{
    return fail_at(error, ((Place){setup->busbw_path, 0}),
                   "the workload needs %s under %s, which is null or absent; expected a bandwidth "
                   "in GiB/s",
                   key_names[entry.kind], busbw_section_names[entry.section]);
}

bool simai_manual_rate(const SimaiSetup *setup, SimaiCollective collective, Notes *notes,
                       double *rate_GiBps, GError **error)
{
    *rate_GiBps = 0;
    Entry entry = entry_of(setup, collective, notes);
    if (entry.kind == COLLECTIVE_NONE)
        return true;
    const char *section = busbw_section_names[entry.section];
    *rate_GiBps = stated_GiBps(setup, entry);
    if (*rate_GiBps <= 0) {
        /* SimAI's own file leaves DP's all-reduce null, and a ring does both at one rate. */
        if (entry.kind == COLLECTIVE_ALL_REDUCE)
            *rate_GiBps = stated_GiBps(setup, (Entry){entry.section, COLLECTIVE_ALL_GATHER});
        if (*rate_GiBps <= 0)
            return fail_as_unset(setup, entry, error);
        notes_add(notes, "%s has no allreduce under %s; taking its allgather", setup->busbw_path,
                  section);
        return true;
    }
    Entry own = {section_of(collective.group), collective.kind};
    if (!G_APPROX_VALUE(stated_GiBps(setup, own), *rate_GiBps, 1e-12))
        notes_add(notes, "as in SimAI, %s %s runs at the bandwidth of %s %s",
                  busbw_section_names[own.section], key_names[own.kind], section,
                  key_names[entry.kind]);
    return true;
}

bool simai_manual_pipeline_rate(const SimaiSetup *setup, double *rate_GiBps, GError **error)
{
    const Entry entry = {BUSBW_PP, COLLECTIVE_SENDRECV};
    *rate_GiBps = stated_GiBps(setup, entry);
    return *rate_GiBps > 0 || fail_as_unset(setup, entry, error);
}
