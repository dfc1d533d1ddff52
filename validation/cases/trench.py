"""The draft force on the blade of Kleinert, Simeon and Dressler."""

from pathlib import Path

import numpy as np

from ..lab import Array, Keys, Lab, Run
from ..lammps import Lammps
from ..sheet import Panel, Sheet, figure

# The time in which a bed settles, in s.
SETTLED = 0.4
REFINED = {
    "solver.time_step": 0.0005,
    "solver.max_overlap": 0.001,
    "solver.tolerance": 0.003,
}


def drafts(runs: list[Run], start: float = 0) -> Array:
    """Return the mean force against each run's blade, by default over the whole cut."""
    return np.array([-run.mean("blade.fx", start) for run in runs])


def trench(lab: Lab, sheet: Sheet) -> None:
    scene = lab.example("trench", 6000)
    # A draft of 1,000 N, shared by 80 grains, closes their contacts by 0.1% of a radius.
    lammps = Lammps(lab, 1e6)
    cut: Keys = {"walls.blade.motion.from": 0.0, "duration": 1.8}
    settle: list[Keys] = [
        {"grains.bed.seed": n, "duration": SETTLED} for n in (1, 2, 3)
    ]
    beds = [lab.run(scene, keys) for keys in settle]
    cuts = {
        "Default": [lab.run(scene, cut, start=bed) for bed in beds],
        "Converged": [lab.run(scene, {**cut, **REFINED}, start=bed) for bed in beds],
        "LAMMPS": [lammps.run(scene, cut, start=lammps.run(scene, k)) for k in settle],
    }
    ours, converged, peer = (drafts(runs) for runs in cuts.values())
    sheet.near_percent(
        "Default draft against the converged, N", ours, converged.mean(), 5
    )
    sheet.near_percent("Default draft against LAMMPS, N", ours, peer.mean(), 10)

    table = sheet.table("Mean draft, N", "Bed 1", "Bed 2", "Bed 3")
    panel = sheet.panel("time (s)", "draft, mean of three beds (N)")
    for name, runs in cuts.items():
        table.append([name, *map(figure, drafts(runs))])
        force = -np.mean([run.series["blade.fx"] for run in runs], axis=0)
        panel.add(runs[0].series["time"], force, "-", name)


def published_trench(lab: Lab, sheet: Sheet) -> None:
    scene = lab.example("trench", "published")
    probe = {
        "name": "bed",
        "type": "region",
        "region": {"min": [1, -0.4, -0.4], "max": [3, 0.4, -0.1]},
    }
    run = lab.run(scene, {"probes": [probe]})
    sheet.equal("Spheres", run.summary["grains"], 105_144)
    sheet.near_percent(
        "Bulk density, kg/m³",
        2450 * run.rows("bed.solid_fraction", 0, SETTLED + 0.025)[-1],
        1382,
        3,
    )
    sheet.report("Seconds of cutting", run.summary["time"] - SETTLED)
    sheet.report(
        "Mean draft over their second half, N",
        drafts([run], (run.summary["time"] + SETTLED) / 2),
    )
    sheet.report(
        "Computing seconds for a simulated one",
        run.summary["stepping_seconds"] / run.summary["time"],
        "83,945 on the authors' machine",
    )
    sheet.panel("time (s)", "draft (N)").add(
        run.series["time"], -run.series["blade.fx"], "-"
    )


# The tolerances of each method, as far as it gets in minutes.
TOLERANCES = {
    "auto": [0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4],
    "pgj": [0.3, 0.1, 0.03, 0.01],
    "apgd": [0.3, 0.1, 0.03, 0.01, 1e-3],
    "ipm": [0.3, 0.1, 0.03, 0.01, 1e-3],
}


# A trench of 800 spheres with half the blade, which the slowest method can still cut.
HALF_SIZE: Keys = {
    "grains.bed.count": 800,
    "grains.bed.region": {"min": [0, -0.11, -0.15], "max": [0.36, 0.11, 0.06]},
    "walls.trench.shape": {
        "type": "bin",
        "min": [0, -0.11, -0.15],
        "max": [0.36, 0.11, 0.4],
    },
    "walls.blade.shape": {
        "type": "box",
        "min": [0, -0.05, -0.09],
        "max": [0.02, 0.05, 0.4],
    },
}
SHORT_CUT: Keys = {**HALF_SIZE, "walls.blade.motion.from": 0.0, "duration": 0.4}


def small_bed(lab: Lab, scene: Path, seed: int) -> Run:
    return lab.run(scene, {**HALF_SIZE, "duration": SETTLED, "grains.bed.seed": seed})


def trench_beds(lab: Lab, sheet: Sheet) -> None:
    scene, seeds = lab.example("trench", 6000), range(1, 11)
    beds = [small_bed(lab, scene, seed) for seed in seeds]
    default, refined = (
        drafts([lab.run(scene, {**SHORT_CUT, **solver}, start=bed) for bed in beds])
        for solver in ({}, REFINED)
    )
    sheet.report("Converged draft, N", refined)
    sheet.near_percent("Default draft against it, N", default, refined.mean(), 5)
    sheet.report("Default over converged in the worst bed", (default / refined).max())
    panel = sheet.panel("bed", "mean draft (N)")
    panel.add(seeds, default, "o", "default")
    panel.add(seeds, refined, "x", "converged")


def drafts_by_tolerance(
    lab: Lab,
    sheet: Sheet,
    scene: Path,
    bed: Run,
    cut: Keys,
    methods: dict[str, list[float]],
) -> tuple[Panel, dict[str, float]]:
    """List and plot the draft at each tolerance. Return the plot, and each method's last."""
    tightest = {}
    panel = sheet.panel("tolerance", "mean draft (N)", log="xy")
    table = sheet.table(
        "Method", "Tolerance", "Mean draft, N", "Peak overlap, %", "Iterations a step"
    )
    for method, tolerances in methods.items():
        found = []
        for tolerance in tolerances:
            # With the guard out of the way, the tolerance alone ends a solve.
            solver = {
                "method": method,
                "tolerance": tolerance,
                "time_step": 0.01,
                "max_overlap": 0.5,
                "max_iterations": 5000,
            }
            run = lab.run(scene, {**cut, "solver": solver}, start=bed, loose=True)
            found.append(drafts([run])[0])
            summary = run.summary
            work = summary["iterations"] / summary["steps"]
            figures = (tolerance, found[-1], 100 * summary["peak_overlap"], work)
            table.append([f"`{method}`", *map(figure, figures)])
        panel.add(tolerances, found, "o-", method)
        tightest[method] = found[-1]
    return panel, tightest


def trench_solvers(lab: Lab, sheet: Sheet) -> None:
    scene = lab.example("trench", 6000)
    bed = small_bed(lab, scene, 1)
    (converged,) = drafts([lab.run(scene, {**SHORT_CUT, **REFINED}, start=bed)])
    sheet.report("Converged draft, N", converged)
    panel, _ = drafts_by_tolerance(lab, sheet, scene, bed, SHORT_CUT, TOLERANCES)
    panel.add([1e-4, 0.3], [converged] * 2, "k:", "converged, Coulomb")


def trench_by_interior_points(lab: Lab, sheet: Sheet) -> None:
    scene = lab.example("trench", 10_000)
    bed = lab.run(scene, {"duration": SETTLED})
    cut: Keys = {"walls.blade.motion.from": 0.0, "duration": 0.2}
    methods = {"ipm": [0.3, 0.1, 0.03, 0.01], "apgd": [1e-3]}
    sheet.report("Spheres", bed.summary["grains"])
    _, tightest = drafts_by_tolerance(lab, sheet, scene, bed, cut, methods)
    sheet.near_percent(
        "Draft of `ipm` at 0.01 against `apgd` at 0.001, N",
        tightest["ipm"],
        tightest["apgd"],
        10,
    )
