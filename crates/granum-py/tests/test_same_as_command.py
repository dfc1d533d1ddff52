"""Python gives the results of the command, bit for bit."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scenes import BED_FILE, assert_same_bits, bed_file, numbers, table

import granum


def assert_series(world, out):
    series, rows = world.series(), table(f"{out}/series.csv")
    assert list(series) == list(rows)
    assert len(rows["time"]) > 3
    for name in rows:
        assert_same_bits(series[name], numbers(rows, name))


def assert_grains(world, out):
    grains, rows = world.grains(), table(f"{out}/final.csv")
    for found, names in [
        (grains.id, "id"),
        (grains.position, "x y z"),
        (grains.radius, "radius"),
        (grains.velocity, "vx vy vz"),
        (grains.angular_velocity, "wx wy wz"),
        (grains.orientation, "qw qx qy qz"),
    ]:
        assert_same_bits(found, numbers(rows, *names.split()))
    assert tuple(grains.material) == rows["material"]


def finished(scene, backend="cpu"):
    world = granum.World(scene, backend=backend)
    world.advance(scene.duration, until=scene.stop_at)
    return world


def test_grains_series_contacts_and_picture(command, backend):
    command("run", bed_file(), "--backend", backend)
    world = finished(granum.Scene.load("bed.toml"), backend)
    assert world.backend == backend
    assert_series(world, "bed.out")
    assert_grains(world, "bed.out")

    contacts, rows = world.contacts(), table("bed.out/contacts.csv")
    assert len(contacts) > 20
    assert_same_bits(contacts.point, numbers(rows, "x", "y", "z"))
    assert_same_bits(contacts.normal, numbers(rows, "nx", "ny", "nz"))
    assert_same_bits(contacts.force, numbers(rows, "fx", "fy", "fz"))
    assert_same_bits(contacts.gap, numbers(rows, "gap"))
    assert tuple(contacts.wall) == rows["wall"]
    assert list(contacts.other) == [int(cell or -1) for cell in rows["other"]]

    for flags, keys in [
        ("--color material --cut y", {"color": "material", "cut": "y"}),
        ("--walls solid --no-grains", {"walls": "solid", "grains": False}),
        ("--chains --view=-40,10", {"chains": True, "view": (-40, 10)}),
        (
            "--range 0,2 --zoom 2 --look-at 0,0,0.1 --hide bin",
            {"range": (0, 2), "zoom": 2, "look_at": (0, 0, 0.1), "hide": "bin"},
        ),
    ]:
        last = ["--frames", "last", "--size", "320x240"]
        command("render", "bed.out", *last, *flags.split())
        [drawn] = Path("bed.out/pictures").iterdir()
        assert world.picture(size=(320, 240), **keys).png == drawn.read_bytes()


def test_a_scene_of_keywords_is_the_file(command):
    command("run", bed_file(), "--backend", "cpu")
    world = finished(granum.Scene(**tomllib.loads(BED_FILE)))
    assert_series(world, "bed.out")
    assert_grains(world, "bed.out")


def test_arrays_are_a_grain_file(command):
    command("run", bed_file(), "--backend", "cpu")
    source = '[[grains]]\nmaterial = "glass"\nfile = "bed.out/final.csv"\n'
    start, end = BED_FILE.index("[[grains]]"), BED_FILE.index("[[walls]]")
    Path("again.toml").write_text(BED_FILE[:start] + source + BED_FILE[end:])
    command("run", "again.toml", "--backend", "cpu")

    grains = finished(granum.Scene.load("bed.toml")).grains()
    entry = {
        "material": "glass",
        "positions": np.asfortranarray(grains.position),
        "diameter": 2 * grains.radius,
        "velocity": grains.velocity,
        "angular_velocity": grains.angular_velocity,
        "orientation": grains.orientation,
    }
    keys = tomllib.loads(BED_FILE) | {"grains": [entry]}
    assert_grains(finished(granum.Scene(**keys)), "again.out")


def test_overrides_are_those_of_set(command):
    flags = ["--set", "walls.bin.shape.max.0=0.12", "--set", "gravity=[1, 0, -9]"]
    command("run", bed_file(), "--backend", "cpu", *flags)
    overrides = {"walls.bin.shape.max.0": 0.12, "gravity": np.array([1, 0, -9])}
    assert_grains(finished(granum.Scene.load("bed.toml", overrides)), "bed.out")


def test_a_run_that_stops_on_an_event(command):
    event = '[[events]]\nname = "soon"\nwhen = { time = 0.111 }\n'
    Path("bed.toml").write_text(f'stop_at = "soon"\n{BED_FILE}{event}')
    command("run", "bed.toml", "--backend", "cpu")
    world = finished(granum.Scene.load("bed.toml"))
    assert world.event_time("soon") == 0.111
    assert world.time == pytest.approx(0.111, abs=1e-8)
    assert_series(world, "bed.out")
    assert_grains(world, "bed.out")


def test_a_machine(command):
    command("new", "forklift", ".")
    command("run", "forklift.toml", "--backend", "cpu", "--set", "duration=0.2")
    world = finished(granum.Scene.load("forklift.toml", {"duration": 0.2}))
    assert_series(world, "forklift.out")
    bodies, rows = world.bodies(), table("forklift.out/series.csv")
    assert [f"{name}.qw" for name in bodies.name] == [n for n in rows if ".qw" in n]
    state = [bodies.position, bodies.orientation, bodies.velocity]
    for name, found in zip(bodies.name, np.hstack([*state, bodies.angular_velocity])):
        keys = "x y z qw qx qy qz vx vy vz wx wy wz"
        columns = [f"{name}.{key}" for key in keys.split()]
        assert_same_bits(found, numbers(rows, *columns)[-1])


def test_run_writes_the_same_folder(command):
    command("run", bed_file(), "--backend", "cpu")
    summary = granum.run(granum.Scene.load("bed.toml"), "python.out", backend="cpu")
    expected = json.loads(Path("bed.out/summary.json").read_text())
    assert summary | {"stepping_seconds": 0} == expected | {"stepping_seconds": 0}
    timed = {"summary.json", "checkpoint"}
    files = [path for path in Path("bed.out").rglob("*.*") if path.name not in timed]
    assert len(files) > 10
    for path in files:
        assert Path("python.out", *path.parts[1:]).read_bytes() == path.read_bytes()


def test_checkpoints_pass_both_ways(command):
    command("run", bed_file(), "--backend", "cpu")
    scene = granum.Scene.load("bed.toml")
    finished(scene).save_checkpoint("saved")
    command("run", "bed.toml", "--backend", "cpu", "--from", "saved", "--out", "next")
    assert_grains(finished(scene.with_grains_from("bed.out/checkpoint")), "next")

    world = granum.World(scene, backend="cpu", checkpoint="bed.out/checkpoint")
    world.advance(0.3 - world.time)
    command("run", "bed.toml", "--backend", "cpu", "--resume", "--set", "duration=0.3")
    assert_grains(world, "bed.out")


def test_the_error_of_a_file(command):
    Path("bed.toml").write_text(BED_FILE.replace("friction = 0.6", "fricton = 0.6"))
    with pytest.raises(granum.InputError) as caught:
        granum.Scene.load("bed.toml")
    assert caught.value.place == "bed.toml:11"
    assert (
        command("check", "bed.toml", check=False).stderr == f"error: {caught.value}\n"
    )


def test_means_logs_probes_and_loads(command):
    scene = Path(__file__).parents[2] / "granum-cli/tests/fixtures/measured.toml"
    command("run", str(scene), "--backend", "cpu")
    world = finished(granum.Scene.load(scene))
    for columns, name in [
        (world.grain_log("out"), "out.grains"),
        (world.grain_log("gate"), "gate.grains"),
        (world.probe("section"), "section"),
        (world.probe("side"), "side"),
        (world.probe("hits"), "hits"),
        (world.wall_map("belt"), "wall_maps"),
        (world.wall_tractions("belt"), "wall_tractions"),
        (world.wall_nodes("belt"), "wall_nodes"),
    ]:
        rows = table(f"measured.out/{name}.csv")
        assert list(columns) == list(rows)
        for key, values in columns.items():
            expected = np.array(rows[key]).astype(values.dtype)
            np.testing.assert_array_equal(values, expected)
    power = world.means()["belt.power"]
    summary = json.loads(Path("measured.out/summary.json").read_text())
    assert power.mean == summary["means"]["belt.power"]["mean"] > 0
    assert world.advance(0.1).wall_power("belt") > 0
    with pytest.raises(granum.InputError, match="gate"):
        world.probe("gate")
