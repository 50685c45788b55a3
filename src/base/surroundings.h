/*
 * What the work of one call has around it, on every thread that it uses: the C locale, whatever the
 * program's is, and the files that the caller holds in memory.
 */
#pragma once

#include <glib.h>
#include <locale.h>

typedef struct {
    locale_t locale;
    GHashTable *held_files;
} Surroundings;

/* `held_files` goes from names to texts, and may be NULL. Returns what the thread had before. */
Surroundings surroundings_enter(GHashTable *held_files);
void surroundings_leave(Surroundings before);

/* The text that stands for the file of that name, or NULL. */
const char *surroundings_held_file(const char *name);

/* A thread that inherits them. NULL where no more threads are allowed, as on some login nodes. */
GThread *surroundings_start_thread(GThreadFunc function, void *data);
