/*
 * bin/stepsim of the portable archive. It is linked statically, and starts the real program with
 * the archive's own loader, C library and locale, since those of the machine may be older.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STATUS_CANNOT_START = 127 };

/* As a shell finds it. Only a system without /proc needs this. */
static bool find_on_path(const char *name, char *found)
{
    if (strchr(name, '/'))
        return realpath(name, found);
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/%s", length, folder, name);
        if (access(path, X_OK) == 0)
            return realpath(path, found);
        folder += length + (folder[length] == ':');
    }
    return false;
}

/* The folder above the one that this file is in. */
static bool find_top(const char *called_as, char *top)
{
    if (!realpath("/proc/self/exe", top) && !find_on_path(called_as, top))
        return false;
    for (int level = 0; level < 2 && *top; level++)
        *strrchr(top, '/') = '\0';
    return true;
}

static char *joined(const char *first, const char *second)
{
    char *text = NULL;
    if (asprintf(&text, "%s%s", first, second) < 0)
        exit(STATUS_CANNOT_START);
    return text;
}

static bool locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

/* `stepsim record` gives its command the old value back (src/cli/child.c). NULL unsets. */
static void change_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    setenv(joined("STEPSIM_OUTER_", name), old ? joined("=", old) : "", 1);
    if (value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

static void set_environment(const char *top)
{
    /* These libraries were built for the machine's C library. */
    change_variable("LD_PRELOAD", NULL);
    change_variable("LD_AUDIT", NULL);
    /* So were its locales and iconv modules. ASCII and UTF-8 need no module. */
    change_variable("LC_ALL", locale_is_utf8() ? "C.utf8" : "C");
    change_variable("LOCPATH", joined(top, "/lib/locale"));
    const char *terminals = getenv("TERMINFO_DIRS");
    change_variable("TERMINFO_DIRS",
                    joined(joined(terminals ? terminals : "", ":"), joined(top, "/lib/terminfo")));
}

int main(int argc, char **argv)
{
    char top[PATH_MAX];
    if (argc < 1 || !find_top(argv[0], top)) {
        fputs("stepsim: cannot find the folder that it was unpacked in\n", stderr);
        return STATUS_CANNOT_START;
    }
    set_environment(top);
    /* lib/stepsim is a link to the loader, so that `top` and `ps` show the program's name. */
    char *loader = joined(top, "/lib/stepsim");
    const char *start[] = {loader,
                           "--inhibit-cache",
                           "--library-path",
                           "$ORIGIN",
                           "--argv0",
                           argv[0],
                           joined(top, "/lib/stepsim.bin")};
    size_t start_count = sizeof start / sizeof *start;
    char **call = calloc(start_count + (size_t)argc, sizeof *call);
    if (call) {
        memcpy(call, start, sizeof start);
        memcpy(call + start_count, argv + 1, ((size_t)argc - 1) * sizeof *call);
        execv(loader, call);
    }
    fprintf(stderr,
            "stepsim: cannot start %s: %s; keep the archive's folders together, and link to "
            "bin/stepsim rather than copy it\n",
            loader, strerror(errno));
    free(call);
    return STATUS_CANNOT_START;
}
