#include "workload/from_file.h"

#include "base/order.h"
#include "workload/layers.h"

typedef enum { SECTION_FRAME, SECTION_LOSS, SECTION_OPTIMIZER, SECTION_MICRO_BATCH } Section;

/* A row of the file, ready to be copied to the stages that run it. */
typedef struct {
    Row row;
    Role role;
    Section section;
    uint32_t part;   /* of its micro-batch */
    uint32_t offset; /* in its micro-batch */
    uint32_t line;   /* the index of the first item that it shares a line with */
} Item;

typedef struct {
    const WorkloadFile *file;
    const Folding *folding;
    const FilePlan *plan;
    GArray *items;       /* of Item, in the file's order */
    GPtrArray *variants; /* for each, a GPtrArray of its micro-batch's items, as they run */
} Builder;

static Section section_of_once_row(Role role)
{
    if (role_is_on_last_stage(role))
        return SECTION_LOSS;
    return role == ROLE_OPTIMIZER ? SECTION_OPTIMIZER : SECTION_FRAME;
}

static Item *add_item(Builder *builder, uint32_t index, bool runs_once)
{
    const FileRow *source = workload_file_row(builder->file, index);
    Item item = {
        .row = translate_row(builder->file, builder->plan, index),
        .role = source->role,
        .section = runs_once ? section_of_once_row(source->role) : SECTION_MICRO_BATCH,
        .line = builder->items->len,
    };
    item.row.replay.count = runs_once ? 0 : source->replayed_rows;
    item.row.syncs_weights = runs_once && source->role == ROLE_WEIGHT_SYNC;
    g_array_append_val(builder->items, item);
    return &g_array_index(builder->items, Item, item.line);
}

static guint hash_line(const void *data)
{
    const Item *item = data;
    return g_str_hash(item->row.name) * 31 + item->offset * 7919 +
           g_int64_hash(&item->row.work[PHASE_FORWARD].comm.bytes) +
           g_int64_hash(&item->row.work[PHASE_INPUT_GRAD].comm.bytes) * 3 +
           g_int64_hash(&item->row.work[PHASE_WEIGHT_GRAD].comm.bytes) * 5;
}

/* Rows of different micro-batches are one line of the results if only their times differ. */
static gboolean share_line(const void *a_data, const void *b_data)
{
    const Item *a = a_data;
    const Item *b = b_data;
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        if (!collective_equal(a->row.work[phase].comm, b->row.work[phase].comm))
            return FALSE;
    return a->offset == b->offset && a->row.name == b->row.name;
}

static int compare_parts(const void *a, const void *b)
{
    uint32_t first = (*(const Item *const *)a)->part;
    uint32_t second = (*(const Item *const *)b)->part;
    return ORDER(first, second);
}

static void add_variant(Builder *builder, Span rows, GHashTable *lines)
{
    /* An inference file holds the whole model, so its parts are the stages. */
    const FilePlan *plan = builder->plan;
    g_autofree RowPlace *places =
        layers_cut(builder->file, rows, plan->is_forward_only ? plan->layout.pp : plan->chunks);
    GPtrArray *items = g_ptr_array_sized_new(rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        Role role = workload_file_row(builder->file, rows.first + i)->role;
        bool runs_once = builder->folding->micro_batches == 1 &&
                         (role == ROLE_WEIGHT_SYNC || role == ROLE_OPTIMIZER);
        Item *item = add_item(builder, rows.first + i, runs_once);
        item->part = places[i].part;
        item->offset = i;
        for (WeightSet set = 0; set < WEIGHTS_COUNT; set++)
            item->row.bucket[FLOW_GATHER][set] = item->row.bucket[FLOW_REDUCE][set] =
                places[i].bucket;
        const Item *same = g_hash_table_lookup(lines, item);
        if (same)
            item->line = same->line;
        else
            g_hash_table_add(lines, item);
        if (!runs_once)
            g_ptr_array_add(items, item);
    }
    /* Stable, so it only moves rows such as embedding_norm, which come last but run first. */
    g_ptr_array_sort(items, compare_parts);
    g_ptr_array_add(builder->variants, items);
}

static void add_items(Builder *builder)
{
    const Folding *folding = builder->folding;
    /* It and the variants point into the items, which were given their full size and so never move.
     */
    g_autoptr(GHashTable) lines = g_hash_table_new(hash_line, share_line);
    for (uint32_t i = 0; i < folding->body.first; i++)
        add_item(builder, i, true);
    for (guint i = 0; i < folding->variants->len; i++)
        add_variant(builder, g_array_index(folding->variants, Span, i), lines);
    for (uint32_t i = span_end(folding->body); i < builder->file->order->len; i++)
        add_item(builder, i, true);
}

static bool runs_on(const Builder *builder, const Item *item, uint32_t stage)
{
    if (role_is_on_first_stage(item->role))
        return stage == 0;
    if (role_is_on_last_stage(item->role))
        return stage == (builder->plan->is_folded ? 0 : builder->plan->layout.pp - 1);
    return !builder->plan->is_forward_only || item->section != SECTION_MICRO_BATCH ||
           item->part == stage;
}

/* A stage that is being filled. */
typedef struct {
    const Builder *builder;
    uint32_t index;
    Stage *stage;
    uint32_t *line_of_item;
    uint32_t filled_rows;
} Filling;

/* Returns the count of the stage's rows. */
static uint32_t number_lines(Filling *filling)
{
    const GArray *items = filling->builder->items;
    uint32_t row_count = 0;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (!runs_on(filling->builder, item, filling->index))
            continue;
        row_count++;
        if (item->line == i)
            filling->line_of_item[i] = filling->stage->line_count++;
    }
    return row_count;
}

/* A replay cannot reach back past `earliest_row`. */
static void copy_item(Filling *filling, const Item *item, uint32_t earliest_row)
{
    uint32_t index = filling->filled_rows++;
    Row *row = &g_array_index(filling->stage->rows, Row, index);
    *row = item->row;
    row->line = filling->line_of_item[item->line];
    row->replay.count = MIN(row->replay.count, index - earliest_row);
    row->replay.first = index - row->replay.count;
}

static Span copy_section(Filling *filling, Section section)
{
    const GArray *items = filling->builder->items;
    uint32_t first = filling->filled_rows;
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (item->section == section && runs_on(filling->builder, item, filling->index))
            copy_item(filling, item, first);
    }
    return (Span){first, filling->filled_rows - first};
}

static void copy_variant(Filling *filling, const GPtrArray *items)
{
    const Builder *builder = filling->builder;
    uint32_t earliest_row = filling->filled_rows;
    guint next = 0;
    for (uint32_t chunk = 0; chunk < builder->plan->chunks; chunk++) {
        uint32_t part = builder->plan->is_forward_only ? filling->index : chunk;
        uint32_t first = filling->filled_rows;
        for (; next < items->len; next++) {
            const Item *item = items->pdata[next];
            if (!runs_on(builder, item, filling->index))
                continue;
            if (item->part != part)
                break;
            copy_item(filling, item, earliest_row);
        }
        g_array_append_vals(filling->stage->chunks, &(Span){first, filling->filled_rows - first},
                            1);
    }
}

static void fill_stage(Filling *filling)
{
    const GPtrArray *variants = filling->builder->variants;
    g_array_set_size(filling->stage->rows, number_lines(filling));
    filling->stage->frame = copy_section(filling, SECTION_FRAME);
    for (guint i = 0; i < variants->len; i++)
        copy_variant(filling, variants->pdata[i]);
    filling->stage->loss = copy_section(filling, SECTION_LOSS);
    filling->stage->optimizer = copy_section(filling, SECTION_OPTIMIZER);
    g_assert(filling->filled_rows == filling->stage->rows->len);
}

Workload *workload_from_file(const WorkloadFile *file, const Folding *folding, const FilePlan *plan,
                             GError **error)
{
    uint64_t rows = MAX(folding->held_rows, (uint64_t)folding->variants->len * plan->chunks);
    if (rows * plan->layout.pp > LIMIT_HELD_ROWS) {
        g_set_error(error, STEPSIM_ERROR, ERROR_INPUT,
                    "%" G_GUINT64_FORMAT " rows that do not repeat, on %u stage%s, are too many; "
                    "the limit is %u over all stages",
                    rows, plan->layout.pp, plural(plan->layout.pp), LIMIT_HELD_ROWS);
        return NULL;
    }
    g_autoptr(GArray) items = g_array_sized_new(FALSE, FALSE, sizeof(Item), folding->held_rows);
    g_autoptr(GPtrArray) variants =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    Builder builder = {file, folding, plan, items, variants};
    add_items(&builder);

    Workload *workload = workload_new(&plan->layout, plan->chunks, folding->micro_batches);
    workload->variant_count = variants->len;
    workload->variant_of = &g_array_index(folding->variant_of, uint32_t, 0);
    workload->is_folded = plan->is_folded;
    workload->pp_bytes = plan->pp_bytes;
    workload->is_forward_only = plan->is_forward_only;
    g_autofree uint32_t *line_of_item = g_new0(uint32_t, items->len);
    for (uint32_t i = 0; i < plan->layout.pp; i++)
        fill_stage(&(Filling){&builder, i, &workload->stages[i], line_of_item});
    return workload;
}
