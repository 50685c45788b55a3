#!/usr/bin/env bash
# run.sh [PART...]: writes results/benchmarks.md from the files beside this one. Run it through
# ./dev bench. Given parts, such as `ratios` for 05-ratios.sh, it keeps the sections of the others.
# STEPSIM_RELEASE may name a program of release 1.0.0, which saves building it.
# The parts use what is set here.
# shellcheck disable=SC2034
set -euo pipefail
shopt -s inherit_errexit
caller=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tools/dev/packages.sh
source tools/dev/build.sh

root=$PWD
stepsim=$PWD/build/stepsim
shared=$(realpath -m "${STEPSIM_SHARED:-../shared}")
corpus=$shared/corpus/workloads
if [[ ! -d $corpus ]]; then
    echo "The benchmarks need the shared material; set STEPSIM_SHARED to its folder." >&2
    exit 1
fi
moe=$corpus/simai_example_moe_9216.txt
results=$PWD/results/benchmarks.md
benchmarks=$PWD/tests/bench
mapfile -t parts < <(basename -s .sh "$benchmarks"/[0-9]*.sh | cut -d- -f2-)
for part in "$@"; do
    if [[ " ${parts[*]} " != *" $part "* ]]; then
        echo "There is no benchmark '$part'; expected some of: ${parts[*]}" >&2
        exit 2
    fi
done
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# checked COMMAND...: drops its output, and shows its messages if it fails.
checked() {
    "$@" >/dev/null 2>log || { cat log >&2 && return 1; }
}

# with_micro_batches FILE COUNT: an AICB file with its last micro-batch written out COUNT times.
with_micro_batches() {
    awk -v count="$2" '
        NR == 1 { sub(/ ga: [0-9]+/, " ga: " count); header = $0 }
        NR <= 2 { next }
        $1 == "embedding_layer" { block = ""; block_rows = 0; in_blocks = 1 }
        $1 ~ /^(cross_entropy|optimizer)/ { tail = tail $0 "\n"; once++; next }
        in_blocks { block = block $0 "\n"; block_rows++; next }
        { head = head $0 "\n"; once++ }
        END {
            printf "%s\n%d\n%s", header, once + count * block_rows, head
            for (i = 0; i < count; i++) printf "%s", block
            printf "%s", tail
        }' "$1"
}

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
    checked /usr/bin/time -o memory -f %M "$@"
    awk '{ printf "%.1f", $1 * 1024 / 1e6 }' memory
}

million_instructions() {
    checked valgrind --tool=callgrind --callgrind-out-file=profile "$@"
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
    checked "$stepsim" "$@"
    echo "| $label | $(median_ms "$stepsim" "$@") | $(peak_mb "$stepsim" "$@") |" \
        "$(million_instructions "$stepsim" "$@") |"
}

# earlier_sections PART: what the results hold of it.
earlier_sections() {
    awk -v mark="<!-- $1 -->" '/^<!-- .* -->$/ { is_own = $0 == mark; next } is_own' "$results" |
        sed '${/^$/d}'
}

# write_results PART: measures that part, and keeps the others.
write_results() {
    local name
    cat <<TEXT
# Benchmarks

Made by \`./dev bench\` on $(nproc) cores of $(sed -n 's/^model name.*: //p;T;q' /proc/cpuinfo),
with $(cc --version | sed 1q). Unless a section says otherwise, time is the median of five runs of the
whole process, memory its peak resident size, and instructions are counted by callgrind. On a shared
machine the times vary from run to run; the counts do not.
TEXT
    for name in "${parts[@]}"; do
        printf '\n<!-- %s -->\n' "$name"
        if [[ $name == "$1" ]]; then
            # shellcheck source=/dev/null
            (source "$benchmarks"/[0-9][0-9]-"$name".sh)
        else
            earlier_sections "$name"
        fi
    done
}

# Each part is stored as it ends, so that a later failure loses nothing.
if (($# == 0)); then set -- "${parts[@]}"; fi
for part in "$@"; do
    write_results "$part" >benchmarks.md
    cp benchmarks.md "$results"
done
cat "$results"
