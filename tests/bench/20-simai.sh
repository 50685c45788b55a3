# shellcheck shell=bash disable=SC2154,SC2016

cluster=(-g 9216 -g_p_s 8)
links=(-nv 360 -nic 48.5 -n_p_s 8)
section 'Standing in for SimAI-Analytical' \
    '`stepsim simai` on the same example, writing `EndToEnd.csv`. SimAI-Analytical takes 508 million
instructions for the first case.'
measure '`simai_example_moe_9216_auto`' simai -w "$moe" -r auto- "${cluster[@]}" "${links[@]}"
measure '`simai_example_moe_9216_busbw`' simai -w "$moe" -r busbw- "${cluster[@]}" \
    -busbw "$corpus/simai_busbw.yaml" -dp_o 0.5 -pp_o 0
with_micro_batches "$moe" 240 >ten-times.txt
measure '10 times the micro-batches' simai -w ten-times.txt -r ten- "${cluster[@]}" "${links[@]}"
