# shellcheck shell=bash disable=SC2016

section 'Reports and traces' \
    '`run --out` plays the step again for the page and the trace.
The job is `llama3-70b` on 512 GPUs: 8 stages of 5 chunks, and 64 micro-batches.'
reported=(run --model llama3-70b --gpus 512 --tp 4 --pp 8 --vpp 5 --global-batch 1024 --seq 8192)
measure 'without `--out`' "${reported[@]}"
measure 'with a trace of every operation' "${reported[@]}" --out report
measure 'with a trace of the passes' "${reported[@]}" --out report --trace-size 8M
