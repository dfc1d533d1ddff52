"""The laws of bins: Beverloo's discharge rate and Janssen's floor load."""

from dataclasses import dataclass

import numpy as np

from ..lab import DENSITY, DIAMETER, GRAVITY, SCENES, Array, Keys, Lab, Run
from ..lammps import Lammps
from ..sheet import Sheet, figure, scatter
from .shapes import FALL_TIME, GRAIN_VOLUME, SOFT, exponent, slope, upright

# The solid fraction of a fill, and about that of the bed it settles to.
FILLED, SETTLED = 0.44, 0.58
# From the opening of a hole until its flow counts as steady, in s.
ONSET = 8 * FALL_TIME


def fill(radius: float, count: int, seed: int) -> dict[str, object]:
    """Return the keys of a loose column of grains in a tube."""
    height = count * GRAIN_VOLUME / (FILLED * np.pi * radius**2) + DIAMETER
    region = upright(radius, 0, height)
    return {"grains.0.count": count, "grains.0.region": region, "grains.0.seed": seed}


def silo(hole: int, depth: int, seed: int, brief: bool = False) -> tuple[Keys, float]:
    """Return the keys of a bin, whose sizes are in diameters, and when its flow is steady."""
    radius, height = 1.3 * hole * DIAMETER, depth * DIAMETER
    count = round(SETTLED * np.pi * radius**2 * height / GRAIN_VOLUME)
    opens = 0.1 + 0.3 * np.sqrt(depth / 50)
    steady = opens + ONSET
    keys: Keys = fill(radius, count, seed) | {
        "walls.floor.shape.hole_diameter": hole * DIAMETER,
        "walls.side.shape.radius": radius,
        "walls.plug.until": opens,
        "probes.bed.region": upright(
            radius - 2 * DIAMETER, 0.15 * height, 0.75 * height
        ),
        "duration": steady + (20 if brief or hole > 12 else 40) * FALL_TIME,
    }
    return keys, steady


def rate(run: Run, steady: float) -> float:
    return slope(run.rows("time", steady), run.rows("drain.mass", steady))


def discharge(
    lab: Lab,
    hole: int,
    depth: int,
    seed: int = 1,
    backend: str = "cpu",
    solver: Keys | None = None,
) -> tuple[float, float]:
    """Return the rate in kg/s and Beverloo's, for a hole and a depth in diameters."""
    keys, steady = silo(hole, depth, seed, brief=backend == "gpu")
    run = lab.run(SCENES / "beverloo.toml", {**keys, **(solver or {})}, backend=backend)
    bulk = DENSITY * run.rows("bed.solid_fraction", 0, steady - ONSET)[-1]
    law = 0.58 * bulk * np.sqrt(GRAVITY) * ((hole - 1.4) * DIAMETER) ** 2.5
    return rate(run, steady), law


def discharge_in_lammps(lab: Lab, hole: int, depth: int) -> float:
    keys, steady = silo(hole, depth, 1)
    return rate(Lammps(lab, SOFT).run(SCENES / "beverloo.toml", keys), steady)


def beverloo(lab: Lab, sheet: Sheet) -> None:
    # The hole and the depth in diameters, and the number of seeds.
    every = [(8, 24, 3), (12, 28, 3), (16, 32, 1), (20, 40, 1)]
    bins = every[: 1 if lab.small else 2 if lab.lean else None]
    means = []
    for hole, depth, seeds in bins:
        found = np.array([discharge(lab, hole, depth, n) for n in lab.seeds(seeds)])
        means.append(found.mean(axis=0))
        sheet.near_percent(f"Rate at D = {hole} d, kg/s", found[:, 0], means[-1][1], 15)
    if lab.small:
        return
    holes, (rates, laws) = np.array(bins)[:, 0], np.transpose(means)
    peers = np.array([discharge_in_lammps(lab, hole, depth) for hole, depth, _ in bins])
    power, peer_power = (exponent(holes - 1.4, found) for found in (rates, peers))
    sheet.near("Exponent of D − 1.4 d", power, 2.5, 0.1, peer_power)
    offset, peer_offset = (
        np.roots(np.polyfit(holes, found**0.4, 1))[0] for found in (rates, peers)
    )
    sheet.report(
        "Offset k in D − k d that fits an exponent of 2.5",
        offset,
        f"1.4; LAMMPS has {figure(peer_offset)}",
    )
    table = sheet.table("Hole, d", "Beverloo, kg/s", "granum", "LAMMPS")
    table += [list(map(figure, row)) for row in zip(holes, laws, rates, peers)]
    panel = sheet.panel("hole (diameters)", "discharge (kg/s)")
    panel.add(holes, laws, "k-", "Beverloo")
    panel.add(holes, rates, "o", "CPU")
    panel.add(holes, peers, "+", "LAMMPS")
    if lab.lean:
        sheet.unmeasured(
            "Rates at D = 16 and 20 d, with twice the fill, refined, and on the GPU"
        )
        return

    deep = [discharge(lab, 8, 48, seed)[0] for seed in (1, 2, 3)]
    sheet.near_percent("Rate at D = 8 d with twice the fill, kg/s", deep, rates[0], 5)
    refined = {"solver.time_step": 0.0005, "solver.max_overlap": 0.003}
    small = [discharge(lab, 8, 24, seed, solver=refined)[0] for seed in (1, 2, 3)]
    large = discharge(lab, 16, 32, solver=refined)[0]
    sheet.report("Rate at D = 8 d with step and overlap refined, kg/s", small)
    sheet.report("The same at D = 16 d", large)
    sheet.report(
        "Exponent between those two",
        exponent([6.6, 14.6], [float(np.mean(small)), large]),
    )
    on_gpu, law = discharge(lab, 8, 24, backend="gpu")
    sheet.near_percent("Rate at D = 8 d on the GPU, kg/s", on_gpu, law, 15)
    panel.add([8], [on_gpu], "x", "GPU")


@dataclass(frozen=True)
class Screening:
    """Janssen's law, fitted to the masses in a tube and those that its floor feels."""

    mass: Array
    felt: Array

    def law(self, mass: Array, saturation: float) -> Array:
        return saturation * -np.expm1(-mass / saturation)

    def misfit(self, saturation: float) -> float:
        return float(((self.law(self.mass, saturation) - self.felt) ** 2).sum())

    @property
    def saturation(self) -> float:
        trials = self.felt.max() * np.geomspace(0.3, 10, 4000)
        return float(min(trials, key=self.misfit))

    @property
    def r_squared(self) -> float:
        return 1 - self.misfit(self.saturation) / float(
            self.felt.var() * self.felt.size
        )


def janssen(lab: Lab, sheet: Sheet) -> None:
    radius, friction, mobilised = 7.5 * DIAMETER, 0.4, 1.1
    counts = [500, 1500, 3000, 6000] if lab.small else [750, 1500, 3000, 6000, 18000]
    panel = sheet.panel("mass in the tube (kg)", "mass on the floor (kg)")
    table = sheet.table("Backend", "Saturation mass, kg", "Depth scale, tube widths")

    def tube(count: int, seed: int, backend: str) -> Run:
        return lab.run(
            SCENES / "janssen.toml", fill(radius, count, seed), backend=backend
        )

    for backend, seeds in (
        [("cpu", [1])] if lab.small else [("cpu", [1, 2, 3]), ("gpu", [1])]
    ):
        fits, scales, imbalances = [], [], []
        # The fullest tube takes a software GPU an hour.
        fills = counts[:-1] if lab.lean and backend == "gpu" else counts
        for seed in seeds:
            runs = [tube(count, seed, backend) for count in fills]
            weight = np.array([run.weight for run in runs])
            floor, wall = (
                np.array([-run.mean(f"{name}.fz", mobilised) for run in runs])
                for name in ("floor", "tube")
            )
            imbalances.append(100 * np.abs((floor + wall) / weight - 1).max())
            fits.append(Screening(weight / GRAVITY, floor / GRAVITY))
            bulk = DENSITY * runs[-1].series["bed.solid_fraction"][-1]
            scales.append(fits[-1].saturation / (bulk * np.pi * radius**2 * 2 * radius))
            style = "C0o" if backend == "cpu" else "C1x"
            panel.add(
                fits[-1].mass, fits[-1].felt, style, backend.upper() * (seed == 1)
            )
        name = backend.upper()
        sheet.at_least(f"R² of the fit, {name}", [fit.r_squared for fit in fits], 0.98)
        sheet.within(f"K, {name}", 1 / (4 * friction * np.array(scales)), 0.4, 0.8)
        sheet.at_most(
            f"Worst error of the weight balance, {name}, %", max(imbalances), 0.5
        )
        if fills != counts:
            sheet.unmeasured(f"The tube of {counts[-1]:,} grains, {name}")
        saturations = [fit.saturation for fit in fits]
        table.append([name, scatter(saturations), scatter(scales)])
        if backend == "cpu":
            mass, mean = np.linspace(0, fits[0].mass[-1]), float(np.mean(saturations))
            panel.add(
                mass, fits[0].law(mass, mean), "k-", f"Janssen, {figure(mean)} kg"
            )
