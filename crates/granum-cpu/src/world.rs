//! `CpuWorld`: a simulation and the threads that run it.

use std::any::Any;
use std::fmt;
use std::num::NonZero;
use std::ops::Range;

use glam::DVec3;
use granum_base::{Carried, Error, Halo, Result, Spool};
use granum_engine::{
    Backend, BackendCheckpoint, BoundaryConditions, CompiledScene, ContactHistory, ContactLoad,
    ContactMemory, Departure, Goal, HostState, Linkage, LocalGrains, RigidState, Sphere,
    StepRecord, SuppliedContact, Surface, check_saving,
};
use granum_model::{Method, Scene};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::checkpoint::layout;
use crate::contacts::portable_history;
use crate::measure::{Meters, contact_loads};
use crate::pivoting::PivotingStepper;
use crate::setup::Tiling;
use crate::simulation::Simulation;
use crate::step::advance;

/// More threads than this are taken for a mistake.
const MAX_THREADS: usize = 1024;
/// Steps made before their records are handed on, so that a long run does not pile them up.
const STEPS_PER_CALL: usize = 256;

/// About the most memory that a bed of this many grains needs on the CPU, in bytes.
pub fn estimate_bytes(grains: usize) -> u64 {
    1000 * grains as u64
}

/// A simulation on the CPU, stepped through [`World`](granum_engine::World).
///
/// The result does not depend on the number of threads.
pub struct CpuWorld {
    host: HostState,
    threads: ThreadPool,
    simulation: Integrator,
    /// Tells its checkpoints from those of the reference.
    name: &'static str,
    /// A failed step leaves the solver's arrays unusable, so its error stays.
    failure: Option<Error>,
}

/// What makes the steps. The automatic method solves in f32, and all others in f64.
enum Integrator {
    Single(Simulation<f32>),
    Double(Simulation<f64>),
    /// The method `lemke`, which has a stepper of its own.
    Pivoting(PivotingStepper),
}

/// Evaluates `$body` with `$name` bound to the simulation, whatever its number type, or else
/// `$other` with `$stepper` bound to the pivoting stepper. Without that part `$body` serves it too.
macro_rules! with_simulation {
    ($precision:expr, $name:ident => $body:expr) => {
        with_simulation!($precision, $name => $body, $name => $body)
    };
    ($precision:expr, $name:ident => $body:expr, $stepper:pat => $other:expr) => {
        match $precision {
            Integrator::Single($name) => $body,
            Integrator::Double($name) => $body,
            Integrator::Pivoting($stepper) => $other,
        }
    };
}

/// A world that solves in f64 with the GPU's tiles and colours, against which the GPU is tested.
pub fn reference(scene: &Scene) -> Result<CpuWorld> {
    CpuWorld::build(scene, 1, "CPU's reference", |mut compiled| {
        compiled.params = compiled.params.for_gpu_tiles();
        Integrator::Double(Simulation::new(compiled, Tiling::Gpu))
    })
}

impl CpuWorld {
    /// Starts `scene` with a thread for each core.
    pub fn new(scene: &Scene) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self::with_threads(scene, cores.min(MAX_THREADS))
    }

    /// Starts `scene` with this many threads.
    pub fn with_threads(scene: &Scene, threads: usize) -> Result<Self> {
        Self::build(scene, threads, "CPU", |compiled| {
            match compiled.params.method {
                Method::Auto => Integrator::Single(Simulation::new(compiled, Tiling::Cpu)),
                _ => Integrator::Double(Simulation::new(compiled, Tiling::Cpu)),
            }
        })
    }

    fn meters(&mut self) -> &mut Meters {
        with_simulation!(&mut self.simulation, s => &mut s.state.meters, p => &mut p.meters)
    }

    fn build(
        scene: &Scene,
        threads: usize,
        name: &'static str,
        start: fn(CompiledScene) -> Integrator,
    ) -> Result<Self> {
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(Error::input(
                format!("threads is {threads}, but it must be from 1 to {MAX_THREADS}"),
                "give the number of cores to use",
            ));
        }
        let mut compiled = CompiledScene::new(scene)?;
        let resumption = compiled.resume(scene, || layout(name))?;
        let pivots = compiled.params.method == Method::Lemke;
        let stepper = pivots.then(|| PivotingStepper::new(&mut compiled));
        let stepper = stepper.transpose()?;
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|cause| {
            let message = format!("{threads} threads could not be started: {cause}");
            Error::input(message, "ask for fewer threads")
        });
        let pool = scene.ranks().agree(pool)?;
        let host = compiled.host.clone();
        let mut simulation = stepper.map_or_else(|| start(compiled), Integrator::Pivoting);
        if let Some(resumption) = &resumption {
            pool.install(|| with_simulation!(&mut simulation, s => s.resume(resumption)))?;
        }
        Ok(Self {
            host,
            threads: pool,
            simulation,
            name,
            failure: None,
        })
    }
}

impl fmt::Debug for CpuWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CpuWorld")
            .field("device", &self.device_name())
            .finish_non_exhaustive()
    }
}

impl Backend for CpuWorld {
    const BACKEND: &'static str = "cpu";

    fn host(&self) -> &HostState {
        &self.host
    }

    fn host_mut(&mut self) -> &mut HostState {
        &mut self.host
    }

    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let mut now = self.host.ticks();
        let (simulation, profile) = (&mut self.simulation, &mut self.host.profile);
        let outcome = self.threads.install(|| {
            while now < goal.pause && records.len() < STEPS_PER_CALL {
                let record = with_simulation!(simulation, s => advance(s, goal.end - now, profile),
                    p => p.step(goal.end - now))?;
                now += u64::from(record.ticks);
                records.push(record);
            }
            Ok(())
        });
        if let Integrator::Pivoting(stepper) = &self.simulation {
            self.host.set_found_contacts(stepper.body_contacts());
        }
        self.failure = outcome.clone().err();
        outcome
    }

    fn visit_spheres(&self, visit: &mut dyn FnMut(&Sphere)) -> Result<()> {
        with_simulation!(&self.simulation,
            s => s.state.grains.present().for_each(visit), p => p.spheres().iter().for_each(visit));
        Ok(())
    }

    fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>> {
        let spheres = with_simulation!(&self.simulation,
            s => s.state.grains.within([low, high], &s.state.machines.walls.cell()),
            p => p.spheres_within(low, high));
        Ok(spheres)
    }

    fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        with_simulation!(&mut self.simulation, s => s.add(spheres), p => p.add(spheres)?);
        Ok(())
    }

    fn replace(&mut self, parents: &[u32], _: [DVec3; 2], fragments: &[Sphere]) -> Result<()> {
        with_simulation!(&mut self.simulation, s => s.remove(parents), _p => return Err(granum_model::setup::pivoting::lacks("breakage")));
        self.add(fragments)
    }

    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()> {
        with_simulation!(&mut self.simulation, s => {
            s.state.machines.walls.set_boundaries(boundaries.clone());
            s.control.stale = true;
        }, p => p.mechanism.walls.set_boundaries(boundaries.clone()));
        Ok(())
    }

    fn departures(&mut self) -> Result<Vec<Departure>> {
        Ok(std::mem::take(&mut self.meters().departures))
    }

    fn passed(&mut self) -> Result<Vec<f64>> {
        Ok(self.meters().passed.clone())
    }

    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let loads = with_simulation!(&self.simulation,
            s => contact_loads(&s.state.grains, &s.state.contacts), p => p.contact_loads());
        Ok(loads)
    }

    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>> {
        Ok(self.meters().maps.get(wall).cloned().unwrap_or_default())
    }

    fn meter_sums(&mut self, numbers: Range<usize>) -> Result<Vec<f64>> {
        Ok(self.meters().sums[numbers].to_vec())
    }

    fn restart_meters(&mut self) -> Result<()> {
        self.meters().restart();
        Ok(())
    }

    fn set_surfaces(&mut self, of_grains: &[Surface], of_bodies: &[Surface]) -> Result<()> {
        // The search that new boundary conditions bring gives the rows their frictions anew.
        with_simulation!(&mut self.simulation, s => s.setup.surfaces.entries = of_grains.to_vec(),
            p => p.mechanism.finder.set_surfaces(of_grains, of_bodies));
        Ok(())
    }

    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()> {
        with_simulation!(&mut self.simulation, s => {
            s.state.contacts.supplied = contacts;
            s.control.stale = true;
        }, _ => PivotingStepper::refuse_supplied(&contacts)?);
        Ok(())
    }

    fn bodies(&mut self) -> Result<Vec<RigidState>> {
        let bodies = with_simulation!(&self.simulation,
            s => &s.state.machines.bodies, p => &p.mechanism.movers.bodies);
        Ok(bodies.iter().map(|body| body.state).collect())
    }

    fn link(&mut self, linkage: &Linkage) -> Result<()> {
        with_simulation!(&mut self.simulation, s => s.state.machines.links.link(linkage),
            _ => PivotingStepper::refuse_supplied(&linkage.contacts)?);
        Ok(())
    }

    fn contact_histories(&mut self) -> Result<Vec<ContactHistory>> {
        let histories = with_simulation!(&self.simulation,
            s => s.state.machines.links.contact_histories(), _ => Vec::new());
        Ok(histories)
    }

    fn residual_history(&mut self) -> Result<Vec<f64>> {
        let history = with_simulation!(&self.simulation,
            s => &s.traces.committed.history, p => &p.residual_history);
        Ok(history.clone())
    }

    fn keep_problem(&mut self) -> Result<()> {
        if self.host.ranks().are_several() {
            let message = "no one of several ranks has a step's whole contact problem";
            let help = "run the scene in one process, or remove problem_times";
            return Err(Error::input(message, help).for_key("problem_times"));
        }
        let units = self.host.units;
        with_simulation!(&mut self.simulation, s => {
            check_saving(s.setup.params.method, s.setup.models.apply_torques())?;
            s.traces.keeping = Some(units);
        }, _ => check_saving(Method::Lemke, false)?);
        Ok(())
    }

    fn take_problem(&mut self) -> Option<Box<dyn Any + Send>> {
        let kept = with_simulation!(&mut self.simulation, s => s.traces.committed.problem.take(), _ => None);
        Some(Box::new(kept?))
    }

    fn backend_checkpoint(&mut self) -> Result<BackendCheckpoint> {
        self.failure.clone().map_or(Ok(()), Err)?;
        Ok(BackendCheckpoint {
            history: with_simulation!(&self.simulation, s => s.history()),
            layout: layout(self.name),
        })
    }

    fn visit_contact_memories(&self, visit: &mut dyn FnMut(ContactMemory)) -> Result<()> {
        with_simulation!(&self.simulation,
            s => portable_history(&s.state.grains, &s.state.contacts, visit), _ => ());
        Ok(())
    }

    fn save_exact(&self, out: &mut Spool<'_>) -> Result<()> {
        with_simulation!(&self.simulation, s => s.save(out));
        Ok(())
    }

    fn halo(&self) -> Option<&Halo> {
        with_simulation!(&self.simulation, s => Some(&s.state.grains.halo), _ => None)
    }

    fn move_out(&mut self) -> Result<LocalGrains> {
        self.failure.clone().map_or(Ok(()), Err)?;
        Ok(with_simulation!(&mut self.simulation, s => s.move_out(), _ => LocalGrains::default()))
    }

    fn move_in(&mut self, local_grains: LocalGrains) -> Result<()> {
        with_simulation!(&mut self.simulation, s => s.move_in(local_grains), _ => ());
        Ok(())
    }

    fn device_name(&self) -> String {
        match self.threads.current_num_threads() {
            1 => "CPU, 1 thread".into(),
            threads => format!("CPU, {threads} threads"),
        }
    }
}
