"""Granular dynamics with rigid contacts, on any GPU or on the CPU.

Load or build a `Scene`, start a `World` from it, and call `advance`. Or `run` the scene
into an output folder, as the `granum` command does. Units are SI.

    scene = granum.Scene.load("hopper/hopper.toml")
    world = granum.World(scene)
    world.advance(scene.duration, until=scene.stop_at)
    discharge = world.series()["outlet.mass_rate"]
"""

from . import _native
from ._errors import (
    DeviceError,
    DivergedError,
    Error,
    GranumWarning,
    InputError,
    NoAdapterError,
    OutputError,
    TooLargeError,
)
from ._picture import Picture
from ._pose import Pose
from ._readings import Bodies, Contacts, Grains, JointState, Mean
from ._report import Load, Nip, Report
from ._run import run
from ._scene import Scene
from ._world import World

__version__: str = _native.VERSION
__all__ = [
    "Bodies",
    "Contacts",
    "DeviceError",
    "DivergedError",
    "Error",
    "Grains",
    "GranumWarning",
    "InputError",
    "JointState",
    "Load",
    "Mean",
    "Nip",
    "NoAdapterError",
    "OutputError",
    "Picture",
    "Pose",
    "Report",
    "Scene",
    "TooLargeError",
    "World",
    "run",
]
