#include "cli/child.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/supervise.h"
#include "report/text_table.h"

/* Under it the portable archive's launcher keeps each variable that it changes: "=VALUE", or "". */
#define OUTER_PREFIX "STEPSIM_OUTER_"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127 };

static const int awaited_signals[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,
                                      SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

static void restore_outer_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (!g_str_has_prefix(*name, OUTER_PREFIX))
            continue;
        const char *kept = g_getenv(*name);
        if (*kept)
            g_setenv(*name + strlen(OUTER_PREFIX), kept + 1, TRUE);
        else
            g_unsetenv(*name + strlen(OUTER_PREFIX));
        g_unsetenv(*name);
    }
}

G_GNUC_NORETURN static void become(char **argv, pid_t parent, const sigset_t *mask)
{
    /* SIGKILL cannot be passed on, and a job must not outlive it. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    restore_outer_environment();
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    int cause = errno;
    text_write_line(stderr, "stepsim: cannot run '%s': %s", argv[0], g_strerror(cause));
    _exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* The terminal's keys reach the child by themselves, and srun takes a second Ctrl-C as "abort". */
static bool is_for_child(const siginfo_t *info, pid_t child)
{
    if (info->si_signo == SIGCHLD)
        return false;
    if (info->si_code == SI_KERNEL)
        return info->si_signo != SIGINT && info->si_signo != SIGQUIT;
    return info->si_pid != child;
}

bool child_run(char **argv, int *wait_status, GError **error)
{
    sigset_t awaited;
    sigset_t before;
    sigemptyset(&awaited);
    for (size_t i = 0; i < G_N_ELEMENTS(awaited_signals); i++)
        sigaddset(&awaited, awaited_signals[i]);
    signal(SIGCHLD, SIG_DFL);
    /* They stay blocked, so that a late one cannot replace the child's status. */
    sigprocmask(SIG_BLOCK, &awaited, &before);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        return fail(error, ERROR_WRITE, "cannot start '%s': %s", argv[0], g_strerror(errno));
    if (child == 0)
        become(argv, parent, &before);
    while (waitpid(child, wait_status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&awaited, &info) > 0 && is_for_child(&info, child))
            kill(child, info.si_signo);
    }
    return true;
}

int child_pass_on_status(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* A core of this process would take the place of the child's. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return STATUS_SIGNAL_BASE + number;
}
