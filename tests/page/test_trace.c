#include <glib/gstdio.h>
#include <math.h>

#include "base/units.h"
#include "support/expect.h"
#include "support/program.h"

#define EXAMPLE "$ROOT/workloads/example.txt"
#define LLAMA "--model llama3-8b --gpus 16 --seq 1024 --global-batch 16 "
#define MIXTRAL "--model mixtral-8x7b --gpus 32 --ep 8 --pp 2 --seq 1024 --global-batch 64 "

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} Interval;

typedef struct {
    json_object *root;
    GHashTable *tracks;  /* by tid: a GArray of Interval, in the file's order */
    GHashTable *sums_ns; /* by "STAGE,LAYER,COLUMN" and "STAGE,bubble" */
    GHashTable *names;   /* of tracks, by tid; and of stages, by pid */
    GPtrArray *arrow_ends;
    unsigned pass_count;
    double most_gib[16]; /* by stage */
} Trace;

static void clear_trace(Trace *trace)
{
    json_object_put(trace->root);
    g_hash_table_unref(trace->tracks);
    g_hash_table_unref(trace->sums_ns);
    g_hash_table_unref(trace->names);
    g_ptr_array_unref(trace->arrow_ends);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trace, clear_trace)

/* These are much faster than json_at(), which matters for many thousand events. */
static const char *text_of(json_object *object, const char *key)
{
    return json_object_get_string(json_object_object_get(object, key));
}

static int64_t ns_of(json_object *object, const char *key)
{
    return llround(json_object_get_double(json_object_object_get(object, key)) * NS_PER_US);
}

static int stage_of(json_object *event)
{
    return json_object_get_int(json_object_object_get(event, "pid")) - 1;
}

static void take_slice(Trace *trace, json_object *event)
{
    GArray *track = g_hash_table_lookup(trace->tracks, text_of(event, "tid"));
    if (!track) {
        track = g_array_new(FALSE, FALSE, sizeof(Interval));
        g_hash_table_insert(trace->tracks, g_strdup(text_of(event, "tid")), track);
        expect(g_hash_table_contains(trace->names, text_of(event, "tid")));
    }
    Interval slice = {ns_of(event, "ts"), ns_of(event, "ts") + ns_of(event, "dur")};
    if (track->len > 0 && g_array_index(track, Interval, track->len - 1).end_ns > slice.start_ns)
        expect_text(json_object_to_json_string(event), "a slice that overlaps no other");
    g_array_append_val(track, slice);

    json_object *arguments = json_object_object_get(event, "args");
    const char *category = text_of(event, "cat");
    trace->pass_count += g_str_equal(category, "pass") && text_of(arguments, "chunk");
    char *key = text_of(arguments, "layer") ? g_strdup_printf("%d,%s,%s_%s_us", stage_of(event),
                                                              text_of(arguments, "layer"),
                                                              text_of(arguments, "phase"), category)
                                            : g_strdup_printf("%d,%s", stage_of(event), category);
    const int64_t *before_ns = g_hash_table_lookup(trace->sums_ns, key);
    int64_t sum_ns = (before_ns ? *before_ns : 0) + slice.end_ns - slice.start_ns;
    g_hash_table_insert(trace->sums_ns, key, g_memdup2(&sum_ns, sizeof sum_ns));
}

/* It must be strict JSON, and no slices may overlap on a track. */
static Trace read_trace(const char *folder)
{
    Trace trace = {
        shell_json("cat %s/trace.json", folder),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        g_ptr_array_new(),
    };
    json_object *events = json_at(trace.root, "/traceEvents");
    for (size_t i = 0; i < json_object_array_length(events); i++) {
        json_object *event = json_object_array_get_idx(events, i);
        char phase = text_of(event, "ph")[0];
        bool names_stage = g_str_equal(text_of(event, "name"), "process_name");
        if (phase == 'X')
            take_slice(&trace, event);
        else if (phase == 's' || phase == 'f')
            g_ptr_array_add(trace.arrow_ends, event);
        else if (phase == 'C')
            trace.most_gib[stage_of(event)] =
                fmax(trace.most_gib[stage_of(event)], json_number(event, "/args/GiB"));
        else if (names_stage || g_str_equal(text_of(event, "name"), "thread_name"))
            g_hash_table_insert(trace.names, g_strdup(text_of(event, names_stage ? "pid" : "tid")),
                                g_strdup(json_text(event, "/args/name")));
    }
    return trace;
}

static int64_t sum_ns_of(const Trace *trace, const char *key)
{
    const int64_t *sum_ns = g_hash_table_lookup(trace->sums_ns, key);
    return sum_ns ? *sum_ns : 0;
}

static void expect_sums_of_csv(const Trace *trace)
{
    g_autofree char *csv = read_text("o/layers.csv");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(csv), "\n", -1);
    g_auto(GStrv) columns = g_strsplit(lines[0], ",", -1);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);
        for (size_t i = 0; columns[i]; i++) {
            /* A slowdown is part of other cells' compute, and has no slice of its own. */
            if (!g_str_has_suffix(columns[i], "_us") || g_str_has_suffix(columns[i], "_slowed_us"))
                continue;
            g_autofree char *key = g_strjoin(",", cells[0], cells[1], columns[i], NULL);
            expect_text_at(key, units_format_us(sum_ns_of(trace, key)).text, cells[i]);
        }
    }
}

/* Each arrow goes from a slice of one stage to a slice of another. */
static void expect_arrows(const Trace *trace, unsigned count)
{
    expect_equal(trace->arrow_ends->len, 2 * count);
    for (guint i = 0; i < trace->arrow_ends->len; i++) {
        json_object *end = trace->arrow_ends->pdata[i];
        json_object *other = trace->arrow_ends->pdata[i ^ 1];
        const GArray *track = g_hash_table_lookup(trace->tracks, text_of(end, "tid"));
        int64_t time_ns = ns_of(end, "ts");
        bool is_bound = false;
        for (guint j = 0; track && j < track->len; j++)
            is_bound |= g_array_index(track, Interval, j).start_ns <= time_ns &&
                        g_array_index(track, Interval, j).end_ns >= time_ns;
        expect(is_bound && stage_of(end) != stage_of(other));
        expect_text(text_of(end, "id"), text_of(other, "id"));
    }
}

/* `hops` is how often a micro-batch moves to another stage on its way forward. */
static void check_full_trace(const char *job, unsigned hops)
{
    g_autoptr(json_object) summary = shell_json("stepsim run %s --out o --format json", job);
    g_auto(Trace) trace = read_trace("o");
    expect_text(json_text(trace.root, "/otherData/detail"), "operations");
    expect_sums_of_csv(&trace);
    expect_arrows(&trace, 2 * hops * (unsigned)json_number(summary, "/micro_batches"));
    for (size_t i = 0; i < json_length(summary, "/stages"); i++) {
        json_object *stage = json_at(summary, "/stages/%zu", i);
        g_autofree char *key = g_strdup_printf("%zu,bubble", i);
        expect_equal(sum_ns_of(&trace, key), ns_of(json_at(stage, "/breakdown_us"), "bubble"));
        /* A workload file has neither. */
        double peak_bytes =
            json_object_get_double(json_object_object_get(stage, "peak_memory_bytes"));
        expect_near(trace.most_gib[i], peak_bytes / BYTES_PER_GIB, 0.001);
    }
    expect_text(g_hash_table_lookup(trace.names, "1"), "stage 0");
    expect_text(g_hash_table_lookup(trace.names, "101"), "compute");
}

Test(trace, adds_up_for_workload_files)
{
    check_full_trace(EXAMPLE, 7);
    check_full_trace(EXAMPLE " --vpp 1 --schedule gpipe --overlap none --pp-bytes 0 --busbw 50", 3);
}

Test(trace, adds_up_for_models)
{
    check_full_trace(LLAMA "--tp 2 --pp 4 --schedule zero-bubble --overlap all", 3);
    check_full_trace(LLAMA "--cp 2 --zero 3 --recompute full", 0);
    check_full_trace(LLAMA "--pp 2 --zero 0 --stack megatron-legacy", 1);
    check_full_trace(LLAMA "--pp 2 --vpp 2 --slow-gpu 3=1.5 --slow-nic 12=4 --free dp", 3);
    check_full_trace(MIXTRAL "--schedule dualpipe-v --overlap all", 2);
}

static void expect_within(const char *folder, goffset most_bytes)
{
    g_autofree char *path = g_build_filename(folder, "trace.json", NULL);
    GStatBuf facts;
    expect(g_stat(path, &facts) == 0 && facts.st_size <= most_bytes);
}

/* The example has 4 stages of 2 chunks, and 8 micro-batches. */
Test(trace, falls_back_to_passes)
{
    g_autoptr(Outcome) outcome = shell("stepsim run " EXAMPLE " --out o --trace-size 1M");
    expect_contains(outcome->err, "to stay within 1 MiB, trace.json has a slice for each pass");
    expect_within("o", 1 << 20);
    g_auto(Trace) trace = read_trace("o");
    expect_text(json_text(trace.root, "/otherData/detail"), "passes");
    expect(!text_of(json_at(trace.root, "/otherData"), "cut_at_us"));
    expect_equal(trace.pass_count, 4 * 2 * 8 * 2);
    expect_arrows(&trace, 7 * 8 * 2);
}

Test(trace, is_cut_in_time_at_last)
{
    g_free(shell_output("stepsim run " EXAMPLE " --out whole --trace-size 1M"));
    g_auto(Trace) whole = read_trace("whole");
    for (int bytes = 4096; bytes < 60000; bytes += 11000) {
        g_autoptr(Outcome) outcome =
            shell("stepsim run " EXAMPLE " --out o --trace-size %d", bytes);
        expect_contains(outcome->err, "trace.json has only the passes of the first ");
        expect_within("o", bytes);
        g_auto(Trace) trace = read_trace("o");
        int64_t cut_ns = ns_of(json_at(trace.root, "/otherData"), "cut_at_us");
        const GArray *all = g_hash_table_lookup(whole.tracks, "100");
        const GArray *kept = g_hash_table_lookup(trace.tracks, "100");
        expect(g_array_index(all, Interval, kept->len - 1).end_ns <= cut_ns);
        expect(g_array_index(all, Interval, kept->len).end_ns >= cut_ns);
    }
}

Test(trace, a_name_stays_text)
{
    scratch_write("w.txt", "DATA\n1\na\"},\\\x1b\xff -1 5 NONE 0 0 NONE 0 0 NONE 0 0\n");
    g_autoptr(json_object) trace =
        shell_json("stepsim run w.txt --out o > table && cat o/trace.json");
    bool is_found = false;
    for (size_t i = 0; i < json_length(trace, "/traceEvents"); i++)
        is_found |= g_str_has_prefix(json_text(trace, "/traceEvents/%zu/name", i), "a\"},\\\\x1b");
    expect(is_found);
}

Test(trace, its_flag_is_checked)
{
    expect_refusal(2, "expected --out DIR", "stepsim run " EXAMPLE " --trace-size 1M");
    expect_refusal(2, "--trace-size", "stepsim run " EXAMPLE " --out o --trace-size 100");
}
