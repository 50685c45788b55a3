/* The step times of one run of Hugging Face's Trainer, from its reports and its progress bar. */
#pragma once

#include "measure/readers/reader.h"

typedef struct {
    uint64_t count;
    uint64_t total;
    double step_us; /* a running mean; 0 where it is not shown */
    bool has_title;
} ProgressBar;

/* Of "{'loss': 2.5, ...}". What it lacks is 0. */
typedef struct {
    double epoch;
    double runtime_s;
    double tokens;
    uint64_t step; /* by the bar that is drawn again after it */
} TrainerReport;

/* Starts zeroed. */
typedef struct {
    ProgressBar bar;  /* of training, as far as is known */
    bool knows_total; /* from the header */
    bool awaits_bar;
    bool is_closed;
    GArray *reports; /* of TrainerReport */
    GArray *bar_steps_us;
    double closing_step_us;
} TrainerTimes;

bool progress_bar_read(const char *line, ProgressBar *bar);
bool trainer_report_read(const char *line, TrainerReport *report);

/* Whether they are of a run after this one. */
bool trainer_times_restart_at_bar(const TrainerTimes *times, ProgressBar bar);
bool trainer_times_restart_at_report(const TrainerTimes *times, TrainerReport report);

void trainer_times_add_bar(TrainerTimes *times, ProgressBar bar);
void trainer_times_add_report(TrainerTimes *times, TrainerReport report);

/* Takes the report that ends a run, if the line is that. */
bool trainer_times_close(TrainerTimes *times, const char *line);

/* Adds the steps to `log`. `interval` is logging_steps, or 0. Returns the median tokens of a step,
 * or 0. */
double trainer_times_measure(const TrainerTimes *times, uint64_t interval, StepLog *log);

void trainer_times_clear(TrainerTimes *times);
