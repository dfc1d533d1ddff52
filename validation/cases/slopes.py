"""Grains on a rough floor: a collapsing column, a heap at rest, and flow down an incline."""

from itertools import pairwise

import numpy as np

from ..lab import DIAMETER, GRAVITY, SCENES, Array, Lab, Run
from ..lammps import Lammps, Solver
from ..sheet import Sheet
from .shapes import FALL_TIME, GRAIN_VOLUME, SOFT, STIFF, binned, exponent, slope

# Of the periodic cells, in m.
WIDTH = 0.05
SETTLED = 0.58


def run_out(solver: Solver, aspect: float, seed: int) -> float:
    """Return (L − L₀)/L₀, where L is where the deposit first thins to under one diameter."""
    scene, length = SCENES / "collapse.toml", 15 * DIAMETER
    height = aspect * length
    opens, flows = 0.1 + 0.4 * np.sqrt(height), 4 * np.sqrt(height / GRAVITY)
    keys = {
        "grains.column.count": round(SETTLED * length * height * WIDTH / GRAIN_VOLUME),
        "grains.column.region.max.2": 1.3 * height + DIAMETER,
        "grains.column.seed": seed,
        "grains.roughness.seed": seed,
        "walls.gate.until": opens,
        "duration": opens + 0.4 + flows,
    }
    grains = solver.run(scene, keys).grains
    edges = np.arange(0, 3, 2 * DIAMETER)
    x, volume = binned(grains["x"], 4 / 3 * np.pi * grains["radius"] ** 3, edges)
    thickness = volume / (SETTLED * WIDTH * np.diff(edges))
    end = np.argmax(thickness < DIAMETER)
    front = np.interp(DIAMETER, thickness[[end, end - 1]], x[[end, end - 1]])
    return float(front / length - 1)


def collapse(lab: Lab, sheet: Sheet) -> None:
    panel = sheet.panel("aspect a", "run-out (L − L₀)/L₀", log="xy")
    ranges = [
        ("below 3", [0.75, 1.25, 2.0, 2.75], 1.2, 1.0),
        ("above 3", [3.5, 6.0, 10.0], 1.6, 2 / 3),
    ]
    for name, aspects, factor, power in ranges:
        found = np.array(
            [[run_out(lab, a, seed) for a in aspects] for seed in lab.seeds(3)]
        )
        peer = np.array([run_out(Lammps(lab, STIFF), a, 1) for a in aspects])
        law = np.array(aspects) ** power
        powers = [exponent(aspects, row) for row in found]
        sheet.near(f"Exponent {name}", powers, power, 0.15, exponent(aspects, peer))
        factors = (found / law).mean(axis=1)
        sheet.near_percent(f"Factor {name}", factors, factor, 25, (peer / law).mean())
        for aspect, ours, soft in zip(aspects, found.T, peer):
            sheet.near_percent(
                f"Run-out at a = {aspect:g}, against LAMMPS", ours, soft, 10
            )
        panel.add(aspects, factor * law, "k-", "law" * (power == 1))
        panel.add(
            np.tile(aspects, len(found)), found.ravel(), "C0o", "granum" * (power == 1)
        )
        panel.add(aspects, peer, "C1x", "LAMMPS" * (power == 1))


def repose_angle(lab: Lab, friction: float, rolling: float, seed: int) -> float:
    """Return the slope of a line through the highest grain of each slice, without the two ends."""
    keys = {
        "materials.glass.friction": friction,
        "materials.glass.rolling_friction": rolling,
        "grains.bed.seed": seed,
        "grains.roughness.seed": seed,
    }
    x, _, z = lab.run(SCENES / "repose.toml", keys).vectors().T
    slices = [
        (low <= x) & (x < high) for low, high in pairwise(np.linspace(0.04, 0.34, 16))
    ]
    tops = [np.flatnonzero(inside)[z[inside].argmax()] for inside in slices]
    return float(np.degrees(np.arctan(-slope(x[tops], z[tops]))))


def repose(lab: Lab, sheet: Sheet) -> None:
    def angles(friction: float, rolling: float) -> Array:
        return np.array(
            [repose_angle(lab, friction, rolling, seed) for seed in (1, 2, 3)]
        )

    plain = angles(0.4, 0)
    sheet.within("Angle of glass beads, °", plain, 22 - 3, 26 + 3)
    for name, values, found in [
        ("sliding", [0.1, 0.2, 0.4], [angles(0.1, 0), angles(0.2, 0), plain]),
        ("rolling", [0, 0.03, 0.1], [plain, angles(0.4, 0.03), angles(0.4, 0.1)]),
    ]:
        rises = np.diff(np.mean(found, axis=1))
        sheet.at_least(f"Least rise with {name} friction, °", rises.min(), 0)
        panel = sheet.panel(f"{name} friction", "angle of repose (°)")
        panel.add(np.repeat(values, 3), np.ravel(found), "C0o")
        panel.add(values, np.mean(found, axis=1), "C0-")


def tilted(
    solver: Solver,
    degrees: float,
    seconds: float,
    start: Run | None,
    seed: int = 1,
) -> Run:
    angle = np.radians(degrees)
    keys = {
        "gravity": [GRAVITY * np.sin(angle), 0, -GRAVITY * np.cos(angle)],
        "duration": seconds,
        "grains.layer.seed": seed,
        "grains.roughness.seed": seed,
    }
    return solver.run(SCENES / "incline.toml", keys, start=start)


def incline(lab: Lab, sheet: Sheet) -> None:
    runs = {24.5: tilted(lab, 24.5, 20, None)}
    runs[27.5] = tilted(lab, 27.5, 20, runs[24.5])
    peer = tilted(Lammps(lab, SOFT), 27.5, 20, runs[24.5])

    def late(run: Run) -> float:
        return float(run.summary["time"] * 2 / 3)

    def speed(run: Run) -> float:
        """Return the mean over the last third, in √(g d)."""
        return run.mean("layer.vx", late(run)) * FALL_TIME / DIAMETER

    def unbalanced(run: Run, angle: float) -> float:
        """Return the percentage of the downhill pull that still speeds the layer up."""
        gain = slope(run.rows("time", late(run)), run.rows("layer.vx", late(run)))
        return float(100 * gain / (GRAVITY * np.sin(np.radians(angle))))

    if lab.lean:
        sheet.unmeasured("Speeds from 18 to 21°, and the unbalanced pull at 21°")
    else:
        runs[21] = tilted(lab, 21, 20, runs[24.5])
        runs |= {angle: tilted(lab, angle, 8, runs[21]) for angle in (18, 19, 20)}
        sheet.at_most("Speed at 18°, √(g d)", round(abs(speed(runs[18])), 3), 0.01)
        for angle in (19.0, 20.0):
            sheet.report(f"Speed at {angle:g}°, √(g d)", round(speed(runs[angle]), 3))
        sheet.at_least("Speed at 21°, √(g d)", speed(runs[21]), 0.01)
        sheet.near("Unbalanced pull at 21°, %", unbalanced(runs[21], 21), 0, 1)
    steady = [runs[24.5]] + [tilted(lab, 24.5, 20, None, n) for n in lab.seeds(3)[1:]]
    sheet.report("Speed at 24.5°, √(g d)", list(map(speed, steady)))
    sheet.near("Unbalanced pull at 24.5°, %", unbalanced(runs[24.5], 24.5), 0, 1)
    ours, soft = (unbalanced(run, 27.5) for run in (runs[27.5], peer))
    sheet.at_least("Unbalanced pull at 27.5°, %", ours, 1, soft)
    sheet.near_percent(
        "Speed at 27.5° against LAMMPS, √(g d)", speed(runs[27.5]), speed(peer), 10
    )

    history = sheet.panel("time (s)", "mean speed (m/s)")
    for angle, run in sorted(runs.items()):
        history.add(run.series["time"], run.series["layer.vx"], "-", f"{angle:g}°")
    history.add(peer.series["time"], peer.series["layer.vx"], "k:", "27.5°, LAMMPS")
    panel, misfits = sheet.panel("speed at 24.5° (m/s)", "height (diameters)"), []
    for run in steady:
        z, along = run.grains["z"], run.grains["vx"]
        top = 2 * z.mean()
        edges = np.linspace(0, top, 21)
        middle, counts = binned(z, np.ones_like(z), edges)
        profile = binned(z, along, edges)[1] / counts
        shape = 1 - (1 - middle / top) ** 1.5
        bagnold = shape * (shape @ profile) / (shape @ shape)
        misfits.append(100 * np.sqrt(np.mean((profile - bagnold) ** 2)) / bagnold[-1])
        panel.add(profile, middle / DIAMETER, "C0o", "granum" * (run is steady[0]))
        panel.add(bagnold, middle / DIAMETER, "k-", "Bagnold" * (run is steady[0]))
    sheet.at_most("Misfit of Bagnold's profile, rms % of the top speed", misfits, 5)
