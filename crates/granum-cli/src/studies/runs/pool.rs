//! Making runs side by side, each on a thread of this process. So one signal stops them all, and
//! a kill leaves none behind.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread;

use clap::Args;
use granum_io::results::unwritable;
use granum_io::{SceneFile, read_checkpoint};
use granum_model::{Checkpoint, Error, ErrorKind, Result, Scene};
use granum_run::{Run, Status};

use super::CHECKPOINT;
use super::job::Job;
use super::plan::{Plan, Stage};
use super::results::{Results, columns_in};
use crate::backend::{self, Device, Profiled, start_on_first};
use crate::console::{self, Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::progress::Progress;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Start again, in place of continuing; files that granum did not write stay
    #[arg(long)]
    pub overwrite: bool,
    #[command(flatten)]
    backend: backend::Options,
}

pub enum RunOutcome {
    Done(Results),
    Failed(Error),
    Interrupted,
    /// It has not started.
    Waiting,
}

impl RunOutcome {
    pub fn results(&self) -> Option<&Results> {
        match self {
            Self::Done(results) => Some(results),
            _ => None,
        }
    }

    pub fn status(&self) -> &'static str {
        match self {
            Self::Done(_) => "done",
            Self::Failed(_) => "failed",
            Self::Interrupted => "interrupted",
            Self::Waiting => "waiting",
        }
    }
}

/// A tally of how the runs of a study ended.
#[derive(Default)]
pub struct Outcomes {
    pub runs: usize,
    pub done: usize,
    pub failed: usize,
    pub inaccurate: usize,
}

impl Outcomes {
    /// Counts these, and shows the error of each that failed.
    pub fn add(&mut self, plans: &[Plan], outcomes: &[RunOutcome]) {
        self.runs += outcomes.len();
        for (plan, outcome) in plans.iter().zip(outcomes) {
            if let RunOutcome::Done(results) = outcome {
                self.done += 1;
                self.inaccurate += usize::from(!results.accuracy_met);
            } else if let RunOutcome::Failed(error) = outcome {
                self.failed += 1;
                console::say(format_args!(
                    "{} failed: {error}",
                    plan.job.folder.display()
                ));
            }
        }
    }

    /// Warns of inaccurate runs, and fails if a run did.
    pub fn conclude(&self) -> Outcome {
        let Self { runs, failed, .. } = *self;
        if self.inaccurate > 0 {
            console::warn(format_args!(
                "{} of {runs} runs missed their accuracy; the summary.json of each says why",
                self.inaccurate
            ));
        }
        if failed == 0 {
            return Ok(());
        }
        Err(Failure::Stepping(Error::new(
            ErrorKind::Diverged,
            format!("{failed} of {runs} runs failed"),
            "see their errors above; the same command keeps the other runs, and tries these again",
        )))
    }
}

pub struct Pool<'a> {
    options: &'a Options,
    /// The runs at a time, if the user chose.
    jobs: Option<NonZero<usize>>,
    device: Device,
    /// Watched from the first run on. Until then a signal may end the process at once.
    interrupt: OnceLock<Interrupt>,
    /// The scenes' warnings that have been shown.
    warned: BTreeSet<String>,
}

impl<'a> Pool<'a> {
    pub fn open(options: &'a Options, jobs: Option<NonZero<usize>>) -> Result<Self> {
        if options.backend.threads() == Some(0) {
            let help = "give 1 or more, or leave it out to share the cores among the runs";
            return Err(Error::input("--threads is 0", help));
        }
        Ok(Self {
            options,
            jobs,
            device: options.backend.open()?,
            interrupt: OnceLock::new(),
            warned: BTreeSet::new(),
        })
    }

    /// Refuses a job whose scene, device or folder is not fit. It writes nothing.
    pub fn plan(&mut self, job: Job) -> Result<Plan> {
        let file = job.load()?;
        if matches!(self.device, Device::Gpu(_)) && !self.options.backend.is_automatic() {
            file.runs_on_gpu().map_err(|error| file.locate(error))?;
        }
        let warnings = file.warnings().iter();
        (warnings.filter(|&warning| self.warned.insert(warning.clone()))).for_each(console::warn);
        Plan::new(job, &file, self.options.overwrite)
    }

    /// The columns of a scene's series, from a few steps in a temporary folder.
    pub fn columns(&self, file: &SceneFile) -> Result<Vec<String>> {
        let folder = tempfile::tempdir().map_err(|e| unwritable(&std::env::temp_dir(), &e))?;
        let mut world = self.start(file, file.scene(), 1)?;
        Run::new(file, folder.path())?.simulate(&mut *world, |_| ControlFlow::Break(()))?;
        columns_in(folder.path())
    }

    /// Fails if a signal has come.
    pub fn require_uninterrupted(&self) -> Outcome {
        let Some(signal) = self.signal() else {
            return Ok(());
        };
        console::say("interrupted; the same command, without --overwrite, continues from here");
        Err(Failure::Interrupted(signal))
    }

    fn signal(&self) -> Option<u8> {
        self.interrupt.get().and_then(Interrupt::signal)
    }

    /// Makes the runs that are not done, and says how each of `plans` ended.
    pub fn run(&self, plans: &[Plan]) -> Vec<RunOutcome> {
        self.interrupt.get_or_init(Interrupt::watch);
        let left = Vec::from_iter(plans.iter().filter(|plan| plan.stage != Stage::Done));
        let (workers, threads) = self.shares(&left);
        let device = match &self.device {
            Device::Cpu { .. } => "the CPU".to_owned(),
            Device::Gpu(gpu) => gpu.adapter().name().to_owned(),
        };
        let (all, kept) = (plans.len(), plans.len() - left.len());
        console::say(match (kept, left.len()) {
            (0, _) => format!("runs: {all}; {workers} at a time on {device}"),
            (_, 0) => format!("runs: {all}, all done before"),
            _ => format!("runs: {all}, {kept} done before; {workers} at a time on {device}"),
        });
        // The bar shows the simulated seconds of all runs together.
        let total = left.iter().map(|plan| plan.duration).sum();
        let progress = Mutex::new((Progress::new(device, 0.0, total), 0.0));
        let make = |plan: &Plan| {
            let mut reached = 0.0;
            let mut reach = |time: f64| {
                if let Ok((bar, sum)) = progress.lock().as_deref_mut() {
                    *sum += time - std::mem::replace(&mut reached, time);
                    bar.show(*sum);
                }
            };
            let status = self.simulate(plan, threads, &mut reach);
            reach(plan.duration);
            status
        };
        let outcomes = Vec::from_iter(plans.iter().map(|_| OnceLock::new()));
        let next = AtomicUsize::new(0);
        let work = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for index in indices.take_while(|&index| index < all) {
                outcomes[index].get_or_init(|| self.outcome(&plans[index], make));
            }
        };
        thread::scope(|scope| {
            // If a thread cannot start, the others take its runs.
            (1..workers).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, work)));
            work();
        });
        let outcomes = outcomes.into_iter().map(OnceLock::into_inner);
        Vec::from_iter(outcomes.map(|outcome| outcome.unwrap_or(RunOutcome::Waiting)))
    }

    fn outcome(&self, plan: &Plan, make: impl Fn(&Plan) -> Result<Status>) -> RunOutcome {
        let status = match (plan.stage, self.signal()) {
            (Stage::Done, _) => Ok(Status::Done),
            (_, None) => make(plan),
            (Stage::Begun, Some(_)) => return RunOutcome::Interrupted,
            (Stage::New, Some(_)) => return RunOutcome::Waiting,
        };
        if status == Ok(Status::Interrupted) {
            return RunOutcome::Interrupted;
        }
        let results = status.and_then(|_| Results::read(&plan.job.folder));
        results.map_or_else(RunOutcome::Failed, RunOutcome::Done)
    }

    /// The runs at a time, and the threads of each. One run fills a GPU.
    fn shares(&self, left: &[&Plan]) -> (usize, usize) {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let threads = self.options.backend.threads();
        let spheres = left.iter().map(|plan| plan.spheres).max().unwrap_or(0);
        let fits = |runs: &usize| self.device.require_memory(runs * spheres).is_ok();
        let usual = match self.device {
            Device::Cpu { .. } => (1..=cores / threads.unwrap_or(1)).rfind(fits),
            Device::Gpu(_) => None,
        };
        let workers = self.jobs.map(NonZero::get).or(usual).unwrap_or(1);
        let workers = workers.min(left.len()).max(1);
        (workers, threads.unwrap_or((cores / workers).max(1)))
    }

    fn simulate(&self, plan: &Plan, threads: usize, reach: &mut impl FnMut(f64)) -> Result<Status> {
        let (mut file, folder) = (plan.load()?, &plan.job.folder);
        let resumed = (plan.stage == Stage::Begun).then(|| resumed(&mut file, folder));
        let resumed = resumed.transpose().unwrap_or_else(|error| {
            let (folder, reason) = (folder.display(), error.message());
            console::warn(format_args!("{folder} starts again: {reason}"));
            None
        });
        let scene = resumed.as_ref().map_or(file.scene(), |(scene, _)| scene);
        let mut world = self.start(&file, scene, threads)?;
        file.release_grains();
        let run = match resumed {
            Some((_, checkpoint)) => Run::resuming(&file, folder, &checkpoint)?,
            None => Run::overwriting(&file, folder)?,
        };
        let ending = run.simulate(&mut *world, |so_far| {
            reach(so_far.time());
            (self.signal()).map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
        });
        drop(world);
        Ok(ending?.finish()?.status())
    }

    fn start(&self, file: &SceneFile, scene: &Scene, threads: usize) -> Result<Box<dyn Profiled>> {
        let cpu = || Device::Cpu {
            threads: Some(threads),
        };
        let first = match &self.device {
            Device::Cpu { .. } => Ok(cpu()),
            Device::Gpu(gpu) => file.runs_on_gpu().map(|()| Device::Gpu(gpu.clone())),
        };
        let second = self.options.backend.is_automatic().then(cpu);
        let started = start_on_first(first, second, scene).map_err(|error| file.locate(error))?;
        started.notice.iter().for_each(console::say);
        Ok(started.world)
    }
}

/// The scene that continues the run in `folder`, and its checkpoint, if the run can be continued.
fn resumed(file: &mut SceneFile, folder: &Path) -> Result<(Scene, Checkpoint)> {
    let checkpoint = read_checkpoint(folder.join(CHECKPOINT))?;
    let scene = file.resumed_scene(&checkpoint)?;
    Run::resuming(file, folder, &checkpoint)?;
    Ok((scene, checkpoint))
}
