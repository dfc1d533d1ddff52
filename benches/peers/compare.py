#!/usr/bin/env python3
"""Time granum and Rapier on the same 10,000 settling grains, on one thread each.

Builds both, runs them in turn, and prints the ratio of their best stepping times.
Exits with 1 if a bed misses the quality at which the times can be compared.
"""

import argparse
import json
import os
import subprocess
import sys
from dataclasses import dataclass, fields
from pathlib import Path

PEERS = Path(__file__).resolve().parent
GRAINS = 10_000
LOWEST_BED, HIGHEST_BED = 0.325, 0.340  # m


@dataclass(frozen=True)
class Figures:
    """What both programs report about a run."""

    grains: int
    quality: str
    max_overlap: float
    bed_height: float
    stepping_seconds: float

    def counts(self) -> bool:
        """Whether the bed is whole, at rest, and packed as these grains pack."""
        is_packed = LOWEST_BED <= self.bed_height <= HIGHEST_BED
        return self.grains == GRAINS and self.quality == "strict" and is_packed


def output_of(command: list[str], folder: Path, rustflags: str = "") -> str:
    """Run a command, and end the script if it fails."""
    extra = {"RUSTFLAGS": rustflags} if rustflags else {}
    done = subprocess.run(
        command, cwd=folder, env=os.environ | extra, stdout=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        sys.exit(f"error: {' '.join(command)} exited with {done.returncode}")
    return done.stdout.decode()


def build(folder: Path, binary: str, rustflags: str = "") -> str:
    """Build a binary in release mode and return its path."""
    command = ["cargo", "build", "--release", "--bin", binary]
    command.append("--message-format=json-render-diagnostics")
    messages = map(json.loads, output_of(command, folder, rustflags).splitlines())
    return str(next(m["executable"] for m in messages if m.get("executable")))


def measure(name: str, command: list[str]) -> Figures:
    """Make one run and print its figures."""
    report = json.loads(output_of(command, PEERS))
    run = Figures(**{field.name: report[field.name] for field in fields(Figures)})
    print(
        f"{name}  {run.stepping_seconds:7.3f} s  {run.quality}, "
        f"overlap {run.max_overlap:.3%}, bed {run.bed_height:.4f} m",
        flush=True,
    )
    if not run.counts():
        sys.exit(
            f"error: {name} must leave {GRAINS} grains at strict quality, "
            f"in a bed of {LOWEST_BED} to {HIGHEST_BED} m"
        )
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each (default: 3)")
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error(f"--runs is {runs}, but it must be 1 or more")

    # Rapier picks its SIMD instructions when it is built, and granum when it runs.
    rapier = [build(PEERS / "rapier_settle", "rapier_settle", "-C target-cpu=native")]
    granum = [build(PEERS.parents[1], "granum-bench"), "settle", f"--grains={GRAINS}"]
    granum += ["--backend=cpu", "--threads=1", "--no-stages", "--json"]

    # Taking turns spreads any other load on the machine over both.
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(measure("granum", granum).stepping_seconds)
        theirs.append(measure("Rapier", rapier).stepping_seconds)
    print(f"granum is {min(theirs) / min(ours):.1f} times as fast as Rapier")


if __name__ == "__main__":
    main()
