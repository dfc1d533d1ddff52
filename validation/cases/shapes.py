"""Measures and regions that several cases share."""

import numpy as np
from numpy.typing import ArrayLike

from ..lab import DIAMETER, GRAVITY, Array, Keys

# The time in which a grain falls half its diameter, in s.
FALL_TIME = float(np.sqrt(DIAMETER / GRAVITY))
# The mean volume of a grain of 9 to 11 mm, in m³.
GRAIN_VOLUME = np.pi / 6 * 1.01 * DIAMETER**3
# Of a contact of such grains in LAMMPS, in N/m. The weight of 40 grains closes a soft one by 1% of a
# radius, and that of 110 a stiff one.
SOFT, STIFF = 1e4, 3e4


def upright(radius: float, bottom: float, top: float) -> Keys:
    """Return a cylindrical region on the z axis."""
    center, length = [0, 0, (bottom + top) / 2], top - bottom
    size = {"radius": radius, "length": length}
    return {"type": "cylinder", "center": center, "axis": [0, 0, 1], **size}


def slope(x: ArrayLike, y: ArrayLike) -> float:
    """Return the slope of the least-squares line."""
    return float(np.polyfit(np.asarray(x, float), np.asarray(y, float), 1)[0])


def exponent(x: ArrayLike, y: ArrayLike) -> float:
    """Return the power of the best power law."""
    return slope(np.log(x), np.log(y))


def binned(place: Array, values: Array, edges: Array) -> tuple[Array, Array]:
    """Return the middle of each bin of `place`, and the sum of the `values` in it."""
    return (edges[1:] + edges[:-1]) / 2, np.histogram(place, edges, weights=values)[0]
