/* A program that loads a profiler plugin and calls it as NCCL does, with no GPU. */
#include "stand_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: stepsim record -o DIR -- nccl-stand-in [PITFALL] [--FLAG NUMBER]...\n"
    "\n"
    "Replays a job. Each step of 10 ms has an all-reduce of 8 MiB that takes 400 us, an "
    "all-gather\n"
    "of 1 MiB a rank within each node that takes 30 us, and an all-to-all of 512 KiB a peer that\n"
    "takes 100 us. A PITFALL of pitfalls.c is replayed in place of the job.\n\n";

int main(int argc, char **argv)
{
    Options options;
    const struct {
        const char *name;
        long *value;
        long fallback;
        const char *help;
    } flags[] = {
        {"--table", &options.table, 5, "the version of the interface, 4 or 5"},
        {"--ranks", &options.ranks, 4, "at most 64"},
        {"--nodes", &options.nodes, 2, "that they fill in order"},
        {"--gpus", &options.gpus, 1, "ranks in each process"},
        {"--steps", &options.steps, 3, "that all ranks finish"},
        {"--channels", &options.channels, 4, "of each call"},
        {"--late", &options.late, -1, "a rank that is late for each all-reduce"},
        {"--late-us", &options.late_us, 2000, "by how much; at most 8000"},
        {"--hung", &options.hung, -1, "a rank that never enters one more all-reduce"},
        {"--hang-ms", &options.hang_ms, 300, "from then until every process is killed"},
        {"--pace", &options.pace, 1, "0 runs as fast as it can"},
        {"--finalize", &options.finalize, 1, "0 exits with the communicators open"},
    };
    const size_t count = sizeof flags / sizeof *flags;
    for (size_t flag = 0; flag < count; flag++)
        *flags[flag].value = flags[flag].fallback;
    const char *pitfall = argc > 1 && argv[1][0] != '-' ? argv[1] : NULL;
    for (int i = pitfall ? 2 : 1; i < argc; i += 2) {
        size_t flag = 0;
        while (flag < count && strcmp(argv[i], flags[flag].name) != 0)
            flag++;
        if (flag == count || i + 1 == argc) {
            fputs(usage, stderr);
            for (flag = 0; flag < count; flag++)
                fprintf(stderr, "  %-11s %s (%ld)\n", flags[flag].name, flags[flag].help,
                        flags[flag].fallback);
            return 2;
        }
        *flags[flag].value = strtol(argv[i + 1], NULL, 10);
    }
    return pitfall ? pitfall_replay(pitfall, &options) : job_replay(&options);
}
