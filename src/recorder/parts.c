#include "recorder/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recorder/format.h"
#include "recorder/system.h"

enum { KEPT_PARTS = 4, LINE_BYTES = 512, PATH_BYTES = PATH_MAX + 2 * NAME_BYTES, MOST_NAMES = 100 };

void parts_init(Parts *parts, const Settings *settings)
{
    char host[NAME_BYTES] = "";
    gethostname(host, sizeof host - 1);
    word_copy(parts->host, sizeof parts->host, *host ? host : "host");
    for (char *slash = parts->host; (slash = strchr(slash, '/'));)
        *slash = '_';
    parts->settings = settings;
    parts->pid = getpid();
    parts->began_ns = system_now_ns();
    parts->file = -1;
}

static void name_part(const Parts *parts, uint64_t part, char path[PATH_BYTES])
{
    snprintf(path, PATH_BYTES, "%s/%s.%ld.%" PRIu64 ".%" PRIu64 RECORD_FILE_SUFFIX,
             parts->settings->folder, parts->host, parts->pid, parts->began_ns / NS_PER_MS, part);
}

/* A folder on a node's own disk exists only where `stepsim record` ran. */
static void make_folders(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool open_part(Parts *parts)
{
    char path[PATH_BYTES];
    if (parts->part >= KEPT_PARTS) {
        name_part(parts, parts->part - KEPT_PARTS, path);
        unlink(path);
    }
    for (int attempt = 0; attempt < MOST_NAMES; attempt++) {
        name_part(parts, parts->part, path);
        if (parts->part == 0)
            make_folders(path);
        parts->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
        if (parts->file >= 0)
            return true;
        parts->error = errno;
        if (errno != EEXIST || parts->part > 0)
            break;
        /* Containers can share a host's name and a pid. */
        parts->began_ns += NS_PER_MS;
    }
    return false;
}

bool parts_is_full(const Parts *parts)
{
    return parts->bytes + parts->used >= parts->settings->max_mb * 1000000 / KEPT_PARTS;
}

static void close_part(Parts *parts)
{
    if (close(parts->file) != 0)
        parts->error = errno;
    parts->file = -1;
    parts->is_writing = false;
    parts->part++;
    parts->bytes = 0;
}

bool parts_resume(Parts *parts)
{
    if (parts_is_full(parts)) {
        parts_flush(parts);
        if (parts_is_full(parts))
            close_part(parts);
    }
    if (parts->is_writing || !*parts->settings->folder || (parts->file < 0 && !open_part(parts)))
        return false;
    parts->is_writing = true;
    if (parts->bytes == 0)
        parts_add_line(parts, RECORD_LINE_HEAD " %d %s %ld %" PRIu64 " %" PRIu64 " %" PRIu64 " %s",
                       RECORD_FORMAT_VERSION, parts->host, parts->pid, parts->began_ns, parts->part,
                       parts->settings->interval_ms, parts->settings->job);
    return true;
}

static bool is_call(const char *line)
{
    return strncmp(line, RECORD_LINE_CALL " ", strlen(RECORD_LINE_CALL " ")) == 0;
}

void parts_add_line(Parts *parts, const char *format, ...)
{
    if (parts->used + LINE_BYTES > sizeof parts->buffer)
        parts_flush(parts);
    char *line = parts->buffer + parts->used;
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is, just above. */
    int length = vsnprintf(line, LINE_BYTES, format, arguments);
    va_end(arguments);
    if (parts->is_writing && length > 0 && length < LINE_BYTES) {
        line[length] = '\n';
        parts->used += (size_t)length + 1;
    } else if (*parts->settings->folder) {
        parts->lost_calls += is_call(line);
    }
}

/* Takes back the half of a line that was written, so that a later one does not run on from it. */
static void give_up(Parts *parts, size_t written)
{
    size_t whole = written;
    while (whole > 0 && parts->buffer[whole - 1] != '\n')
        whole--;
    for (size_t i = whole; i < parts->used; i++)
        if (i == whole || parts->buffer[i - 1] == '\n')
            parts->lost_calls += is_call(parts->buffer + i);
    parts->is_writing = false;
    parts->bytes += whole;
    if (whole < written && ftruncate(parts->file, (off_t)parts->bytes) != 0)
        close_part(parts);
}

void parts_flush(Parts *parts)
{
    size_t written = 0;
    while (written < parts->used) {
        ssize_t step = write(parts->file, parts->buffer + written, parts->used - written);
        if (step < 0 && errno == EINTR)
            continue;
        if (step <= 0) {
            parts->error = step < 0 ? errno : ENOSPC;
            break;
        }
        written += (size_t)step;
    }
    if (written < parts->used)
        give_up(parts, written);
    else
        parts->bytes += written;
    parts->used = 0;
}
