"""Runs the `granum` command as a user would, and reads what it writes."""

import csv
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Keys = Mapping[str, object]

ROOT = Path(__file__).parents[1]
SCENES = ROOT / "validation/scenes"
GRAVITY = 9.81
# Of the grains in those scenes, in m and kg/m³.
DIAMETER, DENSITY = 0.01, 2500.0
# The duration of a run that only places grains or measures them, in s.
INSTANT = 1e-9


class Failure(Exception):
    """A command that did not end well."""


def toml(value: object) -> str:
    """Return a value as TOML, on one line."""
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{key} = {toml(entry)}" for key, entry in value.items())
        return f"{{ {pairs} }}"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(value.item() if isinstance(value, np.generic) else value)


def read_table(path: Path) -> dict[str, NDArray[Any]]:
    """Return the columns of a CSV file: floats where all cells are numbers or empty."""
    with path.open(encoding="utf-8", newline="") as file:
        names, *rows = csv.reader(file)

    def column(index: int) -> NDArray[Any]:
        try:
            return np.array([float(row[index] or "nan") for row in rows])
        except ValueError:
            return np.array([row[index] for row in rows])

    return {name: column(index) for index, name in enumerate(names)}


def read_dump(path: Path) -> dict[str, Array]:
    """Return the columns of a LAMMPS dump of one frame."""
    head, *rows = path.read_text("utf-8").rpartition("ITEM: ")[2].splitlines()
    return dict(zip(head.split()[1:], np.loadtxt(rows, ndmin=2, unpack=True)))


@dataclass(frozen=True)
class Run:
    """An output folder."""

    folder: Path

    @cached_property
    def summary(self) -> Any:
        return json.loads((self.folder / "summary.json").read_text("utf-8"))

    @cached_property
    def series(self) -> dict[str, Array]:
        return read_table(self.folder / "series.csv")

    @cached_property
    def grains(self) -> dict[str, NDArray[Any]]:
        """The last state of the grains that are not fixed."""
        table = read_table(self.folder / "final.csv")
        free = np.isin(table["fixed"].astype(str), ["0.0", "false"])
        return {name: column[free] for name, column in table.items()}

    @property
    def weight(self) -> float:
        """Of all grains present, in N."""
        return float(GRAVITY * self.summary["mass_present"])

    def vectors(self, prefix: str = "") -> Array:
        """Return a row for each grain: its position, or with "v" its velocity."""
        return np.column_stack([self.grains[prefix + axis] for axis in "xyz"])

    def frames(self, start: float) -> Iterator[dict[str, Array]]:
        """Yield the grains of each frame after `start`, from a run with `frame_dump`."""
        for path in sorted(self.folder.glob("frames/*.dump")):
            with path.open(encoding="utf-8") as file:
                _, time = file.readline(), float(file.readline())
            if time > start:
                yield read_dump(path)

    def rows(self, column: str, start: float, end: float = np.inf) -> Array:
        """Return a column's values in the rows after `start`, up to `end`."""
        time = self.series["time"]
        return self.series[column][(time > start) & (time <= end)]

    def mean(self, column: str, start: float, end: float = np.inf) -> float:
        """Return the time average over those rows."""
        time = self.series["time"]
        spans = np.diff(time, prepend=0)[(time > start) & (time <= end)]
        return float(np.average(self.rows(column, start, end), weights=spans))


@dataclass
class Lab:
    """Where and how the cases run."""

    granum: Path
    folder: Path
    small: bool = False
    """Whether the cases take their smallest sizes, which last seconds."""
    reuse: bool = False
    """Whether a finished run of the same scene and flags is read instead of repeated."""
    threads: int | None = None
    lean: bool = False
    """Whether the cases of `LEAN` keep to their first seed, and leave out their dearest runs."""
    judged: list[Run] = field(default_factory=list)
    """The runs so far that had to meet their accuracy."""

    def seeds(self, count: int) -> range:
        """Return the seeds of a measure that has this many in full."""
        return range(1, 2 if self.lean or self.small else count + 1)

    def command(self, *words: object) -> str:
        """Run `granum`, and return what it prints."""
        line = [str(word) for word in (self.granum, *words)]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise Failure(f"{' '.join(line)}\n{done.stderr}")
        return done.stdout

    def place(self, name: str, *inputs: object) -> Path:
        """Return a folder for work on these inputs, emptied unless it may be reused."""
        digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:10]
        folder = self.folder / f"{name}-{digest}"
        if folder.exists() and not (self.reuse and (folder / "finished").exists()):
            shutil.rmtree(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def example(self, name: str, grains: int | str | None = None) -> Path:
        """Return the scene that `granum new` writes."""
        size = [] if grains is None else ["--grains", grains]
        folder = self.place(f"new-{name}", size, os.getpid())
        return Path(self.command("new", name, folder, *size).splitlines()[0])

    def run(
        self,
        scene: Path,
        keys: Keys | None = None,
        *,
        start: Run | None = None,
        backend: str = "cpu",
        loose: bool = False,
    ) -> Run:
        """Run a scene with other values of its `keys`, and the grains of `start` if given.

        A `loose` run is one whose settings are meant to miss the accuracy.
        """
        quiet = {"output.frame_interval": 0, "output.report": False}
        flags = ["--backend", backend]
        for key, value in {**quiet, **(keys or {})}.items():
            flags += ["--set", f"{key}={toml(value)}"]
        if start:
            flags += ["--from", str(start.folder / "checkpoint")]
        run = Run(self.place(scene.stem, scene.read_text("utf-8"), flags))
        if not (run.folder / "finished").exists():
            if self.threads and backend == "cpu":
                flags += ["--threads", str(self.threads)]
            self.command("run", scene, "--out", run.folder, *flags)
            (run.folder / "finished").touch()
            work = "{steps} steps, {iterations} sweeps, {stepping_seconds:.1f} s"
            print(f"  {run.folder.name}: {work.format(**run.summary)}", file=sys.stderr)
        if not loose:
            self.judged.append(run)
        return run

    def solve(self, problem: Path, **options: object) -> dict[str, Array]:
        """Run `granum solve`, and return its history."""
        flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        folder = self.place("solve", str(problem), flags)
        if not (folder / "finished").exists():
            self.command("solve", problem, "--history", folder / "history.csv", *flags)
            (folder / "finished").touch()
        return read_table(folder / "history.csv")
