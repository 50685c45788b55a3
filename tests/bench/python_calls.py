"""The rows of "From Python" in results/benchmarks.md."""

import os
import sys
import time
import warnings
from pathlib import Path

import stepsim


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def measure(label, *files, **settings):
    start_s = time.perf_counter()
    sizes_mb = []
    for calls in (1000, 9000):
        for _ in range(calls):
            stepsim.run(*files, **settings)
        sizes_mb.append(resident_mb())
    rate = 10000 / (time.perf_counter() - start_s)
    print(f"| {label} | {rate:,.0f} | {sizes_mb[0]:.1f} | {sizes_mb[1]:.1f} |", flush=True)


warnings.simplefilter("ignore", stepsim.Note)
small = dict(model="llama3-8b", gpus=8, global_batch=8, seq=4096)
measure("`llama3-8b` on 8 GPUs, with TP 2", **small, tp=2)
measure("the same without TP, which does not fit, so that remedies are simulated too", **small)
measure("`workloads/example.txt`", sys.argv[1])
measure("a large job: `llama3-70b` on 512 GPUs, in 8 stages of 5 chunks", model="llama3-70b",
        gpus=512, tp=4, pp=8, vpp=5, global_batch=1024, seq=8192)
