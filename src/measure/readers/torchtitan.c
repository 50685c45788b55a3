/* torchtitan's log: a line from each rank every few steps, and some lines on the job before. */
#include <string.h>

#include "base/units.h"
#include "launch/syntax/json_settings.h"
#include "measure/readers/reader.h"
#include "measure/readers/torchtitan_job.h"
#include "measure/readers/torchtitan_lines.h"

enum { MOST_STEPS = 10000000, MOST_RUNS = 1000 };

/* How far a rank has come in the run at hand. It is known once it is ready to train. */
typedef struct {
    bool has_reported;
    uint64_t step;
    double time_s; /* from which its next steps count; 0 where the line has no time */
} Rank;

/* The JSON that a rank is printing, a line at a time. */
typedef struct {
    GString *text; /* NULL outside it */
    uint64_t rank;
    size_t prefix_bytes;
    Place start;
} Dump;

typedef struct {
    GPtrArray *logs; /* of the runs that have ended */
    /* Of the run at hand: */
    StepLog *log;
    Settings *shown;
    Settings *config;   /* may be NULL */
    GHashTable *ranks;  /* of Rank * */
    uint64_t last_step; /* that was measured, on any rank */
    Dump dump;
} Titan;

static void free_log(void *log)
{
    step_log_free(log);
}

static void start(void *state)
{
    Titan *titan = state;
    titan->logs = g_ptr_array_new_with_free_func(free_log);
    titan->ranks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static void forget_job(Titan *titan)
{
    g_clear_pointer(&titan->shown, settings_free);
    g_clear_pointer(&titan->config, settings_free);
}

static void clear(void *state)
{
    Titan *titan = state;
    forget_job(titan);
    g_clear_pointer(&titan->log, step_log_free);
    g_ptr_array_unref(titan->logs);
    g_hash_table_unref(titan->ranks);
    if (titan->dump.text)
        g_string_free(titan->dump.text, TRUE);
}

static void begin_run(Titan *titan, const Reading *reading)
{
    titan->log = titan->log ? titan->log : step_log_new(reading->place.source);
    titan->shown = titan->shown ? titan->shown : settings_new(reading->place.source, SYNTAX_LOG);
}

static void end_run(Titan *titan, const Reading *reading)
{
    const Setting *gpu = settings_find(titan->shown, LOGGED_GPU);
    if (gpu && !reading->measurements->gpu)
        reading->measurements->gpu = g_strdup(gpu->text);
    if (titan->logs->len < MOST_RUNS) {
        titan_job_state(titan->shown, titan->config, reading->notes, titan->log);
        g_ptr_array_add(titan->logs, g_steal_pointer(&titan->log));
    } else {
        notes_add(reading->notes, "%s: only its first %d runs are used", reading->place.source,
                  MOST_RUNS);
    }
    g_clear_pointer(&titan->log, step_log_free);
    g_hash_table_remove_all(titan->ranks);
    titan->last_step = 0;
}

/* By torchrun's tag, or else by srun's. */
static uint64_t rank_in(const char *line)
{
    uint64_t rank = 0;
    if (log_whole(log_after(line, "[rank"), LIMIT_GPUS, &rank))
        return rank;
    const char *rest = log_whole(line + strspn(line, " "), LIMIT_GPUS, &rank);
    return rest && g_str_has_prefix(rest, ": ") ? rank : 0;
}

static Rank *find_rank(const Titan *titan, const char *line)
{
    return g_hash_table_lookup(titan->ranks, GUINT_TO_POINTER(rank_in(line)));
}

static Rank *add_rank(Titan *titan, const char *line)
{
    Rank *rank = find_rank(titan, line);
    if (!rank)
        g_hash_table_insert(titan->ranks, GUINT_TO_POINTER(rank_in(line)), rank = g_new0(Rank, 1));
    return rank;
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
    Rank now = {true, .time_s = time_in(line)};
    double memory_gib = 0;
    double tokens_per_s = 0;
    const char *next = log_whole(log_after(line, "step:"), UINT32_MAX, &now.step);
    next = log_real(log_after(next, "memory:"), &memory_gib);
    if (!read_rate(log_after(next, strstr(line, " wps:") ? " wps:" : " tps:"), &tokens_per_s))
        return LINE_DAMAGED;
    const Rank *last = find_rank(titan, line);
    bool goes_back = last && last->step > now.step;
    /* Ranks without tags may be behind each other. Otherwise the same job has started again. */
    bool is_stale = goes_back && now.time_s > 0 && now.time_s <= last->time_s && now.step > 1;
    if (goes_back && !is_stale)
        end_run(titan, reading);
    begin_run(titan, reading);
    StepLog *log = titan->log;
    log->memory_bytes = MAX(log->memory_bytes, MIN(memory_gib, 1e6) * BYTES_PER_GIB);
    Rank *before = add_rank(titan, line);
    if (is_stale || (before->has_reported && before->step == now.step))
        return LINE_TAKEN;
    if (before->has_reported && now.step > titan->last_step &&
        log->tokens_per_s->len < MOST_STEPS) {
        titan->last_step = now.step;
        g_array_append_val(log->tokens_per_s, tokens_per_s);
        double step_us =
            (now.time_s - before->time_s) * US_PER_S / (double)(now.step - before->step);
        if (before->time_s > 0 && log_is_time_us(step_us))
            g_array_append_val(log->steps_us, step_us);
    }
    *before = now;
    return LINE_TAKEN;
}

/* Its time is no part of any step. */
static LineKind take_validation(const Titan *titan, const char *line)
{
    Rank *rank = find_rank(titan, line);
    uint64_t step = 0;
    if (rank)
        rank->time_s = log_whole(log_after(line, "step:"), UINT32_MAX, &step) && step == rank->step
                           ? time_in(line)
                           : 0;
    return LINE_KNOWN;
}

static void end_dump(Titan *titan, const Reading *reading)
{
    g_autoptr(GString) text = g_steal_pointer(&titan->dump.text);
    titan->config = json_settings_read(text->str, titan->dump.start, NULL);
    if (!titan->config)
        notes_add(reading->notes,
                  "%s:%" G_GUINT64_FORMAT ": the job's JSON is damaged, and is skipped",
                  reading->place.source, titan->dump.start.line);
}

static bool continue_dump(Titan *titan, const Reading *reading, const char *line)
{
    Dump *dump = &titan->dump;
    if (!dump->text || rank_in(line) != dump->rank || strlen(line) <= dump->prefix_bytes)
        return false;
    const char *body = line + dump->prefix_bytes;
    if (*body != '}' && !g_str_has_prefix(body, "  "))
        return false;
    g_string_append_printf(dump->text, "\n%s", body);
    if (*body == '}' || dump->text->len > LIMIT_LAUNCH_BYTES)
        end_dump(titan, reading);
    return true;
}

static void start_dump(Titan *titan, const Reading *reading, const char *line, const char *json)
{
    const char *tag = strstr(line, "[titan]");
    if (titan->dump.text || titan->config || !tag)
        return;
    titan->dump = (Dump){g_string_new(json), rank_in(line), (size_t)(tag - line), reading->place};
    if (strchr(json, '}'))
        end_dump(titan, reading);
}

static LineKind take_setting(Titan *titan, const Reading *reading, const char *line)
{
    if (!strstr(line, " - INFO - ") && !strstr(line, "torchtitan.train"))
        return LINE_OTHER;
    g_autoptr(Settings) told = settings_new(reading->place.source, SYNTAX_LOG);
    const char *json = log_after(titan_line_message(line), "Running with configs:");
    TitanLine kind = json ? TITAN_LINE_OPENING : titan_line_read(line, reading->place.line, told);
    if (kind == TITAN_LINE_OTHER)
        return LINE_OTHER;
    /* A command has no rank's tag. */
    const Rank *rank = find_rank(titan, line);
    bool was_ready = titan_line_message(line) ? rank != NULL : g_hash_table_size(titan->ranks) > 0;
    if ((kind == TITAN_LINE_OPENING && was_ready) ||
        (kind != TITAN_LINE_DETAIL && rank && rank->has_reported)) {
        end_run(titan, reading);
        forget_job(titan);
    }
    begin_run(titan, reading);
    if (json)
        start_dump(titan, reading, line, json);
    if (titan->shown->all->len <= LIMIT_LAUNCH_KEYS)
        settings_put_all(titan->shown, told);
    if (kind == TITAN_LINE_READY)
        add_rank(titan, line);
    /* Other programs have the same logger, so without the tag only a mesh or a batch is proof. */
    bool is_proof =
        kind == TITAN_LINE_OPENING || kind == TITAN_LINE_READY || strstr(line, "[titan]");
    return is_proof && told->all->len > 0 ? LINE_TAKEN : LINE_KNOWN;
}

static LineKind take(const Reading *reading, void *state, const char *line)
{
    Titan *titan = state;
    const char *step = strstr(line, "step:");
    if (step && strstr(step, " loss:") && (strstr(line, "[titan]") || strstr(step, " memory:")))
        return strstr(line, "validate step:") ? take_validation(titan, line)
                                              : take_report(titan, reading, line);
    return continue_dump(titan, reading, line) ? LINE_TAKEN : take_setting(titan, reading, line);
}

static bool finish(const Reading *reading, void *state, G_GNUC_UNUSED GError **error)
{
    Titan *titan = state;
    if (titan->dump.text)
        end_dump(titan, reading);
    end_run(titan, reading);
    for (guint i = 0; i < titan->logs->len; i++) {
        StepLog *log = titan->logs->pdata[i];
        log->run = titan->logs->len > 1 ? i + 1 : 0;
        g_ptr_array_add(reading->measurements->steps, log);
    }
    g_ptr_array_set_free_func(titan->logs, NULL);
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
