#include "command/compare_output.h"

#include "page/compare_page.h"
#include "report/measured/findings_report.h"
#include "report/measured/runs_report.h"

static bool write_csv(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    const CompareOutput *output = data;
    if (output->runs)
        runs_report_write_csv(out, output->runs);
    else
        findings_write_csv(out, output->findings, output->summary,
                           output->list == CHOICE_UNSET ? findings_main_list(output->findings)
                                                        : (ListId)output->list);
    return true;
}

static bool write_json(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    json_write(out, ((const CompareOutput *)data)->summary);
    return true;
}

static bool write_page(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    compare_page_write(out, ((const CompareOutput *)data)->summary);
    return true;
}

void compare_output_write(FILE *out, CompareOutput *output, Format format, Style style)
{
    if (format != FORMAT_TABLE)
        (format == FORMAT_CSV ? write_csv : write_json)(out, output, NULL);
    else if (output->runs)
        runs_report_write_table(out, output->runs, style);
    else
        findings_write_table(out, output->findings, style);
}

const OutFile compare_files[] = {
    {"comparison.csv", FILE_COMPARISON, write_csv},
    {"summary.json", FILE_SUMMARY, write_json},
    {"report.html", FILE_PAGE, write_page},
    {0},
};
