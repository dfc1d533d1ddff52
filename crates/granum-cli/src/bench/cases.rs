//! The benchmark scenes of grains, and how a run of each is scored.

use std::time::Instant;

use granum_engine::World;
use granum_model::{Report, Result, Scene};
use granum_run::silo::{DEEP, SHALLOW};
use granum_run::{column, drum, flow, hulls, settle};
use serde_json::{Value, json};

use super::machines::example;
use crate::console::percent;
use crate::ranks;

const SETTLE_GRAINS: usize = 10_000;
/// The wall force of `settle` is averaged over this final stretch, in s.
const FORCE_WINDOW: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Case {
    Settle,
    Hulls,
    Drum,
    Silo,
    DeepSilo,
    Column,
    Wheel,
}

/// A run's steps, and what they reached.
pub(super) struct Trial {
    /// Wall time of the steps alone, in s.
    pub seconds: f64,
    /// The integral of the number of grains over the simulated time, in s, if the case follows it.
    pub grain_seconds: Option<f64>,
    pub report: Report,
    pub verdict: CaseFigures,
}

/// The figures that only one case has.
pub(super) struct CaseFigures {
    /// An object.
    pub json: Value,
    pub rows: Vec<(&'static str, String)>,
}

impl Case {
    pub fn name(self) -> &'static str {
        match self {
            Self::Settle => "settle",
            Self::Hulls => "hulls",
            Self::Drum => "drum",
            Self::Silo => "silo",
            Self::DeepSilo => "deep-silo",
            Self::Column => "column",
            Self::Wheel => "wheel",
        }
    }

    /// The scene with about this many grains, or else the usual number.
    pub fn plan(self, grains: Option<usize>, steps: Option<u64>) -> Result<Plan> {
        let lattice = match self {
            Self::Settle | Self::Hulls => settle::lattice(grains.unwrap_or(SETTLE_GRAINS)),
            Self::Drum => grains.map_or(drum::STANDARD, drum::lattice),
            Self::Silo => grains.map_or(SHALLOW.standard, |count| SHALLOW.lattice(count)),
            Self::DeepSilo => grains.map_or(DEEP.standard, |count| DEEP.lattice(count)),
            Self::Column => grains.map_or(column::STANDARD, column::lattice),
            Self::Wheel => [0; 3],
        };
        let [nx, ny, nz] = lattice;
        let scene = match self {
            Self::Settle => settle::scene(nx, ny, nz, 1),
            Self::Hulls => hulls::scene(nx, ny, nz, 1),
            Self::Drum => drum::scene(nx, ny, nz, 1),
            Self::Silo => SHALLOW.scene(nx, ny, nz, 1),
            Self::DeepSilo => DEEP.scene(nx, ny, nz, 1),
            Self::Column => column::scene(nx, ny, nz, 1),
            Self::Wheel => wheel(grains),
        };
        Ok(Plan {
            case: self,
            lattice: (self != Self::Wheel).then_some(lattice),
            scene: match ranks::current() {
                ranks if ranks.are_several() => scene?.share_of(ranks),
                _ => scene?,
            },
            steps,
        })
    }
}

/// The example of that name, with its bed cut into about this many grains.
fn wheel(grains: Option<usize>) -> Result<Scene> {
    let usual = example("wheel", &[])?.scene().clone();
    let Some(grains) = grains else {
        return Ok(usual);
    };
    let scale = (usual.grains().len() as f64 / grains as f64).cbrt();
    let sizes = [("min", 0.012), ("max", 0.016)]
        .map(|(end, diameter)| format!("grains.bed.diameter.{end}={}", scale * diameter));
    let resized = example("wheel", &sizes.each_ref().map(String::as_str))?;
    Ok(resized.scene().clone())
}

/// What to run.
pub(super) struct Plan {
    pub case: Case,
    /// For a case that starts from one.
    pub lattice: Option<[usize; 3]>,
    pub scene: Scene,
    /// In place of the whole scene.
    pub steps: Option<u64>,
}

impl Plan {
    pub fn run(&self, world: &mut dyn World) -> Result<Trial> {
        match (self.case, self.steps) {
            (Case::Drum, None) => return drum::run(world, &self.scene).map(judge_flow),
            (Case::Silo, None) => return SHALLOW.run(world, &self.scene).map(judge_flow),
            (Case::DeepSilo, None) => return DEEP.run(world, &self.scene).map(judge_flow),
            (Case::Column, None) => return column::run(world, &self.scene).map(judge_flow),
            _ => {}
        }
        let (start, end) = (Instant::now(), settle::DURATION);
        let (mut report, mut ending) = (Report::default(), Report::default());
        match self.steps {
            Some(steps) => {
                for _ in 0..steps {
                    ending = world.step()?;
                    report.merge(&ending);
                }
            }
            None => {
                for pause in [end - FORCE_WINDOW, end] {
                    ending = world.advance_toward(end, pause)?;
                    report.merge(&ending);
                }
            }
        }
        let seconds = start.elapsed().as_secs_f64();
        let verdict = match (self.case, self.lattice) {
            (Case::Settle | Case::Hulls, Some(lattice)) => {
                self.judge_bed(world, lattice, &ending)?
            }
            _ => flow_verdict(None, &[]),
        };
        Ok(Trial {
            seconds,
            grain_seconds: None,
            report,
            verdict,
        })
    }

    /// `ending` is the report of the final stretch, or of the last step.
    fn judge_bed(
        &self,
        world: &mut dyn World,
        [nx, ny, _]: [usize; 3],
        ending: &Report,
    ) -> Result<CaseFigures> {
        let scene = &self.scene;
        let grains = flow::all_grains(world, scene)?;
        let score = match self.case {
            Case::Hulls => hulls::score(&grains, scene, nx, ny)?,
            _ => settle::score(&grains, nx, ny),
        };
        let masses = scene.grains().iter().map(|grain| scene.mass(grain));
        let mass = scene.ranks().sum(masses.sum());
        let load = scene.wall_id("bin").map(|bin| ending.wall_load(bin));
        let support = load.unwrap_or_default().force.z / (mass * scene.gravity().z);
        let quality = format!(
            "{}: final overlap {} of the mean radius, rms speed {:.1e} m/s, {} escaped",
            score.quality.name(),
            percent(score.max_overlap),
            score.rms_speed,
            score.escaped
        );
        Ok(CaseFigures {
            json: json!({
                "quality": score.quality.name(),
                "max_overlap": score.max_overlap,
                "rms_speed": score.rms_speed,
                "escaped": score.escaped,
                "bed_height": score.bed_height,
                "support_over_weight": support,
            }),
            rows: vec![
                ("quality", quality),
                ("bed height", format!("{:.4} m", score.bed_height)),
                ("wall force / weight", format!("{support:.4}")),
            ],
        })
    }
}

fn judge_flow(score: flow::Score) -> Trial {
    Trial {
        verdict: flow_verdict(score.is_met(), &score.measures),
        seconds: score.seconds,
        grain_seconds: Some(score.grain_seconds),
        report: score.report,
    }
}

fn flow_verdict(is_met: Option<bool>, measures: &[flow::Measure]) -> CaseFigures {
    let (quality, why) = match is_met {
        Some(true) => ("met", ""),
        Some(false) => (
            "missed",
            ": a measure is out of its range, or a flow overlapped by more than 1%",
        ),
        None => (
            "unrated",
            ": there is no reference for this case, size or length",
        ),
    };
    let mut json = json!({ "quality": quality });
    let mut rows = vec![("quality", format!("{quality}{why}"))];
    for measure in measures {
        let mut text = format!("{:.3} {}", measure.value, measure.unit);
        if let Some([aim, most]) = measure.target {
            text += &format!(" (reference {aim} ± {most:.2})");
        }
        json[measure.name] = measure.value.into();
        rows.push((measure.name, text));
    }
    CaseFigures { json, rows }
}
