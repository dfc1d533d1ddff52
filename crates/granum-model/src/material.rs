//! What grains and walls are made of.

use crate::error::{Result, require, require_positive};

/// A material of one [`Scene`](crate::Scene).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MaterialId(pub(crate) u32);

impl MaterialId {
    /// The position in [`Scene::materials`](crate::Scene::materials).
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Density and contact properties. Where two materials meet, the smaller value of each applies.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    name: String,
    density: Option<f64>,
    friction: f64,
    restitution: f64,
}

impl Material {
    /// A material with Coulomb coefficient `friction`, no restitution and no density.
    pub fn new(name: impl Into<String>, friction: f64) -> Self {
        Self {
            name: name.into(),
            density: None,
            friction,
            restitution: 0.0,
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
        self.restitution = restitution;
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
        self.friction
    }

    /// The ratio of rebound speed to impact speed.
    pub fn restitution(&self) -> f64 {
        self.restitution
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let Some(density) = self.density {
            require_positive("density", density, "give it in kg/m³; glass has 2500")?;
        }
        require(
            "friction",
            self.friction,
            (0.0..=1000.0).contains(&self.friction),
            "from 0 to 1000",
            "give the Coulomb coefficient; most grains have 0.2 to 0.8",
        )?;
        require(
            "restitution",
            self.restitution,
            (0.0..=1.0).contains(&self.restitution),
            "from 0 to 1",
            "0 does not bounce and 1 loses no energy",
        )
    }
}
