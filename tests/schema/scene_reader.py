"""The real scene reader, reached through the built `granum` command."""

import json
import shutil
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

ROOT = Path(__file__).resolve().parents[2]

CORNERS = ["0 0 0", "1 0 0", "0 1 0", "0 0 1"]
FACES = [(0, 2, 1), (0, 1, 3), (1, 2, 3), (0, 3, 2)]
# Closed, so that a body may have it too. The reader tells a format from the content.
TETRAHEDRON = "".join(f"v {corner}\n" for corner in CORNERS) + "".join(
    f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in FACES
)
# A scene that names this file gets a checkpoint with grains of glass.
CHECKPOINT = "bed.checkpoint"
FIXTURE = ROOT / "crates/granum-cli/tests/fixtures/format-1"
STAND_INS = {
    ".stl": TETRAHEDRON,
    ".obj": TETRAHEDRON,
    ".csv": "x,y,z,radius\n0.1,0.1,0.1,0.01\n0.13,0.1,0.1,0.01\n",
    ".txt": "0 0 0 1 0 0\n1 0 0 2 0 0\n",
    ".dump": "ITEM: TIMESTEP\n0\nITEM: NUMBER OF ATOMS\n1\nITEM: BOX BOUNDS ff ff ff\n"
    "0 1\n0 1\n0 1\nITEM: ATOMS id type x y z radius\n1 1 0.5 0.5 0.5 0.01\n",
}


@cache
def command() -> Path:
    """Return the path of the debug build."""
    query = ["cargo", "metadata", "--no-deps", "--format-version=1"]
    metadata = json.loads(subprocess.check_output(query, cwd=ROOT))
    return Path(metadata["target_directory"], "debug", "granum")


def to_toml(scene: dict[str, Any]) -> str:
    """Return the text of a scene, with every table inline."""
    return "".join(f"{json.dumps(key)} = {inline(scene[key])}\n" for key in scene)


def inline(value: Any) -> str:
    """Return one value as TOML."""
    if isinstance(value, dict):
        return "{" + ", ".join(to_toml(value).splitlines()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def named_files(value: Any) -> Iterator[str]:
    """Yield the value of every key `file` or `mesh`."""
    if isinstance(value, dict):
        paths = value.get("file"), value.get("mesh")
        yield from (path for path in paths if isinstance(path, str))
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from named_files(item)


@contextmanager
def study(text: str) -> Iterator[Path]:
    """Make a folder with `scene.toml` and a stand-in for each file that it names."""
    with TemporaryDirectory() as folder:
        Path(folder, "scene.toml").write_text(text, encoding="utf-8")
        for name in named_files(tomllib.loads(text)):
            path = Path(folder, name).resolve()
            if path.suffix in STAND_INS and path.is_relative_to(Path(folder).resolve()):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(STAND_INS[path.suffix], encoding="utf-8")
        if CHECKPOINT in text:
            shutil.copy(FIXTURE / "checkpoint", Path(folder, CHECKPOINT))
        yield Path(folder)


def granum(folder: Path, *arguments: str) -> str | None:
    """Return the complaint about bad input, if there is one."""
    ended = subprocess.run(
        [command(), *arguments],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        timeout=60,
        check=False,
    )
    assert ended.returncode in (0, 2), ended.stderr
    return ended.stderr if ended.returncode else None


def refusal(text: str) -> str | None:
    """Return why the reader refuses a scene, if it does."""
    with study(text) as folder:
        return granum(folder, "check", "scene.toml")


def resolved(text: str) -> dict[str, Any]:
    """Return a scene as a run records it, with the reader's defaults."""
    with study(text) as folder:
        complaint = granum(folder, "run", "scene.toml", "--backend=cpu", "--threads=1")
        assert complaint is None, complaint
        return tomllib.loads(
            (folder / "scene.out/scene.resolved.toml").read_text("utf-8")
        )
