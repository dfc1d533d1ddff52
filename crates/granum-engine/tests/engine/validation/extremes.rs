//! Extreme but finite numbers are refused, or give a backend numbers that it can hold.

use super::*;

/// For each place in a scene that takes a number, the scene with `x` there, or its refusal.
fn scenes_with(x: f64) -> Vec<Result<Scene>> {
    let (base, glass) = base();
    let with = |change: &dyn Fn(&mut Scene) -> Result<()>| {
        let mut scene = base.clone();
        change(&mut scene).map(|()| scene)
    };
    let with_wall = |shape, motion| {
        let wall = Wall::new("wall", shape, glass).with_motion(motion);
        with(&|scene| scene.add_wall(wall.clone()).map(drop))
    };
    let still = |shape| with_wall(shape, Motion::new());
    let moved = |motion| with_wall(Shape::drum(O, Z, 1.0, 1.0), motion);
    let keyed = |keyframe| moved(Motion::new().with_keyframes([keyframe]));
    let stream = feed(glass).with_mass_rate(x).with_until(x);
    let stream = stream.with_velocity(x * Z);
    let giants = Inserter::new("i", Region::sphere(O, x), Sizes::radius(x), glass);
    let sizes = Sizes::log_normal_radius(0.01, x, 0.001, 0.1);
    let fill = Fill::count(9, Region::sphere(O, x), sizes, glass);
    let sink = Sink::new("out", Region::cylinder(O, Z, x, x));
    let probe = Probe::flow("gate", x * Z, Z, Some(x));
    let cell = |side| Periodic::new([true; 3], O, [side; 3]);
    vec![
        still(Shape::plane(-x * Z, Z)),
        still(Shape::bin([-x; 3], [x; 3])),
        still(Shape::drum(O, x * Z, x, x)),
        still(Shape::orifice(O, Z, x, None)),
        Shape::hull([O, x * Z, x * X, x * Y]).and_then(still),
        moved(Motion::new().with_velocity(x * Z)),
        moved(Motion::new().with_angular_velocity(x * Z)),
        moved(Motion::new().with_center(x * Z)),
        moved(Motion::new().with_oscillation(Oscillation::new(Z, x).with_phase(x))),
        moved(Motion::new().with_oscillation(Oscillation::new(x * Z, 1.0 / x))),
        moved(Motion::new().with_angular_oscillation(Oscillation::new(x * Z, 1.0 / x))),
        keyed(Keyframe::new(x, Z, DQuat::from_rotation_x(1.0))),
        keyed(Keyframe::new(0.0, x * Z, DQuat::IDENTITY)),
        moved(Motion::new().with_piston(x * Z, 1.0)),
        moved(Motion::new().with_piston(Z, x).with_until(x)),
        with(&|s| s.add_inserter(stream.clone()).map(drop)),
        with(&|s| s.add_inserter(giants.clone()).map(drop)),
        with(&|s| s.fill(&fill).map(drop)),
        with(&|s| s.add_sink(sink.clone()).map(drop)),
        with(&|s| s.add_probe(probe.clone()).map(drop)),
        with(&|s| s.set_periodic(cell(x))),
        with(&|s| s.set_periodic(cell(1.0).with_strain_rate([x; 3]))),
        with(&|s| s.add_material_pair(MaterialPair::new(glass, glass).with_adhesion_energy(x))),
    ]
}

#[test]
fn extreme_numbers_give_an_error_or_a_problem_that_fits_an_f32() {
    let small = [5e-324, 1e-300, 1e-150, 1e-50, 1e-9];
    let large = [1.0, 1e9, 1e50, 1e150, f64::MAX];
    for x in small.into_iter().chain(large) {
        for (number, scene) in scenes_with(x).into_iter().enumerate() {
            let compiled = scene.and_then(|scene| CompiledScene::new(&scene));
            assert!(compiled.is_ok() || x != 1.0, "case {number}: {compiled:?}");
            let Ok(p) = compiled else { continue };
            let equipment = (p.boundaries, p.walls, p.gates);
            let text = format!("{:?}", (p.params, equipment, p.surfaces, p.spheres));
            let words = text.split([' ', ',', '(', ')', '[', ']']);
            let mut numbers = words.filter_map(|word| word.parse::<f32>().ok());
            assert!(numbers.all(f32::is_finite), "case {number} at {x}: {text}");
        }
    }
}
