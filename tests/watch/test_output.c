#include "host.h"
#include "watch/records.h"

#define QUICK "stepsim watch --sysfs ib --interval 0.02 "

/* Waits for a condition, in a shell. */
#define UNTIL(condition) "for _ in $(seq 3000); do " condition " && break; sleep 0.01; done; "

Test(watch_output, records_hold_the_rates_and_leave_the_unknown_empty)
{
    host_add("=cmd,\033[2J");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    host_carry("=cmd,\033[2J", 640, 320);
    host_tick(monitor, 2);
    Watch watch = {monitor, .average = 1};
    g_autoptr(json_object) records = records_of_interval(&watch);
    FILE *out = fopen("out", "w");
    records_write_csv(out, &watch, records);
    records_write_json_lines(out, records);
    fclose(out);
    g_autofree char *text = read_text("out");
    expect_contains(text, "2,\"'=cmd,\\x1b[2J\",1,320,160,,,,,,ACTIVE,400,ok,0,,,,\n{");
    expect_contains(text,
                    "\"device\":\"=cmd,\\u001b[2J\",\"port\":1,\"tx_Gbps\":320,\"rx_Gbps\":160,"
                    "\"tx_packets_per_s\":null");
}

Test(watch_output, a_recording_has_rdmatop_s_layout)
{
    host_add("a");
    g_autoptr(Monitor) monitor = host_monitor("ib");
    g_autoptr(Recording) recording = recording_open("trace.json", NULL);
    host_carry("a", 100, 50);
    host_add("b\"");
    host_tick(monitor, 0.5);
    expect(recording_add(recording, monitor, NULL));
    expect(!g_file_test("trace.json", G_FILE_TEST_EXISTS));
    expect(recording_finish(recording, NULL));
    g_autofree char *text = read_text("trace.json");
    expect_text(
        text,
        "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
        "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"a:1\"}},\n"
        "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":2,\"args\":{\"name\":\"b\\\":1\"}},\n"
        "{\"name\":\"tx_gbps\",\"ph\":\"C\",\"pid\":1,\"ts\":500000,\"args\":{\"value\":200}},\n"
        "{\"name\":\"rx_gbps\",\"ph\":\"C\",\"pid\":1,\"ts\":500000,\"args\":{\"value\":100}}\n"
        "],\"format_version\":1}\n");
    g_autoptr(json_object) read = shell_json("stepsim compare trace.json --format json");
    expect_near(json_number(read, "/ports/0/tx_Gbps"), 200, 0);
}

Test(watch_output, off_a_terminal_it_is_csv_for_each_interval)
{
    host_add("a");
    host_add("b");
    host_add("c");
    g_autofree char *out = shell_output(QUICK "--count 3 --device 'a,c:*'");
    g_auto(GStrv) lines = g_strsplit(out, "\n", -1);
    expect_equal(g_strv_length(lines), 1 + 3 * 2 + 1);
    expect(g_str_has_prefix(lines[0], "time_s,device,port,tx_Gbps,rx_Gbps,"));
    expect_contains(lines[6], ",c,1,0,0,");
    expect(g_ascii_strtod(lines[6], NULL) >= 0.05);
    g_autofree char *table = shell_output(QUICK "--count 1 --format table");
    expect_contains(table, "  b:1    ACTIVE  400G     0.0 .....");
}

Test(watch_output, a_collective_is_expected_at_its_bus_bandwidth)
{
    host_add("a");
    g_autoptr(json_object) line =
        shell_json(QUICK "--count 1 --format json --collective all_gather --nodes 4 --busbw 200");
    /* A ring's bus bandwidth is what leaves a node, and eight NICs share it. */
    expect_near(json_number(line, "/expected_tx_Gbps"), 200 * 8 / 8.0, 1e-6);
    expect_equal(json_number(line, "/format_version"), 1);
    expect_equal(json_number(line, "/settings/nodes"), 4);
    expect_contains(json_text(line, "/notes/0"), "8 NICs of 400 Gb/s, and 1 such port is up");
}

Test(watch_output, a_model_is_expected_to_send_its_gradients_once_a_step)
{
#define JOB "--model llama3-8b --gpus 16 --tp 8 --zero 0 --global-batch 8 --seq 4096 --format json"
    host_add("a");
    g_autoptr(json_object) run = shell_json("stepsim run " JOB);
    g_autoptr(json_object) line = shell_json(QUICK "--count 1 " JOB);
    /* Each rank all-reduces an eighth of the fp32 gradients with one peer. */
    double bits = json_number(run, "/parameters") / 8 * 32;
    double rate_Gbps = bits / json_number(run, "/step_us") / 1000;
    expect_near(json_number(line, "/expected_rx_Gbps"), rate_Gbps, rate_Gbps / 100);
}

Test(watch_output, a_signal_leaves_a_whole_recording)
{
    static const struct {
        const char *name;
        int status;
    } signals[] = {{"INT", 130}, {"TERM", 143}, {"HUP", 129}};
    host_add("a");
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        g_autoptr(Outcome) outcome = shell(
            "rm -f out trace.json; env --default-signal " QUICK
            "--record trace.json > out & " UNTIL("grep -qs ACTIVE out") "kill -%s $!; wait $!",
            signals[i].name);
        expect_equal(outcome->status, signals[i].status);
        g_autoptr(json_object) trace = shell_json("cat trace.json");
        expect_text(json_text(trace, "/traceEvents/1/name"), "tx_gbps");
    }
}

Test(watch_output, a_failed_write_ends_it)
{
    host_add("a");
    g_autoptr(Outcome) piped = shell(QUICK "--record trace.json | head -2");
    expect_equal(piped->status, 1);
    g_autoptr(json_object) trace = shell_json("cat trace.json");
    expect_equal(json_number(trace, "/format_version"), 1);
    expect_refusal(1, "/dev/full: cannot write the file: No space",
                   QUICK "--record /dev/full --format json");
    expect_refusal(1, "ib: cannot write the file", QUICK "--record ib");
}

Test(watch_output, without_a_device_it_says_so)
{
    expect_refusal(1, ".: no RDMA device; expected", "stepsim watch --sysfs .");
    expect_refusal(1, "typo: no RDMA device: No such file",
                   "stepsim watch --sysfs typo --follow x");
    host_add("a");
    expect_refusal(1, "no RDMA device matches --device b", QUICK "--device b");
}

Test(watch_output, wrong_calls_are_refused)
{
    host_add("a");
    expect_refusal(2, "--tp has no effect here", QUICK "--tp 2");
    expect_refusal(2, "--cluster has no effect here", QUICK "--cluster p5");
    expect_refusal(2, "--ranks has no effect here; it is for --follow", QUICK "--ranks 8");
    expect_refusal(2, "expected one of them", QUICK "w.txt --collective all_reduce");
    expect_refusal(2, "did you mean 'all_reduce'", QUICK "--collective all_redcue");
    expect_refusal(2, "there is no stage 99", QUICK "$ROOT/workloads/example.txt --stage 99");
    expect_refusal(2, "--interval", QUICK "--interval 0");
}
