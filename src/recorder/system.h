/* What the recorder asks of the system. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* Since 1970. */
uint64_t system_now_ns(void);

/* For timers: nobody can set it. */
uint64_t system_steady_ns(void);

void system_sleep_ns(uint64_t ns);

/* Zeroed, never freed, and already paged in, so that no callback waits for a page. May be NULL. */
void *system_reserve(size_t bytes);

/* The thread takes none of the job's signals, and is never joined. */
bool system_start_thread(void *(*run)(void *data), void *data);

/* Only the first call in a process runs `run`, and the others wait for it. */
void system_run_once(void (*run)(void));

bool system_has_library(const char *name);
