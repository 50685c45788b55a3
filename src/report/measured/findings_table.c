#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "measure/compare/differences.h"
#include "measure/data/log_text.h"
#include "report/measured/comparison_report.h"
#include "report/measured/figure_cells.h"
#include "report/measured/findings_report.h"
#include "report/measured/hang_report.h"
#include "report/run_report.h"
#include "trust/trust.h"

enum { MOST_LATE = 5, MOST_ROWS = 40 };

#define TIME(time_us) units_format_time((time_us)*NS_PER_US).text

/* Parts stand a line apart. */
typedef struct {
    FILE *out;
    Style style;
    bool has_part;
} Sheet;

static void begin_part(Sheet *sheet, const char *title, const char *remark)
{
    fputs(sheet->has_part ? "\n" : "", sheet->out);
    sheet->has_part = true;
    if (title)
        fprintf(sheet->out, "%s%s%s%s\n", style_bold(sheet->style), title,
                style_plain(sheet->style), remark);
}

static void end_part(const Sheet *sheet, const TextTable *table, guint rows, guint most,
                     ListId list)
{
    text_table_write(table, sheet->out, "  ");
    if (rows > most)
        fprintf(sheet->out, "  and %u more, which --format csv --table %s lists\n", rows - most,
                list_names[list]);
}

static void write_job(FILE *out, const JobOutcome *outcome)
{
    run_report_write_job(out, outcome);
    fputs("predicted", out);
    for (size_t share = 0; share < SHARE_COUNT; share++) {
        g_autofree char *name = g_strdelimit(g_strdup(share_names[share]), "_", ' ');
        int64_t time_ns = outcome->result->breakdown.share_ns[share];
        if (time_ns > 0 || share == SHARE_COMPUTE)
            fprintf(out, "%s %s %s", share ? "," : "", name,
                    units_format_time((double)time_ns).text);
    }
    fputc('\n', out);
}

static void add_memory(TextTable *table, const StepLog *log, const JobOutcome *outcome)
{
    double predicted_bytes =
        outcome && job_plan_is_model(outcome->plan) ? outcome->memory.peak_bytes : 0;
    text_table_add(table, "Peak memory");
    text_table_add(table, "%.1f GiB", log->memory_bytes / BYTES_PER_GIB);
    if (predicted_bytes > 0)
        text_table_add(table, "%.1f GiB", predicted_bytes / BYTES_PER_GIB);
    else
        text_table_add(table, "%s", "");
    cell_add_error(table, figure_if(log->is_memory_allocated,
                                    relative_error(predicted_bytes, log->memory_bytes)));
    text_table_add(table, "%s",
                   log->is_memory_allocated ? "allocated"
                                            : "reserved; the prediction is of what is allocated");
}

static void add_predicted_memory(TextTable *table, const Memory *memory)
{
    text_table_add_all(table, (const char *const[]){"Peak memory", "", NULL});
    text_table_add(table, "%.1f GiB", memory->peak_bytes / BYTES_PER_GIB);
    text_table_add_all(table, (const char *const[]){
                                  "", memory_excess_bytes(memory) > 0 ? "does not fit" : "", NULL});
}

static void write_step(Sheet *sheet, const Findings *findings)
{
    const Spread *spread = &findings->step_us;
    const StepLog *log = findings->log;
    begin_part(sheet, NULL, NULL);
    g_autoptr(TextTable) table = text_table_new("lrrrl");
    text_table_add_all(
        table, (const char *const[]){"", "measured", "predicted", "error", "", "Step time", NULL});
    cell_add_time(table, figure_if_positive(spread->median));
    g_autofree char *caveat = NULL;
    if (findings->outcome && job_plan_is_model(findings->outcome->plan)) {
        caveat = trust_range_caveat(findings->outcome->plan);
        Range range = trust_range(findings->outcome->plan);
        double step_ns = findings->predicted_step_us * NS_PER_US;
        text_table_add(
            table, "%s",
            units_format_time_range(step_ns, range.low * step_ns, range.high * step_ns).text);
    } else {
        cell_add_time(table, figure_if_positive(findings->predicted_step_us));
    }
    cell_add_error(table, relative_error(findings->predicted_step_us, spread->median));
    if (spread->count > 1)
        text_table_add(table, "median of %u, from %s to %s", spread->count, TIME(spread->least),
                       TIME(spread->most));
    else if (log && spread->count == 0)
        text_table_add(table, "%.0f tokens/s a GPU", spread_of(log->tokens_per_s).median);
    else
        text_table_add(table, "%s", "");
    if (log && log->memory_bytes > 0)
        add_memory(table, log, findings->outcome);
    else if (findings->outcome && job_plan_is_model(findings->outcome->plan))
        add_predicted_memory(table, &findings->outcome->memory);
    text_table_write(table, sheet->out, "");
    if (caveat)
        text_write_line(sheet->out, "%s", caveat);
    if (findings->outcome) {
        fputc('\n', sheet->out);
        write_job(sheet->out, findings->outcome);
    }
}

static void write_traces(Sheet *sheet, const GArray *traces)
{
    begin_part(sheet, "GPU time", " (over the steps that count)");
    g_autoptr(TextTable) table = text_table_new("rrrrrrrl");
    text_table_add_all(table, (const char *const[]){"rank", "steps", "total", "compute",
                                                    "exposed comm", "idle", "overlap", "", NULL});
    for (guint i = 0; i < MIN(traces->len, MOST_ROWS); i++) {
        const TraceTimes *trace = &g_array_index(traces, TraceTimes, i);
        g_autofree char *file = g_path_get_basename(trace->file);
        cell_add_real(table, 0, figure_if(trace->rank != NO_RANK, trace->rank));
        cell_add_real(table, 0, figure_if_positive(trace->steps));
        cell_add_time(table, trace->total_us);
        cell_add_time(table, trace->compute_us);
        cell_add_time(table, trace->exposed_comm_us);
        cell_add_time(table, trace->idle_us);
        text_table_add(table, "%.1f%%", 100 * trace->overlap);
        text_table_add(table, "%s", file);
    }
    end_part(sheet, table, traces->len, MOST_ROWS, LIST_TRACES);
}

static void add_kernel_class(TextTable *table, const KernelMatch *match, KernelClass id)
{
    text_table_add(table, "%s", kernel_class_names[id]);
    cell_add_time(table, figure_if_positive(match->measured.kernels_us[id]));
    text_table_add(table, "%.1f%%", 100 * kernel_match_share(match, id));
    if (!match->has_classes)
        return;
    cell_add_time(table, figure_if_positive(match->predicted_us[id]));
    cell_add_time(table, figure_if(match->slowed_us[id] >= 1, match->slowed_us[id]));
    cell_add_real(table, 2, kernel_pool_ratio(kernel_pool_of(match, id)));
    if (match->pool[id] == id)
        text_table_add(table, "%s", "");
    else
        text_table_add(table, "in the ratio of %s", kernel_class_names[match->pool[id]]);
}

static void write_kernels(Sheet *sheet, const KernelMatch *match)
{
    begin_part(sheet, "Kernels",
               match->is_per_step ? " (on a rank, in a step)" : " (on a rank, in the whole trace)");
    g_autoptr(TextTable) table = text_table_new(match->has_classes ? "lrrrrrl" : "lrr");
    text_table_add_all(table, (const char *const[]){"class", "measured", "share", NULL});
    if (match->has_classes)
        text_table_add_all(table,
                           (const char *const[]){"predicted", "of it slowed", "ratio", "", NULL});
    for (KernelClass id = 0; id < KERNEL_CLASS_COUNT; id++)
        if (match->measured.kernels_us[id] > 0 || match->predicted_us[id] > 0)
            add_kernel_class(table, match, id);
    text_table_write(table, sheet->out, "  ");
    if (match->has_classes)
        fprintf(sheet->out,
                "  The rest of the predicted compute is waiting: %s for the host, %s for the "
                "slowest GPU.\n",
                TIME(match->launch_us), TIME(match->slowest_rank_us));
}

static void write_late(Sheet *sheet, const GArray *late)
{
    begin_part(sheet, "Late calls", "");
    g_autoptr(TextTable) table = text_table_new("rlrrll");
    text_table_add_all(
        table, (const char *const[]){"call", "collective", "size", "wait", "for", "", NULL});
    for (guint i = 0; i < MIN(late->len, MOST_LATE); i++) {
        const LateCall *call = &g_array_index(late, LateCall, i);
        g_autofree char *process = g_path_get_basename(call->process);
        if (call->step > 0)
            text_table_add(table, "%" PRIu64 " of step %u", call->call, call->step - 1);
        else
            text_table_add(table, "%" PRIu64, call->call);
        text_table_add(table, "%s", collective_names[call->series->kind]);
        text_table_add(table, "%s%s", units_format_bytes(call->size_bytes).text,
                       call->series->has_shares ? " a rank" : "");
        cell_add_time(table, call->wait_us);
        if (call->rank == NO_RANK)
            text_table_add(table, "a rank of");
        else
            text_table_add(table, "rank %u", call->rank);
        text_table_add(table, "%s", process);
    }
    end_part(sheet, table, late->len, MOST_LATE, LIST_LATE);
}

static void write_layers(Sheet *sheet, const GArray *layers)
{
    begin_part(sheet, "Layers",
               " (SimAI's times, each before ours; the error is of compute + exposed)");
    g_autoptr(TextTable) table = text_table_new("lrrrrrrrr");
    text_table_add_all(table,
                       (const char *const[]){"layer", "rows", "compute", "predicted", "comm",
                                             "predicted", "exposed", "predicted", "error", NULL});
    for (guint i = 0; i < MIN(layers->len, MOST_ROWS); i++) {
        const ComparedLayer *layer = &g_array_index(layers, ComparedLayer, i);
        text_table_add(table, "%.40s", layer->measured.name);
        text_table_add(table, "%u", layer->count);
        cell_add_time(table, layer->measured.compute_us);
        cell_add_time(table, figure_if(layer->is_predicted, layer->predicted.compute_us));
        cell_add_time(table, layer->measured.comm_us);
        cell_add_time(table, figure_if(layer->is_predicted, layer->predicted.comm_us));
        cell_add_time(table, layer->measured.exposed_us);
        cell_add_time(table, figure_if(layer->is_predicted, layer->predicted.exposed_us));
        cell_add_error(table, layer_error(layer));
    }
    end_part(sheet, table, layers->len, MOST_ROWS, LIST_LAYERS);
}

static void write_ports(Sheet *sheet, const Findings *findings)
{
    const GArray *ports = findings->measurements->ports;
    begin_part(sheet, "NIC traffic", " (Gb/s, as means over the recording)");
    g_autoptr(TextTable) table = text_table_new("lrrrrrrrrrl");
    text_table_add_all(table,
                       (const char *const[]){"port", "TX", "predicted", "error", "RX", "predicted",
                                             "peak TX", "peak RX", "drops", "over", "", NULL});
    for (guint i = 0; i < MIN(ports->len, MOST_ROWS); i++) {
        const PortTraffic *port = &g_array_index(ports, PortTraffic, i);
        g_autofree char *file = g_path_get_basename(port->file);
        text_table_add(table, "%.40s", port->name);
        cell_add_real(table, 1, port->tx_Gbps);
        cell_add_real(table, 1, figure_if(findings->outcome, findings->nic_rates.tx_Gbps));
        cell_add_error(table, findings_port_error(findings, port));
        cell_add_real(table, 1, port->rx_Gbps);
        cell_add_real(table, 1, figure_if(findings->outcome, findings->nic_rates.rx_Gbps));
        cell_add_real(table, 1, port->peak_tx_Gbps);
        cell_add_real(table, 1, port->peak_rx_Gbps);
        cell_add_real(table, 0, port->drops);
        cell_add_time(table, port->duration_s * US_PER_S);
        text_table_add(table, "%s", findings->measurements->sources->len > 1 ? file : "");
    }
    end_part(sheet, table, ports->len, MOST_ROWS, LIST_PORTS);
}

static void write_differences(Sheet *sheet, const GArray *differences, bool is_per_step)
{
    g_autoptr(TextTable) table = text_table_new("rrll");
    bool has_any = false;
    for (guint i = 0; i < differences->len; i++) {
        const Difference *difference = &g_array_index(differences, Difference, i);
        if (difference->is_per_step != is_per_step)
            continue;
        g_autofree char *cause = g_strdelimit(g_strdup(cause_names[difference->cause]), "_", ' ');
        text_table_add(table, "%c%s", difference->time_us < 0 ? '-' : '+',
                       TIME(fabs(difference->time_us)));
        text_table_add(table, "%.0f%%", 100 * difference->share);
        text_table_add(table, "%s", cause);
        text_table_add(table, "%s", difference->text);
        has_any = true;
    }
    if (!has_any)
        return;
    begin_part(sheet, "Where it differs",
               is_per_step ? " (measured less predicted, in a step)"
                           : " (measured less predicted, on a rank over the whole log)");
    text_table_write(table, sheet->out, "  ");
}

void findings_write_table(FILE *out, const Findings *findings, Style style)
{
    const Measurements *measurements = findings->measurements;
    Sheet sheet = {out, style};
    if (measurements->hangs->len > 0) {
        begin_part(&sheet, "Hang", "");
        hangs_write_text(out, measurements->hangs);
    }
    if (findings->log || findings->outcome)
        write_step(&sheet, findings);
    if (measurements->traces->len > 0)
        write_traces(&sheet, measurements->traces);
    if (findings->kernels.measured.compute_us > 0)
        write_kernels(&sheet, &findings->kernels);
    if (findings->collectives->points->len > 0) {
        begin_part(&sheet, NULL, NULL);
        comparison_write_table(out, findings->collectives, style);
    }
    if (measurements->late->len > 0)
        write_late(&sheet, measurements->late);
    if (findings->layers->len > 0)
        write_layers(&sheet, findings->layers);
    if (measurements->ports->len > 0)
        write_ports(&sheet, findings);
    g_autoptr(GArray) differences = differences_find(findings);
    write_differences(&sheet, differences, true);
    write_differences(&sheet, differences, false);
}
