//! Chooses the length of each step, and redoes a pass until it is accepted.
//! Twin of `shaders/control/`.

use granum_base::{POSITION_RANGE, Result};
use granum_engine::params::{
    BOUNCE_SPEED, CLEARANCE, DEPTH_DECAY, EVEN_STEPS, EXTRA_SWEEPS, EXTRA_TIGHTNESS, FLOW_FLOOR,
    FLOW_TRAVEL, LEAD_STEPS, LEAST_BOUNCE, MAX_NIP_REDOS, MAX_RESEARCHES, MAX_TRAVEL, RECOVERY,
    RESCALE_SPEED, SEPARATION_DEPTH, SEPARATION_PASSES, SEPARATION_SWEEPS, SHORTEST_STEP,
    SKIN_EXCESS, SKIN_MARGIN, STEP_GROWTH, TICKS_PER_STEP, TOP_SPEED_SHARE, USUAL_FORCE_RATE,
    WEDGE_STEP,
};
use granum_engine::{SolverParams, StepHistory, StepRecord};
use granum_model::{Scheme, Stabilisation};

use super::attempt::{Attempt, GapRule, Pass};
use super::reports::{GuardFindings, MotionTotals};
use super::stopping::StoppingRule;

/// What the choice of the step and of the number of sweeps depends on.
pub struct StepControl {
    params: SolverParams,
    /// The passes left for moving overlapping input apart.
    pub separation_passes: u32,
    pass: Pass,
    /// Whether the pair lists are unusable whatever the motion.
    pub stale: bool,
    /// The length of the current step.
    ticks: u32,
    /// The redos of the current pass: at half the step, with wider envelopes, and with a wedge.
    halvings: u32,
    widenings: u32,
    nip_redos: u32,
    /// The step before it was fitted to a landing time, from which the next may grow.
    wanted: f64,
    previous_step: f64,
    /// The span of the stored impulses; 0 if they are no use as a warm start.
    impulse_span: f64,
    /// The layers of grains through which the load passes. A solve needs about as many sweeps.
    load_depth: f64,
    /// The root mean square slip speed of the last step's contacts, weighted by load.
    flow_speed: f64,
    totals: MotionTotals,
    /// Whether the last step was committed too deep, as when walls pinch a grain. Neither more
    /// sweeps nor shorter steps help then.
    pub jammed: bool,
    /// Whether the last solve had a wedge or a nip.
    nipped: bool,
    /// See `Attempt::usual_force`; 0 before the first step.
    usual_force: f64,
    /// The deepest overlap that the last solve left, in radii.
    overlap: f64,
    /// The speed of the fastest wall.
    wall_speed: f64,
    /// The steps per unit of time that the boundary conditions need.
    step_rate: f64,
}

impl StepControl {
    pub fn new(params: SolverParams, overlapping: bool) -> Self {
        Self {
            params,
            separation_passes: if overlapping { SEPARATION_PASSES } else { 0 },
            pass: Pass::Main,
            stale: true,
            ticks: 0,
            halvings: 0,
            widenings: 0,
            nip_redos: 0,
            wanted: params.rest_step,
            previous_step: 0.0,
            impulse_span: 0.0,
            load_depth: 0.0,
            flow_speed: 0.0,
            totals: MotionTotals::default(),
            jammed: false,
            nipped: false,
            usual_force: 0.0,
            overlap: 0.0,
            wall_speed: 0.0,
            step_rate: 0.0,
        }
    }

    /// Takes the speed of the fastest wall, and the steps per unit of time that the walls need.
    pub fn follow_walls(&mut self, speed: f64, step_rate: f64) {
        (self.wall_speed, self.step_rate) = (speed, step_rate);
    }

    /// Takes in grains of which the fastest has this `pace_speed`.
    pub fn admit(&mut self, pace_speed: f64) {
        self.totals.pace_speed = self.totals.pace_speed.max(pace_speed);
    }

    fn top_speed(&self) -> f64 {
        self.totals.pace_speed.max(self.wall_speed)
    }

    /// Only the main pass is redone at half the step or with a wedge.
    fn is_main(&self) -> bool {
        self.pass == Pass::Main
    }

    /// The step that gravity, the walls and the fastest grain allow.
    fn pace(&self) -> f64 {
        let travel_rate = self.top_speed() / (MAX_TRAVEL * self.params.radius);
        let rate = self.step_rate.max(travel_rate);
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

    /// Whether an envelope of this `attempt` may reach out of its skin, or the skins are wastefully
    /// wide.
    pub fn needs_search(&self, attempt: &Attempt) -> bool {
        let (step, params) = (self.step(), &self.params);
        let margin = (params.envelope_margin + SKIN_MARGIN) * params.radius;
        let at_rest = margin + params.gravity.length() * step * step;
        let needed =
            at_rest * self.totals.grains as f64 + (1.0 + LEAD_STEPS) * step * self.totals.speed;
        self.stale
            || attempt.widening
            || attempt.horizon > self.totals.covered_step
            || self.totals.skin > SKIN_EXCESS * needed
    }

    pub fn note_search(&mut self, record: &mut StepRecord) {
        // The new skins hold the envelopes of any shorter step too.
        (self.stale, self.totals.covered_step, self.totals.skin) = (false, f64::MAX, 0.0);
        record.searches += 1;
    }

    /// Makes attempts at `pass` until one is accepted, and returns that with its findings.
    /// `solve` must say in the record whether it converged.
    pub fn until_accepted(
        &mut self,
        pass: Pass,
        record: &mut StepRecord,
        mut solve: impl FnMut(&mut Self, &Attempt, &mut StepRecord) -> Result<GuardFindings>,
    ) -> Result<(Attempt, GuardFindings)> {
        (self.pass, self.halvings, self.widenings, self.nip_redos) = (pass, 0, 0, 0);
        loop {
            let attempt = self.begin_attempt();
            let findings = solve(self, &attempt, record)?;
            if self.accepts(&findings, record.converged) {
                return Ok((attempt, findings));
            }
            record.redos += 1;
        }
    }

    fn begin_attempt(&mut self) -> Attempt {
        let (params, step, pass) = (&self.params, self.step(), self.pass);
        let (span, lag) = match params.scheme {
            _ if pass.is_extra() => (0.0, 0.0),
            Scheme::Euler => (step, 0.0),
            _ => ((step + self.previous_step) / 2.0, step / 2.0),
        };
        let before = self.impulse_span;
        let carry = if before > 0.0 { span / before } else { 0.0 };
        if !pass.is_extra() {
            self.impulse_span = span;
        }
        let follow_rate = RECOVERY / step.max(FLOW_FLOOR * self.pace());
        Attempt {
            pass,
            is_redo: self.halvings + self.widenings + self.nip_redos > 0,
            separating: pass.separates(),
            step,
            ticks: self.ticks,
            travel: if pass.is_instant() { 0.0 } else { step },
            span,
            lag,
            // A pair that landed in the last step must stay active for this one.
            horizon: step.max(self.previous_step),
            widening: self.widenings > 0,
            gravity: f64::from(!pass.separates()) * params.gravity,
            carry,
            line_search: self.has_line_search(),
            is_rescaled: false,
            gaps: self.gaps(follow_rate),
            gives_relief: params.gives_relief && self.is_main(),
            follow_rate,
            speed_scale: self.speed_scale(),
            acceleration_scale: self.acceleration_scale(),
            usual_force: self.usual_force.max(self.acceleration_scale()),
            bounce_acceleration: BOUNCE_SPEED * BOUNCE_SPEED * params.gravity.length(),
            least_bounce: LEAST_BOUNCE * self.top_speed(),
        }
    }

    fn gaps(&self, usual_rate: f64) -> GapRule {
        let (params, step) = (&self.params, self.step());
        let plain = GapRule {
            recovery_rate: 1.0 / step,
            recovery_depth: POSITION_RANGE,
            recovery_speed: POSITION_RANGE,
            ..GapRule::default()
        };
        let (slop, recovery_depth) = (params.slop, SEPARATION_DEPTH);
        match (self.pass, params.stabilisation) {
            (Pass::Separation, _) => GapRule {
                slop,
                recovery_depth,
                ..plain
            },
            (Pass::Projection, _) => GapRule {
                recovery_depth,
                ..plain
            },
            (Pass::Main, Stabilisation::Scaling(kappa)) => GapRule {
                recovery_rate: kappa / step,
                ..plain
            },
            (Pass::Main, Stabilisation::Clamping(recovery_speed)) => GapRule {
                recovery_speed,
                ..plain
            },
            (Pass::Main, Stabilisation::Post) => GapRule::default(),
            (Pass::Main, _) => GapRule {
                slop: params.rest_overlap,
                tolerated: params.overlap_limit,
                recovery_rate: usual_rate,
                recovery_depth: params.overlap_limit,
                ..plain
            },
            _ => GapRule {
                closed: slop,
                clearance: CLEARANCE * self.top_speed(),
                ..GapRule::default()
            },
        }
    }

    /// The automatic rule takes a solve as settled at this change of speed.
    fn settled_change(&self) -> f64 {
        let is_extra = self.pass.is_extra();
        let tightness = if is_extra { EXTRA_TIGHTNESS } else { 1.0 };
        self.params.settled_change * self.speed_scale() / tightness
    }

    fn speed_scale(&self) -> f64 {
        let of_fastest = TOP_SPEED_SHARE * self.top_speed();
        self.params.rest_speed.max(of_fastest)
    }

    /// This is also the weight of a mean grain, whose mass is near 1.
    fn acceleration_scale(&self) -> f64 {
        self.speed_scale().powi(2) / self.params.radius
    }

    /// Whether the current solve may be redone with a wedge.
    pub fn may_nip(&self) -> bool {
        self.is_main() && self.nip_redos < MAX_NIP_REDOS
    }

    /// Whether the warm start gets a line search. In a jam or a nip that would double the impulses
    /// in every step.
    fn has_line_search(&self) -> bool {
        self.params.rescales
            && self.is_main()
            && !self.nipped
            && self.overlap <= self.params.overlap_limit
            && self.flow_speed < RESCALE_SPEED * self.speed_scale()
    }

    /// `depth` is that of the warm start, and `free_speed` the scale of the natural residual.
    pub fn stopping_rule(&mut self, depth: f64, is_calm: bool, free_speed: f64) -> StoppingRule {
        let params = &self.params;
        if self.pass == Pass::Separation {
            return StoppingRule {
                floor: SEPARATION_SWEEPS,
                cap: SEPARATION_SWEEPS,
                thorough: 0,
                threshold: 0.0,
            };
        }
        let floor = if self.halvings + self.widenings > 0 || self.pass.is_extra() {
            EXTRA_SWEEPS
        } else {
            self.load_depth = depth.max(DEPTH_DECAY * self.load_depth);
            params.least_sweeps(self.load_depth, is_calm)
        };
        let threshold = match params.tolerance > 0.0 {
            true => params.tolerance * free_speed,
            false => self.settled_change(),
        };
        StoppingRule {
            floor,
            cap: params.max_sweeps,
            thorough: params.thorough_sweeps,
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

    /// Whether the current step may be redone at half its length.
    pub fn may_halve(&self) -> bool {
        let is_short = self.step() < SHORTEST_STEP * self.params.step_share * self.pace();
        self.is_main() && !(self.params.fixed_step || self.jammed || is_short || self.ticks == 1)
    }

    /// Whether an attempt is to be committed. If not, this prepares the redo.
    fn accepts(&mut self, findings: &GuardFindings, converged: bool) -> bool {
        (self.overlap, self.nipped) = (findings.overlap, findings.nipped || findings.found_wedge);
        // A wall that wider envelopes did not catch bends too much for the step.
        let bends = findings.missed_wall && self.widenings > 0;
        // A shorter step breaks a cycle of friction, and lets gaps take up more of a heavy impact.
        let stalls = !converged && self.step() > self.params.shortest_retry * self.pace();
        // In shorter steps a wedge shares its overlap among its contacts, and mostly comes free.
        let wedges = findings.wedge_too_deep && self.step() > WEDGE_STEP * self.pace();
        let failed = findings.too_deep || findings.overshot || findings.unsolved;
        let may_widen = self.widenings < if self.jammed { 1 } else { MAX_RESEARCHES };
        if findings.found_wedge {
            self.nip_redos += 1;
        } else if (failed || bends || stalls || wedges) && self.may_halve() {
            self.halvings += 1;
            self.ticks /= 2;
            self.wanted = self.step();
        } else if findings.missed_pair && !self.pass.is_extra() && may_widen {
            self.widenings += 1;
        } else {
            return true;
        }
        false
    }

    fn follow_usual_force(&mut self, findings: &GuardFindings, grains: usize) {
        let mean = findings.load / f64::from(findings.loaded.max(1)) / self.impulse_span;
        let (last, weight) = (self.usual_force, self.acceleration_scale());
        let mut most = USUAL_FORCE_RATE * last;
        if findings.nipped {
            // The limits that follow this force now raise it too, so it stops at what weight
            // explains.
            most = most.min(last.max(weight * (grains as f64).cbrt()));
        }
        let followed = mean.clamp(last / USUAL_FORCE_RATE, most);
        self.usual_force = (if last > 0.0 { followed } else { mean }).max(weight);
    }

    pub fn end_pass(&mut self, findings: &GuardFindings, totals: MotionTotals) {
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

granum_base::carried!(StepControl {
    values: stale, wanted, previous_step, impulse_span, load_depth, flow_speed, totals, jammed, nipped,
        usual_force, overlap;
    rebuilt: params, separation_passes, pass, ticks, halvings, widenings, nip_redos, wall_speed, step_rate;
});

// For checkpoints.
impl StepControl {
    pub fn history(&self) -> StepHistory {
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
    pub fn recall(&mut self, history: &StepHistory) {
        if history.previous_step > 0.0 {
            (self.wanted, self.previous_step) = (history.wanted, history.previous_step);
            (self.impulse_span, self.load_depth) = (history.impulse_span, history.load_depth);
            (self.flow_speed, self.jammed) = (history.flow_speed, history.jammed);
            self.totals.turn_rate = history.turn_rate;
            self.admit(history.pace_speed);
        }
    }

    /// Whether the skins that follow from a restored state are in range.
    pub fn is_sound(&self) -> bool {
        (0.0..=1.001 * self.params.longest_step()).contains(&self.previous_step)
    }
}
