#include <string.h>

#include "measure/readers/call_line.h"
#include "support/expect.h"

#define COLLTRACE                                                                                  \
    "[3] a:1:1 [0] NCCL INFO coll_id 7, percent 50, min_latency_us 10000.000000, max_latency_us "  \
    "15000.000000, op_name ReduceScatter, data_type ncclBfloat16, count 2147483648, "              \
    "message_size_MB 0.000000, comm_hash 18446744073709551615"
#define HEADER                                                                                     \
    "\"header\":{\"id\":\"0xab\",\"comm_name\":\"dp\",\"rank\":3,\"n_ranks\":16,\"nnodes\":2},"    \
    "\"metadata\":{\"hostname\":\"a\",\"pid\":9}"
#define GATHER                                                                                     \
    "\"coll_perf\":{\"coll\":\"AllGather\",\"coll_sn\":5,\"coll_msg_size_bytes\":1000,"            \
    "\"coll_exec_time_us\":40,\"coll_algobw_gbs\":\"nan\"}"

Test(call_line, a_colltrace_size_comes_from_its_count)
{
    CallRecord call;
    expect_equal(call_line_parse(&(CallLineState){0}, COLLTRACE, &call), LINE_TAKEN);
    expect_equal(call.kind, COLLECTIVE_REDUCE_SCATTER);
    expect_equal(call_size_bytes(&call, 8), INT64_C(8) << 32);
    expect(call.communicator == UINT64_MAX);
    expect_equal(call.sequence, 7);
    expect_equal(call.time_us, 10000);
    expect_equal(call.longest_us, 15000);
    expect_equal(call.ranks, 0);
}

Test(call_line, an_inspector_record_inherits_the_last_header)
{
    CallLineState state = {0};
    CallRecord call;
    expect_equal(call_line_parse(&state, "{" GATHER "}", &call), LINE_DAMAGED);
    expect_equal(call_line_parse(&state, "{" HEADER ",\"dump_stats\":{}}", &call), LINE_KNOWN);
    expect_equal(call_line_parse(&state, "{" GATHER "}", &call), LINE_TAKEN);
    expect_equal(call_size_bytes(&call, call.ranks), 16000);
    expect_equal(call.communicator, 0xab);
    expect_equal(call.rank, 3);
    expect_equal(call.nodes, 2);
    expect_equal(call.time_us, 40);
    expect_text(call.group, "dp");
    expect_text(call.process, "a:9");
}

Test(call_line, a_send_is_a_pair_on_one_node_or_two)
{
    for (unsigned peer = 7; peer <= 8; peer++) {
        g_autofree char *line = g_strdup_printf(
            "{" HEADER ",\"p2p_perf\":{\"p2p\":\"Send\",\"p2p_sn\":1,\"p2p_peer\":%u,"
            "\"p2p_msg_size_bytes\":8,\"p2p_exec_time_us\":6}}",
            peer);
        CallRecord call;
        expect_equal(call_line_parse(&(CallLineState){0}, line, &call), LINE_TAKEN);
        expect(call.is_local && call.ranks == 2);
        expect_equal(call.nodes, peer == 7 ? 1 : 2);
    }
}

Test(call_line, a_line_cut_before_its_last_field_is_never_taken)
{
    const char *const lines[] = {COLLTRACE, "{" HEADER "," GATHER "}"};
    const size_t whole_from[] = {strlen(lines[0]) - 19, strlen(lines[1])};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        for (size_t length = 0; length <= strlen(lines[i]); length++) {
            g_autofree char *cut = g_strndup(lines[i], length);
            CallRecord call;
            expect_equal(call_line_parse(&(CallLineState){0}, cut, &call) == LINE_TAKEN,
                         length >= whole_from[i]);
        }
    }
}
