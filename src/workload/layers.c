#include "workload/layers.h"

static bool is_layer_row(const FileRow *row)
{
    return !role_is_on_first_stage(row->role) && !role_is_on_last_stage(row->role);
}

/* A layer starts where the first layer row's name recurs. `first_name` starts as NULL. */
static bool starts_layer(const FileRow *row, const char **first_name)
{
    if (!*first_name)
        *first_name = row->name;
    return row->name == *first_name || names_share_stem(row->name, *first_name);
}

LayerCount layers_count(const WorkloadFile *file, Span micro_batch)
{
    LayerCount count = {0};
    const char *first_name = NULL;
    for (uint32_t i = micro_batch.first; i < span_end(micro_batch); i++) {
        const FileRow *row = workload_file_row(file, i);
        count.rows += is_layer_row(row);
        count.layers += is_layer_row(row) && starts_layer(row, &first_name);
    }
    /* A name that never recurs shows a single layer only where it is the generator's. */
    if (count.layers == 1 && count.rows > 1 && !name_starts_with(first_name, "attention"))
        count.layers = 0;
    return count;
}

/* Never 0, so that rows with no times are still spread evenly. */
static double weight_of(const FileRow *row)
{
    double compute_ns = 1;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        compute_ns += (double)row->work[phase].compute_ns;
    return is_layer_row(row) ? compute_ns : 0;
}

static void cut_by_compute(const WorkloadFile *file, Span micro_batch, uint32_t layer_rows,
                           uint32_t parts, RowPlace *places)
{
    double total = 0;
    for (uint32_t i = 0; i < micro_batch.count; i++)
        total += weight_of(workload_file_row(file, micro_batch.first + i));
    double done = 0;
    uint32_t part = 0;
    for (uint32_t i = 0; i < micro_batch.count; i++) {
        double weight = weight_of(workload_file_row(file, micro_batch.first + i));
        if (weight <= 0)
            continue;
        bool is_past_cut = done + weight / 2 > total * (part + 1) / parts;
        bool must_move_on = layer_rows-- < parts - part;
        if (done > 0 && part + 1 < parts && (is_past_cut || must_move_on))
            part++;
        places[i].part = part;
        done += weight;
    }
}

static void cut_by_layers(uint32_t row_count, uint32_t layers, uint32_t parts, RowPlace *places)
{
    uint32_t part = 0;
    uint32_t room = workload_even_share(layers, parts, 0);
    for (uint32_t i = 0; i < row_count; i++) {
        if (places[i].bucket > 0 && room-- == 0)
            room = workload_even_share(layers, parts, ++part) - 1;
        places[i].part = part;
    }
}

RowPlace *layers_cut(const WorkloadFile *file, Span micro_batch, uint32_t parts)
{
    RowPlace *places = g_new0(RowPlace, MAX(micro_batch.count, 1));
    LayerCount count = layers_count(file, micro_batch);
    const char *first_name = NULL;
    for (uint32_t i = 0; i < micro_batch.count; i++) {
        const FileRow *row = workload_file_row(file, micro_batch.first + i);
        if (count.layers == 0)
            places[i].bucket = (float)weight_of(row);
        else if (is_layer_row(row) && starts_layer(row, &first_name))
            places[i].bucket = 1;
    }
    if (count.layers >= parts)
        cut_by_layers(micro_batch.count, count.layers, parts, places);
    else
        cut_by_compute(file, micro_batch, count.rows, parts, places);
    for (uint32_t i = 0; i < micro_batch.count; i++) {
        Role role = workload_file_row(file, micro_batch.first + i)->role;
        if (role_is_on_first_stage(role))
            places[i].part = 0;
        else if (role_is_on_last_stage(role))
            places[i].part = parts - 1;
    }
    return places;
}
