# shellcheck shell=bash

fuzz_targets() {
    find tests/fuzz -name 'fuzz_*.c' | sed 's/.*fuzz_\(.*\)\.c/\1/' | sort
}

# run_fuzzer BUILD TARGET CORPUS FLAG...: what it finds goes to BUILD/crashes/.
run_fuzzer() {
    local build=$1 target=$2 corpus=$3
    shift 3
    mkdir -p "$corpus" "$build/crashes"
    # GLib's own allocator would hide leaks and overruns from the sanitizers.
    G_SLICE=always-malloc G_DEBUG=fatal-criticals quietly \
        "$build/tests/fuzz/fuzz-$target" -timeout=25 -max_len=8192 \
        "-artifact_prefix=$build/crashes/$target-" "$@" "$corpus" "tests/fuzz/seeds/$target"
}

fuzz_briefly() {
    rm -rf build-sanitized/brief-corpus
    run_fuzzer build-sanitized "$1" build-sanitized/brief-corpus -seed=1 -runs=5000
}

# fuzz_for_seconds [SECONDS] [TARGET...]
fuzz_for_seconds() {
    local seconds=${1:-600} target targets=("${@:2}")
    if ((${#targets[@]} == 0)); then mapfile -t targets < <(fuzz_targets); fi
    configure_instrumented build-fuzz ''
    quietly ninja -C build-fuzz
    for target in "${targets[@]}"; do
        echo "Fuzzing $target for $seconds s"
        run_fuzzer build-fuzz "$target" "build-fuzz/corpus/$target" "-max_total_time=$seconds"
    done
    echo 'Nothing found'
}
