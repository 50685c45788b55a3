#include "base/surroundings.h"

static _Thread_local GHashTable *own_files;

Surroundings surroundings_enter(GHashTable *held_files)
{
    const Surroundings before = {uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0)), own_files};
    own_files = held_files;
    return before;
}

void surroundings_leave(Surroundings before)
{
    freelocale(uselocale(before.locale));
    own_files = before.held_files;
}

const char *surroundings_held_file(const char *name)
{
    return own_files ? g_hash_table_lookup(own_files, name) : NULL;
}

typedef struct {
    GThreadFunc function;
    void *data;
    GHashTable *held_files;
} Start;

static void *run_surrounded(void *data)
{
    g_autofree Start *start = data;
    const Surroundings before = surroundings_enter(start->held_files);
    void *result = start->function(start->data);
    surroundings_leave(before);
    return result;
}

GThread *surroundings_start_thread(GThreadFunc function, void *data)
{
    Start *start = g_new(Start, 1);
    *start = (Start){function, data, own_files};
    GThread *thread = g_thread_try_new("work", run_surrounded, start, NULL);
    if (!thread)
        g_free(start);
    return thread;
}
