#include "simai/csv.h"

#include "base/escape.h"
#include "base/units.h"
#include "simai/price.h"

/* The lines of repeated rows are formatted once, while they fit in this. */
enum { MOST_KEPT_BYTES = 16 << 20 };

static const char summary_header[] =
    "File name, Expose DP comm, Expose DP_EP comm, Expose TP comm, Expose_EP_comm, "
    "Expose_PP_comm, bubble time, total comp, total exposed comm, Total time\n";
static const char row_header[] =
    "layer_name,Analytical_test,fwd compute,wg compute,ig compute,fwd exposed comm,"
    "wg exposed comm,ig exposed comm,fwd total comm,algbw,busbw,wg total comm,algbw,busbw,"
    "ig total comm,algbw,busbw\n";
static const Phase column_order[PHASE_COUNT] = {PHASE_FORWARD, PHASE_WEIGHT_GRAD, PHASE_INPUT_GRAD};

static void write_share(FILE *out, const SimaiEstimate *estimate, double time_ns)
{
    fprintf(out, ", %.0f (%.2f%%)", time_ns / NS_PER_US, simai_percent(estimate, time_ns));
}

static void write_summary(FILE *out, const SimaiEstimate *estimate, const char *run_name)
{
    g_autoptr(GString) name = g_string_new(NULL);
    escape_for_csv(name, run_name);
    fprintf(out, "%s%s", summary_header, name->str);
    for (SimaiTerm term = 0; term < TERM_COUNT; term++)
        write_share(out, estimate, estimate->term_ns[term]);
    write_share(out, estimate, estimate->exposed_ns);
    fprintf(out, ", %.0f\n", estimate->total_ns / NS_PER_US);
}

static void append_collective(GString *line, SimaiCollective collective, double time_ns)
{
    double algbw_GiBps =
        time_ns > 0 ? (double)collective.bytes / BYTES_PER_GIB / (time_ns / NS_PER_S) : 0;
    g_string_append_printf(line, ",%.0f,%.2f,%.2f", time_ns / NS_PER_US, algbw_GiBps,
                           algbw_GiBps * collective_bus_factor(collective.kind, collective.ranks));
}

static void format_row(GString *line, const SimaiEstimate *estimate, uint32_t id)
{
    const FileRow *row = estimate->file->distinct_rows->pdata[id];
    g_string_truncate(line, 0);
    escape_for_csv(line, row->name);
    g_string_append(line, ",Analytical_test");
    for (size_t i = 0; i < PHASE_COUNT; i++)
        g_string_append_printf(line, ",%.0f",
                               (double)row->work[column_order[i]].compute_ns / NS_PER_US);
    for (size_t i = 0; i < PHASE_COUNT; i++)
        g_string_append_printf(line, ",%.0f",
                               simai_exposed_ns(estimate, id, column_order[i]) / NS_PER_US);
    for (size_t i = 0; i < PHASE_COUNT; i++)
        append_collective(line, simai_collective_of(&estimate->setup, row, column_order[i]),
                          estimate->rows[id].comm_ns[column_order[i]]);
    g_string_append_c(line, '\n');
}

bool simai_csv_write(FILE *out, const SimaiEstimate *estimate, const char *run_name,
                     Progress *progress, GError **error)
{
    const WorkloadFile *file = estimate->file;
    write_summary(out, estimate, run_name);
    fputs(row_header, out);

    g_autoptr(GStringChunk) kept_text = g_string_chunk_new(4096);
    g_autofree const char **kept = g_new0(const char *, file->distinct_rows->len);
    size_t kept_bytes = 0;
    g_autoptr(GString) line = g_string_new(NULL);
    progress_begin(progress, "writing", file->order->len);
    for (uint32_t index = 0; index < file->order->len && !ferror(out); index++) {
        if (!progress_report(progress, index, error))
            return false;
        uint32_t id = workload_file_row_id(file, index);
        if (kept[id]) {
            fputs(kept[id], out);
            continue;
        }
        format_row(line, estimate, id);
        fputs(line->str, out);
        if (estimate->rows[id].repeats > 1 && kept_bytes < MOST_KEPT_BYTES) {
            kept[id] = g_string_chunk_insert(kept_text, line->str);
            kept_bytes += line->len;
        }
    }
    return true;
}
