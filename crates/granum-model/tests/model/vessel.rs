//! A fill or an inserter whose region reaches through the wall of its vessel is refused.

use glam::DVec3;
use granum_model::{Fill, Inserter, Region, Scene, Shape, Sizes};

use crate::common::{GLASS, empty, walled};

fn is_refused(scene: &Scene, region: Region) -> bool {
    let sizes = Sizes::radius(0.02);
    let fill = Fill::count(20, region.clone(), sizes.clone(), GLASS);
    let filled = scene.clone().fill(&fill);
    let inserter = Inserter::new("feed", region, sizes, GLASS).with_count_rate(1.0);
    let mut fed = scene.clone();
    fed.add_inserter(inserter).unwrap();
    assert_eq!(filled.is_err(), fed.survey().is_err());
    filled.is_err_and(|error| error.message().contains("outside the vessel \"wall0\""))
}

fn cube(half: f64, [bottom, top]: [f64; 2]) -> Region {
    Region::cuboid([-half, -half, bottom], [half, half, top])
}

fn bin(half: f64) -> Shape {
    Shape::bin([-half, -half, 0.0], [half, half, 1.0])
}

#[test]
fn a_region_must_not_reach_through_its_vessel() {
    for shape in [
        bin(0.5),
        Shape::mesh(bin(0.5).to_mesh().unwrap()),
        Shape::drum([0.0, 0.0, 0.5], DVec3::Y, 0.5, 1.0),
        Shape::drum([0.0, 0.0, 0.5], DVec3::Z, 0.5, 1.0),
        Shape::funnel(DVec3::ZERO, DVec3::Z, 0.8, 1.1, 1.0, 0.0),
    ] {
        let scene = walled(empty(), [shape.clone(), Shape::plane(-DVec3::Z, DVec3::Z)]);
        assert!(!is_refused(&scene, cube(0.3, [0.2, 0.8])), "{shape:?}");
        for half in [0.55, 1.0] {
            let region = cube(half, [0.1, 0.9]);
            assert!(is_refused(&scene, region), "{shape:?}, {half}");
        }
    }
    let scene = walled(empty(), [bin(0.5)]);
    assert!(is_refused(&scene, cube(0.5, [-0.1, 0.9])));
    let wide = Region::cylinder([0.0, 0.0, 0.5], DVec3::Z, 0.56, 0.8);
    assert!(is_refused(&scene, wide));
}

#[test]
fn it_may_reach_above_the_rim_and_around_a_cup_in_the_bed() {
    let open = walled(empty(), [bin(0.5)]);
    assert!(!is_refused(&open, cube(0.5, [0.0, 3.0])));
    let cup = walled(empty(), [bin(0.25), bin(0.5)]);
    assert!(!is_refused(&cup, cube(0.5, [0.0, 0.9])));
}
