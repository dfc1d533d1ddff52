//! Measurements of a cubic lattice equal its closed forms.

use std::f64::consts::PI;

use glam::{DMat3, DVec3};
use granum_base::random;
use granum_engine::{WALL_KEY, World};
use granum_model::*;

use super::fake::{Fake, load};
use crate::common::*;

const SIDE: u32 = 12;
const SPACING: f64 = 0.02;

fn site(id: u32) -> [u32; 3] {
    [id % SIDE, id / SIDE % SIDE, id / SIDE / SIDE]
}

/// Touching grains that fill a periodic cell; `dress` gets each grain's id, centre and the materials.
fn lattice(dress: impl Fn(u32, DVec3, [MaterialId; 2]) -> Grain) -> Fake {
    let (mut scene, glass) = weightless();
    let dyed = scene.add(Material::new("dyed", 0.4).with_density(3.0 * DENSITY));
    scene.add(Periodic::new([true; 3], O, [f64::from(SIDE) * SPACING; 3]));
    for id in 0..SIDE.pow(3) {
        let center = (DVec3::from(site(id).map(f64::from)) + 0.25) * SPACING;
        scene.add(dress(id, center, [glass, dyed]));
    }
    Fake::new(&scene)
}

fn bead(center: DVec3, material: MaterialId) -> Grain {
    Grain::sphere(center, SPACING / 2.0, material)
}

fn everywhere() -> Region {
    Region::cuboid([-9.0; 3], [9.0; 3])
}

#[test]
fn the_solid_fraction_counts_parts_of_grains_and_their_images() {
    let mut world = lattice(|_, center, [glass, _]| bead(center, glass));
    let corner = DVec3::new(-0.033, 0.007, 0.211);
    let opposite = corner + SPACING * DVec3::new(3.0, 1.0, 2.0);
    let mut fraction = |region| world.measure(&region).map(|bulk| bulk.solid_fraction);
    for (region, tolerance) in [
        (everywhere(), 1e-12),
        (Region::cuboid(corner, opposite), 1e-12),
        (Region::sphere(corner, 0.093), 3e-3),
        (Region::cylinder(corner, [1.0, 2.0, 3.0], 0.07, 0.11), 3e-3),
        (Region::cylinder(corner, Y, 0.105, 5.0), 3e-3),
    ] {
        assert_near(fraction(region).unwrap(), PI / 6.0, tolerance);
    }
    let in_a_grain = Region::sphere([0.005; 3], 0.004);
    assert_near(fraction(in_a_grain).unwrap(), 1.0, 1e-12);
    assert!(fraction(Region::sphere(O, 1.0)).is_err());
    assert!(fraction(Region::half_space(O, Z)).is_err());
}

#[test]
fn contacts_give_the_stress_the_coordination_and_the_list() {
    let mut world = lattice(|_, center, [glass, _]| bead(center, glass));
    assert_eq!(world.contacts().unwrap(), []);
    let seconds = world.step().unwrap().seconds();
    // In N, on the grain that is higher on each axis.
    let forces = [X, Y * 2.0, DVec3::new(0.5, 0.0, 3.0)];
    let unit = world.units().impulse();
    for (id, axis) in (0..SIDE.pow(3)).flat_map(|id| [0, 1, 2].map(|axis| (id, axis))) {
        let mut next = site(id);
        next[axis] = (next[axis] + 1) % SIDE;
        let next = next[0] + SIDE * (next[1] + SIDE * next[2]);
        let impulse = forces[axis] * seconds / unit;
        world.loads.push(load(next, id, DVec3::AXES[axis], impulse));
    }
    let expected = DMat3::from_cols(forces[0], forces[1], forces[2]) / (SPACING * SPACING);
    for region in [everywhere(), Region::cuboid([-0.013; 3], [0.047; 3])] {
        let bulk = world.measure(&region).unwrap();
        assert_near(bulk.coordination_number, 6.0, 1e-9);
        assert!(bulk.stress.abs_diff_eq(expected, 1e-6), "{}", bulk.stress);
        assert_eq!((bulk.velocity, bulk.mixing_index), (DVec3::ZERO, None));
    }
    let contacts = world.contacts().unwrap();
    assert_eq!(contacts.len(), world.loads.len());
    assert!(contacts.is_sorted_by_key(|contact| (contact.grain, contact.partner)));
    let first = contacts[0];
    assert!(matches!(first.partner, Partner::Grain(other) if other.index() == 1));
    assert!(first.force.abs_diff_eq(-X, 1e-12) && first.normal == -X);
    assert_within(first.point, DVec3::new(0.015, 0.005, 0.005), 1e-12);
}

#[test]
fn velocity_is_weighted_by_mass_and_its_fluctuation_is_stress() {
    let mut world = lattice(|id, center, materials| {
        bead(center, materials[id as usize % 2]).with_velocity([0.0, f64::from(id % 2) * 4.0, 1.0])
    });
    let bulk = world.measure(&everywhere()).unwrap();
    assert!(bulk.velocity.abs_diff_eq(DVec3::new(0.0, 3.0, 1.0), 1e-9));
    let pressure = PI / 6.0 * DENSITY * (9.0 + 3.0) / 2.0;
    let expected = DMat3::from_diagonal(pressure * Y);
    assert!(bulk.stress.abs_diff_eq(expected, 1e-6));
}

#[test]
fn the_mixing_index_runs_from_apart_to_random() {
    let index = |is_dyed: fn(u32) -> bool| {
        let mut world =
            lattice(|id, center, materials| bead(center, materials[usize::from(is_dyed(id))]));
        world.measure(&everywhere()).unwrap().mixing_index.unwrap()
    };
    assert_near(index(|id| site(id)[2] < 6), 0.0, 1e-9);
    assert_near(index(|id| random::uniform(1, id.into()) < 0.3), 1.0, 0.02);
    // Shares of 0.1 and 0.9 have a variance of 0.16, against 0.25 when apart.
    let blended = index(|id| (site(id)[2] < 6) != (random::uniform(1, id.into()) < 0.1));
    assert_near(blended, 0.36, 0.05);
}

#[test]
fn an_empty_region_measures_zero_and_departed_grains_have_no_contacts() {
    let (mut scene, glass) = weightless();
    let floor = scene.add(Wall::new("floor", Shape::External, glass));
    for x in [0.0, SPACING] {
        scene.add(bead(X * x, glass));
    }
    scene.add(Sink::new("out", Region::sphere([0.0; 3], 0.01)));
    let mut world = Fake::new(&scene);
    world.step().unwrap();
    let pairs = [(1, 0), (0, WALL_KEY), (1, WALL_KEY)];
    world.loads = pairs.map(|(grain, key)| load(grain, key, Z, Z)).to_vec();
    let contacts = world.contacts().unwrap().into_iter();
    let partners: Vec<_> = contacts.map(|c| (c.grain.index(), c.partner)).collect();
    assert_eq!(partners, [(1, Partner::Wall(floor))]);
    let bulk = world.measure(&Region::sphere([5.0; 3], 1.0)).unwrap();
    assert_eq!((bulk.solid_fraction, bulk.coordination_number), (0.0, 0.0));
    assert_eq!((bulk.velocity, bulk.stress), (O, DMat3::ZERO));
    assert_eq!(bulk.mixing_index, None);
}

#[test]
fn a_map_is_in_si_and_averaged_over_the_walls_own_time() {
    let (mut scene, glass) = weightless();
    let bin =
        |name| Wall::new(name, Shape::bin([0.0; 3], [2.0, 3.0, 1.0]), glass).with_pose(Pose::at(Z));
    let plain = scene.add(bin("plain"));
    let mapped = scene.add(bin("mapped").with_map(true).with_from(0.5));
    let mut world = Fake::new(&scene);
    assert_eq!(world.triangle_loads(mapped).unwrap()[1].pressure, 0.0);
    world.advance(2.5).unwrap();
    let (loads, units) = (world.triangle_loads(mapped).unwrap(), world.units());
    assert_eq!((loads.len(), loads[1].area), (10, 3.0));
    assert!(loads[1].corners.iter().all(|corner| corner.z == 1.0));
    assert_near(loads[1].pressure / units.impulse(), 1.0 / 6.0, 1e-9);
    let joule = units.mass * units.speed().powi(2);
    assert_eq!(loads[4].impact_energy, 4.0 * joule);
    assert_eq!(loads[4].wear_load, 4.0 * joule);
    assert!(world.triangle_loads(plain).is_err());
}
