# shellcheck shell=bash disable=SC2154,SC2016

llama=(run --model llama3-405b --gpus 98304 --tp 8 --cp 2 --pp 16 --vpp 8 --global-batch 6144 --seq 8192)
pods=(--set nodes_per_pod=384 --set pod_oversubscription=7)
section 'A job on a network' \
    '`llama3-405b` on 98,304 GPUs. Its pods have 3,072 GPUs each, and are oversubscribed 7:1. On a
network, `run` also simulates the step on a full fat tree, and adds up the load of every link.'
measure 'on a full fat tree' "${llama[@]}"
measure 'in pods' "${llama[@]}" "${pods[@]}"
measure 'in pods, with ECMP and a random placement' "${llama[@]}" "${pods[@]}" \
    --set routing=ecmp --placement random
