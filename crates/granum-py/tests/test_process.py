"""Threads, Ctrl-C, and the command of the wheel."""

import json
import signal
import subprocess
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from scenes import assert_same_state, bed, bed_file

import granum

WHEELS_COMMAND = Path(sysconfig.get_path("scripts"), "granum")
# Simulated seconds that no test could wait for.
AGES = 1e6


@contextmanager
def interrupted():
    """Sends Ctrl-C from a thread, which runs only if the GIL is free."""
    sent = []

    def send():
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    # A shell has background jobs ignore the signal.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, send)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - sent[0] < 10


def test_ctrl_c_leaves_a_whole_step(backend):
    world = granum.World(bed(), backend=backend)
    # A software driver compiles each kernel when it first runs, and cannot be interrupted then.
    granum.World(bed(), backend=backend).advance(0.05)
    with interrupted():
        world.advance(AGES)
    stopped = world.time
    assert 0 < stopped < AGES
    assert world.series()["time"][-1] == stopped

    other = granum.World(bed(), backend=backend)
    while other.time < stopped:
        other.step()
    assert other.time == stopped
    world.step()
    other.step()
    assert_same_state(world.grains(), other.grains())


def test_ctrl_c_leaves_a_run_that_resumes():
    output = {"report": False, "frame_interval": 0, "series_interval": 1}
    with interrupted():
        granum.run(bed(duration=AGES, output=output), "out", backend="cpu")
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["status"] == "interrupted"
    rest = bed(duration=summary["time"] + 0.01, output=output)
    resumed = granum.run(rest, "out", backend="cpu", resume=True)
    assert resumed["status"] == "done"
    assert 0 < resumed["steps"] - summary["steps"] < 100


def test_a_second_thread_runs_during_a_call_and_is_refused_the_world():
    world = granum.World(bed(), backend="cpu", threads=1)

    def advance():
        while True:
            try:
                return world.advance(20)
            except granum.InputError:
                time.sleep(0.001)

    with ThreadPoolExecutor() as pool:
        stepping = pool.submit(advance)
        with pytest.raises(granum.InputError, match="busy with another call"):
            while not stepping.done():
                assert world.time in (0, 20)
                time.sleep(0.001)
    assert stepping.result().seconds == pytest.approx(20)


def test_the_wheels_command_is_the_built_one(command):
    run = ["run", bed_file(), "--backend", "cpu", "--out"]
    subprocess.run([WHEELS_COMMAND, *run, "wheel"], check=True)
    command(*run, "built")
    for name in "final.csv", "series.csv":
        assert Path("wheel", name).read_bytes() == Path("built", name).read_bytes()

    for arguments in (
        ["--version"],
        ["adapters"],
        ["check", "absent.toml"],
        ["nonsense"],
    ):
        found = subprocess.run(
            [WHEELS_COMMAND, *arguments], capture_output=True, text=True, check=False
        )
        expected = command(*arguments, check=False)
        for part in "returncode", "stdout", "stderr":
            assert getattr(found, part) == getattr(expected, part)
    assert command("--version").stdout == f"granum {granum.__version__}\n"


def test_the_wheels_command_saves_on_ctrl_c():
    arguments = ["run", bed_file(), "--backend", "cpu", "--set", f"duration={AGES}"]
    with subprocess.Popen(
        [WHEELS_COMMAND, *arguments], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert "32 grains" in process.stderr.readline()
            process.send_signal(signal.SIGINT)
            _, messages = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "--resume continues" in messages
    assert "Traceback" not in messages
