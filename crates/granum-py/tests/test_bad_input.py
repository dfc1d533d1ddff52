"""Bad input is an exception with the value, its place and the way out."""

import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from scenes import FLOOR, ROTOR, R, balls, bed, bed_file, scene

import granum
from granum import Pose

TWO = [[0, 0, 1], [0, 0, 2]]
ENDLESS = []
ENDLESS.append(ENDLESS)


@pytest.mark.parametrize(
    ("entry", "place", "message"),
    [
        ({"positions": np.zeros((3, 5))}, ".positions", "shape (3, 5), but it must be"),
        ({"positions": np.zeros(3)}, ".positions", "an array of shape (n, 3)"),
        ({"positions": np.zeros((1, 2, 3))}, ".positions", "shape (1, 2, 3)"),
        ({"positions": [[0, 0, 0], [0, 0]]}, ".positions", "which is not an array"),
        ({"positions": np.eye(3, dtype=complex)}, ".positions", "dtype complex128"),
        ({"positions": np.eye(3, dtype=bool)}, ".positions", "dtype bool"),
        ({"positions": [["0", "0", "1"]]}, ".positions", "only real numbers"),
        ({"positions": [[0, None, 1]]}, ".positions", "dtype object"),
        ({"positions": "beads.csv"}, ".positions", "is 'beads.csv'"),
        ({"positions": np.ma.masked_equal(TWO, 2)}, ".positions", "masked"),
        ({"radius": np.ones(3)}, ".radius", "a number or an array of shape (2,)"),
        ({"radius": np.ones((2, 1))}, ".radius", "shape (2, 1)"),
        (
            {"velocity": np.ones((3, 2))},
            ".velocity",
            "(3,) or an array of shape (2, 3)",
        ),
        ({"orientation": np.ones((2, 3))}, ".orientation", "shape (2, 4)"),
        ({"orientation": [2, 0, 0, 0]}, ", row 0", "not a unit quaternion"),
        ({"positions": [[0, 0, 1], [0, math.nan, 2]]}, ", row 1", "[0.0, NaN, 2.0]"),
        ({"radius": [R, -R]}, ", row 1", "radius is -0.01"),
        ({"radius": -R}, ".radius", "radius is -0.01"),
        ({"radius": None}, "", "has no radius"),
        ({"diameter": [R, R]}, ".diameter", "both radius and diameter"),
        ({"fixed": True, "velocity": TWO}, ", row 0", "the grain is fixed"),
        ({"material": "glas"}, ".material", 'unknown material "glas"'),
        ({"count": 5}, ".count", "does not go with positions"),
        ({"positions": [[0, 0, 1]] * 2}, ", row 0 and grains.beads, row 1", "centre"),
    ],
)
def test_arrays_of_grains(entry, place, message):
    [good] = balls(TWO, name="beads")
    with pytest.raises(granum.InputError) as caught:
        scene(grains=[good | entry])
    assert caught.value.place == f"grains.beads{place}"
    assert message in caught.value.message
    assert caught.value.help


@pytest.mark.parametrize(
    ("keys", "place", "text"),
    [
        ({"gravty": [0, 0, 1]}, "gravty", 'did you mean "gravity"?'),
        ({"duration": None}, "scene", "add duration"),
        ({"duration": "1"}, "duration", "without quotes"),
        ({"duration": 10**30}, "duration", "give it as a float"),
        ({"gravity": np.zeros(2)}, "gravity", "[0.0, 0.0], but it must be three"),
        ({"gravity": [0, None, 1]}, "gravity.1", "NoneType"),
        ({"gravity": ENDLESS}, "gravity", "holds itself"),
        ({"solver": {"max_overlap": 3}}, "solver.max_overlap", "is 3.0"),
        ({"solver": {"method": {"pgs"}}}, "solver.method", "of type set"),
        ({"solver": {"method": "\ud800"}}, "solver.method", "Unicode"),
        ({"grains": np.eye(3)}, "grains.0", "must be a table"),
        ({"walls": FLOOR}, "walls", "must be a list"),
        (
            {"walls": [FLOOR | {"shape": {"type": "bni"}}]},
            "walls.floor.shape.type",
            "bin",
        ),
    ],
)
def test_keys(keys, place, text):
    with pytest.raises(granum.InputError) as caught:
        scene(**keys)
    assert caught.value.place == place
    assert text in str(caught.value)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda w: w.advance(-1), "seconds is -1.0"),
        (lambda w: w.advance(math.nan), "seconds is nan"),
        (lambda w: w.advance(1e300), "fewer than 1e12 steps"),
        (lambda w: w.advance("1"), "seconds is '1'"),
        (lambda w: w.advance(1, until="end"), "there are no events"),
        (lambda w: w.advance(0).wall_load("flor"), 'did you mean "floor"?'),
        (lambda w: w.advance(0).body_load("cub"), "The bodies are: cube"),
        (lambda w: w.joint_state("axel"), 'unknown joint "axel"'),
        (lambda w: w.move_wall_to("floor", Pose(), 0), "teleport_wall"),
        (lambda w: w.move_wall_to("floor", [0, 0, 1], 1), "granum.Pose(position="),
        (lambda w: w.teleport_wall("floor", Pose([0, 0])), "shape (2,)"),
        (lambda w: w.teleport_wall("floor", Pose([0, 0, math.inf])), "finite"),
        (lambda w: w.teleport_wall("floor", Pose(rotation=[0] * 4)), "quaternion"),
        (lambda w: Pose.from_axis_angle([0, 0, 0], 1), "no rotation"),
        (lambda w: w.set_motor("axle", {"rmp": 1}), "joints.axle.motor.rmp: unknown"),
        (lambda w: w.set_motor("axle", {}), "has no target"),
        (lambda w: w.set_motor("axle", 3), "must be a dict"),
        (lambda w: w.set_body_load("cube", np.eye(3)), "force has shape (3, 3)"),
        (lambda w: w.picture(color="heat"), "give speed, size, material or force"),
        (lambda w: w.picture(map="wear"), "no wall that is shown has a map"),
        (lambda w: w.picture(cut=1), "give x, y or z"),
        (lambda w: w.picture(size=(10, 10)), "size is 10x10"),
        (lambda w: w.picture(size=(-1, 2.5)), "two numbers of pixels"),
        (lambda w: w.picture(hide=["flor"]), 'hide names the unknown wall "flor"'),
        (lambda w: w.picture(size=(240, 240)).save("a.jpg"), ".png"),
    ],
)
def test_a_refused_call_leaves_the_world_usable(call, text):
    keys = {"grains": balls([[0, 0, R]]), "walls": [FLOOR], **ROTOR}
    world = granum.World(scene(**keys), backend="cpu")
    with pytest.raises(granum.InputError) as caught:
        call(world)
    assert text in str(caught.value)
    assert "--" not in str(caught.value)
    assert world.time == 0
    assert world.step().steps == 1


@pytest.mark.parametrize(
    ("keys", "kind", "text"),
    [
        ({"backend": "cuda"}, granum.InputError, "auto, gpu, cpu"),
        ({"threads": -1}, granum.InputError, "threads is -1"),
        ({"threads": 5000}, granum.InputError, "from 1 to 1024"),
        ({"adapter": "any"}, granum.InputError, "remove adapter"),
        ({"backend": "gpu", "adapter": "abacus"}, granum.NoAdapterError, "abacus"),
        ({"checkpoint": "absent"}, granum.InputError, "cannot read the checkpoint"),
    ],
)
def test_arguments_of_a_world(keys, kind, text):
    with pytest.raises(kind, match=text):
        granum.World(bed(), **{"backend": "cpu"} | keys)


def test_files():
    with pytest.raises(granum.InputError, match="absent.toml"):
        granum.Scene.load("absent.toml")
    with pytest.raises(granum.InputError, match="Scene.load"):
        granum.World("bed.toml")
    with pytest.raises(granum.InputError, match="^override walls.bim.map=true: "):
        granum.Scene.load(bed_file(), {"walls.bim.map": True})

    world = granum.World(bed(), backend="cpu")
    with pytest.raises(granum.OutputError, match="nowhere"):
        world.save_checkpoint("nowhere/saved")
    world.save_checkpoint("saved")
    with pytest.raises(
        granum.InputError, match="(?s)gravity differs.*with_grains_from"
    ):
        granum.World(bed(gravity=[0, 0, -1]), backend="cpu", checkpoint="saved")
    Path("saved").write_bytes(Path("saved").read_bytes()[:-9])
    with pytest.raises(granum.InputError, match="^saved: "):
        granum.World(bed(), backend="cpu", checkpoint="saved")


def test_too_many_grains():
    with pytest.raises(granum.TooLargeError, match="^grains.0.count: 4000000000 "):
        bed(4_000_000_000)


def test_a_world_that_is_crushed_can_still_be_read():
    shape = {"type": "plane", "point": [0, 0, 3 * R], "normal": [0, 0, -1]}
    lid = FLOOR | {"name": "lid", "shape": shape, "motion": {"velocity": [0, 0, -0.1]}}
    keys = {"walls": [FLOOR, lid], "solver": {"method": "ipm", "time_step": 0.001}}
    world = granum.World(scene(grains=balls([[0, 0, R]]), **keys), backend="cpu")
    with pytest.raises(granum.DivergedError, match="jammed"):
        world.advance(1)
    # The lid meets the ball after R / 0.1 s.
    assert world.time == pytest.approx(0.1, abs=0.002)
    assert world.grains().position[0, 2] == pytest.approx(R, rel=0.01)
    assert world.series()["time"][-1] >= 0.089


def test_an_error_is_a_value_error_that_passes_between_processes():
    with pytest.raises(ValueError) as caught:
        scene(duration=-1)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (granum.InputError, str(caught.value))
