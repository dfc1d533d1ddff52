//! A joint at a trial pose as scalar rows: those that hold, and its spring, motor and limits.

use granum_base::POSITION_RANGE;
use granum_ccp::Block;
use granum_engine::params::LOOP_SOFTNESS;
use granum_engine::{Coupling, JointRecord};
use granum_model::Command;

use super::movers::Movers;
use super::system::{Linearisation, PUSHING, RowSite, Solution, System};
use crate::machines::{Actuator, Coordinate, JointPose, directions_of};
use crate::rigid::Twist;

/// A motor within this share of its most effort has none to spare. The rest is rounding.
const AT_BOUND: f64 = 1e-6;

/// Where a joint's rows are in a system.
pub struct JointBlocks {
    site: RowSite,
    /// The number of each block, and its direction.
    rows: Vec<(usize, Twist)>,
    /// The coordinate's direction and what acts along it.
    actuator: Option<(Twist, Actuator)>,
    /// The number of the motor's block.
    motor: Option<usize>,
}

impl JointBlocks {
    fn new(coupling: &Coupling, pose: &JointPose) -> Self {
        Self {
            site: RowSite {
                movers: coupling.bodies.map(Movers::of_body),
                levers: pose.levers,
            },
            rows: Vec::new(),
            actuator: None,
            motor: None,
        }
    }

    fn add(&mut self, system: &mut System, direction: Twist, block: Block, offset: f64) -> usize {
        let number = system.add_row(&self.site, direction, block, offset);
        self.rows.push((number, direction));
        number
    }

    /// Adds the rows that make the relative motion cancel `offset` in the held directions.
    fn hold(&mut self, system: &mut System, coupling: &Coupling, pose: &JointPose, offset: Twist) {
        for &number in directions_of(coupling.freedom).0 {
            let direction = pose.direction(number);
            // Off its path, the redundant rows of a loop contradict each other a little.
            let softness = f64::from(coupling.in_loop) * LOOP_SOFTNESS;
            let compliance = softness * system.mobility(&self.site, direction);
            let block = Block::Bilateral { compliance };
            self.add(system, direction, block, direction.dot(offset));
        }
    }

    /// Adds the rows that keep the motion along the coordinate within `range`.
    fn limit(&mut self, system: &mut System, coupling: &Coupling, along: Twist, range: [f64; 2]) {
        for (end, sign) in [1.0, -1.0].into_iter().enumerate() {
            if coupling.limits[end].abs() < POSITION_RANGE {
                self.add(system, along * sign, PUSHING, -sign * range[end]);
            }
        }
    }

    pub fn record(&self, solution: &Solution) -> JointRecord {
        let size = |block: usize| solution.impulses[block].x;
        let impulse: Twist = self.rows.iter().map(|&(n, along)| along * size(n)).sum();
        let effort = self.motor.map_or(0.0, size);
        let (speed, slip) = self.actuator.map_or((0.0, 0.0), |(along, actuator)| {
            let speed = along.dot(self.site.motion(&solution.motions));
            (speed, actuator.slip(effort * (1.0 + AT_BOUND), speed))
        });
        JointRecord {
            impulse: [impulse.linear, impulse.angular],
            effort,
            speed,
            slip,
            ..JointRecord::default()
        }
    }
}

/// The joints of a mechanism.
pub struct Joints {
    pub couplings: Vec<Coupling>,
    /// The coordinate of each at the last step. An angle counts its turns from there.
    pub coordinates: Vec<f64>,
}

impl Joints {
    pub fn new(couplings: Vec<Coupling>) -> Self {
        Self {
            coordinates: vec![0.0; couplings.len()],
            couplings,
        }
    }

    fn pose(&self, number: usize, movers: &Movers) -> (&Coupling, JointPose) {
        let coupling = &self.couplings[number];
        let pose = JointPose::of(coupling, &movers.bodies, self.coordinates[number]);
        (coupling, pose)
    }

    /// Adds the rows on velocities, with `Ψ(q̂)/h − Dᵀv̂` as the offset.
    pub fn add_joint(
        &self,
        number: usize,
        movers: &Movers,
        about: &Linearisation,
        system: &mut System,
    ) -> JointBlocks {
        let (coupling, pose) = self.pose(number, movers);
        let (mut joint, step) = (JointBlocks::new(coupling, &pose), about.attempt.step);
        let guess = about.guess.map(|guess| joint.site.motion(guess));
        let offset = guess.map(|guess| pose.error * (1.0 / step) - guess);
        joint.hold(system, coupling, &pose, offset.unwrap_or_default());

        let Some(along) = directions_of(coupling.freedom).1.map(|n| pose.direction(n)) else {
            return joint;
        };
        // Traced back from q̂, so that the step ends on a limit or target and not near it.
        let now = Coordinate {
            position: pose.coordinate - step * along.dot(guess.unwrap_or_default()),
            speed: along.dot(joint.site.motion(&about.before)),
            gain: 1.0 / system.mobility(&joint.site, along),
        };
        let (drive, time) = (&about.walls.boundaries.drives[number], about.walls.time);
        let actuator = Actuator::new(coupling, drive, now, time, about.attempt, about.params);
        let ([preload, damper], [low, high]) = (actuator.spring, actuator.efforts);
        if damper > 0.0 {
            let compliance = 1.0 / damper;
            let block = Block::Bilateral { compliance };
            joint.add(system, along, block, preload / damper);
        }
        if drive.command != Command::Off {
            let block = Block::Bounded {
                low,
                high,
                compliance: 0.0,
            };
            joint.motor = Some(joint.add(system, along, block, -actuator.target));
        }
        joint.limit(system, coupling, along, actuator.speeds);
        joint.actuator = Some((along, actuator));
        joint
    }

    /// Adds the rows on a displacement that closes the joints and keeps their limits.
    pub fn add_errors(&self, movers: &Movers, system: &mut System) {
        for number in 0..self.couplings.len() {
            let (coupling, pose) = self.pose(number, movers);
            let mut joint = JointBlocks::new(coupling, &pose);
            joint.hold(system, coupling, &pose, pose.error);
            if let Some(free) = directions_of(coupling.freedom).1 {
                let range = coupling.limits.map(|limit| limit - pose.coordinate);
                joint.limit(system, coupling, pose.direction(free), range);
            }
        }
    }

    /// The error is the distance and the angle by which the joint is apart, or past a limit.
    pub fn coordinate_and_error(&self, number: usize, movers: &Movers) -> (f64, [f64; 2]) {
        let (coupling, pose) = self.pose(number, movers);
        (pose.coordinate, pose.apart(coupling))
    }

    /// The largest error of any joint, in units of `radius` or in radians.
    pub fn largest_error(&self, movers: &Movers, radius: f64) -> f64 {
        let errors = (0..self.couplings.len()).map(|n| self.coordinate_and_error(n, movers).1);
        let sizes = errors.map(|[distance, angle]| angle.max(distance / radius));
        sizes.fold(0.0, f64::max)
    }
}
