/* The bytes of a file, a pipe or a buffer, unpacked on the fly where they are gzip. */
#pragma once

#include "base/progress.h"

typedef struct ByteSource ByteSource;

/* "-" is standard input. `progress` may be NULL, and must outlive the source. */
ByteSource *byte_source_open(const char *path, Progress *progress, GError **error);

/* True of a plain file, and not of a pipe. */
bool byte_source_can_be_reread(const char *path);

/* `data` is borrowed for the life of the source. */
ByteSource *byte_source_new(const char *name, const void *data, size_t size);

void byte_source_free(ByteSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ByteSource, byte_source_free)

/* What errors call the source; borrowed from it. */
const char *byte_source_name(const ByteSource *source);

/* Whether a read failed because gzip data ended early. All that came before it was good. */
bool byte_source_is_cut_off(const ByteSource *source);

/* Up to `capacity` bytes: their count, 0 at the end, or -1 with an error. */
gssize byte_source_read(ByteSource *source, guint8 *buffer, size_t capacity, GError **error);
