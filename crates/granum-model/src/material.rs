//! What grains and walls are made of, and what holds where two materials meet.

use std::f64::consts::PI;

use glam::DVec2;
use granum_base::checks::{require, require_not_negative, require_positive};
use granum_base::{Error, MaterialId, Result, UNLIMITED, Units};

use crate::Breakage;

/// The surface tension of water at room temperature, in N/m.
const WATER_TENSION: f64 = 0.072;
/// With more liquid the bridges of a packing merge.
const MOST_LIQUID: f64 = 0.05;
/// In N/m: far above any liquid's, which leaves room for grains that are scaled up.
const MOST_TENSION: f64 = 10.0;
const USUAL_POISSON_RATIO: f64 = 0.3;
/// In Pa. A lower modulus is surely one in MPa or GPa.
const LEAST_MODULUS: f64 = 1e3;

/// The methods that a material and a pair of materials both have.
macro_rules! contact_setters {
    () => {
        contact_setters! {
            with_tangential_restitution: tangential_restitution,
            with_consolidation_cohesion: consolidation_cohesion,
            with_liquid_fraction: liquid_fraction,
            with_surface_tension: surface_tension,
            with_contact_angle: contact_angle,
        }
    };
    ($($method:ident: $field:ident,)*) => {$(
        #[doc = concat!("Sets [`ContactProperties::", stringify!($field), "`].")]
        #[must_use]
        pub fn $method(mut self, $field: f64) -> Self {
            self.contact.$field = Some($field);
            self
        }
    )*};
}

/// What holds where two materials meet, from
/// [`Scene::contact_properties`](crate::Scene::contact_properties).
///
/// The reduced radius of two grains is r₁ r₂ / (r₁ + r₂); against a wall it is the grain's radius.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ContactProperties {
    /// The Coulomb coefficient, for sticking and sliding alike.
    pub friction: f64,
    /// The ratio of rebound speed to impact speed, from 0 to 1.
    pub restitution: f64,
    /// The most torque against rolling, over the normal force times the reduced radius.
    pub rolling_friction: f64,
    /// The most torque about the normal, over the normal force times the reduced radius.
    pub twisting_friction: f64,
    /// The work of adhesion w in J/m². The pull-off force is 1.5 π w times the reduced radius.
    pub adhesion_energy: f64,
    /// The strength σ in Pa. The normal force is at most σ d² / 0.9, with d the grain's diameter.
    pub crushing_strength: Option<f64>,
    /// The largest share of its slip that a contact reverses in an impact, from 0 to 1.
    pub tangential_restitution: f64,
    /// The pull-off force over the largest normal force that the contact has carried.
    pub consolidation_cohesion: f64,
    /// The volume of liquid over that of the grains. A bridge holds a third of its smaller grain's.
    pub liquid_fraction: f64,
    /// Of that liquid, in N/m.
    pub surface_tension: f64,
    /// Of that liquid on the surface, in radians.
    pub contact_angle: f64,
    /// Hertz's E* and Mindlin's G* in Pa, unless both materials are rigid.
    pub effective_moduli: Option<[f64; 2]>,
}

/// The properties that a material or a pair gives.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct StatedProperties {
    friction: Option<f64>,
    restitution: Option<f64>,
    rolling_friction: Option<f64>,
    twisting_friction: Option<f64>,
    adhesion_energy: Option<f64>,
    crushing_strength: Option<f64>,
    tangential_restitution: Option<f64>,
    consolidation_cohesion: Option<f64>,
    liquid_fraction: Option<f64>,
    surface_tension: Option<f64>,
    contact_angle: Option<f64>,
}

impl StatedProperties {
    fn combine(self, other: Self, rule: fn(Option<f64>, Option<f64>) -> Option<f64>) -> Self {
        Self {
            friction: rule(self.friction, other.friction),
            restitution: rule(self.restitution, other.restitution),
            rolling_friction: rule(self.rolling_friction, other.rolling_friction),
            twisting_friction: rule(self.twisting_friction, other.twisting_friction),
            adhesion_energy: rule(self.adhesion_energy, other.adhesion_energy),
            crushing_strength: rule(self.crushing_strength, other.crushing_strength),
            tangential_restitution: rule(self.tangential_restitution, other.tangential_restitution),
            consolidation_cohesion: rule(self.consolidation_cohesion, other.consolidation_cohesion),
            liquid_fraction: rule(self.liquid_fraction, other.liquid_fraction),
            surface_tension: rule(self.surface_tension, other.surface_tension),
            contact_angle: rule(self.contact_angle, other.contact_angle),
        }
    }

    /// As a grain has them: what is omitted is 0, but for a strength and what describes a liquid.
    fn of_grain(self) -> Self {
        Self {
            crushing_strength: self.crushing_strength,
            surface_tension: self.surface_tension,
            contact_angle: self.contact_angle,
            ..self.combine(Self::default(), |value, _| value.or(Some(0.0)))
        }
    }

    fn with_defaults(self) -> ContactProperties {
        ContactProperties {
            friction: self.friction.unwrap_or(0.0),
            restitution: self.restitution.unwrap_or(0.0),
            rolling_friction: self.rolling_friction.unwrap_or(0.0),
            twisting_friction: self.twisting_friction.unwrap_or(0.0),
            adhesion_energy: self.adhesion_energy.unwrap_or(0.0),
            crushing_strength: self.crushing_strength,
            tangential_restitution: self.tangential_restitution.unwrap_or(0.0),
            consolidation_cohesion: self.consolidation_cohesion.unwrap_or(0.0),
            liquid_fraction: self.liquid_fraction.unwrap_or(0.0),
            surface_tension: self.surface_tension.unwrap_or(WATER_TENSION),
            contact_angle: self.contact_angle.unwrap_or(0.0),
            effective_moduli: None,
        }
    }
}

/// What meets at a contact. It decides what an omitted property means.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub enum Sides {
    Grains,
    /// A grain, and second a wall or body.
    GrainAndWall,
    /// A body, and a wall or another body.
    BodyAndWall,
}

impl ContactProperties {
    fn validate(&self) -> Result<()> {
        let up_to = |key, value: f64, most: f64, help: &str| {
            let rule = format!("from 0 to {most}");
            require(key, value, (0.0..=most).contains(&value), &rule, help)
        };
        let help = "give the Coulomb coefficient; most grains have 0.2 to 0.8";
        up_to("friction", self.friction, 1000.0, help)?;
        let help = "0 does not bounce and 1 loses no energy";
        up_to("restitution", self.restitution, 1.0, help)?;
        let help = "give the dimensionless coefficient; 0.1 is a rough grain";
        up_to("rolling_friction", self.rolling_friction, 1000.0, help)?;
        up_to("twisting_friction", self.twisting_friction, 1000.0, help)?;
        if let Some(strength) = self.crushing_strength {
            let help =
                "give it in Pa; rock has about 1e7. Leave it out for grains that never crush";
            require_positive("crushing_strength", strength, help)?;
        }
        let help = "0 stops the slip, and 1 reverses it; hard elastic balls have 0.44";
        up_to(
            "tangential_restitution",
            self.tangential_restitution,
            1.0,
            help,
        )?;
        let help =
            "give the share of the pressing force that holds a contact afterwards, such as 0.2";
        up_to(
            "consolidation_cohesion",
            self.consolidation_cohesion,
            0.9,
            help,
        )?;
        let help =
            "give the liquid's volume over the grains', such as 0.01; with more, bridges merge";
        up_to("liquid_fraction", self.liquid_fraction, MOST_LIQUID, help)?;
        let help = "give it in N/m; water has 0.072";
        require_positive("surface_tension", self.surface_tension, help)?;
        up_to("surface_tension", self.surface_tension, MOST_TENSION, help)?;
        let degrees = self.contact_angle_deg();
        let help = "a liquid that does not wet the grains forms no bridges";
        require(
            "contact_angle_deg",
            degrees,
            (0.0..=90.0).contains(&degrees),
            "from 0 to 90",
            help,
        )?;
        let help = "give the work of adhesion in J/m²";
        require_not_negative("adhesion_energy", self.adhesion_energy, help)
    }
}

/// Density and contact properties. Where two materials meet, the smaller value of each applies,
/// unless a [`MaterialPair`] gives it. See [`ContactProperties`] for the reduced radius.
///
/// A property that is not set is 0 in a grain. In a wall or body it leaves the value to the
/// material that touches it.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    name: String,
    density: Option<f64>,
    youngs_modulus: Option<f64>,
    poisson_ratio: Option<f64>,
    breakage: Option<Breakage>,
    contact: StatedProperties,
}

impl Material {
    /// A material with Coulomb coefficient `friction`, and nothing else set.
    pub fn new(name: impl Into<String>, friction: f64) -> Self {
        Self {
            name: name.into(),
            density: None,
            youngs_modulus: None,
            poisson_ratio: None,
            breakage: None,
            contact: StatedProperties {
                friction: Some(friction),
                ..StatedProperties::default()
            },
        }
    }

    pub(crate) fn with_friction(mut self, friction: f64) -> Self {
        self.contact.friction = Some(friction);
        self
    }

    /// Sets the density of the solid in kg/m³. Only grains need one.
    #[must_use]
    pub fn with_density(mut self, density: f64) -> Self {
        self.density = Some(density);
        self
    }

    /// Sets the ratio of rebound speed to impact speed, from 0 to 1.
    #[must_use]
    pub fn with_restitution(mut self, restitution: f64) -> Self {
        self.contact.restitution = Some(restitution);
        self
    }

    /// Sets the most torque against rolling, over the normal force times the reduced radius.
    #[must_use]
    pub fn with_rolling_friction(mut self, rolling_friction: f64) -> Self {
        self.contact.rolling_friction = Some(rolling_friction);
        self
    }

    /// Sets the most torque about the normal, over the normal force times the reduced radius.
    #[must_use]
    pub fn with_twisting_friction(mut self, twisting_friction: f64) -> Self {
        self.contact.twisting_friction = Some(twisting_friction);
        self
    }

    /// Sets the work of adhesion w in J/m². The pull-off force is 1.5 π w times the reduced radius.
    /// It acts only in contacts of which at least one side is a grain.
    #[must_use]
    pub fn with_adhesion_energy(mut self, adhesion_energy: f64) -> Self {
        self.contact.adhesion_energy = Some(adhesion_energy);
        self
    }

    /// Sets the strength σ in Pa. A contact's normal force is then at most σ d² / 0.9, with d the
    /// grain's diameter. Without it a grain has no such limit.
    #[must_use]
    pub fn with_crushing_strength(mut self, crushing_strength: f64) -> Self {
        self.contact.crushing_strength = Some(crushing_strength);
        self
    }

    contact_setters!();

    /// Makes its contacts with grains elastic, after Hertz and Mindlin, with this modulus in Pa.
    #[must_use]
    pub fn with_youngs_modulus(mut self, youngs_modulus: f64) -> Self {
        self.youngs_modulus = Some(youngs_modulus);
        self
    }

    /// Sets Poisson's ratio of an elastic material. It is 0.3 by default.
    #[must_use]
    pub fn with_poisson_ratio(mut self, poisson_ratio: f64) -> Self {
        self.poisson_ratio = Some(poisson_ratio);
        self
    }

    /// Lets its grains break.
    #[must_use]
    pub fn with_breakage(mut self, breakage: Breakage) -> Self {
        self.breakage = Some(breakage);
        self
    }

    /// How its grains break, if they do.
    pub fn breakage(&self) -> Option<Breakage> {
        self.breakage
    }

    /// What it adds to 1 / E* and to 1 / G*, in 1/Pa.
    fn compliances(&self) -> DVec2 {
        let ratio = self.poisson_ratio.unwrap_or(USUAL_POISSON_RATIO);
        let factors = DVec2::new(1.0 - ratio * ratio, 2.0 * (2.0 - ratio) * (1.0 + ratio));
        self.youngs_modulus
            .map_or(DVec2::ZERO, |modulus| factors / modulus)
    }

    /// The name, unique in its scene.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The density in kg/m³, if set.
    pub fn density(&self) -> Option<f64> {
        self.density
    }

    /// The Coulomb coefficient, for sticking and sliding alike.
    pub fn friction(&self) -> f64 {
        self.contact.with_defaults().friction
    }

    /// The ratio of rebound speed to impact speed, from 0 to 1.
    pub fn restitution(&self) -> f64 {
        self.contact.with_defaults().restitution
    }

    /// The most torque against rolling, over the normal force times the reduced radius.
    pub fn rolling_friction(&self) -> f64 {
        self.contact.with_defaults().rolling_friction
    }

    /// The most torque about the normal, over the normal force times the reduced radius.
    pub fn twisting_friction(&self) -> f64 {
        self.contact.with_defaults().twisting_friction
    }

    /// The work of adhesion w in J/m².
    pub fn adhesion_energy(&self) -> f64 {
        self.contact.with_defaults().adhesion_energy
    }

    /// The strength in Pa, if set.
    pub fn crushing_strength(&self) -> Option<f64> {
        self.contact.crushing_strength
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(density) = self.density {
            require_positive("density", density, "give it in kg/m³; glass has 2500")?;
        }
        if let Some(breakage) = self.breakage {
            breakage.validate()?;
            if self.density.is_none()
                || breakage.impacts.is_none() && self.crushing_strength().is_none()
            {
                let message = "the material has a breakage, but no density, or nothing that would break its grains";
                let help = "give it a density, and a crushing_strength or a breakage with impact_selectivity";
                return Err(Error::input(message, help).for_key("breakage"));
            }
        }
        if let Some(modulus) = self.youngs_modulus {
            let help = "give it in Pa; glass has 7e10, and rubber 1e6";
            require(
                "youngs_modulus",
                modulus,
                modulus >= LEAST_MODULUS,
                "at least 1000",
                help,
            )?;
        }
        if let Some(ratio) = self.poisson_ratio {
            require(
                "poisson_ratio",
                ratio,
                (0.0..=0.5).contains(&ratio),
                "from 0 to 0.5",
                "glass has 0.22, and rubber 0.5",
            )?;
            if self.youngs_modulus.is_none() {
                let message =
                    "poisson_ratio is given, but without a youngs_modulus the material is rigid";
                return Err(
                    Error::input(message, "add youngs_modulus, or remove poisson_ratio")
                        .for_key("poisson_ratio"),
                );
            }
        }
        self.contact.with_defaults().validate()
    }
}

/// Properties for two materials that replace the smaller of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialPair {
    /// The lower id first.
    pub(crate) materials: [MaterialId; 2],
    contact: StatedProperties,
}

impl MaterialPair {
    /// A pair that replaces nothing yet. The order does not matter, and the two may be the same.
    pub fn new(first: MaterialId, second: MaterialId) -> Self {
        Self {
            materials: [first.min(second), first.max(second)],
            contact: StatedProperties::default(),
        }
    }

    /// Sets [`ContactProperties::friction`].
    #[must_use]
    pub fn with_friction(mut self, friction: f64) -> Self {
        self.contact.friction = Some(friction);
        self
    }

    /// Sets [`ContactProperties::restitution`].
    #[must_use]
    pub fn with_restitution(mut self, restitution: f64) -> Self {
        self.contact.restitution = Some(restitution);
        self
    }

    /// Sets [`ContactProperties::rolling_friction`].
    #[must_use]
    pub fn with_rolling_friction(mut self, rolling_friction: f64) -> Self {
        self.contact.rolling_friction = Some(rolling_friction);
        self
    }

    /// Sets [`ContactProperties::twisting_friction`].
    #[must_use]
    pub fn with_twisting_friction(mut self, twisting_friction: f64) -> Self {
        self.contact.twisting_friction = Some(twisting_friction);
        self
    }

    /// Sets [`ContactProperties::adhesion_energy`].
    #[must_use]
    pub fn with_adhesion_energy(mut self, adhesion_energy: f64) -> Self {
        self.contact.adhesion_energy = Some(adhesion_energy);
        self
    }

    /// Sets [`ContactProperties::crushing_strength`].
    #[must_use]
    pub fn with_crushing_strength(mut self, crushing_strength: f64) -> Self {
        self.contact.crushing_strength = Some(crushing_strength);
        self
    }

    contact_setters!();

    pub(crate) fn validate(&self, materials: &[Material]) -> Result<()> {
        for id in self.materials {
            id.among(materials)?;
        }
        self.contact.with_defaults().validate()
    }

    /// Fills in what the pair leaves open from its two materials, given in the order of `sides`.
    pub(crate) fn resolve(&self, materials: [&Material; 2], sides: Sides) -> ContactProperties {
        let [first, second] = materials.map(|material| material.contact);
        let (first, second) = match sides {
            Sides::Grains => (first.of_grain(), second.of_grain()),
            Sides::GrainAndWall => (first.of_grain(), second),
            Sides::BodyAndWall => (first, second),
        };
        let smaller = first.combine(second, |a, b| a.into_iter().chain(b).reduce(f64::min));
        let compliances = materials[0].compliances() + materials[1].compliances();
        ContactProperties {
            effective_moduli: (compliances.x > 0.0).then(|| compliances.recip().to_array()),
            ..self.contact.combine(smaller, Option::or).with_defaults()
        }
    }
}

// For granum's own crates.
#[doc(hidden)]
impl ContactProperties {
    /// The contact angle in degrees, without the rounding error of the way through radians.
    pub fn contact_angle_deg(&self) -> f64 {
        (self.contact_angle.to_degrees() * 1e9).round() / 1e9
    }

    /// The pull-off force for a unit of reduced radius, in internal units.
    pub fn pull_off(&self, units: &Units) -> f64 {
        1.5 * PI * self.adhesion_energy * units.time / units.mass * units.time
    }

    /// The pull of a liquid bridge at no gap, for a unit of reduced radius, in internal units.
    pub fn capillary_pull(&self, units: &Units) -> f64 {
        let tension = f64::from(self.liquid_fraction > 0.0) * self.surface_tension;
        4.0 * PI * tension * self.contact_angle.cos() * units.time / units.mass * units.time
    }

    /// Whether the two sides pull on each other in any way.
    pub fn attracts(&self) -> bool {
        self.adhesion_energy + self.liquid_fraction + self.consolidation_cohesion > 0.0
    }

    /// The crushing strength in internal units; `UNLIMITED` if there is none.
    pub fn strength(&self, units: &Units) -> f64 {
        let stress = units.energy() / units.length.powi(3);
        (self.crushing_strength).map_or(UNLIMITED, |pascals| (pascals / stress).min(UNLIMITED))
    }
}

/// The density in kg/m³ of a material of which grains are to be made.
pub(crate) fn grain_density(id: MaterialId, materials: &[Material]) -> Result<f64> {
    let material = id.among(materials)?;
    material.density().ok_or_else(|| {
        let name = material.name();
        Error::input(
            format!("the material {name:?} has no density, which a grain needs"),
            "give the material a density in kg/m³",
        )
        .for_key("material")
    })
}
