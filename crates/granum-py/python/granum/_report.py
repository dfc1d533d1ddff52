"""What stepping reached."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _native
from ._arrays import Floats
from ._errors import warn


@dataclass(frozen=True, eq=False, kw_only=True)
class Load:
    """A mean force in N and torque in N m, in world axes and each of shape (3,)."""

    force: Floats
    torque: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Nip:
    """A stretch of time in which one grain was pinched, and gave way.

    Attributes:
        time: When it began, in s.
        duration: In s.
        grain: The grain's id.
        position: Its centre as the nip began, in m.
        walls: The names of the walls or bodies that pressed hardest on it, at most two.
        is_crushed: Whether it carried its crushing force. If not, no load has its force.
    """

    time: float
    duration: float
    grain: int
    position: Floats
    walls: tuple[str, ...]
    is_crushed: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """The outcome of one call of `World.step` or `World.advance`.

    Its loads are means over that call, and zero if it made no step.

    Attributes:
        seconds: The simulated time covered.
        steps: The steps taken.
        iterations: The sweeps over all contacts, with those of steps that were redone.
        residual: The largest dimensionless residual with which a step ended.
        peak_overlap: The deepest after any step, as a share of the smaller radius.
        peak_joint_error: The most by which a joint was apart or past a limit, in m.
        contacts: How many carried load in the last step.
        kinetic_energy: After the last step, with spin, in J.
        accuracy_met: False if the results should be distrusted. The warnings say why.
        nips: The grains that were pinched, in the order in which that began.
        warnings: Each was also issued as a `GranumWarning`.
    """

    seconds: float
    steps: int
    iterations: int
    residual: float
    peak_overlap: float
    peak_joint_error: float
    contacts: int
    kinetic_energy: float
    accuracy_met: bool
    nips: tuple[Nip, ...]
    warnings: tuple[str, ...]
    _source: _native.Report = field(repr=False)

    def wall_load(self, wall: str) -> Load:
        """The load of grains and bodies on a wall, about its torque centre."""
        return _load(self._source.wall_load(wall))

    def fixed_load(self, group: str = "fixed_grains") -> Load:
        """The load on the fixed grains of a named entry, or by default on all others."""
        return _load(self._source.fixed_load(group))

    def body_load(self, body: str) -> Load:
        """The load of all contacts on a body, about its centre of mass."""
        return _load(self._source.body_load(body))

    def joint_load(self, joint: str) -> Load:
        """The load of a joint on its first body, about the joint's point."""
        return _load(self._source.joint_load(joint))

    def motor_effort(self, joint: str) -> float:
        """The torque in N m or force in N of a motor, towards a larger coordinate."""
        return self._source.motor_effort(joint)

    def wall_power(self, wall: str) -> float:
        """The power in W that a wall or its belt gives to grains and bodies."""
        return self._source.wall_power(wall)

    def motor_power(self, joint: str) -> float:
        """The power of a motor in W; negative while it brakes."""
        return self._source.motor_power(joint)


def announced(source: _native.Report) -> Report:
    """Make the report, and issue its warnings."""
    warnings = tuple(source.warnings())
    warn(warnings, depth=2)
    nips = tuple(_nip(fields) for fields in source.nips())
    return Report(**source.figures(), nips=nips, warnings=warnings, _source=source)


def _nip(fields: dict[str, Any]) -> Nip:
    fields.update(position=np.array(fields["position"]), walls=tuple(fields["walls"]))
    return Nip(**fields)


def _load(vectors: list[list[float]]) -> Load:
    force, torque = np.array(vectors)
    return Load(force=force, torque=torque)
