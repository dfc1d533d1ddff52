//! The parts of a simulation, and what the host does with them between steps.

use granum_base::{NONE, Result};
use granum_engine::{CompiledScene, LocalGrains, Sphere};

use crate::broad_phase::Grid;
use crate::contacts::{Contacts, history_from, portable_history};
use crate::control::{Pass, StepControl};
use crate::grains::{Grains, Proxy, Role};
use crate::machines::{Machines, pace_speed};
use crate::measure::{Meters, SolveTraces};
use crate::setup::{Setup, Tiling};
use granum_base::lanes::Real;

/// Everything that the stages write.
pub struct SimulationState<T> {
    pub grains: Grains,
    /// The broad phase.
    pub grid: Grid,
    pub contacts: Contacts<T>,
    pub machines: Machines,
    pub meters: Meters,
}

/// A simulation whose contacts are solved in the number type `T`.
pub struct Simulation<T> {
    pub setup: Setup,
    pub control: StepControl,
    pub traces: SolveTraces,
    pub state: SimulationState<T>,
}

impl<T: Real> Simulation<T> {
    pub fn new(mut compiled: CompiledScene, tiling: Tiling) -> Self {
        let setup = Setup::new(&compiled, tiling);
        let mut simulation = Self {
            control: StepControl::new(compiled.params, compiled.overlapping),
            traces: SolveTraces::default(),
            state: SimulationState {
                meters: Meters::new(&compiled),
                machines: Machines::new(&mut compiled),
                grains: Grains::new(compiled),
                grid: Grid::default(),
                contacts: Contacts::default(),
            },
            setup,
        };
        simulation.admit(0);
        let bodies = pace_speed(&simulation.state.machines.bodies, &simulation.setup.params);
        simulation.control.admit(bodies);
        simulation
    }

    pub fn add(&mut self, spheres: &[Sphere]) {
        let (grains, supplied) = (&mut self.state.grains, &mut self.state.contacts.supplied);
        // A grain that returns has lost the contacts that were supplied for it.
        let is_here = |id: u32| id == NONE || grains.index_of.get(id) != NONE;
        supplied.retain(|contact| is_here(contact.grain) && is_here(contact.other));
        let first = grains.spheres.len();
        grains.spheres.extend_from_slice(spheres);
        self.admit(first);
    }

    /// Removes the spheres with these rising `ids`, which the last step has moved.
    pub fn remove(&mut self, ids: &[u32]) {
        let grains = &mut self.state.grains;
        for index in 0..grains.proxies.len() {
            if grains.is_present(index) && ids.binary_search(&grains.spheres[index].id).is_ok() {
                grains.remove(index);
            }
        }
    }

    /// Indexes the grains from `first` on, and lets their speeds bound the next step.
    fn admit(&mut self, first: usize) {
        let (Setup { params, ranks, .. }, grains) = (&self.setup, &mut self.state.grains);
        self.control.stale = true;
        let mut fastest = 0.0f64;
        for (index, sphere) in grains.spheres.iter().enumerate().skip(first) {
            fastest = fastest.max(params.pace_speed(sphere.velocity.length(), sphere.radius));
            if !ranks.are_several() {
                grains.index_of.set(sphere.id, index as u32);
            }
        }
        self.control.admit(ranks.largest(fastest));
    }

    /// Runs the `passes` of a step. If one fails after another has moved something, this restores
    /// all that can still be read of a failed world.
    pub fn all_or_nothing(&mut self, passes: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !Pass::all_of(&self.setup.params).any(Pass::is_extra) {
            return passes(self);
        }
        let (s, grains) = (&self.state, &self.state.grains);
        let (spheres, proxies) = (grains.spheres.clone(), grains.proxies.clone());
        let (index_of, bodies) = (grains.index_of.clone(), s.machines.bodies.clone());
        let meters = s.meters.clone();
        passes(self).inspect_err(|_| {
            let s = &mut self.state;
            (s.grains.spheres, s.grains.proxies) = (spheres, proxies);
            (s.grains.index_of, s.machines.bodies, s.meters) = (index_of, bodies, meters);
        })
    }

    /// Hands over this rank's grains and the history of their contacts. It frees the solver's
    /// arrays first, so that dealing the grains out takes no more memory than a step.
    pub fn move_out(&mut self) -> LocalGrains {
        let (grains, contacts) = (&mut self.state.grains, &mut self.state.contacts);
        contacts.motions = Default::default();
        let mut memories = Vec::new();
        portable_history(grains, contacts, &mut |memory| memories.push(memory));
        (contacts.histories, contacts.tiles) = Default::default();
        let mut proxies = std::mem::take(&mut grains.proxies).into_iter();
        let mut spheres = std::mem::take(&mut grains.spheres);
        spheres.retain(|_| proxies.next().is_none_or(|proxy| proxy.role == Role::Own));
        LocalGrains {
            spheres,
            contacts: memories,
            ghosts: Vec::new(),
        }
    }

    pub fn move_in(&mut self, local: LocalGrains) {
        let (grains, contacts) = (&mut self.state.grains, &mut self.state.contacts);
        let proxy = |sphere: &Sphere| Proxy {
            role: match local.ghosts.binary_search(&sphere.id) {
                Ok(_) => Role::Ghost,
                Err(_) => Role::Own,
            },
            ..Proxy::default()
        };
        grains.proxies = local.spheres.iter().map(proxy).collect();
        grains.spheres = local.spheres;
        contacts.histories = history_from(&self.setup, &grains.spheres, &local.contacts);
        (grains.has_gaps, self.control.stale) = (false, true);
    }
}
