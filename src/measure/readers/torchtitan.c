/* torchtitan's log: a line from each rank every few steps, and some lines on the job before. */
#include <string.h>

#include "base/embedded.h"
#include "base/units.h"
#include "measure/readers/reader.h"

enum { WORD_BYTES = 32, MOST_STEPS = 10000000 };

typedef struct {
    uint64_t step;
    double time_s; /* 0 where the line has no time */
} Report;

typedef struct {
    StepLog *log;
    GHashTable *reports; /* the last of each rank */
    uint64_t last_step;  /* that was measured, on any rank */
} Titan;

static void start(void *state)
{
    ((Titan *)state)->reports = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void clear(void *state)
{
    Titan *titan = state;
    g_clear_pointer(&titan->log, step_log_free);
    g_hash_table_unref(titan->reports);
}

static StepLog *log_of(Titan *titan, const Reading *reading)
{
    if (!titan->log) {
        titan->log = step_log_new(reading->place.source);
        ini_set(titan->log->job->values, "stack", "torch-eager", 1);
        ini_set(titan->log->job->values, "zero", "3", 1);
    }
    return titan->log;
}

/* Of the first "2025-10-15 10:37:07,957" in the line; 0 for none. */
static double time_in(const char *line)
{
    static const char pattern[] = "0000-00-00 00:00:00,000";
    for (; *line; line++) {
        int parts[7] = {0};
        size_t at = 0;
        for (size_t part = 0; pattern[at] && line[at]; at++) {
            if ((pattern[at] == '0') != g_ascii_isdigit(line[at]))
                break;
            if (pattern[at] == '0')
                parts[part] = 10 * parts[part] + line[at] - '0';
            else
                part++;
        }
        if (pattern[at] ||
            !g_date_valid_dmy((GDateDay)parts[2], (GDateMonth)parts[1], (GDateYear)parts[0]))
            continue;
        GDate date = {0};
        g_date_set_dmy(&date, (GDateDay)parts[2], (GDateMonth)parts[1], (GDateYear)parts[0]);
        return g_date_get_julian(&date) * S_PER_DAY + parts[3] * 3600 + parts[4] * 60 + parts[5] +
               parts[6] / 1e3;
    }
    return 0;
}

/* 5,615, which something must follow, or it may be cut short. */
static bool read_rate(const char *text, double *tokens_per_s)
{
    *tokens_per_s = 0;
    for (int digits = 0; text && digits < 12 && (g_ascii_isdigit(*text) || *text == ','); text++) {
        if (*text != ',')
            *tokens_per_s = 10 * *tokens_per_s + (*text - '0');
        digits++;
    }
    return text && *text == ' ' && *tokens_per_s > 0;
}

static LineKind take_report(Titan *titan, const Reading *reading, const char *line)
{
    Report report = {.time_s = time_in(line)};
    double memory_gib = 0;
    double tokens_per_s = 0;
    uint64_t rank = 0;
    const char *next = log_whole(log_after(line, "step:"), UINT32_MAX, &report.step);
    next = log_real(log_after(next, "memory:"), &memory_gib);
    if (!read_rate(log_after(next, strstr(line, " wps:") ? " wps:" : " tps:"), &tokens_per_s))
        return LINE_DAMAGED;
    log_whole(log_after(line, "[rank"), LIMIT_GPUS, &rank);
    StepLog *log = log_of(titan, reading);
    log->memory_bytes = MAX(log->memory_bytes, MIN(memory_gib, 1e6) * BYTES_PER_GIB);
    const Report *before = g_hash_table_lookup(titan->reports, GUINT_TO_POINTER(rank));
    if (before && before->step == report.step)
        return LINE_TAKEN;
    /* A step that goes back is a restart, whose first report is warm-up again. */
    if (before && before->step > report.step)
        titan->last_step = MIN(titan->last_step, report.step);
    if (before && before->step < report.step && report.step > titan->last_step &&
        log->tokens_per_s->len < MOST_STEPS) {
        titan->last_step = report.step;
        g_array_append_val(log->tokens_per_s, tokens_per_s);
        double step_us =
            (report.time_s - before->time_s) * US_PER_S / (double)(report.step - before->step);
        if (before->time_s > 0 && log_is_time_us(step_us))
            g_array_append_val(log->steps_us, step_us);
    }
    g_hash_table_insert(titan->reports, GUINT_TO_POINTER(rank), g_memdup2(&report, sizeof report));
    return LINE_TAKEN;
}

/* "device mesh with ['dp_shard', 'cp'], [2, 2]" */
static bool take_mesh(StepLog *log, const char *names, uint64_t line)
{
    const char *sizes = log_after(names, "], [");
    uint64_t gpus = 1;
    uint64_t size = 0;
    char name[WORD_BYTES];
    while (gpus <= LIMIT_GPUS && (names = log_word(log_after(names, "'"), name, sizeof name)) &&
           (sizes = log_whole(sizes, LIMIT_GPUS, &size))) {
        if (g_strv_contains((const char *const[]){"tp", "cp", "pp", NULL}, name))
            step_log_set_count(log, name, size, line);
        gpus *= size;
        if (*sizes == ']') {
            step_log_set_count(log, "gpus", gpus, line);
            return true;
        }
        names += *names != '\0';
        sizes += strspn(sizes, ", ");
    }
    return false;
}

/* "Building llama3 8B with" names the preset llama3-8b. */
static bool take_model(StepLog *log, const char *text, uint64_t line)
{
    const char *end = text ? strstr(text, " with ") : NULL;
    g_autofree char *words = end ? g_ascii_strdown(text, end - text) : NULL;
    if (!words || !embedded_find_preset("models", g_strdelimit(words, " ", '-')))
        return false;
    ini_set(log->job->values, "model", words, line);
    return true;
}

static bool take_setting(StepLog *log, const char *text, uint64_t line)
{
    static const char *const counts[][2] = {{"local batch size", "micro-batch"},
                                            {"global batch size", "global-batch"},
                                            {"sequence length", "seq"}};
    static const char *const phrases[][3] = {
        {"Applied full activation checkpointing", "recompute", "full"},
        {"Applied selective activation checkpointing", "recompute", "selective"},
        {"with torch.compile", "stack", "torch-compile"},
        {"Applied DDP", "zero", "0"},
    };
    bool is_taken = false;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        uint64_t count = 0;
        const char *rest = log_whole(log_after(text, counts[i][0]), UINT32_MAX, &count);
        /* A pipeline cuts the local batch up. */
        if (rest && *rest == ',' && !(i == 0 && ini_find(log->job->values, "pp"))) {
            step_log_set_count(log, counts[i][1], count, line);
            is_taken = true;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(phrases); i++) {
        if (strstr(text, phrases[i][0])) {
            ini_set(log->job->values, phrases[i][1], phrases[i][2], line);
            is_taken = true;
        }
    }
    return is_taken || take_mesh(log, log_after(text, "device mesh with ["), line) ||
           take_model(log, log_after(text, "Building "), line);
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    const char *step = strstr(line, "step:");
    if (step && strstr(step, " loss:") && (strstr(line, "[titan]") || strstr(step, " memory:")))
        return take_report(state, reading, line);
    if (!strstr(line, "[titan]"))
        return LINE_OTHER;
    return take_setting(log_of(state, reading), line, reading->place.line) ? LINE_KNOWN
                                                                           : LINE_OTHER;
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    g_ptr_array_add(reading->measurements->steps, g_steal_pointer(&((Titan *)state)->log));
    return true;
}

const Reader torchtitan_reader = {
    .format = "torchtitan",
    .subject = SUBJECT_STEP,
    .state_size = sizeof(Titan),
    .start = start,
    .take = take,
    .finish = finish,
    .clear = clear,
    .no_records = "the log reports no step; expected two lines of one rank with step, loss, memory "
                  "and tps",
};
