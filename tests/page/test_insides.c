/* What the page holds of the inside of passes is what the trace holds. */
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "page/page_data.h"
#include "support/program.h"

#define DENSE "--model dense.ini --gpus 16 --seq 1024 --global-batch 16 "
#define MOE "--model moe.ini --gpus 16 --seq 1024 --global-batch 32 "
#define SLICE_FORMAT                                                                               \
    "stage %" PRId64 " %s at %" PRId64 " for %" PRId64 ": row %" PRId64 " %s %s %s %s"

static json_object *item(json_object *list, int64_t index)
{
    return json_object_array_get_idx(list, (size_t)index);
}

static int64_t number(json_object *list, int64_t index)
{
    return json_object_get_int64(item(list, index));
}

static int64_t length(json_object *list)
{
    return (int64_t)json_object_array_length(list);
}

static const char *text(json_object *value)
{
    return value ? json_object_get_string(value) : "";
}

static void add_inside(GPtrArray *slices, json_object *data, int64_t stage, int64_t index,
                       int64_t origin_ns)
{
    enum { FIRST_STREAM = 2 };
    expect(index >= 0);
    json_object *inside = item(json_at(data, "/timeline/insides"), index);
    json_object *labels = json_at(data, "/labels");
    for (int64_t i = 0; i < length(inside); i += 3) {
        const char *track = text(item(json_at(data, "/timeline/tracks"), number(inside, i)));
        bool is_stream = number(inside, i) >= FIRST_STREAM;
        json_object *series = item(json_at(data, "/timeline/series"), number(inside, i + 2));
        int64_t time_ns = origin_ns + number(inside, i + 1);
        for (int64_t j = 0; j < length(series); j += 4) {
            json_object *label = item(labels, number(series, j));
            time_ns += number(series, j + 2);
            g_ptr_array_add(slices, g_strdup_printf(SLICE_FORMAT, stage, track, time_ns,
                                                    number(series, j + 3), number(series, j + 1),
                                                    text(item(label, 0)), text(item(label, 1)),
                                                    is_stream ? text(item(label, 2)) : "",
                                                    is_stream ? text(item(label, 5)) : ""));
            time_ns += number(series, j + 3);
        }
    }
}

static GPtrArray *slices_of_page(json_object *data)
{
    GPtrArray *slices = g_ptr_array_new_with_free_func(g_free);
    json_object *lanes = json_at(data, "/timeline/lanes");
    for (int64_t stage = 0; stage < length(lanes); stage++) {
        json_object *turns = json_at(item(lanes, stage), "/turns");
        int64_t time_ns = 0;
        for (int64_t i = 0; i < length(turns); i++) {
            time_ns += number(item(turns, i), 0);
            add_inside(slices, data, stage, number(item(turns, i), 2), time_ns);
            time_ns += number(item(turns, i), 1);
        }
        add_inside(slices, data, stage, (int64_t)json_number(item(lanes, stage), "/last_inside"),
                   0);
    }
    return slices;
}

static json_object *member(json_object *object, const char *key)
{
    return json_object_object_get(object, key);
}

static int64_t ns_at(json_object *event, const char *key)
{
    return llround(json_object_get_double(member(event, key)) * NS_PER_US);
}

/* All that have a row, but for the messages on their way in. */
static GPtrArray *slices_of_trace(json_object *events)
{
    GPtrArray *slices = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) tracks = g_hash_table_new(g_str_hash, g_str_equal);
    for (int64_t i = 0; i < length(events); i++) {
        json_object *event = item(events, i);
        json_object *arguments = member(event, "args");
        const char *name = text(member(event, "name"));
        if (g_str_equal(name, "thread_name"))
            g_hash_table_insert(tracks, (char *)text(member(event, "tid")),
                                (char *)text(member(arguments, "name")));
        const char *track = g_hash_table_lookup(tracks, text(member(event, "tid")));
        if (!member(arguments, "layer") || g_str_has_suffix(track, " in"))
            continue;
        g_ptr_array_add(slices, g_strdup_printf(SLICE_FORMAT,
                                                json_object_get_int64(member(event, "pid")) - 1,
                                                track, ns_at(event, "ts"), ns_at(event, "dur"),
                                                json_object_get_int64(member(arguments, "layer")),
                                                name, text(member(arguments, "phase")),
                                                text(member(arguments, "collective")),
                                                text(member(arguments, "bytes"))));
    }
    return slices;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void expect_page_like_trace(const char *job)
{
    g_autoptr(json_object) trace =
        shell_json("stepsim run %s --out o > table && cat o/trace.json", job);
    g_autoptr(json_object) data = page_data_read("o/report.html");
    g_autoptr(GPtrArray) shown = slices_of_page(data);
    g_autoptr(GPtrArray) traced = slices_of_trace(json_at(trace, "/traceEvents"));
    expect(traced->len > 0);
    expect_equal(shown->len, traced->len);
    g_ptr_array_sort(shown, compare_lines);
    g_ptr_array_sort(traced, compare_lines);
    for (guint i = 0; i < shown->len; i++)
        if (!g_str_equal(shown->pdata[i], traced->pdata[i]))
            expect_text_at(job, shown->pdata[i], traced->pdata[i]);
}

Test(insides, are_the_slices_of_the_trace)
{
    scratch_write("dense.ini", "base = llama3-8b\nlayers = 8\n");
    scratch_write("moe.ini", "base = mixtral-8x7b\nlayers = 4\n");
    scratch_write("forward.txt",
                  "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 pp: 2 vpp: 1 ga: 1 "
                  "all_gpus: 2 pp_comm: 1000000 mode: 1\n2\n"
                  "a -1 1000 NONE 0 0 NONE 0 0 NONE 0 0\nb -1 1000 NONE 0 0 NONE 0 0 NONE 0 0\n");
    static const char *const jobs[] = {
        DENSE "--tp 2 --pp 2 --vpp 2 --overlap all",
        DENSE "--tp 2 --pp 4 --schedule zero-bubble --slow-gpu 5=1.5",
        DENSE "--zero 3 --offload optimizer",
        MOE "--ep 8 --pp 2 --schedule dualpipe-v --overlap all",
        "$ROOT/workloads/dense.txt",
        /* A send outlasts its stage's only pass. */
        "forward.txt --overlap pp",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++)
        expect_page_like_trace(jobs[i]);
}

/* Its size must not stand beside the time of one piece. */
Test(insides, a_collective_that_is_cut_up_is_marked)
{
    static const char *const overlaps[] = {"none", "tp"};
    for (size_t i = 0; i < G_N_ELEMENTS(overlaps); i++) {
        g_free(shell_output("stepsim run --model llama3-8b --gpus 2 --tp 2 --seq 8192 "
                            "--global-batch 2 --overlap %s --out o --trace-size 4K",
                            overlaps[i]));
        g_autoptr(json_object) data = page_data_read("o/report.html");
        expect_equal(json_length(data, "/timeline/lanes/0/in_pieces") > 0, i == 1);
    }
}

/* With free sends, a pass goes as the one of the micro-batch before. */
Test(insides, repeated_passes_take_no_more_room)
{
    size_t counts[2];
    for (int i = 0; i < 2; i++) {
        g_free(shell_output("stepsim run --model llama3-8b --gpus 4 --tp 2 --pp 2 --seq 1024 "
                            "--free pp --global-batch %d --out o --trace-size 4K",
                            i == 0 ? 8 : 200));
        g_autoptr(json_object) data = page_data_read("o/report.html");
        counts[i] = json_length(data, "/timeline/series");
    }
    expect_equal(counts[1], counts[0]);
}
