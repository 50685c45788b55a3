"""What can be done with a result."""

import html
import pickle
import re
import runpy
from pathlib import Path

import pytest

import stepsim


def test_notes_are_warnings_at_the_callers_line(job):
    with pytest.warns(stepsim.Note, match="over a GPU's memory") as caught:
        result = stepsim.run(**job, gpus=1)
    assert [str(warning.message) for warning in caught] == result["notes"]
    assert caught[0].filename == __file__


def test_pandas_gets_layers_layouts_and_runs(job, root):
    run = stepsim.run(**job, gpus=16, pp=2)
    assert set(run.to_pandas()["stage"]) == {0, 1}
    assert list(run.to_pandas("stages")["stage"]) == [0, 1]
    sweep = stepsim.sweep(**job, gpus=8)
    assert list(sweep.to_pandas()["step_us"]) == [entry["step_us"] for entry in sweep["results"]]
    runs = stepsim.compare(root / "results/measured/recent-runs.csv")
    assert list(runs.to_pandas()["id"]) == [row["id"] for row in runs["runs"]]
    with pytest.raises(stepsim.Error, match="expected one of .*stages"):
        run.to_pandas("step_us")


def test_pandas_keeps_texts_as_they_were_typed():
    ids, suites = ["007", "1.10"], ["=best", "no"]
    Path("runs.csv").write_text("id,suite,model,gpus,seq_len,global_batch,step_time_s\n" + "".join(
        f"{name},{suite},llama3-8b,8,4096,8,1\n" for name, suite in zip(ids, suites)))
    runs = stepsim.compare("runs.csv").to_pandas()
    assert (list(runs["id"]), list(runs["suite"])) == (ids, suites)
    assert runs["error"].dtype == float


def test_pandas_has_switches_as_booleans_and_flags_to_paste(job):
    sweep = stepsim.sweep(**job, gpus=8, tp=2, pp=1, in_place_loss=[False, True], top=40)
    layouts = sweep.to_pandas()
    assert layouts["sequence_parallel"].dtype == layouts["in_place_loss"].dtype == bool
    assert list(layouts["sequence_parallel"]) == [
        entry["sequence_parallel"] for entry in sweep["results"]]
    assert list(layouts["flags"].str.split()) == [entry["flags"] for entry in sweep["results"]]


def test_a_notebook_gets_the_page_in_a_frame(job):
    result = stepsim.run(**job, gpus=8, out="out")
    frame = re.fullmatch(r'<iframe [^<>]* srcdoc="([^"<>]*)"></iframe>', result._repr_html_())
    assert html.unescape(frame[1]) == result.to_html() == Path("out/report.html").read_text()
    assert str(result).startswith("Step time")
    assert stepsim.net(nodes=2)._repr_html_() is None


def test_a_result_goes_to_another_process(job):
    result = stepsim.run(**job, gpus=8)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy, str(copy), copy.to_csv()) == (result, str(result), result.to_csv())
    with pytest.raises(stepsim.Error, match="no page"):
        copy.to_html()


def test_too_large_an_error_raises_with_the_result():
    Path("runs.csv").write_text("model,gpus,seq_len,global_batch,step_time_s\n"
                                "llama3-8b,8,4096,8,1000\n")
    with pytest.raises(stepsim.Error, match="is above --max-error 5%") as raised:
        stepsim.compare("runs.csv", max_error=0.05)
    assert raised.value.result["runs"][0]["measured_s"] == 1000


def test_the_example_finds_what_its_text_says(root, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    best = runpy.run_path(root / "examples/nics_and_gpus.py")["best"]
    steps = best.pivot(index="gpus", columns="nic_gbps", values="step_s")
    assert all(steps[nic].is_monotonic_decreasing for nic in steps)
    assert (steps[50] / steps[400]).is_monotonic_increasing
    assert Path("nics_and_gpus.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_code_runs(root, page):
    Path("workloads").symlink_to(root / "workloads")
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})
