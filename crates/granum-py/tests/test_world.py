"""Stepping, driving and saving a world, against closed forms."""

import math
import struct
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scenes import (
    CUBE_INERTIA,
    CUBE_MASS,
    FLOOR,
    MASS,
    ROTOR,
    G,
    R,
    assert_same_bits,
    assert_same_state,
    balls,
    bed,
    scene,
)

import granum


def test_a_thrown_ball_follows_its_parabola(backend):
    thrown = scene(grains=balls([[0, 0, 1]], velocity=[1, 0, 2]), walls=[FLOOR])
    world = granum.World(thrown, backend=backend)
    report = world.advance(0.25)
    grains = world.grains()
    assert world.time == 0.25
    assert grains.position[0] == approx([0.25, 0, 1.5 - G / 32], abs=1e-5)
    assert grains.velocity[0] == approx([1, 0, 2 - G / 4], abs=1e-5)
    assert grains.mass == approx([MASS])
    assert report.kinetic_energy == approx(MASS / 2 * (1 + (2 - G / 4) ** 2), rel=1e-4)


def test_a_resting_ball_loads_the_floor_with_its_weight(backend):
    resting = scene(grains=balls([[0.5, 0, R]]), walls=[FLOOR])
    world = granum.World(resting, backend=backend)
    world.advance(0.05)
    report = world.advance(0.05)
    load = report.wall_load("floor")
    assert load.force == approx([0, 0, -MASS * G], abs=1e-4 * MASS * G)
    assert load.torque == approx([0, 0.5 * MASS * G, 0], abs=1e-4 * MASS * G)
    assert (report.contacts, report.accuracy_met, report.warnings) == (1, True, ())
    assert world.series()["floor.fz"][-1] == approx(-MASS * G, rel=1e-4)


def test_fixed_grains_report_the_weight_that_they_carry(slow_backend):
    nest = [[x, y, 0] for x in (-R, R) for y in (-R, R)]
    floor = balls(nest, name="floor", fixed=True)
    resting = scene(grains=floor + balls([[0, 0, 2**0.5 * R]]))
    world = granum.World(resting, backend=slow_backend)
    world.advance(0.05)
    load = world.advance(0.05).fixed_load("floor")
    assert load.force == approx([0, 0, -MASS * G], abs=2e-3 * MASS * G)
    assert world.series()["floor.fz"][-1] == approx(-MASS * G, rel=2e-3)


def test_step_makes_one_of_the_time_step():
    world = granum.World(bed(solver={"time_step": 2**-10}), backend="cpu")
    reports = [world.step() for _ in range(3)]
    assert [(report.steps, report.seconds) for report in reports] == [(1, 2**-10)] * 3
    assert world.time == 3 * 2**-10
    assert world.advance(0).steps == 0


def test_a_swept_wall_lifts_and_a_teleported_one_is_gone_at_once(slow_backend):
    resting = scene(grains=balls([[0, 0, R]]), walls=[FLOOR])
    world = granum.World(resting, backend=slow_backend)
    world.move_wall_to("floor", granum.Pose([0, 0, 0.02]), 0.1)
    world.advance(0.05)
    assert world.wall_pose("floor").position == approx([0, 0, 0.01], abs=1e-8)
    assert world.grains().velocity[0] == approx([0, 0, 0.2], abs=1e-3)

    world.teleport_wall("floor", granum.Pose([0, 0, -1]))
    assert world.advance(0.1).wall_load("floor").force == approx([0, 0, 0])
    assert world.wall_pose("floor").position == approx([0, 0, -1], abs=1e-8)


def test_a_ball_rolls_down_a_tilted_wall():
    angle = 0.2
    start = R * np.array([[math.sin(angle), 0, math.cos(angle)]])
    far = FLOOR | {"position": [0, 0, -1]}
    world = granum.World(scene(grains=balls(start), walls=[far]), backend="cpu")
    world.teleport_wall("floor", granum.Pose.from_axis_angle([0, 3, 0], angle))
    quaternion = [math.cos(0.1), 0, math.sin(0.1), 0]
    assert world.wall_pose("floor").rotation == approx(quaternion)
    world.advance(0.5)
    speed = 5 / 7 * G * math.sin(angle) * 0.5
    assert world.grains().angular_velocity[0, 1] == approx(speed / R, rel=0.01)


def test_motors_are_replaced_between_steps(slow_backend):
    world = granum.World(scene(**ROTOR), backend=slow_backend)
    world.set_motor("axle", {"torque": 0.02})
    report = world.advance(0.1)
    assert report.motor_effort("axle") == approx(0.02, rel=1e-3)
    assert report.joint_load("axle").force[2] == approx(CUBE_MASS * G, rel=1e-3)
    assert report.body_load("cube").force == approx([0, 0, 0])

    world.set_motor("axle", {"rpm": 60})
    world.advance(0.05)
    assert world.joint_state("axle").speed == approx(2 * math.pi, rel=1e-3)
    before = world.joint_state("axle").position
    world.set_motor("axle", None)
    assert world.advance(0.1).motor_effort("axle") == approx(0, abs=1e-9)
    turned = world.joint_state("axle").position - before
    assert turned == approx(0.2 * math.pi, rel=1e-3)


def test_a_load_accelerates_a_body():
    world = granum.World(scene(bodies=ROTOR["bodies"]), backend="cpu")
    world.set_body_load("cube", force=[3, 0, CUBE_MASS * G], torque=[0, 0, 0.02])
    world.advance(0.5)
    bodies = world.bodies()
    assert list(bodies.name) == ["cube"]
    assert bodies.velocity[0] == approx([1.5 / CUBE_MASS, 0, 0], abs=1e-5)
    angle = 0.02 / CUBE_INERTIA * 0.5**2 / 2
    turned = [math.cos(angle / 2), 0, 0, math.sin(angle / 2)]
    assert bodies.orientation[0] == approx(turned, abs=1e-5)
    assert world.grains().position.shape == (0, 3)


def test_a_checkpoint_goes_on_bit_for_bit(backend):
    straight = granum.World(bed(), backend=backend)
    straight.advance(0.055)
    straight.save_checkpoint(Path("saved"))
    resumed = granum.World(bed(), backend=backend, checkpoint="saved")
    assert resumed.time == 0.055
    for world in straight, resumed:
        world.advance(0.045)
    assert_same_state(resumed.grains(), straight.grains())
    later = straight.series()["time"] > 0.055
    assert later.sum() == 5
    for name, column in straight.series().items():
        assert_same_bits(resumed.series()[name], column[later])


def test_looking_changes_no_bit():
    watched, left = (granum.World(bed(), backend="cpu", threads=n) for n in (1, 2))
    for _ in range(8):
        watched.advance(0.017)
        watched.series()
        watched.picture(size=(240, 240), chains=True)
        watched.grains().position[:] = 0
        left.advance(0.017)
    assert_same_state(watched.grains(), left.grains())
    for name, column in left.series().items():
        assert_same_bits(watched.series()[name], column)


def test_a_notebook_gets_a_png():
    picture = granum.World(bed(), backend="cpu").picture(size=(400, 300))
    png = picture._repr_png_()
    assert png.startswith(b"\x89PNG\r\n\x1a\n")
    assert struct.unpack(">II", png[16:24]) == (400, 300)
    picture.save("bed.png")
    assert Path("bed.png").read_bytes() == png


def test_a_missed_accuracy_is_a_warning_at_the_callers_line():
    hurled = balls([[0, 0, R], [0, 0, 3 * R], [0, 0, 5 * R]], velocity=[0, 0, -5])
    solver = {"time_step": 0.01, "max_iterations": 1}
    rough = scene(grains=hurled, walls=[FLOOR], solver=solver)
    with pytest.warns(granum.GranumWarning) as caught:
        report = granum.World(rough, backend="cpu").advance(0.05)
    assert not report.accuracy_met
    assert tuple(str(warning.message) for warning in caught) == report.warnings
    assert {warning.filename for warning in caught} == {__file__}


def test_only_auto_takes_the_cpu_and_it_says_why():
    on_cpu_only = bed(solver={"method": "pgs"})
    with pytest.warns(granum.GranumWarning, match="pgs.*so the CPU is used") as caught:
        assert granum.World(on_cpu_only).backend == "cpu"
    assert caught[0].filename == __file__
    with pytest.raises(granum.InputError, match='(?s)solver.method.*backend="cpu"'):
        granum.World(on_cpu_only, backend="gpu")


def test_run_keeps_earlier_results_unless_told():
    short, long = (bed(duration=t, output={"report": False}) for t in (0.02, 0.04))
    granum.run(short, "out", backend="cpu")
    with pytest.raises(granum.InputError, match="overwrite=True .* resume=True"):
        granum.run(short, "out", backend="cpu")
    assert granum.run(long, "out", backend="cpu", resume=True)["time"] == 0.04
    assert granum.run(short, "out", backend="cpu", overwrite=True)["time"] == 0.02


def test_a_crushed_ball_is_a_nip(backend):
    platen = {
        **FLOOR,
        "name": "platen",
        "shape": {"type": "plane", "point": [0, 0, 2 * R], "normal": [0, 0, -1]},
        "motion": {"velocity": [0, 0, -0.05]},
    }
    glass = {"density": 2500, "friction": 0.4, "crushing_strength": 1e6}
    press = granum.Scene(
        duration=1,
        materials={FLOOR["material"]: glass},
        grains=balls([[0, 0, R]]),
        walls=[FLOOR, platen],
    )
    world = granum.World(press, backend=backend)
    with pytest.warns(granum.GranumWarning, match="crushed"):
        _, report = (world.advance(0.02) for _ in range(2))
    assert report.wall_load("platen").force[2] == approx(1e6 * 4 * R**2 / 0.9, rel=0.02)
    (nip,) = report.nips
    assert (nip.grain, set(nip.walls), nip.is_crushed) == (0, {"floor", "platen"}, True)
