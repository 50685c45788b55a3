# shellcheck shell=bash disable=SC2154,SC2016

section 'Simulating a workload file' \
    'SimAI'\''s README example, `simai_example_moe_9216.txt`: 1,789 rows, 12 stages of 8 chunks, 24
micro-batches. SimAI-Analytical spends 508 million instructions on adding up one stage of it.'
measure 'as it is, 9,216 GPUs' run "$moe"
measure '100 times the GPUs' run "$moe" --gpus 921600
with_micro_batches "$moe" 240 >ten-times.txt
measure '10 times the micro-batches' run ten-times.txt

section 'A very long file' \
    '`gen_gpt175b_tp8_pp8_sp.txt`, with 50 rows a micro-batch and 8 stages of 12 chunks, at many more
micro-batches.'
for count in 6144 61440; do
    with_micro_batches "$corpus/gen_gpt175b_tp8_pp8_sp.txt" $count >long.txt
    measure "$(sed -n 2p long.txt) rows, $count micro-batches" run long.txt
done
