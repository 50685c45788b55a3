/* Other people's launch files, against the values that were read from them apart from stepsim. */
#include "base/table.h"
#include "support/expect.h"
#include "support/program.h"

static const char *cell(const Table *index, guint row, const char *column)
{
    return table_cell(index, row, table_column(index, column));
}

/* What the index says that the file lacks. */
static char *missing_flags(const Table *index, guint row)
{
    const char *model = cell(index, row, "model");
    const char *kind = cell(index, row, "kind");
    bool has_batch = *cell(index, row, "global_batch") || *cell(index, row, "micro_batch");
    bool implies_gpus = strstr(cell(index, row, "notes"), "implies 8 GPUs");
    return g_strconcat(
        *model ? "" : " --model llama3-8b",
        strchr(model, '=') && !strstr(model, "vocab=") ? " --vocab 32000" : "",
        *cell(index, row, "gpus") || implies_gpus ? "" : " --gpus 64",
        has_batch ? "" : " --global-batch 256", *cell(index, row, "seq") ? "" : " --seq 2048",
        g_str_has_prefix(kind, "llamafactory") && !*cell(index, row, "zero") ? " --zero 3" : "",
        NULL);
}

static void expect_setting(json_object *run, const char *file, const char *path, const char *wanted)
{
    g_autofree char *where = g_strconcat(file, ": ", path, NULL);
    if (*wanted)
        expect_text_at(where, json_text(run, "/settings/%s", path), wanted);
}

Test(launch_corpus, each_file_gives_the_values_of_its_index)
{
    static const char *const columns[] = {"gpus", "tp",   "pp",          "vpp",
                                          "cp",   "ep",   "micro_batch", "global_batch",
                                          "seq",  "zero", "recompute",   NULL};
    g_autofree char *path = shared_path("corpus/launch/index.csv");
    g_autoptr(Table) index = table_load(path, columns, NULL);
    expect(table_row_count(index) > 20);
    for (guint row = 0; row < table_row_count(index); row++) {
        const char *file = cell(index, row, "file");
        g_autofree char *flags = missing_flags(index, row);
        g_autoptr(json_object) run = shell_json(
            "stepsim run --launch $SHARED/corpus/launch/%s%s --format json", file, flags);
        for (size_t i = 0; columns[i]; i++)
            expect_setting(run, file, columns[i], cell(index, row, columns[i]));
        g_auto(GStrv) keys = g_strsplit(cell(index, row, "model"), " ", -1);
        for (char **key = keys; *key && strchr(*key, '='); key++) {
            g_auto(GStrv) halves = g_strsplit(*key, "=", 2);
            g_autofree char *inner = g_strconcat("model_keys/", halves[0], NULL);
            expect_setting(run, file, inner, halves[1]);
        }
    }
}
