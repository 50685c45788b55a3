/* Preloaded under ThreadSanitizer, which cannot see GLib's locks, and would take what they guard
 * for races. */
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

static void (*real_lock)(GMutex *mutex);
static void (*real_unlock)(GMutex *mutex);
static const char *(*real_intern)(const char *text);

__attribute__((constructor)) static void start(void)
{
    *(void **)&real_lock = dlsym(RTLD_NEXT, "g_mutex_lock");
    *(void **)&real_unlock = dlsym(RTLD_NEXT, "g_mutex_unlock");
    *(void **)&real_intern = dlsym(RTLD_NEXT, "g_intern_string");
    /* The symbolizer, a child, has no sanitizer. */
    g_unsetenv("LD_PRELOAD");
    /* The first error makes a lock, in a way that cannot be shown from here. */
    g_error_free(g_error_new_literal(G_FILE_ERROR, 0, ""));
}

void g_mutex_lock(GMutex *mutex)
{
    real_lock(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    real_unlock(mutex);
}

const char *g_intern_string(const char *string)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    const char *interned = real_intern(string);
    g_mutex_unlock(&lock);
    return interned;
}

gpointer g_once_impl(GOnce *once, GThreadFunc func, gpointer arg)
{
    GOnceStatus expected = G_ONCE_STATUS_NOTCALLED;
    if (__atomic_compare_exchange_n(&once->status, &expected, G_ONCE_STATUS_PROGRESS, FALSE,
                                    __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
        once->retval = func(arg);
        __atomic_store_n(&once->status, G_ONCE_STATUS_READY, __ATOMIC_RELEASE);
    }
    while (__atomic_load_n(&once->status, __ATOMIC_ACQUIRE) != G_ONCE_STATUS_READY)
        g_thread_yield();
    return once->retval;
}
