"""A whole run into an output folder."""

import json
from pathlib import Path
from typing import Any

from . import _native
from ._device import Backend, choose_device
from ._errors import InputError, warn
from ._scene import Scene, StrPath


def run(
    scene: Scene,
    out: StrPath,
    *,
    backend: Backend = "auto",
    adapter: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
    resume: bool = False,
) -> dict[str, Any]:
    """Do what `granum run` does, and return the content of its `summary.json`.

    After Ctrl-C the folder holds the state reached, and `resume` continues from it.

    Args:
        scene: It runs for its `duration`, or until its `stop_at`.
        out: The folder for the tables, frames, report and checkpoint.
        backend: As for `World`, like `adapter` and `threads`.
        overwrite: Replace earlier results in `out`, which are otherwise refused.
        resume: Continue the run in `out`. Only the scene's `duration` may have changed.
    """
    if overwrite and resume:
        raise InputError("both overwrite and resume are given", "remove one of them")
    device = choose_device(scene, backend, adapter, threads)
    warn(_native.run(scene._native, device, out, overwrite, resume))
    summary: dict[str, Any] = json.loads(Path(out, "summary.json").read_bytes())
    return summary
