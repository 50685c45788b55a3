/* What a page holds, without a browser. */
#pragma once

#include "support/expect.h"

/* The document of a page, which must be within the limit. The caller puts it. */
json_object *page_data_read(const char *path);
