#include "measure/data/run_columns.h"

#include <string.h>

#include "base/names.h"
#include "base/units.h"

const char *const run_columns[] = {"gpus",
                                   "global_batch",
                                   "seq_len",
                                   "seq",
                                   "step_time_s",
                                   "model",
                                   "hf_config",
                                   "layers",
                                   "hidden",
                                   "tp",
                                   "global batch size",
                                   "sequence length",
                                   "gbs",
                                   NULL};

typedef struct {
    const char *name;
    double scale;
} Unit;

static const Unit times[] = {{"s", 1},
                             {"sec", 1},
                             {"secs", 1},
                             {"seconds", 1},
                             {"ms", 1e-3},
                             {"msec", 1e-3},
                             {"milliseconds", 1e-3},
                             {"us", 1e-6},
                             {"µs", 1e-6},
                             {"μs", 1e-6},
                             {"min", 60},
                             {0}};
static const Unit sizes[] = {{"GiB", 1},
                             {"GB", BYTES_PER_GB / BYTES_PER_GIB},
                             {"MiB", BYTES_PER_MIB / BYTES_PER_GIB},
                             {"MB", 1e6 / BYTES_PER_GIB},
                             {"bytes", 1 / BYTES_PER_GIB},
                             {0}};
static const Unit tokens[] = {{"tokens", 1}, {"k", 1024}, {0}};
static const Unit sequences[] = {{"sequences", 1}, {"seqs", 1}, {"samples", 1}, {0}};
static const Unit no_units[] = {{0}};

typedef struct {
    const char *column;
    const char *twin; /* another column that says the same; may be NULL */
    const Unit *units;
    const char *headings; /* between bars */
} Meaning;

static const Meaning meanings[] = {
    {"step_time_s", NULL, times,
     "step time|time per step|time/step|iteration time|iter time|time per iteration|time/iter|"
     "elapsed time per iteration|measured step time"},
    {"peak_mem_gib", NULL, sizes, "peak mem|peak memory|max memory|peak gpu memory"},
    {"seq_len", "seq", tokens, "seq len|seq|seq length|sequence length|context length"},
    {"global_batch", NULL, sequences, "global batch|global batch size|gbs"},
    {"micro_batch", NULL, sequences, "micro batch|micro batch size|mbs"},
    {"gpus", NULL, no_units, "#gpus|num gpus|n gpus|gpu count|number of gpus|world size"},
    {"nodes", NULL, no_units, "#nodes|num nodes|n nodes|number of nodes"},
    {"tp", NULL, no_units,
     "tp size|tensor parallel|tensor parallel size|tensor model parallel size"},
    {"pp", NULL, no_units,
     "pp size|pipeline parallel|pipeline parallel size|pipeline model parallel size"},
    {"cp", NULL, no_units, "cp size|context parallel|context parallel size"},
    {"ep", NULL, no_units,
     "ep size|expert parallel|expert parallel size|expert model parallel size"},
    {"vpp", "vpp_chunks", no_units, "vp|vpp size|virtual pipeline model parallel size"},
    {"dp", NULL, no_units, "dp size|data parallel|data parallel size"},
    {"id", NULL, no_units, "run|run id|run name|name|label|experiment|#|no."},
};

static double scale_of(const Meaning *meaning, const char *unit)
{
    /* s/it and ms/step are times, too. */
    static const char *const steps[] = {"/it", "/iter", "/iteration", "/step", NULL};
    const char *per = strchr(unit, '/');
    bool is_per_step = per && meaning->units == times && names_find(steps, per) >= 0;
    g_autofree char *name = g_strndup(unit, is_per_step ? (size_t)(per - unit) : strlen(unit));
    for (const Unit *known = meaning->units; known->name; known++)
        if (names_match(known->name, name))
            return known->scale;
    return 0;
}

double run_column_scale(const char *column, const char *unit)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings) && *unit; i++)
        if (g_str_equal(meanings[i].column, column) || g_strcmp0(meanings[i].twin, column) == 0)
            return scale_of(&meanings[i], unit);
    return *unit ? 0 : 1;
}

/* The heading's unit, "" for none, or NULL where it has another meaning. */
static char *unit_in(const char *heading, const Meaning *meaning)
{
    g_auto(GStrv) list = g_strsplit(meaning->headings, "|", -1);
    const char *const *headings = (const char *const *)list;
    if (names_find(headings, heading) >= 0)
        return g_strdup("");
    if (meaning->units == times && strchr(heading, '/') && scale_of(meaning, heading) > 0)
        return g_strdup(heading);
    for (const char *at = heading; *(at += strcspn(at, "([_, ")); at++) {
        g_autofree char *name = g_strndup(heading, (size_t)(at - heading));
        g_autofree char *unit = g_strstrip(g_strdelimit(g_strdup(at + 1), "()[]", ' '));
        if ((names_find(headings, name) >= 0 || names_match(name, meaning->column)) &&
            scale_of(meaning, unit) > 0)
            return g_steal_pointer(&unit);
    }
    return NULL;
}

static bool has_bare_number(const Table *table, int column)
{
    for (guint row = 0; row < table_row_count(table); row++) {
        g_autofree char *unit = NULL;
        g_autofree char *number = table_quantity(table, row, column, &unit);
        if (number_is_numeric(number) && *unit == '\0')
            return true;
    }
    return false;
}

static bool has_column(const Table *table, const Meaning *meaning)
{
    return table_column(table, meaning->column) != NO_COLUMN ||
           (meaning->twin && table_column(table, meaning->twin) != NO_COLUMN);
}

void run_columns_rename(Table *table, Notes *notes)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        const Meaning *meaning = &meanings[i];
        for (int column = 0; table_columns(table)[column] && !has_column(table, meaning);
             column++) {
            const char *heading = table_columns(table)[column];
            g_autofree char *unit = unit_in(heading, meaning);
            if (unit && *unit == '\0' && (meaning->units == times || meaning->units == sizes) &&
                has_bare_number(table, column))
                notes_add(notes, "the column '%s' names no unit, and is taken as %s", heading,
                          meaning->units == times ? "seconds" : "GiB");
            if (unit)
                table_rename(table, column, meaning->column, unit);
        }
    }
}
