#include "measure/compare/findings.h"

#include <math.h>

#include "base/units.h"
#include "measure/compare/logged_job.h"

/* A port below this share of the busiest one's traffic serves something else, such as storage. */
#define IDLE_PORT_SHARE 0.01

const char *const score_names[SCORE_COUNT] = {NULL, "step", "collectives", "ports", "algorithms"};

/* A recording does not say which stage its node ran. */
static NicRates expected_rates(const JobOutcome *outcome)
{
    NicRates mean = {0};
    uint32_t stages = outcome->result->layout.pp;
    for (uint32_t stage = 0; stage < stages; stage++) {
        NicTraffic traffic = nic_traffic_of_stage(outcome->result, outcome->workload,
                                                  job_plan_comm(outcome->plan), stage);
        NicRates rates = nic_mean_rates(&traffic);
        mean.tx_Gbps += rates.tx_Gbps / stages;
        mean.rx_Gbps += rates.rx_Gbps / stages;
    }
    return mean;
}

double findings_port_error(const Findings *findings, const PortTraffic *port)
{
    if (port->tx_Gbps < IDLE_PORT_SHARE * findings->busiest_port_Gbps || !findings->outcome)
        return (double)NAN;
    return port->tx_Gbps > 0 ? findings->nic_rates.tx_Gbps / port->tx_Gbps - 1 : (double)NAN;
}

static double mean_port_error(const Findings *findings)
{
    const GArray *ports = findings->measurements->ports;
    double sum = 0;
    guint count = 0;
    for (guint i = 0; i < ports->len; i++) {
        double error = findings_port_error(findings, &g_array_index(ports, PortTraffic, i));
        sum += isfinite(error) ? fabs(error) : 0;
        count += isfinite(error) != 0;
    }
    return count ? sum / count : (double)NAN;
}

static void choose_score(Findings *findings)
{
    const Comparison *collectives = findings->collectives;
    const double errors[SCORE_COUNT] = {
        [SCORE_STEP] = fabs(relative_error(findings->predicted_step_us, findings->step_us.median)),
        [SCORE_COLLECTIVES] = comparison_mean_error(collectives),
        [SCORE_PORTS] = mean_port_error(findings),
        [SCORE_ALGORITHMS] = collectives->choices
                                 ? (double)collectives->other_choices / collectives->choices
                                 : (double)NAN,
    };
    findings->mean_error = (double)NAN;
    for (Score score = SCORE_COUNT - 1; score > SCORE_NONE; score--) {
        if (isfinite(errors[score])) {
            findings->score = score;
            findings->mean_error = errors[score];
        }
    }
}

Findings *findings_new(const Measurements *measurements, const JobOutcome *outcome,
                       const Comm *comm, Notes *notes, GError **error)
{
    Comparison *collectives = comparison_new(measurements->series, comm, notes, error);
    if (!collectives)
        return NULL;
    Findings *findings = g_new(Findings, 1);
    *findings = (Findings){measurements, outcome, .collectives = collectives};
    if (measurements->steps->len > 0 && step_log_is_timed(measurements->steps->pdata[0])) {
        findings->log = measurements->steps->pdata[0];
        findings->step_us = logged_job_steps(findings->log, outcome ? outcome->plan : NULL);
    }
    if (outcome)
        findings->predicted_step_us = (double)outcome->result->step_ns / NS_PER_US;
    if (outcome && measurements->ports->len > 0)
        findings->nic_rates = expected_rates(outcome);
    for (guint i = 0; i < measurements->ports->len; i++)
        findings->busiest_port_Gbps =
            MAX(findings->busiest_port_Gbps,
                g_array_index(measurements->ports, PortTraffic, i).tx_Gbps);
    bool has_layers = outcome && measurements->layers->len > 0;
    findings->layers =
        layers_match(measurements->layers, has_layers ? outcome->result : NULL, notes);
    findings->kernels = kernels_match(measurements->traces, outcome);
    choose_score(findings);
    return findings;
}

void findings_free(Findings *findings)
{
    comparison_free(findings->collectives);
    g_array_unref(findings->layers);
    g_free(findings);
}
