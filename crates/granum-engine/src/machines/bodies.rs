//! The bodies of a run: their masses, shapes and applied loads, and their states in SI.

use glam::DVec3;
use granum_base::{BodyId, Result, Units, WallId};
use granum_geometry::Pose;
use granum_model::setup::{
    BodyProperties, BodyShapes, CollisionFilter, Scales, WallState, check_load, internal_load,
};
use granum_model::{Body, BodyState, Partner, Scene, require_load};

use crate::data::{Mass, RigidState};
use crate::equipment::body_pits;
use crate::params::SolverParams;

#[derive(Clone, Debug)]
pub(crate) struct Bodies {
    /// By id, in SI.
    pub properties: Vec<BodyProperties>,
    /// By id, in internal units.
    pub masses: Vec<Mass>,
    /// The parts that grains meet. There are none if the scene never holds a grain.
    pub shapes: BodyShapes,
    /// Per body, the force and torque for the next boundary conditions, in SI.
    next_loads: Vec<[DVec3; 2]>,
    /// The same for the boundary conditions in force.
    loads: Vec<[DVec3; 2]>,
}

impl Bodies {
    pub fn new(
        scene: &Scene,
        scales: &Scales,
        params: &SolverParams,
        walls: &[WallState],
        shapes: BodyShapes,
        filter: &CollisionFilter,
    ) -> Self {
        let (properties, units) = (&scales.machines.bodies, &scales.units);
        let pits = body_pits(scene, walls, scales, params.gravity, filter);
        let mass = |(number, (body, pit)): (usize, (&BodyProperties, _))| Mass {
            inverse_mass: units.mass / body.mass,
            inertia: body.inertia(units),
            reach: match shapes.meets_grains(number) || filter.can_collide(number) {
                true => body.reach / units.length,
                false => 0.0,
            },
            pit,
        };
        let loads: Vec<_> = scene.bodies().iter().map(|b| [b.force, b.torque]).collect();
        Self {
            properties: properties.clone(),
            masses: properties.iter().zip(pits).enumerate().map(mass).collect(),
            shapes,
            next_loads: loads.clone(),
            loads,
        }
    }

    /// Whether the scene has bodies and never holds a grain.
    pub fn are_alone(&self) -> bool {
        !self.properties.is_empty() && self.shapes.is_empty()
    }

    pub fn initial_states(&self, scene: &Scene, units: &Units) -> Vec<RigidState> {
        let state = |(body, BodyProperties { start, .. }): (&Body, &BodyProperties)| RigidState {
            position: units.point(start.position),
            orientation: start.rotation,
            velocity: body.velocity / units.speed(),
            spin: start.rotation.inverse() * body.angular_velocity * units.time,
            lag: 0.0,
        };
        let bodies = scene.bodies().iter().zip(&self.properties);
        bodies.map(state).collect()
    }

    /// `gravity` is in m/s².
    pub fn states_in_si(
        &self,
        states: &[RigidState],
        gravity: DVec3,
        units: &Units,
    ) -> Vec<BodyState> {
        let bodies = self.properties.iter().zip(states).zip(&self.loads);
        let bodies = bodies.map(|((body, state), &[force, _])| {
            let principal = Pose::new(units.metres(state.position), state.orientation.normalize());
            let spin = state.spin / units.time;
            BodyState::new(
                principal.carry(body.frame),
                principal.position,
                state.velocity * units.speed()
                    + (gravity + force / body.mass) * state.lag * units.time,
                principal.rotation * spin,
                principal.rotation * (body.moments * spin),
            )
        });
        bodies.collect()
    }

    /// Sets a body's force and torque, in SI, for the next boundary conditions.
    pub fn set_load(&mut self, body: BodyId, load: [DVec3; 2], units: &Units) -> Result<()> {
        body.among(&self.next_loads)?;
        require_load(load[0], load[1])?;
        check_load(&format!("body {}", body.0), load, units)?;
        self.next_loads[body.index()] = load;
        Ok(())
    }

    /// Puts the loads that were set in force, and returns them in internal units.
    pub fn apply_loads(&mut self, units: &Units) -> Vec<[DVec3; 2]> {
        self.loads.clone_from(&self.next_loads);
        (self.loads.iter().map(|&load| internal_load(load, units))).collect()
    }

    /// What a grain touches, given its number in a backend: the `walls` come first, and then the
    /// parts of bodies.
    pub fn wall_or_body(&self, number: u32, walls: usize) -> Partner {
        let part = (number as usize).checked_sub(walls);
        match part.and_then(|part| self.shapes.body_of(part)) {
            Some(body) => Partner::Body(body),
            None => Partner::Wall(WallId(number)),
        }
    }
}

granum_base::carried!(Bodies {
    lists: next_loads, loads;
    rebuilt: properties, masses, shapes;
});
