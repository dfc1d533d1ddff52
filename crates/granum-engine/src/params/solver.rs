//! A scene's solver settings, with every choice that it left open made.

use glam::DVec3;
use granum_base::UNLIMITED;
use granum_model::setup::{Scales, TICKS_PER_STEP};
use granum_model::{
    Clump, FrictionLaw, LemkeVariant, Method, RestitutionLaw, Scene, Scheme, Stabilisation,
};

use super::contact_models::Surface;
use super::defaults::{MethodDefaults, has_high_mass_ratio, is_weakly_damped};
use super::stages::{ENVELOPE_MARGIN, MAX_OWN_TRAVEL, SHORTEST_STEP};

/// The guard allows this share of `max_overlap`, so that what it cannot see still fits.
const GUARD_SHARE: f64 = 0.9;
/// A `max_overlap` below this default, in radii, tightens the tolerances in proportion. A larger
/// one does not loosen them.
const USUAL_OVERLAP: f64 = 0.01;
/// This share of that overlap is never recovered, so that a bed can come to rest.
const REST_OVERLAP: f64 = 0.2;
/// After this many sweeps the cap on momentum rises towards 1, which a heavy grain on light ones
/// needs.
const LONG_SOLVE: u32 = 60;
/// The cap rises after this many sweeps in a scene that is known to have such grains.
pub const LONG_HEAVY_SOLVE: u32 = 20;
/// The sweeps for each layer of load depth in a bed that half as many would leave trembling.
const CAREFUL_SWEEPS: f64 = 0.8;
/// A calm bed stays at rest with this many sweeps times the root of its load depth, if friction and
/// the warm start's line search damp it.
const ROOT_SWEEPS: f64 = 1.5;
/// The thorough sweeps of a scene with convex grains are this many over the number of its grains,
const THOROUGH_WORK: f64 = 16384.0;
/// and from so many to so many.
const THOROUGH_SWEEPS: [f64; 2] = [16.0, 128.0];
/// See [`SolverParams::wedge_force`]. At the default overlap this frees the jams of a bed.
const WEDGE_FORCE: f64 = 2.0;

/// The settings of one scene, resolved and in internal units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SolverParams {
    /// The acceleration of gravity.
    pub gravity: DVec3,
    /// The geometric mean of the radii.
    pub radius: f64,
    /// The step that gravity allows in a bed at rest.
    pub rest_step: f64,
    /// The least scale of speeds: √(gR) under gravity.
    pub rest_speed: f64,
    /// The length of a tick.
    pub tick: f64,
    /// Whether every step is [`TICKS_PER_STEP`] long.
    pub fixed_step: bool,
    /// The share of the pace that a step of this method may take.
    pub step_share: f64,
    /// The overlap that the guard allows, in radii: a little under `max_overlap`.
    pub overlap_limit: f64,
    /// The overlap that was asked for, in radii.
    pub max_overlap: f64,
    /// The overlap that a bed keeps at rest, in radii.
    pub rest_overlap: f64,
    /// A gap or overlap of less than this many radii counts as touching.
    pub slop: f64,
    /// Whether impacts are resolved one by one, before the solve.
    pub has_impacts: bool,
    /// Whether any contact has a crushing strength or is elastic.
    yields: bool,
    /// Whether grains can break. The host then looks in after every step.
    pub has_breakage: bool,
    /// What every envelope has beyond its travel, in radii. It holds the longest liquid bridge.
    pub envelope_margin: f64,
    /// How each step is solved.
    pub method: Method,
    /// How velocities and positions advance.
    pub scheme: Scheme,
    /// How overlaps and the errors of joints are removed.
    pub stabilisation: Stabilisation,
    /// How a coefficient of restitution acts.
    pub restitution_law: RestitutionLaw,
    /// The edges of Lemke's friction pyramid.
    pub friction_directions: u32,
    /// The length of its second tangent over that of its first.
    pub friction_anisotropy: f64,
    /// The problem that Lemke's method solves.
    pub lemke_variant: LemkeVariant,
    /// Whether all contacts are updated from the same velocities, as in `pgj` and `apgd`.
    pub jacobi: bool,
    /// Whether the friction law is the convex relaxation.
    pub relaxed: bool,
    /// The step factor of the fixed-point methods.
    pub omega: f64,
    /// The damping factor of the fixed-point methods.
    pub lambda: f64,
    /// The natural residual asked for, or 0 for the automatic rule.
    pub tolerance: f64,
    /// The automatic rule stops when no contact's speed changes by more speed scales than this.
    pub settled_change: f64,
    /// Whether the warm start is scaled to the load of the step in hand. Without that a stack of
    /// twelve grains hops, as does a heavy body on light ones.
    pub rescales: bool,
    /// The sweeps after which the cap on momentum rises.
    pub long_solve: u32,
    /// The fewest sweeps of a step.
    pub min_sweeps: u32,
    /// A solve stops before so many sweeps only at `THOROUGH_CHANGE`. The rows under one face of a convex grain
    /// pass its load along slowly, and it would tip where it should just stand.
    pub thorough_sweeps: u32,
    /// The fewest sweeps of a step for each layer of load depth.
    pub sweeps_per_depth: f64,
    /// In a calm bed that floor is at most this many times the root of the load depth; or `UNLIMITED`.
    pub sweeps_per_root_depth: f64,
    /// Whether the guard gives contacts relief in the main pass: see `RELIEF_ZONE`. That changes the
    /// problem a little, so it is only for the default rules.
    pub gives_relief: bool,
    /// The mass of the free grains, with those that inserters are expected to bring.
    pub bed_mass: f64,
    /// A step that runs out of sweeps is halved if it exceeds this share of the pace.
    pub shortest_retry: f64,
    /// The most sweeps of one attempt.
    pub max_sweeps: u32,
}

impl SolverParams {
    /// A grain's speed as it limits the step. A small grain counts as faster, so that it cannot
    /// pass a wall within a step.
    #[inline]
    pub fn pace_speed(&self, speed: f64, radius: f64) -> f64 {
        match MAX_OWN_TRAVEL * radius < self.radius {
            true => speed * (self.radius / (MAX_OWN_TRAVEL * radius)),
            false => speed,
        }
    }

    /// The share of its energy by which a piston or body counts in the load depth. The slowest mode
    /// of a pressed bed moves the grains too, so a light lid alone would hide that mode, and tremble.
    #[inline]
    pub fn depth_share(&self, inverse_mass: f64) -> f64 {
        1.0 / (1.0 + self.bed_mass * inverse_mass)
    }

    /// The fewest sweeps of a step whose load passes through so many layers of grains. See
    /// `CALM_BAND` for `is_calm`.
    pub fn least_sweeps(&self, depth: f64, is_calm: bool) -> u32 {
        let mut for_depth = self.sweeps_per_depth * depth;
        if is_calm {
            for_depth = for_depth.min(self.sweeps_per_root_depth * depth.sqrt());
        }
        self.min_sweeps.max(for_depth.ceil() as u32)
    }

    /// The settings for the GPU. Its tiles are smaller than the CPU's, so more of a load's path leads
    /// through copies, and a wide bed whose warm start is not rescaled needs more sweeps to settle.
    #[must_use]
    pub fn for_gpu_tiles(self) -> Self {
        let factor = if self.rescales { 1.0 } else { 2.0 };
        Self {
            sweeps_per_depth: (factor * self.sweeps_per_depth).min(CAREFUL_SWEEPS),
            ..self
        }
    }

    /// The overlap, in radii, that a grain's contacts with a wall may leave unseen.
    pub fn wall_tolerance(&self) -> f64 {
        self.slop / 2.0
    }

    /// Whether contacts may do more than keep their gaps: give back an impact, or yield.
    pub fn has_contact_laws(&self, is_driven: bool) -> bool {
        self.method == Method::Auto && (self.has_impacts || self.yields || is_driven)
    }

    /// Whether a body's contact that lands stores energy for the next step. That law is not linear,
    /// so the published methods store a parting speed.
    pub fn bodies_store_impacts(&self) -> bool {
        self.method == Method::Auto && self.restitution_law == RestitutionLaw::Automatic
    }

    /// A wedged contact yields at this many times `NIP_FORCE`. A tighter `max_overlap` leaves a wedge
    /// less room in which to come free, and so allows it more force.
    pub fn wedge_force(&self) -> f64 {
        WEDGE_FORCE * (USUAL_OVERLAP / self.max_overlap).max(1.0)
    }

    /// A nip ends once its overlap is under this many radii, well within the guard's limit.
    pub fn nip_release(&self) -> f64 {
        self.rest_overlap.midpoint(self.overlap_limit)
    }

    /// The longest step of the run.
    pub fn longest_step(&self) -> f64 {
        self.tick * f64::from(TICKS_PER_STEP)
    }

    /// Collective. `surfaces` are those of grains against walls.
    pub(crate) fn new(scene: &Scene, scales: &Scales, surfaces: &[Surface]) -> Self {
        let (units, radius, rest_step) = (&scales.units, scales.radius, scales.rest_step);
        let heavy = has_high_mass_ratio(scene, &scales.specs);
        let trembles = is_weakly_damped(scene, &scales.specs, surfaces);
        let solver = scene.solver();
        let method = solver.method();
        let usual = MethodDefaults::of(method, heavy);
        let tolerance = solver.tolerance().unwrap_or(usual.tolerance);
        let automatic = tolerance == 0.0;
        let max_sweeps = solver.max_iterations().unwrap_or(match solver.tolerance() {
            Some(_) => usual.most_when_asked,
            None => usual.most_iterations,
        });
        let tight_overlap = solver.max_overlap().min(USUAL_OVERLAP);
        let bounces = surfaces.iter().any(|surface| surface.restitution > 0.0);
        // Rescaling needs all contact forces to grow in proportion to the load. Adhesion does not.
        let rescales = method == Method::Auto && !surfaces.iter().any(Surface::adheres);
        Self {
            gravity: scene.gravity() * units.time / units.speed(),
            radius: radius / units.length,
            rest_step: rest_step / units.time,
            rest_speed: 0.125 * radius / rest_step / units.speed(),
            tick: scales.tick,
            fixed_step: solver.time_step().is_some(),
            step_share: usual.step_share,
            overlap_limit: GUARD_SHARE * solver.max_overlap(),
            max_overlap: solver.max_overlap(),
            rest_overlap: REST_OVERLAP * tight_overlap,
            has_impacts: solver.restitution_law() == RestitutionLaw::Automatic && bounces,
            yields: surfaces
                .iter()
                .any(|surface| surface.crushes() || surface.is_elastic()),
            has_breakage: surfaces
                .iter()
                .any(|surface| surface.breaking_radius < UNLIMITED),
            envelope_margin: ENVELOPE_MARGIN
                + surfaces
                    .iter()
                    .map(|surface| surface.rupture)
                    .fold(0.0, f64::max),
            slop: 0.1 * tight_overlap,
            method,
            scheme: solver.scheme(),
            stabilisation: match solver.stabilisation() {
                Stabilisation::Clamping(speed) => Stabilisation::Clamping(speed / units.speed()),
                other => other,
            },
            restitution_law: solver.restitution_law(),
            friction_directions: solver.friction_directions().unwrap_or(0),
            friction_anisotropy: solver.friction_anisotropy().unwrap_or(1.0),
            lemke_variant: solver.lemke_variant().unwrap_or_default(),
            jacobi: matches!(method, Method::Pgj | Method::Apgd),
            relaxed: solver.friction_law() == FrictionLaw::Relaxed,
            omega: solver.omega().unwrap_or(1.0),
            lambda: solver.lambda().unwrap_or(1.0),
            tolerance,
            settled_change: 16.0 * tight_overlap,
            rescales,
            long_solve: if heavy && rescales {
                LONG_HEAVY_SOLVE
            } else {
                LONG_SOLVE
            },
            min_sweeps: match (method, solver.tolerance()) {
                _ if automatic => 4,
                // Its usual tolerance alone would leave a bed trembling.
                (Method::Pgj, None) => 8,
                _ => 1,
            },
            thorough_sweeps: match automatic && scene.clumps().iter().any(Clump::is_convex) {
                true => (THOROUGH_WORK * units.mass / scales.free_mass.max(units.mass))
                    .clamp(THOROUGH_SWEEPS[0], THOROUGH_SWEEPS[1]) as u32,
                false => 0,
            },
            sweeps_per_depth: match (automatic, heavy || trembles) {
                (false, _) => 0.0,
                (true, false) => CAREFUL_SWEEPS / 2.0,
                (true, true) => CAREFUL_SWEEPS,
            },
            sweeps_per_root_depth: match rescales && !(heavy || trembles) {
                true => ROOT_SWEEPS,
                false => UNLIMITED,
            },
            gives_relief: automatic && solver.stabilisation() == Stabilisation::default(),
            bed_mass: scales.free_mass / units.mass,
            // No step exceeds twice the pace, so a cap or tolerance of the user's is taken as it is.
            shortest_retry: match (solver.tolerance(), solver.max_iterations()) {
                // The blow of a heavy body can need steps that short.
                (None, None) if heavy => SHORTEST_STEP,
                (None, None) => 1.0 / 16.0,
                _ => 2.0,
            },
            max_sweeps,
        }
    }
}

/// The spatial hash for this many grains has 2 to the power of this many buckets.
pub fn bucket_bits(grains: usize) -> u32 {
    (2 * grains).next_power_of_two().ilog2().max(6)
}
