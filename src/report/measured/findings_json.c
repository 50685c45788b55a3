#include <math.h>

#include "base/units.h"
#include "measure/compare/differences.h"
#include "report/measured/comparison_report.h"
#include "report/measured/figure_cells.h"
#include "report/measured/findings_report.h"
#include "report/measured/hang_report.h"
#include "trust/trust.h"

static void add_sources(json_object *document, const GArray *sources)
{
    json_object *list = json_add_array(document, "sources");
    uint64_t skipped = 0;
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = &g_array_index(sources, Source, i);
        json_object *item = json_append_object(list);
        json_add_text(item, "file", source->file);
        json_add_text(item, "format", source->format);
        json_add_count(item, "skipped_lines", source->other_lines + source->damaged_lines);
        json_add_count(item, "damaged_lines", source->damaged_lines);
        skipped += source->other_lines + source->damaged_lines;
    }
    json_add_count(document, "skipped_lines", skipped);
}

static void add_prediction(json_object *step, const JobOutcome *outcome)
{
    bool has_memory = outcome && job_plan_is_model(outcome->plan);
    json_add_count_if(step, "peak_memory_bytes", has_memory,
                      has_memory ? (uint64_t)llround(outcome->memory.peak_bytes) : 0);
    json_object_object_add(step, "breakdown_us", outcome ? json_object_new_object() : NULL);
    for (size_t share = 0; outcome && share < SHARE_COUNT; share++)
        json_add_us(json_object_object_get(step, "breakdown_us"), share_names[share],
                    outcome->result->breakdown.share_ns[share]);
}

static void add_step(json_object *document, const Findings *findings)
{
    const StepLog *log = findings->log;
    if (!log && !findings->outcome) {
        json_object_object_add(document, "step", NULL);
        return;
    }
    json_object *step = json_add_object(document, "step");
    const Spread *spread = &findings->step_us;
    double memory_bytes = log ? log->memory_bytes : 0;
    json_add_real(step, "measured_us", figure_if_positive(spread->median));
    json_add_real(step, "predicted_us", figure_if(findings->outcome, findings->predicted_step_us));
    bool has_range = findings->outcome && job_plan_is_model(findings->outcome->plan);
    Range range = has_range ? trust_range(findings->outcome->plan) : (Range){0};
    json_add_real(step, "low_us", figure_if(has_range, range.low * findings->predicted_step_us));
    json_add_real(step, "high_us", figure_if(has_range, range.high * findings->predicted_step_us));
    g_autofree char *caveat = has_range ? trust_range_caveat(findings->outcome->plan) : NULL;
    json_add_text(step, "range_caveat", caveat);
    json_add_real(step, "error", relative_error(findings->predicted_step_us, spread->median));
    json_add_count(step, "count", spread->count);
    json_add_real(step, "min_us", figure_if_positive(spread->least));
    json_add_real(step, "max_us", figure_if_positive(spread->most));
    json_add_real(step, "deviation_us", figure_if(spread->count > 1, spread->deviation));
    json_add_real(step, "gpu_tokens_per_s",
                  figure_if_positive(log ? spread_of(log->tokens_per_s).median : 0));
    json_add_count_if(step, "measured_memory_bytes", memory_bytes > 0,
                      (uint64_t)llround(memory_bytes));
    json_add_text(step, "memory_kind",
                  !log || memory_bytes <= 0  ? NULL
                  : log->is_memory_allocated ? "allocated"
                                             : "reserved");
    json_add_text(step, "file", log ? log->job->values->source : NULL);
    add_prediction(step, findings->outcome);
}

static void add_late(json_object *list, const GArray *late)
{
    for (guint i = 0; i < MIN(late->len, LIMIT_LISTED_LATE_CALLS); i++) {
        const LateCall *call = &g_array_index(late, LateCall, i);
        json_object *item = json_append_object(list);
        json_add_count(item, "call", call->call);
        json_add_count_if(item, "rank", call->rank != NO_RANK, call->rank);
        json_add_real(item, "wait_us", call->wait_us);
        json_add_text(item, "collective", collective_names[call->series->kind]);
        json_add_count_if(item, "ranks", call->series->ranks > 0, call->series->ranks);
        json_add_count_if(item, "size_bytes", !call->series->has_shares, call->size_bytes);
        json_add_text(item, "group", call->series->group);
        json_add_count_if(item, "step", call->step > 0, call->step - UINT64_C(1));
        json_add_text(item, "process", call->process);
    }
}

static void add_traces(json_object *list, const GArray *traces)
{
    for (guint i = 0; i < traces->len; i++) {
        const TraceTimes *trace = &g_array_index(traces, TraceTimes, i);
        json_object *item = json_append_object(list);
        json_add_count_if(item, "rank", trace->rank != NO_RANK, trace->rank);
        json_add_count(item, "steps", trace->steps);
        json_add_real(item, "compute_us", trace->compute_us);
        json_add_real(item, "exposed_comm_us", trace->exposed_comm_us);
        json_add_real(item, "idle_us", trace->idle_us);
        json_add_real(item, "kernel_time_us", trace->span_us);
        json_add_real(item, "non_compute_us", trace->exposed_comm_us + trace->memcpy_us);
        json_add_real(item, "comm_us", trace->comm_us);
        json_add_real(item, "overlap", trace->overlap);
        json_add_text(item, "file", trace->file);
        json_add_real(item, "total_us", trace->total_us);
        json_add_real(item, "memcpy_us", trace->memcpy_us);
        json_object *kernels = json_add_object(item, "kernels_us");
        for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
            json_add_real(kernels, kernel_class_names[id], trace->kernels_us[id]);
    }
}

static void add_kernels(json_object *list, const KernelMatch *match)
{
    for (KernelClass id = 0; match->steps > 0 && id < KERNEL_CLASS_COUNT; id++) {
        KernelClass pool = match->pool[id];
        json_object *item = json_append_object(list);
        json_add_text(item, "class", kernel_class_names[id]);
        json_add_real(item, "measured_us", match->measured.kernels_us[id]);
        json_add_real(item, "share", kernel_match_share(match, id));
        json_add_real(item, "predicted_us", figure_if(match->has_classes, match->predicted_us[id]));
        json_add_real(item, "slowed_us", figure_if(match->has_classes, match->slowed_us[id]));
        json_add_real(item, "ratio", kernel_pool_ratio(kernel_pool_of(match, id)));
        json_add_text(item, "counted_with", pool == id ? NULL : kernel_class_names[pool]);
        json_add_text(item, "per", match->is_per_step ? "step" : "log");
    }
}

static void add_layers(json_object *list, const GArray *layers)
{
    for (guint i = 0; i < layers->len; i++) {
        const ComparedLayer *layer = &g_array_index(layers, ComparedLayer, i);
        const LayerTimes *ours = &layer->predicted;
        json_object *item = json_append_object(list);
        json_add_count(item, "layer", i);
        json_add_text(item, "name", layer->measured.name);
        json_add_count(item, "count", layer->count);
        json_add_real(item, "measured_us", layer_total_us(&layer->measured));
        json_add_real(item, "predicted_us", figure_if(layer->is_predicted, layer_total_us(ours)));
        json_add_real(item, "error", layer_error(layer));
        json_add_real(item, "compute_us", layer->measured.compute_us);
        json_add_real(item, "predicted_compute_us",
                      figure_if(layer->is_predicted, ours->compute_us));
        json_add_real(item, "comm_us", layer->measured.comm_us);
        json_add_real(item, "predicted_comm_us", figure_if(layer->is_predicted, ours->comm_us));
        json_add_real(item, "exposed_us", layer->measured.exposed_us);
        json_add_real(item, "predicted_exposed_us",
                      figure_if(layer->is_predicted, ours->exposed_us));
    }
}

static void add_ports(json_object *list, const Findings *findings)
{
    const GArray *ports = findings->measurements->ports;
    for (guint i = 0; i < ports->len; i++) {
        const PortTraffic *port = &g_array_index(ports, PortTraffic, i);
        json_object *item = json_append_object(list);
        json_add_text(item, "port", port->name);
        json_add_real(item, "tx_Gbps", port->tx_Gbps);
        json_add_real(item, "rx_Gbps", port->rx_Gbps);
        json_add_real(item, "predicted_tx_Gbps",
                      figure_if(findings->outcome, findings->nic_rates.tx_Gbps));
        json_add_real(item, "predicted_rx_Gbps",
                      figure_if(findings->outcome, findings->nic_rates.rx_Gbps));
        json_add_real(item, "error", findings_port_error(findings, port));
        json_add_real(item, "peak_tx_Gbps", port->peak_tx_Gbps);
        json_add_real(item, "peak_rx_Gbps", port->peak_rx_Gbps);
        json_add_amount(item, "drops", port->drops);
        json_add_count(item, "samples", port->samples);
        json_add_real(item, "duration_s", port->duration_s);
        json_add_text(item, "file", port->file);
    }
}

static void add_differences(json_object *list, const GArray *differences)
{
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        json_object *item = json_append_object(list);
        json_add_text(item, "cause", cause_names[difference->cause]);
        json_add_real(item, "time_us", difference->time_us);
        json_add_text(item, "per", difference->is_per_step ? "step" : "log");
        json_add_real(item, "share", difference->share);
        json_add_text(item, "text", difference->text);
    }
}

void findings_add_json(json_object *document, const Findings *findings)
{
    const Measurements *measurements = findings->measurements;
    add_sources(document, measurements->sources);
    add_step(document, findings);
    g_autoptr(GArray) differences = differences_find(findings);
    add_differences(json_add_array(document, "differences"), differences);
    comparison_add_json(document, findings->collectives);
    json_object *hangs = json_add_array(document, "hangs");
    for (guint i = 0; i < MIN(measurements->hangs->len, LIMIT_LISTED_HANGS); i++)
        hang_add_json(json_append_object(hangs), measurements->hangs->pdata[i],
                      measurements->hangs);
    add_late(json_add_array(document, "late"), measurements->late);
    add_traces(json_add_array(document, "traces"), measurements->traces);
    add_kernels(json_add_array(document, "kernels"), &findings->kernels);
    add_layers(json_add_array(document, "layers"), findings->layers);
    add_ports(json_add_array(document, "ports"), findings);
    json_object *summary = json_add_object(document, "summary");
    comparison_add_errors_json(summary, findings->collectives);
    json_add_real(summary, "mean_error", findings->mean_error);
    json_add_text(summary, "error_of", score_names[findings->score]);
    json_add_count(summary, "late_calls", measurements->late->len);
}
