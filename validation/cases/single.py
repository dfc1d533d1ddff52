"""One sphere and a plane, against rigid-body theory."""

import numpy as np

from ..lab import GRAVITY, SCENES, Array, Lab
from ..sheet import Sheet


def rolling(lab: Lab, sheet: Sheet) -> None:
    panel = sheet.panel("rolling friction", "deceleration (m/s²)")
    coefficients = np.array([0.02, 0.1, 0.2])
    theory = 5 / 7 * coefficients * GRAVITY
    panel.add(coefficients, theory, "k-", "(5/7) μr g")
    ours = []
    for coefficient, expected in zip(coefficients, theory):
        keys = {"materials.glass.rolling_friction": coefficient}
        run = lab.run(SCENES / "rolling.toml", keys)
        ours.append((1 - run.grains["vx"][0]) / run.summary["time"])
        sheet.near_percent(
            f"Deceleration at μr = {coefficient}, m/s²", ours[-1], expected, 2
        )
    panel.add(coefficients, ours, "o", "granum")


# Of the sphere in `impact.toml`, in m/s and m, and its friction.
SPEED, RADIUS, FRICTION = 3.9, 0.0025, 0.092


def approach(degrees: Array) -> tuple[Array, Array]:
    """Return its speeds along the plane and into it, at these angles from the normal."""
    return SPEED * np.sin(np.radians(degrees)), SPEED * np.cos(np.radians(degrees))


def rebound(degrees: Array, restitution: float) -> tuple[Array, Array]:
    """Return the share of its tangential speed that a rigid sphere keeps, and its spin."""
    along, into = approach(degrees)
    # Friction acts until the sphere rolls, which takes 2/7 of that speed.
    loss = np.minimum(FRICTION * (1 + restitution) * into, 2 / 7 * along)
    return 1 - loss / along, 2.5 * loss / RADIUS


def strike(lab: Lab, degrees: Array, restitution: float) -> tuple[Array, Array, Array]:
    """Return the share kept, the spin and the angle of rebound, of a sphere at each angle."""
    along, into = approach(degrees)
    spheres = [
        {
            "material": "ceramic",
            "radius": RADIUS,
            "positions": [[0, 8 * RADIUS * n, 0.01]],
            "velocity": [x, 0, -z],
        }
        for n, (x, z) in enumerate(zip(along, into))
    ]
    keys = {"materials.ceramic.restitution": restitution, "grains": spheres}
    grains = lab.run(SCENES / "impact.toml", keys).grains
    vx, vz, spin = (grains[key] for key in ("vx", "vz", "wy"))
    return vx / along, spin, np.degrees(np.arctan2(vx, vz))


def impact(lab: Lab, sheet: Sheet) -> None:
    degrees, restitution = np.array([40.0, 50, 60, 70]), 0.98
    measures = ["Share of the tangential speed kept", "Spin in rad/s"]
    results = zip(
        measures, strike(lab, degrees, restitution), rebound(degrees, restitution)
    )
    for measure, ours, theory in results:
        panel = sheet.panel("angle from the normal (°)", measure.lower())
        panel.add(degrees, theory, "k-", "rigid-body theory")
        panel.add(degrees, ours, "o", "granum")
        for angle, found, expected in zip(degrees, ours, theory):
            sheet.near_percent(f"{measure}, at {angle:g}°", found, expected, 1)
