//! `GpuWorld`: sizes batches of work for the device, and collects what they did.

use std::fmt;

use glam::DVec3;
use granum_base::{Error, ErrorKind, Halo, Result};
use granum_engine::params::{GPU_TILE, LINK_COST, TICKS_PER_STEP};
use granum_engine::{
    BOUNDARIES_STEPS, Backend, BackendCheckpoint, BoundaryConditions, CompiledScene,
    ContactHistory, ContactLoad, Departure, Goal, HostState, Linkage, LocalGrains, ProfileLevel,
    RigidState, SolverParams, Sphere, StepRecord, SuppliedContact,
};
use granum_model::Scene;

use crate::adapter::Gpu;
use crate::arrays::{Array, Room};
use crate::layout::{self, words};
use crate::machine::Machine;
use crate::protocol::{LOG_LENGTH, Phase, SLOTS, Tally};
use crate::ranks::Peers;
use crate::upload::WallShape;
use crate::{checkpoint, schedule};

/// Contact-updates in one submission. Even a weak GPU does them long before a watchdog's 2 s.
const UPDATES_PER_ROUND: u64 = 100_000_000;
/// The same for a batch, after which a long call can report progress or make room.
const UPDATES_PER_BATCH: u64 = 4_000_000_000;
/// But a batch has room for this many steps, so that even the largest bed seldom waits for the host.
const LEAST_STEPS_PER_BATCH: u64 = 16;
const MOST_SWEEPS_PER_ROUND: u64 = 128;
const MOST_ROUNDS: u64 = 256;

/// How the work is cut up. None of it changes a result, and the tests vary it to show that.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most bytes in one binding, if below the adapter's limit.
    pub binding_bytes: u64,
    /// The copies that a tile keeps in workgroup memory.
    pub slots: u32,
    /// Whether to use subgroup operations, if the adapter has them.
    pub subgroups: bool,
    /// Whether `uniforms` and `plan` are uniforms, if the driver can be trusted with them. Otherwise
    /// they take two more storage buffers.
    pub uniforms: bool,
    /// The room for pairs at the start, per grain. Ghosts get a quarter as much.
    pub pairs_per_grain: f64,
    /// The share of extra room given when an array has to grow.
    pub headroom: f64,
    /// The rounds of a batch and the sweeps of a round, if not chosen from the last steps.
    pub batch: Option<(u32, u32)>,
}

impl Default for Tuning {
    fn default() -> Self {
        // Below 2 GiB, byte offsets are safe in drivers that hold them in an i32.
        Self {
            binding_bytes: i32::MAX as u64,
            slots: SLOTS,
            subgroups: true,
            uniforms: true,
            pairs_per_grain: 4.0,
            headroom: 0.2,
            batch: None,
        }
    }
}

impl Tuning {
    /// `room`, or if that is less than is `needed`, a new one with headroom.
    pub(crate) fn enough(&self, room: u32, needed: u32) -> u32 {
        match needed > room {
            true => needed.saturating_add((f64::from(needed) * self.headroom) as u32),
            false => room,
        }
    }

    /// `room` with that for pairs and ghosts that its grains are expected to need.
    pub(crate) fn with_pairs(&self, room: Room) -> Room {
        let pairs = (f64::from(room.grains) * self.pairs_per_grain) as u32;
        Room {
            pairs: pairs.max(room.pairs),
            ghosts: (pairs / 4).max(room.ghosts),
            ..room
        }
    }
}

/// About the most device memory that a bed of this many grains needs, in bytes.
pub fn estimate_bytes(grains: usize) -> u64 {
    // A dense bed whose arrays have had to grow.
    let tuning = Tuning {
        pairs_per_grain: 5.0,
        ..Tuning::default()
    };
    let grains = grains.min(granum_model::MAX_GRAINS) as u32;
    let room = tuning.with_pairs(Room {
        grains,
        ids: grains,
        ..Room::default()
    });
    Array::ALL.iter().map(|array| array.bytes(&room)).sum()
}

/// A simulation on a GPU, stepped through [`World`](granum_engine::World).
///
/// Grains, contacts and step control live on the device. Stepping downloads only a short record
/// of each step.
pub struct GpuWorld {
    host: HostState,
    params: SolverParams,
    machine: Machine,
    shapes: Vec<WallShape>,
    /// Fetched from the device, but not yet handed on.
    departures: Vec<Departure>,
    batch: Option<(u32, u32)>,
    /// The ticks and sweeps that the next steps are expected to take.
    expected: (u32, u32),
    /// A failed step leaves the solver's arrays unusable, so its error stays.
    failure: Option<Error>,
    /// None for a world alone.
    peers: Option<Peers>,
}

/// A world with other than the default [`Tuning`].
pub fn tuned(gpu: &Gpu, scene: &Scene, mut tuning: Tuning) -> Result<GpuWorld> {
    scene.solver().runs_on_gpu()?;
    let mut compiled = CompiledScene::new(scene)?;
    let resumption = compiled.resume(scene, checkpoint::layout)?;
    tuning.slots = tuning.slots.clamp(GPU_TILE, SLOTS);
    let ranks = scene.ranks();
    let peers = ranks.are_several().then(|| Peers::join(ranks, gpu));
    let mut peers = peers.transpose()?;
    if let Some(peers) = &mut peers {
        peers.admit(&compiled.spheres, &compiled.params);
    }
    let fixed_grains =
        ranks.any((compiled.spheres.iter()).any(|sphere| sphere.inverse_mass == 0.0));
    let load = || {
        let (mut machine, shapes) = Machine::load(gpu, &compiled, fixed_grains, tuning)?;
        if let Some(resumption) = &resumption {
            let now = compiled.host.ticks();
            match resumption.exact {
                Some(exact) => machine.restore(exact, resumption)?,
                None => machine.recall(&resumption.state, now, &compiled.boundaries, &shapes)?,
            }
        }
        Ok((machine, shapes))
    };
    let loaded = gpu.guarded(load);
    let (machine, shapes) =
        ranks.agree(loaded.map_err(|error| with_count(error, compiled.spheres.len())))?;
    Ok(GpuWorld {
        host: compiled.host,
        params: compiled.params,
        machine,
        shapes,
        departures: Vec::new(),
        batch: tuning.batch,
        expected: (TICKS_PER_STEP, compiled.params.min_sweeps),
        failure: None,
        peers,
    })
}

pub(crate) fn with_count(error: Error, grains: usize) -> Error {
    match error.kind() {
        ErrorKind::TooLarge => Error::new(
            error.kind(),
            format!("with {grains} grains {}", error.message()),
            error.help(),
        ),
        _ => error,
    }
}

impl GpuWorld {
    /// Starts `scene` on the best adapter, which may be a software driver.
    pub fn new(scene: &Scene) -> Result<Self> {
        Self::on(&scene.ranks().agree(Gpu::open())?, scene)
    }

    /// Starts `scene` on an open adapter.
    pub fn on(gpu: &Gpu, scene: &Scene) -> Result<Self> {
        tuned(gpu, scene, Tuning::default())
    }

    /// The rounds of the next batch, and the sweeps of each. Too few or too many only cost time.
    fn size_batch(&self, goal: Goal) -> (u32, u32) {
        let (ticks, sweeps) = self.expected;
        let pairs = u64::from(
            self.machine
                .status
                .get(Tally::Pairs)
                .max(self.machine.stored()),
        );
        let links = self.machine.uniforms.joints + self.machine.uniforms.body_contacts;
        let pairs = (pairs + u64::from(LINK_COST) * u64::from(links)).max(1);
        let most_sweeps = (UPDATES_PER_ROUND / pairs).clamp(1, MOST_SWEEPS_PER_ROUND);
        let passes = 1 + self.machine.uniforms.projects + self.machine.uniforms.rattles;
        let rounds_per_step = u64::from(sweeps).div_ceil(most_sweeps).max(passes.into());
        let sweeps = u64::from(sweeps + 1).min(most_sweeps);
        let steps = (goal.pause - self.host.ticks()).div_ceil(ticks.into());
        let affordable = UPDATES_PER_BATCH / (pairs * sweeps * rounds_per_step);
        let most_steps = affordable.clamp(LEAST_STEPS_PER_BATCH, (LOG_LENGTH / 2).into());
        let rounds = (steps.min(most_steps) * rounds_per_step).min(MOST_ROUNDS);
        let (rounds, sweeps) = self.batch.unwrap_or((rounds as u32, sweeps as u32));
        (rounds.max(1), sweeps.max(1))
    }

    fn run_batch(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()> {
        let (rounds, sweeps) = self.size_batch(goal);
        self.aim(goal);
        let (machine, profile) = (&mut self.machine, &mut self.host.profile);
        machine.send_params()?;
        let known = records.len();
        if profile.level == ProfileLevel::Counts {
            // Too few or too many only cost time, as with the sweeps.
            let recent = machine.status.get(Tally::ImpactRounds);
            let collisions = u32::from(machine.room.features.impacts) * 2 * (recent + 1);
            for _ in 0..rounds {
                machine.submit(|recorder| {
                    schedule::round(sweeps, collisions, self.params.rescales)
                        .for_each(|(block, repeats)| recorder.block(block, repeats))
                });
            }
            machine.read(records)?;
        } else {
            machine.run_phase(sweeps, profile, records)?;
        }
        profile.readbacks += 1;
        for record in &records[known..] {
            self.book_sweeps(record, 1.0);
        }
        self.book_machine();

        let machine = &mut self.machine;
        let recent = &records[records.len().saturating_sub(4)..];
        if let Some(last) = recent.last() {
            let sweeps = recent
                .iter()
                .map(|record| u64::from(record.sweeps))
                .sum::<u64>()
                / recent.len() as u64;
            self.expected = (last.ticks, sweeps as u32);
        } else if machine.status.phase() == Phase::Sweep {
            self.expected.1 = self.expected.1.max(machine.status.get(Tally::Sweeps));
        }
        machine.go_on()
    }

    /// Collective: one step as one of several ranks.
    fn run_on_ranks(&mut self, peers: &mut Peers, goal: Goal) -> Result<Vec<StepRecord>> {
        let mut records = Vec::new();
        let outcome = self.unless_failed(|world| {
            world.aim(goal);
            records = peers.step(&mut world.machine, &mut world.host.profile)?;
            Ok(())
        });
        self.failure = peers.conclude(outcome).err();
        self.failure.clone().map_or(Ok(()), Err)?;
        for record in &mut records {
            let own = record.contact_updates;
            let ranks = peers.halo.ranks();
            record.contact_updates = ranks.sum(own);
            ranks.sum_each(bytemuck::cast_slice_mut(&mut record.wall_impulses));
            record.incidents = ranks.gather(std::mem::take(&mut record.incidents));
            self.book_sweeps(record, own / record.contact_updates.max(1.0));
        }
        self.book_machine();
        Ok(records)
    }

    fn aim(&mut self, goal: Goal) {
        let Machine {
            uniforms, status, ..
        } = &mut self.machine;
        (uniforms.pause, uniforms.end) = (words(goal.pause), words(goal.end));
        uniforms.steps_read = status.get(Tally::Steps);
    }

    /// Enters a step's traffic in the profile. This device had a `share` of its contacts.
    fn book_sweeps(&mut self, record: &StepRecord, share: f64) {
        let sweeps = f64::from(record.sweeps);
        let pairs = share * record.contact_updates / sweeps.max(1.0);
        let loaded = share * f64::from(record.contacts);
        self.host.profile.sweep_bytes += sweeps * self.machine.sweep_bytes(pairs, loaded);
    }

    fn book_machine(&mut self) {
        let (machine, profile) = (&self.machine, &mut self.host.profile);
        profile.dispatches = machine.dispatches;
        profile.sweep_dispatches = machine.sweep_dispatches();
        profile.peak_bytes = profile.peak_bytes.max(machine.arrays.bytes());
    }

    /// Runs a download, which also works after a failed step.
    fn read<T>(&mut self, call: impl FnOnce(&mut Machine) -> Result<T>) -> Result<T> {
        self.machine.gpu.clone().guarded(|| call(&mut self.machine))
    }

    /// Runs `call` unless an earlier one has failed.
    fn unless_failed(&mut self, call: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.failure.is_none() {
            self.failure = self.machine.gpu.clone().guarded(|| call(self)).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl fmt::Debug for GpuWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuWorld")
            .field("gpu", &self.machine.gpu)
            .finish_non_exhaustive()
    }
}

impl Backend for GpuWorld {
    const BACKEND: &'static str = "gpu";

    fn host(&self) -> &HostState {
        &self.host
    }

    fn host_mut(&mut self) -> &mut HostState {
        &mut self.host
    }

    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()> {
        let Some(mut peers) = self.peers.take() else {
            return self.unless_failed(|world| world.run_batch(goal, records));
        };
        let outcome = self.run_on_ranks(&mut peers, goal);
        self.peers = Some(peers);
        outcome.map(|step| records.extend(step))
    }

    fn spheres(&mut self) -> Result<Vec<Sphere>> {
        self.read(|machine| machine.spheres())
    }

    fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>> {
        // Between steps the device's clock, and with it the cell, may be a whole boundary conditions behind.
        let behind = f64::from(BOUNDARIES_STEPS + 1) * self.params.longest_step();
        let strain = self.machine.uniforms.cell_growth.abs().as_dvec3() * behind;
        self.read(|machine| machine.spheres_within(low - strain, high + strain))
    }

    fn departures(&mut self) -> Result<Vec<Departure>> {
        let latest = self.read(Machine::take_departures)?;
        Ok(self.departures.drain(..).chain(latest).collect())
    }

    fn passed(&mut self) -> Result<Vec<f64>> {
        self.read(|machine| machine.sums(0..machine.uniforms.gates))
    }

    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.read(|machine| machine.contact_loads())
    }

    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>> {
        let sums = self
            .shapes
            .get(wall)
            .map_or(0..0, |shape| shape.sums.clone());
        Ok(self
            .read(|machine| machine.sums(sums))?
            .as_chunks()
            .0
            .to_vec())
    }

    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()> {
        self.unless_failed(|world| {
            world
                .machine
                .set_boundaries(boundaries, &world.params, &world.shapes)
        })
    }

    fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        if let Some(peers) = &mut self.peers {
            peers.admit(spheres, &self.params);
        }
        self.unless_failed(|world| {
            // The device has room for each grain that it holds to leave once.
            world.departures.extend(world.machine.take_departures()?);
            world.machine.drop_supplied_for(spheres)?;
            let count = world.machine.stored() as usize + spheres.len();
            world
                .machine
                .add(spheres, &world.params)
                .map_err(|error| with_count(error, count))
        })
    }

    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()> {
        self.unless_failed(|world| {
            world
                .machine
                .supply(contacts.iter().map(layout::Supplied::from).collect())
        })
    }

    fn bodies(&mut self) -> Result<Vec<RigidState>> {
        self.host.profile.readbacks += 1;
        self.read(|machine| machine.bodies())
    }

    fn link(&mut self, linkage: &Linkage) -> Result<()> {
        self.unless_failed(|world| world.machine.link(linkage))
    }

    fn contact_histories(&mut self) -> Result<Vec<ContactHistory>> {
        self.host.profile.readbacks += 1;
        self.read(|machine| machine.contact_histories())
    }

    fn residual_history(&mut self) -> Result<Vec<f64>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.read(|machine| machine.residual_history())
    }

    fn backend_checkpoint(&mut self) -> Result<BackendCheckpoint> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.read(|machine| machine.backend_checkpoint())
    }

    fn halo(&self) -> Option<&Halo> {
        self.peers.as_ref().map(|peers| &peers.halo)
    }

    fn move_out(&mut self) -> Result<LocalGrains> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.read(|machine| machine.move_out())
    }

    fn move_in(&mut self, local_grains: LocalGrains) -> Result<()> {
        self.unless_failed(|world| {
            let moved = world.machine.move_in(&local_grains);
            moved.map_err(|error| with_count(error, local_grains.spheres.len()))
        })
    }

    fn device_name(&self) -> String {
        self.machine.gpu.adapter().name().to_owned()
    }
}
