"""Exceptions and warnings."""

import re
import warnings
from collections.abc import Iterable


class Error(Exception):
    """Anything that granum refuses or fails to do.

    Attributes:
        message: What is wrong, with the offending value.
        help: What to do about it.
        place: A file and line, or the path of a key such as `walls.bin.shape`; or None.
    """

    def __init__(self, message: str, help: str, place: str | None = None) -> None:
        super().__init__(message, help, place)
        self.message = message
        self.help = help
        self.place = place

    def __str__(self) -> str:
        place = f"{self.place}: " if self.place else ""
        return f"{place}{self.message}\nhelp: {self.help}"


class InputError(Error, ValueError):
    """A value, array, file or name is not acceptable."""


class TooLargeError(Error):
    """The scene does not fit the device or one of granum's limits."""


class NoAdapterError(Error):
    """No suitable GPU adapter exists."""


class DeviceError(Error):
    """The GPU was lost or its driver failed."""


class DivergedError(Error):
    """The solver found no finite motion for a step."""


class OutputError(Error):
    """A result could not be written."""


class GranumWarning(UserWarning):
    """Something that a user of the results should know, such as a missed accuracy."""


_CLASSES = {kind.__name__: kind for kind in Error.__subclasses__()} | {"Error": Error}
# Tracebacks then show the public names.
for _kind in [*_CLASSES.values(), GranumWarning]:
    _kind.__module__ = "granum"

# What the messages that are shared with the command mean in Python.
_ARGUMENTS = {
    "--backend cpu or CpuWorld": 'backend="cpu"',
    "--overwrite": "overwrite=True",
    "--resume": "resume=True",
    "--from": "Scene.with_grains_from",
    "--out": "the argument out",
    "`Scene::resume_from`": "World(scene, checkpoint=...)",
    "--set": "override",
    "--hide": "hide",
    "--look-at": "look_at",
    "--map": "map",
    "--range": "range",
    "--size": "size",
    "--zoom": "zoom",
}
_FLAG = re.compile(rf"(?<!\S)({'|'.join(map(re.escape, _ARGUMENTS))})(?![\w-])")


def from_native(kind: str, message: str, help: str, place: str | None) -> Error:
    """Make the exception for an error of the compiled module."""

    def reworded(text: str) -> str:
        return _FLAG.sub(lambda flag: _ARGUMENTS[flag[0]], text)

    return _CLASSES[kind](reworded(message), reworded(help), place and reworded(place))


def warn(messages: Iterable[str], depth: int = 1) -> None:
    """Warn at the user's line, which is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message, GranumWarning, stacklevel=depth + 2)
