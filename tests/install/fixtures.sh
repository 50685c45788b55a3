# shellcheck shell=bash disable=SC2034,SC2154,SC2016
# The user's own files that the manual's commands name. To add one, write it in
# make_fixtures, or in make_page_fixtures if the name means another thing on another page. Both run in
# the folder of the commands, with stepsim on the PATH. A program in .bin/ is on the PATH too.

# write_wrapper PROGRAM FILE: stepsim, but that `watch` reads the made-up ports, and soon stops.
write_wrapper() {
    printf '#!/bin/bash\n%s\nexec %q "$@"\n' \
        'if [[ $1 == watch ]]; then set -- "$@" --sysfs infiniband --interval 0.01 --count 2; fi' \
        "$1" >"$2"
    chmod +x "$2"
}

# copy_sample SEED FILE: the fuzzer's seeds have a small file of each measured format.
copy_sample() {
    install -Dm644 "$root/tests/fuzz/seeds/measured/$1" "$2"
}

make_nccl_tests_logs() {
    local collective nodes
    mkdir logs
    for collective in all_reduce all_gather; do
        for nodes in 1 4; do
            stepsim coll "$collective" -b 1K -e 8G -f 4 --nodes "$nodes" |
                awk -v ranks=$((8 * nodes)) 'NR == 1 {
                    print "# Using devices"
                    for (r = 0; r < ranks; r++)
                        printf "#  Rank %d Group 0 Pid 1 on node%d device %d [0x00] NVIDIA H100\n", r, r / 8, r % 8
                } 1' >"logs/${collective}_$nodes.log"
        done
    done
    cp logs/all_reduce_4.log all_reduce.log
    grep -v '^#' logs/all_gather_4.log >cut.log
}

make_fixtures() {
    make_nccl_tests_logs
    make_ports infiniband
    cp "$root/tests/fuzz/seeds/topology/topology.conf" topology.conf
    copy_sample megatron.log train.log
    copy_sample torchtitan.log titan.log
    copy_sample kineto.json traces/rank0.json
    copy_sample rccl-latency-profiler.log rccl.log
    copy_sample nccl-inspector.log nccl-inspector-1234/rank0.log
    copy_sample nccl-inspector.log nccl-inspector-4711/rank0.log
    cat >config.json <<'JSON'
{"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32,
 "num_key_value_heads": 8, "num_hidden_layers": 32, "vocab_size": 128256, "tie_word_embeddings": false}
JSON
    cp "$root/tests/fuzz/seeds/launch/deepspeed.json" ds.json
    cp "$root/tests/fuzz/seeds/launch/llama-factory.yaml" sft.yaml
    cp "$root/tests/fuzz/seeds/launch/accelerate.yaml" accelerate.yaml
    cp "$root/tests/fuzz/seeds/launch/nemo.yaml" nemo.yaml
    cp "$root/tests/fuzz/seeds/launch/bridge.yaml" run_config.yaml
    cp "$root/workloads/train.sh" .
    stepsim show dgx-h100 >ours.ini
    printf '%s\n' model,cluster,gpus,tp,pp,seq_len,global_batch,step_time_s \
        llama3-8b,dgx-h100,64,2,1,8192,128,2.2 llama3-8b,dgx-h100,32,2,1,8192,128,4.4 >our-runs.csv
    printf '%s\n' ours 'TP:' '  allreduce,: 300' '  allgather,: 280' '  reducescatter,: 280' \
        '  alltoall,: 230' 'DP:' '  allreduce,: 40' '  allgather,: 40' '  reducescatter,: 40' \
        'EP:' '  allgather,: 45' '  reducescatter,: 45' '  alltoall,: 80' 'PP:' '  busbw: 47' >busbw.yaml
    printf '%s\n' 'Nodes 16' 'Connections 2' '0->8 start 0 size 2000000' '1->8 start 0 size 500000' >flows.cm
    # Slurm, as far as `sbatch --array=0-N --wait --wrap COMMAND` goes.
    printf '%s\n' '#!/bin/bash -e' \
        'for task in $(seq 0 "${1##*-}"); do SLURM_ARRAY_TASK_ID=$task sh -c "${!#}"; done' >.bin/sbatch
    chmod +x .bin/sbatch
    # A job is the stand-in for NCCL, whose rank 2 is late.
    printf '#!/bin/bash\nexec %q --late 2\n' "${program%/*}/tests/recorder/nccl-stand-in" >.bin/torchrun
    printf '%s\n' '#!/bin/bash' 'exec "${@/#python/torchrun}"' >.bin/srun
    chmod +x .bin/torchrun .bin/srun
}

# make_page_fixtures PAGE: the examples of --help are the page "help".
make_page_fixtures() {
    case $1 in
    help)
        local shard
        for shard in 1 2 3; do
            stepsim sweep llama3-70b-scaling --shard "$shard/4" --format json >"$shard.json"
        done
        ;;
    docs/tutorial.md)
        block_with "$1" 'LAYOUT=(' >layout
        sed -e '/^LAYOUT=(/,/^)/{/^)/r layout' -e 'd}' workloads/train.sh >tuned.sh
        ;;
    docs/workload-format.md) block_with "$1" all_gpus: >two-layers.txt ;;
    docs/sweep.md) block_with "$1" format_version >ours.ini ;;
    docs/compare.md)
        block_with "$1" step_time_s >ours.csv
        cp -r "$root/tests/formats/1/calls-hung" calls
        ;;
    esac
}
