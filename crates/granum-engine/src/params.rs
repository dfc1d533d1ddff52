//! The numbers that steer a step. `docs/solver.md` gives the reasons.
//!
//! The constants are written once: the GPU backend turns [`constants`] into WGSL.

use glam::DVec3;
use granum_base::Result;
use granum_model::setup::Scales;
use granum_model::{
    FrictionLaw, LemkeVariant, Method, RestitutionLaw, Scene, Scheme, Stabilisation,
};

use super::Surface;
use super::bed::{has_heavy_on_light, is_restless};
use super::defaults::Defaults;
use super::problem::surfaces;

pub use granum_base::UNLIMITED;
pub use granum_geometry::tolerances::{
    GAUGE, GAUGE_PLAY, GENTLE_BEND, GENTLE_CREASE, MAX_PROBES, MAX_TOUCHES, MAX_TURN,
    PROBE_SPACING, SAME_NORMAL, SHORT_TRAVEL, SMOOTH_BEND, SMOOTH_CREASE, TOUCH_REFINEMENTS,
};
pub use granum_model::setup::TICKS_PER_STEP;
pub use granum_model::{MAX_MEMBERS, MAX_TEMPLATES};

macro_rules! shared_constants {
    (
        imported: $($imported:ident: $its:ty),*;
        $($(#[$doc:meta])* $name:ident: $kind:ty = $value:expr;)*
    ) => {
        $($(#[$doc])* pub const $name: $kind = $value;)*
        const CONSTANTS: &[(&str, &str, f64)] = &[
            $((stringify!($imported), stringify!($its), $imported as f64),)*
            $((stringify!($name), stringify!($kind), $name as f64),)*
        ];
    };
}

shared_constants! {
    imported: UNLIMITED: f64, MAX_TOUCHES: u32, PROBE_SPACING: f64, MAX_PROBES: u32,
        SHORT_TRAVEL: f64, TOUCH_REFINEMENTS: u32, GAUGE: f64, GAUGE_PLAY: f64, GENTLE_BEND: f64,
        GENTLE_CREASE: f64, SMOOTH_BEND: f64, SMOOTH_CREASE: f64, SAME_NORMAL: f64, MAX_TURN: f64,
        MAX_MEMBERS: u32, MAX_TEMPLATES: u32, TICKS_PER_STEP: u32;

    /// The fastest grain travels at most this many mean radii in a step.
    MAX_TRAVEL: f64 = 1.0;
    /// No grain travels more than this many of its own radii.
    MAX_OWN_TRAVEL: f64 = 2.0;
    /// In flow, loaded contacts slip by about this many mean radii in a step.
    FLOW_TRAVEL: f64 = 1.0 / 80.0;
    /// Flow shortens the step down to this share of the pace.
    FLOW_FLOOR: f64 = 0.25;
    /// A step is at most this many times as long as the one before.
    STEP_GROWTH: f64 = 1.25;
    /// The last steps before a landing time, up to this many, are made equal.
    EVEN_STEPS: u32 = 8;
    /// A step under this share of the pace is committed whatever its overlap.
    SHORTEST_STEP: f64 = 1.0 / 128.0;
    /// After this many searches for missed pairs a step is committed too.
    MAX_RESEARCHES: u32 = 16;

    /// An envelope reaches this many of the grain's radii beyond its expected travel.
    SKIN_MARGIN: f64 = 0.05;
    /// A grain at more than this many times the mean speed is a runner. One such would call for a
    /// search in every step, and a wider envelope for so few costs little.
    FAST_GRAIN_SPEED: f64 = 2.0;
    /// So its envelope also covers the excess for this many steps.
    FAST_GRAIN_STEPS: f64 = 8.0;
    /// But by no more than this many of its radii.
    FAST_GRAIN_LEAD: f64 = 0.4;
    /// A grain that left its envelope gets one this many times its travel.
    ESCAPE_FACTOR: f64 = 1.5;
    /// Pairs are searched again when the envelopes are this many times as wide as needed.
    SKIN_EXCESS: f64 = 1.5;
    /// The finest grid takes grains whose radius plus envelope is up to this many mean radii.
    FINEST_REACH: f64 = 1.6;
    /// No grain owns more pairs. The smaller grain of a pair owns it, so only a step in which
    /// grains travel many diameters comes near this, and memory would soon run out.
    MAX_OWNED_PAIRS: u32 = 1024;
    /// The grains of a tile on the GPU.
    GPU_TILE: u32 = 256;
    /// Contacts that find none of this many colours free are swept one by one.
    COLOURS: u32 = 32;

    /// A contact with a wall continues an old one if their normals' product exceeds this: 60°.
    SAME_CONTACT: f64 = 0.5;
    /// Adhesion acts across gaps up to this many of the smaller radius.
    ADHESION_RANGE: f64 = 0.01;

    /// The share of an overlap that one step removes. At 0.5 a bed 25 grains deep can keep hopping.
    RECOVERY: f64 = 0.2;
    /// This share of `max_overlap` is never recovered.
    REST_OVERLAP: f64 = 0.2;
    /// Up to `max_overlap`, two grains part at no more than this share of the speed at which they
    /// pass each other. So a bed at rest recovers nothing, and locks in no stress.
    RECOVERY_SLOPE: f64 = 0.1;
    /// A solve that moves a grain by more mean radii than this has diverged.
    MAX_SOLVED_TRAVEL: f64 = 1e5;
    /// Without much gravity, this share of the top speed is the scale of speeds.
    TOP_SPEED_SHARE: f64 = 1.0 / 64.0;
    /// A grain is in free flight if contacts undo less than this share of gravity.
    FREE_FLIGHT: f64 = 0.01;
    /// A contact that closes faster than this many speed scales keeps its normal for a step.
    LANDING_SPEED: f64 = 0.01;
    /// A contact bounces if it closes faster than this many times √(gr), for its smaller radius r.
    BOUNCE_SPEED: f64 = 0.25;
    /// And faster than this share of the top speed, which ends the collisions without gravity.
    LEAST_BOUNCE: f64 = 1.0 / 1024.0;
    /// Collisions are taken in order of time, to within this many slices of a step.
    IMPACT_SLICES: f64 = 8.0;
    /// The most rounds of collisions in a step. The solve takes what is left without a bounce.
    MAX_IMPACT_ROUNDS: u32 = 128;
    /// A contact that has parted forgets the energy of its impact if less than this share is left.
    LEAST_STORED: f64 = 1e-3;
    /// A contact's `rebound` if it has not just landed.
    NOT_LANDED: f64 = -1.0;
    /// The same if it is part of a wedge: see `nips.rs` in the CPU backend.
    WEDGED: f64 = -2.0;
    /// The same if it is part of a nip, less the depth in radii at which it last took up its force.
    NIPPED: f64 = -3.0;
    /// The same until the nip's first solve.
    NEWLY_NIPPED: f64 = -5.0;

    /// A solve is first examined for a wedge after this many sweeps, and again at each doubling.
    NIP_SWEEPS: u32 = 24;
    /// The impulses of a wedge rise by over this many times the change of momentum that they cause.
    NIP_LEVERAGE: f64 = 8.0;
    /// They exceed this many usual contact forces. Without a crushing strength a nip yields there.
    NIP_FORCE: f64 = 32.0;
    /// That limit rises by this many times itself over an overlap of one radius.
    NIP_HARDENING: f64 = 8.0;
    /// The contacts of a wedge are those whose impulses grow by over this share of the fastest.
    NIP_GROWTH: f64 = 0.1;
    /// See [`SolverParams::wedge_force`]. At the default overlap this frees the jams of a bed.
    WEDGE_FORCE: f64 = 2.0;
    /// That limit rises by this many times itself up to the guard's limit of overlap.
    WEDGE_HARDENING: f64 = 3.0;
    /// A wedge that passes that overlap in a step of this share of the pace is a nip.
    WEDGE_STEP: f64 = 1.0 / 16.0;
    /// A wedge is a nip at once if one grain has two walls in it whose normals' product is below this.
    OPPOSED_WALLS: f64 = -0.25;
    /// A contact leaves a wedge when it carries less than this share of its limit at no overlap.
    WEDGE_RELEASE: f64 = 0.5;
    /// A warm start that would be scaled by more than this may be winding up a slow wedge.
    NIP_RESCALE: f64 = 1.5;
    /// A nipped contact takes up its full force when it has sunk by this many radii, and loses it
    /// when it has risen by as many. Its speed is too noisy to tell.
    NIP_SPRINGBACK: f64 = 0.01;
    /// The most wedges that one step finds one after another.
    MAX_NIP_REDOS: u32 = 8;
    /// A nipped contact is pinched while it carries more than this share of its limit.
    PINCHED: f64 = 0.125;
    /// Any other contact is pinched at this share.
    YIELDING: f64 = 0.99;
    /// The usual contact force changes by at most this factor a step. So a nip cannot take it along,
    /// and it outlasts the steps in which a bed falls freely after a jam.
    USUAL_FORCE_RATE: f64 = 1.05;
    /// A sphere of diameter d and strength σ breaks at σ d² over this (Hiramatsu and Oka, 1966).
    CRUSH_SHAPE: f64 = 0.9;
    /// A crushed contact yields at this share less, and reaches the full force at one radius.
    CRUSH_HARDENING: f64 = 0.01;
    /// Several grains may press one into a wall. From this depth in radii the wall carries more than
    /// a nip's limit, or the grain would pass through it.
    SUPPORT_DEPTH: f64 = 0.5;
    /// It carries this many limits more for each radius beyond that.
    SUPPORT_HARDENING: f64 = 24.0;

    /// The cap on Nesterov's factor in a short solve. Coulomb friction stalls nearer to 1.
    MAX_MOMENTUM: f64 = 0.9;
    /// After this many sweeps the cap rises towards 1, which a heavy grain on light ones needs.
    LONG_SOLVE: u32 = 60;
    /// The same in a scene that is known to have such grains.
    LONG_HEAVY_SOLVE: u32 = 20;
    /// Of each run of this many sweeps, the last `CALM_SWEEPS` have half the low cap. That ends the
    /// cycles into which friction falls under high momentum.
    MOMENTUM_CYCLE: u32 = 250;
    /// See `MOMENTUM_CYCLE`.
    CALM_SWEEPS: u32 = 20;
    /// The warm start is rescaled only while loaded contacts slip slower than this many speed
    /// scales. In flow one factor would suit no part of the bed.
    RESCALE_SPEED: f64 = 0.1;
    /// It is left alone if the factor is this near to 1.
    RESCALE_BAND: f64 = 0.002;
    /// The load depth forgets by at most this factor a step.
    DEPTH_DECAY: f64 = 0.95;
    /// A solve that is redone or resumed makes at least this many more sweeps.
    EXTRA_SWEEPS: u32 = 2;
    /// A failed check multiplies the change at which sweeps pause by this.
    TIGHTENING: f64 = 0.7;

    /// The copies of bodies in one tile of links.
    LINK_SLOTS: u32 = 128;
    /// The colours of such a tile. A body with more links there gets another copy.
    LINK_COLOURS: u32 = 24;
    /// The same for a clump.
    MAX_CLUMP_TURN: f64 = 0.1;
    /// A step in which either turns this many times as far is halved.
    TURN_EXCESS: f64 = 3.0;
    /// A body that has fallen far below all equipment may turn by this many radians in a step.
    MAX_FALLEN_TURN: f64 = 0.4;
    /// It stays within this share of the range of positions,
    FALL_RANGE: f64 = 0.5;
    /// and is slowed so that it is always this many steps of a bed at rest from there.
    FALL_STEPS: f64 = 1024.0;
    /// A body that slides in a drum goes round it by at most this many radians in a step.
    MAX_ORBIT_TURN: f64 = 0.1;
    /// The sweeps follow the curve of a body's turn up to this many radians in a step. Beyond that
    /// they might not converge.
    MAX_FOLLOWED_TURN: f64 = 0.5;
    /// A light link under load swings by at most this phase in a step, in radians. At 2 it is unstable.
    MAX_SWING_PHASE: f64 = 1.2;
    /// The rounds that find a free body's angular velocity. Each gains a factor of about its turn.
    TUMBLE_ROUNDS: u32 = 4;
    /// A sweep passes over the links this often.
    LINK_PASSES: u32 = 8;
    /// A link costs a sweep about as much as this many contacts of grains.
    LINK_COST: u32 = 64;
    /// Sweeps stop when joints have settled this many times as closely as grains must.
    JOINT_TIGHTNESS: f64 = 256.0;
    /// The same for the contacts of bodies.
    CONTACT_TIGHTNESS: f64 = 16.0;
    /// This is added to both early in a solve, times the links' share of its work. Without it a
    /// tall stack sways.
    EARLY_TIGHTNESS: f64 = 4096.0;
    /// That excess halves with every so many sweeps.
    EARLY_SWEEPS: f64 = 8.0;
    /// A joint's error is left alone up to this angle, and this share of its levers.
    JOINT_PLAY: f64 = 2e-6;
    /// A joint in a closed loop yields at this share of the speed that its impulse would give its
    /// bodies. That bounds the impulses of redundant rows.
    LOOP_SOFTNESS: f64 = 1e-4;
    /// A motor that is behind its position catches up by this share of the most travel or turn in
    /// the step of a bed at rest.
    CATCH_UP: f64 = 0.5;

    /// Passes that move overlapping input apart before the first step, at most.
    SEPARATION_PASSES: u32 = 64;
    /// A scheme's extra solves settle this many times as closely, since they have less to mend.
    EXTRA_TIGHTNESS: f64 = 16.0;
    /// In a solve that takes no time, an open contact may close at this many times the top speed.
    CLEARANCE: f64 = 4.0;
    /// The overlap that one pass on positions removes at most, in radii.
    SEPARATION_DEPTH: f64 = 0.1;
    /// The sweeps of one pass before the first step.
    SEPARATION_SWEEPS: u32 = 48;
}

/// The name, Rust type and value of every constant that the shaders share.
pub fn constants() -> impl Iterator<Item = &'static (&'static str, &'static str, f64)> {
    CONSTANTS.iter()
}

/// The sweeps for each layer of load depth where half as many leave a bed trembling: see `bed.rs`,
/// and with adhesion in the GPU's tiles.
const CAREFUL_SWEEPS: f64 = 0.8;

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
    /// Whether impacts are resolved one by one, as the automatic law of restitution has it.
    pub has_impacts: bool,
    /// Whether any material has a crushing strength.
    pub crushes: bool,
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
    /// The fewest sweeps of a step for each layer of load depth.
    pub sweeps_per_depth: f64,
    /// Of the free grains, with those that inserters are expected to bring.
    pub bed_mass: f64,
    /// A step that runs out of sweeps is halved if it exceeds this share of the pace.
    pub shortest_retry: f64,
    /// The most sweeps of one attempt.
    pub max_sweeps: u32,
}

impl SolverParams {
    /// A grain's speed as it limits the step. A small grain counts as faster, so that it cannot
    /// pass a wall between two looks.
    #[inline]
    pub fn pace_speed(&self, speed: f64, radius: f64) -> f64 {
        speed * (self.radius / (MAX_OWN_TRAVEL * radius)).max(1.0)
    }

    /// The share of its energy by which a piston or body counts in the load depth. The slowest mode
    /// of a pressed bed moves the grains too, so a light lid alone would hide that mode, and tremble.
    #[inline]
    pub fn depth_share(&self, inverse_mass: f64) -> f64 {
        1.0 / (1.0 + self.bed_mass * inverse_mass)
    }

    /// For the GPU's tiles. They are smaller than the CPU's, so more of a load's path leads through
    /// copies, and a wide bed whose warm start is not rescaled needs more sweeps to stop hopping.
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
        self.method == Method::Auto && (self.has_impacts || self.crushes || is_driven)
    }

    /// A wedged contact yields at this many times `NIP_FORCE`. A tighter `max_overlap` leaves a wedge
    /// less room in which to come free, and so allows it more force.
    pub fn wedge_force(&self) -> f64 {
        WEDGE_FORCE * (0.01 / self.max_overlap).max(1.0)
    }

    /// A nip ends once its overlap is under this many radii, well within the guard's limit.
    pub fn nip_release(&self) -> f64 {
        self.rest_overlap.midpoint(self.overlap_limit)
    }

    /// No step is longer.
    pub fn longest_step(&self) -> f64 {
        self.tick * f64::from(TICKS_PER_STEP)
    }

    /// Collective.
    pub(super) fn new(scene: &Scene, scales: &Scales) -> Result<Self> {
        let (units, radius, rest_step) = (&scales.units, scales.radius, scales.rest_step);
        let heavy = has_heavy_on_light(scene, &scales.specs);
        let trembles = is_restless(scene, &scales.specs, units)?;
        let solver = scene.solver();
        let method = solver.method();
        let usual = Defaults::of(method, heavy);
        let tolerance = solver.tolerance().unwrap_or(usual.tolerance);
        let automatic = tolerance == 0.0;
        let max_sweeps = solver.max_iterations().unwrap_or(match solver.tolerance() {
            Some(_) => usual.most_when_asked,
            None => usual.most_iterations,
        });
        let surfaces = surfaces(scene, units)?;
        let adheres = surfaces.iter().any(Surface::adheres);
        // Adhesion is a load that would not scale with the impulses.
        let rescales = method == Method::Auto && !adheres;
        Ok(Self {
            gravity: scene.gravity() * units.time / units.speed(),
            radius: radius / units.length,
            rest_step: rest_step / units.time,
            rest_speed: 0.125 * radius / rest_step / units.speed(),
            tick: scales.tick,
            fixed_step: solver.time_step().is_some(),
            step_share: usual.step_share,
            overlap_limit: 0.9 * solver.max_overlap(),
            max_overlap: solver.max_overlap(),
            rest_overlap: REST_OVERLAP * solver.max_overlap().min(0.01),
            has_impacts: solver.restitution_law() == RestitutionLaw::Automatic
                && surfaces.iter().any(|surface| surface.restitution > 0.0),
            crushes: surfaces.iter().any(Surface::crushes),
            slop: 0.1 * solver.max_overlap().min(0.01),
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
            settled_change: 16.0 * solver.max_overlap().min(0.01),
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
            sweeps_per_depth: match (automatic, heavy || trembles) {
                (false, _) => 0.0,
                (true, false) => CAREFUL_SWEEPS / 2.0,
                (true, true) => CAREFUL_SWEEPS,
            },
            bed_mass: scales.free_mass / units.mass,
            // No step exceeds twice the pace, so a cap or tolerance of the user's is taken as it is.
            shortest_retry: match (solver.tolerance(), solver.max_iterations()) {
                // The blow of a heavy body can need steps that short.
                (None, None) if heavy => SHORTEST_STEP,
                (None, None) => 1.0 / 16.0,
                _ => 2.0,
            },
            max_sweeps,
        })
    }
}

/// The spatial hash for this many grains has 2 to the power of this many buckets.
pub fn bucket_bits(grains: usize) -> u32 {
    (2 * grains).next_power_of_two().ilog2().max(6)
}
