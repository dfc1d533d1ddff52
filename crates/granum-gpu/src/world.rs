//! `GpuWorld`, which answers the engine's calls with uploads, steps and downloads.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use granum_base::{Error, Halo, POSITION_RANGE, Result, Spool};
use granum_engine::params::GPU_TILE;
use granum_engine::{
    BOUNDARIES_STEPS, Backend, BackendCheckpoint, BoundaryConditions, CompiledScene,
    ContactHistory, ContactLoad, ContactMemory, Departure, FoundContacts, Goal, HostState, Linkage,
    LocalGrains, Lookahead, ProfileLevel, RigidState, SolverParams, Sphere, StepRecord,
    SuppliedContact, Surface,
};
use granum_model::Scene;

use crate::checkpoint::{exact, portable};
use crate::download;
use crate::gpu::Gpu;
use crate::lookahead::{Backlog, Journal, JournalKernels, Pace};
use crate::positions::{self, Positions};
use crate::profile;
use crate::protocol::structs::tick_words;
use crate::protocol::{Array, Kernel, Tally};
use crate::ranks::{self, RankState};
use crate::state::{DeviceState, with_grain_count};
use crate::step::{self, Forecast};
use crate::tuning::Tuning;
use crate::upload::{self, WallShape};

/// A simulation on a GPU, stepped through [`World`](granum_engine::World).
///
/// Grains, contacts and step control live on the device. Stepping downloads only a short record
/// of each step.
pub struct GpuWorld {
    host: HostState,
    params: SolverParams,
    state: DeviceState,
    shapes: Vec<WallShape>,

    forecast: Forecast,
    backlog: Backlog,
    pace: Pace,
    /// Compiled when it first runs ahead.
    journal_kernels: Option<JournalKernels>,
    /// Fetched from the device, but not yet handed on.
    departures: Vec<Departure>,
    /// A failed step leaves the solver's arrays unusable, so its error stays.
    failure: Option<Error>,
    /// `None` unless the world is one of several ranks.
    rank: Option<RankState>,
}

/// A world with other than the default [`Tuning`].
pub fn tuned(gpu: &Gpu, scene: &Scene, tuning: Tuning) -> Result<GpuWorld> {
    scene.solver().runs_on_gpu()?;
    let mut compiled = CompiledScene::new(scene)?;
    let resumption = compiled.resume(scene, exact::layout)?;
    let (ranks, spheres) = (scene.ranks(), &compiled.spheres);
    let join = || RankState::join(ranks, gpu.adapter(), &compiled.templates);
    let mut rank = ranks.are_several().then(join).transpose()?;
    if let Some(rank) = &mut rank {
        rank.note_added(spheres, &compiled.params);
    }
    let fixed_grains = ranks.any(spheres.iter().any(|sphere| sphere.inverse_mass == 0.0));
    let lister = compiled.host.take_shape_lister();
    let spheres = &compiled.spheres;
    let loaded = gpu.device().guarded(|| {
        let (mut state, shapes) = upload::load_scene(gpu, &compiled, lister, fixed_grains, tuning)?;
        if let Some(resumption) = &resumption {
            let (now, boundaries) = (compiled.host.ticks(), &compiled.boundaries);
            match resumption.exact {
                Some(section) => exact::restore(&mut state, section, resumption)?,
                None => portable::restore(&mut state, &resumption.state, now, boundaries, &shapes)?,
            }
        }
        Ok((state, shapes))
    });
    let (state, shapes) =
        ranks.agree(loaded.map_err(|error| with_grain_count(error, spheres.len())))?;
    Ok(GpuWorld {
        host: compiled.host,
        params: compiled.params,
        state,
        shapes,

        forecast: Forecast::new(compiled.params.min_sweeps),
        backlog: Backlog::default(),
        pace: Pace::default(),
        journal_kernels: None,
        departures: Vec::new(),
        failure: None,
        rank,
    })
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

    /// The grains as they are now, in a buffer of the device, for a program that draws them. Nothing
    /// passes through the host, and nothing waits: work that is submitted later sees the buffer filled.
    pub fn positions(&mut self) -> Result<Positions> {
        self.read(positions::show)
    }

    /// Has the device find the contacts of bodies again, or at last, if the host leaves them to it.
    /// An error waits in `failure` for the step, where all ranks learn of it.
    fn take_over_body_contacts(&mut self) {
        if self.state.lister.is_none() || self.state.uniforms.finds_body_contacts != 0 {
            return;
        }
        _ = self.change(|world| match world.host.memories_to_continue() {
            Some(memories) => step::take_over_body_contacts(&mut world.state, memories),
            None => Ok(()),
        });
    }

    /// Tells the device how far it may step.
    fn aim_at(&mut self, goal: Goal) {
        let uniforms = &mut self.state.uniforms;
        (uniforms.pause, uniforms.end) = (tick_words(goal.pause), tick_words(goal.end));
        uniforms.steps_read = self.state.status.get(Tally::Steps);
    }

    /// Runs a batch of steps towards the tick `end`, within `lookahead`, and keeps them.
    fn fill_backlog(&mut self, end: u64, lookahead: &Lookahead) -> Result<()> {
        let (now, step_ticks) = (self.host.ticks(), self.forecast.step_ticks());
        // The copies are downloaded whether they are made or not, so far readings get none.
        let likely = now.saturating_add(self.pace.ticks(step_ticks, lookahead.until - now));
        let readings = (lookahead.readings.iter()).map(|&reading| reading.max(now + 1));
        let near = (readings.clone()).take_while(|&reading| reading < lookahead.until.min(likely));
        let copied = Vec::from_iter(near.take(Journal::room(&self.state)));
        let pause = readings.skip(copied.len()).fold(lookahead.until, u64::min);
        self.aim_at(Goal { pause, end });

        let compile = || JournalKernels::compile(self.state.gpu.device());
        let kernels = self.journal_kernels.get_or_insert_with(compile);
        let mut journal = Journal::new(&self.state, kernels, &copied)?;
        let (ticks, start) = (self.pace.ticks(step_ticks, pause - now), Instant::now());
        let mut records = Vec::new();
        self.backlog.is_mid_step = true;
        let outcome = self.run_alone(ticks, Some(&mut journal), &mut records);
        self.pace.note(records.len(), start.elapsed());
        if journal.notes.len() < records.len() {
            return outcome;
        }
        if self.state.status.get(Tally::Departures) as usize > self.backlog.departures.len() {
            self.host.profile.readbacks += 1;
            self.backlog.departures = download::departures(&self.state)?;
        }
        let stepped: u64 = records.iter().map(|record| u64::from(record.ticks)).sum();
        // After a failure the device stands at its last whole step.
        self.backlog.is_mid_step = outcome.is_ok() && now + stepped < pause;
        self.backlog.extend(records, journal.notes);
        outcome
    }

    /// Runs a batch of steps for about so many `ticks`, or one phase if the stages are watched.
    fn run_alone(
        &mut self,
        ticks: u64,
        journal: Option<&mut Journal>,
        records: &mut Vec<StepRecord>,
    ) -> Result<()> {
        let (state, profile, known) = (&mut self.state, &mut self.host.profile, records.len());
        let batch = self.forecast.batch(state, ticks);
        state.uniforms.stepwise = (profile.level != ProfileLevel::Counts).into();
        state.send_uniforms()?;
        if profile.level == ProfileLevel::Counts {
            let start = Instant::now();
            if let Some(journal) = journal {
                for round in 0..batch.rounds {
                    step::run_round(state, &batch, round);
                    journal.note_round(state);
                }
                journal.read_log(state, records)?;
            } else {
                (0..batch.rounds).for_each(|round| step::run_round(state, &batch, round));
                download::read_log(state, records)?;
            }
            self.forecast.note_time(&records[known..], start.elapsed());
        } else {
            step::run_phase_watched(state, batch.repeats.sweeps, profile, records)?;
        }
        let resumed = step::resume(state);
        profile.readbacks += 1 + std::mem::take(&mut state.uncounted_readbacks);
        let steps = std::mem::take(&mut state.logged_steps);
        for step in &steps {
            profile::add_sweep_bytes(profile, state, step, 1.0);
        }
        profile::update_totals(profile, state);
        self.forecast.update(&steps, &state.status);
        resumed.or_else(|error| step::take_back_step(state).and(Err(error)))
    }

    /// Collective: runs one step as one of several ranks, and pools its record.
    fn run_on_ranks(&mut self, rank: &mut RankState) -> Result<Vec<StepRecord>> {
        let step = |world: &mut Self| ranks::step(&mut world.state, rank, &mut world.host.profile);
        let outcome = self.change(step);
        // A failed step has left its error in `failure`.
        self.failure = rank.conclude(self.check()).err();
        if let Err(error) = self.check() {
            // A lost device can take nothing back, and the first error says more.
            self.read(step::take_back_step).ok();
            return Err(error);
        }
        let (mut records, ranks, profile) = (outcome?, rank.halo.ranks(), &mut self.host.profile);
        let steps = std::mem::take(&mut self.state.logged_steps);
        for (record, step) in records.iter_mut().zip(&steps) {
            let own = record.contact_updates;
            record.contact_updates = ranks.sum(own);
            ranks.sum_each(bytemuck::cast_slice_mut(&mut record.wall_impulses));
            ranks.sum_each(&mut record.surface_work);
            record.incidents = ranks.gather(std::mem::take(&mut record.incidents));
            let share = own / record.contact_updates.max(1.0);
            profile::add_sweep_bytes(profile, &self.state, step, share);
        }
        profile::update_totals(profile, &self.state);
        Ok(records)
    }

    /// Fails if an earlier change has failed.
    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Runs a download, which also works after a failed change.
    fn read<T>(&mut self, call: impl FnOnce(&mut DeviceState) -> Result<T>) -> Result<T> {
        self.backlog.require_caught_up()?;
        (self.state.gpu.clone().device()).guarded(|| call(&mut self.state))
    }

    /// The same for one that changes nothing.
    fn inspect<T>(&self, call: impl FnOnce(&DeviceState) -> Result<T>) -> Result<T> {
        self.backlog.require_caught_up()?;
        self.state.gpu.device().guarded(|| call(&self.state))
    }

    /// Runs a step or an upload, unless an earlier one has failed.
    fn change<T>(&mut self, call: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.check()?;
        let outcome = self.state.gpu.clone().device().guarded(|| call(self));
        self.failure = outcome.as_ref().err().cloned();
        outcome
    }
}

impl fmt::Debug for GpuWorld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GpuWorld")
            .field("gpu", &self.state.gpu)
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
        self.take_over_body_contacts();
        self.aim_at(goal);
        let Some(mut rank) = self.rank.take() else {
            let ticks = goal.pause - self.host.ticks();
            return self.change(|world| world.run_alone(ticks, None, records));
        };
        let outcome = self.run_on_ranks(&mut rank);
        self.rank = Some(rank);
        outcome.map(|step| records.extend(step))
    }

    fn run_ahead(
        &mut self,
        goal: Goal,
        lookahead: &Lookahead,
        records: &mut Vec<StepRecord>,
    ) -> Result<()> {
        if self.backlog.is_empty() {
            self.backlog.drop_grains();
            if lookahead.until <= goal.pause || self.host.profile.level != ProfileLevel::Counts {
                // The host goes on to the pause, and so past any step that the device has begun.
                self.check()?;
                self.backlog.is_mid_step = false;
                return self.run(goal, records);
            }
            self.take_over_body_contacts();
            let filled = self.change(|world| world.fill_backlog(goal.end, lookahead));
            // Otherwise an error waits in `failure` until the steps before it have been handed on.
            if self.backlog.is_empty() {
                return filled;
            }
        }
        (self.backlog).hand_on(goal.pause - self.host.ticks(), records);
        Ok(())
    }

    fn has_run_ahead(&self) -> bool {
        self.backlog.is_ahead()
    }

    fn visit_spheres(&self, visit: &mut dyn FnMut(&Sphere)) -> Result<()> {
        match self.backlog.is_ahead() {
            true => self.backlog.visit_spheres(visit),
            false => self.inspect(|state| download::visit_spheres(state, visit)),
        }
    }

    fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>> {
        // Between steps the device's clock, and with it the cell, may lag by as long as one set of
        // boundary conditions lasts.
        let behind = f64::from(BOUNDARIES_STEPS + 1) * self.params.longest_step();
        let cell = self.state.uniforms.cell();
        let strain = (cell.growth.abs() + DVec3::X * cell.slide_speed.abs()) * behind;

        self.read(|state| gather_within(state, [low - strain, high + strain]))
    }

    fn departures(&mut self) -> Result<Vec<Departure>> {
        let latest = if self.backlog.is_ahead() {
            self.backlog.take_departures()
        } else {
            let all = self.read(download::take_departures)?;
            self.backlog.take_last_departures(all)
        };
        Ok(self.departures.drain(..).chain(latest).collect())
    }

    fn passed(&mut self) -> Result<Vec<f64>> {
        self.read(|state| download::sums(&state.buffers, 0..state.uniforms.gates))
    }

    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>> {
        self.check()?;
        self.read(|state| download::contact_loads(state))
    }

    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>> {
        let numbers = (self.shapes.get(wall)).map_or(0..0, |shape| shape.sums.clone());
        let sums = self.read(|state| download::sums(&state.buffers, numbers))?;
        Ok(sums.as_chunks().0.to_vec())
    }

    fn meter_sums(&mut self, numbers: Range<usize>) -> Result<Vec<f64>> {
        self.host.profile.readbacks += u64::from(!numbers.is_empty());
        let [start, end] =
            [numbers.start, numbers.end].map(|n| self.state.uniforms.first_meter + n as u32);
        self.read(|state| download::sums(&state.buffers, start..end))
    }

    fn restart_meters(&mut self) -> Result<()> {
        self.change(|world| upload::restart_meters(&world.state))
    }

    fn set_surfaces(&mut self, of_grains: &[Surface], of_bodies: &[Surface]) -> Result<()> {
        self.change(|world| {
            upload::set_surfaces(&world.state, of_grains);
            (world.state.lister.iter_mut())
                .for_each(|lister| Arc::make_mut(lister).set_surfaces(of_bodies));
            // The pairs of shapes hold their frictions, so the device is made to ask for a new list.
            world.state.buffers.overwrite(Array::ListedBox, &[])
        })
    }

    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()> {
        self.change(|world| {
            upload::set_boundaries(&mut world.state, boundaries, &world.params, &world.shapes)
        })
    }

    fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        if let Some(rank) = &mut self.rank {
            rank.note_added(spheres, &self.params);
        }
        self.change(|world| {
            let state = &mut world.state;
            // The device can record only one departure for each grain that it holds.
            world.departures.extend(download::take_departures(state)?);
            upload::drop_supplied_for(state, spheres)?;
            let count = state.stored_grains() as usize + spheres.len();
            let added = upload::add_grains(state, spheres, &world.params);
            added.map_err(|error| with_grain_count(error, count))
        })
    }

    fn replace(
        &mut self,
        parents: &[u32],
        [low, high]: [DVec3; 2],
        fragments: &[Sphere],
    ) -> Result<()> {
        let (in_place, others) = fragments.split_at(parents.len());
        let gathered = self.spheres_within(low, high);
        let overwritten = gathered.and_then(|_| {
            self.change(|world| upload::overwrite_grains(&world.state, parents, in_place))
        });
        // Adding is collective, so a rank that has failed takes part too.
        overwritten.and(self.add(others))
    }

    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()> {
        self.change(|world| upload::supply(&mut world.state, &contacts))
    }

    fn bodies(&mut self) -> Result<Vec<RigidState>> {
        self.host.profile.readbacks += 1;
        self.read(|state| download::bodies(&state.buffers, state.uniforms.bodies))
    }

    fn link(&mut self, linkage: &Linkage) -> Result<()> {
        self.change(|world| upload::link(&mut world.state, linkage))
    }

    fn contact_histories(&mut self) -> Result<Vec<ContactHistory>> {
        self.host.profile.readbacks += 1;
        self.read(|state| download::contact_histories(&state.buffers, state.uniforms.body_contacts))
    }

    fn found_body_contacts(&self) -> Result<Option<FoundContacts>> {
        self.inspect(download::found_contacts)
    }

    fn residual_history(&mut self) -> Result<Vec<f64>> {
        self.check()?;
        self.read(|state| download::residual_history(state))
    }

    fn backend_checkpoint(&mut self) -> Result<BackendCheckpoint> {
        self.check()?;
        self.read(|state| {
            Ok(BackendCheckpoint {
                layout: exact::layout(),
                history: portable::save(state)?,
            })
        })
    }

    fn visit_contact_memories(&self, visit: &mut dyn FnMut(ContactMemory)) -> Result<()> {
        self.inspect(|state| download::visit_contact_memories(state, visit))
    }

    fn save_exact(&self, out: &mut Spool<'_>) -> Result<()> {
        self.inspect(|state| exact::save(state, out))
    }

    fn halo(&self) -> Option<&Halo> {
        self.rank.as_ref().map(|rank| &rank.halo)
    }

    fn move_out(&mut self) -> Result<LocalGrains> {
        self.check()?;
        self.read(|state| {
            Ok(LocalGrains {
                spheres: download::spheres(state)?,
                ghosts: Vec::new(),
                contacts: download::contact_memories(state)?,
            })
        })
    }

    fn move_in(&mut self, local: LocalGrains) -> Result<()> {
        self.change(|world| {
            let moved = upload::replace_grains(&mut world.state, &local);
            moved.map_err(|error| with_grain_count(error, local.spheres.len()))
        })
    }

    fn device_name(&self) -> String {
        self.state.gpu.adapter().name().to_owned()
    }
}

/// The grains that reach into a box, and perhaps some more. A kernel picks them, so that a large bed
/// need not be downloaded.
fn gather_within(state: &mut DeviceState, corners: [DVec3; 2]) -> Result<Vec<Sphere>> {
    let range = DVec3::splat(POSITION_RANGE);
    let [low, high] = corners.map(|corner| corner.clamp(-range, range));
    let stored = state.stored_grains();
    // The reach allows for rounding the centre to a whole number, and itself to an f32.
    state.uniforms.box_center = ((low + high) / 2.0).as_ivec3();
    state.uniforms.box_reach = ((high - low) * 0.500001 + 2.0).as_vec3();
    state.uniforms.stored = stored;
    state.send_uniforms()?;
    state.reset(Tally::Gathered);
    step::submit(state, |recorder| {
        recorder.dispatch(Kernel::GatherWithin, stored.div_ceil(GPU_TILE))
    });
    download::read_log(state, &mut Vec::new())?;
    download::gathered_spheres(state)
}
