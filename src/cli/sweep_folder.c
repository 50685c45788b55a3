#include "cli/sweep_folder.h"

#include "cli/out_folder.h"
#include "page/sweep_page.h"
#include "report/sweep_report.h"

typedef struct {
    const SweepOutcome *outcome;
    json_object *summary;
} Findings;

static bool write_layouts(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    sweep_report_write_csv(out, ((const Findings *)data)->outcome);
    return true;
}

static bool write_summary(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    json_write(out, ((const Findings *)data)->summary);
    return true;
}

static bool write_page(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    const Findings *findings = data;
    sweep_page_write(out, findings->outcome, findings->summary);
    return true;
}

bool sweep_folder_write(const char *folder, const SweepOutcome *outcome, json_object *summary,
                        GError **error)
{
    static const OutFile files[] = {
        {"layouts.csv", write_layouts},
        {"summary.json", write_summary},
        {"report.html", write_page},
        {0},
    };
    return out_folder_write(folder, files, &(Findings){outcome, summary}, NULL, error);
}
