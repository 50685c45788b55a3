/* The start of a workload file: the policy, its keys, and the row count. */
#pragma once

#include "workload/file_parts.h"
#include "workload/words.h"

/* `header` starts zeroed, and is cleared by the caller whatever the outcome. */
bool file_header_read(Words *words, Notes *notes, FileHeader *header, GError **error);
void file_header_clear(FileHeader *header);

bool policy_parse(const Word *word, Place place, Policy *policy, GError **error);

/* How many rows before `row` its backward pass replays. */
uint32_t file_header_replayed_rows(const FileHeader *header, uint32_t row);
