/* Megatron-LM's arguments, as its dump or a launch script shows them. */
#pragma once

#include "base/error.h"
#include "measure/data/log_text.h"

typedef struct {
    char *text; /* as Python prints it: None, True, ['p2p'] */
    uint64_t line;
    bool is_dumped; /* which wins over a launch script */
} Argument;

typedef struct {
    GHashTable *values; /* Argument *, by the dump's key */
    bool is_in_dump;
    bool has_full_dump;
} Arguments;

void arguments_init(Arguments *arguments);
void arguments_clear(Arguments *arguments);

bool arguments_opens_dump(const char *line);

/* LINE_TAKEN only for what no other program would print. */
LineKind arguments_take_line(Arguments *arguments, const char *line, uint64_t number);

void arguments_set_count(Arguments *arguments, const char *key, uint64_t count, uint64_t line);

/* NULL where it is absent, or None. */
const Argument *arguments_find(const Arguments *arguments, const char *key);

/* 0 likewise, and where it is no whole number. */
uint32_t arguments_count(const Arguments *arguments, const char *key);

bool arguments_is_on(const Arguments *arguments, const char *key);

/* Whether its text holds `part`. */
bool arguments_has(const Arguments *arguments, const char *key, const char *part);

/* Whether a switch that is not shown is off, rather than unknown. */
bool arguments_are_complete(const Arguments *arguments);

/* Writes out the repeats of a layout or a list, such as Et*2|(tt|)*3 or [0]*3+[1]*58, and leaves
 * only letters, digits and bars. NULL where it is malformed or too long. The caller frees it. */
char *arguments_expand(const char *pattern);
