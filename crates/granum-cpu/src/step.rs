//! One step, stage by stage.

use std::time::Instant;

use fearless_simd::Level;
use glam::DVec3;
use granum_base::{Halo, NONE, Result};
use granum_engine::params::{NIP_RESCALE, RESCALE_BAND};
use granum_engine::{
    CompiledScene, Departure, Incident, IncidentKind, Profile, ProfileLevel, SolverParams, Sphere,
    Stage, StepRecord, SuppliedContact, Surface, diverged,
};

use crate::clumps::Clumps;
use crate::control::{Attempt, Control, Verdict};
use crate::general::Traces;
use crate::grid::{Grid, Place, Role};
use crate::guard::Findings;
use crate::impacts::Flight;
use crate::indices::Indices;
use crate::integrate::Totals;
use crate::lanes::Real;
use crate::lists::bytes;
use crate::machinery::{Machinery, pace_speed};
use crate::measure::Meters;
use crate::memory::Memories;
use crate::nips::NipTest;
use crate::scheme::Pass;
use crate::surroundings::Surroundings;
use crate::tile::{Motion, Tile};

/// How contacts are split into tiles and colours. It never depends on the number of threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Schedule {
    /// Tiles that fit a core's cache, coloured in the order found.
    Cpu,
    /// The tiles and colours of the GPU.
    Gpu,
}

impl Schedule {
    pub fn tile_grains(self) -> usize {
        match self {
            Self::Cpu => 1024,
            Self::Gpu => granum_engine::params::GPU_TILE as usize,
        }
    }
}

/// All state of a world, with the solve in the number type `T`.
pub struct Simulation<T> {
    pub params: SolverParams,
    pub schedule: Schedule,
    pub level: Level,
    pub surroundings: Surroundings,
    pub machinery: Machinery,
    pub clumps: Clumps,
    pub materials: usize,
    /// For each two materials.
    pub surfaces: Vec<Surface>,
    pub has_adhesion: bool,
    pub has_turning: bool,
    /// Sorted by grain.
    pub supplied: Vec<SuppliedContact>,
    pub control: Control,
    pub meters: Meters,
    pub traces: Traces,
    pub halo: Halo,

    /// In the order of the last search, like every array over grains; then those added since.
    /// Those that have left stay until the next search.
    pub spheres: Vec<Sphere>,
    /// Whether any has left since the last search.
    pub has_gaps: bool,
    /// It is empty on several ranks, where it would grow with the bed.
    pub index_of: Indices,
    /// Written by `sort_grains`, as are the next three.
    pub places: Vec<Place>,
    pub grid: Grid,
    /// Each grain's index before the sort.
    pub former: Vec<u32>,
    /// Per former tile, the loaded contacts.
    pub memories: Vec<Memories<T>>,

    pub tiles: Vec<Tile<T>>,
    /// Written by `resolve_impacts`, and empty if nothing collided.
    pub flights: Vec<Flight>,
    /// That of the cell during those flights.
    pub strain_rate: DVec3,
    /// The solved motion. Written by `build_contacts`, then by every sweep.
    pub motions: Vec<Motion<T>>,
    /// The same with momentum added and the masses split, from which the next sweep starts.
    pub predicted: Vec<Motion<T>>,
    /// Over the stored impulses, the sum of inverse mass times squared pressure.
    pub stored_load: f64,
    /// The grains that have left the domain in the pass in hand.
    pub escapes: Vec<Incident>,
}

impl<T: Real> Simulation<T> {
    pub fn new(compiled: CompiledScene, schedule: Schedule) -> Self {
        let mut simulation = Self {
            params: compiled.params,
            halo: Halo::new(compiled.host.ranks().clone()),
            schedule,
            level: Level::new(),
            meters: Meters::new(compiled.gates, &compiled.walls),
            surroundings: Surroundings::new(
                compiled.walls,
                compiled.fixed_groups,
                &compiled.machinery.parts,
                compiled.boundaries,
                compiled.host.ranks().clone(),
            ),
            machinery: Machinery::new(compiled.machinery),
            clumps: Clumps::new(compiled.templates, compiled.stride),
            materials: compiled.materials,
            has_adhesion: compiled.surfaces.iter().any(Surface::adheres),
            has_turning: compiled.surfaces.iter().any(Surface::resists_rolling),
            surfaces: compiled.surfaces,
            supplied: Vec::new(),
            traces: Traces::default(),
            control: Control::new(compiled.params, compiled.overlapping),
            spheres: compiled.spheres,
            has_gaps: false,
            index_of: Indices::new(),
            places: Vec::new(),
            grid: Grid::default(),
            former: Vec::new(),
            memories: Vec::new(),
            tiles: Vec::new(),
            flights: Vec::new(),
            strain_rate: DVec3::ZERO,
            motions: Vec::new(),
            predicted: Vec::new(),
            stored_load: 0.0,
            escapes: Vec::new(),
        };
        simulation.admit(0);
        let bodies = pace_speed(&simulation.machinery.bodies, &simulation.params);
        simulation.control.admit(bodies);
        simulation
    }

    pub fn add(&mut self, spheres: &[Sphere]) {
        // A grain that returns has lost the contacts that were supplied for it.
        let is_here = |id: u32| id == NONE || self.index_of.get(id) != NONE;
        self.supplied
            .retain(|contact| is_here(contact.grain) && is_here(contact.other));
        self.spheres.extend_from_slice(spheres);
        self.admit(self.spheres.len() - spheres.len());
    }

    /// Takes in the grains from the index `first` on.
    fn admit(&mut self, first: usize) {
        self.control.stale = true;
        let mut fastest = 0.0f64;
        for (index, sphere) in self.spheres.iter().enumerate().skip(first) {
            fastest =
                fastest.max((self.params).pace_speed(sphere.velocity.length(), sphere.radius));
            if !self.ranks().are_several() {
                self.index_of.set(sphere.id, index as u32);
            }
        }
        self.control.admit(self.ranks().largest(fastest));
    }

    pub fn remove(&mut self, index: usize, sink: u32) {
        let id = self.spheres[index].id;
        self.index_of.set(id, NONE);
        self.places[index].role = Role::Gone;
        self.has_gaps = true;
        if id.is_multiple_of(self.clumps.stride) {
            self.meters.departures.push(Departure { id, sink });
            let boundaries = &self.surroundings.boundaries;
            if boundaries.has_escape && sink as usize + 1 == boundaries.sinks.len() {
                (self.escapes).push(self.incident(IncidentKind::Escape, index, 0.0));
            }
        }
        self.control.stale = true;
    }

    /// Whether the sphere at this index has not left, and is no ghost.
    pub fn is_present(&self, index: usize) -> bool {
        (self.places.get(index)).is_none_or(|place| place.role == Role::Own)
    }

    pub fn present(&self) -> impl Iterator<Item = &Sphere> {
        (0..self.spheres.len())
            .filter(|&index| self.is_present(index))
            .map(|index| &self.spheres[index])
    }

    /// Makes one step, `remaining` ticks before a time to land on.
    /// On an error no grain has moved in it.
    pub fn step(&mut self, remaining: u64, profile: &mut Profile) -> Result<StepRecord> {
        let mut record = StepRecord::default();
        self.control.wall_speed = self.surroundings.top_speed();
        self.control.step_rate = self.surroundings.boundaries.step_rate;
        while self.control.separation_passes > 0 {
            self.control.begin_step(remaining);
            self.solve_and_move(Pass::Separation, &mut record, profile)?;
        }
        // Only the work of those passes belongs to the step.
        record = StepRecord {
            converged: true,
            residual: 0.0,
            overlap: 0.0,
            ..record
        };
        self.control.begin_step(remaining);
        self.all_or_nothing(|s| {
            Pass::all_of(&s.params)
                .try_for_each(|pass| s.solve_and_move(pass, &mut record, profile))
        })?;
        Ok(record)
    }

    fn solve_and_move(
        &mut self,
        pass: Pass,
        record: &mut StepRecord,
        profile: &mut Profile,
    ) -> Result<()> {
        self.control.begin_pass(pass);
        let earlier = (record.converged, record.residual);
        let mut search = self.surroundings.moves() || self.control.needs_search();
        let (attempt, findings) = loop {
            let attempt = self.control.begin_attempt();
            self.surroundings.frame(&self.machinery, &attempt);
            if search {
                self.stage(Stage::SortGrains, profile, |s| s.sort_grains(&attempt));
                let found = self.stage(Stage::FindPairs, profile, |s| s.find_pairs(&attempt));
                self.ranks().agree(found)?;
                self.stage(Stage::TileContacts, profile, Self::tile_contacts);
                self.control.stale = false;
                record.searches += 1;
                profile.peak_bytes = profile.peak_bytes.max(self.bytes() as u64);
            }
            if pass.is_extra() {
                self.set_aside();
            }
            let start = Instant::now();
            self.resolve_impacts(&attempt);
            profile.stage_seconds[Stage::BuildContacts as usize] += start.elapsed().as_secs_f64();
            let findings = self.solve(&attempt, record, profile)?;
            let commits = self.control.judge(&findings, record.converged) == Verdict::Commit;
            if commits {
                break (attempt, findings);
            }
            self.machinery.remember_links(&attempt, false);
            search = true;
            record.redos += 1;
        };
        if pass == Pass::Compression {
            self.expand(&attempt);
        }
        if pass == Pass::Main {
            (record.incidents).extend(self.incidents(&findings, record.converged, attempt.travel));
        }
        let totals = self.stage(Stage::Integrate, profile, |s| s.commit(&attempt, record));
        record.incidents.extend(self.take_escapes());
        record.converged &= earlier.0 && !findings.missed_pair;
        record.residual = record.residual.max(earlier.1);
        record.overlap = record.overlap.max(findings.overlap);
        if pass == Pass::Main {
            self.commit_trace();
            (record.ticks, record.span) = (self.control.ticks, attempt.span);
            record.contacts = findings.loaded;
        }
        self.control.end_pass(&findings, totals);
        Ok(())
    }

    /// Adds a solve's loads to the `record`, and moves everything.
    fn commit(&mut self, attempt: &Attempt, record: &mut StepRecord) -> Totals {
        self.machinery.remember_links(attempt, true);
        let mut turn_rate = 0.0;
        if !attempt.separating {
            add_impulses(&mut record.wall_impulses, self.wall_impulses(attempt.pass));
            add_impulses(&mut record.body_impulses, self.machinery.pushes());
            turn_rate = self.machinery.record_joints(attempt, &mut record.joints);
        }
        self.measure(attempt);
        let origins = self.origins(attempt);
        let totals = self.integrate(attempt).and(Totals {
            turn_rate,
            ..Totals::default()
        });
        record.pistons = self.surroundings.advance(attempt);
        self.count_passages(origins);
        if !attempt.separating {
            (record.top_speed, record.kinetic_energy) = (totals.top_speed, totals.kinetic_energy);
        }
        if attempt.pass.is_extra() {
            self.take_back(attempt.pass);
        }
        totals
    }

    /// Sweeps until the guard accepts the velocities or the sweeps run out.
    fn solve(
        &mut self,
        attempt: &Attempt,
        record: &mut StepRecord,
        profile: &mut Profile,
    ) -> Result<Findings> {
        let link_speed = self
            .machinery
            .build_links(&self.surroundings, attempt, &self.params);
        if let Some(settings) = self.begin_solve(attempt)? {
            return self.solve_general((attempt, link_speed), settings, record, profile);
        }
        let mut prepare = |simulation: &mut Self, attempt: &Attempt, weigh: bool| {
            let free_speed =
                simulation.stage(Stage::BuildContacts, profile, |s| s.build_contacts(attempt));
            (
                free_speed.max(link_speed),
                simulation.stage(Stage::WarmStart, profile, |s| s.warm_start(attempt, weigh)),
            )
        };
        let (mut free_speed, mut warm) = prepare(self, attempt, self.control.rescales());
        let is_suspect = warm.factor > NIP_RESCALE || self.control.jammed;
        if (warm.factor - 1.0).abs() > RESCALE_BAND {
            (free_speed, warm) = prepare(
                self,
                &Attempt {
                    carry: warm.factor,
                    ..*attempt
                },
                false,
            );
        }
        let mut rule = self.control.stopping_rule(warm.depth, free_speed);
        let may_nip = self.surroundings.boundaries.is_driven && self.control.may_nip();
        let mut nip_test = may_nip.then(|| NipTest::new(rule.floor(), is_suspect));
        let mut sweeps = 0;
        loop {
            let test_due = nip_test.as_ref().map_or(u32::MAX, |test| test.due);
            let change = self.stage(Stage::Sweep, profile, |s| {
                loop {
                    let change = s.sweep(sweeps, attempt);
                    (s.traces.latest.history).push(change / free_speed.max(f64::MIN_POSITIVE));
                    sweeps += 1;
                    if rule.pauses(sweeps, change) || sweeps >= test_due {
                        break change;
                    }
                }
            });
            let mut findings = self.stage(Stage::Guard, profile, |s| s.guard(attempt));
            if findings.diverged {
                return Err(diverged());
            }
            record.residual = findings.residual / free_speed.max(f64::MIN_POSITIVE);
            record.converged = self.control.converged(change, record.residual);
            if let Some(test) = nip_test.as_mut().filter(|_| sweeps >= test_due) {
                findings.found_wedge = self.find_wedge(test, sweeps, attempt);
            }
            let is_accepted = record.converged
                && (!findings.too_deep || self.control.jammed)
                && !nip_test.as_ref().is_some_and(NipTest::is_pending);
            if is_accepted || findings.found_wedge || rule.exhausted(sweeps) {
                record.sweeps += sweeps;
                record.contact_updates += f64::from(sweeps) * self.pair_count() as f64;
                return Ok(findings);
            }
            rule.tighten(sweeps);
        }
    }

    pub fn pair_count(&self) -> usize {
        self.tiles.iter().map(|tile| tile.pairs.items.len()).sum()
    }

    pub fn stage<R>(
        &mut self,
        stage: Stage,
        profile: &mut Profile,
        run: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let start = Instant::now();
        let result = run(self);
        profile.stage_seconds[stage as usize] += start.elapsed().as_secs_f64();
        if profile.level == ProfileLevel::Snapshots {
            profile.snapshots.push(self.snapshot(stage));
        }
        result
    }

    fn bytes(&self) -> usize {
        let state = bytes(&self.spheres) + bytes(&self.places);
        let order = bytes(&self.grid.starts) + bytes(&self.former) + self.index_of.bytes();
        let solve = bytes(&self.flights) + bytes(&self.motions) + bytes(&self.predicted);
        let memories: usize = self.memories.iter().map(Memories::bytes).sum();
        state + order + solve + memories + self.tiles.iter().map(Tile::bytes).sum::<usize>()
    }
}

fn add_impulses(sums: &mut Vec<[DVec3; 2]>, mut later: Vec<[DVec3; 2]>) {
    for (sum, earlier) in later.iter_mut().zip(&*sums) {
        *sum = [sum[0] + earlier[0], sum[1] + earlier[1]];
    }
    *sums = later;
}
