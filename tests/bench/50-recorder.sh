# shellcheck shell=bash disable=SC2154,SC2016

# measure_recorder TABLE CHANNELS COLLECTIVES
measure_recorder() {
    local ns kib lost
    echo "the recorder, with $2 channels" >&2
    read -r ns kib < <("$stepsim" record -o calls -- "${stepsim%/*}/tests/recorder/nccl-stand-in" \
        bench --table "$1" --channels "$2" --steps "$3")
    lost=$(cat calls/* | awk '$1 == "lost" && $2 + $3 + $4 + $5 > most { most = $2 + $3 + $4 + $5 }
        END { print most + 0 }')
    echo "| v$1 | $2 | $3 | $ns | $((kib * 1024 / 1000000)) | $(($(cat calls/* | wc -c) / 1000000)) | $lost |"
    rm -r calls
}

ninja -C "${stepsim%/*}" tests/recorder/nccl-stand-in >&2
cat <<'TEXT'

## The recorder

The stand-in for NCCL makes every callback of an all-reduce on one thread, while the worker writes.
The time is that thread's processor time, and includes the stand-in's own work. In a job the callbacks
come from two threads, and NCCL's cost of making them comes on top. The target is under 1,000 ns, with flat memory.

| Table | Channels | Collectives | ns a collective | Peak memory, MB | Files, MB | Lost |
|---|--:|--:|--:|--:|--:|--:|
TEXT
measure_recorder 5 8 100000
measure_recorder 5 8 10000000
measure_recorder 4 8 1000000
for channels in 2 16 32; do measure_recorder 5 "$channels" 1000000; done
