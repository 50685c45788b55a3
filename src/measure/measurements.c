#include "measure/measurements.h"

#include <string.h>

#include "measure/collective_fit.h"
#include "measure/nccl_tests.h"
#include "measure/runs.h"

typedef struct {
    const MeasureHints *hints;
    Progress *progress;
    Notes *notes;
    Measurements *measurements;
} Loader;

Measurements *measurements_new(void)
{
    Measurements *measurements = g_new0(Measurements, 1);
    measurements->series = series_list_new();
    measurements->tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    return measurements;
}

void measurements_free(Measurements *measurements)
{
    g_ptr_array_unref(measurements->series);
    g_ptr_array_unref(measurements->tables);
    g_free(measurements->gpu);
    g_free(measurements);
}

static bool starts_table_of_runs(const char *start)
{
    enum { LINES = 100 };
    g_auto(GStrv) lines = g_strsplit(start, "\n", LINES + 1);
    for (size_t i = 0; i < LINES && lines[i]; i++)
        if (table_is_header(lines[i], run_columns))
            return true;
    return false;
}

static ReadStatus read_table_of_runs(TextReader *reader, G_GNUC_UNUSED const MeasureHints *hints,
                                     G_GNUC_UNUSED Notes *notes, Measurements *measurements,
                                     GError **error)
{
    Table *table = table_read(reader, run_columns, error);
    if (table)
        g_ptr_array_add(measurements->tables, table);
    return table ? READ_ITEM : READ_FAILED;
}

/* The first that knows a file by its start reads it. An nccl-tests log may open with anything. */
static const struct {
    const char *name;
    bool (*knows)(const char *start);
    ReadStatus (*read)(TextReader *, const MeasureHints *, Notes *, Measurements *, GError **);
} formats[] = {
    {"runs", starts_table_of_runs, read_table_of_runs},
    {"nccl-tests", NULL, nccl_tests_read},
};

static ReadStatus load_file(const Loader *loader, const char *path, GError **error)
{
    g_autoptr(TextReader) reader = text_reader_open(path, loader->progress, error);
    const char *start = reader ? text_reader_peek(reader, error) : NULL;
    if (!start)
        return READ_FAILED;
    size_t format = 0;
    while (formats[format].knows && !formats[format].knows(start))
        format++;
    Measurements *measurements = loader->measurements;
    ReadStatus status =
        formats[format].read(reader, loader->hints, loader->notes, measurements, error);
    if (status == READ_ITEM)
        measurements->format = formats[format].name;
    return status;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Every file below a folder, but hidden ones, in the order of their paths. */
static GPtrArray *files_below(const char *top)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(top));
    for (guint i = 0; i < folders->len; i++) {
        g_autoptr(GDir) folder = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
            g_autofree char *path = g_build_filename(folders->pdata[i], name, NULL);
            if (name[0] != '.' && g_file_test(path, G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(files, g_steal_pointer(&path));
            else if (name[0] != '.' && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
                g_ptr_array_add(folders, g_steal_pointer(&path));
        }
    }
    g_ptr_array_sort(files, compare_paths);
    return files;
}

static ReadStatus load_folder(const Loader *loader, const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = files_below(path);
    ReadStatus found = READ_END;
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GError) cause = NULL;
        ReadStatus status = load_file(loader, files->pdata[i], &cause);
        if (!progress_check(loader->progress, error))
            return READ_FAILED;
        if (status == READ_ITEM)
            found = READ_ITEM;
        else if (cause)
            notes_add(loader->notes, "skipped %s", cause->message);
        else
            notes_add(loader->notes, "skipped %s: it holds no measurement",
                      (const char *)files->pdata[i]);
    }
    return found;
}

Measurements *measurements_load(const char *const *paths, const MeasureHints *hints,
                                Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(Measurements) measurements = measurements_new();
    const Loader loader = {hints, progress, notes, measurements};
    for (size_t i = 0; paths[i]; i++) {
        bool is_folder = g_file_test(paths[i], G_FILE_TEST_IS_DIR);
        ReadStatus status = (is_folder ? load_folder : load_file)(&loader, paths[i], error);
        if (status == READ_END)
            error_set_at(error, (Place){paths[i], !is_folder},
                         "no table of times was found; expected the output of nccl-tests, or a "
                         "table of runs with columns such as model, gpus and global_batch");
        if (status != READ_ITEM)
            return NULL;
    }
    if (measurements->series->len + measurements->tables->len == 0) {
        error_set_at(error, (Place){paths[0], 1},
                     "none of the tests is one that stepsim models; expected all_reduce, "
                     "all_gather, reduce_scatter, alltoall, broadcast, reduce or sendrecv");
        return NULL;
    }
    for (guint i = 0; i < measurements->series->len; i++)
        series_finish(measurements->series->pdata[i]);
    return g_steal_pointer(&measurements);
}

void measurements_note_doubts(const Measurements *measurements, const Cluster *cluster,
                              Notes *notes)
{
    /* "a100-80g" is in "NVIDIA A100-SXM4-80GB" as far as its first dash. */
    g_autofree char *model = g_strndup(cluster->gpu.name, strcspn(cluster->gpu.name, "-"));
    g_autofree char *logged = measurements->gpu ? g_ascii_strdown(measurements->gpu, -1) : NULL;
    if (logged && strpbrk(logged, "0123456789") && !strstr(logged, model))
        notes_add(notes, "the logs name the GPU %s, but %s has %s; choose with --cluster",
                  measurements->gpu, cluster->name, cluster->gpu.name);
    for (guint i = 0; i < measurements->series->len; i++)
        collective_note_health(measurements->series->pdata[i], cluster, notes);
}
