# shellcheck shell=bash disable=SC2154,SC2016

RELEASE_COMMIT=bc913d3

# find_release: prints the path of release 1.0.0's program, or nothing where git lacks its commit.
find_release() {
    local folder=$root/.cache/release-$RELEASE_COMMIT
    if [[ -n ${STEPSIM_RELEASE:-} ]]; then
        (cd "$caller" && realpath -e "$STEPSIM_RELEASE")
    elif git -C "$root" cat-file -e "$RELEASE_COMMIT^{commit}" 2>/dev/null; then
        echo "Building commit $RELEASE_COMMIT" >&2
        if [[ ! -f $folder/build/build.ninja ]]; then
            mkdir -p "$folder"
            git -C "$root" archive "$RELEASE_COMMIT" | tar -x -C "$folder"
            quietly meson setup "$folder/build" "$folder" --buildtype=release
        fi
        quietly ninja -C "$folder/build" stepsim
        echo "$folder/build/stepsim"
    fi
}

# cpu_s COMMAND...: the least of three runs of a sweep on one thread; of one, if that takes 5 seconds.
cpu_s() {
    local TIMEFORMAT='%3U %3S' user system
    : >seconds
    for _ in 1 2 3; do
        { time checked "$@" --jobs 1 2>&3; } 3>&2 2>usage
        read -r user system <usage
        echo "$user $system" >>seconds
        if ((${user%.*} >= 5)); then break; fi
    done
    awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { printf "%.3f", least }' seconds
}

# quotient A B
quotient() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'
}

# ratio_row LABEL METHOD UNIT TARGET CONDITION BEFORE NOW: CONDITION is for awk, on `now` and `ratio`.
ratio_row() {
    local label=$1 method=$2 unit=$3 target=$4 condition=$5 before=$6 now=$7 ratio verdict
    ratio=$(quotient "$before" "$now")
    verdict=$(awk -v now="$now" -v ratio="$ratio" "BEGIN { print(($condition) ? \"yes\" : \"**no**\") }")
    echo "| $label | $method | $before$unit | $now$unit | $ratio | $target | $verdict |"
}

# compare_with_release LABEL METHOD UNIT TARGET CONDITION FUNCTION ARGUMENT...: FUNCTION gets a
# program and the arguments.
compare_with_release() {
    local before now
    echo "$1" >&2
    before=$("$6" "$release" "${@:7}")
    now=$("$6" "$stepsim" "${@:7}")
    ratio_row "${@:1:5}" "$before" "$now"
}

least() {
    printf '%s\n' "$@" | sort -g | sed -n 1p
}

# compare_sweep FACTOR ARGUMENT...: the programs take turns, as a shared machine's speed drifts.
compare_sweep() {
    local label="\`sweep ${*:2}\`" before=() now=()
    echo "$label" >&2
    for _ in 1 2 3; do
        before+=("$(cpu_s "$release" sweep "${@:2}")")
        now+=("$(cpu_s "$stepsim" sweep "${@:2}")")
    done
    ratio_row "$label" 'CPU time' ' s' "a ratio of $1" "ratio >= $1" \
        "$(least "${before[@]}")" "$(least "${now[@]}")"
}

llama=(--model llama3-70b --gpus 512 --seq 8192)

# growth_with_batch PROGRAM
growth_with_batch() {
    local call=("$1" run "${llama[@]}" --tp 4 --pp 8 --vpp 5) few many
    few=$(million_instructions "${call[@]}" --global-batch 1024)
    many=$(million_instructions "${call[@]}" --global-batch 102400)
    quotient "$many" "$few"
}

# memory_of_jobs PROGRAM COUNT
memory_of_jobs() {
    peak_mb "$1" sweep "${llama[@]}" --global-batch 1024 --jobs 2 \
        --set "nic_gbps=$(seq -s, 104 8 $((96 + 8 * $2)))"
}

# growth_with_layers PROGRAM
growth_with_layers() {
    local layers took=()
    for layers in 1000 100; do
        "$1" show llama3-70b | sed "s/^layers = 80/layers = $layers/" >deep.ini
        took+=("$(cpu_s "$1" sweep --model ./deep.ini --gpus 512 --seq 8192 --global-batch 1024)")
    done
    quotient "${took[@]}"
}

write_ratios() {
    local ten_jobs_mb
    cat <<TEXT
Release 1.0.0 is commit $RELEASE_COMMIT, built with the same options and measured in the same run. CPU time
is user and system time with \`--jobs 1\`: the least of three runs, or one run if it takes 5 seconds.
For the first three rows the programs take three such turns each, and the least counts.
Instructions are counted by callgrind. Memory is the peak resident size on two threads. The ratio is
the release's figure over today's. Each program searches its own axes, and today's are wider.

| Work | Method | Release | Today | Ratio | Target | On target |
|---|---|--:|--:|--:|---|---|
TEXT
    compare_sweep 3 --model gpt3-175b --cluster dgx-a100 --gpus 4096 --global-batch 4096 --seq 2048
    compare_sweep 3 --model llama3-405b --gpus 98304 --global-batch 12288 --seq 8192
    compare_sweep 10 --model deepseek-v3 --gpus 2048 --global-batch 15360 --seq 4096 --overlap all
    compare_with_release "\`run\` on SimAI's example of 9,216 GPUs" instructions M 'at most 20M' \
        'now <= 20' million_instructions run "$moe"
    compare_with_release "\`run ${llama[*]} --tp 4 --pp 8 --vpp 5\`, a batch of 102,400 against 1,024" \
        instructions ' times' 'at most 2 times' 'now <= 2' growth_with_batch
    compare_with_release "\`sweep ${llama[*]} --global-batch 1024\` with 100 values of \`nic_gbps\`" \
        memory ' MB' 'under 100 MB' 'now < 100' memory_of_jobs 100
    compare_with_release 'that sweep, of one job, with 1,000 layers against 100' 'CPU time' \
        ' times' 'at most 10 times' 'now <= 10' growth_with_layers
    ten_jobs_mb=$(memory_of_jobs "$stepsim" 10)
    printf '\nWith 10 values of `nic_gbps` in place of 100, the sweep takes %s MB today.\n' "$ten_jobs_mb"
}

release=$(find_release)
printf '\n## Against release 1.0.0\n\n'
if [[ -n $release ]]; then
    write_ratios
else
    echo "Skipping the ratios, for lack of commit $RELEASE_COMMIT" >&2
    echo "Not measured: git has no commit $RELEASE_COMMIT here, and \`STEPSIM_RELEASE\` names no program."
fi
