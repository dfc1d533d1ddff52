"""The density and the contacts at which equal spheres jam."""

import numpy as np
from numpy.typing import NDArray

from ..lab import DIAMETER, INSTANT, SCENES, Keys, Lab, Run, read_table
from ..lammps import Lammps
from ..sheet import Sheet, figure
from .shapes import STIFF

SCENE = SCENES / "compression.toml"
# Friction, and the published solid fraction and contacts with our tolerances.
TARGETS = [(0.0, (0.639, 0.005), (6.0, 0.15)), (0.3, (0.593, 0.01), (4.5, 0.25))]


def loaded_pairs(run: Run) -> NDArray[np.int_]:
    """Return the two ends of each loaded contact. Walls count as one more grain."""
    table = read_table(run.folder / "contacts.csv")
    walls = len(run.grains["x"])
    return np.nan_to_num([table["grain"], table["other"]], nan=walls).astype(int)


def touching_pairs(run: Run) -> NDArray[np.int_]:
    """Return the same for soft spheres, whose contacts bear load wherever they overlap."""
    # Small runs do not come here, so they do without SciPy.
    from scipy.spatial import KDTree

    position = run.vectors()
    pairs = KDTree(position).query_pairs(DIAMETER, output_type="ndarray").T
    # The pistons' places are not kept, so the outermost layer counts as touching them.
    outer = np.minimum(position - position.min(0), position.max(0) - position)
    (at_wall, _) = np.nonzero(outer < 0.01 * DIAMETER)
    return np.hstack([pairs, [at_wall, np.full_like(at_wall, len(position))]])


def mean_overlap(run: Run, ends: NDArray[np.int_]) -> float:
    """Return that of the contacts between grains, in percent of a radius."""
    position = run.vectors()
    first, second = position[ends[:, ends[1] < len(position)]]
    return float(200 * (1 - np.linalg.norm(first - second, axis=1).mean() / DIAMETER))


def contacts_of_load_bearers(
    run: Run, ends: NDArray[np.int_], friction: float
) -> float:
    """Return the mean contacts in the core, after taking out the grains that rattle."""
    position = run.vectors()
    fewest = 2 if friction else 4
    while True:
        counts = np.bincount(ends.ravel(), minlength=len(position) + 1)
        held = (counts[ends] >= fewest).all(axis=0)
        if held.all():
            break
        ends = ends[:, held]
    margin = 4 * DIAMETER
    inside = ((position > margin) & (position < position.max(0) - margin)).all(axis=1)
    return float(counts[:-1][inside & (counts[:-1] > 0)].mean())


def core_fraction(lab: Lab, run: Run) -> float:
    """Return what the scene's probe finds in the last state of a run of LAMMPS."""
    grains = [{"file": str(run.folder / "final.csv")}]
    keys = {
        "grains": grains,
        "walls": [],
        "duration": INSTANT,
        "solver.max_overlap": 0.5,
    }
    return float(lab.run(SCENE, keys, loose=True).series["core.solid_fraction"][0])


def jamming(lab: Lab, sheet: Sheet) -> None:
    panel = sheet.panel("time (s)", "solid fraction in the core")
    table = sheet.table("Packing", "Mean overlap, % of a radius", "Contacts")
    # Each variant's name, backend, settings, seeds and style of curve.
    variants: list[tuple[str, str, Keys, int, str]] = [
        ("CPU", "cpu", {}, 3, "-"),
        ("GPU", "gpu", {}, 1, "o"),
        ("a tenth of the overlap", "cpu", {"solver.max_overlap": 0.001}, 1, "--"),
    ]
    for colour, (friction, fraction, contacts) in enumerate(TARGETS):
        keys = {"materials.glass.friction": friction}
        peer = Lammps(lab, STIFF).run(SCENE, keys)
        peer_fraction, ends = core_fraction(lab, peer), touching_pairs(peer)
        peer_count = contacts_of_load_bearers(peer, ends, friction)
        name = f"Friction {friction:g}, LAMMPS"
        table.append([name, figure(mean_overlap(peer, ends)), figure(peer_count)])

        for variant, backend, solver, seeds, style in variants:
            name = f"friction {friction:g}, {variant}"
            if lab.lean and backend == "gpu":
                sheet.unmeasured(f"Solid fraction and contacts, {name}")
                continue
            runs = [
                lab.run(SCENE, {**keys, **solver, "grains.0.seed": n}, backend=backend)
                for n in lab.seeds(seeds)
            ]
            fractions = [run.series["core.solid_fraction"] for run in runs]
            last = [history[-1] for history in fractions]
            sheet.near(f"Solid fraction, {name}", last, *fraction, peer_fraction)
            counts = [
                contacts_of_load_bearers(r, loaded_pairs(r), friction) for r in runs
            ]
            measure = f"Contacts of a load-bearing grain, {name}"
            sheet.near(measure, counts, *contacts, peer_count)
            overlap = mean_overlap(runs[0], loaded_pairs(runs[0]))
            table.append([f"F{name[1:]}", figure(overlap), figure(counts[0])])
            time = runs[0].series["time"]
            panel.add(time[2:], fractions[0][2:], f"C{colour}{style}", name)
        panel.add([0, peer.summary["time"]], [fraction[0]] * 2, "k:")
