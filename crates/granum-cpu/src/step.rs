//! One step, stage by stage.

use std::time::Instant;

use fearless_simd::Level;
use granum_model::Result;
use granum_model::engine::{
    Body, Face, Problem, Profile, Recipe, Stage, StepRecord, Supplied, Surface, Watch, diverged,
};

use crate::control::{Attempt, Control, Verdict};
use crate::grid::{Grid, Place};
use crate::guard::Findings;
use crate::lanes::Real;
use crate::tile::{Lists, Memory, Motion, Tile, bytes};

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
            Self::Gpu => granum_model::engine::recipe::GPU_TILE as usize,
        }
    }
}

/// All state of a world, with the solve in the number type `T`.
pub struct Simulation<T> {
    pub recipe: Recipe,
    pub schedule: Schedule,
    pub level: Level,
    pub faces: Vec<Face>,
    pub surfaces: Vec<Surface>,
    pub walls: usize,
    /// Sorted by grain.
    pub supplied: Vec<Supplied>,
    pub control: Control,

    /// In the order of the last search, like every array over grains. Moved by `integrate`.
    pub bodies: Vec<Body>,
    /// Written by `sort_grains`, as are the next five.
    pub places: Vec<Place>,
    pub grid: Grid,
    /// Each grain's index before the sort.
    pub former: Vec<u32>,
    /// Each id's index.
    pub index_of: Vec<u32>,
    /// Per former tile and grain, the loaded contacts.
    pub memories: Vec<Lists<Memory>>,
    pub unsorted: Vec<Body>,

    pub tiles: Vec<Tile<T>>,
    /// For each grain, the tile and slot of each of its copies. Written by `tile_contacts`.
    pub copies: Lists<[u32; 2]>,
    /// The solved motion. Written by `build_contacts`, then by every sweep.
    pub motions: Vec<Motion<T>>,
    /// The same with momentum added, from which the next sweep starts.
    pub predicted: Vec<Motion<T>>,
}

impl<T: Real> Simulation<T> {
    pub fn new(problem: Problem, schedule: Schedule) -> Self {
        let count = problem.bodies.len();
        let tile = |first| Tile {
            first,
            ..Tile::default()
        };
        Self {
            recipe: problem.recipe,
            schedule,
            level: Level::new(),
            faces: problem.faces,
            surfaces: problem.surfaces,
            walls: problem.walls,
            supplied: Vec::new(),
            control: Control::new(problem.recipe, problem.top_speed, problem.overlapping),
            bodies: problem.bodies,
            places: Vec::new(),
            grid: Grid::default(),
            former: Vec::new(),
            index_of: (0..count as u32).collect(),
            memories: Vec::new(),
            unsorted: Vec::new(),
            tiles: (0..count)
                .step_by(schedule.tile_grains())
                .map(tile)
                .collect(),
            copies: Lists::default(),
            motions: vec![Motion::default(); count],
            predicted: vec![Motion::default(); count],
        }
    }

    /// Makes one step, `remaining` ticks before a time to land on.
    /// On an error no grain has moved in it.
    pub fn step(&mut self, remaining: u64, profile: &mut Profile) -> Result<StepRecord> {
        let mut record = StepRecord::default();
        while self.control.separation_passes > 0 {
            self.solve_and_move(remaining, &mut record, profile)?;
        }
        self.solve_and_move(remaining, &mut record, profile)?;
        Ok(record)
    }

    fn solve_and_move(
        &mut self,
        remaining: u64,
        record: &mut StepRecord,
        profile: &mut Profile,
    ) -> Result<()> {
        self.control.begin_step(remaining);
        let mut search = self.control.needs_search(self.bodies.len());
        let (attempt, findings) = loop {
            let attempt = self.control.begin_attempt();
            if search {
                self.stage(Stage::SortGrains, profile, |s| s.sort_grains(&attempt));
                self.stage(Stage::FindPairs, profile, Self::find_pairs)?;
                self.stage(Stage::TileContacts, profile, Self::tile_contacts);
                self.control.stale = false;
                record.searches += 1;
                profile.peak_bytes = profile.peak_bytes.max(self.bytes() as u64);
            }
            let findings = self.solve(&attempt, record, profile)?;
            match self.control.judge(&findings) {
                Verdict::Commit => break (attempt, findings),
                verdict => search = verdict == Verdict::Research,
            }
            record.redos += 1;
        };
        let totals = self.stage(Stage::Integrate, profile, |s| {
            record.wall_impulses = s.wall_impulses();
            s.integrate(&attempt)
        });
        record.ticks = self.control.ticks;
        record.span = attempt.span;
        record.converged &= !findings.missed_pair;
        record.overlap = findings.overlap;
        record.contacts = findings.loaded;
        record.kinetic_energy = totals.kinetic_energy;
        self.control.end_step(&findings, totals);
        Ok(())
    }

    /// Sweeps until the guard accepts the velocities or the sweeps run out.
    fn solve(
        &mut self,
        attempt: &Attempt,
        record: &mut StepRecord,
        profile: &mut Profile,
    ) -> Result<Findings> {
        let free_speed = self.stage(Stage::BuildContacts, profile, |s| s.build_contacts(attempt));
        let depth = self.stage(Stage::WarmStart, profile, |s| s.warm_start(attempt));
        let mut rule = self.control.stopping_rule(depth, free_speed);
        let mut sweeps = 0;
        loop {
            let change = self.stage(Stage::Sweep, profile, |s| {
                loop {
                    let change = s.sweep(sweeps);
                    sweeps += 1;
                    if rule.pauses(sweeps, change) {
                        break change;
                    }
                }
            });
            let findings = self.stage(Stage::Guard, profile, |s| s.guard(attempt));
            if findings.diverged {
                return Err(diverged());
            }
            record.residual = findings.residual / free_speed.max(f64::MIN_POSITIVE);
            record.converged = self.control.converged(change, record.residual);
            if (record.converged && !findings.too_deep) || rule.exhausted(sweeps) {
                let contacts: usize = self.tiles.iter().map(|tile| tile.pairs.items.len()).sum();
                record.sweeps += sweeps;
                record.contact_updates += f64::from(sweeps) * contacts as f64;
                return Ok(findings);
            }
            rule.tighten(sweeps);
        }
    }

    fn stage<R>(
        &mut self,
        stage: Stage,
        profile: &mut Profile,
        run: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let start = Instant::now();
        let result = run(self);
        profile.stage_seconds[stage as usize] += start.elapsed().as_secs_f64();
        if profile.watch == Watch::Snapshots {
            profile.snapshots.push(self.snapshot(stage));
        }
        result
    }

    fn bytes(&self) -> usize {
        let state = bytes(&self.bodies) + bytes(&self.unsorted) + bytes(&self.places);
        let order = bytes(&self.grid.starts) + bytes(&self.former) + bytes(&self.index_of);
        let solve = self.copies.bytes() + bytes(&self.motions) + bytes(&self.predicted);
        let memories: usize = self.memories.iter().map(Lists::bytes).sum();
        state + order + solve + memories + self.tiles.iter().map(Tile::bytes).sum::<usize>()
    }
}
