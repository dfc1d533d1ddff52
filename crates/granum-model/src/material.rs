//! What grains and walls are made of, and what holds where two materials meet.

use std::f64::consts::PI;

use granum_base::checks::{require, require_not_negative, require_positive, too_large};
use granum_base::{Error, MaterialId, Result, UNLIMITED, Units};

use crate::Method;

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
        }
    }

    /// As a grain has them: what is omitted is 0, but an omitted strength has no limit.
    fn of_grain(self) -> Self {
        Self {
            crushing_strength: self.crushing_strength,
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
    contact: StatedProperties,
}

impl Material {
    /// A material with Coulomb coefficient `friction`, and nothing else set.
    pub fn new(name: impl Into<String>, friction: f64) -> Self {
        Self {
            name: name.into(),
            density: None,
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
        self.contact.combine(smaller, Option::or).with_defaults()
    }
}

// For granum's own crates.
#[doc(hidden)]
impl ContactProperties {
    /// The pull-off force for a unit of reduced radius, in internal units.
    pub fn pull_off(&self, units: &Units) -> f64 {
        1.5 * PI * self.adhesion_energy * units.time / units.mass * units.time
    }

    /// The crushing strength in internal units; `UNLIMITED` if there is none.
    pub fn strength(&self, units: &Units) -> f64 {
        let stress = units.energy() / units.length.powi(3);
        (self.crushing_strength).map_or(UNLIMITED, |pascals| (pascals / stress).min(UNLIMITED))
    }
}

/// Refuses properties for which `method` has no rows. `table` has those of all contacts.
pub(crate) fn check_method(
    method: Method,
    table: &[ContactProperties],
    units: &Units,
) -> Result<()> {
    if method == Method::Auto {
        return Ok(());
    }
    let name = method.name();
    if table.iter().any(|pair| pair.strength(units) < UNLIMITED) {
        return Err(Error::input(
            format!(
                "a material has a crushing_strength, but no grain yields under the method {name:?}"
            ),
            "choose the method \"auto\", or remove crushing_strength",
        )
        .for_key("method"));
    }
    if !(method.is_interior() || method == Method::Lemke) {
        return Ok(());
    }
    let mut frictions = table.iter().flat_map(|pair| {
        [
            ("rolling_friction", pair.rolling_friction),
            ("twisting_friction", pair.twisting_friction),
        ]
    });
    let Some((key, value)) = frictions.find(|&(_, value)| value > 0.0) else {
        return Ok(());
    };
    Err(Error::input(
        format!("a {key} is {value:?}, but the method {name:?} has no such friction"),
        format!("choose the method \"auto\", \"apgd\" or \"pgs\", or set {key} to 0"),
    )
    .for_key("method"))
}

/// A property in `table` that the other published methods have, but `lemke` has not.
pub(crate) fn lacking_in_lemke(table: &[ContactProperties], units: &Units) -> Option<&'static str> {
    (table.iter().any(|pair| pair.pull_off(units) > 0.0)).then_some("adhesion")
}

/// Refuses a force between two `materials` that exceeds `limit` in internal units.
pub(crate) fn check_magnitudes(
    materials: &[Material],
    table: &[ContactProperties],
    units: &Units,
    limit: f64,
) -> Result<()> {
    let Some(index) = table.iter().position(|pair| pair.pull_off(units) > limit) else {
        return Ok(());
    };
    let [a, b] = [index / materials.len(), index % materials.len()].map(|n| materials[n].name());
    Err(too_large(
        format!(
            "the adhesion_energy between {a:?} and {b:?} is out of all proportion to the grains' mass"
        ),
        "give it in J/m²; dry powders have about 0.05",
    ))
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
