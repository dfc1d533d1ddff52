//! `[materials.NAME]`, `[[material_pairs]]`, and the keys elsewhere that name a material.

use granum_model::{
    Breakage, ContactProperties, Material, MaterialId, MaterialPair, Result, Scene,
};

use super::keys::*;
use super::table::Table;
use super::tree::Place;
use crate::message::{excerpt, undefined};

pub(super) const KEYS: Keys = keys! {
    "A material. A contact takes the smaller value of each property, unless [[material_pairs]] \
     gives it. An omitted property is 0 in a grain; in a wall or body it leaves the value to the \
     other side.";
    density: POSITIVE => "In kg/m³. Grains need it, and so do bodies without a mass.";
    friction: NON_NEGATIVE.at_most(1000.0).required() => "The Coulomb coefficient.";
    OPTIONAL_KEYS;
    youngs_modulus: POSITIVE => "In Pa. It makes contacts with grains elastic; without it the material is rigid.";
    poisson_ratio: NON_NEGATIVE.at_most(0.5) => "Of an elastic material; 0.3 by default.";
    breakage: table(BREAKAGE_KEYS);
};
const BREAKAGE_KEYS: Keys = keys! {
    "Lets the material's grains break, at its crushing_strength or in impacts.";
    smallest_diameter: POSITIVE.required() => "No fragment is smaller, in m.";
    largest_fragment: NUMBER.at_least(0.25).at_most(0.79).or("0.7") =>
        "The top of the fragments' sizes, over the parent's diameter.";
    exponent: NUMBER.at_least(0.1).at_most(10.0).or("1") =>
        "The m of the share (d / largest)^m of their mass that is finer than d.";
    impact_selectivity: POSITIVE => "Vogel and Peukert's f, in kg/(J m). Without it no impact breaks a grain.";
    impact_threshold: NON_NEGATIVE => "With that: the diameter times the energy per mass below which none does, in J m/kg.";
};
pub(super) const PAIR_KEYS: Keys = keys! {
    "What holds between two materials. A property left out is the smaller of their own.";
    materials: list(&TEXT).of_length(2, 2).required() => "The names of the two materials.";
    friction: NON_NEGATIVE.at_most(1000.0) => "The Coulomb coefficient.";
    OPTIONAL_KEYS;
};
/// The resolved scene shows no default for these, since a wall's omission differs from 0.
const OPTIONAL_KEYS: Keys = keys! {
    restitution: NON_NEGATIVE.at_most(1.0) => "The speed of parting over that of impact.";
    rolling_friction: NON_NEGATIVE =>
        "The most torque against rolling, over the reduced radius R* times the normal force.";
    twisting_friction: NON_NEGATIVE =>
        "The most torque against turning about the normal, over the reduced radius R* times the \
         normal force.";
    adhesion_energy: NON_NEGATIVE =>
        "The work of adhesion w in J/m². The pull-off force is 1.5 π w R*.";
    crushing_strength: POSITIVE =>
        "The strength σ in Pa. A contact's normal force is at most σ d² / 0.9, with d the grain's \
         diameter.";
    tangential_restitution: NON_NEGATIVE.at_most(1.0) =>
        "The largest share of its slip that a contact reverses in an impact.";
    consolidation_cohesion: NON_NEGATIVE.at_most(0.9) =>
        "The pull-off force over the largest normal force that the contact has carried.";
    liquid_fraction: NON_NEGATIVE.at_most(0.05) =>
        "The volume of liquid over that of the grains. It forms bridges between them.";
    surface_tension: POSITIVE.at_most(10.0) => "Of that liquid, in N/m; by default water's 0.072.";
    contact_angle_deg: NON_NEGATIVE.at_most(90.0) => "Of that liquid on the surface; 0 by default.";
};

type With<T> = fn(T, f64) -> T;
type Get = fn(&ContactProperties) -> Option<f64>;

/// What each optional key sets in a material and in a pair, and what a contact then has.
const OPTIONAL: [(&str, With<Material>, With<MaterialPair>, Get); 10] = [
    (
        "restitution",
        Material::with_restitution,
        MaterialPair::with_restitution,
        |contact| Some(contact.restitution),
    ),
    (
        "rolling_friction",
        Material::with_rolling_friction,
        MaterialPair::with_rolling_friction,
        |contact| Some(contact.rolling_friction),
    ),
    (
        "twisting_friction",
        Material::with_twisting_friction,
        MaterialPair::with_twisting_friction,
        |contact| Some(contact.twisting_friction),
    ),
    (
        "adhesion_energy",
        Material::with_adhesion_energy,
        MaterialPair::with_adhesion_energy,
        |contact| Some(contact.adhesion_energy),
    ),
    (
        "crushing_strength",
        Material::with_crushing_strength,
        MaterialPair::with_crushing_strength,
        |contact| contact.crushing_strength,
    ),
    (
        "tangential_restitution",
        Material::with_tangential_restitution,
        MaterialPair::with_tangential_restitution,
        |contact| {
            if_used(
                contact.tangential_restitution,
                contact.tangential_restitution,
            )
        },
    ),
    (
        "consolidation_cohesion",
        Material::with_consolidation_cohesion,
        MaterialPair::with_consolidation_cohesion,
        |contact| {
            if_used(
                contact.consolidation_cohesion,
                contact.consolidation_cohesion,
            )
        },
    ),
    (
        "liquid_fraction",
        Material::with_liquid_fraction,
        MaterialPair::with_liquid_fraction,
        |contact| if_used(contact.liquid_fraction, contact.liquid_fraction),
    ),
    (
        "surface_tension",
        Material::with_surface_tension,
        MaterialPair::with_surface_tension,
        |contact| if_used(contact.surface_tension, contact.liquid_fraction),
    ),
    (
        "contact_angle_deg",
        |material, degrees| material.with_contact_angle(degrees.to_radians()),
        |pair, degrees| pair.with_contact_angle(degrees.to_radians()),
        |contact| if_used(contact.contact_angle_deg(), contact.liquid_fraction),
    ),
];

/// A `value` of a model that acts only if its `strength` is above 0.
fn if_used(value: f64, strength: f64) -> Option<f64> {
    (strength > 0.0).then_some(value)
}

/// The properties of a contact under the keys of a material. For granum's own crates.
pub fn contact_properties(contact: &ContactProperties) -> Vec<(&'static str, f64)> {
    let optional = (OPTIONAL.iter()).filter_map(|&(key, .., get)| Some((key, get(contact)?)));
    let friction = ("friction", contact.friction);
    let moduli = contact.effective_moduli.into_iter().flatten();
    let elastic = ["effective_modulus", "effective_shear_modulus"]
        .into_iter()
        .zip(moduli);
    std::iter::once(friction)
        .chain(optional)
        .chain(elastic)
        .collect()
}

/// Whether a material may omit this contact property.
pub(super) fn is_optional(key: &str) -> bool {
    OPTIONAL.iter().any(|&(name, ..)| name == key)
}

pub(super) fn read(mut materials: Table, scene: &mut Scene) -> Result<()> {
    for (name, node) in materials.entries() {
        let mut table = Table::open(node, format!("[materials.{}]", excerpt(name)))?;
        table.allow(KEYS)?;
        let mut material = Material::new(name, table.need("friction")?);
        for (key, with, ..) in OPTIONAL {
            material = table.apply(key, material, with)?;
        }
        material = table.apply("density", material, Material::with_density)?;
        material = table.apply("youngs_modulus", material, Material::with_youngs_modulus)?;
        material = table.apply("poisson_ratio", material, Material::with_poisson_ratio)?;
        if let Some(breakage) = table.optional("breakage", breakage)? {
            material = material.with_breakage(breakage);
        }
        scene.add_material(material).map_err(|e| table.locate(e))?;
    }
    Ok(())
}

fn breakage(mut table: Table) -> Result<Breakage> {
    table.allow(BREAKAGE_KEYS)?;
    let breakage = Breakage::new(table.length("smallest_diameter")?)
        .with_largest_fragment(table.or_default("largest_fragment")?)
        .with_exponent(table.or_default("exponent")?);
    Ok(
        match table.has("impact_selectivity") || table.has("impact_threshold") {
            true => breakage.with_impacts(
                table.need("impact_selectivity")?,
                table.need("impact_threshold")?,
            ),
            false => breakage,
        },
    )
}

pub(super) fn read_pair(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(PAIR_KEYS)?;
    let place = table.place_of("materials");
    let names: Vec<String> = table.values("materials", "a material")?;
    let [first, second] = &names[..] else {
        return Err(place.refuse(
            format!("materials has {} names, but a pair has 2", names.len()),
            "write it like [\"ore\", \"steel\"]",
        ));
    };
    let mut pair = MaterialPair::new(named(first, place, scene)?, named(second, place, scene)?);
    pair = table.apply("friction", pair, MaterialPair::with_friction)?;
    for (key, _, with, _) in OPTIONAL {
        pair = table.apply(key, pair, with)?;
    }
    scene.add_material_pair(pair).map_err(|e| table.locate(e))
}

/// The material that the table's `material` key names.
pub(super) fn of(table: &Table, scene: &Scene) -> Result<MaterialId> {
    let name: String = table.need("material")?;
    named(&name, table.place_of("material"), scene)
}

pub(super) fn named(name: &str, place: &Place, scene: &Scene) -> Result<MaterialId> {
    scene.material_id(name).ok_or_else(|| {
        let known: Vec<&str> = scene.materials().iter().map(Material::name).collect();
        undefined("material", name, &known, "[materials.NAME]").at(place.to_string())
    })
}
