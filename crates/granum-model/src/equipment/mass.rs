//! A body's mass, centre of mass and inertia.

use glam::{DMat3, DVec3};
use granum_base::checks::require;
use granum_base::{Error, Result};
use granum_geometry::{Moments, Shape, principal_axes};

use super::body::{Body, BodyPart};
use crate::Material;

/// The share of its largest entry by which a typed tensor may miss symmetry or the triangle inequality.
const ROUNDING: f64 = 1e-3;
/// A smaller ratio of principal moments is lost in the f32 of a solve.
const LEAST_RATIO: f64 = 1e-9;

/// How a body's mass is spread, from [`Scene::mass_properties`](crate::Scene::mass_properties).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MassProperties {
    /// In kg.
    pub mass: f64,
    /// In m and the body's coordinates.
    pub center_of_mass: DVec3,
    /// About the centre of mass, in kg m² and the body's axes.
    pub inertia: DMat3,
}

impl MassProperties {
    /// Computes and checks the properties of a valid body.
    pub(crate) fn of(body: &Body, materials: &[Material]) -> Result<Self> {
        let computed = mass_moments(body, materials);
        let (mass, center, inertia) = match (body.mass, body.inertia, computed) {
            (mass, inertia, Ok(moments)) => {
                let mass = mass.unwrap_or(moments.amount);
                let inertia = inertia.unwrap_or(moments.gyration() * mass);
                (mass, moments.center, inertia)
            }
            // A part of no volume leaves the centre at the origin, but a missing density does not.
            (Some(mass), Some(inertia), Err(error))
                if body.center_of_mass.is_some() || error.key() != Some("material") =>
            {
                (mass, DVec3::ZERO, inertia)
            }
            (_, _, Err(error)) => return Err(error),
        };
        let help = "give sizes in metres, and the mass in kg or the density in kg/m³";
        let is_usable = (1e-100..1e100).contains(&mass);
        require("mass", mass, is_usable, "from 1e-100 to 1e100", help)?;
        check_inertia(inertia, body.name())?;
        Ok(Self {
            mass,
            center_of_mass: body.center_of_mass.unwrap_or(center),
            inertia: (inertia + inertia.transpose()) / 2.0,
        })
    }
}

/// The moments of the parts' mass; of their volume if only the total mass is known.
fn mass_moments(body: &Body, materials: &[Material]) -> Result<Moments> {
    let material = |part: &BodyPart| &materials[part.material().index()];
    let parts = || body.parts().iter();
    let volumes = parts()
        .map(|part| Moments::of(part.shape()).ok_or_else(|| no_volume(body.name(), part.shape())));
    let volumes = volumes.collect::<Result<Vec<_>>>()?;
    let is_uniform = body.mass.is_some() && parts().all(|part| material(part).density().is_none());
    let weighed = parts().zip(volumes).map(|(part, volume)| {
        let density = material(part).density().or(is_uniform.then_some(1.0));
        let density = density.ok_or_else(|| {
            let (name, body) = (material(part).name(), body.name());
            Error::input(
                format!("the material {name:?} has no density, which the body {body:?} needs"),
                "give the material a density in kg/m³; a body of which no material has one takes a mass",
            )
            .for_key("material")
        })?;
        Ok(volume.placed(density, part.pose().normalized()))
    });
    Ok(Moments::sum(&weighed.collect::<Result<Vec<_>>>()?))
}

fn no_volume(body: &str, shape: &Shape) -> Error {
    let help = "give the body both mass and inertia";
    let (what, help) = match shape {
        Shape::Mesh { .. } => (
            "a mesh that is open or flat",
            "close the mesh, or give the body both mass and inertia",
        ),
        Shape::External => ("no geometry", help),
        _ => ("a sheet without thickness", help),
    };
    let message =
        format!("the body {body:?} has {what}, so its mass properties cannot be computed");
    Error::input(message, help).for_key("shape")
}

fn check_inertia(inertia: DMat3, body: &str) -> Result<()> {
    let refuse = |why: String, help: &str| {
        let message = format!("the inertia of the body {body:?} is impossible: {why}");
        Err(Error::input(message, help).for_key("inertia"))
    };
    let rows = inertia.transpose().to_cols_array_2d();
    if !inertia.is_finite() {
        return refuse(format!("{rows:?} is not finite"), "give it in kg m²");
    }
    let entries = inertia.abs().to_cols_array();
    let largest = entries.into_iter().fold(0.0, f64::max);
    if !inertia.abs_diff_eq(inertia.transpose(), ROUNDING * largest) {
        let help = "give each product of inertia on both sides of the diagonal";
        return refuse(format!("{rows:?} is not symmetric"), help);
    }
    let (moments, _) = principal_axes((inertia + inertia.transpose()) / 2.0);
    let (least, most) = (moments.min_element(), moments.max_element());
    let listed = moments.to_array();
    if least <= LEAST_RATIO * most {
        let why =
            format!("of its principal moments, {listed:?}, one is negative or next to nothing");
        let help = "give three positive moments within a factor of 1e9, in kg m²";
        return refuse(why, help);
    }
    if most * (1.0 - ROUNDING) > moments.element_sum() - most {
        let why =
            format!("of its principal moments, {listed:?}, one exceeds the sum of the others");
        let help = "check the values; a thin plate reaches the sum, and nothing passes it";
        return refuse(why, help);
    }
    Ok(())
}
