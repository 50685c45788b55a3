/* What people bring that holds no measurement for stepsim, and how to record the right thing. */
#pragma once

#include "base/error.h"

/* Fails for binary formats that are known. It leaves pipes unread. */
bool refusals_check_file(const char *path, GError **error);

/* Fails for a tree of RDMA counters. */
bool refusals_check_folder(const char *path, GError **error);

/* For a text that starts so, and in which no reader found anything. */
const char *refusals_reason(const char *start);
