# shellcheck shell=bash disable=SC2154,SC2016

# measure_sweep LABEL ARGUMENT...: a row of the table, from the median of three runs.
measure_sweep() {
    local label=$1
    shift
    echo "$label" >&2
    for _ in 1 2 3; do
        /usr/bin/time -o /dev/fd/3 -f '%e %M' "$stepsim" sweep "$@" --format json 3>&1 >sweep.json 2>/dev/null
    done | sort -n | sed -n 2p >usage
    awk -v label="$label" 'NR == FNR { seconds = $1 > 0 ? $1 : 0.01; mb = $2 * 1024 / 1e6; next }
        /^  "feasible"/ { feasible = $2 + 0 }
        /^  "simulated"/ { simulated = $2 + 0 }
        END { printf "| %s | %.2f | %.0f | %d | %d | %.0f |\n", label, seconds, mb, feasible,
            simulated, feasible / seconds }' usage sweep.json
}

cat <<'TEXT'

## Sweeps

The median of three runs, with all axes open and `--top 10`.

| Case | Time, s | Peak memory, MB | Feasible | Simulated | Feasible a second |
|---|--:|--:|--:|--:|--:|
TEXT
measure_sweep '`gpt3-175b`, 4,096 of `dgx-a100`, batch 4,096 × 2,048; one core' gpt3-on-a100 --jobs 1
measure_sweep '`llama3-405b`, 16,384 of `dgx-h100`, batch 2,048 × 8,192; one core' \
    --model llama3-405b --gpus 16384 --global-batch 2048 --seq 8192 --jobs 1
measure_sweep '`deepseek-v3`, 2,048 of `dgx-h800`, batch 15,360 × 4,096; one core' \
    --model deepseek-v3 --cluster dgx-h800 --gpus 2048 --global-batch 15360 --seq 4096 --jobs 1
exhaustive=(--model llama3-70b --gpus 512 --global-batch 256 --seq 4096 --exhaustive)
measure_sweep '`llama3-70b`, 512 of `dgx-h100`, batch 256 × 4,096, exhaustive; one core' \
    "${exhaustive[@]}" --jobs 1
measure_sweep 'the same on two cores' "${exhaustive[@]}" --jobs 2
