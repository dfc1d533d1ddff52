//! Extreme but finite numbers are refused, or give a backend numbers that it can hold.

use glam::{DQuat, DVec3};
use granum_engine::CompiledScene;
use granum_model::*;

use super::{O, Z, base, feed};

/// Each puts one number into a scene.
type Probing = fn(&mut Scene, MaterialId, f64) -> Result<()>;

fn wall(scene: &mut Scene, glass: MaterialId, shape: Shape, motion: Motion) -> Result<()> {
    scene
        .add_wall(Wall::new("wall", shape, glass).with_motion(motion))
        .map(drop)
}

fn moved(scene: &mut Scene, glass: MaterialId, motion: Motion) -> Result<()> {
    wall(scene, glass, Shape::drum(O, Z, 1.0, 1.0), motion)
}

#[test]
fn extreme_numbers_give_an_error_or_a_problem_that_fits_an_f32() {
    let cases: [Probing; 23] = [
        |s, m, x| wall(s, m, Shape::plane(-x * Z, Z), Motion::new()),
        |s, m, x| wall(s, m, Shape::bin([-x; 3], [x; 3]), Motion::new()),
        |s, m, x| wall(s, m, Shape::drum(O, x * Z, x, x), Motion::new()),
        |s, m, x| wall(s, m, Shape::orifice(O, Z, x, None), Motion::new()),
        |s, m, x| {
            wall(
                s,
                m,
                Shape::hull([O, x * Z, x * DVec3::X, x * DVec3::Y])?,
                Motion::new(),
            )
        },
        |s, m, x| moved(s, m, Motion::new().with_velocity(x * Z)),
        |s, m, x| moved(s, m, Motion::new().with_angular_velocity(x * Z)),
        |s, m, x| moved(s, m, Motion::new().with_center(x * Z)),
        |s, m, x| {
            moved(
                s,
                m,
                Motion::new().with_oscillation(Oscillation::new(Z, x).with_phase(x)),
            )
        },
        |s, m, x| {
            moved(
                s,
                m,
                Motion::new().with_oscillation(Oscillation::new(x * Z, 1.0 / x)),
            )
        },
        |s, m, x| {
            moved(
                s,
                m,
                Motion::new().with_angular_oscillation(Oscillation::new(x * Z, 1.0 / x)),
            )
        },
        |s, m, x| {
            moved(
                s,
                m,
                Motion::new().with_keyframes([Keyframe::new(x, Z, DQuat::from_rotation_x(1.0))]),
            )
        },
        |s, m, x| {
            moved(
                s,
                m,
                Motion::new().with_keyframes([Keyframe::new(0.0, x * Z, DQuat::IDENTITY)]),
            )
        },
        |s, m, x| moved(s, m, Motion::new().with_piston(x * Z, 1.0)),
        |s, m, x| moved(s, m, Motion::new().with_piston(Z, x).with_until(x)),
        |s, m, x| {
            s.add_inserter(feed(m).with_mass_rate(x).with_until(x).with_velocity(x * Z))
                .map(drop)
        },
        |s, m, x| {
            s.add_inserter(Inserter::new(
                "i",
                Region::sphere(O, x),
                Sizes::radius(x),
                m,
            ))
            .map(drop)
        },
        |s, m, x| {
            s.fill(&Fill::count(
                9,
                Region::sphere(O, x),
                Sizes::log_normal_radius(0.01, x, 0.001, 0.1),
                m,
            ))
            .map(drop)
        },
        |s, _, x| {
            s.add_sink(Sink::new("out", Region::cylinder(O, Z, x, x)))
                .map(drop)
        },
        |s, _, x| {
            s.add_probe(Probe::flow("gate", x * Z, Z, Some(x)))
                .map(drop)
        },
        |s, _, x| s.set_periodic(Periodic::new([true; 3], O, [x; 3])),
        |s, _, x| s.set_periodic(Periodic::new([true; 3], O, [1.0; 3]).with_strain_rate([x; 3])),
        |s, m, x| s.add_material_pair(MaterialPair::new(m, m).with_adhesion_energy(x)),
    ];
    for (number, case) in cases.into_iter().enumerate() {
        for x in [
            5e-324,
            1e-300,
            1e-150,
            1e-50,
            1e-9,
            1.0,
            1e9,
            1e50,
            1e150,
            f64::MAX,
        ] {
            let (mut scene, glass) = base();
            let compiled = case(&mut scene, glass, x).and_then(|()| CompiledScene::new(&scene));
            assert!(compiled.is_ok() || x != 1.0, "case {number}: {compiled:?}");
            let Ok(p) = compiled else { continue };
            let text = format!(
                "{:?}",
                (
                    p.params,
                    p.boundaries,
                    p.walls,
                    p.surfaces,
                    p.gates,
                    p.spheres
                )
            );
            let numbers = text
                .split([' ', ',', '(', ')', '[', ']'])
                .filter_map(|word| word.parse::<f32>().ok());
            assert!(
                numbers.into_iter().all(f32::is_finite),
                "case {number} at {x}: {text}"
            );
        }
    }
}
