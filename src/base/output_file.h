/*
 * A result file that is written as a stream and replaced in one move. Until it is committed, an
 * earlier file of that name stays whole; freeing it uncommitted leaves no trace.
 */
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct OutputFile OutputFile;

/* Makes the folders on the way. A device or a pipe at `path` is written to, not replaced. */
OutputFile *output_file_open(const char *path, GError **error);
void output_file_free(OutputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutputFile, output_file_free)

/* Writes need no check: a failure shows when the file is committed. */
FILE *output_file_stream(OutputFile *file);

/* Puts the files in place, but only once all of them are safely on disk. They are of one folder,
 * and processes that write the same files take turns, so that the folder holds those of one. */
bool output_files_commit(OutputFile *const *files, size_t count, GError **error);

/* Opens, writes and commits one file. */
bool output_file_save(const char *path, const char *text, GError **error);
