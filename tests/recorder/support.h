/* Words for the shell commands of the recorder's tests. */
#pragma once

#include "support/expect.h"
#include "support/program.h"

#define BUILT "\"$(dirname " STEPSIM_PROGRAM ")\""
#define LIBRARY BUILT "/libnccl-profiler-stepsim.so"
#define STAND_IN BUILT "/tests/recorder/nccl-stand-in "
/* Into the folder r. */
#define RECORD "stepsim record -o r -- " STAND_IN

/* What a command that succeeds prints. */
#define expect_printed(expected, ...)                                                              \
    do {                                                                                           \
        g_autofree char *printed = shell_output(__VA_ARGS__);                                      \
        expect_text(printed, expected);                                                            \
    } while (0)
