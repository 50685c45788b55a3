#include "simai/estimate.h"

#include "simai/price.h"

const char *const simai_term_names[TERM_COUNT] = {
    "exposed_dp", "exposed_dp_ep", "exposed_tp", "exposed_ep", "exposed_pp", "bubble", "compute"};

static SimaiTerm term_of(const FileRow *row, Phase phase)
{
    if (phase == PHASE_WEIGHT_GRAD)
        return row->work[phase].suffix == SUFFIX_DP_EP ? TERM_DP_EP : TERM_DP;
    return row->work[PHASE_FORWARD].suffix == SUFFIX_EP ? TERM_EP : TERM_TP;
}

double simai_exposed_ns(const SimaiEstimate *estimate, uint32_t row_id, Phase phase)
{
    const SimaiOverlap *overlap = &estimate->setup.overlap;
    const double hidden[] = {[TERM_DP] = overlap->dp,
                             [TERM_DP_EP] = overlap->dp,
                             [TERM_TP] = overlap->tp,
                             [TERM_EP] = overlap->ep};
    SimaiTerm term = term_of(estimate->file->distinct_rows->pdata[row_id], phase);
    return estimate->rows[row_id].comm_ns[phase] * (1 - hidden[term]);
}

/* `pass_ns` gathers the time from which the bubble is made. */
static bool add_row(SimaiEstimate *estimate, uint32_t id, Notes *notes, double *pass_ns,
                    GError **error)
{
    const FileRow *row = estimate->file->distinct_rows->pdata[id];
    PricedRow *priced = &estimate->rows[id];
    double blocking_ns = 0;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (!simai_price(&estimate->setup, row, phase, notes, &priced->comm_ns[phase], error))
            return false;
        double compute_ns = (double)row->work[phase].compute_ns;
        estimate->term_ns[TERM_COMPUTE] += priced->repeats * compute_ns;
        estimate->term_ns[term_of(row, phase)] +=
            priced->repeats * simai_exposed_ns(estimate, id, phase);
        blocking_ns += compute_ns + (phase == PHASE_WEIGHT_GRAD ? 0 : priced->comm_ns[phase]);
        if (priced->comm_ns[phase] > (double)LIMIT_TIME_NS)
            return fail_at(error, ((Place){estimate->file->name, 0}),
                           "a collective of row '%.40s' takes too long; the limit is %d days",
                           row->name, LIMIT_TIME_DAYS);
    }
    if (!simai_row_is_embedding(row))
        *pass_ns += priced->repeats * blocking_ns;
    bool is_backward_ep = row->work[PHASE_INPUT_GRAD].suffix == SUFFIX_EP;
    if (priced->comm_ns[PHASE_INPUT_GRAD] > 0 &&
        is_backward_ep != (term_of(row, PHASE_INPUT_GRAD) == TERM_EP))
        notes_add(notes, "as in SimAI, a row's forward token decides whether its input-gradient "
                         "collective counts as TP or EP");
    return true;
}

static bool add_up(SimaiEstimate *estimate, double pass_ns, Notes *notes, GError **error)
{
    const SimaiSetup *setup = &estimate->setup;
    double *term_ns = estimate->term_ns;
    if (!simai_price_pipeline(setup, notes, &term_ns[TERM_PP], error))
        return false;
    term_ns[TERM_PP] *= 1 - setup->overlap.pp;
    if (term_ns[TERM_PP] > 0)
        notes_add(notes, "as in SimAI, \"total exposed comm\" leaves out the exposed PP time");
    term_ns[TERM_BUBBLE] = pass_ns * (setup->pp - 1) / ((double)setup->micro_batches * setup->vpp);
    estimate->exposed_ns =
        term_ns[TERM_DP] + term_ns[TERM_DP_EP] + term_ns[TERM_TP] + term_ns[TERM_EP];
    estimate->total_ns =
        term_ns[TERM_COMPUTE] + estimate->exposed_ns + term_ns[TERM_BUBBLE] + term_ns[TERM_PP];
    if (estimate->total_ns > (double)LIMIT_TIME_NS)
        return fail_at(error, ((Place){estimate->file->name, 0}),
                       "the step takes too long; the limit is %d days", LIMIT_TIME_DAYS);
    return true;
}

SimaiEstimate *simai_estimate_new(const WorkloadFile *file, const SimaiSetup *setup,
                                  Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(SimaiEstimate) estimate = g_new0(SimaiEstimate, 1);
    estimate->file = file;
    estimate->setup = *setup;
    estimate->rows = g_new0(PricedRow, file->distinct_rows->len);
    for (uint32_t index = 0; index < file->order->len; index++)
        estimate->rows[workload_file_row_id(file, index)].repeats++;
    progress_begin(progress, "adding up", file->distinct_rows->len);
    double pass_ns = 0;
    for (uint32_t id = 0; id < file->distinct_rows->len; id++)
        if (!progress_report(progress, id, error) || !add_row(estimate, id, notes, &pass_ns, error))
            return NULL;
    return add_up(estimate, pass_ns, notes, error) ? g_steal_pointer(&estimate) : NULL;
}

void simai_estimate_free(SimaiEstimate *estimate)
{
    g_free(estimate->rows);
    g_free(estimate);
}
