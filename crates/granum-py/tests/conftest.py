"""These tests run against the installed wheel: see scripts/test-python."""

import os
import subprocess

import pytest


@pytest.fixture(params=["cpu", "gpu"])
def backend(request):
    return request.param


@pytest.fixture(params=["cpu", "gpu"] if "GRANUM_LONG_RUNS" in os.environ else ["cpu"])
def slow_backend(request):
    """For a scene with kernels of its own, which take a software GPU long to compile."""
    return request.param


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def command():
    """Runs the `granum` that Cargo built, which shares no process with the wheel."""
    path = os.environ.get("GRANUM_COMMAND")
    assert path, "set GRANUM_COMMAND to the path of the built `granum`"

    def run(*arguments, check=True):
        done = subprocess.run(
            [path, *arguments], capture_output=True, text=True, timeout=120, check=False
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    return run
