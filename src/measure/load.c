#include "measure/load.h"

#include <string.h>

#include "measure/readers/readers.h"
#include "measure/readers/refusals.h"

typedef struct {
    const MeasureHints *hints;
    Progress *progress;
    Notes *notes;
    Measurements *measurements;
} Loader;

static bool load_file(const Loader *loader, const char *path, GError **error)
{
    if (!refusals_check_file(path, error))
        return false;
    g_autoptr(TextReader) text = text_reader_open(path, loader->progress, error);
    return text && readers_read(text, loader->hints, loader->notes, loader->measurements, error);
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

static bool load_folder(const Loader *loader, const char *path, GError **error)
{
    if (!refusals_check_folder(path, error))
        return false;
    g_autoptr(GPtrArray) files = files_below(path);
    g_autoptr(GError) first_cause = NULL;
    bool has_found = false;
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GError) cause = NULL;
        has_found |= load_file(loader, files->pdata[i], &cause);
        if (!progress_check(loader->progress, error))
            return false;
        if (cause)
            notes_add(loader->notes, "skipped %s", cause->message);
        if (!first_cause)
            first_cause = g_steal_pointer(&cause);
    }
    if (has_found)
        return true;
    if (!first_cause)
        return fail_at(error, ((Place){path, 0}),
                       "the folder has no files; expected logs or traces");
    g_propagate_error(error, g_steal_pointer(&first_cause));
    return false;
}

Measurements *measurements_load(const char *const *paths, const MeasureHints *hints,
                                Progress *progress, Notes *notes, GError **error)
{
    g_autoptr(Measurements) measurements = measurements_new();
    const Loader loader = {hints, progress, notes, measurements};
    for (size_t i = 0; paths[i]; i++) {
        bool is_folder = g_file_test(paths[i], G_FILE_TEST_IS_DIR);
        if (!(is_folder ? load_folder : load_file)(&loader, paths[i], error))
            return NULL;
    }
    return measurements_finish(measurements, hints, notes, error) ? g_steal_pointer(&measurements)
                                                                  : NULL;
}
