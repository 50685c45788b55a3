#include "base/byte_source.h"

#define ZLIB_CONST
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/surroundings.h"

enum { RAW_BYTES = 65536, STOP_CHECK_MS = 100, GZIP_WINDOW_BITS = 15 + 16 };

typedef enum { PACKING_UNKNOWN, PACKING_NONE, PACKING_GZIP } Packing;

struct ByteSource {
    char *name;
    int fd; /* -1 for a buffer */
    bool owns_fd;
    Progress *progress;
    uint64_t raw_total;
    const guint8 *raw; /* read, but not yet used */
    size_t raw_size;
    guint8 *storage;
    Packing packing;
    z_stream inflater;
    bool inside_member;
    bool is_cut_off;
};

ByteSource *byte_source_new(const char *name, const void *data, size_t size)
{
    ByteSource *source = g_new0(ByteSource, 1);
    source->name = g_strdup(name);
    source->fd = -1;
    source->raw = data;
    source->raw_size = size;
    return source;
}

ByteSource *byte_source_open(const char *path, Progress *progress, GError **error)
{
    const char *held = surroundings_held_file(path);
    if (held)
        return byte_source_new(path, held, strlen(held));
    bool is_stdin = strcmp(path, "-") == 0;
    /* Without O_NONBLOCK, opening a named pipe would wait where Ctrl-C cannot reach. */
    int fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_set_at(error, (Place){path, 0}, "cannot open the file: %s", g_strerror(errno));
        return NULL;
    }
    ByteSource *source = byte_source_new(is_stdin ? "<stdin>" : path, NULL, 0);
    source->fd = fd;
    source->owns_fd = !is_stdin;
    source->progress = progress;
    source->storage = g_malloc(RAW_BYTES);
    source->raw = source->storage;
    struct stat status;
    bool is_sized = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    progress_begin(progress, "reading", is_sized ? (uint64_t)status.st_size : 0);
    return source;
}

bool byte_source_can_be_reread(const char *path)
{
    return surroundings_held_file(path) ||
           (!g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR));
}

void byte_source_free(ByteSource *source)
{
    if (source->packing == PACKING_GZIP)
        inflateEnd(&source->inflater);
    if (source->owns_fd)
        close(source->fd);
    g_free(source->storage);
    g_free(source->name);
    g_free(source);
}

const char *byte_source_name(const ByteSource *source)
{
    return source->name;
}

bool byte_source_is_cut_off(const ByteSource *source)
{
    return source->is_cut_off;
}

/* Adds to the raw bytes: how many, 0 at the end, or -1. */
static gssize read_more(ByteSource *source, GError **error)
{
    if (source->fd < 0)
        return 0;
    memmove(source->storage, source->raw, source->raw_size);
    source->raw = source->storage;
    while (progress_report(source->progress, source->raw_total, error)) {
        struct pollfd request = {.fd = source->fd, .events = POLLIN};
        if (poll(&request, 1, STOP_CHECK_MS) <= 0)
            continue;
        gssize count =
            read(source->fd, source->storage + source->raw_size, RAW_BYTES - source->raw_size);
        if (count >= 0) {
            source->raw_size += (size_t)count;
            source->raw_total += (size_t)count;
            return count;
        }
        if (errno != EINTR && errno != EAGAIN) {
            error_set_at(error, (Place){source->name, 0}, "cannot read the file: %s",
                         g_strerror(errno));
            break;
        }
    }
    return -1;
}

static bool find_packing(ByteSource *source, GError **error)
{
    gssize count = 1;
    while (source->raw_size < 2 && count > 0)
        count = read_more(source, error);
    if (count < 0)
        return false;
    bool is_gzip = source->raw_size >= 2 && source->raw[0] == 0x1f && source->raw[1] == 0x8b;
    if (is_gzip && inflateInit2(&source->inflater, GZIP_WINDOW_BITS) != Z_OK)
        return fail_at(error, ((Place){source->name, 0}), "no memory to unpack the file");
    source->packing = is_gzip ? PACKING_GZIP : PACKING_NONE;
    return true;
}

static void consume(ByteSource *source, size_t count)
{
    source->raw += count;
    source->raw_size -= count;
}

static gssize read_gzip(ByteSource *source, guint8 *buffer, size_t capacity, GError **error)
{
    z_stream *inflater = &source->inflater;
    inflater->next_out = buffer;
    inflater->avail_out = (uInt)MIN(capacity, RAW_BYTES);
    while (inflater->next_out == buffer) {
        if (source->raw_size == 0 && read_more(source, error) < 0)
            return -1;
        if (source->raw_size == 0 && !source->inside_member)
            return 0;
        inflater->next_in = source->raw;
        inflater->avail_in = (uInt)MIN(source->raw_size, RAW_BYTES);
        int status = inflate(inflater, Z_NO_FLUSH);
        consume(source, (size_t)(inflater->next_in - source->raw));
        source->inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END) {
            inflateReset(inflater);
        } else if (status != Z_OK) {
            source->is_cut_off = status == Z_BUF_ERROR;
            error_set_at(error, (Place){source->name, 0},
                         "the gzip data is %s; expected a whole gzip file",
                         source->is_cut_off ? "cut short" : "damaged");
            return -1;
        }
    }
    return progress_check(source->progress, error) ? inflater->next_out - buffer : -1;
}

gssize byte_source_read(ByteSource *source, guint8 *buffer, size_t capacity, GError **error)
{
    if (source->packing == PACKING_UNKNOWN && !find_packing(source, error))
        return -1;
    if (source->packing == PACKING_GZIP)
        return read_gzip(source, buffer, capacity, error);
    if (source->raw_size == 0 && read_more(source, error) < 0)
        return -1;
    size_t count = MIN(capacity, source->raw_size);
    if (count > 0) {
        memcpy(buffer, source->raw, count);
        consume(source, count);
    }
    return (gssize)count;
}
