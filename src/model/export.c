#include "model/export.h"

#include <inttypes.h>

#include "base/bounds.h"
#include "base/format_versions.h"

#include "cluster/rank_order.h"
#include "model/to_workload.h"
#include "workload/file_row.h"

typedef struct {
    const Training *training;
    const Blocks *blocks;
    const Comm *comm;
    const StepOptions *step;
    Notes *notes;
} Exporter;

/* Rows as text, and how many. */
typedef struct {
    GString *text;
    uint64_t count;
} Rows;

static void append_row(Rows *rows, const Row *row)
{
    g_string_append_printf(rows->text, "%s\t-1", row->name);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        Collective comm = row->work[phase].comm;
        TokenSuffix suffix = comm.group == GROUP_EP      ? SUFFIX_EP
                             : comm.group == GROUP_DP_EP ? SUFFIX_DP_EP
                                                         : SUFFIX_NONE;
        g_autofree char *token = file_row_token(comm.kind, suffix);
        g_string_append_printf(rows->text, "\t%" PRId64 "\t%s\t%" PRIu64,
                               row->work[phase].compute_ns, token, comm.bytes);
    }
    g_string_append_printf(rows->text, "\t%" PRId64 "\n", row->delay_ns);
    rows->count++;
}

/* The format knows no CP group, and takes expert TP to be TP. */
static void fold_into_compute(const Exporter *exporter, Row *row, Phase phase)
{
    const Layout *layout = &exporter->training->layout;
    Work *work = &row->work[phase];
    Group group = work->comm.group;
    if (work->comm.kind == COLLECTIVE_NONE ||
        (group_traffic(group) != TRAFFIC_CP && group != GROUP_ETP))
        return;
    if (group == GROUP_ETP && layout->etp == layout->tp) {
        work->comm.group = GROUP_TP;
        return;
    }
    notes_add(
        exporter->notes,
        "the format has no %s group, so what those collectives expose on %s is written as compute",
        group_name(group), exporter->comm->cluster->name);
    CommCall call = {work->comm, comm_group_shape(exporter->comm, layout, group, 0)};
    CommCost cost = comm_cost(exporter->comm, &call, NULL);
    int64_t time_ns =
        operators_whole_ns(cost.latency_ns + cost.transfer_ns + (double)row->delay_ns);
    if (work->start == START_EARLY && exporter->step->overlap != 0) {
        /* Going backward, two collectives share the cover of the input gradient's compute. */
        int64_t cover_ns =
            phase == PHASE_FORWARD ? work->compute_ns : row->work[PHASE_INPUT_GRAD].compute_ns / 2;
        time_ns = MAX(time_ns - cover_ns, 0);
    }
    *work = (Work){work->compute_ns + time_ns};
}

/* False, with a note, for a row that copies to or from the host, or joins replicas. */
static bool fits_format(const Exporter *exporter, const Row *row)
{
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        Group group = row->work[phase].comm.group;
        if (group_traffic(group) == TRAFFIC_HOST) {
            notes_add(exporter->notes,
                      "the format has no link to the host, so the time of --offload is left out");
            return false;
        }
        if (group == GROUP_REPLICAS || group == GROUP_REPLICAS_EP) {
            notes_add(exporter->notes,
                      "the format has no shard groups, so the file shards over all of DP");
            return false;
        }
    }
    return true;
}

static void append_block_row(const Exporter *exporter, Rows *rows, Row row)
{
    if (!fits_format(exporter, &row))
        return;
    for (Phase phase = PHASE_COUNT; phase-- > 0;)
        fold_into_compute(exporter, &row, phase);
    if (row.work[PHASE_FORWARD].held_sms > 0)
        notes_add(exporter->notes, "the format cannot say that DeepEP or HybridEP sends a token to "
                                   "each rank or node once, so the file's all-to-alls differ");
    /* The weight-gradient column is DP's, so the second gather of a layer's input gets a row. */
    Row gather = {"input_gather", .work[PHASE_INPUT_GRAD].comm = row.work[PHASE_WEIGHT_GRAD].comm,
                  .delay_ns = row.delay_ns};
    row.work[PHASE_WEIGHT_GRAD].comm = (Collective){0};
    append_row(rows, &row);
    if (gather.work[PHASE_INPUT_GRAD].comm.kind == COLLECTIVE_NONE)
        return;
    /* These names keep it on the stage of its row. */
    gather.name = g_str_equal(row.name, "final_column") ? row.name : gather.name;
    append_row(rows, &gather);
    if (step_overlaps(exporter->step, OVERLAP_WG))
        notes_add(exporter->notes,
                  "the format cannot run a gather beside compute, so the input_gather rows block");
}

/* Under ZeRO-2 and 3 a block's own traffic comes with it, in every micro-batch. */
static void append_sharded_traffic(const Exporter *exporter, Rows *rows, const Stretch *stretch,
                                   const char *name)
{
    const Training *training = exporter->training;
    int gathers = training_shards_weights(training) + (training->recipe.zero == 3);
    for (WeightSet set = 0; training->recipe.zero >= 2 && set < WEIGHTS_COUNT; set++) {
        for (int i = 0; i < gathers + training_reduces_every_pass(training); i++) {
            Collective traffic = weights_collective(training, &stretch->weights[set], set,
                                                    i < gathers ? FLOW_GATHER : FLOW_REDUCE);
            if (traffic.bytes > 0)
                append_row(rows, &(Row){name, .work[PHASE_WEIGHT_GRAD].comm = traffic});
        }
        notes_add(exporter->notes, "the format has sharded weights' traffic only going backward, "
                                   "so it overlaps differently");
    }
}

/* The format tells the stage of a row by its name. */
typedef enum { PLACE_FIRST_STAGE, PLACE_EVERY_STAGE, PLACE_LAST_STAGE } RowsPlace;

static void append_stretch(const Exporter *exporter, const Stretch *stretch, RowsPlace place,
                           Rows *rows)
{
    static const char *const traffic_rows[] = {"embedding_shards", "layer_shards", "final_column"};
    const Block *block = stretch->block;
    bool keeps_names =
        place == PLACE_EVERY_STAGE || block->piece == PIECE_EMBEDDING || block->piece == PIECE_HEAD;
    for (uint32_t copy = 0; copy < stretch->copies; copy++) {
        for (uint32_t i = 0; i < block->row_count; i++) {
            Row row = block->rows[i];
            if (!keeps_names)
                row.name = place == PLACE_FIRST_STAGE ? "embedding_vision" : "final_column";
            append_block_row(exporter, rows, row);
        }
        append_sharded_traffic(exporter, rows, stretch, traffic_rows[place]);
    }
}

static void append_micro_batch(const Exporter *exporter, const Chunk *chunks, uint32_t stage,
                               Rows *rows)
{
    const Training *training = exporter->training;
    const Chunk *last = &chunks[training_positions(training) - 1];
    for (const Stretch *stretch = chunks->first; stretch < chunks->layers; stretch++)
        append_stretch(exporter, stretch, PLACE_FIRST_STAGE, rows);
    for (uint32_t i = 0; i < training->chunks; i++) {
        const Chunk *chunk = &chunks[training_position(training, stage, i)];
        for (const Stretch *stretch = chunk->layers; stretch < chunk->after_layers; stretch++)
            append_stretch(exporter, stretch, PLACE_EVERY_STAGE, rows);
    }
    for (const Stretch *stretch = last->after_layers; stretch < last->end; stretch++)
        append_stretch(exporter, stretch, PLACE_LAST_STAGE, rows);
}

static void append_once_rows(const Exporter *exporter, const Stage *stage, Span span, Rows *rows)
{
    const Training *training = exporter->training;
    for (uint32_t i = span.first; i < span_end(span); i++) {
        const Row *row = stage_row(stage, i);
        bool is_gather = row->work[PHASE_WEIGHT_GRAD].comm.kind == COLLECTIVE_ALL_GATHER;
        if (row->work[PHASE_FORWARD].comm.group != GROUP_PP && fits_format(exporter, row) &&
            !(row->syncs_weights && (is_gather ? training_shards_weights(training)
                                               : training_reduces_every_pass(training))))
            append_row(rows, row);
    }
}

static uint32_t layers_of(const Training *training, uint32_t stage)
{
    uint32_t layers = 0;
    for (uint32_t i = 0; i < training->chunks; i++)
        layers += training->split[training_position(training, stage, i)];
    return layers;
}

/* The one whose layers take longest. */
static uint32_t busiest_stage(const Training *training, const Chunk *chunks)
{
    uint32_t busiest = 0;
    double most_ns = 0;
    for (uint32_t stage = 0; stage < training->layout.pp; stage++) {
        double time_ns = 0;
        for (uint32_t i = 0; i < training->chunks; i++) {
            const Chunk *chunk = &chunks[training_position(training, stage, i)];
            for (const Stretch *stretch = chunk->layers; stretch < chunk->after_layers; stretch++)
                time_ns += stretch->copies * stretch->block->time_ns;
        }
        /* Sums of the same layers may differ in their last digits. */
        if (time_ns > most_ns * (1 + 1e-9)) {
            busiest = stage;
            most_ns = time_ns;
        }
    }
    return busiest;
}

static void write_header(FILE *out, const Exporter *exporter, uint64_t pp_bytes, uint64_t rows)
{
    const Training *training = exporter->training;
    const Layout *layout = &training->layout;
    fprintf(
        out,
        "%s model_parallel_NPU_group: %u ep: %u pp: %u vpp: %u ga: %u all_gpus: %u checkpoints: 0 "
        "checkpoint_initiates: 0 pp_comm: %" PRIu64
        " stepsim_format: %d etp: %u schedule: %s\n%" PRIu64 "\n",
        policy_names[POLICY_TRANSFORMER_FWD_IN_BCKWD], layout->tp, layout->ep, layout->pp,
        training->chunks, training->micro_batches, layout->gpus, layout->pp > 1 ? pp_bytes : 0,
        WORKLOAD_FORMAT_VERSION, layout->etp, schedule_names[exporter->step->schedule], rows);
}

static void note_pipeline(const Exporter *exporter, uint32_t stage)
{
    const Training *training = exporter->training;
    uint32_t layers = layers_of(training, stage);
    if (training->layout.pp == 1)
        return;
    notes_add(exporter->notes,
              "the format holds one stage, so every stage gets the %u layer%s and the weights of "
              "stage %u%s",
              layers, plural(layers), stage,
              layers * training->layout.pp > training->shape.layers
                  ? ", and the file has more layers than the model"
                  : "");
    if (load_mirrored_weights(training, exporter->blocks) > 0)
        notes_add(
            exporter->notes,
            "the format has no group for the tied embeddings' all-reduce, so that is left out");
}

bool export_write(FILE *out, const Training *training, const Blocks *blocks, const Comm *comm,
                  const StepOptions *step, Notes *notes, GError **error)
{
    const Exporter exporter = {training, blocks, comm, step, notes};
    g_autoptr(Workload) workload = workload_from_model(training, blocks, comm->cluster);
    g_autofree Chunk *chunks = chunks_new(training, blocks);
    uint32_t index = busiest_stage(training, chunks);
    const Stage *stage = &workload->stages[index];
    g_autoptr(GString) frame_text = g_string_new(NULL);
    g_autoptr(GString) batch_text = g_string_new(NULL);
    g_autoptr(GString) optimizer_text = g_string_new(NULL);
    Rows frame = {frame_text};
    Rows batch = {batch_text};
    Rows optimizer = {optimizer_text};
    append_once_rows(&exporter, stage, stage->frame, &frame);
    append_micro_batch(&exporter, chunks, index, &batch);
    append_once_rows(&exporter, stage, stage->optimizer, &optimizer);
    uint64_t count = frame.count + batch.count * training->micro_batches + optimizer.count;
    if (count > LIMIT_FILE_ROWS)
        return fail(error, ERROR_INPUT, "the file would have %" PRIu64 " rows; the limit is %u",
                    count, LIMIT_FILE_ROWS);
    note_pipeline(&exporter, index);
    if (training->layout.order != RANK_ORDER_PP_OUTERMOST)
        notes_add(notes,
                  "the format does not hold the order of the ranks; give `run` --rank-order %s",
                  rank_order_names[training->layout.order]);
    notes_add(notes, "the format holds neither the cluster, the overlap nor memory; give `run` the "
                     "same --cluster and --overlap");
    write_header(out, &exporter, workload->pp_bytes, count);
    fputs(frame_text->str, out);
    for (uint32_t i = 0; i < training->micro_batches && !ferror(out); i++)
        fputs(batch_text->str, out);
    fputs(optimizer_text->str, out);
    return true;
}
