#include "base/notes.h"

Notes *notes_new(void)
{
    Notes *notes = g_new(Notes, 1);
    notes->lines = g_ptr_array_new_with_free_func(g_free);
    return notes;
}

void notes_free(Notes *notes)
{
    g_ptr_array_unref(notes->lines);
    g_free(notes);
}

void notes_add(Notes *notes, const char *format, ...)
{
    if (!notes)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_ptr_array_find_with_equal_func(notes->lines, line, g_str_equal, NULL))
        g_free(line);
    else
        g_ptr_array_add(notes->lines, line);
}

void notes_add_all(Notes *notes, const Notes *more)
{
    for (guint i = 0; i < more->lines->len; i++)
        notes_add(notes, "%s", (const char *)more->lines->pdata[i]);
}
