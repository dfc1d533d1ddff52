//! The parameters of the contact models: friction, rolling and twisting friction, adhesion and
//! bonds, elasticity, the impact law and crushing. The backends' `models` hold the models themselves.

use granum_base::{Error, Result, UNLIMITED, Units};
use granum_geometry::sphere_volume;
use granum_model::{ContactProperties, Method, Scene, Sides};

/// A grain in a packing has about six bridges, and shares each.
const BRIDGES_PER_GRAIN: f64 = 3.0;

shared_constants! { CONTACT_MODELS:
    /// Adhesion acts across gaps up to this many of the smaller radius. A range lets it take its
    /// work from a contact that parts.
    ADHESION_RANGE: f64 = 0.01;

    /// The bond of a contact that has touched, and has not been consolidated. Any other is a force.
    TOUCHED: f64 = 1e-20;
    /// A bond takes up this share of a larger force in each step, so that it does not keep the peaks
    /// of single solves.
    CONSOLIDATION_RATE: f64 = 0.125;

    /// An elastic contact that carries no force yet has the stiffness of this overlap, in radii,
    TYPICAL_DEPTH: f64 = 1e-3;
    /// and one that does has at least that of this.
    LEAST_DEPTH: f64 = 1e-6;
    /// A spring is damped as if it followed its load this many steps late, besides its own time. The
    /// sweeps lag behind a load too, and without this a pressed bed would ring for ever.
    DAMPING_STEPS: f64 = 4.0;
    /// A contact is soft if its damping time at that typical depth exceeds this many rest steps. The
    /// sweeps resolve it, so all its overlap is elastic.
    SOFT_TIME: f64 = 1.0 / 16.0;
    /// All overlap of a stiffer one is elastic within this many times what its own force explains,
    /// or the usual contact force, which outlasts its springing back,
    ELASTIC_RANGE: f64 = 5.0;
    /// or within this many radii. More is an error of the solve, which as a force would be enormous.
    ELASTIC_SLOP: f64 = 2e-4;
    /// Hertz's law holds for small overlaps. What exceeds this many radii counts against `max_overlap`.
    DEEPEST_ELASTIC: f64 = 0.3;

    /// A contact bounces if it closes faster than this many times √(gr), for its smaller radius r.
    /// Without a threshold a grain would never stop bouncing.
    BOUNCE_SPEED: f64 = 0.25;
    /// It must also close faster than this share of the top speed, which ends the collisions
    /// without gravity.
    LEAST_BOUNCE: f64 = 1.0 / 1024.0;
    /// Collisions are taken in order of time, to within this many slices of a step, since an early
    /// one may change the paths of a later.
    IMPACT_SLICES: f64 = 8.0;
    /// The most rounds of collisions in a step. The solve takes what is left without a bounce.
    MAX_IMPACT_ROUNDS: u32 = 128;
    /// A contact that has parted forgets the energy of its impact if less than this share is left,
    /// so that the impact ends.
    LEAST_STORED: f64 = 1e-3;
    /// An impact reverses the most slip once stopping that slip takes this share of Coulomb's impulse.
    FULL_REVERSAL: f64 = 0.42;
    /// Head on, it reverses this many times as much. A smooth step between the two follows the solution
    /// of Maw, Barber and Fawcett (1976) within 0.04.
    HEAD_ON_REVERSAL: f64 = -0.62;
}

/// The contact properties of two materials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// The Coulomb coefficient.
    pub friction: f64,
    /// The ratio of rebound speed to impact speed.
    pub restitution: f64,
    /// The most torque against rolling, over the normal force times the reduced radius.
    pub rolling_friction: f64,
    /// The same about the normal.
    pub twisting_friction: f64,
    /// The pull-off force for a unit of reduced radius.
    pub adhesion: f64,
    /// The stress that bounds a grain's normal force; `UNLIMITED` if there is none.
    pub crushing_strength: f64,
    /// The largest share of its slip that a collision reverses.
    pub tangential_restitution: f64,
    /// The pull-off force over the largest normal force so far.
    pub cohesion: f64,
    /// The pull of a liquid bridge at no gap, for a unit of reduced radius.
    pub capillarity: f64,
    /// The volume of such a bridge over the cube of the smaller radius.
    pub bridge_volume: f64,
    /// The gap at which it breaks, over that radius.
    pub rupture: f64,
    /// 1 / E*; 0 if both are rigid.
    pub compliance: f64,
    /// 1 / G*.
    pub shear_compliance: f64,
    /// The least radius at which a grain of the first material can break, or `UNLIMITED`.
    pub breaking_radius: f64,
    /// What its diameter times the energy of an impact for a unit of its mass must exceed, or `UNLIMITED`.
    pub breaking_impact: f64,
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            friction: 0.0,
            restitution: 0.0,
            rolling_friction: 0.0,
            twisting_friction: 0.0,
            adhesion: 0.0,
            crushing_strength: UNLIMITED,
            tangential_restitution: 0.0,
            cohesion: 0.0,
            capillarity: 0.0,
            bridge_volume: 0.0,
            rupture: 0.0,
            compliance: 0.0,
            shear_compliance: 0.0,
            breaking_radius: UNLIMITED,
            breaking_impact: UNLIMITED,
        }
    }
}

impl Surface {
    /// The entry of the scene's `table` for a grain's material against that of a wall, a body or,
    /// if `is_grain`, another grain. Twin of `shaders/contacts/surfaces.wgsl`.
    #[inline]
    pub fn between(
        table: &[Self],
        materials: usize,
        [owner, other]: [u32; 2],
        is_grain: bool,
    ) -> Self {
        let entry = |row: u32, column: u32| table[row as usize * materials + column as usize];
        let surface = entry(owner, other);
        if !is_grain || owner == other {
            return surface;
        }
        // What a grain omits is 0, and that shows in the entry where its material is the row.
        let reverse = entry(other, owner);
        Self {
            restitution: surface.restitution.min(reverse.restitution),
            rolling_friction: surface.rolling_friction.min(reverse.rolling_friction),
            twisting_friction: surface.twisting_friction.min(reverse.twisting_friction),
            adhesion: surface.adhesion.min(reverse.adhesion),
            tangential_restitution: surface
                .tangential_restitution
                .min(reverse.tangential_restitution),
            cohesion: surface.cohesion.min(reverse.cohesion),
            capillarity: surface.capillarity.min(reverse.capillarity),
            bridge_volume: surface.bridge_volume.min(reverse.bridge_volume),
            rupture: surface.rupture.min(reverse.rupture),
            ..surface
        }
    }

    /// Whether the two attract each other.
    pub fn adheres(&self) -> bool {
        self.adhesion > 0.0 || self.bonds()
    }

    /// Whether they do so only once they have touched.
    pub fn bonds(&self) -> bool {
        self.cohesion > 0.0 || self.capillarity > 0.0
    }

    /// Whether their contact is elastic.
    pub fn is_elastic(&self) -> bool {
        self.compliance > 0.0
    }

    /// Whether their contact yields at a crushing force.
    pub fn crushes(&self) -> bool {
        self.crushing_strength < UNLIMITED
    }

    /// Whether they resist rolling or twisting.
    pub fn resists_rolling(&self) -> bool {
        self.rolling_friction > 0.0 || self.twisting_friction > 0.0
    }
}

/// Whether all contacts of the scene's first grains are soft for a grain of this `radius`: see `SOFT_TIME`.
pub(crate) fn are_soft(scene: &Scene, surfaces: &[Surface], radius: f64, rest_step: f64) -> bool {
    let is_soft = |surface: &Surface| {
        let stiffness = 2.0 * radius * (TYPICAL_DEPTH / 2.0).sqrt() / surface.compliance;
        // Two grains of unit mass.
        surface.is_elastic() && (2.0 / stiffness).sqrt() > SOFT_TIME * rest_step
    };
    let rows = Vec::from_iter(
        surfaces
            .chunks(scene.materials().len().max(1))
            .map(|row| row.iter().all(is_soft)),
    );
    !scene.ranks().any(
        scene
            .grains()
            .iter()
            .any(|grain| !rows[grain.material().index()]),
    )
}

/// For each material of the first of `sides`, a row with an entry for each material of the second.
pub(crate) fn surface_table(scene: &Scene, sides: Sides, units: &Units) -> Result<Vec<Surface>> {
    let stress = units.energy() / units.length.powi(3);
    let surface = |(index, pair): (usize, &ContactProperties)| {
        let breakage = scene.materials()[index / scene.materials().len()].breakage();
        let threshold = breakage.and_then(|breakage| Some(breakage.impacts?[1]));
        let bridge_volume = pair.liquid_fraction * sphere_volume(1.0) / BRIDGES_PER_GRAIN;
        let [compliance, shear_compliance] = pair
            .effective_moduli
            .map_or([0.0; 2], |moduli| moduli.map(|modulus| stress / modulus));
        Surface {
            friction: pair.friction,
            restitution: pair.restitution,
            rolling_friction: pair.rolling_friction,
            twisting_friction: pair.twisting_friction,
            adhesion: pair.pull_off(units),
            crushing_strength: pair.strength(units),
            tangential_restitution: pair.tangential_restitution,
            cohesion: pair.consolidation_cohesion,
            capillarity: pair.capillary_pull(units),
            bridge_volume,
            // Lian, Thornton and Adams (1993).
            rupture: (1.0 + pair.contact_angle / 2.0) * bridge_volume.cbrt(),
            compliance,
            shear_compliance,
            breaking_radius: breakage
                .map_or(UNLIMITED, |own| own.least_parent() / 2.0 / units.length),
            breaking_impact: threshold.map_or(UNLIMITED, |own| {
                (own / (units.length * units.speed().powi(2))).min(UNLIMITED)
            }),
        }
    };
    Ok(scene
        .contact_table(sides)?
        .iter()
        .enumerate()
        .map(surface)
        .collect())
}

/// Refuses to save the steps of a world that solves something other than a cone problem.
pub fn check_saving(method: Method, resists_rolling: bool) -> Result<()> {
    let (what, help) = match (method, resists_rolling) {
        (Method::Lemke, _) => (
            "the pyramids of the method \"lemke\"",
            "choose another method",
        ),
        (_, true) => (
            "rolling or twisting friction",
            "set rolling_friction and twisting_friction to 0",
        ),
        _ => return Ok(()),
    };
    let message = format!("a saved contact problem cannot hold {what}");
    Err(Error::input(message, format!("{help}, or remove problem_times")).for_key("problem_times"))
}

/// The same for the worlds that `scene` will make.
pub fn check_saving_of(scene: &Scene) -> Result<()> {
    let surfaces = surface_table(scene, Sides::GrainAndWall, &Units::SI)?;
    let resists_rolling = surfaces.iter().any(Surface::resists_rolling);
    check_saving(scene.solver().method(), resists_rolling)
}
