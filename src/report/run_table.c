#include <math.h>
#include <string.h>

#include "base/units.h"
#include "cluster/rank_order.h"
#include "model/census.h"
#include "model/layer_pattern.h"
#include "report/exposure.h"
#include "report/run_causes.h"
#include "report/run_network.h"
#include "report/run_report.h"
#include "report/share_table.h"
#include "trust/trust.h"

enum { LISTED_EXPOSURES = 6 };

static void write_layout(FILE *out, const JobOutcome *outcome)
{
    const Result *result = outcome->result;
    const Layout *layout = &result->layout;
    g_autoptr(GString) sizes = g_string_new(NULL);
    g_string_append_printf(sizes, "TP %u", layout->tp);
    if (layout->cp > 1)
        g_string_append_printf(sizes, " x CP %u", layout->cp);
    g_string_append_printf(sizes, " x PP %u x DP %u", layout->pp, layout_dp(layout));
    if (layout->ep > 1)
        g_string_append_printf(sizes, ", EP %u", layout->ep);
    if (layout->order != RANK_ORDER_PP_OUTERMOST)
        g_string_append_printf(sizes, ", ranks in the order %s", rank_order_names[layout->order]);
    text_write_line(out, "%s GPU%s of %s: %s", units_format_count(layout->gpus).text,
                    plural(layout->gpus), job_plan_cluster(outcome->plan)->name,
                    !outcome->plan->source->file ||
                            policy_is_transformer(outcome->plan->source->file->header.policy)
                        ? sizes->str
                        : policy_names[outcome->plan->source->file->header.policy]);

    const StepOptions *step = &outcome->plan->settings.step;
    if (outcome->workload->is_forward_only)
        fputs("one forward pass", out);
    else
        fprintf(out, "%s micro-batch%s", units_format_count(result->micro_batches).text,
                result->micro_batches == 1 ? "" : "es");
    if ((layout->pp > 1 || schedules[step->schedule]->splits_backward) &&
        !outcome->workload->is_forward_only)
        fprintf(out, ", %s", schedule_names[step->schedule]);
    if (result->chunks > 1)
        fprintf(out, " in %u chunks", result->chunks);
    g_autofree char *overlap = field_format_choices(overlap_names, step->overlap);
    const CommOptions *comm = &outcome->plan->settings.comm;
    g_autofree char *model = field_format(fields_find(comm_fields, "comm"), comm);
    text_write_line(out, "; overlap %s; collectives %s%s%s", overlap, model, comm->busbw ? " " : "",
                    comm->busbw ? comm->busbw : "");
}

static void write_rates(FILE *out, const JobOutcome *outcome)
{
    const Training *training = &outcome->plan->training;
    double tokens_per_s = job_outcome_tokens_per_s(outcome);
    fprintf(out, "%s tokens/s (%s a GPU), MFU %.1f%%\n",
            units_format_count((uint64_t)llround(tokens_per_s)).text,
            units_format_count((uint64_t)llround(tokens_per_s / training->layout.gpus)).text,
            100 * job_outcome_mfu(outcome));
}

static void write_model(FILE *out, const JobOutcome *outcome)
{
    const Training *training = &outcome->plan->training;
    const Recipe *recipe = &training->recipe;
    Census census = census_of(&training->shape, recipe);
    g_autoptr(GString) size = g_string_new(NULL);
    g_string_printf(size, "%.4g billion parameters", census.parameters / 1e9);
    if (training->shape.experts > 0)
        g_string_append_printf(size, ", %.3g active", census.active_parameters / 1e9);
    if (recipe->lora_rank > 0)
        g_string_append_printf(size, ", %.4g million trained", census.trainable_parameters / 1e6);
    text_write_line(out, "%s (%s), batch %s x %s tokens; %s, %s, ZeRO %u, recompute %s",
                    training->shape.name, size->str, units_format_count(recipe->global_batch).text,
                    units_format_count(recipe->seq).text, stack_names[recipe->stack],
                    precision_names[recipe->precision], recipe->zero,
                    recompute_names[recipe->recompute]);
    if (!*training->shape.layer_pattern && !training_has_unlike_layers(&training->shape, recipe))
        return;
    g_autofree char *kinds = layer_pattern_describe(&training->shape);
    g_autoptr(GString) layers = g_string_new(kinds);
    if (recipe->mtp_layers > 0)
        g_string_append_printf(layers, "; %u more for multi-token prediction", recipe->mtp_layers);
    if (recipe->image_tokens > 0)
        g_string_append_printf(layers, "; a%s vision tower for %s tokens",
                               recipe->freeze_vision ? " frozen" : "",
                               units_format_count(recipe->image_tokens).text);
    text_write_line(out, "%u layers: %s", training->shape.layers, layers->str);
}

/* The settings that are not as usual, in the words of their flags. */
static void write_controls(FILE *out, const Training *training)
{
    static const char *const names[] = {
        "lora-rank",      "base-weights",      "optimizer",        "shard-group",
        "accumulate",     "recompute-modules", "recompute-layers", "offload",
        "offload-layers", "loss-chunks",       "in-place-loss",    "doc-length",
        "fp8-attention",  "fp8-param-gather",  "fused-experts",    "cuda-graphs"};
    const Recipe *recipe = &training->recipe;
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const Field *field = fields_find(recipe_fields, names[i]);
        g_autofree char *value = field_format(field, recipe);
        if (!value || g_strcmp0(value, field->type == FIELD_SWITCH ? "no" : field->fallback) == 0)
            continue;
        g_string_append_printf(line, "; %s", names[i]);
        if (field->type != FIELD_SWITCH)
            g_string_append_printf(line, " %s", value);
    }
    if (training->layout.ep > 1)
        g_string_append_printf(line, "; ep-comm %s", ep_comm_names[recipe->ep_comm]);
    if (line->len > 0)
        text_write_line(out, "%s", line->str + strlen("; "));
}

void run_report_write_job(FILE *out, const JobOutcome *outcome)
{
    if (job_plan_is_model(outcome->plan))
        write_model(out, outcome);
    write_layout(out, outcome);
    if (job_plan_is_model(outcome->plan))
        write_controls(out, &outcome->plan->training);
    run_causes_write_conditions(out, outcome);
}

static void write_memory(FILE *out, const JobOutcome *outcome, Style style)
{
    const Memory *memory = &outcome->memory;
    fprintf(out, "\n%sMemory%s %.1f GiB + %.1f reserved, of %.1f: %s", style_bold(style),
            style_plain(style), memory->peak_bytes / BYTES_PER_GIB,
            memory->reserve_bytes / BYTES_PER_GIB, memory->capacity_bytes / BYTES_PER_GIB,
            memory_excess_bytes(memory) > 0 ? "DOES NOT FIT" : "fits");
    if (outcome->plan->training.layout.pp > 1)
        fprintf(out, " (stage %u, the fullest)", memory->fullest);
    fputs("\n ", out);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        fprintf(out, " %s %.1f%s", memory_kind_names[kind],
                memory->stages[memory->fullest].bytes[kind] / BYTES_PER_GIB,
                kind + 1 < MEMORY_KIND_COUNT ? "," : "\n");
    const Layout *layout = &outcome->plan->layout;
    double host_bytes =
        memory->stages[memory->fullest].host_bytes * MIN(layout->ranks_per_node, layout->gpus);
    if (host_bytes > 0)
        fprintf(out, "  and %.1f GiB of its node's memory, which is not checked\n",
                host_bytes / BYTES_PER_GIB);
}

static void write_exposed_total(FILE *out, const Result *result)
{
    int64_t exposed_ns = 0;
    for (size_t share = SHARE_EXPOSED; share < SHARE_BUBBLE; share++)
        exposed_ns += result->breakdown.share_ns[share];
    if (exposed_ns > 0)
        fprintf(out, "  All exposed communication: %s, %.1f%% of the step\n",
                units_format_time((double)exposed_ns).text,
                100 * (double)exposed_ns / (double)result->step_ns);
}

static void add_exposure(TextTable *table, const Result *result, const Exposure *exposure)
{
    share_table_add_name(table, exposure->name);
    text_table_add(table, "%s", phase_names[exposure->phase]);
    text_table_add(table, "%s", collective_names[exposure->kind]);
    text_table_add(table, "%s", group_name(exposure->group));
    text_table_add(table, "%s%s", exposure->least_bytes < exposure->most_bytes ? "<= " : "",
                   units_format_bytes(exposure->most_bytes).text);
    text_table_add(table, "%s", units_format_time(exposure->comm_ns).text);
    share_table_add_time(table, exposure->exposed_ns, result->step_ns);
    text_table_add(table, "%s", units_format_amount(exposure->calls).text);
}

static void write_exposures(FILE *out, const Result *result, Style style)
{
    g_autoptr(GPtrArray) exposures = exposures_rank(result);
    if (exposures->len == 0) {
        fputs("\nNo communication is exposed.\n", out);
        return;
    }
    share_table_write_title(out, "Most exposed", NULL, style);
    g_autoptr(TextTable) table = text_table_new("llllrrrrr");
    text_table_add_all(table, (const char *const[]){"layer", "phase", "collective", "group", "size",
                                                    "takes", "exposed", "of step", "calls", NULL});
    for (guint i = 0; i < MIN(exposures->len, LISTED_EXPOSURES); i++)
        add_exposure(table, result, exposures->pdata[i]);
    text_table_write(table, out, "  ");
}

static void write_prediction(FILE *out, const JobOutcome *outcome, Style style)
{
    double step_ns = (double)outcome->result->step_ns;
    Range range = trust_range(outcome->plan);
    fprintf(out, "%sStep time %s%s\n", style_bold(style),
            units_format_time_range(step_ns, range.low * step_ns, range.high * step_ns).text,
            style_plain(style));
    write_rates(out, outcome);
    g_autofree char *caveat = trust_range_caveat(outcome->plan);
    if (caveat)
        text_write_line(out, "%s", caveat);
}

void run_report_write_table(FILE *out, const JobOutcome *outcome, Style style)
{
    const Result *result = outcome->result;
    if (job_plan_is_model(outcome->plan))
        write_prediction(out, outcome, style);
    else
        fprintf(out, "%sStep time %s%s (%s us)\n", style_bold(style),
                units_format_time((double)result->step_ns).text, style_plain(style),
                units_format_count((uint64_t)(result->step_ns + 500) / 1000).text);
    run_report_write_job(out, outcome);
    g_autofree char *aside =
        result->layout.pp > 1 ? g_strdup_printf("mean of %u stages", result->layout.pp) : NULL;
    share_table_write_title(out, "Where it goes", aside, style);
    share_table_write(out, &result->breakdown, result->step_ns, "exposed ", style);
    write_exposed_total(out, result);
    if (job_plan_is_model(outcome->plan))
        write_memory(out, outcome, style);
    write_exposures(out, result, style);
    run_network_write_table(out, outcome, style);
    run_causes_write_tables(out, outcome, style);
}
