#!/usr/bin/env python3
"""Time granum beside a peer on the same grains, at the same number of threads.

`settle` and `hulls` run against Rapier, and `drum` and `silo` against LAMMPS. The programs take turns, and the
ratio of their best stepping times is printed. It exits with 1 if a run misses the quality at which
times can be compared. It needs NumPy and SciPy, and for LAMMPS `lmp` and `mpirun`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from hulls import rock

PEERS = Path(__file__).resolve().parent
LATTICES = {"settle": (20, 20, 25), "drum": (16, 8, 16), "silo": (14, 14, 30)}
# For the cases that settle: the bin's width, and the lowest and highest bed, in m.
BINS = {"settle": (0.48, 0.325, 0.340), "hulls": (0.64, 0.17, 0.20)}


def output_of(*command: object, folder: Path = PEERS, rustflags: str = "") -> str:
    """Run a command, and end the script if it fails."""
    words = [str(word) for word in command]
    extra = {"RUSTFLAGS": rustflags} if rustflags else {}
    done = subprocess.run(
        words, cwd=folder, env=os.environ | extra, stdout=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        sys.exit(f"error: {' '.join(words)} exited with {done.returncode}")
    return done.stdout.decode()


def build(folder: Path, binary: str, rustflags: str = "") -> Path:
    """Build a binary in release mode and return its path."""
    command = ["cargo", "build", "--release", "--bin", binary]
    command.append("--message-format=json-render-diagnostics")
    lines = output_of(*command, folder=folder, rustflags=rustflags).splitlines()
    return Path(
        next(m["executable"] for m in map(json.loads, lines) if m.get("executable"))
    )


def require_settled(name: str, case: str, score: dict[str, Any]) -> None:
    """End the script unless the bed is at rest, and packed as these grains pack."""
    _, lowest, highest = BINS[case]
    if (
        score["quality"] not in ("draft", "strict")
        or not lowest <= score["bed_height"] <= highest
    ):
        sys.exit(
            f"error: {name} left no resting bed of {lowest} to {highest} m: {score}"
        )


def time_granum(binary: Path, case: str, threads: int) -> float:
    """Return the seconds of one run."""
    flags = ["--backend=cpu", f"--threads={threads}", "--no-stages", "--json"]
    figures = json.loads(output_of(binary, case, *flags))
    if case in BINS:
        require_settled("granum", case, figures)
    elif figures["quality"] != "met":
        sys.exit(f"error: granum missed the quality of {case}: {figures}")
    return float(figures["stepping_seconds"])


def write_hulls(granum: Path, grains: Path) -> None:
    """Write the first poses of `hulls`, and beside them the vertices of its rock."""
    output_of(granum, "hulls", "--backend=cpu", "--steps=1", f"--final={grains}")
    names = ["x", "y", "z", "radius", "qw", "qx", "qy", "qz"]
    table = np.genfromtxt(grains, delimiter=",", names=True)
    np.savetxt(grains, table[names], delimiter=",", header=",".join(names))
    np.savetxt(grains.with_name("vertices.csv"), rock(), delimiter=",", header="x,y,z")


def time_rapier(binary: Path, case: str, grains: Path, threads: int) -> float:
    """Return the seconds of one run."""
    final, width = grains.with_name("final.csv"), BINS[case][0]
    command = [binary, grains, width, final, threads]
    scorer = ["score.py", final, "--box", width, width]
    if case == "hulls":
        command.append(grains.with_name("vertices.csv"))
        scorer = ["hulls.py", final, width]
    seconds = float(output_of(*command))
    require_settled("Rapier", case, json.loads(output_of(sys.executable, *scorer)))
    return seconds


def time_lammps(case: str, spheres: Path, ranks: int) -> float:
    """Return the seconds of one run, and print its measures."""
    figures = output_of(
        sys.executable, "lammps_flow.py", case, spheres, f"--ranks={ranks}"
    )
    print(figures, end="", file=sys.stderr)
    return float(json.loads(figures)["wall_s"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "case", nargs="?", choices=[*LATTICES, "hulls"], default="settle"
    )
    parser.add_argument("--runs", type=int, default=3, help="of each (default: 3)")
    parser.add_argument(
        "--threads", type=int, default=1, help="or MPI ranks (default: 1)"
    )
    parser.add_argument(
        "--granum", type=Path, help="a granum-bench to use instead of building one"
    )
    parser.add_argument("--rapier", type=Path, help="the same for rapier_settle")
    args = parser.parse_args()
    if min(args.runs, args.threads) < 1:
        parser.error("--runs and --threads must be 1 or more")

    granum = (args.granum or build(PEERS.parents[1], "granum-bench")).resolve()
    peer = "Rapier" if args.case in BINS else "LAMMPS"
    if peer == "Rapier" and not args.rapier:
        # Rapier picks its SIMD instructions when it is built, and granum when it runs.
        args.rapier = build(
            PEERS / "rapier_settle", "rapier_settle", "-C target-cpu=native"
        )

    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        grains = Path(folder, "grains.csv")
        if args.case == "hulls":
            write_hulls(granum, grains)
        else:
            grains.write_text(
                output_of(sys.executable, "make_spheres.py", *LATTICES[args.case])
            )
        # Taking turns spreads any other load on the machine over both.
        for _ in range(args.runs):
            ours.append(time_granum(granum, args.case, args.threads))
            if peer == "Rapier":
                theirs.append(
                    time_rapier(args.rapier.resolve(), args.case, grains, args.threads)
                )
            else:
                theirs.append(time_lammps(args.case, grains, args.threads))
            print(f"granum {ours[-1]:.2f} s, {peer} {theirs[-1]:.2f} s", flush=True)
    print(f"granum is {min(theirs) / min(ours):.1f} times as fast as {peer}")


if __name__ == "__main__":
    main()
