"""Run validation cases, print their checks, and put them into docs/validation.md."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from . import page
from .cases import (
    bins,
    endurance,
    experiments,
    jamming,
    laboratory,
    materials,
    pebble_bed,
    random_scenes,
    single,
    slopes,
    trench,
    weak_spots,
)
from .lab import ROOT, Failure, Lab
from .sheet import Sheet

CASES: dict[str, Callable[[Lab, Sheet], None]] = {
    "rolling": single.rolling,
    "impact": single.impact,
    "jamming": jamming.jamming,
    "beverloo": bins.beverloo,
    "janssen": bins.janssen,
    "collapse": slopes.collapse,
    "repose": slopes.repose,
    "incline": slopes.incline,
    "pebble-packing": pebble_bed.pebble_packing,
    "measured-impact": laboratory.impact,
    "measured-hopper": laboratory.hopper,
    "measured-shear": laboratory.shear,
    "measured-drum": laboratory.drum,
    "measured-pile": laboratory.pile,
    "measured-dam-break": laboratory.dam_break,
    "thresholds": materials.thresholds,
    "loose-packing": materials.loose_packing,
    "fitted-clump": materials.fitted_clump,
    "elastic": materials.elastic,
    "tangential-restitution": materials.tangential_restitution,
    "bridges": materials.bridges,
    "cohesion": materials.cohesion,
    "breakage": materials.breakage,
    "drag": materials.drag,
    "packing": experiments.packing,
    "shaker": experiments.shaker,
    "pebble-bed": pebble_bed.pebble_flow,
    "trench": trench.trench,
    "trench-beds": trench.trench_beds,
    "trench-solvers": trench.trench_solvers,
    "trench-ipm": trench.trench_by_interior_points,
    "trench-published": trench.published_trench,
    "sedimentation": experiments.sedimentation,
    "column": weak_spots.column,
    "bouncy": weak_spots.bouncy,
    "steps": weak_spots.steps,
    "vibrated": weak_spots.vibrated,
    "weightless": weak_spots.weightless,
    "piston": weak_spots.piston,
    "endurance": endurance.endurance,
    "random": random_scenes.random_scenes,
}
# Those that `--small` runs unless others are named. A few more have a small size, which takes up to a minute.
SMALL = [
    "rolling",
    "impact",
    "measured-impact",
    "breakage",
    "drag",
    "janssen",
    "shaker",
    "vibrated",
    "weightless",
    "random",
]
# Those that `--lean` shortens.
LEAN = ["jamming", "beverloo", "janssen", "collapse", "incline", "bouncy"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/validate-physics", description=__doc__
    )
    parser.add_argument(
        "cases",
        nargs="*",
        metavar="CASE",
        help=f"of {', '.join(CASES)}; all by default",
    )
    parser.add_argument(
        "--granum", type=Path, required=True, help="the command to judge"
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=ROOT / "target/validation",
        help="the folder for the runs",
    )
    parser.add_argument("--threads", type=int, help="for each run on the CPU")
    parser.add_argument(
        "--small",
        action="store_true",
        help="run the cheap cases at small sizes, and leave the page alone",
    )
    parser.add_argument(
        "--lean",
        action="store_true",
        help=f"take one seed and leave out the dearest runs of {', '.join(LEAN)}",
    )
    parser.add_argument(
        "--reuse",
        action="store_true",
        help="keep the runs that an earlier call finished, even with another build",
    )
    options = parser.parse_args()
    known = SMALL if options.small else list(CASES)
    for name in options.cases:
        if name not in known:
            parser.error(f"{name!r} is not one of {', '.join(known)}")
    options.cases = options.cases or known
    return options


def main() -> int:
    options, missed = arguments(), []
    for name in options.cases:
        print(f"== {name}", file=sys.stderr)
        folder = options.out.resolve() / ("small" if options.small else "") / name
        lab = Lab(
            options.granum.resolve(),
            folder,
            options.small,
            options.reuse,
            options.threads,
            options.lean and name in LEAN,
        )
        sheet = Sheet()
        try:
            CASES[name](lab, sheet)
        except Failure as failure:
            print(f"error: {failure}", file=sys.stderr)
            missed.append(f"{name}: it did not finish")
            continue
        if runs := {run.folder: run.summary["accuracy_met"] for run in lab.judged}:
            sheet.equal("Runs that met their accuracy", sum(runs.values()), len(runs))
        print(sheet.markdown(), flush=True)
        missed += [f"{name}: {row.measure}" for row in sheet.misses()]
        if not options.small:
            page.publish(name, sheet, CASES, lab.lean)
    for miss in missed:
        print(f"missed: {miss}", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
