/* Things the user should know about a result: a default taken, a fault found, input ignored. */
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray *lines; /* of char * */
} Notes;

Notes *notes_new(void);
void notes_free(Notes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notes, notes_free)

/* Adds a line unless it is already there. With NULL for `notes` it does nothing. */
void notes_add(Notes *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Likewise, for each line of `more`. */
void notes_add_all(Notes *notes, const Notes *more);

/* The "s" of a plural. */
static inline const char *plural(guint64 count)
{
    return count == 1 ? "" : "s";
}
