#include "command/sweep_folder.h"

#include "page/sweep_page.h"
#include "report/sweep_report.h"

typedef struct {
    const SweepOutcome *outcome;
    json_object *summary;
} Findings;

static bool write_layouts(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    sweep_report_write_csv(out, ((const Findings *)data)->outcome, SWEEP_RESULTS);
    return true;
}

static bool write_jobs(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    sweep_report_write_csv(out, ((const Findings *)data)->outcome, SWEEP_JOB_RESULTS);
    return true;
}

static bool write_fronts(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    sweep_report_write_csv(out, ((const Findings *)data)->outcome, SWEEP_JOB_FRONTS);
    return true;
}

static bool write_summary(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    const Findings *findings = data;
    sweep_report_write_json(out, findings->summary, findings->outcome);
    return true;
}

static bool write_page(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    const Findings *findings = data;
    sweep_page_write(out, findings->outcome, findings->summary);
    return true;
}

const OutFile sweep_files[] = {
    {"layouts.csv", FILE_LAYOUTS, write_layouts}, {"jobs.csv", FILE_LAYOUTS, write_jobs},
    {"fronts.csv", FILE_LAYOUTS, write_fronts},   {"summary.json", FILE_SUMMARY, write_summary},
    {"report.html", FILE_PAGE, write_page},       {0},
};

bool sweep_folder_write(const char *folder, const SweepOutcome *outcome, json_object *summary,
                        Progress *progress, GError **error)
{
    return out_folder_write(folder, sweep_files, &(Findings){outcome, summary}, progress, error);
}
