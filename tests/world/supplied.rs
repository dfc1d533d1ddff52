//! Contacts that the program supplies.

use granum::{Contact, DVec3, Grain, Inserter, Region, Shape, Sink, Sizes, Wall};

use crate::common::*;

#[test]
fn supplied_contacts_hold_grains_until_they_are_replaced() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let shelf = scene.add(Wall::new("shelf", Shape::External, glass));
    let [lower, upper] = [0.0, 1.0].map(|z| scene.add(Grain::sphere([0.0, 0.0, z], R, glass)));
    let contacts = [
        Contact::between(upper, lower, DVec3::Z, 0.005),
        Contact::against(lower, shelf, DVec3::Z, 0.02),
    ];
    for mut world in both(&scene) {
        world.set_contacts(&contacts).unwrap();
        world.advance(0.3).unwrap();
        assert_near(world.load_over(0.1, shelf).force.z, -2.0 * MASS * G, 1e-3);
        // Each contact may keep an overlap of `max_overlap`.
        assert_within(world.grain(0).position().z, -0.02, 0.01 * R);
        assert_within(world.grain(1).position().z, 0.975, 0.02 * R);

        world.set_contacts(&[]).unwrap();
        assert_eq!(world.load_over(0.1, shelf).force, DVec3::ZERO);
        assert_near(world.grain(0).velocity().z, -0.1 * G, 0.03);
    }
}

#[test]
fn a_bad_contact_is_refused_with_its_place() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let [a, b] = [0.0, 1.0].map(|x| scene.add(Grain::sphere([x, 0.0, 0.0], R, glass)));
    let good = Contact::between(a, b, DVec3::X, 0.0);
    for mut world in both(&scene) {
        for bad in [
            Contact::between(a, a, DVec3::X, 0.0),
            Contact::between(a, b, DVec3::ZERO, 0.0),
            Contact::between(a, b, DVec3::X, f64::NAN),
        ] {
            let error = world.set_contacts(&[good, bad]).unwrap_err();
            assert!(error.to_string().contains("contact 1"), "{error}");
        }
    }
}

#[test]
fn a_grain_that_returns_has_lost_its_supplied_contacts() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let shelf = scene.add(Wall::new("shelf", Shape::External, glass));
    let grain = scene.add(Grain::sphere(DVec3::ZERO, R, glass));
    let top = Region::sphere(DVec3::Z, 0.02);
    let top = scene.add(Inserter::new("top", top, Sizes::radius(R), glass));
    let pit = Sink::new("pit", Region::sphere(DVec3::ZERO, 0.1)).with_from(0.05);
    scene.add(pit.with_return_to(top));
    for mut world in both(&scene) {
        world
            .set_contacts(&[Contact::against(grain, shelf, DVec3::Z, 0.0)])
            .unwrap();
        world.advance(0.3).unwrap();
        assert_eq!(world.inserted_by(top).unwrap().grains, 1);
        assert!(world.grain(0).velocity().z < -0.5);
    }
}
