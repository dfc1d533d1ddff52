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


def strike(
    lab: Lab, degrees: Array, restitution: float, tangential: float = 0
) -> tuple[Array, Array, Array]:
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
    keys["materials.ceramic.tangential_restitution"] = tangential
    grains = lab.run(SCENES / "impact.toml", keys).grains
    vx, vz, spin = (grains[key] for key in ("vx", "vz", "wy"))
    return vx / along, spin, np.degrees(np.arctan2(vx, vz))


def elastic_reversal(shares: Array, poisson: float) -> Array:
    """Return the share of its slip that an elastic ball reverses, after Maw, Barber and Fawcett.

    `shares` are of the slip that friction can just stop. The contact is a row of springs, which
    is exact for Hertz and Mindlin (Popov and Heß 2015). Mass, modulus, radius and friction are 1.
    """
    springs, step = 800, 2e-3
    shear, places = 2 * (1 - poisson) / (2 - poisson), np.arange(0.5, springs) / springs
    depth, speed, slip = 0.0, 1.0, 7 * shares
    stretch = np.zeros((len(shares), springs))
    while depth >= 0:
        depth += speed * step
        pressure = np.maximum(depth - places**2, 0)
        stretch += slip[:, None] * step
        stretch = np.clip(stretch, -pressure / shear, pressure / shear)
        speed -= 2 * pressure.mean() * step
        slip = slip - 7 * shear * stretch.mean(axis=1) * step
    return -slip / (7 * shares)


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
