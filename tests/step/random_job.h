/* Seeded random jobs, over all schedules, overlaps and conditions. */
#pragma once

#include <glib.h>

typedef struct {
    char *text;
    char *flags; /* as simulate() takes them */
} RandomJob;

enum { RANDOM_JOB_MOST_STAGES = 5 };

RandomJob random_job(GRand *random);

/* With about so many micro-batches for each stage. */
RandomJob random_job_of(GRand *random, int fewest_rounds, int most_rounds);
void random_job_clear(RandomJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RandomJob, random_job_clear)

#define PICK(random, ...)                                                                          \
    ((const char *[]){__VA_ARGS__})[g_rand_int_range(                                              \
        (random), 0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]
