"""Keywords mean what the flags do."""

import inspect
import json
import random
import subprocess
from pathlib import Path

import numpy
import pandas
import pytest

import stepsim

CONFIG = dict(model_type="llama", hidden_size=1024, intermediate_size=4096, num_hidden_layers=4,
              num_attention_heads=8, vocab_size=32000, tie_word_embeddings=False)


def test_each_function_gives_the_commands_json(job, command, root):
    workload = root / "workloads/example.txt"
    log = root / "tests/fuzz/seeds/measured/nccl-tests.log"
    assert stepsim.run(**job, gpus=16, tp=2, what_if=True) == command(
        "run JOB --gpus 16 --tp 2 --what-if")
    assert stepsim.run(workload, cluster="p5", set={"nic_gbps": 200}) == command(
        f"run {workload} --cluster p5 --set nic_gbps=200")
    assert stepsim.sweep(**job, gpus=8) == command("sweep JOB --gpus 8")
    assert stepsim.compare([log]) == command(f"compare {log}")
    assert stepsim.calibrate(log, output=Path("ours.ini")) == command(
        f"calibrate {log} -o ours.ini")
    assert stepsim.coll("all_reduce", b="1M", maxbytes=2**30, f=4, nodes=2) == command(
        "coll all_reduce -b 1M -e 1G -f 4 --nodes 2")
    assert stepsim.net(nodes=8) == command("net --nodes 8")


def test_lists_are_axes_of_a_sweep(job, command):
    found = stepsim.sweep(**job, gpus=numpy.array([8, 16]), tp=range(1, 3), pp=1,
                          set={"nic_gbps": (100, 400)}, overlap=["none", ["dp", "pp"]],
                          in_place_loss=[True])
    assert found == command("sweep JOB --gpus 8,16 --tp 1,2 --pp 1 --set nic_gbps=100,400 "
                            "--overlap none --overlap dp,pp --in-place-loss")


def test_lists_and_dicts_of_one_job(job, command):
    found = stepsim.run(**job, gpus=numpy.int64(16), pp=2, layer_split=[17, 15], overlap=[],
                        slow_gpu={3: 1.5}, tp=None, critical_path=False)
    assert found == command("run JOB --gpus 16 --pp 2 --layer-split 17,15 --overlap none "
                            "--slow-gpu 3=1.5")


@pytest.mark.parametrize("settings", [dict(seq=[1, 128]), dict(set={"nic_gbps": [100, 400]})])
def test_run_never_takes_one_of_several_values(job, settings):
    with pytest.raises(stepsim.Error, match="takes one value"):
        stepsim.run(**{**job, **settings})


def test_a_switch_that_is_off_is_never_out_of_place(job, root):
    off = dict(fused_experts=False, freeze_vision=False, repair=False)
    workload = root / "workloads/example.txt"
    assert stepsim.run(**job, gpus=16, **off) == stepsim.run(**job, gpus=16)
    assert stepsim.run(workload, **off) == stepsim.run(workload)
    assert stepsim.sweep(**job, gpus=8, tp=1, pp=1, fused_experts=False)["notes"] == []


def test_a_dicts_text_may_hold_quotes():
    name = 'rack "B" # 2'
    found = stepsim.net(cluster={"base": "p5", "name": name}, nodes=2)
    assert found["settings"]["cluster_keys"]["name"] == name


def test_dicts_stand_for_files(command):
    Path("config.json").write_text(json.dumps(CONFIG))
    Path("ours.ini").write_text("base = p5\nnic_gbps = 100\n")
    job = dict(gpus=16, global_batch=16, seq=1024)
    filed = command("run --model config.json --cluster ours.ini --gpus 16 "
                    "--global-batch 16 --seq 1024")
    held = stepsim.run(model=CONFIG, cluster={"base": "p5", "nic_gbps": 100}, **job)
    assert held["step_us"] == filed["step_us"]
    # Embeddings and head, four layers of four square and three wide matrices, and nine norms.
    assert held["parameters"] == 2 * 32000 * 1024 + 4 * (4 + 3 * 4) * 1024**2 + 9 * 1024
    again = stepsim.run(model=CONFIG, cluster=held["settings"]["cluster_keys"], **job)
    assert again["step_us"] == held["step_us"]
    assert stepsim.run(model={"base": "llama3-8b", "layers": 2}, **job)["model"]["layers"] == 2


def test_dicts_are_values_of_an_axis():
    job = dict(gpus=8, tp=1, pp=1, global_batch=16, seq=1024)
    models = [CONFIG, {**CONFIG, "num_hidden_layers": 8}]
    best = stepsim.sweep(model=models, **job, per_job=True, top=1).to_pandas()
    assert list(best["step_us"]) == [
        stepsim.sweep(model=model, **job)["results"][0]["step_us"] for model in models]


def test_a_dict_is_a_launch_file(job):
    deepspeed = {"zero_optimization": {"stage": 3}, "bf16": {"enabled": True}}
    assert stepsim.run(**job, gpus=8, launch=deepspeed)["settings"]["zero"] == 3


def test_the_signature_has_the_flags_of_the_help():
    printed = subprocess.run(["stepsim", "run", "--help"], capture_output=True, text=True).stdout
    flags = {line.split()[0][2:].replace("-", "_") for line in printed.splitlines()
             if line.startswith("  --")}
    keywords = set(inspect.signature(stepsim.run).parameters)
    assert keywords - {"arguments", "progress"} == flags - {"format", "help"}


def test_a_type_checker_takes_a_dict_of_settings(root, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(root / "python"))
    script = "import stepsim; job = dict(model='llama3-8b', seq=8192); stepsim.run(**job, gpus=8)"
    printed, _, status = mypy.run(["--strict", "--follow-imports=silent", "-c", script])
    assert status == 0, printed


@pytest.mark.parametrize("line, settings", [
    ("--global-bach 8", dict(global_bach=8)),
    ("--model llama3-8c", dict(model="llama3-8c")),
    ("--model missing.json", dict(model="missing.json")),
    ("--gpus -1", dict(gpus=-1)),
    ("--model llama3-8b --global-batch 8 --seq 64 --gpus 24 --tp 3",
     dict(model="llama3-8b", global_batch=8, seq=64, gpus=24, tp=3)),
])
def test_errors_have_the_commands_message(line, settings):
    printed = subprocess.run(["stepsim", "run", *line.split()], capture_output=True, text=True)
    with pytest.raises(stepsim.Error) as raised:
        stepsim.run(**settings)
    assert str(raised.value) == printed.stderr.removeprefix("stepsim: ").rstrip()


@pytest.mark.parametrize("settings, message", [
    (dict(model="llama3-8b\0x"), "NUL"),
    (dict(model="\ud800"), "not valid Unicode"),
    (dict(gpus=object()), "gpus: cannot use"),
    (dict(gpus=10**5000), "too large|--gpus"),
    (dict(topology={"a": 1}), "topology: cannot use"),
    (dict(cluster={"base": "p5\nnic_gbps = 1"}), "several lines"),
    (dict(cluster={"base": "p5", "nic_gpbs": 1}), "<cluster>:2: .*nic_gbps"),
    (dict(model={(1, 2): 3}), "cannot be written as JSON"),
    (dict(out=False), "out is no switch"),
    (dict(gpus=range(10**12)), "range is too long"),
    (dict(launch=pandas.DataFrame({"tp": [2]})), "cannot use a DataFrame"),
    (dict(format="csv"), "for the command line"),
    (dict(progress=3), "not a function"),
])
def test_what_no_command_line_can_say_is_an_error(job, settings, message):
    with pytest.raises(stepsim.Error, match=message):
        stepsim.run(**{**job, **settings})


def test_any_value_gives_a_result_or_an_error():
    odd = [0, -1, 1, 3, 2**31, 2**64, 0.5, 1e300, float("nan"), float("inf"), 1j, True, False, "",
           " ", ",", "=", "a=b", "%s%n", "é\x1b", "x" * 5000, b"\xff", [], [[]], [1, 2], {}, {0: 2},
           {"": ""}, {"gpu": "h200"}, ".", "none", "all"]
    job = dict(model=CONFIG, gpus=2, global_batch=2, seq=64)
    calls = [(stepsim.run, [], job), (stepsim.sweep, [], {**job, "zero": 1, "recompute": "none"}),
             (stepsim.coll, ["all_gather"], {}), (stepsim.net, [], dict(nodes=4))]
    chance = random.Random(1)
    refused = 0
    for _ in range(1000):
        function, arguments, settings = chance.choice(calls)
        names = sorted(set(inspect.signature(function).parameters) - {"arguments"})
        try:
            result = function(*arguments, **{**settings, chance.choice(names): chance.choice(odd)})
            json.dumps(result, allow_nan=False)
        except stepsim.Error:
            refused += 1
    assert 500 < refused < 1000
