"""Where a scene is simulated."""

import numbers
import os
import sys
from typing import Literal

from . import _native
from ._errors import InputError, warn
from ._scene import Scene

Backend = Literal["auto", "gpu", "cpu"]


def choose_device(
    scene: Scene, backend: Backend, adapter: str | None, threads: int | None
) -> _native.Device:
    """Say where `scene` is to run. Starting it warns if `auto` takes the CPU."""
    if not isinstance(scene, Scene):
        raise InputError(
            f"scene is {scene!r:.80}, but it must be a granum.Scene",
            "make one with Scene.load(path) or Scene(**keys)",
        )
    if threads is not None and not (
        isinstance(threads, numbers.Integral) and 0 < threads <= sys.maxsize
    ):
        raise InputError(
            f"threads is {threads!r}, but it must be a whole number from 1",
            "give the number of cores to use, or None for all",
        )
    if backend != "cpu":
        silence_display_probe()
    return _native.Device(
        backend, adapter, threads, lambda notice: warn([notice], depth=2)
    )


def silence_display_probe() -> None:
    """Keep Mesa from printing an "error" on a machine with no desktop, as the command does."""
    uses_layer = {"XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"}
    if sys.platform == "linux" and uses_layer.isdisjoint(os.environ):
        os.environ.setdefault("NODEVICE_SELECT", "1")
