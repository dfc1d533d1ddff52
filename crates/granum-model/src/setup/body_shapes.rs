//! The shapes of bodies as grains meet them: in a backend, and as obstacles to new grains.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DQuat, DVec3};
use granum_base::{BodyId, Units};
use granum_geometry::{CompiledShape, Geometry, Pose, Shape, farthest};

use super::body_properties::BodyProperties;
use super::obstacle::{Obstacle, ObstacleOwner};
use crate::{ALL_GRAINS, BodyPart, Scene};

/// One shape of a body, as grains meet it.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The number of its body.
    pub body: u32,
    /// The number of its material.
    pub material: u32,
    /// Empty if grains pass through it. Parts of one shape share it.
    pub geometry: Arc<Geometry>,
    /// The geometry's origin, in the body's axes.
    pub origin: DVec3,
    /// From the geometry's axes to the body's.
    pub rotation: DQuat,
    /// From that origin to the part's farthest point.
    pub reach: f64,
}

/// The parts of all bodies as grains meet them, in the order of the bodies.
#[derive(Clone, Debug, Default)]
pub struct BodyShapes(Vec<(Part, CompiledShape)>);

impl BodyShapes {
    /// The result is empty if the scene never holds a grain.
    pub fn new(scene: &Scene, bodies: &[BodyProperties], units: &Units) -> Self {
        match scene.grain_count() == 0 && scene.inserters().is_empty() {
            true => Self::default(),
            false => Self::all(scene, bodies, units),
        }
    }

    fn all(scene: &Scene, bodies: &[BodyProperties], units: &Units) -> Self {
        let (mut shapes, mut parts) = (HashMap::new(), Vec::new());
        for ((body, properties), number) in scene.bodies().iter().zip(bodies).zip(0..) {
            // Supplied contacts name a part, so a body that lets grains through keeps an empty one.
            let placeholder = [BodyPart::new(Shape::External, body.parts()[0].material())];
            let met = if body.ignores(ALL_GRAINS) {
                &placeholder
            } else {
                body.parts()
            };
            for part in met {
                let (shape, filling) = (part.shape(), body.filling());
                let (compiled, reach) =
                    shapes.entry((identity(shape), filling)).or_insert_with(|| {
                        let compiled = CompiledShape::of_part(shape, filling, units);
                        let reach = farthest(shape, compiled.frame.position) / units.length;
                        (compiled, reach)
                    });
                let pose = properties.place(part).carry(compiled.frame);
                let part = Part {
                    body: number,
                    material: part.material().0,
                    geometry: Arc::clone(&compiled.geometry),
                    origin: pose.position / units.length,
                    rotation: pose.rotation,
                    reach: *reach,
                };
                parts.push((part, compiled.clone()));
            }
        }
        Self(parts)
    }

    /// The bodies of a scene as it starts, in metres.
    pub fn obstacles_at_start(scene: &Scene) -> Vec<Obstacle> {
        let bodies = BodyProperties::all(scene);
        Self::all(scene, &bodies, &Units::SI).obstacles(|body| bodies[body].start)
    }

    /// `pose_of` gives the pose of a body's principal axes.
    pub fn obstacles(&self, pose_of: impl Fn(usize) -> Pose) -> Vec<Obstacle> {
        let solid = self.0.iter().filter(|(part, _)| is_met(part));
        let obstacle = |(part, compiled): &(Part, CompiledShape)| Obstacle {
            owner: ObstacleOwner::Body(part.body as usize),
            compiled: compiled.clone(),
            pose: pose_of(part.body as usize).carry(Pose::new(part.origin, part.rotation)),
            reach: part.reach,
        };
        solid.map(obstacle).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn for_backend(&self) -> Vec<Part> {
        self.0.iter().map(|(part, _)| part.clone()).collect()
    }

    /// The number of a body's first part.
    pub fn first_of(&self, body: usize) -> usize {
        self.0
            .partition_point(|(part, _)| (part.body as usize) < body)
    }

    pub fn body_of(&self, part: usize) -> Option<BodyId> {
        self.0.get(part).map(|(part, _)| BodyId(part.body))
    }

    pub fn meets_grains(&self, body: usize) -> bool {
        let own = &self.0[self.first_of(body)..self.first_of(body + 1)];
        own.iter().any(|(part, _)| is_met(part))
    }
}

fn is_met(part: &Part) -> bool {
    !matches!(*part.geometry, Geometry::Empty)
}

/// A key that only a shape and its clones share: its measures, and the address of its triangles.
fn identity(shape: &Shape) -> (String, usize) {
    let address = match shape {
        Shape::Mesh { mesh, .. } | Shape::Hull { mesh, .. } => mesh.triangles().as_ptr().addr(),
        _ => 0,
    };
    (format!("{shape:?}"), address)
}
