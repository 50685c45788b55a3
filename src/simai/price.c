#include "simai/price.h"

#include <math.h>

#include "base/units.h"
#include "workload/file_row.h"

enum { LEAST_FORWARD_BYTES = 4096, SMALL_BELOW_BYTES = 1 << 20 };

SimaiCollective simai_collective_of(const SimaiSetup *setup, const FileRow *row, Phase phase)
{
    const FileWork *work = &row->work[phase];
    SimaiCollective collective = {work->kind, SIMAI_TP, setup->tp, work->bytes};
    if (phase == PHASE_WEIGHT_GRAD) {
        collective.group = SIMAI_DP;
        collective.ranks = work->suffix == SUFFIX_DP_EP ? MAX(setup->dp / setup->ep, 1) : setup->dp;
    } else if (work->suffix == SUFFIX_EP) {
        collective.ranks = setup->ep;
    }
    if (work->suffix != SUFFIX_NONE)
        collective.group = work->suffix == SUFFIX_EP ? SIMAI_EP : SIMAI_DP_EP;
    if (phase == PHASE_FORWARD && row->policy == POLICY_TRANSFORMER_FWD_IN_BCKWD && work->bytes > 0)
        collective.bytes = MAX(work->bytes, LEAST_FORWARD_BYTES);
    return collective;
}

static bool is_known_to_simai(CollectiveKind kind)
{
    return kind == COLLECTIVE_ALL_REDUCE || kind == COLLECTIVE_ALL_GATHER ||
           kind == COLLECTIVE_REDUCE_SCATTER || kind == COLLECTIVE_ALLTOALL;
}

static void note_group(const SimaiSetup *setup, SimaiCollective collective, Phase phase,
                       Notes *notes)
{
    bool is_weight_grad = phase == PHASE_WEIGHT_GRAD;
    if (collective.group == SIMAI_TP && setup->tp == 1)
        notes_add(notes, "TP is 1, so TP collectives cost nothing");
    else if (collective.group == SIMAI_EP && is_weight_grad)
        notes_add(notes, "as in SimAI, an _EP token in the weight-gradient column has DP's ranks");
    else if (collective.group == SIMAI_DP_EP && !is_weight_grad)
        notes_add(notes, "as in SimAI, a _DP_EP token outside the weight-gradient column has TP's "
                         "ranks");
    else if (collective.group == SIMAI_DP_EP && setup->dp % setup->ep != 0)
        notes_add(notes, "EP %u does not divide DP %u; taking %u rank%s for _DP_EP collectives",
                  setup->ep, setup->dp, collective.ranks, plural(collective.ranks));
}

/* SimAI's fixed times. */
static double small_message_ns(uint32_t ranks, Notes *notes)
{
    static const struct {
        uint32_t ranks;
        double time_us;
    } times[] = {{2, 10}, {4, 12}, {8, 15}, {16, 66}, {32, 135}, {64, 200}, {128, 320}};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        if (times[i].ranks == ranks)
            return times[i].time_us * NS_PER_US;
    notes_add(notes,
              "as in SimAI, a collective below 1 MiB costs nothing on %u ranks: only groups of 2, "
              "4, ... 128 have a time",
              ranks);
    return 0;
}

/* The order of the operations is SimAI's: it decides which way an exact time is truncated. */
static double transfer_ns(SimaiCollective collective, double rate_GiBps)
{
    double passes = collective.kind == COLLECTIVE_ALL_REDUCE ? 2 : 1;
    return trunc((double)collective.bytes / BYTES_PER_GIB / rate_GiBps * NS_PER_S * passes *
                 (collective.ranks - 1) / collective.ranks);
}

bool simai_price(const SimaiSetup *setup, const FileRow *row, Phase phase, Notes *notes,
                 double *time_ns, GError **error)
{
    *time_ns = 0;
    SimaiCollective collective = simai_collective_of(setup, row, phase);
    if (collective.kind == COLLECTIVE_NONE || collective.bytes == 0)
        return true;
    if (!is_known_to_simai(collective.kind)) {
        g_autofree char *token = file_row_token(collective.kind, SUFFIX_NONE);
        notes_add(notes, "as in SimAI, which does not know the token, %s costs nothing", token);
        return true;
    }
    note_group(setup, collective, phase, notes);
    if (collective.ranks == 1)
        return true;
    if (collective.bytes != row->work[phase].bytes)
        notes_add(notes, "as in SimAI, forward sizes below %d bytes are raised to that",
                  LEAST_FORWARD_BYTES);

    double rate_GiBps = 0;
    if (setup->busbw_path) {
        if (!simai_manual_rate(setup, collective, notes, &rate_GiBps, error))
            return false;
    } else if (collective.bytes > 1 && collective.bytes < SMALL_BELOW_BYTES) {
        *time_ns = small_message_ns(collective.ranks, notes);
    } else {
        rate_GiBps = simai_automatic_rate_GiBps(setup, collective, notes);
    }
    if (rate_GiBps > 0)
        *time_ns = transfer_ns(collective, rate_GiBps);
    return true;
}

bool simai_price_pipeline(const SimaiSetup *setup, Notes *notes, double *time_ns, GError **error)
{
    *time_ns = 0;
    if (setup->overlap.pp >= 1 || (setup->pp == 1 && !setup->busbw_path))
        return true;
    if (setup->pp_bytes == 0) {
        if (setup->pp > 1)
            notes_add(notes, "the header gives no pp_comm size, so PP transfers cost nothing");
        return true;
    }
    double rate_GiBps = setup->nic_GiBps;
    if (!setup->busbw_path)
        notes_add(notes, "PP transfers run at the bandwidth of one NIC; SimAI divides by -pp_o "
                         "where that belongs");
    else if (!simai_manual_pipeline_rate(setup, &rate_GiBps, error))
        return false;
    if (setup->pp == 1)
        notes_add(notes, "as in SimAI, pp_comm is charged though there is one stage");
    double bytes = 2.0 * setup->vpp * setup->micro_batches * (double)setup->pp_bytes;
    *time_ns = trunc(bytes / BYTES_PER_GIB / rate_GiBps * NS_PER_S / NS_PER_US) * NS_PER_US;
    return true;
}
