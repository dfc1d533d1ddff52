//! What grains and walls are made of, and what holds where two materials meet.

use crate::MaterialId;
use crate::error::{Result, require, require_positive};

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
}

impl ContactProperties {
    fn validate(&self) -> Result<()> {
        let resistance = "give the dimensionless coefficient; 0.1 is a rough grain";
        let coefficients = [
            (
                "friction",
                self.friction,
                1000.0,
                "give the Coulomb coefficient; most grains have 0.2 to 0.8",
            ),
            (
                "restitution",
                self.restitution,
                1.0,
                "0 does not bounce and 1 loses no energy",
            ),
            (
                "rolling_friction",
                self.rolling_friction,
                1000.0,
                resistance,
            ),
            (
                "twisting_friction",
                self.twisting_friction,
                1000.0,
                resistance,
            ),
        ];
        for (key, value, most, help) in coefficients {
            let rule = format!("from 0 to {most}");
            require(key, value, (0.0..=most).contains(&value), &rule, help)?;
        }
        let (energy, help) = (self.adhesion_energy, "give the work of adhesion in J/m²");
        require(
            "adhesion_energy",
            energy,
            energy >= 0.0,
            "zero or more",
            help,
        )
    }
}

/// Density and contact properties. Where two materials meet, the smaller value of each applies,
/// unless a [`MaterialPair`] gives it. See [`ContactProperties`] for the reduced radius.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    name: String,
    density: Option<f64>,
    contact: ContactProperties,
}

impl Material {
    /// A material with Coulomb coefficient `friction`, no density, and all else zero.
    pub fn new(name: impl Into<String>, friction: f64) -> Self {
        Self {
            name: name.into(),
            density: None,
            contact: ContactProperties {
                friction,
                ..ContactProperties::default()
            },
        }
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
        self.contact.restitution = restitution;
        self
    }

    /// Sets the most torque against rolling, over the normal force times the reduced radius.
    #[must_use]
    pub fn with_rolling_friction(mut self, rolling_friction: f64) -> Self {
        self.contact.rolling_friction = rolling_friction;
        self
    }

    /// Sets the most torque about the normal, over the normal force times the reduced radius.
    #[must_use]
    pub fn with_twisting_friction(mut self, twisting_friction: f64) -> Self {
        self.contact.twisting_friction = twisting_friction;
        self
    }

    /// Sets the work of adhesion w in J/m². The pull-off force is 1.5 π w times the reduced radius.
    #[must_use]
    pub fn with_adhesion_energy(mut self, adhesion_energy: f64) -> Self {
        self.contact.adhesion_energy = adhesion_energy;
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
        self.contact.friction
    }

    /// The ratio of rebound speed to impact speed, from 0 to 1.
    pub fn restitution(&self) -> f64 {
        self.contact.restitution
    }

    /// The most torque against rolling, over the normal force times the reduced radius.
    pub fn rolling_friction(&self) -> f64 {
        self.contact.rolling_friction
    }

    /// The most torque about the normal, over the normal force times the reduced radius.
    pub fn twisting_friction(&self) -> f64 {
        self.contact.twisting_friction
    }

    /// The work of adhesion w in J/m².
    pub fn adhesion_energy(&self) -> f64 {
        self.contact.adhesion_energy
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(density) = self.density {
            require_positive("density", density, "give it in kg/m³; glass has 2500")?;
        }
        self.contact.validate()
    }
}

/// Properties for two materials that replace the smaller of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialPair {
    materials: [MaterialId; 2],
    friction: Option<f64>,
    restitution: Option<f64>,
    rolling_friction: Option<f64>,
    twisting_friction: Option<f64>,
    adhesion_energy: Option<f64>,
}

impl MaterialPair {
    /// A pair that replaces nothing yet. The order does not matter, and the two may be the same.
    pub fn new(first: MaterialId, second: MaterialId) -> Self {
        Self {
            materials: [first.min(second), first.max(second)],
            friction: None,
            restitution: None,
            rolling_friction: None,
            twisting_friction: None,
            adhesion_energy: None,
        }
    }

    /// Sets [`ContactProperties::friction`].
    #[must_use]
    pub fn with_friction(mut self, friction: f64) -> Self {
        self.friction = Some(friction);
        self
    }

    /// Sets [`ContactProperties::restitution`].
    #[must_use]
    pub fn with_restitution(mut self, restitution: f64) -> Self {
        self.restitution = Some(restitution);
        self
    }

    /// Sets [`ContactProperties::rolling_friction`].
    #[must_use]
    pub fn with_rolling_friction(mut self, rolling_friction: f64) -> Self {
        self.rolling_friction = Some(rolling_friction);
        self
    }

    /// Sets [`ContactProperties::twisting_friction`].
    #[must_use]
    pub fn with_twisting_friction(mut self, twisting_friction: f64) -> Self {
        self.twisting_friction = Some(twisting_friction);
        self
    }

    /// Sets [`ContactProperties::adhesion_energy`].
    #[must_use]
    pub fn with_adhesion_energy(mut self, adhesion_energy: f64) -> Self {
        self.adhesion_energy = Some(adhesion_energy);
        self
    }

    /// The two materials, the lower id first.
    pub(crate) fn materials(&self) -> [MaterialId; 2] {
        self.materials
    }

    /// Checks the pair and fills in what it leaves open from the scene's `materials`.
    pub(crate) fn resolve(&self, materials: &[Material]) -> Result<ContactProperties> {
        let a = self.materials[0].among(materials)?.contact;
        let b = self.materials[1].among(materials)?.contact;
        let resolved = ContactProperties {
            friction: self.friction.unwrap_or(a.friction.min(b.friction)),
            restitution: self.restitution.unwrap_or(a.restitution.min(b.restitution)),
            rolling_friction: self
                .rolling_friction
                .unwrap_or(a.rolling_friction.min(b.rolling_friction)),
            twisting_friction: self
                .twisting_friction
                .unwrap_or(a.twisting_friction.min(b.twisting_friction)),
            adhesion_energy: self
                .adhesion_energy
                .unwrap_or(a.adhesion_energy.min(b.adhesion_energy)),
        };
        resolved.validate().map(|()| resolved)
    }
}
