#include "command/run_folder.h"

#include "page/run_page.h"
#include "report/run_report.h"
#include "report/trace.h"

const Field run_folder_fields[] = {
    {"out", FIELD_TEXT, offsetof(RunFolder, path),
     .help = "also write report.html, trace.json, layers.csv and summary.json to this folder",
     .value_name = "DIR"},
    {"trace-size", FIELD_BYTES, offsetof(RunFolder, trace_bytes), TRACE_LEAST_BYTES, 0x1p40, "32M",
     "the most that trace.json may take; a longer trace has less detail"},
    {0},
};

typedef struct {
    const RunFolder *folder;
    const JobOutcome *outcome;
    json_object *summary;
    Progress *progress;
    Notes *notes;
} Contents;

static bool write_layers(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    const Contents *contents = data;
    run_report_write_csv(out, contents->outcome->result);
    return true;
}

static bool write_summary(FILE *out, void *data, G_GNUC_UNUSED GError **error)
{
    const Contents *contents = data;
    json_write(out, contents->summary);
    return true;
}

static bool write_page(FILE *out, void *data, GError **error)
{
    const Contents *contents = data;
    return run_page_write(out, contents->outcome, contents->summary, contents->progress, error);
}

static bool write_trace(FILE *out, void *data, GError **error)
{
    const Contents *contents = data;
    return trace_write(out, contents->outcome, contents->folder->trace_bytes, contents->progress,
                       contents->notes, error);
}

const OutFile run_files[] = {
    {"layers.csv", FILE_LAYERS, write_layers},
    {"summary.json", FILE_SUMMARY, write_summary},
    {"report.html", FILE_PAGE, write_page},
    /* Last, since its note is about that file alone. */
    {"trace.json", FILE_TRACE, write_trace},
    {0},
};

bool run_folder_write(const RunFolder *folder, const JobOutcome *outcome, json_object *summary,
                      Progress *progress, Notes *notes, GError **error)
{
    Contents contents = {folder, outcome, summary, progress, notes};
    return out_folder_write(folder->path, run_files, &contents, progress, error);
}
