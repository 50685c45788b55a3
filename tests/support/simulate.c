#include "support/simulate.h"

#include <string.h>

#include "job/explain.h"
#include "support/expect.h"

static Simulation *run(const char *text, const char *flags, bool without_shortcuts)
{
    Simulation *simulation = g_new0(Simulation, 1);
    JobSpec *spec = &simulation->spec;
    job_spec_init(spec);
    g_autofree char *trimmed = g_strstrip(g_strdup(flags));
    g_auto(GStrv) words = g_strsplit(trimmed, " ", -1);
    for (size_t i = 0; words[i]; i++) {
        g_auto(GStrv) halves = g_strsplit(words[i], "=", 2);
        expect(job_spec_set(spec, halves[0], halves[1], words[i], PLACE_CALL, NULL));
    }
    spec->step.without_shortcuts = without_shortcuts;
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(TextReader) reader = text ? text_reader_new("w.txt", text, strlen(text)) : NULL;
    GError **error = &simulation->error;
    if (platform_load(spec, notes, &simulation->platform, error))
        simulation->source = text ? job_source_read_file(reader, notes, error)
                                  : job_source_load(spec, NULL, NULL, notes, error);
    const JobInputs inputs = {spec, &simulation->platform, simulation->source};
    if (simulation->source && job_plan_settle(inputs, notes, &simulation->plan, error))
        simulation->outcome = job_explain(&simulation->plan, (Questions){0}, NULL, notes, error);
    simulation->result = simulation->outcome ? simulation->outcome->result : NULL;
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
    g_clear_pointer(&simulation->outcome, job_outcome_free);
    job_plan_clear(&simulation->plan);
    g_clear_pointer(&simulation->source, job_source_free);
    platform_clear(&simulation->platform);
    job_spec_clear(&simulation->spec);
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

double traffic_bytes(const char *flags, const char *prefix, Group group, CollectiveKind kind)
{
    g_autoptr(Simulation) simulation = simulate(NULL, flags);
    expect_no_error(simulation->error);
    const StageResult *stage = &simulation->result->stages[0];
    double bytes = 0;
    for (uint32_t i = 0; i < stage->line_count; i++) {
        for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
            const Cell *cell = &stage->lines[i].cells[phase];
            if (g_str_has_prefix(stage->lines[i].name, prefix) && cell->comm.group == group &&
                cell->comm.kind == kind)
                bytes += (double)cell->comm.bytes * (double)cell->tally.calls;
        }
    }
    return bytes;
}
