/* Runs a user's command as if stepsim were not between it and its launcher. */
#pragma once

#include "base/error.h"

/*
 * It gets this process's files and environment, and the signals that other processes send here.
 * `wait_status` is waitpid()'s. One that cannot be started says so, and ends as in a shell.
 */
bool child_run(char **argv, int *wait_status, GError **error);

/* Where a signal ended the child, the same one ends this process. Else the status to exit with. */
int child_pass_on_status(int wait_status);
