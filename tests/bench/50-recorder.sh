# shellcheck shell=bash disable=SC2154,SC2016

# measure_recorder TABLE CHANNELS COLLECTIVES
measure_recorder() {
    local ns kib lost idle_ns
    local replay=(./nccl-stand-in bench --table "$1" --channels "$2" --steps "$3")
    echo "the recorder, with $2 channels" >&2
    read -r idle_ns _ < <(NCCL_PROFILER_PLUGIN=$PWD/idle.so "${replay[@]}")
    read -r ns kib < <("$stepsim" record -o calls -- "${replay[@]}")
    lost=$(cat calls/* | awk '$1 == "lost" && $2 + $3 + $4 + $5 > most { most = $2 + $3 + $4 + $5 }
        END { print most + 0 }')
    echo "| v$1 | $2 | $3 | $ns | $((ns - idle_ns)) | $((kib * 1024 / 1000000)) |" \
        "$(($(cat calls/* | wc -c) / 1000000)) | $lost |"
    rm -r calls
}

(cd "$root" && build_stand_in cc "$scratch" -O2)
cc -O2 -shared -fPIC -o idle.so -x c - <<'C'
static int v4(void **context, int *mask) { *context = mask; *mask = 70; return 0; }
static int v5(void **context, long id, int *mask) { return v4(context, mask); }
static int start(void *context, void **handle) { *handle = context; return 0; }
static int pass(void) { return 0; }
void *ncclProfiler_v4[] = {"idle", v4, start, pass, pass, pass};
void *ncclProfiler_v5[] = {"idle", v5, start, pass, pass, pass};
C
cat <<'TEXT'

## The recorder

The stand-in for NCCL makes every callback of an all-reduce on one thread, while the worker writes.
The time is that thread's processor time for one collective, from one run. The recorder's part is what is left after
the same run with a plugin that does nothing. In a job the callbacks come from two threads, which will cost more.
The target is under 1,000 ns, with flat memory. The cost grows with the channels, and a collective of 64 misses it.

| Table | Channels | Collectives | Time, ns | The recorder's part, ns | Peak memory, MB | Files, MB | Lost |
|---|--:|--:|--:|--:|--:|--:|--:|
TEXT
measure_recorder 5 8 100000
measure_recorder 5 8 10000000
measure_recorder 4 8 1000000
for channels in 2 16 32 64; do measure_recorder 5 "$channels" 1000000; done
