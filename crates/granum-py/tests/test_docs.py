"""The manual's programs and the example run, and the package describes itself."""

import inspect
import math
import os
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import granum

ROOT = Path(__file__).parents[3]


@pytest.mark.filterwarnings("ignore:no hardware GPU")
def test_the_programs_of_the_manual(command):
    command("new", "wheel")
    text = (ROOT / "docs/python.md").read_text("utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert len(blocks) > 3
    names = {}
    for block in blocks:
        exec(block, names)  # noqa: S102
    assert Path("bin.png").exists()


@pytest.mark.skipif("GRANUM_LONG_RUNS" not in os.environ, reason="a long run")
def test_the_example_calibrates_rolling_friction():
    example = runpy.run_path(ROOT / "examples/calibrate_repose.py")
    x = np.linspace(0, example["LENGTH"], 200)
    ramp = np.column_stack([x, 0 * x, (1 - x) * math.tan(math.radians(25))])
    slope = example["slope_deg"](SimpleNamespace(position=np.vstack([ramp, 0 * ramp])))
    assert slope == pytest.approx(25)

    found = example["calibrate"](30)
    low, high = map(example["repose_deg"], example["BRACKET"])
    assert low < 29 and high > 31
    assert example["repose_deg"](found) == pytest.approx(30, abs=1)


def test_everything_public_has_a_docstring_and_the_wheel_has_its_types():
    for public in map(vars(granum).get, granum.__all__):
        assert public.__doc__, public
        for name, member in vars(public).items():
            if not name.startswith("_") and not inspect.ismemberdescriptor(member):
                assert member.__doc__, (public, name)
    installed = Path(granum.__file__).parent
    assert "site-packages" in installed.parts
    assert {"py.typed", "_native.pyi"} <= {path.name for path in installed.iterdir()}
    assert granum._native.__file__.endswith((".abi3.so", ".pyd"))
