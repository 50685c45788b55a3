# shellcheck shell=bash disable=SC2154,SC2016

section 'Slow ranks and causes' \
    '`llama3-8b` on one stage, with 8 micro-batches of 4,096 tokens; then the first example above.'
for gpus in 8 100000; do
    measure "one slow GPU of $gpus" run --model llama3-8b --gpus $gpus \
        --global-batch $((8 * gpus)) --seq 4096 --slow-gpu 5=2
done
measure 'the example, with one slow GPU' run "$moe" --slow-gpu 5000=2
measure 'the example, with `--critical-path`' run "$moe" --critical-path
measure 'the example, with `--what-if`' run "$moe" --what-if
