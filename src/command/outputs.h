/*
 * The files that a command writes. None may take the place of an input, of a read-only file, or of
 * a file of another kind. A command lists its outputs, and they are checked before it starts.
 */
#pragma once

#include "command/command.h"
#include "command/out_folder.h"

struct Output {
    const char *flag;     /* that names the file or the folder; NULL ends a list */
    FileKind kind;        /* of a file */
    const OutFile *files; /* of a folder, in place of that */
    const char *updates;  /* a flag whose file it is the next version of, and so may replace */
};

bool outputs_check(const Invocation *invocation, GError **error);

/* The same for a path that no flag gives as it is. */
bool outputs_check_path(const Invocation *invocation, const char *path, FileKind kind,
                        GError **error);
