import json
import subprocess

import pytest


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::stepsim.Note")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def root(request):
    return request.config.rootpath


@pytest.fixture
def job():
    return dict(model="llama3-8b", global_batch=16, seq=4096)


@pytest.fixture
def command():
    """The JSON that the program prints, with JOB for the flags of `job`."""
    def run(line):
        line = line.replace("JOB", "--model llama3-8b --global-batch 16 --seq 4096")
        return json.loads(subprocess.run(["stepsim", *line.split(), "--format", "json"],
                                         capture_output=True, check=True).stdout)
    return run
