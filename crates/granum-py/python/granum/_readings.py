"""The state of a world. Arrays are copies, in SI units and world axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats

Ids = NDArray[np.int64]
Names = NDArray[np.str_]


@dataclass(frozen=True)
class Mean:
    """The mean over time of a column of the series, in the column's unit.

    Attributes:
        mean: Over the steady part, or from the scene's `average_from`.
        standard_error: It allows for the correlation between rows.
        start: The time from which the rows count, in s.
        steady: Whether those rows are free of a trend.
    """

    mean: float
    standard_error: float
    start: float
    steady: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Grains:
    """The n grains of a world, in the order of their ids.

    Attributes:
        id: (n,). It counts from 0 in the order of the scene, and never changes.
        position: (n, 3). The centre of mass, in m.
        radius: (n,). In m; unless it is a sphere, that of the sphere of equal volume.
        velocity: (n, 3). In m/s.
        angular_velocity: (n, 3). In rad/s.
        orientation: (n, 4). A unit quaternion w, x, y, z.
        mass: (n,). In kg.
        material: (n,). Its name.
        clump: (n,). The name of its clump or convex shape, or "" for a sphere.
        fixed: (n,). Whether the grain is held in place.
    """

    id: Ids
    position: Floats
    radius: Floats
    velocity: Floats
    angular_velocity: Floats
    orientation: Floats
    mass: Floats
    material: Names
    clump: Names
    fixed: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.id)


@dataclass(frozen=True, eq=False, kw_only=True)
class Bodies:
    """The n rigid bodies of a world, in the order of the scene.

    Attributes:
        name: (n,).
        position: (n, 3). The centre of mass, in m.
        orientation: (n, 4). A unit quaternion w, x, y, z.
        velocity: (n, 3). Of the centre of mass, in m/s.
        angular_velocity: (n, 3). In rad/s.
    """

    name: Names
    position: Floats
    orientation: Floats
    velocity: Floats
    angular_velocity: Floats

    def __len__(self) -> int:
        return len(self.name)


@dataclass(frozen=True, eq=False, kw_only=True)
class Contacts:
    """The n contacts of grains that carried load in the last step.

    Attributes:
        grain: (n,). An id; of two grains, the lower.
        other: (n,). The other grain's id, or -1.
        wall: (n,). The name of the wall that `grain` touches, or "".
        body: (n,). The name of the body that it touches, or "".
        point: (n, 3). On the surface of `grain`, in m.
        normal: (n, 3). A unit vector towards `grain`.
        force: (n, 3). The total on `grain` from all contact models, in N.
        gap: (n,). In m; negative for an overlap.
    """

    grain: Ids
    other: Ids
    wall: Names
    body: Names
    point: Floats
    normal: Floats
    force: Floats
    gap: Floats

    def __len__(self) -> int:
        return len(self.grain)


@dataclass(frozen=True, kw_only=True)
class JointState:
    """A joint's coordinate.

    Attributes:
        position: In rad or m. An angle counts whole turns.
        speed: Its mean rate in the last step, in rad/s or m/s.
    """

    position: float
    speed: float


def named(arrays: dict[str, Any], **names: list[str]) -> dict[str, Any]:
    """Replace the indices under each keyword by its names, and -1 by ""."""
    return arrays | {key: np.array([*names[key], ""])[arrays[key]] for key in names}
