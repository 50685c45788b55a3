#include "report/simai_report.h"

#include "base/units.h"
#include "report/text_table.h"
#include "simai/chart.h"

void simai_report_write_table(FILE *out, const SimaiEstimate *estimate)
{
    g_autofree char *layout = simai_describe_layout(&estimate->setup);
    fprintf(out, "Total time %s, by SimAI-Analytical's arithmetic\n%s\n\n",
            units_format_time(estimate->total_ns).text, layout);
    g_autoptr(TextTable) table = text_table_new("lrr");
    for (unsigned i = 0; i < TERM_COUNT; i++) {
        SimaiTerm term = (TERM_COMPUTE + i) % TERM_COUNT;
        double time_ns = estimate->term_ns[term];
        if (time_ns <= 0 && term != TERM_COMPUTE)
            continue;
        text_table_add(table, "%s", simai_term_label(term, LANGUAGE_ENGLISH));
        text_table_add(table, "%s", units_format_time(time_ns).text);
        text_table_add(table, "%.1f%%", simai_percent(estimate, time_ns));
    }
    text_table_write(table, out, "  ");
}

void simai_report_write_csv(FILE *out, const SimaiEstimate *estimate)
{
    fputs("term,time_us\n", out);
    for (SimaiTerm term = 0; term < TERM_COUNT; term++)
        fprintf(out, "%s,%.3f\n", simai_term_names[term], estimate->term_ns[term] / NS_PER_US);
    fprintf(out, "total,%.3f\n", estimate->total_ns / NS_PER_US);
}

void simai_report_add_json(json_object *document, const SimaiEstimate *estimate)
{
    json_add_us(document, "total_us", (int64_t)estimate->total_ns);
    json_object *breakdown = json_add_object(document, "breakdown_us");
    for (SimaiTerm term = 0; term < TERM_COUNT; term++)
        json_add_us(breakdown, simai_term_names[term], (int64_t)estimate->term_ns[term]);
}

void simai_report_add_settings(json_object *settings, const SimaiSetup *setup)
{
    json_add_count(settings, "gpus", setup->gpus);
    json_add_count(settings, "gpus_per_server", setup->gpus_per_server);
    json_add_count(settings, "tp", setup->tp);
    json_add_count(settings, "ep", setup->ep);
    json_add_count(settings, "pp", setup->pp);
    json_add_count(settings, "dp", setup->dp);
    json_add_count(settings, "vpp", setup->vpp);
    json_add_count(settings, "ga", setup->micro_batches);
    if (setup->busbw_path)
        return;
    json_add_real(settings, "nvlink", setup->nvlink_GiBps);
    json_add_real(settings, "nic_busbw", setup->nic_GiBps);
    json_add_count(settings, "nic_per_server", setup->nics_per_server);
}
