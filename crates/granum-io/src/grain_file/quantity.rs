//! What a column's name means.

use super::unit_names::split_unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub(crate) enum Quantity {
    X, Y, Z, Radius, Diameter,
    Vx, Vy, Vz, Wx, Wy, Wz, Qw, Qx, Qy, Qz,
    Density, Mass, Material, Type, Clump, Id, LockedRotation, Fixed,
}

use Quantity::*;

/// The names of each quantity, in lower case and without spaces or punctuation.
#[rustfmt::skip]
pub(super) const NAMES: [(Quantity, &[&str]); 23] = [
    (X, &["x", "posx", "positionx", "points0", "pos0", "positions0", "px"]),
    (Y, &["y", "posy", "positiony", "points1", "pos1", "positions1", "py"]),
    (Z, &["z", "posz", "positionz", "points2", "pos2", "positions2", "pz"]),
    (Radius, &["radius", "r", "rad", "radii"]),
    (Diameter, &["diameter", "d", "diam", "dia", "diameters"]),
    (Vx, &["vx", "velx", "velocityx", "velocity0", "velocities0", "velo0", "vel0", "v0", "u0"]),
    (Vy, &["vy", "vely", "velocityy", "velocity1", "velocities1", "velo1", "vel1", "v1", "u1"]),
    (Vz, &["vz", "velz", "velocityz", "velocity2", "velocities2", "velo2", "vel2", "v2", "u2"]),
    (Wx, &["wx", "omegax", "omega0", "spin0", "angularvelocityx", "angularvelocity0"]),
    (Wy, &["wy", "omegay", "omega1", "spin1", "angularvelocityy", "angularvelocity1"]),
    (Wz, &["wz", "omegaz", "omega2", "spin2", "angularvelocityz", "angularvelocity2"]),
    (Qw, &["qw", "quatw"]),
    (Qx, &["qx", "quati"]),
    (Qy, &["qy", "quatj"]),
    (Qz, &["qz", "quatk"]),
    (Density, &["density"]),
    (Mass, &["mass"]),
    (Material, &["material"]),
    (Type, &["type"]),
    (Clump, &["clump"]),
    (Id, &["id"]),
    (LockedRotation, &["lockedrotation"]),
    (Fixed, &["fixed"]),
];

impl Quantity {
    /// The quantity that a header cell names, with or without a unit in brackets.
    pub(super) fn named(cell: &str) -> Option<Self> {
        let name = plain(cell);
        let entry = NAMES.iter().find(|(_, names)| names.contains(&&*name));
        entry.map(|&(quantity, _)| quantity)
    }

    /// That of each of a header's `cells`. Beside `x`, `p_x` is a momentum and not Lethe's position.
    /// Beside another velocity, `U` is that of a fluid.
    pub(super) fn of_header(cells: &[impl AsRef<str>]) -> Vec<Option<Self>> {
        let cells = || cells.iter().map(AsRef::as_ref);
        let is_outranked = |cell: &str, (quantity, aliases): (Self, [&str; 3])| {
            let is_alias = |cell: &str| aliases.contains(&plain(cell).as_str());
            is_alias(cell)
                && cells().any(|other| Self::named(other) == Some(quantity) && !is_alias(other))
        };
        let rules = [(X, ["px", "py", "pz"]), (Vx, ["u0", "u1", "u2"])];
        let named = |cell| {
            Self::named(cell).filter(|_| !rules.into_iter().any(|rule| is_outranked(cell, rule)))
        };
        cells().map(named).collect()
    }

    /// Whether its cells are numbers that granum uses.
    pub(super) fn is_measure(self) -> bool {
        (self as usize) < Material as usize
    }

    pub(super) fn name(self) -> &'static str {
        NAMES[self as usize].1[0]
    }
}

/// A header cell's name in lower case, without its unit, spaces or punctuation.
pub(super) fn plain(cell: &str) -> String {
    let letters = split_unit(cell).0.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}
