//! Running a study's rigs at points of its keys, and measuring its targets there.

use std::path::Path;

use granum_model::{Error, Result};

use super::fit::Point;
use super::study::{Rig, Study};
use crate::console::{Outcome, brief};
use crate::studies::runs::{
    Job, Outcomes, Plan, Pool, Results, RunOutcome, Seeds, Source, folder_name,
};

/// Each `seed` of a study has this many for its runs, and the first ones are left to sweeps.
const SEEDS_PER_STUDY: u32 = 1000;
/// For the runs of the search, of which nobody looks at the pictures.
const QUIET: [&str; 2] = ["output.frame_interval=0", "output.report=false"];

pub(super) struct Rigs<'a> {
    study: &'a Study,
    /// For each rig.
    scenes: Vec<(Source, Seeds)>,
    pub pool: Pool<'a>,
    pub tally: Outcomes,
}

/// A run of every rig, at one point and with one seed.
pub(super) struct Trial {
    pub point: Point,
    pub seed: u32,
    /// For each target. NaN where the run failed, or had nothing to measure.
    pub values: Vec<f64>,
    pub are_steady: Vec<bool>,
}

impl<'a> Rigs<'a> {
    /// Refuses scenes, keys, bounds and measures that do not fit each other. The scenes are in `home`.
    pub fn check(study: &'a Study, home: &Path, pool: Pool<'a>) -> Result<Self> {
        let scenes = (0..study.rigs.len()).map(|index| check_rig(study, index, home, &pool));
        Ok(Self {
            study,
            scenes: scenes.collect::<Result<_>>()?,
            pool,
            tally: Outcomes::default(),
        })
    }

    /// The seed of the trial of this number.
    fn seed(&self, trial: usize) -> u32 {
        self.study.seed * SEEDS_PER_STUDY + trial as u32
    }

    /// The runs of the trials at `points`, which are numbered from `first` on.
    pub fn plan(&mut self, points: &[Point], first: usize, out: &Path) -> Result<Vec<Plan>> {
        let (study, mut plans) = (self.study, Vec::new());
        for (number, point) in (first..).zip(points) {
            let seed = self.seed(number);
            let is_search = number < study.rounds * study.points_per_round;
            for (index, (rig, (source, seeds))) in study.rigs.iter().zip(&self.scenes).enumerate() {
                let values = study
                    .keys
                    .iter()
                    .zip(point)
                    .filter(|(key, _)| key.is_in(rig));
                let values = Vec::from_iter(values.map(|(key, &share)| (key, key.at(share))));
                let mut overrides = rig.set.clone();
                overrides.extend(values.iter().map(|(key, value)| key.assignment(*value)));
                overrides.extend(seeds.overrides(seed));
                overrides.extend(QUIET.into_iter().filter(|_| is_search).map(String::from));
                let words = Vec::from_iter(values.iter().map(|(key, v)| (&*key.name, brief(*v))));
                let stem = source
                    .path
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy();
                let role = format!("{}{}", if is_search { "rig" } else { "best" }, index + 1);
                let words = words.iter().map(|(key, value)| (*key, value.as_str()));
                let name = folder_name([(&*role, &*stem)].into_iter().chain(words), seed);
                let (source, folder) = (source.clone(), out.join(name));
                plans.push(self.pool.plan(Job {
                    source,
                    overrides,
                    folder,
                })?);
            }
        }
        Ok(plans)
    }

    /// Makes the runs that [`plan`](Self::plan) gave for the same `points` and `first`.
    pub fn run(&mut self, plans: &[Plan], points: &[Point], first: usize) -> Outcome<Vec<Trial>> {
        let outcomes = self.pool.run(plans);
        self.tally.add(plans, &outcomes);
        self.pool.require_uninterrupted()?;
        let trials = (first..)
            .zip(points)
            .zip(outcomes.chunks(self.study.rigs.len()));
        let trials = trials.map(|((number, point), runs)| self.trial(point, number, runs));
        Ok(trials.collect::<Result<_>>()?)
    }

    fn trial(&self, point: &Point, number: usize, runs: &[RunOutcome]) -> Result<Trial> {
        let (mut values, mut are_steady) = (Vec::new(), Vec::new());
        for target in &self.study.targets {
            let results = runs[target.rig].results();
            values.push(results.map_or(Ok(f64::NAN), |results| target.measured(results))?);
            let is_steady =
                |r: &Results| target.measures().all(|(measure, _)| measure.is_steady(r));
            are_steady.push(results.is_none_or(is_steady));
        }
        let (point, seed) = (point.clone(), self.seed(number));
        Ok(Trial {
            point,
            seed,
            values,
            are_steady,
        })
    }
}

fn check_rig(study: &Study, index: usize, home: &Path, pool: &Pool) -> Result<(Source, Seeds)> {
    let rig: &Rig = &study.rigs[index];
    let within = |place: &str, error: Error| error.at(format!("{place}, for {}", rig.scene));
    let source = Source::read(&home.join(&rig.scene)).map_err(|error| {
        let help = "give the scene's path from the folder of the study file";
        Error::input(error.message(), help).at(&rig.place)
    })?;
    source.load(&[])?;
    let load = |more: &[String]| source.load(&[&rig.set[..], more].concat());
    let file = load(&QUIET.map(String::from)).map_err(|error| within(&rig.set_place, error))?;
    for key in study.keys.iter().filter(|key| key.is_in(rig)) {
        match key.bounds.map(|bound| load(&[key.assignment(bound)]).err()) {
            [None, None] => {}
            [Some(error), Some(_)] => return Err(within(&key.place, error)),
            [Some(error), None] => return Err(within(&key.places[0], error)),
            [None, Some(error)] => return Err(within(&key.places[1], error)),
        }
    }
    let columns = pool.columns(&file)?;
    let targets = study.targets.iter().filter(|target| target.rig == index);
    for (measure, place) in targets.flat_map(|target| target.measures()) {
        measure
            .check(&file, &columns)
            .map_err(|error| within(place, error))?;
    }
    Ok((source, Seeds::of(&file)))
}
