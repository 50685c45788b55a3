#include "measure/load.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/order.h"
#include "base/pickle.h"
#include "measure/join/join.h"
#include "measure/readers/readers.h"
#include "measure/readers/recorded_files.h"
#include "measure/readers/refusals.h"

typedef struct {
    const MeasureHints *hints;
    Progress *progress;
    Notes *notes;
    Measurements *measurements;
    GHashTable *seen; /* the files that were read, by device and inode */
} Loader;

/* NULL for what is no regular file. */
static char *identity_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    return g_strdup_printf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static bool is_pickle(const char *path)
{
    g_autoptr(ByteSource) source = byte_source_open(path, NULL, NULL);
    guint8 start[2] = {0};
    return source && byte_source_read(source, start, sizeof start, NULL) > 0 &&
           pickle_starts(start);
}

/* Only a regular file can be looked into first. */
static bool read_file(const Loader *loader, const char *path, bool is_regular, GError **error)
{
    if (is_regular && is_pickle(path)) {
        g_autoptr(ByteSource) source = byte_source_open(path, loader->progress, error);
        return source && readers_read_pickle(source, loader->hints, loader->notes,
                                             loader->measurements, error);
    }
    g_autoptr(TextReader) text = text_reader_open(path, loader->progress, error);
    return text && readers_read(text, loader->hints, loader->notes, loader->measurements, error);
}

static bool load_file(const Loader *loader, const char *path, GError **error)
{
    /* A file that is read twice would pass for two ranks. */
    g_autofree char *identity = identity_of(path);
    if (identity && g_hash_table_contains(loader->seen, identity)) {
        notes_add(loader->notes, "%s is given twice, and counts once", path);
        return true;
    }
    if (!refusals_check_file(path, error) || !read_file(loader, path, identity != NULL, error))
        return false;
    if (identity)
        g_hash_table_add(loader->seen, g_steal_pointer(&identity));
    return true;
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
    g_ptr_array_sort(files, order_texts);
    return files;
}

static bool load_folder(const Loader *loader, const char *path, GError **error)
{
    if (!refusals_check_folder(path, error))
        return false;
    g_autoptr(GPtrArray) paths = files_below(path);
    g_autoptr(GPtrArray) files = recorded_files_choose(paths, loader->notes);
    g_autoptr(GError) first_cause = NULL;
    bool has_found = false;
    for (guint i = 0; i < files->len; i++) {
        g_autoptr(GError) cause = NULL;
        has_found |= load_file(loader, ((const RecordedFile *)files->pdata[i])->path, &cause);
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
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Loader loader = {hints, progress, notes, measurements, seen};
    g_autoptr(GPtrArray) given = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; paths[i]; i++)
        g_ptr_array_add(given, g_strdup(paths[i]));
    g_autoptr(GPtrArray) files = recorded_files_choose(given, notes);
    for (guint i = 0; i < files->len; i++) {
        const char *path = ((const RecordedFile *)files->pdata[i])->path;
        bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
        if (!(is_folder ? load_folder : load_file)(&loader, path, error))
            return NULL;
    }
    return measurements_join(measurements, hints, notes, error) ? g_steal_pointer(&measurements)
                                                                : NULL;
}
