#include "measure/readers/megatron_job.h"

#include <math.h>

#include "launch/megatron/megatron.h"
#include "measure/readers/megatron_arguments.h"
#include "model/census.h"
#include "model/shape_keys.h"

/* Without TP and PP, the first rank holds all but the other ranks' experts. 0 where the count does
 * not come out as a padded vocabulary. */
static uint64_t vocab_from_parameters(const StatedJob *job, double parameters)
{
    if (stated_job_count(job, "tp", 1) > 1 || stated_job_count(job, "pp", 1) > 1)
        return 0;
    ModelShape shape;
    shape_init(&shape, "");
    shape.vocab = 1;
    for (const Field *field = shape_fields(); field->name; field++) {
        const char *text = stated_job_text(job, field->name);
        if (text && !field_parse(field, &shape, text, field->name, PLACE_CALL, NULL))
            return 0;
    }
    if (!shape_settle(&shape, NULL))
        return 0;
    Census census = census_of(&shape, NULL);
    double elsewhere = census.routed_parameters * (1 - 1.0 / stated_job_count(job, "ep", 1));
    double rest = parameters - (census.parameters - elsewhere);
    double vocab = 1 + rest / shape.hidden / (shape.tied_embeddings ? 1 : 2);
    double multiple = stated_job_count(job, STATED_VOCAB_MULTIPLE, 1);
    double nearest = round(vocab / multiple) * multiple;
    return nearest > 0 && nearest <= UINT32_MAX && fabs(vocab - nearest) < 1 ? (uint64_t)nearest
                                                                             : 0;
}

/* torchrun's, where the log shows its line. */
static void describe_launcher(Translation *from)
{
    uint64_t ranks_per_node = given_count(from, "nproc_per_node", 0);
    uint64_t nodes = given_count(from, "nnodes", 0);
    /* It also takes words, such as auto, and ranges. */
    g_clear_error(&from->error);
    if (ranks_per_node > 0)
        state_count(from, "gpus-per-node", ranks_per_node);
    if (ranks_per_node * nodes > 0)
        state_count(from, "gpus", ranks_per_node * nodes);
}

void megatron_log_describe(Translation *from)
{
    describe_launcher(from);
    megatron_describe(from);
    const char *parameters = given_text(from, FIRST_RANK_PARAMETERS);
    uint64_t vocab = parameters && !stated_job_text(from->job, "vocab") && !from->error
                         ? vocab_from_parameters(from->job, g_ascii_strtod(parameters, NULL))
                         : 0;
    if (vocab == 0)
        return;
    notes_add(from->notes,
              "%s gives no vocabulary; its count of parameters implies %" G_GUINT64_FORMAT,
              from->settings->source, vocab);
    state_count(from, "vocab", vocab);
}

void megatron_log_describe_fragment(Translation *from)
{
    describe_launcher(from);
    megatron_describe_sizes(from);
}
