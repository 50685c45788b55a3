"""The package is a good guest: threads, Ctrl-C and the locale."""

import locale
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import stepsim

# Many minutes of work.
ENDLESS = dict(model="llama3-70b", gpus=512, global_batch=1024, seq=8192, tp=8, exhaustive=True,
               set={"nic_gbps": range(100, 300)})


def test_other_threads_run_while_the_library_waits(root):
    os.mkfifo("pipe")
    workload = (root / "workloads/example.txt").read_text()
    is_waiting = threading.Event()

    def feed():
        is_waiting.wait()
        with open("pipe", "w") as pipe:
            pipe.write(workload)

    threading.Thread(target=feed, daemon=True).start()
    piped = stepsim.run("pipe", progress=lambda _: is_waiting.set())
    assert piped["step_us"] == stepsim.run(root / "workloads/example.txt")["step_us"]


def test_progress_stops_a_sweep_by_raising():
    def watch(progress):
        if progress.best_ns > 0:
            raise TimeoutError(f"{progress.activity}, {100 * progress.done // progress.total}%")

    with pytest.raises(TimeoutError, match="searching jobs, 0%"):
        stepsim.sweep(**ENDLESS, progress=watch)


@pytest.mark.parametrize("number, expected", [(signal.SIGINT, KeyboardInterrupt),
                                              (signal.SIGTERM, SystemExit)])
def test_a_signal_stops_a_sweep_and_python_goes_on(number, expected):
    is_working = threading.Event()

    def send():
        is_working.wait()
        # By now the callback has returned, and the main thread is in C.
        time.sleep(0.03)
        os.kill(os.getpid(), number)

    before = signal.signal(number, signal.default_int_handler if number == signal.SIGINT
                           else lambda *_: sys.exit(1))
    threading.Thread(target=send, daemon=True).start()
    try:
        with pytest.raises(expected):
            stepsim.sweep(**ENDLESS, progress=lambda _: is_working.set())
    finally:
        signal.signal(number, before)
    assert stepsim.net(nodes=2)["endpoints"] == 16


def test_the_command_takes_a_signal_and_its_echo_for_one():
    os.mkfifo("pipe")
    with subprocess.Popen(["stepsim", "run", "pipe"], stderr=subprocess.PIPE, text=True) as program:
        # This waits for the reader, which by then has its handlers.
        with open("pipe", "w"):
            for _ in range(10000):
                program.terminate()
            assert (program.wait(), program.stderr.read()) == (143, "stepsim: interrupted\n")


def test_a_locale_with_a_decimal_comma_changes_nothing(job, monkeypatch, tmp_path):
    def texts():
        results = [stepsim.run(**job, gpus=8, set={"nic_gbps": 12.5}, what_if=True),
                   stepsim.sweep(**job, gpus=16, set={"nic_gbps": [12.5, 400]})]
        return [(result, str(result), result.to_csv(), result.to_html()) for result in results]

    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    expected = texts()
    locale.setlocale(locale.LC_NUMERIC, "de")
    try:
        assert texts() == expected
        assert locale.str(0.5) == "0,5"
    finally:
        locale.setlocale(locale.LC_NUMERIC, "C")
