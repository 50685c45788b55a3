#include "support/simulate.h"

#include <string.h>

#include "support/expect.h"

static const struct {
    const Field *fields;
    size_t offset;
} tables[] = {
    {allocation_fields, offsetof(JobOptions, allocation)},
    {comm_fields, offsetof(JobOptions, comm)},
    {parallel_fields, offsetof(JobOptions, parallel)},
    {step_fields, offsetof(JobOptions, step)},
    {file_fields, offsetof(JobOptions, file)},
};

static void set_flag(JobOptions *options, const char *flag)
{
    g_auto(GStrv) halves = g_strsplit(flag, "=", 2);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        const Field *field = fields_find(tables[i].fields, halves[0]);
        if (field) {
            expect(field_parse(field, (char *)options + tables[i].offset, halves[1], flag,
                               PLACE_CALL, NULL));
            return;
        }
    }
    cr_assert_fail("no flag %s", flag);
}

static Simulation *run(const char *text, const char *flags, bool without_shortcuts)
{
    Simulation *simulation = g_new0(Simulation, 1);
    JobOptions *options = &simulation->options;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        fields_init(tables[i].fields, (char *)options + tables[i].offset);
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    for (size_t i = 0; words[i]; i++)
        set_flag(options, words[i]);
    options->step.without_shortcuts = without_shortcuts;
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(TextReader) reader = text_reader_new("w.txt", text, strlen(text));
    simulation->job = (Job){.options = options, .notes = notes};
    if (job_prepare(&simulation->job, &simulation->error) &&
        job_run_file(&simulation->job, reader, &simulation->error))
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
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        fields_clear(tables[i].fields, (char *)&simulation->options + tables[i].offset);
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
