//! What surrounds the grains for a stretch of time: the walls' motions, the sinks and the cell.
//!
//! The host restates a [`BoundaryConditions`] at times that depend only on the scene and its state, so that a
//! backend needs no schedule, and an f32 clock serves it.

use glam::{BVec3, DQuat, DVec3};

use super::{Belt, Drive, Repetition};
use crate::Pose;

/// While anything in a boundary conditions moves, it is restated after at most this many longest steps.
pub const BOUNDARIES_STEPS: u32 = 64;

/// Holds from the end of the last step until it is replaced. Its times count from then.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BoundaryConditions {
    /// One for each wall.
    pub wall_motions: Vec<WallMotion>,
    /// One for each joint.
    pub drives: Vec<Drive>,
    /// Per body, the applied force at its centre and the applied torque, in world axes.
    pub loads: Vec<[DVec3; 2]>,
    /// A free grain whose centre ends a step in one of these is removed. The first counts.
    pub sinks: Vec<Zone>,
    /// Whether the last of those is all that lies outside the domain.
    pub has_escape: bool,
    /// Whether a wall, a motor or the cell follows its motion whatever the force, now or at another
    /// time. Only then can grains be nipped.
    pub is_driven: bool,
    /// The periodic cell.
    pub cell: Cell,
    /// No point of a wall that grains can reach moves faster, a belt's surface included.
    /// Pistons are left out: the backend knows their speed.
    pub top_speed: f64,
    /// The steps that a unit of time needs at least, to follow oscillation, rotation and strain.
    pub step_rate: f64,
}

impl BoundaryConditions {
    /// Whether a wall or the cell moves, so that contacts must be searched anew in every step.
    pub fn moves(&self) -> bool {
        self.cell.growth != DVec3::ZERO || self.wall_motions.iter().any(WallMotion::moves)
    }

    /// Whether a motor gives way at a limit of its effort.
    pub fn may_stall(&self) -> bool {
        (self.drives.iter()).any(|drive| drive.follows_target() && drive.max_effort.is_finite())
    }

    /// Whether any surface has a velocity that is not a grain's.
    pub fn drifts(&self) -> bool {
        self.moves()
            || self
                .wall_motions
                .iter()
                .any(|wall_motion| wall_motion.belt.velocity != DVec3::ZERO)
    }
}

/// `amplitude × sin(phase + rate × time)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wave {
    /// A displacement, or a rotation vector.
    pub amplitude: DVec3,
    /// In radians for a unit of time.
    pub rate: f64,
    /// From 0 to 2π.
    pub phase: f64,
}

impl Wave {
    fn at(&self, time: f64) -> DVec3 {
        self.amplitude * (self.phase + self.rate * time).sin()
    }
}

/// A steady rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Turning {
    /// At time 0.
    pub start: DQuat,
    /// The angular velocity, applied after `start`.
    pub spin: DVec3,
}

impl Turning {
    fn at(&self, time: f64) -> DQuat {
        DQuat::from_scaled_axis(self.spin * time) * self.start
    }
}

/// A wall that slides along one direction under a force and the grains' push, in the same solve.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Piston {
    /// A unit vector.
    pub direction: DVec3,
    /// Along `direction`, without the grains.
    pub acceleration: f64,
    /// One over its mass.
    pub inverse_mass: f64,
    /// Along `direction`, at time 0.
    pub speed: f64,
}

/// Where a wall is at each time. A point `p` of its geometry lies at
/// `pivot_at(time) + rotation_at(time) * (arm + p)`, plus a piston's travel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WallMotion {
    /// Whether the wall exists.
    pub present: bool,
    /// The centre of rotation at time 0, without `sway`.
    pub pivot: DVec3,
    /// From the pivot to the geometry's origin, in the geometry's axes.
    pub arm: DVec3,
    /// Of the pivot.
    pub velocity: DVec3,
    /// Displaces the pivot.
    pub sway: Wave,
    /// The innermost rotation: the geometry's placement, and keyframes.
    pub keyed: Turning,
    /// The rotation that follows it.
    pub rock: Wave,
    /// The outermost rotation.
    pub steady: Turning,
    /// In the geometry's axes.
    pub belt: Belt,
    /// In a periodic cell.
    pub repetition: Repetition,
    /// The point about which moments are summed, if not the moving pivot.
    pub torque_center: Option<DVec3>,
    /// Adds its travel since time 0 to the pivot.
    pub piston: Option<Piston>,
}

impl WallMotion {
    /// The centre of rotation, without a piston's travel.
    pub fn pivot_at(&self, time: f64) -> DVec3 {
        self.pivot + self.velocity * time + self.sway.at(time)
    }

    /// From the geometry's axes to the world's.
    pub fn rotation_at(&self, time: f64) -> DQuat {
        self.steady.at(time) * DQuat::from_scaled_axis(self.rock.at(time)) * self.keyed.at(time)
    }

    /// Of the geometry, without a piston's travel.
    pub fn pose_at(&self, time: f64) -> Pose {
        let rotation = self.rotation_at(time);
        Pose::new(self.pivot_at(time) + rotation * self.arm, rotation)
    }

    /// Whether the wall exists and its geometry moves.
    pub fn moves(&self) -> bool {
        let rates = [
            self.velocity,
            self.sway.amplitude,
            self.keyed.spin,
            self.rock.amplitude,
            self.steady.spin,
        ];
        self.present && (self.piston.is_some() || rates != [DVec3::ZERO; 5])
    }
}

/// The periodic cell. As it grows it carries the grains along, so their velocities in a backend
/// are those relative to that even flow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cell {
    /// The axes that repeat. On the others the remaining fields are 0.
    pub periodic: BVec3,
    /// It stays in place.
    pub center: DVec3,
    /// At time 0.
    pub size: DVec3,
    /// The rate at which `size` changes.
    pub growth: DVec3,
}

impl Cell {
    /// The same cell after `time`.
    #[inline]
    pub fn after(&self, time: f64) -> Self {
        Self {
            size: self.size + time * self.growth,
            ..*self
        }
    }

    /// The velocity of the even flow for a unit of distance from the centre, per axis.
    #[inline]
    pub fn strain_rate(&self) -> DVec3 {
        DVec3::select(self.periodic, self.growth / self.size, DVec3::ZERO)
    }

    /// The shortest of the images of `offset`.
    #[inline]
    pub fn shortest(&self, offset: DVec3) -> DVec3 {
        if !self.periodic.any() {
            return offset;
        }
        DVec3::select(
            self.periodic,
            offset - (offset / self.size).round() * self.size,
            offset,
        )
    }

    /// The image of `point` in the cell.
    #[inline]
    pub fn wrap(&self, point: DVec3) -> DVec3 {
        let offset = point - self.center;
        point + (self.shortest(offset) - offset)
    }

    /// `point`, and those of its images one period away that lie between two corners.
    pub(crate) fn images(
        &self,
        point: DVec3,
        low: DVec3,
        high: DVec3,
    ) -> impl Iterator<Item = DVec3> {
        let size = self.size;
        let [xs, ys, zs] = [0, 1, 2].map(|axis| {
            let repeats = self.periodic.test(axis);
            let first = -i8::from(repeats && point[axis] - size[axis] >= low[axis]);
            first..=i8::from(repeats && point[axis] + size[axis] <= high[axis])
        });
        let plane = ys.flat_map(move |y| xs.clone().map(move |x| (x, y)));
        zs.flat_map(move |z| plane.clone().map(move |(x, y)| [x, y, z].map(f64::from)))
            .map(move |shift| point + DVec3::from(shift) * size)
    }
}

/// A part of space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    /// Between the lowest and the highest corner.
    Cuboid(DVec3, DVec3),
    /// Everything but that.
    Outside(DVec3, DVec3),
    /// Between the centres of two ends, within a radius.
    Cylinder(DVec3, DVec3, f64),
    /// Within a radius of a centre.
    Sphere(DVec3, f64),
    /// Beyond the plane through a point, on the side to which a unit normal points.
    HalfSpace(DVec3, DVec3),
}

impl Zone {
    /// Whether `point` is in it.
    #[inline]
    pub fn contains(&self, point: DVec3) -> bool {
        match *self {
            Self::Cuboid(low, high) => point.cmpge(low).all() && point.cmple(high).all(),
            Self::Outside(low, high) => !Self::Cuboid(low, high).contains(point),
            Self::Cylinder(from, to, radius) => {
                let (axis, offset) = (to - from, point - from);
                let share = offset.dot(axis) / axis.length_squared();
                (0.0..=1.0).contains(&share)
                    && offset.distance_squared(share * axis) <= radius * radius
            }
            Self::Sphere(center, radius) => point.distance_squared(center) <= radius * radius,
            Self::HalfSpace(origin, normal) => (point - origin).dot(normal) > 0.0,
        }
    }
}
