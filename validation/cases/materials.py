"""The models of real materials: convex, fitted, elastic, damp, breakable and light grains."""

import os

import numpy as np

from .. import lammps
from ..lab import GRAVITY, INSTANT, SCENES, Array, Keys, Lab, Run
from ..sheet import Sheet
from .laboratory import points
from .shapes import slope
from .single import elastic_reversal, strike

LONE = SCENES / "lone-grains.toml"
FLOOR = {"type": "plane", "point": [0, 0, 0], "normal": [0, 0, 1]}


def ball(radius: float, *positions: object, **keys: object) -> Keys:
    """Return an entry of `grains` for `LONE`."""
    return {"material": "own", "radius": radius, "positions": positions, **keys}


def lid(height: float, **motion: object) -> Keys:
    """Return a wall that faces down."""
    shape = {"type": "plane", "point": [0, 0, height], "normal": [0, 0, -1]}
    return {"name": "lid", "material": "own", "shape": shape, "motion": motion}


def thresholds(lab: Lab, sheet: Sheet) -> None:
    half = 0.01
    cube: Keys = {"type": "box", "min": [-half] * 3, "max": [half] * 3}
    upright = {"center": [0, 0, 0], "axis": [0, 0, 1], "radius": half}
    cylinder: Keys = {"type": "cylinder", **upright, "length": 4 * half}

    def moves(shape: Keys, height: float, friction: float, incline: float) -> bool:
        grain = {"material": "own", "shape": "own", "positions": [[0, 0, height]]}
        keys = {
            "shapes": {"own": shape},
            "materials.own.friction": friction,
            "gravity": GRAVITY * np.array([incline, 0, -1]) / np.hypot(incline, 1),
            "walls": [{"name": "floor", "material": "own", "shape": FLOOR}],
        }
        run = lab.run(LONE, {**keys, "grains": [grain], "duration": 0.6})
        return bool(run.grains["x"][0] > 0.1 * half)

    panel = sheet.panel("slope in theory", "slope found")
    panel.add([0, 1], [0, 1], "k-")
    for name, shape, height in [("cube", cube, half), ("cylinder", cylinder, 2 * half)]:
        for way, friction in [("slides", 0.3), ("topples", 2.0)]:
            low, high = 0.0, 1.3
            for _ in range(10):
                middle = (low + high) / 2
                is_above = moves(shape, height, friction, middle)
                low, high = (low, middle) if is_above else (middle, high)
            expected = min(friction, half / height)
            sheet.near_percent(f"Slope at which a {name} {way}", high, expected, 1)
            panel.add([expected], [high], "o", f"{name} {way}")


def loose_packing(lab: Lab, sheet: Sheet) -> None:
    volume, area = np.pi / 6 * 0.01**3, 0.06**2
    panel = sheet.panel("height (mm)", "solid below, over the cell's area (mm)")
    for name, published in [("cubes", 0.54), ("cylinders†", 0.596)]:
        shape, fractions = name.rstrip("s†"), []
        for seed in lab.seeds(3):
            keys = {"grains.0.shape": shape, "grains.0.seed": seed}
            heights = np.sort(lab.run(SCENES / "loose-packing.toml", keys).grains["z"])
            solid = volume / area * np.arange(len(heights))
            inner = slice(len(heights) // 6, -len(heights) // 6)
            fractions.append(slope(heights[inner], solid[inner]))
        sheet.near(f"Solid fraction of {name}", fractions, published, 0.02)
        panel.add(1e3 * heights, 1e3 * solid, "-", shape)


def fitted_clump(lab: Lab, sheet: Sheet) -> None:
    scene = lab.example("pebbles")
    lines = [line.split() for line in (scene.parent / "pebble.obj").open()]
    corners = 1e-3 * np.array([line[1:] for line in lines if line[0] == "v"], float)
    quads = corners[np.array([line[1:] for line in lines if line[0] == "f"], int) - 1]
    normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    normals *= np.sign(np.sum(normals * quads[:, 0], axis=1))[:, None]
    samples = np.random.default_rng(1).uniform(-1, 1, (400_000, 3)) * [
        0.02,
        0.015,
        0.011,
    ]
    in_mesh = np.all(
        samples @ normals.T <= np.sum(normals * quads[:, 0], axis=1), axis=1
    )

    counts, covered = [5, 10, 20, 40], []
    for count in counts:
        grain = {"material": "stone", "clump": "pebble", "positions": [[0, 0, 0]]}
        keys = {"clumps.pebble.sphere_count": count, "grains": [grain], "walls": []}
        dump = {"output.frame_interval": 1, "output.frame_dump": True}
        spheres = next(lab.run(scene, {**keys, **dump, "duration": INSTANT}).frames(-1))
        centers = np.column_stack([spheres[axis] for axis in "xyz"])
        centers += samples[in_mesh].mean(axis=0)
        in_spheres = np.zeros_like(in_mesh)
        for center, radius in zip(centers, spheres["radius"]):
            in_spheres |= np.linalg.norm(samples - center, axis=1) < radius
        volume = in_spheres.sum() / in_mesh.sum()
        sheet.near_percent(f"Volume of {count} spheres over the mesh's", volume, 1, 3)
        covered.append((in_spheres & in_mesh).sum() / in_mesh.sum())
        sheet.report("The share of the mesh that they cover", covered[-1])
    sheet.panel("spheres", "share of the mesh covered", "x").add(counts, covered, "o-")


def pressures_in_lammps(
    lab: Lab, start: Run, rate: float, seconds: float
) -> tuple[Array, float]:
    """Return the pressure in 20 parts of an even compression of `start`, and the seconds of CPU."""
    sides = [start.series[f"cell_length_{axis}"][-1] for axis in "xyz"]
    low = (0.105 - np.array(sides)) / 2
    rows = zip(2 * start.grains["radius"], start.vectors())
    atoms = [
        f"{n} 1 {size} 2500 {lammps.words(at)}" for n, (size, at) in enumerate(rows, 1)
    ]
    box = [
        f"{a} {a + side} {axis}lo {axis}hi" for a, side, axis in zip(low, sides, "xyz")
    ]
    head = ["Packing", "", f"{len(atoms)} atoms", "1 atom types", *box, "", "Atoms", ""]
    # A fifth of the Rayleigh time of the smallest grain.
    part = round(seconds / 20 / 7.8e-6)
    strains = " ".join(
        f"{axis} erate {rate * 0.105 / side}" for axis, side in zip("xyz", sides)
    )
    deck = f"""units si
atom_style sphere
newton off
comm_modify vel yes
read_data scene.data
neighbor 0.001 bin
pair_style granular
pair_coeff * * hertz/material 1e9 0.3 0.3 tangential mindlin NULL 1.0 0.3 damping tsuji
timestep {seconds / 20 / part}
fix move all nve/sphere
fix shrink all deform 1 {strains}
compute load all pressure NULL pair
fix series all ave/time {part} 1 {part} c_load file series.txt
run {20 * part}
"""
    folder = lab.place("lammps-elastic-bed", deck, atoms)
    (folder / "scene.data").write_text("\n".join(head + atoms) + "\n")
    (folder / "scene.in").write_text(deck)
    began = os.times().children_user
    lammps.call(folder, "lmp", "-in", "scene.in")
    return np.loadtxt(folder / "series.txt")[:, 1], os.times().children_user - began


def elastic(lab: Lab, sheet: Sheet) -> None:
    radius = 0.01
    for modulus, depth in [(1e6, 1e-3), (1e9, 1e-4), (7e10, 1e-5)]:
        floor = {"name": "floor", "material": "own", "shape": FLOOR}
        walls = [floor, lid(2 * radius, velocity=[0, 0, -2 * depth], until=1)]
        keys = {
            "materials.own.youngs_modulus": modulus,
            "duration": 1.2,
            "walls": walls,
        }
        run = lab.run(LONE, {**keys, "grains": [ball(radius, [0, 0, radius])]})
        hertz = 4 / 3 * modulus / (2 * (1 - 0.3**2)) * np.sqrt(radius * depth**3)
        sheet.near_percent(
            f"Force at E = {modulus:g} Pa, N", run.mean("lid.fz", 1.1), hertz, 2
        )

    scene, start, seconds, rate = SCENES / "elastic-bed.toml", 0.3, 0.1, -0.055
    packed, pressed = lab.run(scene, {"duration": start}), lab.run(scene)
    theirs, their_time = pressures_in_lammps(lab, packed, rate, seconds)
    stress = np.mean(
        [pressed.rows(f"cell_stress_{a}{a}", start + 1e-3) for a in "xyz"], axis=0
    )
    # A row is a mean since the one before.
    times = pressed.rows("time", start + 1e-3) - start - 0.0025
    strain_rate = -3 * rate * 0.105 / packed.series["cell_length_x"][-1]
    curves = {
        "granum": (times, stress),
        "LAMMPS": (np.linspace(0, seconds, 21), theirs),
    }
    panel = sheet.panel("volume strain (%)", "pressure (kPa)")
    for name, (time, pressure) in curves.items():
        panel.add(100 * strain_rate * time, pressure / 1e3, ".-", name)
    for middle in (200e3, 300e3, 400e3):
        near = [(t, p, np.abs(p - middle) < 60e3) for t, p in curves.values()]
        ours, peer = (
            slope(strain_rate * t[kept], p[kept]) / 1e6 for t, p, kept in near
        )
        sheet.near_percent(f"Bulk modulus at {middle / 1e3:g} kPa, MPa", ours, peer, 10)
    our_time = pressed.summary["stepping_seconds"] - packed.summary["stepping_seconds"]
    sheet.at_most("Time of the compression over LAMMPS's", our_time / their_time, 0.2)
    hurried, hurried_time = pressures_in_lammps(lab, packed, 10 * rate, seconds / 10)
    sheet.report(
        "The same if LAMMPS compresses ten times as fast", our_time / hurried_time
    )
    sheet.report(
        "Its last pressure then, over that of the slow run", hurried[-1] / theirs[-1]
    )


def tangential_restitution(lab: Lab, sheet: Sheet) -> None:
    names = [
        "Share of the tangential speed kept",
        "Spin in rad/s",
        "Angle of rebound in °",
    ]
    for index, (key, name) in enumerate(zip(["speed_kept", "spin", "rebound"], names)):
        degrees, measured = points("impact", key)
        ours = strike(lab, degrees, 1, tangential=0.44)[index]
        for angle, found, expected in zip(degrees, ours, measured):
            sheet.near_percent(f"{name}, at {angle:.0f}°", found, expected, 5)
        panel = sheet.panel("angle from the normal (°)", name.lower())
        panel.add(degrees, measured, "C3s", "measured")
        panel.add(degrees, ours, "C0o", "0.44")
        panel.add(degrees, strike(lab, degrees, 1)[index], "k.", "0")
    shares = np.linspace(0.02, 0.5, 25)
    kept = strike(lab, np.degrees(np.arctan(7 * 0.092 * shares)), 1, tangential=0.44)[0]
    error = np.abs(3.5 * (1 - kept) - 1 - elastic_reversal(shares, 0.24)).max()
    sheet.at_most("Worst error of the reversal against Maw and others", error, 0.04)


def bridges(lab: Lab, sheet: Sheet) -> None:
    radius, liquid, speed = 0.001, 0.01, 2e-4
    keys = {"materials.own.liquid_fraction": liquid, "duration": 1.5}
    grains = [ball(radius, [0, 0, 0], fixed=True, name="held")]
    grains += [ball(radius, [0, 0, 2 * radius], velocity=[0, 0, speed])]
    # So heavy that the bridge does not slow it.
    heavy = {"materials.own.density": 1e13, "solver.time_step": 0.002}
    run = lab.run(LONE, {**keys, **heavy, "grains": grains})
    gaps, pulls = speed * (run.rows("time", 0) - 0.0075), run.rows("held.fz", 0)
    volume = liquid * 4 / 9 * np.pi * radius**3
    half = gaps / 2 * np.sqrt(radius / volume)
    published = 2 * np.pi * radius * 0.072 / (1 + 2.1 * half + 10 * half**2)
    holds = gaps < 0.98 * np.cbrt(volume)
    error = 100 * np.abs(pulls / published - 1)[holds].max()
    sheet.at_most("Worst error of the force against Willett and others, %", error, 2)
    rupture = gaps[pulls > 0].max()
    sheet.near_percent("Rupture distance, µm", 1e6 * rupture, 1e6 * np.cbrt(volume), 2)

    def slopes(tension: float, seed: int) -> tuple[float, float]:
        wetting = (
            {"materials.sand.surface_tension": tension}
            if tension
            else {"materials.sand.liquid_fraction": 0}
        )
        x, _, z = lab.run(scene, {**wetting, "grains.bed.seed": seed}).vectors().T
        edges = np.linspace(0.005, 0.06, 12)
        tops = [z[(x > low) & (x < low + 0.005)].max(initial=0) for low in edges]
        return float(np.mean(tops) / 0.035), -slope(edges, tops)

    scene, tensions = lab.example("wet-heap"), np.array([0, 0.03, 0.072, 0.12])
    bond = 2 * np.pi * 0.002 * tensions / (2650 * 4 / 3 * np.pi * 0.002**3 * GRAVITY)
    found = [[slopes(tension, seed) for seed in lab.seeds(3)] for tension in tensions]
    angles, of_lines = np.degrees(np.arctan(found)).transpose(2, 0, 1)
    for number, own, of_line in zip(bond, angles, of_lines):
        sheet.report(f"Angle at a Bond number of {number:.2f}, °", own)
        sheet.report("That of a line fitted to the surface, °", of_line)
    sheet.at_least("Least rise, °", np.diff(angles.mean(axis=1)).min(), 0)
    sheet.panel("Bond number", "angle of repose (°)").add(
        bond, angles.mean(axis=1), "o-"
    )


def cohesion(lab: Lab, sheet: Sheet) -> None:
    scene, area, stresses = lab.example("caking"), np.pi * 0.03**2, [5e3, 10e3, 20e3]
    strengths = []
    for stress in stresses:
        run = lab.run(scene, {"changes.0.motion.piston.force.2": -stress * area})
        strengths.append(run.rows("lid.fz", 0.6).max() / area / 1e3)
        sheet.report(
            f"Unconfined strength after {stress / 1e3:g} kPa, kPa", strengths[-1]
        )
    sheet.at_least("Least rise, kPa", np.diff(strengths).min(), 0)
    panel = sheet.panel("consolidating stress (kPa)", "unconfined strength (kPa)")
    panel.add(np.divide(stresses, 1e3), strengths, "o-")

    def drained(slot: int, share: float) -> float:
        edges = {
            "walls.left_floor.shape.max.0": -slot * 0.005,
            "walls.right_floor.shape.min.0": slot * 0.005,
        }
        keys = {**edges, "materials.powder.consolidation_cohesion": share}
        summary = lab.run(SCENES / "arching.toml", keys).summary
        return float(100 * summary["mass_removed"] / summary["mass_inserted"])

    slots = [6, 10, 14, 18]
    shares = [drained(slot, 0.1) for slot in slots]
    sheet.at_least("Drained in 1 s through 6 d without cohesion, %", drained(6, 0), 25)
    sheet.at_most("With it, %", shares[0], 5)
    sheet.at_least("With it, through 18 d, %", shares[-1], 50)
    sheet.panel("slot (d)", "drained in 1 s (%)").add(slots, shares, "o-")


def breakage(lab: Lab, sheet: Sheet) -> None:
    radius, selectivity, threshold, side = 0.01, 10, 0.03, 20 if lab.small else 50
    places = [[0.2 * i, 0.2 * j, 0.023] for i in range(side) for j in range(side)]
    law = {"impact_selectivity": selectivity, "impact_threshold": threshold}
    keys = {
        "materials.own.breakage": {"smallest_diameter": radius, **law},
        "walls": [{"name": "floor", "material": "own", "shape": FLOOR}],
    }
    speeds, shares = np.array([1.6, 2.5, 3.5, 5, 7]), []
    severities = radius * speeds**2
    theory = 1 - np.exp(-selectivity * np.maximum(severities - threshold, 0))
    for speed, expected in zip(speeds, theory):
        grains = [ball(radius, *places, velocity=[0.5, 0, -speed])]
        run = lab.run(LONE, {**keys, "grains": grains})
        radii = run.grains["radius"]
        shares.append(1 - np.sum(radii == radius) / len(places))
        scatter = np.sqrt(expected * (1 - expected) / len(places))
        sheet.near(f"Share broken at {speed:g} m/s", shares[-1], expected, 3 * scatter)
    error = abs(np.sum(radii**3) / (len(places) * radius**3) - 1)
    sheet.at_most("Relative error of the mass", error, 1e-12)
    panel = sheet.panel("diameter × energy per mass (J m/kg)", "share broken")
    panel.add(severities, theory, "k-", "Vogel and Peukert")
    panel.add(severities, shares, "o", "granum")


def standard_drag(reynolds: float) -> float:
    """Return a sphere's drag coefficient, by table 5.2 of Clift, Grace and Weber (1978)."""
    w = np.log10(reynolds)
    if reynolds < 20:
        return float(24 / reynolds * (1 + 0.1315 * reynolds ** (0.82 - 0.05 * w)))
    if reynolds < 260:
        return float(24 / reynolds * (1 + 0.1935 * reynolds**0.6305))
    cubic = (
        [0.1558, -1.1242, 1.6435]
        if reynolds < 1500
        else [0.1049, -0.9295, 2.5558, -2.4571]
    )
    return float(10 ** np.polyval(cubic, w))


def drag(lab: Lab, sheet: Sheet) -> None:
    numbers, ratios = np.logspace(0, 4, 3 if lab.small else 9), []
    for reynolds in numbers:
        archimedes = 0.75 * standard_drag(reynolds) * reynolds**2
        size = np.cbrt(archimedes * 1.8e-5**2 / (1.2 * (2500 - 1.2) * GRAVITY))
        speed = reynolds * 1.8e-5 / (1.2 * size)
        keys = {"gravity": [0, 0, -GRAVITY], "air": {}, "duration": 5 * speed / GRAVITY}
        room = {"min": [-1, -1, -1000], "max": [1, 1, 1]}
        run = lab.run(
            LONE, {**keys, "domain": room, "grains": [ball(size / 2, [0, 0, 0])]}
        )
        ratios.append(-run.grains["vz"][0] / speed)
        sheet.near_percent(
            f"Terminal speed at Re = {reynolds:.0f}, m/s", ratios[-1] * speed, speed, 3
        )
    panel = sheet.panel("Reynolds number", "speed over the standard curve's", "x")
    panel.add(numbers, ratios, "o-")
