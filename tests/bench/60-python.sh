# shellcheck shell=bash disable=SC2154

cat <<'TEXT'

## From Python

10,000 calls of `stepsim.run` in one process, one after another, each with its JSON parsed. The rate is by the
wall clock. Memory is the resident size, and the results are not kept. The target is 500 small calls a second, with flat memory.

| Job | Calls a second | Memory after 1,000 calls, MB | After 10,000, MB |
|---|--:|--:|--:|
TEXT
PYTHONPATH=$root/python STEPSIM_LIBRARY=$root/build/libstepsim.so.1 \
    "$PYTHON" -B "$benchmarks/python_calls.py" "$root/workloads/example.txt"
