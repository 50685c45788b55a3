/* The results of AICB on real GPUs: rank 0's time for each operation, run alone. */
#include <string.h>

#include "measure/readers/cells.h"
#include "measure/readers/reader.h"

/* The first ends the set-up, and the second the warm-up. */
enum { WARM_UP_EPOCHS = 2 };

typedef enum { TYPE, GROUP, RANKS, BYTES, TIME, STAGE, COLUMN_COUNT } Column;

static const char *const column_names[COLUMN_COUNT] = {
    "comm_type", "comm_group", "comm_group_size", "msg_size", "_elapsed_time", "stage"};

typedef struct {
    CollectiveKind kind;
    const char *group;
    uint32_t ranks;
    uint64_t bytes;
    double time_us;
    uint32_t epoch;
} Operation;

typedef struct {
    char separator; /* 0 before the header */
    int columns[COLUMN_COUNT];
    guint whole_count; /* of cells: one after the time shows that the time is not cut short */
    GArray *operations;
    GArray *epochs_us;
    GHashTable *group_ranks; /* the size of each group, which only some of its rows give */
} Results;

static void start(void *state)
{
    Results *results = state;
    results->operations = g_array_new(FALSE, FALSE, sizeof(Operation));
    results->epochs_us = figures_new();
    results->group_ranks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void clear(void *state)
{
    Results *results = state;
    g_array_unref(results->operations);
    g_array_unref(results->epochs_us);
    g_hash_table_unref(results->group_ranks);
}

static bool take_header(Results *results, const char *line)
{
    if (!strstr(line, "elapsed") && !strstr(line, "ELAPSED") && !strstr(line, "Elapsed"))
        return false;
    g_auto(Cells) cells = cells_split(line, cells_separator(line));
    if (cells_find(&cells, column_names[TYPE]) < 0 || cells_find(&cells, column_names[TIME]) < 0)
        return false;
    results->separator = cells.separator;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        results->columns[i] = cells_find(&cells, column_names[i]);
    results->whole_count = MIN((guint)results->columns[TIME] + 2, cells.count);
    return true;
}

/* "tp" of "CommGroup.tp_group". */
static const char *group_named(const Reading *reading, const char *cell)
{
    const char *point = strrchr(cell, '.');
    g_autofree char *name = g_ascii_strdown(point ? point + 1 : cell, -1);
    if (g_str_has_suffix(name, "_group"))
        name[strlen(name) - strlen("_group")] = '\0';
    return measurements_keep(reading->measurements, name);
}

static LineKind take_row(const Reading *reading, Results *results, const Cells *cells)
{
    const int *at = results->columns;
    const char *type = cells_text(cells, at[TYPE]);
    double time_ms = 0;
    double bytes = 0;
    double ranks = 0;
    if (g_ascii_strncasecmp(type, "CommType.", strlen("CommType.")) != 0)
        return LINE_OTHER;
    if (cells->count < results->whole_count)
        return LINE_DAMAGED;
    if (!cells_figure(cells, at[TIME], &time_ms) || !log_is_time_us(time_ms * US_PER_MS))
        return LINE_KNOWN;
    if (g_str_has_suffix(type, "epoch_end")) {
        g_array_append_vals(results->epochs_us, &(double){time_ms * US_PER_MS}, 1);
        return LINE_TAKEN;
    }
    Operation operation = {call_kind_named(type), .time_us = time_ms * US_PER_MS,
                           .epoch = results->epochs_us->len};
    if (operation.kind == COLLECTIVE_NONE || g_str_equal(cells_text(cells, at[STAGE]), "warmup"))
        return LINE_KNOWN;
    if (!cells_figure(cells, at[BYTES], &bytes) || bytes > (double)LIMIT_MESSAGE_BYTES)
        return LINE_DAMAGED;
    if (results->operations->len == LIMIT_CALLS)
        return LINE_OTHER;
    operation.bytes = (uint64_t)bytes;
    operation.group = group_named(reading, cells_text(cells, at[GROUP]));
    if (cells_figure(cells, at[RANKS], &ranks) && ranks >= 1 && ranks <= LIMIT_GPUS) {
        operation.ranks = (uint32_t)ranks;
        g_hash_table_insert(results->group_ranks, g_strdup(operation.group),
                            GUINT_TO_POINTER(operation.ranks));
    }
    g_array_append_val(results->operations, operation);
    return LINE_TAKEN;
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Results *results = state;
    if (take_header(results, line))
        return LINE_KNOWN;
    if (!results->separator)
        return LINE_OTHER;
    g_auto(Cells) cells = cells_split(line, results->separator);
    return take_row(reading, results, &cells);
}

static uint32_t ranks_of(const Results *results, const char *group)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(results->group_ranks, group));
}

/* As Megatron places ranks. 0 where the file does not show it. */
static uint32_t stride_of(const Results *results, const char *group)
{
    uint64_t tp = MAX(ranks_of(results, "tp"), 1);
    if (g_str_equal(group, "tp") || g_str_equal(group, "all"))
        return 1;
    if (g_str_equal(group, "dp") || g_str_equal(group, "ep"))
        return (uint32_t)tp;
    return g_str_equal(group, "pp") ? (uint32_t)MIN(tp * ranks_of(results, "dp"), LIMIT_GPUS) : 0;
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    const Results *results = state;
    const GArray *epochs = results->epochs_us;
    bool is_warm = epochs->len > WARM_UP_EPOCHS;
    if (!is_warm && epochs->len > 0)
        notes_add(reading->notes, "%s has no iteration after warm-up, so its times include that",
                  reading->place.source);
    for (guint i = 0; i < results->operations->len; i++) {
        const Operation *operation = &g_array_index(results->operations, Operation, i);
        if (is_warm && operation->epoch < WARM_UP_EPOCHS)
            continue;
        CallRecord call = {operation->kind,
                           operation->bytes,
                           .rank = 0,
                           .sequence = i,
                           .is_local = true,
                           .has_whole_size = true,
                           .time_us = operation->time_us};
        call.ranks = operation->ranks ? operation->ranks : ranks_of(results, operation->group);
        call.ranks = call.kind == COLLECTIVE_SENDRECV ? 2 : call.ranks;
        call.stride = stride_of(results, operation->group);
        g_strlcpy(call.group, operation->group, sizeof call.group);
        reading_add_call(reading, &call);
    }
    if (is_warm) {
        StepLog *log = step_log_new(reading->place.source);
        log->is_indirect = true;
        g_array_append_vals(log->steps_us, &g_array_index(epochs, double, WARM_UP_EPOCHS),
                            epochs->len - WARM_UP_EPOCHS);
        g_ptr_array_add(reading->measurements->steps, log);
    }
    return true;
}

const Reader aicb_reader = {
    .format = "aicb",
    .subject = SUBJECT_COLLECTIVES,
    .state_size = sizeof(Results),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
    .no_records = "this is a plan of AICB's, with no times; expected the result of running aicb.py "
                  "on GPUs, results/comm_logs/NAME_log.csv",
};
