#include <string.h>

#include "comm/call_names.h"
#include "measure/data/call_record.h"
#include "profile/packed_list.h"
#include "profile/profile.h"
#include "support/expect.h"
#include "support/program.h"

#define EVENT(cat, name, ts, dur, args)                                                            \
    "{'ph':'X','cat':'" cat "','name':'" name "','tid':1,'ts':" #ts ",'dur':" #dur                 \
    ",'args':{" args "}},\n"
#define STEP(number, ts, dur) EVENT("user_annotation", "ProfilerStep#" #number, ts, dur, "")
#define LAUNCH(id, ts) EVENT("cuda_runtime", "cudaLaunchKernel", ts, 1, "'correlation':" #id)
#define KERNEL(id, name, ts, dur, args) EVENT("kernel", name, ts, dur, "'correlation':" #id args)

/* Step 7 has compute in 110-150 and 190-200, an all-gather in 140-170, and a copy in 165-180. */
static const char *const two_steps[] = {
    STEP(8, 200, 100),
    STEP(7, 100, 99),
    EVENT("gpu_user_annotation", "ProfilerStep#7", 110, 90, ""),
    EVENT("user_annotation", "nccl:all_to_all", 209, 3,
          "'Input Dims':[[4,8],[2]],'Input type':['long int','long int']"),
    KERNEL(5, "ncclKernel_AllReduce", 220, 50, ""),
    KERNEL(1, "gemm", 110, 30, ""),
    KERNEL(6, "gemm", 120, 30, ""),
    KERNEL(2, "ncclDevKernel_SendRecv", 140, 30,
           ",'Collective name':'_allgather_base','In msg nelems':100,'Out msg nelems':800,"
           "'dtype':'BFloat16','Group size':8,'Process Group Name':'3'"),
    EVENT("gpu_memcpy", "Memcpy HtoD", 165, 15, "'correlation':3"),
    KERNEL(4, "softmax", 190, 10, ""),
    KERNEL(99, "launched before the trace", 90, 5, ""),
    LAUNCH(6, 102) LAUNCH(1, 101) LAUNCH(2, 103) LAUNCH(3, 104) LAUNCH(4, 105) LAUNCH(5, 210),
    NULL,
};

static char *trace_of(const char *const *events)
{
    g_autofree char *joined = g_strjoinv("", (char **)events);
    return g_strdelimit(g_strconcat("{'deviceProperties':[{'id':0,'name':'NVIDIA H200'}],\n"
                                    "'traceEvents':[",
                                    joined, "{}],'distributedInfo':{'rank':3,'world_size':16}}",
                                    NULL),
                        "'", '"');
}

static Profile *read_text_as_trace(const char *text, bool include_last_step, Notes *notes,
                                   GError **error)
{
    g_autoptr(TextReader) reader = text_reader_new("t.json", text, strlen(text));
    return profile_read(reader, include_last_step, notes, error);
}

static Profile *profile_of(const char *const *events, bool include_last_step, Notes *notes)
{
    g_autofree char *text = trace_of(events);
    g_autoptr(GError) error = NULL;
    expect(profile_starts_trace(text));
    Profile *profile = read_text_as_trace(text, include_last_step, notes, &error);
    expect_no_error(error);
    return profile;
}

static const ProfileCollective *collective_at(const Profile *profile, guint index)
{
    expect(index < profile->collectives->len);
    return &g_array_index(profile->collectives, ProfileCollective, index);
}

Test(profile, splits_the_time_of_all_steps_but_the_last)
{
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(Profile) profile = profile_of(two_steps, false, notes);
    expect(profile->has_rank && profile->rank == 3 && profile->world_size == 16);
    expect_text(profile->gpu, "NVIDIA H200");
    expect(profile->steps->len == 2 && profile->counted_steps == 1);
    expect_equal(g_array_index(profile->steps, ProfileStep, 0).number, 7);
    expect_equal(g_array_index(profile->steps, ProfileStep, 0).duration_ns, 99000);
    expect_equal(profile->figures.kernel_time_us, 90);
    expect_equal(profile->figures.compute_us, 50);
    expect_equal(profile->figures.exposed_comm_us, 20);
    expect_equal(profile->figures.non_compute_us, 30);
    expect_equal(profile->figures.idle_us, 10);
    expect_near(profile_overlap(&profile->figures), 1.0 / 3, 1e-12);
    g_autofree char *noted = notes_text(notes);
    expect_contains(noted, "t.json: left out 1 GPU event whose launch is not in the trace");
}

Test(profile, includes_the_last_step_when_asked)
{
    g_autoptr(Profile) profile = profile_of(two_steps, true, NULL);
    expect_equal(profile->counted_steps, 2);
    expect_equal(profile->figures.kernel_time_us, 160);
    expect_equal(profile->figures.exposed_comm_us, 70);
}

static uint64_t whole_bytes(const ProfileCollective *collective, uint32_t ranks)
{
    return call_size_bytes(&(CallRecord){collective->kind, collective->bytes,
                                         .has_whole_size = !collective->is_one_share},
                           ranks);
}

Test(profile, names_collectives_by_arguments_or_range_and_never_by_kernel)
{
    g_autoptr(Profile) profile = profile_of(two_steps, false, NULL);
    const ProfileCollective *gather = collective_at(profile, 0);
    expect_equal(gather->kind, COLLECTIVE_ALL_GATHER);
    expect_equal(whole_bytes(gather, gather->group->ranks), 1600);
    expect_text(gather->group->name, "3");
    expect(gather->group->ranks == 8 && gather->step == 0 && gather->is_counted);
    expect(gather->duration_ns == 30000 && gather->exposed_ns == 20000);
    const ProfileCollective *exchange = collective_at(profile, 1);
    expect_equal(exchange->kind, COLLECTIVE_ALLTOALL);
    expect_equal(whole_bytes(exchange, 0), (4 * 8 + 2) * 8);
    expect(exchange->group->ranks == 0 && exchange->step == 1 && !exchange->is_counted);
}

Test(profile, needs_the_group_to_size_an_all_gather_from_its_range)
{
    const char *const events[] = {EVENT("user_annotation", "nccl:_all_gather_base", 1, 5,
                                        "'Input Dims':[[10]],'Input type':['c10::Half']"),
                                  KERNEL(1, "ncclKernel_SendRecv", 10, 5, "") LAUNCH(1, 2),
                                  KERNEL(2, "rccl_main_kernel", 20, 5, "") LAUNCH(2, 7), NULL};
    g_autoptr(Profile) profile = profile_of(events, false, NULL);
    expect(collective_at(profile, 0)->is_one_share && collective_at(profile, 0)->group->ranks == 0);
    expect_equal(whole_bytes(collective_at(profile, 0), 4), 80);
    expect(collective_at(profile, 1)->kind == COLLECTIVE_NONE &&
           !collective_at(profile, 1)->has_bytes);
}

Test(profile, keeps_nanoseconds_since_1970_and_rounds_inwards)
{
    const char *const events[] = {KERNEL(1, "nccl", 1700000000000000.001, 10.998, ""),
                                  KERNEL(2, "gemm", 1.70000000000002e15, 0.4, ""), NULL};
    g_autoptr(Profile) profile = profile_of(events, false, NULL);
    expect_equal(collective_at(profile, 0)->start_ns, INT64_C(1700000000000000001));
    expect_equal(collective_at(profile, 0)->exposed_ns, 10998);
    expect_equal(profile->figures.comm_us, 9);
}

Test(profile, counts_events_that_have_no_time)
{
    const char *const events[] = {KERNEL(1, "a", 1, 2, ""), KERNEL(2, "b", 5, -1, ""),
                                  KERNEL(3, "c", 1e300, 1, ""), KERNEL(4, "d", null, 1, ""), NULL};
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(Profile) profile = profile_of(events, false, notes);
    expect_equal(profile->figures.kernel_time_us, 2);
    g_autofree char *noted = notes_text(notes);
    expect_contains(noted, "skipped 3 events with no valid start or duration");
}

Test(profile, uses_only_the_steps_before_a_cut)
{
    const char *const events[] = {STEP(1, 0, 100) STEP(2, 100, 100) STEP(3, 200, 100),
                                  LAUNCH(1, 1) KERNEL(1, "a", 10, 20, ""),
                                  LAUNCH(2, 101) KERNEL(2, "b", 110, 20, ""),
                                  LAUNCH(3, 201) KERNEL(3, "cut", 210, 20, ""), NULL};
    g_autofree char *text = trace_of(events);
    *strstr(text, "cut") = '\0';
    g_autoptr(Notes) notes = notes_new();
    g_autoptr(Profile) profile = read_text_as_trace(text, false, notes, NULL);
    expect(profile->is_cut_off && profile->counted_steps == 1);
    expect_equal(profile->figures.compute_us, 20);
    g_autofree char *noted = notes_text(notes);
    expect_contains(noted, "t.json is cut off");
}

static void expect_refused(const char *events, const char *message)
{
    g_autofree char *text = trace_of((const char *const[]){events, NULL});
    g_autoptr(GError) error = NULL;
    expect(read_text_as_trace(text, false, NULL, &error) == NULL);
    expect_contains(error->message, message);
}

Test(profile, says_what_to_do_with_a_trace_of_no_use)
{
    expect_refused(STEP(1, 0, 9) LAUNCH(1, 1), "t.json:1: the trace has no GPU events; expected "
                                               "one recorded by torch.profiler.profile(");
    expect_refused(STEP(1, 0, 9) STEP(2, 10, 9) LAUNCH(1, 11) KERNEL(1, "a", 12, 1, ""),
                   "count that step with --include-last-step");
    expect_refused(KERNEL(1, "a", 12, 1, "") "?", "t.json:3: cannot read the JSON at '?");
}

Test(profile, knows_pytorchs_names)
{
    expect_equal(call_kind_named("reduce_scatter_tensor_coalesced"), COLLECTIVE_REDUCE_SCATTER);
    expect_equal(call_kind_named("_reduce_oop"), COLLECTIVE_REDUCE);
    expect_equal(call_kind_named("recv 1<-0"), COLLECTIVE_SENDRECV);
    expect_equal(call_kind_named("all_reduce_barrier"), COLLECTIVE_NONE);
    expect_equal(call_element_bytes("c10::Float8_e4m3fn"), 1);
    expect_equal(call_element_bytes("Float"), 4);
    expect_equal(call_element_bytes("TensorList"), 0);
}

Test(profile, a_packed_list_sorts_over_several_runs)
{
    enum { COUNT = 150001, STRIDE = 7919 };
    const int64_t spacing = INT64_MAX / COUNT;
    g_autoptr(PackedList) list = packed_list_new();
    for (int64_t i = 0; i < COUNT; i++) {
        int64_t place = i * STRIDE % COUNT;
        packed_list_add(
            list, (PackedRecord){place * spacing, {-place, place % 2 ? INT64_MIN : INT64_MAX}});
    }
    int64_t in_place = 0;
    for (PackedRecord record = {0}; packed_list_take(list, &record);)
        in_place += record.key == in_place * spacing && record.values[0] == -in_place &&
                    record.values[1] == (in_place % 2 ? INT64_MIN : INT64_MAX);
    expect_equal(in_place, COUNT);
}

static Profile *shared_profile(const char *name, bool include_last_step)
{
    g_autofree char *folder = shared_path("corpus/measured");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(TextReader) reader = text_reader_open(path, NULL, &error);
    expect_no_error(error);
    expect(profile_starts_trace(text_reader_peek(reader, NULL)));
    Profile *profile = profile_read(reader, include_last_step, NULL, &error);
    expect_no_error(error);
    return profile;
}

Test(profile, matches_holistic_trace_analysis)
{
    g_autofree char *path = shared_path("corpus/measured/kineto/hta_expected.csv");
    g_autofree char *table = read_text(path);
    g_auto(GStrv) rows = g_strsplit(g_strstrip(table), "\n", -1);
    expect_equal(g_strv_length(rows), 1 + 17);
    for (char **row = rows + 1; *row; row++) {
        g_auto(GStrv) cells = g_strsplit(*row, ",", -1);
        g_autoptr(Profile) profile = shared_profile(cells[0], cells[1][0] == '1');
        /* In this one trace it also takes a CPU operator with a stream argument for compute. */
        int64_t operator_us = strstr(cells[0], "b200_8gpu") ? 10153 - 10080 : 0;
        const ProfileFigures *figures = &profile->figures;
        expect_near(figures->kernel_time_us, g_ascii_strtod(cells[2], NULL), 1);
        expect_near(figures->idle_us - operator_us, g_ascii_strtod(cells[3], NULL), 1);
        /* And the kernels of symmetric memory, which are communication here. */
        if (profile->transfers > 0)
            continue;
        expect_near(figures->compute_us + operator_us, g_ascii_strtod(cells[4], NULL), 1);
        expect_near(figures->non_compute_us, g_ascii_strtod(cells[5], NULL), 1);
        expect_near(100 * profile_overlap(figures), g_ascii_strtod(cells[6], NULL), 0.005);
        expect_near(figures->exposed_comm_us, g_ascii_strtod(cells[9], NULL), 1);
    }
}

Test(profile, finds_the_collectives_of_real_traces)
{
    g_autoptr(Profile) by_range = shared_profile("kineto/a100_16gpu/rank-0.json.gz", false);
    guint named = 0;
    for (guint i = 0; i < by_range->collectives->len; i++)
        named += collective_at(by_range, i)->kind != COLLECTIVE_NONE;
    expect(by_range->collectives->len == 80 && named == 75);
    g_autoptr(Profile) by_arguments = shared_profile("kineto/b200_8gpu/rank-0.json.gz", false);
    expect_equal(whole_bytes(collective_at(by_arguments, 0), 0), 201088 * 2);
    expect_text(collective_at(by_arguments, 0)->group->members, "[0, 1, 2, 3, 4, 5, 6, 7]");
}
