//! A body through one step: its free motion, what the solve adds, and its move.
//! Twin of `shaders/machines/bodies.wgsl`.

use glam::DVec3;
use granum_base::POSITION_RANGE;
use granum_engine::params::{
    FALL_RANGE, FALL_STEPS, MAX_FOLLOWED_TURN, MAX_SOLVED_TRAVEL, TURN_EXCESS,
};
use granum_engine::{CompiledScene, Mass, RigidState, SolverParams};

use crate::control::{Attempt, GuardFindings, MotionTotals, Pass};
use crate::rigid::{Mobility, Twist, rotation, spin_after, tumble};

/// A rigid body: its state, and its motion in the current solve.
#[derive(Clone, Copy, Default)]
pub struct RigidBody {
    pub mass: Mass,
    pub state: RigidState,
    /// The acceleration by gravity and the applied force.
    acceleration: DVec3,
    /// Its spin after the applied torque, in its own axes.
    kicked: DVec3,
    /// The time for which it turns in this solve.
    travel: f64,
    /// By how much its mean angular velocity in that time differs from the one that it starts with.
    pub precession: DVec3,
    /// Zero while the input's grains are moved apart.
    pub mobility: Mobility,
    /// Its motion without contacts or joints.
    free: Twist,
    /// The impulse of the grains.
    pub push: Twist,
    /// What the links add to its motion.
    linked: Twist,
    /// The same with momentum added.
    linked_ahead: Twist,
    pub solved: Twist,
    /// The solved motion with momentum added, as the grains are to meet it in the next sweep.
    pub predicted: Twist,
}

impl RigidBody {
    pub fn new(mass: Mass, state: RigidState) -> Self {
        Self {
            mass,
            state,
            ..Self::default()
        }
    }

    /// Its motion as the step begins.
    pub fn motion(&self) -> Twist {
        let state = &self.state;
        Twist::new(state.velocity, state.orientation * state.spin)
    }

    /// Its motion as the search for contacts takes it.
    pub fn expected(&self, attempt: &Attempt) -> Twist {
        match (attempt.separating, attempt.widening) {
            (true, _) => Twist::default(),
            (false, true) => self.solved,
            (false, false) => self.motion(),
        }
    }

    pub fn apply_loads(&mut self, [force, torque]: [DVec3; 2], attempt: &Attempt) {
        let (mass, state) = (self.mass, self.state);
        *self = Self::new(mass, state);
        if attempt.pass != Pass::Separation {
            self.mobility =
                Mobility::new(mass.inverse_mass, mass.inertia.recip(), state.orientation);
        }
        if attempt.separating {
            return;
        }
        self.acceleration = attempt.gravity + mass.inverse_mass * force;
        self.kicked =
            state.spin + attempt.span * (state.orientation.conjugate() * torque) / mass.inertia;
        self.free = Twist::new(
            state.velocity + attempt.span * self.acceleration,
            state.orientation * tumble(mass.inertia, self.kicked, attempt.travel),
        );
        self.travel = attempt.travel;
        self.precession = self.free.angular - state.orientation * self.kicked;
    }

    /// Keeps a fallen body from leaving the range of positions, which would end the run.
    pub fn slow_fall(&mut self, params: &SolverParams) {
        if self.mass.has_fallen(&self.state, params.gravity) {
            let room = (FALL_RANGE * POSITION_RANGE - self.state.position.length()).max(0.0);
            let fastest = room / (FALL_STEPS * params.rest_step);
            self.free.linear = self.free.linear.clamp_length_max(fastest);
        }
    }

    /// Forgets what the links added, before their stored impulses are applied.
    pub fn unlink(&mut self) {
        self.linked_ahead = Twist::default();
    }

    /// The motion from which its copies start a sweep of the links.
    pub fn start(&self) -> Twist {
        self.free + self.mobility.of(self.push) + self.linked_ahead
    }

    /// Ends a sweep in which the links added `change`, and predicts the next with momentum `beta`.
    pub fn reconcile(&mut self, change: Twist, beta: f64) {
        let (solved, linked) = (self.start() + change, self.linked_ahead + change);
        self.predicted = solved.ahead(self.solved, beta);
        self.linked_ahead = linked.ahead(self.linked, beta);
        (self.solved, self.linked) = (solved, linked);
    }

    /// Its spin once it has taken the impulses and before it turns, in its own axes.
    fn struck_spin(&self) -> DVec3 {
        self.kicked + self.state.orientation.conjugate() * (self.solved.angular - self.free.angular)
    }

    /// Makes a round of [`tumble`] for the spin that the impulses leave. With the precession of the
    /// spin before them, every blow would add energy.
    pub fn precess(&mut self) {
        let turn = self.travel * self.solved.angular;
        if self.travel == 0.0 || turn.length_squared() > MAX_FOLLOWED_TURN * MAX_FOLLOWED_TURN {
            return;
        }
        let (orientation, spin) = (self.state.orientation, self.struck_spin());
        let after = spin_after(self.mass.inertia, spin, orientation.conjugate() * turn);
        let change = orientation * (after - spin) / 2.0 - self.precession;
        self.precession += change;
        for motion in [&mut self.free, &mut self.solved, &mut self.predicted] {
            motion.angular += change;
        }
    }

    /// Twice the kinetic energy of the change that the grains make, and its inverse mass.
    pub fn push_energy(&self) -> (f64, f64) {
        let change = self.mobility.of(self.push);
        (self.push.dot(change), self.mobility.linear)
    }

    /// The same for the change that the whole solve makes. A motor that `may_stall` hides that
    /// change, so then the grains' push counts in its place.
    pub fn change_energy(&self, may_stall: bool) -> (f64, f64) {
        let change = match may_stall {
            true => self.mobility.of(self.push),
            false => self.solved - self.motion(),
        };
        let mass = self.mass;
        let spin = self.state.orientation.conjugate() * change.angular;
        let linear = change.linear.length_squared() / mass.inverse_mass;
        (linear + spin.dot(mass.inertia * spin), mass.inverse_mass)
    }

    fn speed(&self) -> f64 {
        self.mass.speed(self.solved.linear, self.solved.angular)
    }

    pub fn check(
        &self,
        leeway: f64,
        step: f64,
        params: &SolverParams,
        findings: &mut GuardFindings,
    ) {
        let (travel, turn) = (step * self.speed(), step * self.solved.angular.length());
        let end = self.state.position + step * self.solved.linear;
        let sane = travel < MAX_SOLVED_TRAVEL * params.radius && end.length() < POSITION_RANGE;
        findings.diverged |= !sane;
        let most_turn = self.mass.most_turn(&self.state, params.gravity);
        findings.overshot |= travel > leeway || turn > TURN_EXCESS * most_turn;
    }

    pub fn advance(&mut self, attempt: &Attempt) -> MotionTotals {
        let (Mass { inertia, .. }, Twist { linear, angular }) = (self.mass, self.solved);
        let (speed, spin, state) = (self.speed(), self.struck_spin(), &mut self.state);
        let to_own = state.orientation.conjugate();
        state.orientation = (rotation(attempt.travel * angular) * state.orientation).normalize();
        state.position += attempt.travel * linear;
        if attempt.separating {
            return MotionTotals::default();
        }
        state.spin = spin_after(inertia, spin, attempt.travel * (to_own * angular));
        state.velocity = linear;
        state.lag = attempt.lag_after(state.lag, linear - self.free.linear, self.acceleration);

        let now = linear + state.lag * self.acceleration;
        let twice_energy =
            now.length_squared() / self.mass.inverse_mass + state.spin.dot(inertia * state.spin);
        let speed = f64::from(!self.mass.has_fallen(state, attempt.gravity)) * speed;
        MotionTotals {
            kinetic_energy: 0.5 * twice_energy,
            top_speed: speed,
            pace_speed: if self.mass.reach > 0.0 { speed } else { 0.0 },
            turn_rate: angular.length() / self.mass.most_turn(state, attempt.gravity),
            ..MotionTotals::default()
        }
    }
}

/// The speed of the fastest of `bodies` as they start, which bounds the first step.
pub fn pace_speed(bodies: &[RigidBody], params: &SolverParams) -> f64 {
    let speed = |body: &RigidBody| body.mass.pace_speed(&body.state, params.gravity);
    bodies.iter().map(speed).fold(0.0, f64::max)
}

/// The bodies of a scene as they start.
pub fn bodies_of(compiled: &CompiledScene) -> Vec<RigidBody> {
    let bodies = (compiled.machinery.masses.iter()).zip(&compiled.machinery.states);
    (bodies.map(|(&mass, &state)| RigidBody::new(mass, state))).collect()
}
