"""A running simulation."""

import math
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _toml
from ._arrays import Floats, number, numbers
from ._device import Backend, choose_device
from ._errors import InputError
from ._picture import Picture
from ._pose import Pose
from ._readings import Bodies, Contacts, Grains, JointState, Mean, named
from ._report import Report, announced
from ._scene import Scene, StrPath

Table = dict[str, NDArray[Any]]


class World:
    """A running simulation. Its walls, bodies, joints and events go by their names.

    Calls release the GIL, so worlds can step in several threads. One world takes one call
    at a time. After an error or Ctrl-C it stands at its last whole step.

    Args:
        scene: What it starts from.
        backend: "auto" takes a hardware GPU if there is one and it can run the scene, and
            otherwise the CPU, with a warning. "gpu" accepts a software adapter too.
        adapter: The GPU to use, by a part of its name in `granum adapters`.
        threads: Of the CPU backend; by default one for each core. Results do not depend
            on it.
        checkpoint: Continue this checkpoint, which is of the same scene.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        backend: Backend = "auto",
        adapter: str | None = None,
        threads: int | None = None,
        checkpoint: StrPath | None = None,
    ) -> None:
        device = choose_device(scene, backend, adapter, threads)
        self._scene = scene._native
        self._native = _native.World(self._scene, device, checkpoint)

    @property
    def time(self) -> float:
        """The simulated time in s."""
        return self._native.time()

    @property
    def backend(self) -> Literal["gpu", "cpu"]:
        """Where it runs."""
        return self._native.backend

    @property
    def adapter(self) -> str:
        """The name of the device that does the work."""
        return self._native.adapter

    def step(self) -> Report:
        """Make one step, of the length that the solver chooses or of `time_step` if set."""
        return announced(self._native.step())

    def advance(self, seconds: float, *, until: str | None = None) -> Report:
        """Step for exactly `seconds`. This is the fast way to make many steps.

        Args:
            seconds: The time to simulate.
            until: Return as soon as this event has fired, and at once if it has already.
        """
        seconds = number(seconds, "seconds")
        if not 0 <= seconds < math.inf:
            raise InputError(
                f"seconds is {seconds}, but it must be zero or more, and finite",
                "give the time to simulate from now",
            )
        return announced(self._native.advance(seconds, until))

    def grains(self) -> Grains:
        """Copy the grains as they are now. On the GPU this is a download."""
        arrays, scene = self._native.grains(), self._scene
        arrays["fixed"] = arrays["fixed"].astype(bool)
        return Grains(**named(arrays, material=scene.materials(), clump=scene.clumps()))

    def bodies(self) -> Bodies:
        """Copy the rigid bodies as they are now. On the GPU this is a download."""
        names = np.array(self._scene.bodies(), dtype=str)
        return Bodies(name=names, **self._native.bodies())

    def contacts(self) -> Contacts:
        """Copy the contacts of grains that carried load in the last step."""
        arrays, scene = self._native.contacts(), self._scene
        return Contacts(**named(arrays, wall=scene.walls(), body=scene.bodies()))

    def series(self) -> dict[str, Floats]:
        """Return the columns that `series.csv` would have if a run ended now.

        There is a row at the start, one for each `series_interval` of the scene, and one
        for now. A world that continues a checkpoint has the rows after it.
        """
        names, values = self._native.series()
        return dict(zip(names, values.reshape(-1, len(names)).T.copy()))

    def means(self) -> dict[str, Mean]:
        """Return the mean of each of those columns, as `summary.json` would have it."""
        return {name: Mean(*fields) for name, fields in self._native.means()}

    def probe(self, name: str) -> Table:
        """Return the columns of `NAME.csv` so far, for a profile, a field or impacts."""
        return self._native.probe(name)

    def grain_log(self, name: str) -> Table:
        """Return the columns of `NAME.grains.csv`, for a sink or flow probe with a log.

        A world that continues a checkpoint has the rows after it.
        """
        return self._native.grain_log(name)

    def wall_map(self, wall: str) -> Table:
        """Return a mapped wall's columns of `wall_maps.csv` so far."""
        return self._native.wall_tables(wall)[0]

    def wall_tractions(self, wall: str) -> Table:
        """Return a mapped wall's columns of `wall_tractions.csv` so far."""
        return self._native.wall_tables(wall)[1]

    def wall_nodes(self, wall: str) -> Table:
        """Return a mapped wall's columns of `wall_nodes.csv` so far."""
        return self._native.wall_tables(wall)[2]

    def event_time(self, event: str) -> float | None:
        """When an event fired, in s; None if it has not."""
        return self._native.event_time(event)

    def wall_pose(self, wall: str) -> Pose:
        """Where a wall's shape is now."""
        return Pose(*self._native.wall_pose(wall))

    def move_wall_to(self, wall: str, pose: Pose, seconds: float) -> None:
        """Sweep a wall evenly to `pose` over the next `seconds`, and hold it there.

        It has a velocity, and so pushes. This replaces the motion that it had.
        """
        self._native.move_wall(wall, _parts(pose), number(seconds, "seconds"))

    def teleport_wall(self, wall: str, pose: Pose) -> None:
        """Put a wall at `pose` at once. This ends the motion that it had."""
        self._native.move_wall(wall, _parts(pose), None)

    def joint_state(self, joint: str) -> JointState:
        """The coordinate of a joint that has one."""
        position, speed = self._native.joint_state(joint)
        return JointState(position=position, speed=speed)

    def set_motor(self, joint: str, motor: Mapping[str, Any] | None) -> None:
        """Replace a joint's motor, or with None remove it.

        `motor` has the keys of a scene file, such as `{"rpm": 30, "max_torque": 5}`. The
        times of its target count from now.
        """
        text = None if motor is None else _toml.document(motor, f"joints.{joint}.motor")
        self._native.set_motor(joint, text)

    def set_body_load(
        self, body: str, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0)
    ) -> None:
        """Replace the force at a body's centre of mass in N, and the torque on it in N m."""
        load = numbers(force, "force", 3), numbers(torque, "torque", 3)
        self._native.set_body_load(body, *load)

    def save_checkpoint(self, path: StrPath) -> None:
        """Write the whole state to a file, in place of any that is there.

        `World(scene, checkpoint=path)` continues it, and `Scene.with_grains_from` takes
        its grains. Saving never changes the motion.
        """
        self._native.save_checkpoint(path)

    def picture(
        self,
        *,
        color: Literal["speed", "size", "material", "force"] = "speed",
        range: tuple[float, float] | None = None,
        chains: bool = False,
        walls: Literal["glass", "solid"] = "glass",
        map: Literal["pressure", "impact", "wear"] | None = None,
        grains: bool = True,
        view: str | tuple[float, float] | None = None,
        zoom: float = 1.0,
        look_at: ArrayLike | None = None,
        cut: str | None = None,
        hide: str | Iterable[str] = (),
        size: tuple[int, int] = (960, 720),
    ) -> Picture:
        """Draw the world as it is now, as `granum render` draws a frame.

        Args:
            color: What the colour of a grain shows.
            range: The ends of the colour scale, in SI units.
            chains: Show force chains in place of the grains.
            walls: How the walls are drawn.
            map: Colour the walls that have a map by this. The grains turn grey.
            grains: Whether the grains are drawn.
            view: "front", "back", "left", "right", "top", "bottom", or the degrees around
                and up.
            zoom: Make things this many times as large.
            look_at: The point in the middle of the picture, in m.
            cut: Hide what is in front of a plane: "y" through the middle of the grains, or
                "y=0.1".
            hide: The walls to leave out.
            size: The width and height in pixels.
        """
        sides = numbers(size, "size", 2)
        if not all(side.is_integer() and 0 <= side < 2**32 for side in sides):
            message = f"size is {size!r}, but it must be two numbers of pixels"
            raise InputError(message, "give a size such as (1280, 720)")
        if not isinstance(view, str | None):
            view = ",".join(str(angle) for angle in numbers(view, "view", 2))
        flags = {
            "color": str(color),
            "range": None if range is None else numbers(range, "range", 2),
            "chains": bool(chains),
            "walls": str(walls),
            "map": None if map is None else str(map),
            "grains": bool(grains),
            "view": view,
            "zoom": number(zoom, "zoom"),
            "look_at": None if look_at is None else numbers(look_at, "look_at", 3),
            "cut": None if cut is None else str(cut),
            "hide": [hide] if isinstance(hide, str) else [str(wall) for wall in hide],
            "size": [int(side) for side in sides],
        }
        with tempfile.TemporaryDirectory(prefix="granum-") as folder:
            [path] = self._native.draw(flags, folder)
            return Picture(path.read_bytes())

    def __repr__(self) -> str:
        return f"<granum.World on the {self.backend} ({self.adapter})>"


def _parts(pose: Pose) -> tuple[list[float], list[float]]:
    if not isinstance(pose, Pose):
        raise InputError(
            f"pose is {pose!r:.80}, but it must be a granum.Pose",
            "write it like granum.Pose(position=[0, 0, 0.1])",
        )
    return numbers(pose.position, "position", 3), numbers(pose.rotation, "rotation", 4)
