#!/usr/bin/env bash
# Writes results/benchmarks.md from the files beside this one. Run it through ./dev bench.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

stepsim=$PWD/build/stepsim
shared=$(realpath -m "${STEPSIM_SHARED:-../shared}")
corpus=$shared/corpus/workloads
if [[ ! -d $corpus ]]; then
    echo "The benchmarks need the shared material; set STEPSIM_SHARED to its folder." >&2
    exit 1
fi
results=$PWD/results/benchmarks.md
benchmarks=$PWD/tests/bench
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# median_ms COMMAND...: the wall time of five runs.
median_ms() {
    local start
    for _ in 1 2 3 4 5; do
        start=${EPOCHREALTIME/./}
        "$@" >/dev/null 2>&1
        echo $((${EPOCHREALTIME/./} - start))
    done | sort -n | awk 'NR == 3 { printf "%.1f", $1 / 1000 }'
}

peak_mb() {
    /usr/bin/time -o memory -f %M "$@" >/dev/null 2>&1
    awk '{ printf "%.1f", $1 * 1024 / 1e6 }' memory
}

million_instructions() {
    valgrind --tool=callgrind --callgrind-out-file=profile "$@" >/dev/null 2>&1
    awk '/^summary:/ { printf "%.1f", $2 / 1e6 }' profile
}

# section TITLE TEXT: starts a table of cases.
section() {
    printf '\n## %s\n\n%s\n\n' "$1" "$2"
    echo '| Case | Time, ms | Peak memory, MB | Instructions, millions |'
    echo '|---|--:|--:|--:|'
}

# measure LABEL ARGUMENT...: a row of the table.
measure() {
    local label=$1
    shift
    echo "$label" >&2
    "$stepsim" "$@" >/dev/null 2>log || { cat log >&2 && return 1; }
    echo "| $label | $(median_ms "$stepsim" "$@") | $(peak_mb "$stepsim" "$@") |" \
        "$(million_instructions "$stepsim" "$@") |"
}

{
    cat <<TEXT
# Benchmarks

Made by \`./dev bench\` on $(nproc) cores of $(sed -n 's/^model name.*: //p;T;q' /proc/cpuinfo),
with $(cc --version | sed 1q). Time is the median of five runs of the whole process, memory its
peak resident size, and instructions are counted by callgrind. On a shared machine the times vary from
run to run; the counts do not.
TEXT
    for benchmark in "$benchmarks"/[0-9]*.sh; do
        # shellcheck source=/dev/null
        source "$benchmark"
    done
} >benchmarks.md
cp benchmarks.md "$results"
cat "$results"
