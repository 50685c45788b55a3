# shellcheck shell=bash disable=SC2154,SC2016

# write_trace full|bare: 1 GB on one line. A full trace has an operator, a launch and a flow for each
# kernel, as PyTorch writes them. A bare one is the worst case: nothing but the smallest kernels.
write_trace() {
    awk -v is_full="$([[ $1 == full ]] && echo 1)" '
    function event(category, name, start, duration, arguments) {
        put(sprintf("{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":0,\"tid\":7,\"ts\":%.3f," \
            "\"dur\":%.3f,\"args\":{%s}},", category, name, start, duration, arguments))
    }
    function put(text) { printf "%s", text; bytes += length(text) }
    BEGIN {
        srand(1)
        put("{\"distributedInfo\":{\"rank\":0,\"world_size\":8},\"traceEvents\":[")
        for (id = 0; bytes < 1e9; id++) {
            now = 1e9 + 50 * id
            ids = "\"stream\":7,\"correlation\":" id
            if (id % 20000 == 0) event("user_annotation", "ProfilerStep#" id / 20000, now, 1e6)
            if (is_full) {
                event("cpu_op", "aten::mm", now, 9, "\"External id\":" id ",\"Input type\":" \
                    "[\"c10::BFloat16\",\"c10::BFloat16\"],\"Input Dims\":[[8192,4096],[4096,4096]]")
                event("cuda_runtime", "cudaLaunchKernel", now + 1, 4, "\"cbid\":211," ids)
                put("{\"ph\":\"s\",\"id\":" id ",\"pid\":0,\"tid\":7,\"cat\":\"ac2g\",\"name\":\"ac2g\"},")
                ids = ids ",\"device\":0,\"registers per thread\":168,\"grid\":[132,1,1],\"block\":[384,1,1]"
            }
            if (id % 100 == 0)
                event("kernel", "ncclDevKernel_AllReduce", now + 10, 80 + 20 * rand(), ids \
                    ",\"Collective name\":\"allreduce\",\"In msg nelems\":1048576," \
                    "\"Out msg nelems\":1048576,\"dtype\":\"Float\",\"Group size\":8")
            else
                event("kernel", is_full ? "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n" : "k",
                    now + 10 + 5 * rand(), 40 * rand(), ids)
        }
        put("{}]}")
    }' >trace.json
}

# measure_trace LABEL FILE: counting the instructions would take an hour.
measure_trace() {
    local call=("$stepsim" compare "$2" --cluster dgx-h100) ms memory_mb speed_MBps verdict=yes
    echo "$1" >&2
    memory_mb=$(peak_mb "${call[@]}")
    ms=$(median_ms "${call[@]}")
    speed_MBps=$((1000000 / ${ms%.*}))
    if ((${memory_mb%.*} >= 200 || speed_MBps < 60)); then verdict='**no**'; fi
    echo "| $1 | $ms | $memory_mb | $speed_MBps | $verdict |"
}

cat <<'TEXT'

## Reading a profiler trace

`stepsim compare` on a PyTorch profiler trace of 1 GB, made by `tests/bench/40-trace.sh`. The speed
is of the unpacked text. The target is under 200 MB, at 60 MB/s or more.

| Case | Time, ms | Peak memory, MB | Speed, MB/s | On target |
|---|--:|--:|--:|---|
TEXT
write_trace full
measure_trace 'operators, launches and kernels' trace.json
gzip -1 trace.json
measure_trace 'the same, as gzip' trace.json.gz
write_trace bare
measure_trace 'nothing but small kernels' trace.json
rm trace.json trace.json.gz
