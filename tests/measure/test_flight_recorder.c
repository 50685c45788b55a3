/* Flight Recorder's dumps as pickles, and the hangs that dumps show. Python wrote the seeds. */
#include <string.h>

#include "base/pickle.h"
#include "support/expect.h"
#include "support/program.h"

#define SEEDS "$ROOT/tests/fuzz/seeds/"
#define COMPARE "stepsim compare --format json "
#define BYTES(text) (text), sizeof(text) - 1

static char *value_or_error(const char *bytes, size_t size)
{
    g_autoptr(ByteSource) source = byte_source_new("p", bytes, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Pickle) pickle = pickle_read(source, &error);
    return g_strdup(pickle ? json_object_to_json_string_ext(pickle_value(pickle), 0)
                           : error->message);
}

static void expect_pickle(const char *bytes, size_t size, const char *part)
{
    g_autofree char *text = value_or_error(bytes, size);
    expect_contains(text, part);
}

/* The start, `part` that many times, and the end. */
static void expect_repeated(const char *start, const char *part, guint count, const char *wanted)
{
    g_autoptr(GString) bytes = g_string_new(start);
    for (guint i = 0; i < count; i++)
        g_string_append(bytes, part);
    g_string_append_c(bytes, '.');
    expect_pickle(bytes->str, bytes->len, wanted);
}

Test(flight_recorder, a_pickle_gives_what_its_json_gives)
{
    g_autofree char *json =
        shell_output("cp " SEEDS "measured/flight-recorder.json rank_0 && " COMPARE "rank_0");
    static const char *const ways[][2] = {
        {"cat", "protocol-2"}, {"gzip -c", "protocol-4"}, {"cat", "cycles"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autofree char *pickled = shell_output(
            "%s " SEEDS "pickle/%s >rank_0 && " COMPARE "rank_0", ways[i][0], ways[i][1]);
        expect_text(pickled, json);
    }
}

Test(flight_recorder, numbers_keep_their_sign_and_order_of_bytes)
{
    expect_pickle(BYTES("\x80\x02](K\xffM\x01\x02J\xfe\xff\xff\xff\x8a\x02\x00\x80\x8a\x00"
                        "G\x3f\xf8\0\0\0\0\0\0N\x88\x89"
                        "e."),
                  "[255,513,-2,-32768,0,1.5,null,true,false]");
}

Test(flight_recorder, shared_values_are_one_and_cycles_are_cut)
{
    g_autoptr(ByteSource) source = byte_source_new("p", BYTES("\x80\x02]q\x01h\x01\x86."));
    g_autoptr(Pickle) pickle = pickle_read(source, NULL);
    expect(json_at(pickle_value(pickle), "/0") == json_at(pickle_value(pickle), "/1"));
    expect_pickle(BYTES("\x80\x02]q\x01h\x01\x85"
                        "a."),
                  "[[null]]");
}

Test(flight_recorder, what_is_no_plain_data_is_refused_by_name)
{
    expect_pickle(BYTES("\x80\x02"
                        "ccollections\nOrderedDict\n)R."),
                  "p:1: the pickle has the opcode GLOBAL (0x63) at byte 2");
    expect_pickle(BYTES("\x80\x04NN\x93."), "STACK_GLOBAL");
    expect_pickle(BYTES("\x80\x02N)R."), "REDUCE");
    expect_pickle(BYTES("\x80\x02X\xff\xff\xff\x7f."), "is cut off at byte 2");
    expect_pickle(BYTES("\x80\x02h\x01."), "never stored");
    expect_pickle(BYTES("\x80\x02]Ne."), "lacks a value or a mark");
    expect_pickle(BYTES("\x80\x02NNa."), "no list");
    expect_refusal(1, "expected a dump of Flight", "printf '\\200\\002}.' >p && " COMPARE "p");
}

Test(flight_recorder, a_pickle_has_limits)
{
    expect_repeated("\x80\x02N", "\x85", LIMIT_PICKLE_DEPTH, "[[null]]");
    expect_repeated("\x80\x02N", "\x85", 100000, "nesting; the limit is 64");
    expect_repeated("\x80\x02N", "q\x01h\x01\x86", 40, "each use of a shared value");
    expect_repeated("\x80\x02", "N", LIMIT_PICKLE_STACK + 1, "on its stack");
}

#define ENTRY(group, number, name, state)                                                          \
    "{\"process_group\":[\"" group "\",\"" group "\"],\"collective_seq_id\":" #number              \
    ",\"profiling_name\":\"nccl:" name "\",\"state\":\"" state "\"}"
#define FIRST ENTRY("world", 1, "all_reduce", "completed")

static void write_dump(int rank, const char *entries)
{
    g_autofree char *name = g_strdup_printf("trace_rank_%d", rank);
    g_autofree char *text =
        g_strdup_printf("{\"pg_config\":{\"world\":{\"ranks\":\"[0, 1, 2, 3]\"},\"tp\":{\"ranks\":"
                        "\"[%d, %d]\"}},\"entries\":[%s]}",
                        rank & 2, rank | 1, entries);
    scratch_write(name, text);
}

Test(flight_recorder, dumps_without_times_show_a_hang_and_its_cause)
{
    write_dump(0, FIRST "," ENTRY("world", 2, "all_reduce", "scheduled"));
    write_dump(2, FIRST);
    write_dump(3, FIRST "," ENTRY("tp", 1, "_all_gather_base", "scheduled"));
    g_autoptr(json_object) report = shell_json(COMPARE "trace_rank_*");
    expect_equal(json_length(report, "/hangs"), 2);
    expect_text(json_text(report, "/hangs/0/collective"), "all_gather");
    expect_text(json_text(report, "/hangs/0/not_called/ranks"), "2");
    expect_text(json_text(report, "/hangs/1/verdict"), "consequence");
    expect_text(json_text(report, "/hangs/1/elsewhere/ranks"), "3");
    expect_text(json_text(report, "/hangs/1/no_file/ranks"), "1");
}

Test(flight_recorder, dumps_show_a_mismatch_but_no_hang_in_a_call_that_all_are_in)
{
    for (int rank = 0; rank < 4; rank++)
        write_dump(rank, FIRST "," ENTRY("world", 2, "all_reduce", "scheduled"));
    expect_refusal(1, "show no hang", COMPARE "trace_rank_*");
    write_dump(1, FIRST "," ENTRY("world", 2, "broadcast", "scheduled"));
    g_autoptr(json_object) report = shell_json(COMPARE "trace_rank_*");
    expect_equal(json_length(report, "/hangs"), 1);
    expect_text(json_text(report, "/hangs/0/other_call/text"),
                "rank 1 entered another call in its place: broadcast 2");
}
