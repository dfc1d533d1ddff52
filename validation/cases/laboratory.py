"""Against the measurements of `measured.toml`."""

import tomllib
from itertools import pairwise

import numpy as np

from ..lab import DIAMETER, ROOT, SCENES, Array, Keys, Lab, Run
from ..lammps import Lammps
from ..sheet import Sheet, figure
from .shapes import slope
from .single import approach, rebound, strike

MEASURED = tomllib.loads((ROOT / "validation/measured.toml").read_text("utf-8"))
# Of `measured-drum.toml`, in rad/s.
DRUM_RATE = 11.6 * np.pi / 30


def points(case: str, name: str) -> Array:
    """Return a measured curve's two columns."""
    return np.transpose(MEASURED[case][name])


def impact(lab: Lab, sheet: Sheet) -> None:
    # Each quantity, its tolerance, and whether that is a percentage.
    quantities = [
        ("speed_kept", "Share of the tangential speed kept", 5, True),
        ("spin", "Spin in rad/s", 10, True),
        ("rebound", "Angle of rebound in °", 2, False),
    ]

    def theory(degrees: Array) -> tuple[Array, Array, Array]:
        (along, into), (kept, spin) = approach(degrees), rebound(degrees, 1)
        return kept, spin, np.degrees(np.arctan2(kept * along, into))

    for index, (key, name, tolerance, relative) in enumerate(quantities):
        degrees, measured = points("impact", key)
        ours, rigid = strike(lab, degrees, 1)[index], theory(degrees)[index]
        rolls = np.isclose(theory(degrees)[0], 5 / 7)
        for n, angle in enumerate(degrees):
            measure = f"{name}, at {angle:.0f}°"
            if rolls[n]:
                sheet.report(measure, ours[n], figure(measured[n]))
            else:
                near = sheet.near_percent if relative else sheet.near
                near(measure, ours[n], measured[n], tolerance)
        error = round(100 * np.abs(ours / rigid - 1).max(), 3)
        sheet.at_most("Its worst error against the rigid sphere, %", error, 1)
        panel, every = (
            sheet.panel("angle from the normal (°)", name.lower()),
            np.arange(1.0, 63),
        )
        panel.add(every, theory(every)[index], "k-", "rigid sphere")
        panel.add(degrees, measured, "C3s", "measured")
        panel.add(degrees, ours, "C0o", "granum")


def hopper(lab: Lab, sheet: Sheet) -> None:
    def rate(time: Array, percent: Array) -> float:
        steady = (10 <= percent) & (percent <= 80)
        return slope(time[steady], percent[steady])

    run, opens = lab.run(SCENES / "measured-hopper.toml"), 0.7
    time = run.rows("time", opens) - opens
    gone = 100 * run.rows("drain.mass", opens) / run.summary["mass_inserted"]
    times, measured = points("hopper", "discharged")
    sheet.near_percent(
        "Rate, % of the charge a second", rate(time, gone), rate(times, measured), 15
    )
    sheet.near(
        f"Gone after {times[-1]} s, %",
        np.interp(times[-1], time, gone),
        measured[-1],
        2,
    )
    panel = sheet.panel("time (s)", "share of the charge gone (%)")
    panel.add(times, measured, "C3s", "measured")
    panel.add(time, gone, "C0-", "granum")


# The area of the shear cell in m², its stress in Pa, and its speed in m/s.
CELL_AREA, NORMAL_STRESS, SHEAR_SPEED = np.pi / 4 * 0.143**2, 3100, 1e-3
LID_HEIGHT = 0.0462
LOWER_HALF = ("base", "lower_ring", "lower_face")


def shear_curve(run: Run, start: float) -> tuple[Array, Array]:
    """Return the travel in mm, and the shear stress over the normal one, from the time `start`."""
    force = np.sum([run.rows(f"{wall}.fx", start) for wall in LOWER_HALF], axis=0)
    travel = 1e3 * SHEAR_SPEED * (run.rows("time", start) - start)
    return travel, force / (NORMAL_STRESS * CELL_AREA)


def shear(lab: Lab, sheet: Sheet) -> None:
    scene, measured = SCENES / "measured-shear.toml", points("shear", "friction")[1, 0]
    seeds: list[Keys] = [{"inserters.rain.seed": seed} for seed in lab.seeds(3)]
    panel = sheet.panel("travel (mm)", "shear over normal stress")
    panel.add([4, 7.5], [measured] * 2, "C3-", "measured")

    def strengths(runs: list[Run], start: float, style: str, name: str) -> Array:
        """Return each run's mean from 4 mm on, and plot the mean curve."""
        travels, curves = zip(*(shear_curve(run, start) for run in runs))
        alike = [np.interp(travels[0], *curve) for curve in zip(travels, curves)]
        panel.add(travels[0], np.mean(alike, axis=0), style, name)
        return np.array([curve[travels[0] > 4].mean() for curve in alike])

    runs = [lab.run(scene, keys) for keys in seeds]
    ours = strengths(runs, 2.0, "C0-", "granum")
    sheet.near("Shear over normal stress, from 4 to 7.5 mm", ours, measured, 0.05)
    heights = LID_HEIGHT - np.array([run.rows("lid.travel", 0, 2)[-1] for run in runs])
    solid = np.array([run.summary["mass_present"] for run in runs]) / 2550
    porosity = 1 - solid / (CELL_AREA * heights)
    sheet.report(
        "Porosity before shear", porosity, figure(MEASURED["shear"]["porosity"])
    )

    # LAMMPS has no meshes, so both programs shear the same beds between rough planes.
    def plane(height: float, up: int) -> Keys:
        shape = {"type": "plane", "point": [0, 0, height], "normal": [0, 0, up]}
        return {"material": "rough", "shape": shape}

    piston = {"piston": {"force": [0, 0, -0.5], "mass": 4.49}}
    sliding = {"velocity": [-SHEAR_SPEED, 0, 0], "from": 0.5}
    planes: Keys = {
        "duration": 8.0,
        "inserters": [],
        "sinks": [],
        "materials.rough": {"friction": 1.0},
        "material_pairs": [{"materials": ["glass", "rough"], "friction": 0.5}],
        "walls.base": {"name": "base", **plane(0, 1), "motion": sliding},
        "walls.lid": {"name": "lid", **plane(LID_HEIGHT, -1), "motion": piston},
        "walls.lower_ring.motion": sliding,
        "walls.lower_face.motion": sliding,
    }
    filling: Keys = {"duration": 1.5, "walls.base.shape": plane(0, 1)["shape"]}
    beds = [lab.run(scene, {**keys, **filling}) for keys in seeds]
    runs = [lab.run(scene, planes, start=bed) for bed in beds]
    ours = strengths(runs, 0.5, "C0:", "granum, between planes")
    # The lid closes a contact of this stiffness by about 0.4% of a radius.
    runs = [Lammps(lab, 1e4).run(scene, planes, start=bed) for bed in beds]
    peer = strengths(runs, 0.5, "C1--", "LAMMPS, between planes")
    sheet.report("Between rough planes, in LAMMPS", peer)
    sheet.near("Between rough planes, against LAMMPS", ours, peer.mean(), 0.05)


class DrumFlow:
    """The means of a drum's steady flow, on the measured slope's normal through the axis."""

    STEADY = 3.0
    """In s."""
    CELL = (0.03, 0.015, 0.003)
    """The box about each place in which grains count: along the slope, the axis and the normal."""

    def __init__(self, run: Run, places: Array) -> None:
        frames = list(run.frames(self.STEADY))
        x, z, vx, vz, radius = (
            np.concatenate([frame[key] for frame in frames])
            for key in ("x", "z", "vx", "vz", "radius")
        )
        # A flat surface slopes as far as the centre of mass is from straight down.
        self.slope = float(np.degrees(np.arctan2(x.mean(), -z.mean())))
        angle = np.radians(MEASURED["drum"]["slope"])
        cos, sin = np.cos(angle), np.sin(angle)
        middle = np.abs(x * cos + z * sin) < self.CELL[0] / 2
        height, down = (z * cos - x * sin)[middle], -(vx * cos + vz * sin)[middle]
        cells = np.abs(height - places[:, None]) < self.CELL[2] / 2
        self.velocity: Array = cells @ down / np.maximum(cells.sum(axis=1), 1)
        volume = cells @ (4 / 3 * np.pi * radius[middle] ** 3)
        self.solid_fraction: Array = volume / (len(frames) * np.prod(self.CELL))


def drum(lab: Lab, sheet: Sheet) -> None:
    scene, keys = SCENES / "measured-drum.toml", {"output.frame_interval": 0.025}
    places, measured = points("drum", "velocity")
    # The weight of the bed closes a contact of this stiffness by under 1% of a radius.
    runs = [solver.run(scene, keys) for solver in (lab, Lammps(lab, 1e3))]
    ours, peer = (DrumFlow(run, places) for run in runs)

    def turning_point(velocity: Array) -> float:
        """Return where the flow ends, in mm below the axis."""
        first = np.argmax(velocity < 0)
        return float(
            -1e3
            * np.interp(0, velocity[[first, first - 1]], places[[first, first - 1]])
        )

    sheet.near("Slope, °", ours.slope, MEASURED["drum"]["slope"], 3, peer.slope)
    depths = [turning_point(v) for v in (ours.velocity, measured, peer.velocity)]
    sheet.near(
        "Where the flow turns, mm below the axis", depths[0], depths[1], 3, depths[2]
    )
    surface, bed = places > -0.033, measured < 0
    bands = {
        "at the surface": surface,
        "in the flowing layer": ~surface & ~bed,
        "in the rising bed": bed,
    }
    table = sheet.table("Solid fraction", "granum", "LAMMPS")
    for name, band in bands.items():
        found, target, soft = (
            v[band].mean() for v in (ours.velocity, measured, peer.velocity)
        )
        sheet.near_percent(f"Velocity {name}, m/s", found, target, 15, soft)
        table.append(
            [
                name.capitalize(),
                *(figure(f.solid_fraction[band].mean()) for f in (ours, peer)),
            ]
        )
    # In a steady flow as much goes down the slope as comes up, whatever the grains' properties.
    layers = np.arange(-0.12, 0, DrumFlow.CELL[2]) + DrumFlow.CELL[2] / 2
    full, soft_full = (DrumFlow(run, layers) for run in runs)
    tracer = np.interp(layers, places[::-1], measured[::-1])
    fluxes = [
        full.solid_fraction * full.velocity,
        soft_full.solid_fraction * soft_full.velocity,
        soft_full.solid_fraction * tracer,
    ]
    sheet.table(
        "Balance of mass", "granum", "LAMMPS", "Measured, at LAMMPS's solid fractions"
    ).append(
        [
            "Flow down over flow up",
            *(figure(-f[f > 0].sum() / f[f < 0].sum()) for f in fluxes),
        ]
    )

    speeds = sheet.panel("velocity down the slope (m/s)", "height above the axis (m)")
    speeds.add(measured, places, "C3s", "measured")
    speeds.add(DRUM_RATE * places[bed], places[bed], "k:", "turning with the drum")
    fractions = sheet.panel("solid fraction", "height above the axis (m)")
    for name, flow, style in [("granum", ours, "C0-"), ("LAMMPS", peer, "C1--")]:
        speeds.add(flow.velocity, places, style, name)
        fractions.add(flow.solid_fraction, places, style, name)


def skyline(run: Run, edges: Array) -> Array:
    """Return the top of the highest grain between each two edges along x, or else 0."""
    x, top = run.grains["x"], run.grains["z"] + run.grains["radius"]
    return np.array(
        [top[(a <= x) & (x < b)].max(initial=0) for a, b in pairwise(edges)]
    )


def pile(lab: Lab, sheet: Sheet) -> None:
    # The weight of the pile closes a contact of this stiffness by 1% of a radius.
    scene, lammps = SCENES / "measured-pile.toml", Lammps(lab, 2e3)
    runs = {"granum": lab.run(scene), "LAMMPS": lammps.run(scene)}
    edges = np.linspace(-1, 1, 101)
    x = (edges[1:] + edges[:-1]) / 2
    outlines = {name: skyline(run, edges) for name, run in runs.items()}
    ours, peer = outlines["granum"].max(), outlines["LAMMPS"].max()
    sheet.near_percent("Height, m", ours, MEASURED["pile"]["height"], 10, peer)

    table = sheet.table(
        "Pile", "Height, m", "Slope of the flanks, °", "Where they would meet, m"
    )
    panel = sheet.panel("x (m)", "height (m)")
    panel.add([0], [MEASURED["pile"]["height"]], "C3s", "measured")
    for name, top in outlines.items():
        flank = (0.2 * top.max() < top) & (top < 0.8 * top.max())
        fall, apex = np.polyfit(
            np.abs(x - np.average(x, weights=top))[flank], top[flank], 1
        )
        angle = np.degrees(np.arctan(-fall))
        table.append([name, *map(figure, (top.max(), angle, apex))])
        panel.add(x, top, "-", name)


def dam_break(lab: Lab, sheet: Sheet) -> None:
    run = lab.run(SCENES / "measured-dam-break.toml")
    places, heights = points("dam_break", "heights")
    for x, measured in zip(places, heights):
        # What a camera sees through the side: the outline, here over four diameters.
        ours = skyline(run, x + DIAMETER * np.arange(-2, 3)).mean()
        sheet.near(f"Height at {x} m, m", ours, measured, DIAMETER)
    edges = np.arange(0, 1.2, DIAMETER)
    panel = sheet.panel("distance from the back wall (m)", "height (m)")
    panel.add(edges[:-1] + DIAMETER / 2, skyline(run, edges), "C0-", "granum")
    panel.add(places, heights, "C3s", "measured")
