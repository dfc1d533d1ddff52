//! Contacts against closed forms. Shapes are about a metre across, and the units are SI.

mod gaps;
mod sheets;
mod steps;

use std::f64::consts::TAU;

use glam::DQuat;
use granum_base::random::{in_cube, uniform};
use granum_geometry::narrow_phase::highest;
use granum_geometry::{Mesh, Shape, half_thickness};

use super::*;

const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;
const ORIGIN: DVec3 = DVec3::ZERO;

/// Bodies and walls, and the collider that follows them from step to step.
struct Rig {
    collider: Collider,
    states: Vec<RigidState>,
    walls: Vec<Option<(Pose, f64)>>,
}

fn solid(shape: &Shape) -> PosedShape {
    PosedShape {
        shape: shape.clone(),
        pose: Pose::default(),
        material: 0,
    }
}

fn state(pose: Pose) -> RigidState {
    RigidState {
        position: pose.position,
        orientation: pose.rotation,
        ..RigidState::default()
    }
}

impl Rig {
    fn new(bodies: &[(&Shape, Pose)], walls: &[(&Shape, Pose)]) -> Self {
        let solids: Vec<_> = bodies.iter().map(|(shape, _)| vec![solid(shape)]).collect();
        let fixed: Vec<_> = walls.iter().map(|(shape, _)| solid(shape)).collect();
        Self {
            collider: Collider::new(&solids, &fixed, &Units::SI, 1, &[Surface::default()]).unwrap(),
            states: bodies.iter().map(|&(_, pose)| state(pose)).collect(),
            walls: walls.iter().map(|&(_, pose)| Some((pose, 0.0))).collect(),
        }
    }

    /// One body on a wall that has not been moved.
    fn on(shape: &Shape, pose: Pose, wall: &Shape) -> Self {
        Self::new(&[(shape, pose)], &[(wall, Pose::default())])
    }

    /// For a step of 0.01 s without gravity.
    fn find(&mut self) -> Vec<RigidContact> {
        let (states, walls) = (&self.states, &self.walls);
        self.collider.find(states, walls, 0.0, 0.01, &|_, _| true).0
    }
}

fn deepest(contacts: &[RigidContact]) -> RigidContact {
    *highest(contacts, |contact| -contact.gap).expect("no contact")
}

fn any_rotation(seed: u64, counter: u64) -> DQuat {
    let vector = in_cube(seed, 2 * counter) - 0.5;
    DQuat::from_vec4(vector.extend(in_cube(seed, 2 * counter + 1).x - 0.5)).normalize()
}

fn cube() -> Shape {
    Shape::cuboid([-0.5; 3], [0.5; 3])
}

fn open_cube() -> Shape {
    Shape::bin([-0.5; 3], [0.5; 3])
}

/// The pose of a cube that is tipped by this angle, with one edge on the floor.
fn on_edge(tilt: f64) -> Pose {
    let height = 0.5 * (tilt.sin() + tilt.cos());
    Pose::new(height * Z, DQuat::from_rotation_y(tilt))
}

fn floor() -> Shape {
    Shape::plane(ORIGIN, Z)
}

fn quads(quads: impl Iterator<Item = [DVec3; 4]>) -> Shape {
    Shape::mesh(Mesh::new(quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])).unwrap())
}

/// A square from -2 to 2, of `cells` by `cells` pairs of triangles, at a height that varies with x.
fn ground(cells: u32, height: impl Fn(f64) -> f64) -> Shape {
    let point = |(i, j): (u32, u32)| {
        let [x, y] = [i, j].map(|n| 4.0 * f64::from(n) / f64::from(cells) - 2.0);
        DVec3::new(x, y, height(x))
    };
    let corners = (0..cells * cells).map(|n| (n / cells, n % cells));
    quads(corners.map(|(i, j)| [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(point)))
}

/// A closed, tapered cup. Its foot is at z = -0.5 and the floor within at z = -0.4.
fn cup() -> Shape {
    let profile = [
        (0.0, -0.5),
        (0.5, -0.5),
        (0.7, 0.5),
        (0.6, 0.5),
        (0.42, -0.4),
        (0.0, -0.4),
    ];
    let point = move |(ring, n): (usize, u32)| {
        let (radius, height) = profile[ring];
        (radius * glam::DVec2::from_angle(TAU * f64::from(n % 12) / 12.0)).extend(height)
    };
    quads((0..5).flat_map(|r| {
        (0..12).map(move |n| [(r, n), (r, n + 1), (r + 1, n + 1), (r + 1, n)].map(point))
    }))
}

fn rock(seed: u64) -> Shape {
    Shape::hull((0..14).map(|n| 0.6 * (in_cube(seed, n) - 0.5).normalize())).unwrap()
}

/// Every shape that a body can have, with its lowest points at z = -0.5.
fn standing() -> Vec<Shape> {
    let pyramid = [-0.5 * Z, 0.5 * (X + Z), 0.5 * (Y + Z), 0.4 * (Z - X - Y)];
    vec![
        Shape::sphere(ORIGIN, 0.5),
        cube(),
        Shape::capsule(-0.2 * Z, X, 0.3, 0.8),
        Shape::capsule(ORIGIN, Z, 0.3, 0.4),
        Shape::cylinder(ORIGIN, Y, 0.5, 0.6),
        Shape::cylinder(ORIGIN, Z, 0.4, 1.0),
        Shape::hull(pyramid).unwrap(),
        cup(),
        Shape::drum(ORIGIN, X, 0.5, 0.8),
        Shape::funnel(-0.5 * Z, Z, 0.4, 1.0, 0.8, 0.2),
        open_cube(),
        Shape::orifice(-0.5 * Z, Z, 0.2, Some(1.0)),
    ]
}
