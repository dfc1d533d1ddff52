//! The bodies and grains as one list, and the position update Λ(q, v, h).

use glam::DVec3;
use granum_base::NONE;
use granum_engine::{SolverParams, Sphere};

use crate::control::{Attempt, MotionTotals};
use crate::machines::RigidBody;
use crate::rigid::{Mobility, Twist, rotation};
use crate::rows::{SPIN_RATIO, sphere_mobility};

/// Lists over movers have the bodies first, and then the grains.
#[derive(Clone)]
pub struct Movers {
    pub bodies: Vec<RigidBody>,
    pub spheres: Vec<Sphere>,
}

impl Movers {
    /// The mover that a joint or contact means by this number of a body.
    pub fn of_body(number: u32) -> Option<usize> {
        (number != NONE).then_some(number as usize)
    }

    /// The grains, each with its number among the movers.
    pub fn grains(&self) -> impl Iterator<Item = (usize, &Sphere)> {
        (self.bodies.len()..).zip(&self.spheres)
    }

    pub fn centers(&self) -> impl Iterator<Item = DVec3> {
        let bodies = self.bodies.iter().map(|body| body.state.position);
        bodies.chain(self.spheres.iter().map(|sphere| sphere.position))
    }

    pub fn motions(&self) -> Vec<Twist> {
        let bodies = self.bodies.iter().map(RigidBody::motion);
        bodies.chain(self.spheres.iter().map(motion)).collect()
    }

    pub fn mobilities(&self) -> Vec<Mobility> {
        let bodies = self.bodies.iter().map(|RigidBody { mass, state, .. }| {
            Mobility::new(mass.inverse_mass, mass.inertia.recip(), state.orientation)
        });
        let of_grain = |sphere: &Sphere| sphere_mobility(sphere, sphere.inverse_mass);
        let grains = self.spheres.iter().map(of_grain);
        bodies.chain(grains).collect()
    }

    /// Applies gravity and the bodies' `loads`, and returns the free motions.
    pub fn apply_loads(&mut self, loads: &[[DVec3; 2]], attempt: &Attempt) -> Vec<Twist> {
        let bodies = self.bodies.iter_mut().zip(loads).map(|(body, &load)| {
            body.apply_loads(load, attempt);
            body.start()
        });
        let fall = Twist::new(attempt.span * attempt.gravity, DVec3::ZERO);
        let grains = (self.spheres.iter())
            .map(|sphere| motion(sphere) + fall * f64::from(sphere.inverse_mass > 0.0));
        bodies.chain(grains).collect()
    }

    /// How they end `attempt` with these `motions`. The loads must have been applied.
    pub fn after(
        &self,
        motions: &[Twist],
        attempt: &Attempt,
        params: &SolverParams,
    ) -> (Self, MotionTotals) {
        let (mut moved, mut totals) = (self.clone(), MotionTotals::default());
        let (of_bodies, of_grains) = motions.split_at(self.bodies.len());
        for (body, &motion) in moved.bodies.iter_mut().zip(of_bodies) {
            body.solved = motion;
            totals = totals.and(body.advance(attempt));
        }
        let grains = moved.spheres.iter_mut().zip(of_grains);
        for (sphere, &motion) in grains.filter(|(sphere, _)| sphere.inverse_mass > 0.0) {
            (sphere.velocity, sphere.spin) = (motion.linear, sphere.radius * motion.angular);
            displace(sphere, motion * attempt.step);
            let speed = motion.linear.length();
            let speed2 = speed * speed + sphere.spin.length_squared() / SPIN_RATIO;
            totals = totals.and(MotionTotals {
                kinetic_energy: 0.5 * speed2 / sphere.inverse_mass,
                top_speed: speed,
                pace_speed: params.pace_speed(speed, sphere.radius),
                ..MotionTotals::default()
            });
        }
        (moved, totals)
    }

    /// Moves them without changing their speeds.
    pub fn displace(&mut self, shifts: &[Twist]) {
        let (of_bodies, of_grains) = shifts.split_at(self.bodies.len());
        for (RigidBody { state, .. }, shift) in self.bodies.iter_mut().zip(of_bodies) {
            state.position += shift.linear;
            state.orientation = (rotation(shift.angular) * state.orientation).normalize();
        }
        (self.spheres.iter_mut().zip(of_grains)).for_each(|(s, &shift)| displace(s, shift));
    }

    /// The speed of the fastest point of any of them with these motions.
    pub fn top_speed(&self, motions: impl Iterator<Item = Twist>, params: &SolverParams) -> f64 {
        // A body that touches nothing has no reach, but its turning still counts.
        let bodies = self.bodies.iter().map(|b| b.mass.reach.max(params.radius));
        let reaches = bodies.chain(self.spheres.iter().map(|sphere| sphere.radius));
        let speeds = motions
            .zip(reaches)
            .map(|(motion, reach)| motion.linear.length() + reach * motion.angular.length());
        speeds.fold(0.0, f64::max)
    }
}

fn motion(sphere: &Sphere) -> Twist {
    Twist::new(sphere.velocity, sphere.spin / sphere.radius) * f64::from(sphere.inverse_mass > 0.0)
}

fn displace(sphere: &mut Sphere, shift: Twist) {
    sphere.position += shift.linear;
    sphere.orientation = (rotation(shift.angular) * sphere.orientation).normalize();
}
