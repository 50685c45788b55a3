# shellcheck shell=bash

fuzz_targets() {
    find tests/fuzz -name 'fuzz_*.c' | sed 's/.*fuzz_\(.*\)\.c/\1/' | sort
}

# run_fuzzer TARGET CORPUS FLAG...: what it finds goes to build-sanitized/crashes/.
run_fuzzer() {
    local target=$1 corpus=$2
    shift 2
    mkdir -p "$corpus" build-sanitized/crashes
    # GLib's own allocator would hide leaks and overruns from the sanitizers.
    G_SLICE=always-malloc G_DEBUG=fatal-criticals quietly \
        "build-sanitized/tests/fuzz/fuzz-$target" -timeout=25 -max_len=8192 \
        "-artifact_prefix=build-sanitized/crashes/$target-" "$@" "$corpus" "tests/fuzz/seeds/$target"
}

fuzz_briefly() {
    rm -rf build-sanitized/brief-corpus
    run_fuzzer "$1" build-sanitized/brief-corpus -seed=1 -runs=10000
}

# fuzz_for_seconds [SECONDS] [TARGET...]
fuzz_for_seconds() {
    local seconds=${1:-600} target targets=("${@:2}")
    if ((${#targets[@]} == 0)); then mapfile -t targets < <(fuzz_targets); fi
    configure_sanitized
    quietly ninja -C build-sanitized
    for target in "${targets[@]}"; do
        echo "Fuzzing $target for $seconds s"
        run_fuzzer "$target" "build-sanitized/corpus/$target" "-max_total_time=$seconds"
    done
    echo 'Nothing found'
}
