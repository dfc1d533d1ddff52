//! A scene in internal units: what a backend starts from.

use glam::{DQuat, DVec3};

use super::{Ledger, Recipe, Units};
use crate::{Error, ErrorKind, GrainId, Result, Scene, Shape};

/// No coordinate of a grain exceeds this, so that differences of whole parts fit 32 bits.
pub const POSITION_RANGE: f64 = (1u32 << 28) as f64;
/// Radii, and travel in a fixed step, lie within this factor of the mean radius.
const SIZE_RANGE: f64 = 1e4;
/// Masses lie within this factor of the mean, so that squared impulses fit an f32.
const MASS_RANGE: f64 = 1e12;

/// A grain as the backends hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// The grain's id.
    pub id: u32,
    /// The number of its material.
    pub material: u32,
    /// Its radius.
    pub radius: f64,
    /// One over its mass.
    pub inverse_mass: f64,
    /// Its centre.
    pub position: DVec3,
    /// From its axes to the world's.
    pub orientation: DQuat,
    /// The mean velocity over the last step.
    pub velocity: DVec3,
    /// The radius times the angular velocity.
    pub spin: DVec3,
    /// For a grain in free flight, the time by which `velocity` trails the clock; otherwise 0.
    pub lag: f64,
}

/// The contact properties of a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// The Coulomb coefficient.
    pub friction: f64,
    /// The ratio of rebound speed to impact speed.
    pub restitution: f64,
}

/// One convex piece of a wall.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Face {
    /// The number of the wall.
    pub wall: u32,
    /// The number of the wall's material.
    pub material: u32,
    /// A unit vector across the face, towards the grains.
    pub normal: DVec3,
    /// Its extent.
    pub shape: FaceShape,
}

/// The extent of a [`Face`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaceShape {
    /// A half-space bounded by the plane through this point.
    Plane(DVec3),
    /// A two-sided rectangle along the axes, between these lowest and highest corners.
    Panel(DVec3, DVec3),
}

/// A contact that the program supplied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Supplied {
    /// The id of the grain that owns it.
    pub grain: u32,
    /// The id of the other grain, or `NONE`.
    pub other: u32,
    /// The number of the wall, or `NONE`.
    pub wall: u32,
    /// The number of the wall's material, if there is a wall.
    pub material: u32,
    /// A unit vector towards `grain`.
    pub normal: DVec3,
    /// How far the two may still approach.
    pub gap: f64,
}

/// Everything a backend needs to start.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The clock and units.
    pub ledger: Ledger,
    /// The resolved settings.
    pub recipe: Recipe,
    /// The grains, by id.
    pub bodies: Vec<Body>,
    /// The pieces of all walls.
    pub faces: Vec<Face>,
    /// The materials.
    pub surfaces: Vec<Surface>,
    /// The number of walls.
    pub walls: usize,
    /// The speed of the fastest grain.
    pub top_speed: f64,
    /// Whether the grains must be moved apart before the first step.
    pub overlapping: bool,
}

impl Problem {
    /// Checks the scene as a whole and converts it.
    pub fn new(scene: &Scene) -> Result<Self> {
        let (units, recipe) = Self::scales(scene)?;
        let initial_overlap = scene.survey()?.initial_overlap;
        let overlapping = initial_overlap > recipe.overlap_limit;
        let bodies: Vec<Body> = bodies(scene, &units).collect();
        let surfaces = scene.materials().iter().map(|material| Surface {
            friction: material.friction(),
            restitution: material.restitution(),
        });
        Ok(Self {
            ledger: Ledger::new(
                scene,
                units,
                &recipe,
                overlapping.then_some(initial_overlap),
            ),
            recipe,
            faces: faces(scene, &units),
            surfaces: surfaces.collect(),
            walls: scene.walls().len(),
            top_speed: bodies
                .iter()
                .map(|b| b.velocity.length())
                .fold(0.0, f64::max),
            bodies,
            overlapping,
        })
    }

    /// Chooses the units, and refuses a scene whose numbers do not fit them.
    pub(crate) fn scales(scene: &Scene) -> Result<(Units, Recipe)> {
        let grains = scene.grains();
        let count = grains.len() as f64;
        let (center, radius, mass) = if grains.is_empty() {
            (DVec3::ZERO, 0.01, 1.0)
        } else {
            (
                grains.iter().map(|g| g.position()).sum::<DVec3>() / count,
                grains.iter().map(|g| g.radius()).sum::<f64>() / count,
                grains.iter().map(|g| scene.mass(g)).sum::<f64>() / count,
            )
        };
        let gravity = scene.gravity().length();
        let top_speed = grains
            .iter()
            .map(|g| g.velocity().length())
            .fold(0.0, f64::max);
        let rest_step = Recipe::rest_step(radius, gravity, top_speed);
        let step = scene.solver().time_step().unwrap_or(rest_step);
        let travel = step * (top_speed + gravity * step) / radius;
        if travel > SIZE_RANGE || step < 1e-9 * rest_step {
            return Err(Error::input(
                format!(
                    "time_step is {step:?} s, out of all proportion to the {rest_step:.1e} s \
                     that these grains call for"
                ),
                "give it in seconds, or leave the step to the solver",
            )
            .for_key("time_step"));
        }
        let units = Units::new(center, radius, step, mass);
        let recipe = Recipe::new(scene, &units, radius, rest_step);
        check_ranges(scene, &units, &recipe)?;
        Ok((units, recipe))
    }
}

fn bodies(scene: &Scene, units: &Units) -> impl Iterator<Item = Body> {
    scene.grains().iter().zip(0..).map(|(grain, id)| Body {
        id,
        material: grain.material().0,
        radius: grain.radius() / units.length,
        inverse_mass: units.mass / scene.mass(grain),
        position: units.point(grain.position()),
        orientation: grain.orientation().normalize(),
        velocity: grain.velocity() / units.speed(),
        spin: grain.angular_velocity() * grain.radius() / units.speed(),
        lag: 0.0,
    })
}

fn check_ranges(scene: &Scene, units: &Units, recipe: &Recipe) -> Result<()> {
    let refuse = |body: &Body, what: String, help: &str| {
        let message = format!("grain {} {what}", body.id);
        Err(Error::new(ErrorKind::TooLarge, message, help).for_grains([GrainId(body.id)]))
    };
    // The farthest grain is the one to blame: an outlier drags the centre away from all others.
    let distance = |body: &Body| body.position.abs().max_element();
    let farthest = bodies(scene, units).max_by(|a, b| distance(a).total_cmp(&distance(b)));
    if let Some(body) = farthest.filter(|body| distance(body) > POSITION_RANGE / 2.0) {
        let what = format!(
            "is at {:?}, more than {:.3e} m from the middle of the grains",
            scene.grains()[body.id as usize].position().to_array(),
            POSITION_RANGE / 2.0 * units.length
        );
        return refuse(&body, what, "check the position and its units");
    }
    let within = |ratio: f64, range: f64| (1.0 / range..=range).contains(&ratio);
    for (body, grain) in bodies(scene, units).zip(scene.grains()) {
        if !within(body.radius / recipe.radius, SIZE_RANGE)
            || !within(body.inverse_mass, MASS_RANGE)
        {
            let what = format!(
                "has a radius of {:?} m and a mass of {:.3e} kg, too far from the scene's means",
                grain.radius(),
                scene.mass(grain)
            );
            let help = "keep radii within a factor of 1e4 of the mean, and masses within 1e12";
            return refuse(&body, what, help);
        }
        if body.spin.length() > POSITION_RANGE {
            let what = format!("spins at {:?} rad/s", grain.angular_velocity().to_array());
            return refuse(&body, what, "check the angular velocity and its units");
        }
    }
    Ok(())
}

fn faces(scene: &Scene, units: &Units) -> Vec<Face> {
    // What lies beyond the reach of any grain may as well lie just beyond it.
    let far = 2.0 * POSITION_RANGE;
    let corner = |metres| {
        units
            .point(metres)
            .clamp(DVec3::splat(-far), DVec3::splat(far))
    };
    let mut faces = Vec::new();
    for (wall, number) in scene.walls().iter().zip(0..) {
        let mut add = |normal, shape| {
            faces.push(Face {
                wall: number,
                material: wall.material().0,
                normal,
                shape,
            });
        };
        match *wall.shape() {
            Shape::Plane { point, normal } => {
                // Of all its points, the one nearest to the grains gives the best f32 gaps.
                let normal = normal.normalize();
                let height = units.point(point).dot(normal).clamp(-far, far);
                add(normal, FaceShape::Plane(height * normal));
            }
            Shape::Bin { min, max } => {
                let (low, high) = (corner(min), corner(max));
                add(DVec3::Z, FaceShape::Panel(low, high.with_z(low.z)));
                add(DVec3::X, FaceShape::Panel(low, high.with_x(low.x)));
                add(DVec3::NEG_X, FaceShape::Panel(low.with_x(high.x), high));
                add(DVec3::Y, FaceShape::Panel(low, high.with_y(low.y)));
                add(DVec3::NEG_Y, FaceShape::Panel(low.with_y(high.y), high));
            }
            Shape::External => {}
        }
    }
    faces
}

impl Face {
    /// The distance of `point` from the face, negative behind a plane, and the direction away.
    pub fn distance(&self, point: DVec3) -> (f64, DVec3) {
        match self.shape {
            FaceShape::Plane(origin) => ((point - origin).dot(self.normal), self.normal),
            FaceShape::Panel(low, high) => {
                let away = point - point.max(low).min(high);
                let distance = away.length();
                (
                    distance,
                    if distance > 0.0 {
                        away / distance
                    } else {
                        self.normal
                    },
                )
            }
        }
    }

    /// The faces of a scene's walls.
    pub(crate) fn of(scene: &Scene, units: &Units) -> Vec<Self> {
        faces(scene, units)
    }
}
