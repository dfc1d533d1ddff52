//! Step control: how long a step is, when a solve stops, and what follows it.
//! Twin of `shaders/control.wgsl`.

use glam::DVec3;
use granum_base::POSITION_RANGE;
use granum_engine::params::*;
use granum_engine::{SolverParams, StepHistory};
use granum_model::{RestitutionLaw, Scheme, Stabilisation};

use crate::guard::Findings;
use crate::integrate::Totals;
use crate::scheme::Pass;

/// What the stages need to know of the solve in hand.
#[derive(Clone, Copy, Default)]
pub struct Attempt {
    pub pass: Pass,
    /// Whether this only moves things apart: no inertia, gravity or friction.
    pub separating: bool,
    pub step: f64,
    /// The time for which things move at the solved velocities: the step, or none.
    pub travel: f64,
    /// The time over which gravity and the impulses act.
    pub span: f64,
    /// The time by which the solved velocities trail the end of the step.
    pub lag: f64,
    /// The time that envelopes must cover.
    pub horizon: f64,
    /// See `FAST_GRAIN_SPEED`.
    pub runner_speed: f64,
    /// Whether the envelopes must also cover the velocities of the last solve.
    pub widening: bool,
    pub gravity: DVec3,
    /// Scales the stored impulses into a warm start.
    pub carry: f64,
    pub gaps: Gaps,
    /// A motor's speed for a unit of distance behind its position.
    pub follow_rate: f64,
    /// The scale against which speeds count as small.
    pub speed_scale: f64,
    /// The same for accelerations: gravity, if there is much.
    pub acceleration_scale: f64,
    /// That of a loaded contact in the last steps, and at least a mean grain's weight.
    pub usual_force: f64,
    /// These two make `bounce_speed2`.
    pub bounce_acceleration: f64,
    pub least_bounce: f64,
}

/// How a gap or an overlap becomes the closing speed that a contact allows.
#[derive(Clone, Copy, Default)]
pub struct Gaps {
    /// A gap of more radii than this is open.
    pub closed: f64,
    /// What an open gap allows beyond closing within the step.
    pub clearance: f64,
    /// The overlap that is left alone, in radii.
    pub slop: f64,
    /// The parting speed for a unit of overlap.
    pub recovery_rate: f64,
    /// Overlap beyond this many radii does not raise the parting speed.
    pub recovery_depth: f64,
    /// Nor does it exceed this.
    pub recovery_speed: f64,
    /// Overlap within this many radii parts two grains only as they pass: see `RECOVERY_SLOPE`.
    pub tolerated: f64,
}

impl Attempt {
    /// The closing speed that a gap allows; negative to undo an overlap.
    pub fn allowed_closing(&self, gap: f64, radius: f64) -> f64 {
        let gaps = self.gaps;
        if gap > gaps.closed * radius {
            return gap / self.step + gaps.clearance;
        }
        let depth = (gap + radius * gaps.slop).clamp(-radius * gaps.recovery_depth, 0.0);
        (depth * gaps.recovery_rate).max(-gaps.recovery_speed)
    }

    /// The square of the least speed at which a contact with this smaller radius bounces.
    pub fn bounce_speed2(&self, radius: f64) -> f64 {
        (self.bounce_acceleration * radius).max(self.least_bounce * self.least_bounce)
    }

    /// The share of its restitution at which a contact parts in the solve before it would strike.
    /// None where impacts land first.
    pub fn early_rebound(&self, params: &SolverParams) -> Option<f64> {
        match (self.pass, params.restitution_law) {
            (Pass::Main, RestitutionLaw::Newton) => Some(1.0),
            (Pass::Compression, _) => Some(0.0),
            _ => None,
        }
    }
}

/// What follows a solve.
#[derive(PartialEq)]
pub enum Verdict {
    Commit,
    /// Search and solve again, with half the step, with wider envelopes, or with a wedge.
    Redo,
}

/// When the sweeps of one attempt pause for the guard.
pub struct StoppingRule {
    floor: u32,
    cap: u32,
    /// The largest change of a contact's speed in a sweep.
    threshold: f64,
}

impl StoppingRule {
    pub fn floor(&self) -> u32 {
        self.floor
    }

    pub fn pauses(&self, sweeps: u32, change: f64) -> bool {
        self.exhausted(sweeps) || (sweeps >= self.floor && change <= self.threshold)
    }

    pub fn exhausted(&self, sweeps: u32) -> bool {
        sweeps >= self.cap
    }

    pub fn tighten(&mut self, sweeps: u32) {
        self.floor = sweeps + EXTRA_SWEEPS;
        self.threshold *= TIGHTENING;
    }
}

pub struct Control {
    params: SolverParams,
    /// The passes left for moving overlapping input apart.
    pub separation_passes: u32,
    pub pass: Pass,
    /// Whether the pair lists are unusable whatever the motion.
    pub stale: bool,
    /// The length of the step in hand.
    pub ticks: u32,
    halvings: u32,
    researches: u32,
    nip_redos: u32,
    /// The step before it was fitted to a landing time, from which the next may grow.
    wanted: f64,
    previous_step: f64,
    /// The span of the stored impulses; 0 if they are no use as a warm start.
    impulse_span: f64,
    /// The layers of grains through which load passes; a solve needs of the order of as many sweeps.
    load_depth: f64,
    /// The root mean square slip speed of the last step's contacts, weighted by load.
    flow_speed: f64,
    totals: Totals,
    /// Whether the last step was committed too deep, as when walls pinch a grain. Neither more
    /// sweeps nor shorter steps help then.
    pub jammed: bool,
    /// Whether the last solve had a wedge or a nip.
    nipped: bool,
    /// Whether a wedge passed the limit of overlap in it, and so becomes a nip.
    pub wedge_breaks: bool,
    /// See `Attempt::usual_force`; 0 before the first step.
    usual_force: f64,
    /// The deepest overlap that the last solve left, in radii.
    overlap: f64,
    /// The speed of the fastest wall.
    pub wall_speed: f64,
    /// The steps that the surroundings need in a unit of time.
    pub step_rate: f64,
}

impl Control {
    pub fn new(params: SolverParams, overlapping: bool) -> Self {
        Self {
            params,
            separation_passes: if overlapping { SEPARATION_PASSES } else { 0 },
            pass: Pass::Main,
            stale: true,
            ticks: 0,
            halvings: 0,
            researches: 0,
            nip_redos: 0,
            wanted: params.rest_step,
            previous_step: 0.0,
            impulse_span: 0.0,
            load_depth: 0.0,
            flow_speed: 0.0,
            totals: Totals::default(),
            jammed: false,
            nipped: false,
            wedge_breaks: false,
            usual_force: 0.0,
            overlap: 0.0,
            wall_speed: 0.0,
            step_rate: 0.0,
        }
    }

    /// Takes in grains of which the fastest has this `pace_speed`.
    pub fn admit(&mut self, pace_speed: f64) {
        self.totals.pace_speed = self.totals.pace_speed.max(pace_speed);
    }

    fn top_speed(&self) -> f64 {
        self.totals.pace_speed.max(self.wall_speed)
    }

    /// Whether the solve in hand may be redone.
    fn is_main(&self) -> bool {
        self.pass == Pass::Main
    }

    /// The step that gravity, the surroundings and the fastest grain allow.
    fn pace(&self) -> f64 {
        let rate = self
            .step_rate
            .max(self.top_speed() / (MAX_TRAVEL * self.params.radius));
        self.params.rest_step.min(1.0 / rate)
    }

    pub fn step(&self) -> f64 {
        f64::from(self.ticks) * self.params.tick
    }

    /// Chooses the next step, `remaining` ticks before a time to land on.
    pub fn begin_step(&mut self, remaining: u64) {
        if self.separation_passes > 0 {
            self.ticks = TICKS_PER_STEP;
            return;
        }
        let (params, pace) = (&self.params, self.pace());
        let flowing = (FLOW_TRAVEL * params.radius / self.flow_speed).max(FLOW_FLOOR * pace);
        self.wanted = flowing
            .min(params.step_share * pace)
            .min(1.0 / self.totals.turn_rate)
            .min(STEP_GROWTH * self.wanted);
        let (ticks, even_steps) = if params.fixed_step {
            (TICKS_PER_STEP, 2)
        } else {
            let ticks = (self.wanted / params.tick).round() as u32;
            (ticks.clamp(1, TICKS_PER_STEP), EVEN_STEPS)
        };
        let steps = remaining.div_ceil(ticks.into());
        let landing = steps <= even_steps.into();
        self.ticks = if landing {
            remaining.div_ceil(steps) as u32
        } else {
            ticks
        };
    }

    /// Whether the envelopes are too tight for the step in hand, or wastefully wide.
    pub fn needs_search(&self) -> bool {
        let (step, params) = (self.step(), &self.params);
        let at_rest = SKIN_MARGIN * params.radius + params.gravity.length() * step * step;
        let needed = at_rest * self.totals.grains as f64 + step * self.totals.speed;
        self.stale || step > self.totals.covered_step || self.totals.envelope > SKIN_EXCESS * needed
    }

    pub fn begin_pass(&mut self, pass: Pass) {
        (self.pass, self.halvings, self.researches, self.nip_redos) = (pass, 0, 0, 0);
    }

    pub fn begin_attempt(&mut self) -> Attempt {
        let (params, step, pass) = (&self.params, self.step(), self.pass);
        let (span, lag) = match params.scheme {
            _ if pass.is_extra() => (0.0, 0.0),
            Scheme::Euler => (step, 0.0),
            _ => ((step + self.previous_step) / 2.0, step / 2.0),
        };
        let carry = if self.impulse_span > 0.0 {
            span / self.impulse_span
        } else {
            0.0
        };
        let follow_rate = RECOVERY / step.max(FLOW_FLOOR * self.pace());
        let attempt = Attempt {
            pass,
            separating: pass.separates(),
            step,
            travel: if pass.is_instant() { 0.0 } else { step },
            span,
            lag,
            // A pair that landed in the last step must stay listed for this one.
            horizon: step.max(self.previous_step),
            runner_speed: match self.totals.speed > 0.0 && self.wall_speed == 0.0 {
                true => FAST_GRAIN_SPEED * self.totals.speed / self.totals.grains as f64,
                false => POSITION_RANGE,
            },
            widening: self.researches > 0,
            gravity: f64::from(!pass.separates()) * params.gravity,
            carry,
            gaps: self.gaps(follow_rate),
            follow_rate,
            speed_scale: self.speed_scale(),
            acceleration_scale: self.acceleration_scale(),
            usual_force: self.usual_force.max(self.acceleration_scale()),
            bounce_acceleration: BOUNCE_SPEED * BOUNCE_SPEED * params.gravity.length(),
            least_bounce: LEAST_BOUNCE * self.top_speed(),
        };
        if !pass.is_extra() {
            self.impulse_span = span;
        }
        attempt
    }

    fn gaps(&self, usual_rate: f64) -> Gaps {
        let (params, step) = (&self.params, self.step());
        let plain = Gaps {
            recovery_rate: 1.0 / step,
            recovery_depth: POSITION_RANGE,
            recovery_speed: POSITION_RANGE,
            ..Gaps::default()
        };
        let (slop, recovery_depth) = (params.slop, SEPARATION_DEPTH);
        match (self.pass, params.stabilisation) {
            (Pass::Separation, _) => Gaps {
                slop,
                recovery_depth,
                ..plain
            },
            (Pass::Projection, _) => Gaps {
                recovery_depth,
                ..plain
            },
            (Pass::Main, Stabilisation::Scaling(kappa)) => Gaps {
                recovery_rate: kappa / step,
                ..plain
            },
            (Pass::Main, Stabilisation::Clamping(recovery_speed)) => Gaps {
                recovery_speed,
                ..plain
            },
            (Pass::Main, Stabilisation::Post) => Gaps::default(),
            (Pass::Main, _) => Gaps {
                slop: params.rest_overlap,
                tolerated: params.overlap_limit,
                recovery_rate: usual_rate,
                recovery_depth: params.overlap_limit,
                ..plain
            },
            _ => Gaps {
                closed: slop,
                clearance: CLEARANCE * self.top_speed(),
                ..Gaps::default()
            },
        }
    }

    /// The automatic rule takes a solve as settled at this change of speed.
    fn settled_change(&self) -> f64 {
        let tightness = if self.pass.is_extra() {
            EXTRA_TIGHTNESS
        } else {
            1.0
        };
        self.params.settled_change * self.speed_scale() / tightness
    }

    fn speed_scale(&self) -> f64 {
        self.params
            .rest_speed
            .max(TOP_SPEED_SHARE * self.top_speed())
    }

    /// Also the weight of a mean grain, whose mass is near 1.
    fn acceleration_scale(&self) -> f64 {
        self.speed_scale().powi(2) / self.params.radius
    }

    /// Whether the solve in hand may be redone with a wedge.
    pub fn may_nip(&self) -> bool {
        self.is_main() && self.nip_redos < MAX_NIP_REDOS
    }

    /// Whether the warm start of the attempt in hand is to be weighed. In a jam or a nip that would
    /// double the impulses in every step.
    pub fn rescales(&self) -> bool {
        self.params.rescales
            && self.is_main()
            && !self.nipped
            && self.overlap <= self.params.overlap_limit
            && self.flow_speed < RESCALE_SPEED * self.speed_scale()
    }

    /// `depth` is that of the warm start, and `free_speed` the scale of the natural residual.
    pub fn stopping_rule(&mut self, depth: f64, free_speed: f64) -> StoppingRule {
        let params = &self.params;
        if self.pass == Pass::Separation {
            return StoppingRule {
                floor: SEPARATION_SWEEPS,
                cap: SEPARATION_SWEEPS,
                threshold: 0.0,
            };
        }
        let floor = if self.halvings + self.researches > 0 || self.pass.is_extra() {
            EXTRA_SWEEPS
        } else {
            self.load_depth = depth.max(DEPTH_DECAY * self.load_depth);
            params
                .min_sweeps
                .max((params.sweeps_per_depth * self.load_depth).ceil() as u32)
        };
        let threshold = match params.tolerance > 0.0 {
            true => params.tolerance * free_speed,
            false => self.settled_change(),
        };
        StoppingRule {
            floor,
            cap: params.max_sweeps,
            threshold,
        }
    }

    /// Whether a solve with this last `change` and natural `residual` is accurate enough.
    pub fn converged(&self, change: f64, residual: f64) -> bool {
        match self.params.tolerance > 0.0 {
            true => residual <= self.params.tolerance,
            false => change <= self.settled_change(),
        }
    }

    /// Whether the step in hand may be redone at half its length.
    pub fn may_halve(&self) -> bool {
        let is_short = self.step() < SHORTEST_STEP * self.params.step_share * self.pace();
        self.is_main() && !(self.params.fixed_step || self.jammed || is_short || self.ticks == 1)
    }

    pub fn judge(&mut self, findings: &Findings, converged: bool) -> Verdict {
        (self.overlap, self.nipped) = (findings.overlap, findings.nipped || findings.found_wedge);
        self.wedge_breaks = findings.wedge_too_deep;
        if findings.found_wedge {
            self.nip_redos += 1;
            return Verdict::Redo;
        }
        let may_halve = self.may_halve();
        // A wall that wider envelopes did not catch bends too much for the step.
        let bends = findings.missed_wall && self.researches > 0;
        // A shorter step breaks a cycle of friction, and lets gaps take up more of a heavy impact.
        let stalls = !converged && self.step() > self.params.shortest_retry * self.pace();
        // In shorter steps a wedge shares its overlap among its contacts, and mostly comes free.
        let wedges = findings.wedge_too_deep && self.step() > WEDGE_STEP * self.pace();
        if (findings.too_deep
            || findings.overshot
            || findings.unsolved
            || bends
            || stalls
            || wedges)
            && may_halve
        {
            self.halvings += 1;
            self.ticks /= 2;
            self.wanted = self.step();
            Verdict::Redo
        } else if findings.missed_pair
            && !self.pass.is_extra()
            && self.researches < if self.jammed { 1 } else { MAX_RESEARCHES }
        {
            self.researches += 1;
            Verdict::Redo
        } else {
            Verdict::Commit
        }
    }

    fn follow_usual_force(&mut self, findings: &Findings, grains: usize) {
        let mean = findings.load / f64::from(findings.loaded.max(1)) / self.impulse_span;
        let (last, weight) = (self.usual_force, self.acceleration_scale());
        let mut most = USUAL_FORCE_RATE * last;
        if findings.nipped {
            // The limits that follow this force now raise it too, so it stops at what weight explains.
            most = most.min(last.max(weight * (grains as f64).cbrt()));
        }
        let followed = mean.clamp(last / USUAL_FORCE_RATE, most);
        self.usual_force = (if last > 0.0 { followed } else { mean }).max(weight);
    }

    pub fn end_pass(&mut self, findings: &Findings, totals: Totals) {
        match self.pass {
            Pass::Separation => {
                let apart = findings.overlap <= self.params.overlap_limit / 2.0;
                self.separation_passes = if apart { 0 } else { self.separation_passes - 1 };
                (self.impulse_span, self.stale) = (0.0, true);
            }
            Pass::Projection => self.stale = true,
            Pass::Main => {
                self.previous_step = self.step();
                self.flow_speed =
                    (findings.load_slip / findings.load.max(f64::MIN_POSITIVE)).sqrt();
                self.follow_usual_force(findings, totals.grains);
                self.totals = totals;
                self.jammed =
                    (findings.too_deep || findings.missed_wall) && !self.params.fixed_step;
            }
            _ => self.totals = totals,
        }
    }
}

granum_base::stored! {
    Totals { grains, kinetic_energy, speed, top_speed, pace_speed, turn_rate, envelope, covered_step }
}
granum_base::carried!(Control {
    values: stale, wanted, previous_step, impulse_span, load_depth, flow_speed, totals, jammed, nipped,
        usual_force, overlap;
    rebuilt: params, separation_passes, pass, ticks, halvings, researches, nip_redos, wedge_breaks, wall_speed, step_rate;
});

// For checkpoints.
impl Control {
    pub fn pacing(&self) -> StepHistory {
        StepHistory {
            wanted: self.wanted,
            previous_step: self.previous_step,
            impulse_span: self.impulse_span,
            load_depth: self.load_depth,
            flow_speed: self.flow_speed,
            pace_speed: self.totals.pace_speed,
            turn_rate: self.totals.turn_rate,
            jammed: self.jammed,
        }
    }

    /// Before the first step there is nothing to recall.
    pub fn recall(&mut self, pacing: &StepHistory) {
        if pacing.previous_step > 0.0 {
            (self.wanted, self.previous_step) = (pacing.wanted, pacing.previous_step);
            (self.impulse_span, self.load_depth) = (pacing.impulse_span, pacing.load_depth);
            (self.flow_speed, self.jammed) = (pacing.flow_speed, pacing.jammed);
            self.totals.turn_rate = pacing.turn_rate;
            self.admit(pacing.pace_speed);
        }
    }

    /// Whether envelopes that follow from it are in range.
    pub fn is_sound(&self) -> bool {
        (0.0..=1.001 * self.params.longest_step()).contains(&self.previous_step)
    }
}
