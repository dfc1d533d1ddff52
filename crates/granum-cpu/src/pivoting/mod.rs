//! The method `lemke`: the time stepping of Stewart and Trinkle, in f64, for small scenes.
//!
//! `step` chooses and commits a step. `scheme` is the paper's loop of trial poses and solves,
//! `contacts` finds the geometry at one such pose, `rows` and `joints` state the problem there, and
//! `system` has `granum_ccp` solve it.

mod checkpoint;
mod contacts;
mod joints;
mod movers;
mod readings;
mod rows;
mod scheme;
mod step;
mod system;

use std::collections::BTreeSet;

use glam::DVec3;
use granum_base::Result;
use granum_engine::{
    BodyContactFinder, BoundaryConditions, CompiledScene, Coupling, SolverParams, Sphere, Surface,
};
use granum_model::setup::Part;
use granum_model::setup::pivoting::{check_size, lacks};

use crate::control::Control;
use crate::machinery::{Rigid, pace_speed};
use crate::measure::Meters;
use crate::surroundings::Surroundings;
use contacts::{Contact, Side};
use movers::Movers;

/// All state of a world that is stepped by pivoting.
pub struct Stepper {
    params: SolverParams,
    control: Control,
    surroundings: Surroundings,
    pub meters: Meters,
    contact_finder: BodyContactFinder,
    materials: usize,
    /// For each two materials.
    surfaces: Vec<Surface>,
    parts: Vec<Part>,
    couplings: Vec<Coupling>,

    movers: Movers,
    /// Per joint. An angle counts its turns from here.
    coordinates: Vec<f64>,
    /// Whether the input is still to be moved apart.
    overlapping: bool,
    /// The contacts that carried load in the last step, and their impulses.
    loaded: Vec<(Contact, DVec3)>,
    /// Of the last step's last solve, a value for each pivot.
    pub residual_history: Vec<f64>,
}

impl Stepper {
    /// It takes the search for the contacts of bodies over from the problem's host state.
    pub fn new(compiled: &mut CompiledScene) -> Result<Self> {
        let machinery = std::mem::take(&mut compiled.machinery);
        let bodies = machinery.masses.iter().zip(&machinery.states);
        let mut stepper = Self {
            params: compiled.params,
            control: Control::new(compiled.params, false),
            meters: Meters::new(compiled.gates.clone(), &compiled.walls),
            surroundings: Surroundings::new(
                compiled.walls.clone(),
                compiled.fixed_groups.clone(),
                &machinery.parts,
                compiled.boundaries.clone(),
                compiled.host.ranks().clone(),
            ),
            contact_finder: compiled.host.take_contact_finder(),
            materials: compiled.materials,
            surfaces: compiled.surfaces.clone(),
            movers: Movers {
                bodies: bodies.map(|(&m, &state)| Rigid::new(m, state)).collect(),
                spheres: Vec::new(),
            },
            coordinates: vec![0.0; machinery.couplings.len()],
            parts: machinery.parts,
            couplings: machinery.couplings,
            overlapping: compiled.overlapping,
            loaded: Vec::new(),
            residual_history: Vec::new(),
        };
        stepper
            .control
            .admit(pace_speed(&stepper.movers.bodies, &compiled.params));
        stepper.add(&compiled.spheres)?;
        Ok(stepper)
    }

    pub fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        let all = self.movers.spheres.iter().chain(spheres);
        let free = all.filter(|sphere| sphere.inverse_mass > 0.0);
        check_size(free.count() + self.movers.bodies.len())?;
        for sphere in spheres {
            let speed = sphere.velocity.length();
            (self.control).admit(self.params.pace_speed(speed, sphere.radius));
        }
        self.movers.spheres.extend(spheres);
        Ok(())
    }

    pub fn set_boundaries(&mut self, boundaries: &BoundaryConditions) {
        self.surroundings.set_boundaries(boundaries.clone());
    }

    /// A supplied contact says nothing of the geometry at a trial pose.
    pub fn refuse_supplied<T>(contacts: &[T]) -> Result<()> {
        match contacts {
            [] => Ok(()),
            _ => Err(lacks("contacts that a program supplies")),
        }
    }

    /// The pairs with which the active set begins.
    fn last_active(&self) -> BTreeSet<[Side; 2]> {
        self.loaded
            .iter()
            .map(|(contact, _)| contact.pair)
            .collect()
    }
}
