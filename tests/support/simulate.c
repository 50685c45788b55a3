#include "support/simulate.h"

#include <string.h>

#include "support/expect.h"

static Simulation *run(const char *text, const char *flags, bool without_shortcuts)
{
    Simulation *simulation = g_new0(Simulation, 1);
    JobOptions *options = &simulation->options;
    job_options_init(options);
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    for (size_t i = 0; words[i]; i++) {
        g_auto(GStrv) halves = g_strsplit(words[i], "=", 2);
        expect(job_options_set(options, halves[0], halves[1], words[i], PLACE_CALL, NULL));
    }
    options->step.without_shortcuts = without_shortcuts;
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(TextReader) reader = text ? text_reader_new("w.txt", text, strlen(text)) : NULL;
    simulation->job = (Job){.options = options, .notes = notes};
    if (job_prepare(&simulation->job, &simulation->error) &&
        (text ? job_run_file(&simulation->job, reader, &simulation->error)
              : job_run_model(&simulation->job, &simulation->error)))
        simulation->result = simulation->job.result;
    simulation->notes = notes_text(notes);
    return simulation;
}

Simulation *simulate(const char *text, const char *flags)
{
    return run(text, flags, false);
}

Simulation *simulate_without_shortcuts(const char *text, const char *flags)
{
    return run(text, flags, true);
}

void simulation_free(Simulation *simulation)
{
    job_clear(&simulation->job);
    job_options_clear(&simulation->options);
    g_clear_error(&simulation->error);
    g_free(simulation->notes);
    g_free(simulation);
}

int64_t step_ns_of(const char *text, const char *flags)
{
    g_autoptr(Simulation) simulation = simulate(text, flags);
    expect_no_error(simulation->error);
    return simulation->result->step_ns;
}

char *workload_text(const char *keys, const char *before, const char *block, unsigned repeats,
                    const char *after)
{
    g_autoptr(GString) rows = g_string_new(before);
    for (unsigned i = 0; i < repeats; i++)
        g_string_append(rows, block);
    g_string_append(rows, after);
    unsigned count = 0;
    for (const char *at = rows->str; *at; at++)
        count += *at == '\n';
    return g_strdup_printf("%s%s\n%u\n%s",
                           g_ascii_isupper(keys[0]) ? "" : "HYBRID_TRANSFORMER_FWD_IN_BCKWD ", keys,
                           count, rows->str);
}

const Line *find_line(const Result *result, uint32_t stage, const char *name)
{
    for (uint32_t i = 0; i < result->stages[stage].line_count; i++)
        if (strcmp(result->stages[stage].lines[i].name, name) == 0)
            return &result->stages[stage].lines[i];
    return NULL;
}
