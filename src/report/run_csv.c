#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "report/run_report.h"

static void write_heading(FILE *out)
{
    static const char *const columns[] = {"compute_us", "comm_us", "exposed_us", "collective",
                                          "group",      "bytes",   "algbw_GBps", "busbw_GBps"};
    fputs("stage,layer,name,count", out);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            fprintf(out, ",%s_%s", phase_names[phase], columns[i]);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        fprintf(out, ",%s_slowed_us", phase_names[phase]);
    fputc('\n', out);
}

static void write_cell(FILE *out, const Cell *cell, const Layout *layout)
{
    fprintf(out, ",%s,%s,%s", units_format_us(cell->tally.compute_ns).text,
            units_format_us(cell->tally.comm_ns).text,
            units_format_us(cell->tally.exposed_ns).text);
    if (cell->comm.kind == COLLECTIVE_NONE)
        fputs(",,,", out);
    else
        fprintf(out, ",%s,%s,%" PRIu64, collective_names[cell->comm.kind],
                group_name(cell->comm.group), cell->comm.bytes);
    double algbw_GBps = 0;
    double busbw_GBps = 0;
    if (cell_bandwidths(cell, layout, &algbw_GBps, &busbw_GBps))
        fprintf(out, ",%.3f,%.3f", algbw_GBps, busbw_GBps);
    else
        fputs(",,", out);
}

void run_report_write_csv(FILE *out, const Result *result)
{
    write_heading(out);
    g_autoptr(GString) name = g_string_new(NULL);
    for (uint32_t stage = 0; stage < result->layout.pp && !ferror(out); stage++) {
        for (uint32_t i = 0; i < result->stages[stage].line_count; i++) {
            const Line *line = &result->stages[stage].lines[i];
            escape_for_csv(g_string_truncate(name, 0), line->name);
            fprintf(out, "%u,%u,%s,%" PRIu64, stage, i, name->str, line->count);
            for (Phase phase = 0; phase < PHASE_COUNT; phase++)
                write_cell(out, &line->cells[phase], &result->layout);
            for (Phase phase = 0; phase < PHASE_COUNT; phase++)
                fprintf(out, ",%s", units_format_us(line->cells[phase].tally.slowed_ns).text);
            fputc('\n', out);
        }
    }
}
