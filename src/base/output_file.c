#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct OutputFile {
    char *path;
    char *target;    /* the path with its links followed, so that a link stays a link */
    char *temporary; /* NULL when writing in place, and once committed */
    FILE *stream;
};

static bool fail_to_write(const char *path, GError **error)
{
    return fail(error, ERROR_WRITE, "%s: cannot write the file: %s", path,
                g_strerror(errno ? errno : EIO));
}

static int open_temporary(OutputFile *file, const struct stat *earlier)
{
    char *resolved = realpath(file->path, NULL);
    file->target = g_strdup(resolved ? resolved : file->path);
    free(resolved);
    g_autofree char *folder = g_path_get_dirname(file->target);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return -1;
    g_autofree char *temporary = g_build_filename(folder, ".stepsim-XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    if (earlier)
        fchmod(fd, earlier->st_mode & 0777);
    file->temporary = g_steal_pointer(&temporary);
    return fd;
}

OutputFile *output_file_open(const char *path, GError **error)
{
    g_autoptr(OutputFile) file = g_new0(OutputFile, 1);
    file->path = g_strdup(path);
    struct stat earlier;
    bool exists = stat(path, &earlier) == 0;
    int fd = exists && !S_ISREG(earlier.st_mode) ? open(path, O_WRONLY | O_CLOEXEC)
                                                 : open_temporary(file, exists ? &earlier : NULL);
    file->stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!file->stream) {
        fail_to_write(path, error);
        return NULL;
    }
    return g_steal_pointer(&file);
}

void output_file_free(OutputFile *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->temporary);
    g_free(file->target);
    g_free(file->path);
    g_free(file);
}

FILE *output_file_stream(OutputFile *file)
{
    return file->stream;
}

static bool finish_writing(OutputFile *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream))
        return false;
    if (file->temporary && fsync(fileno(file->stream)) != 0)
        return false;
    return fclose(g_steal_pointer(&file->stream)) == 0;
}

/* A file, not the folder itself, since that lock also holds between the hosts that share it. -1
 * where the file system has no locks. */
static int take_lock(const char *path)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (fd < 0)
            return -1;
        int result = flock(fd, LOCK_EX);
        while (result != 0 && errno == EINTR)
            result = flock(fd, LOCK_EX);
        /* Whoever held it has removed the file, and a third may have made the next. */
        struct stat held;
        struct stat named;
        if (result != 0 || fstat(fd, &held) != 0 ||
            (stat(path, &named) == 0 && named.st_ino == held.st_ino))
            return fd;
        close(fd);
    }
}

static bool put_in_place(OutputFile *const *files, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++) {
        if (files[i]->temporary && rename(files[i]->temporary, files[i]->target) != 0)
            return fail_to_write(files[i]->path, error);
        g_clear_pointer(&files[i]->temporary, g_free);
    }
    return true;
}

bool output_files_commit(OutputFile *const *files, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (!finish_writing(files[i]))
            return fail_to_write(files[i]->path, error);
    g_autofree char *folder = g_path_get_dirname(files[0]->path);
    g_autofree char *lock_path = g_build_filename(folder, ".stepsim-lock", NULL);
    int lock = count > 1 ? take_lock(lock_path) : -1;
    bool has_succeeded = put_in_place(files, count, error);
    if (lock >= 0) {
        unlink(lock_path);
        close(lock);
    }
    return has_succeeded;
}

bool output_file_save(const char *path, const char *text, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    fputs(text, file->stream);
    return output_files_commit(&file, 1, error);
}
