#include "support/program.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "support/expect.h"

static char *scratch;

void outcome_free(Outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
    g_free(outcome);
}

static void remove_scratch(void)
{
    g_spawn_sync(NULL, (char *[]){"rm", "-rf", scratch, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                 NULL, NULL, NULL, NULL, NULL);
}

static const char *shared_folder(void)
{
    const char *chosen = g_getenv("STEPSIM_SHARED");
    return chosen ? chosen : STEPSIM_ROOT "/../shared";
}

void scratch_enter(void)
{
    if (scratch)
        return;
    g_autofree char *shared = g_canonicalize_filename(shared_folder(), STEPSIM_ROOT);
    g_autofree char *program_folder = g_path_get_dirname(STEPSIM_PROGRAM);
    g_autofree char *path = g_strconcat(program_folder, ":", g_getenv("PATH"), NULL);
    g_setenv("PATH", path, TRUE);
    g_setenv("ROOT", STEPSIM_ROOT, TRUE);
    g_setenv("SHARED", shared, TRUE);
    /* So that a sanitizer's finding cannot pass for a refusal, whose status is 1. */
    /* With the usual quarantine, a sweep spends a quarter of its time on fresh pages. */
    g_setenv("ASAN_OPTIONS", "exitcode=99:quarantine_size_mb=8", TRUE);
    g_setenv("UBSAN_OPTIONS", "exitcode=99", TRUE);
    g_setenv("G_SLICE", "always-malloc", TRUE);
    g_setenv("G_DEBUG", "fatal-criticals", TRUE);
    scratch = g_dir_make_tmp("stepsim-test-XXXXXX", NULL);
    cr_assert(scratch && g_chdir(scratch) == 0);
    atexit(remove_scratch);
}

void scratch_write_bytes(const char *name, const void *bytes, size_t size)
{
    scratch_enter();
    cr_assert(g_file_set_contents(name, bytes, (gssize)size, NULL));
}

void scratch_write(const char *name, const char *text)
{
    scratch_write_bytes(name, text, strlen(text));
}

char *read_text(const char *path)
{
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return text;
}

static Outcome *run(char *command)
{
    scratch_enter();
    Outcome *outcome = g_new0(Outcome, 1);
    int status = 0;
    cr_assert(g_spawn_sync(NULL, (char *[]){"bash", "-o", "pipefail", "-c", command, NULL}, NULL,
                           G_SPAWN_SEARCH_PATH, NULL, NULL, &outcome->out, &outcome->err, &status,
                           NULL));
    outcome->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}

static char *output_of(char *command)
{
    g_autoptr(Outcome) outcome = run(command);
    cr_assert(outcome->status == 0, "%s: status %d: %s", command, outcome->status, outcome->err);
    return g_steal_pointer(&outcome->out);
}

#define FORMAT_COMMAND(command, format)                                                            \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    g_autofree char *command = g_strdup_vprintf(format, arguments);                                \
    va_end(arguments)

Outcome *shell(const char *format, ...)
{
    FORMAT_COMMAND(command, format);
    return run(command);
}

char *shell_output(const char *format, ...)
{
    FORMAT_COMMAND(command, format);
    return output_of(command);
}

json_object *shell_json(const char *format, ...)
{
    FORMAT_COMMAND(command, format);
    g_autofree char *text = output_of(command);
    json_tokener *tokener = json_tokener_new();
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *document = json_tokener_parse_ex(tokener, text, (int)strlen(text));
    json_tokener_free(tokener);
    cr_assert(document, "%s: no JSON: %s", command, text);
    return document;
}

void expect_refusal(int status, const char *message, const char *format, ...)
{
    FORMAT_COMMAND(command, format);
    g_autoptr(Outcome) outcome = run(command);
    cr_assert(outcome->status == status, "%s: status %d: %s", command, outcome->status,
              outcome->err);
    expect_contains(outcome->err, message);
    expect_text(outcome->out, "");
}

void require_shared(void)
{
    g_free(shared_path(""));
}

char *shared_path(const char *relative)
{
    g_autofree char *folder = g_canonicalize_filename(shared_folder(), STEPSIM_ROOT);
    g_autofree char *corpus = g_build_filename(folder, "corpus", NULL);
    if (!g_file_test(corpus, G_FILE_TEST_IS_DIR))
        cr_skip_test("the shared material is absent; set STEPSIM_SHARED to its folder");
    return g_build_filename(folder, relative, NULL);
}
