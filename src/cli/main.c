#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "api/call.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/invoke.h"
#include "cli/manual.h"
#include "cli/terminal.h"

const Command *const commands[] = {
    &run_command,   &sweep_command, &compare_command,   &gen_command,   &coll_command,
    &net_command,   &tuner_command, &calibrate_command, &watch_command, &record_command,
    &simai_command, &list_command,  &show_command,      NULL,
};

/* `stepsim help FLAG` prints what an install puts in place. False if there is no such flag. */
static bool write_document(const char *flag)
{
    static const struct {
        const char *flag;
        void (*write)(FILE *out);
    } documents[] = {
        {"--man", manual_write_man},
        {"--markdown", manual_write_markdown},
        {"--completion", completion_write_bash},
        {"--help", help_write_overview},
        {NULL, help_write_overview},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(documents); i++) {
        if (g_strcmp0(documents[i].flag, flag) == 0) {
            documents[i].write(stdout);
            return true;
        }
    }
    return false;
}

static int dispatch(char **argv)
{
    g_autofree char *called_as = g_path_get_basename(argv[0]);
    if (strcmp(called_as, "SimAI_analytical") == 0)
        return command_invoke(&simai_command, argv);
    if (!argv[1]) {
        help_write_overview(stderr);
        return STATUS_WRONG_CALL;
    }
    GError *error = NULL;
    bool is_version = strcmp(argv[1], "--version") == 0;
    if (is_version)
        printf("stepsim %s\n", stepsim_version());
    bool is_help = g_strv_contains((const char *const[]){"help", "--help", "-h", NULL}, argv[1]);
    if (is_version || (is_help && write_document(argv[2])))
        return terminal_flush(&error) ? 0 : command_report(error);
    const Command *command = command_find(commands, argv[1 + is_help], &error);
    char help_flag[] = "--help";
    char *help_call[] = {argv[1], help_flag, NULL};
    return command ? command_invoke(command, is_help ? help_call : argv + 1)
                   : command_report(error);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* A closed pipe or a size limit is a failed write, to report like any other. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_ARENA_MAX
    /* An arena for each thread reserves 128 MB, which counts against `ulimit -v`. Without one,
     * threads wait for each other. */
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
#endif
    return dispatch(argv);
}
