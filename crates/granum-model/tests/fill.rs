//! A fill stays in its region, overlaps nothing, repeats, and adds all of its grains or none.

use granum_model::{Fill, Grain, Material, MaterialId, Region, Scene, Shape, Sizes, Wall};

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
    let bin = Shape::bin([0.0; 3], [0.8; 3]);
    scene.add_wall(Wall::new("bin", bin, glass)).unwrap();
    let boulder = Grain::sphere([0.4, 0.4, 0.6], 0.3, glass);
    scene.add_grain(boulder).unwrap();
    for (count, radius) in [(200, 0.002), (1500, 0.03), (3000, 0.008)] {
        let fill = unit_box(count, Sizes::radius(radius), glass);
        scene.fill(&fill).unwrap();
    }
    assert_eq!(scene.grains()[0], boulder);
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
