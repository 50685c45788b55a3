#define _GNU_SOURCE
#include "recorder/system.h"

#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* glibc 2.32 and 2.34 gave these new versions, which a job's older container would lack. */
#if defined(FIRST_GLIBC) && defined(__GLIBC__)
__asm__(".symver pthread_create, pthread_create@" FIRST_GLIBC);
__asm__(".symver pthread_detach, pthread_detach@" FIRST_GLIBC);
__asm__(".symver pthread_once, pthread_once@" FIRST_GLIBC);
__asm__(".symver pthread_sigmask, pthread_sigmask@" FIRST_GLIBC);
#endif

static uint64_t read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t system_now_ns(void)
{
    return read_clock_ns(CLOCK_REALTIME);
}

uint64_t system_steady_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

void system_sleep_ns(uint64_t ns)
{
    nanosleep(&(struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)}, NULL);
}

void *system_reserve(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool system_start_thread(void *(*run)(void *data), void *data)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool has_started = pthread_create(&thread, NULL, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_started)
        pthread_detach(thread);
    return has_started;
}

void system_run_once(void (*run)(void))
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, run);
}

static int is_library_named(struct dl_phdr_info *library, size_t size, void *name)
{
    (void)size;
    const char *path = library->dlpi_name ? library->dlpi_name : "";
    const char *slash = strrchr(path, '/');
    const char *wanted = *(const char **)name;
    return strncmp(slash ? slash + 1 : path, wanted, strlen(wanted)) == 0;
}

bool system_has_library(const char *name)
{
    return dl_iterate_phdr(is_library_named, &name) != 0;
}
