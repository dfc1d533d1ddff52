//! The parameters of the contact models: friction, rolling and twisting friction, adhesion, the
//! impact law and crushing. The backends' `models` hold the models themselves.

use granum_base::{Error, Result, UNLIMITED, Units};
use granum_model::{ContactProperties, Method, Scene, Sides};

shared_constants! { CONTACT_MODELS:
    /// Adhesion acts across gaps up to this many of the smaller radius. A range lets it take its
    /// work from a contact that parts.
    ADHESION_RANGE: f64 = 0.01;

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
            ..surface
        }
    }

    /// Whether the two attract each other.
    pub fn adheres(&self) -> bool {
        self.adhesion > 0.0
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

/// For each material of the first of `sides`, a row with an entry for each material of the second.
pub(crate) fn surface_table(scene: &Scene, sides: Sides, units: &Units) -> Result<Vec<Surface>> {
    let surface = |pair: &ContactProperties| Surface {
        friction: pair.friction,
        restitution: pair.restitution,
        rolling_friction: pair.rolling_friction,
        twisting_friction: pair.twisting_friction,
        adhesion: pair.pull_off(units),
        crushing_strength: pair.strength(units),
    };
    Ok(scene.contact_table(sides)?.iter().map(surface).collect())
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
