#include "watch/tail.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text_reader.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { BLOCK_BYTES = 65536, MARK_BYTES = 256, SAVED_LINES = 256 };

struct Tail {
    char *path;
    TailFunc *on_line;
    void *data;
    char *problem;
    bool is_first_try;
    bool has_skipped_start;
    bool is_one_of_many;

    int fd; /* -1 while there is no file */
    struct stat opened;
    off_t offset;
    /* The last bytes read. A file that was emptied and has grown again no longer holds them. */
    char mark[MARK_BYTES];
    size_t mark_size;
    GString *line;
    enum { LINE_WHOLE, LINE_HEADLESS, LINE_TOO_LONG } line_state;

    /* A file in gzip or UTF-16 is no live log but a saved one, and is read once. */
    bool is_saved;
    TextReader *saved;
};

Tail *tail_new(const char *path, TailFunc *on_line, void *data)
{
    Tail *tail = g_new(Tail, 1);
    *tail = (Tail){g_strdup(path),       on_line,  data,
                   .is_first_try = true, .fd = -1, .line = g_string_new(NULL)};
    return tail;
}

void tail_set_one_of_many(Tail *tail)
{
    tail->is_one_of_many = true;
    tail->is_first_try = false;
}

static void start_over(Tail *tail)
{
    tail->offset = 0;
    tail->mark_size = 0;
    tail->line_state = LINE_WHOLE;
    g_string_truncate(tail->line, 0);
}

static void close_file(Tail *tail)
{
    if (tail->fd >= 0)
        close(tail->fd);
    tail->fd = -1;
    g_clear_pointer(&tail->saved, text_reader_free);
    start_over(tail);
}

void tail_free(Tail *tail)
{
    close_file(tail);
    g_string_free(tail->line, TRUE);
    g_free(tail->problem);
    g_free(tail->path);
    g_free(tail);
}

static bool give_up(Tail *tail, const char *problem)
{
    g_free(tail->problem);
    tail->problem = g_strdup(problem);
    return false;
}

static bool is_standard_input(const Tail *tail)
{
    return g_str_equal(tail->path, "-");
}

static bool starts_as_saved(int fd)
{
    guchar head[2];
    return pread(fd, head, sizeof head, 0) == sizeof head &&
           ((head[0] == 0x1f && head[1] == 0x8b) || (head[0] >= 0xfe && head[1] >= 0xfe) ||
            (head[0] == 0) != (head[1] == 0));
}

static bool open_file(Tail *tail)
{
    bool is_first_try = tail->is_first_try;
    tail->is_first_try = false;
    tail->fd = is_standard_input(tail)
                   ? dup(STDIN_FILENO)
                   : open(tail->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (tail->fd < 0 || fstat(tail->fd, &tail->opened) != 0)
        return give_up(tail, g_strerror(errno));
    g_clear_pointer(&tail->problem, g_free);
    tail->is_saved = starts_as_saved(tail->fd);
    if (tail->is_saved) {
        g_autoptr(GError) error = NULL;
        tail->saved = text_reader_open(tail->path, NULL, &error);
        return tail->saved || give_up(tail, error->message);
    }
    if (is_first_try && tail->opened.st_size > TAIL_BACKLOG_BYTES) {
        tail->offset = tail->opened.st_size - TAIL_BACKLOG_BYTES;
        tail->line_state = LINE_HEADLESS;
        tail->has_skipped_start = true;
    }
    return true;
}

static void end_line(Tail *tail)
{
    char *text = tail->line->str;
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    if (tail->line_state == LINE_TOO_LONG)
        tail->on_line(NULL, tail->data);
    else if (tail->line_state == LINE_WHOLE && *text)
        tail->on_line(text, tail->data);
    tail->line_state = LINE_WHOLE;
    g_string_truncate(tail->line, 0);
}

static void take_bytes(Tail *tail, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r')
            end_line(tail);
        else if (tail->line->len >= LIMIT_LINE_BYTES)
            tail->line_state = LINE_TOO_LONG;
        /* A writer that keeps its offset leaves zeros at the start of an emptied file. */
        else if (bytes[i] != '\0')
            g_string_append_c(tail->line, bytes[i]);
    }
}

static void keep_mark(Tail *tail, const char *bytes, size_t size)
{
    size_t added = MIN(size, MARK_BYTES);
    size_t kept = MIN(tail->mark_size, MARK_BYTES - added);
    memmove(tail->mark, tail->mark + tail->mark_size - kept, kept);
    memcpy(tail->mark + kept, bytes + size - added, added);
    tail->mark_size = kept + added;
}

static bool has_been_truncated(const Tail *tail)
{
    char found[MARK_BYTES];
    ssize_t size = pread(tail->fd, found, tail->mark_size, tail->offset - (off_t)tail->mark_size);
    return size >= 0 &&
           ((size_t)size != tail->mark_size || memcmp(found, tail->mark, tail->mark_size) != 0);
}

static bool read_block(Tail *tail)
{
    char block[BLOCK_BYTES];
    ssize_t size = 0;
    if (S_ISREG(tail->opened.st_mode)) {
        if (has_been_truncated(tail))
            start_over(tail);
        size = pread(tail->fd, block, sizeof block, tail->offset);
    } else if (poll(&(struct pollfd){tail->fd, POLLIN}, 1, 0) > 0) {
        size = read(tail->fd, block, sizeof block);
    }
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        return give_up(tail, g_strerror(errno));
    if (size <= 0)
        return false;
    g_clear_pointer(&tail->problem, g_free);
    tail->offset += size;
    keep_mark(tail, block, (size_t)size);
    take_bytes(tail, block, (size_t)size);
    return true;
}

static bool read_saved(Tail *tail)
{
    g_autoptr(GError) error = NULL;
    for (int i = 0; i < SAVED_LINES && tail->saved; i++) {
        char *line = NULL;
        if (text_reader_line(tail->saved, &line, &error) != READ_ITEM)
            g_clear_pointer(&tail->saved, text_reader_free);
        else if (*line)
            tail->on_line(line, tail->data);
    }
    return error ? give_up(tail, error->message) : tail->saved != NULL;
}

static bool has_been_replaced(const Tail *tail)
{
    struct stat now;
    return !is_standard_input(tail) && stat(tail->path, &now) == 0 &&
           (now.st_ino != tail->opened.st_ino || now.st_dev != tail->opened.st_dev) &&
           /* Until the writer has moved to the new file, it may still add to the old one. */
           (now.st_size > 0 || !S_ISREG(now.st_mode));
}

bool tail_read(Tail *tail)
{
    if (tail->fd < 0 && !open_file(tail))
        return false;
    if (tail->is_one_of_many && !tail->is_saved) {
        bool has_read = read_block(tail);
        close(tail->fd);
        tail->fd = -1;
        return has_read;
    }
    /* Asked first, so that nothing written to the old file before the change is missed. */
    bool is_replaced = has_been_replaced(tail);
    if (tail->is_saved ? read_saved(tail) : read_block(tail))
        return true;
    if (!is_replaced)
        return false;
    end_line(tail);
    close_file(tail);
    return true;
}

const char *tail_problem(const Tail *tail)
{
    return tail->problem;
}

bool tail_has_open_line(const Tail *tail)
{
    return tail->line->len > 0;
}

bool tail_has_skipped_start(const Tail *tail)
{
    return tail->has_skipped_start;
}
