#include "command/out_folder.h"

#include <errno.h>
#include <unistd.h>

#include "base/output_file.h"

bool out_folder_check(const char *folder, GError **error)
{
    if (!*folder)
        return fail(error, ERROR_USAGE, "--out is empty; expected a folder");
    /* With the dot, a plain file in the folder's place is refused too. */
    g_autofree char *nearest = g_build_filename(folder, ".", NULL);
    while (access(nearest, W_OK | X_OK) != 0) {
        int cause = errno;
        g_autofree char *missing = g_steal_pointer(&nearest);
        nearest = g_path_get_dirname(missing);
        if (cause != ENOENT || g_str_equal(nearest, missing))
            return fail(error, ERROR_WRITE, "%s: cannot write to the folder: %s", folder,
                        g_strerror(cause));
    }
    return true;
}

bool out_folder_has_any(const char *folder, const OutFile *files)
{
    for (; files->name; files++) {
        g_autofree char *path = g_build_filename(folder, files->name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static void free_file(void *file)
{
    output_file_free(file);
}

bool out_folder_write(const char *folder, const OutFile *files, void *data, Progress *progress,
                      GError **error)
{
    g_autoptr(GPtrArray) opened = g_ptr_array_new_with_free_func(free_file);
    for (const OutFile *wanted = files; wanted->name; wanted++) {
        g_autofree char *path = g_build_filename(folder, wanted->name, NULL);
        OutputFile *file = output_file_open(path, error);
        if (!file)
            return false;
        g_ptr_array_add(opened, file);
        if (!wanted->write(output_file_stream(file), data, error) ||
            !progress_check(progress, error))
            return false;
    }
    return output_files_commit((OutputFile *const *)opened->pdata, opened->len, error);
}
