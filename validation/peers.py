"""The drum of `granum-bench` in LAMMPS, by the script that `benches/peers` has for it."""

import json
import sys
from typing import Any

from .lab import ROOT, Lab
from .lammps import call


def lammps_drum(lab: Lab, damping: float) -> Any:
    """Return the measures of `benches/peers/lammps_flow.py`."""
    folder, scripts = lab.place("lammps-drum", damping), ROOT / "benches/peers"
    if not (folder / "finished").exists():
        spheres = call(folder, sys.executable, scripts / "make_spheres.py", 16, 8, 16)
        (folder / "spheres.csv").write_text(spheres)
        flags = ["drum", "spheres.csv", "--damping", damping, "--dt", 4e-5]
        measures = call(folder, sys.executable, scripts / "lammps_flow.py", *flags)
        (folder / "finished").write_text(measures)
    return json.loads((folder / "finished").read_text())
