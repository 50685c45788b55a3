/* Slurm's short form for many names: gpu[01-04,09],rack[1-2]-node[1-8],login. */
#pragma once

#include "base/error.h"

/* Adds each name that `text` stands for, in order, to `names`, which frees them. Commas or white
 * space part its items. `names` may not grow beyond LIMIT_NICS. */
bool host_list_expand(const char *text, Place place, GPtrArray *names, GError **error);
