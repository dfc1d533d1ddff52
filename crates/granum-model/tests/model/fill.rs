//! A fill stays in its region, overlaps nothing, repeats, and adds all of its grains or none.

use glam::{DQuat, DVec3};
use granum_base::Ranks;
use granum_base::ranks::on_threads;
use granum_model::{
    Fill, Grain, Material, MaterialId, Periodic, Pose, Region, Scene, Shape, Sizes, Wall,
};

fn empty() -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    let glass = Material::new("glass", 0.4).with_density(2500.0);
    let glass = scene.add_material(glass).unwrap();
    (scene, glass)
}

fn unit_box(count: usize, sizes: Sizes, material: MaterialId) -> Fill {
    Fill::count(count, Region::cuboid([0.0; 3], [1.0; 3]), sizes, material)
}

#[test]
fn a_dense_fill_stays_inside_and_overlaps_nothing() {
    let (mut scene, glass) = empty();
    let fill = unit_box(4000, Sizes::uniform_radius(0.025, 0.035), glass);
    assert_eq!(scene.fill(&fill).unwrap().len(), 4000);
    let solid_fraction: f64 = scene.grains().iter().map(Grain::volume).sum();
    assert!(solid_fraction > 0.45, "{solid_fraction}");
    let survey = scene.survey().unwrap();
    assert_eq!(survey.initial_overlap, 0.0);
    assert!(survey.bounds[0].min_element() > -1e-12);
    assert!(survey.bounds[1].max_element() < 1.0 + 1e-12);
    assert!((0.025..0.0251).contains(&survey.radius_min));
    assert!((0.0349..0.035).contains(&survey.radius_max));
}

#[test]
fn a_fill_avoids_walls_and_earlier_grains_of_any_size() {
    let (mut scene, glass) = empty();
    let slope = Shape::plane([0.5, 0.5, 0.2], [0.3, 0.0, 1.0]);
    scene.add_wall(Wall::new("slope", slope, glass)).unwrap();
    let bin = Shape::bin([0.005; 3], [0.995, 0.995, 0.8]);
    scene.add_wall(Wall::new("bin", bin, glass)).unwrap();
    let boulder = Grain::sphere([0.4, 0.4, 0.6], 0.3, glass);
    scene.add_grain(boulder).unwrap();
    for (count, radius) in [(200, 0.003), (1500, 0.03), (3000, 0.008)] {
        let fill = unit_box(count, Sizes::radius(radius), glass);
        scene.fill(&fill).unwrap();
    }
    assert_eq!(scene.grains()[0].position(), boulder.position());
    assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
}

#[test]
fn the_seed_decides_the_arrangement() {
    let filled = |seed| {
        let (mut scene, glass) = empty();
        let fill = unit_box(100, Sizes::radius(0.09), glass).with_seed(seed);
        scene.fill(&fill).unwrap();
        scene
    };
    assert_eq!(filled(7), filled(7));
    assert_ne!(filled(7), filled(8));
}

#[test]
fn a_shortfall_changes_nothing_and_names_a_count_that_fits() {
    let (mut scene, glass) = empty();
    let fill = |count| unit_box(count, Sizes::radius(0.05), glass);
    let error = scene.fill(&fill(100_000_000)).unwrap_err();
    assert!(scene.grains().is_empty());
    let fitting: usize = error.help().rsplit(' ').next().unwrap().parse().unwrap();
    assert!(fitting > 860, "{error}");
    assert!(scene.fill(&fill(fitting + 1)).is_err());
    assert_eq!(scene.fill(&fill(fitting)).unwrap().len(), fitting);
}

#[test]
fn bad_sizes_are_refused() {
    let (mut scene, glass) = empty();
    for (smallest, largest) in [(-0.1, 0.1), (0.2, 0.1), (0.1, f64::NAN), (0.1, 0.6)] {
        let fill = unit_box(1, Sizes::uniform_radius(smallest, largest), glass);
        assert_eq!(scene.fill(&fill).unwrap_err().key(), Some("radius"));
    }
}

#[test]
fn a_fill_by_mass_comes_within_half_a_grain_and_names_a_mass_that_fits() {
    let (mut scene, glass) = empty();
    let sizes = Sizes::uniform_radius(0.04, 0.06);
    let fill = |mass| {
        Fill::mass(
            mass,
            Region::cuboid([0.0; 3], [1.0; 3]),
            sizes.clone(),
            glass,
        )
    };
    let error = scene.fill(&fill(2500.0)).unwrap_err();
    assert_eq!(error.key(), Some("mass"));
    let fitting: f64 = error.help().rsplit(' ').next().unwrap().parse().unwrap();
    for mass in [100.0, fitting] {
        let mut scene = scene.clone();
        scene.fill(&fill(mass)).unwrap();
        assert!((scene.survey().unwrap().mass - mass).abs() < 1.14, "{mass}");
    }
    assert!(fitting > 0.45 * 2500.0, "{error}");
}

#[test]
fn round_regions_are_filled_evenly_and_to_their_edge() {
    let (center, axis) = (DVec3::new(3.0, -2.0, 1.0), DVec3::new(1.0, 2.0, 2.0) / 3.0);
    let filled = |region, count| {
        let (mut scene, glass) = empty();
        scene
            .fill(&Fill::count(count, region, Sizes::radius(0.05), glass))
            .unwrap();
        assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
        scene
            .grains()
            .iter()
            .map(|g| g.position() - center)
            .collect::<Vec<_>>()
    };
    // `measure` runs evenly from 0 to 1 over where centres may be.
    let check = |offsets: &[DVec3], measure: &dyn Fn(DVec3) -> f64| {
        let values = || offsets.iter().map(|&offset| measure(offset));
        let (most, mean) = (
            values().fold(0.0, f64::max),
            values().sum::<f64>() / offsets.len() as f64,
        );
        assert!(
            (0.99..1.0 + 1e-9).contains(&most) && (0.47..0.58).contains(&mean),
            "{most} {mean}"
        );
    };
    for count in [800, 3000] {
        check(&filled(Region::sphere(center, 1.0), count), &|p| {
            (p.length() / 0.95).powi(3)
        });
        let offsets = filled(Region::cylinder(center, 3.0 * axis, 0.8, 2.0), count);
        check(&offsets, &|p| p.dot(axis).abs() / 0.95);
        check(&offsets, &|p| (p.cross(axis).length() / 0.75).powi(2));
    }
}

#[test]
fn a_periodic_fill_lies_across_the_faces_and_overlaps_no_image() {
    let (mut scene, glass) = empty();
    let cell = Periodic::new([true, true, false], [0.0; 3], [1.0, 1.0, 0.0]);
    scene.set_periodic(cell).unwrap();
    scene
        .add_grain(Grain::sphere([-3.0, 1.0, 0.5], 0.15, glass))
        .unwrap();
    scene
        .fill(&unit_box(900, Sizes::radius(0.05), glass))
        .unwrap();
    let grains = scene.grains();
    for (index, a) in grains.iter().enumerate() {
        for b in &grains[..index] {
            let offset = a.position() - b.position();
            let shortest = offset - offset.round().with_z(0.0);
            assert!(shortest.length() >= a.radius() + b.radius());
        }
    }
    let across = |axis: usize| {
        grains[1..]
            .iter()
            .filter(|g| (g.position()[axis] - 0.5).abs() > 0.45 + 1e-9)
            .count()
    };
    assert!((60..120).contains(&across(0)) && (60..120).contains(&across(1)));
    assert_eq!(across(2), 0);
}

#[test]
fn a_fill_keeps_out_of_solids_but_not_out_of_walls_yet_to_appear() {
    let pose = Pose::new([0.5; 3], DQuat::from_rotation_x(0.7));
    let tips = [DVec3::X, DVec3::Y, DVec3::Z]
        .into_iter()
        .flat_map(|a| [0.45 * a, -0.45 * a]);
    type Inside = fn(DVec3) -> bool;
    let solids: [(Shape, Inside); 5] = [
        (Shape::cuboid([-0.25; 3], [0.25; 3]), |p| {
            p.abs().max_element() < 0.25
        }),
        (Shape::sphere([0.0; 3], 0.3), |p| p.length() < 0.3),
        (Shape::cylinder([0.0; 3], DVec3::X, 0.25, 0.6), |p| {
            p.x.abs() < 0.3 && p.with_x(0.0).length() < 0.25
        }),
        (Shape::capsule([0.0; 3], DVec3::NEG_Z, 0.2, 0.4), |p| {
            p.with_z((p.z.abs() - 0.2).max(0.0)).length() < 0.2
        }),
        (Shape::hull(tips).unwrap(), |p| p.abs().element_sum() < 0.45),
    ];
    for (shape, is_inside) in solids {
        for from in [0.0, 1.0] {
            let (mut scene, glass) = empty();
            let wall = Wall::new("solid", shape.clone(), glass)
                .with_pose(pose)
                .with_from(from);
            scene.add_wall(wall).unwrap();
            scene
                .fill(&unit_box(2500, Sizes::radius(0.03), glass))
                .unwrap();
            let local = |g: &Grain| pose.rotation.inverse() * (g.position() - pose.position);
            let any_inside = scene.grains().iter().map(local).any(is_inside);
            assert_eq!(any_inside, from > 0.0, "{shape:?}");
            assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
        }
    }
}

#[test]
fn a_fill_of_twenty_to_one_is_dense_and_overlaps_nothing() {
    let (mut scene, glass) = empty();
    let sizes = Sizes::sieve([0.01, 0.04, 0.2], [0.0, 0.2, 1.0]);
    let region = Region::cuboid([0.0; 3], [1.0; 3]);
    scene
        .fill(&Fill::mass(0.45 * 2500.0, region, sizes, glass))
        .unwrap();
    let survey = scene.survey().unwrap();
    assert_eq!(survey.initial_overlap, 0.0);
    assert!(survey.radius_max > 15.0 * survey.radius_min);
}

/// What `build` gives an empty scene, once three ranks have come to the same grains.
fn built_alike<R: PartialEq + std::fmt::Debug + Send>(
    build: impl Fn(&mut Scene, MaterialId) -> R + Sync,
) -> (Scene, R) {
    let built = |ranks| {
        let mut scene = empty().0.share_of(ranks);
        let glass = scene.material_id("glass").unwrap();
        let outcome = build(&mut scene, glass);
        (scene, outcome)
    };
    let (whole, outcome) = built(Ranks::default());
    let mut joined: Vec<Grain> = Vec::new();
    for (share, own) in on_threads(3, built) {
        assert_eq!(
            (share.grain_count(), &own),
            (whole.grains().len(), &outcome)
        );
        assert!(share.grains().len() <= 2 + whole.grains().len() / 3);
        joined.extend(share.grains());
    }
    joined.sort_by_key(Grain::id);
    assert!(joined == whole.grains());
    (whole, outcome)
}

#[test]
fn a_large_fill_is_even_and_clear_of_all_and_the_same_on_any_ranks() {
    let (scene, ()) = built_alike(|scene, glass| {
        let cell = Periodic::new([true, false, false], [0.0; 3], [1.0, 0.0, 0.0]);
        scene.set_periodic(cell).unwrap();
        let floor = Shape::plane([0.0, 0.0, 0.25], DVec3::Z);
        scene.add_wall(Wall::new("floor", floor, glass)).unwrap();
        let large = unit_box(40, Sizes::radius(0.05), glass);
        scene.fill(&large).unwrap();
        (scene.fill(&unit_box(60, Sizes::radius(0.04), glass))).unwrap();
        let small = unit_box(50_000, Sizes::uniform_radius(0.006, 0.01), glass);
        scene.fill(&small).unwrap();
    });
    let survey = scene.survey().unwrap();
    assert_eq!(
        (scene.grains().len(), survey.initial_overlap),
        (50_100, 0.0)
    );
    assert!(survey.bounds[0].y >= 0.0 && survey.bounds[1].y.max(survey.bounds[1].z) <= 1.0);
    // The large ones take up to a tenth of a slice.
    let mut slices = [0; 10];
    (scene.grains().iter()).for_each(|grain| slices[(10.0 * grain.position().x) as usize] += 1);
    assert!(
        slices.iter().all(|n| (4600..5400).contains(n)),
        "{slices:?}"
    );
}

#[test]
fn a_shortfall_beside_a_large_bed_names_a_count_that_fits_on_any_ranks() {
    let (scene, fitting) = built_alike(|scene, glass| {
        for n in 0..50_176 {
            let place = DVec3::new((n % 224).into(), (n / 224).into(), 0.0) / 224.0;
            // It is near enough to count, and few searches meet it.
            let sand = Grain::sphere(0.1 * place - 0.12, 0.0002, glass);
            scene.add_grain(sand).unwrap();
        }
        let fill = |count| unit_box(count, Sizes::radius(0.125), glass);
        let error = scene.fill(&fill(1000)).unwrap_err();
        assert!(error.message().contains("only about"), "{error}");
        let fitting: usize = error.help().rsplit(' ').next().unwrap().parse().unwrap();
        scene.fill(&fill(fitting)).unwrap();
        fitting
    });
    assert!(fitting > 45, "{fitting}");
    assert_eq!(scene.grains().len(), 50_176 + fitting);
    assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
}
