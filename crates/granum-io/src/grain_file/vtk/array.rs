//! The arrays that both kinds of VTK file give.

use glam::DVec3;

use crate::frames::FormatError;
use crate::grain_file::columns::component_names;
use crate::grain_file::quantity::Quantity::{self, X, Y, Z};
use crate::message::quoted;
use crate::number::number;

/// The name under which the points themselves are an array.
pub(super) const POINTS: &str = "Points";

/// Numbers on the points of one piece.
pub(super) struct Array {
    pub(super) name: String,
    /// The numbers for each point.
    pub(super) width: usize,
    /// They may be left out of an array that is not [wanted](is_wanted).
    pub(super) values: Vec<f64>,
    /// Whether they were saved in 32 bits, and so stand for the shortest decimal that fits.
    pub(super) is_single: bool,
    /// What the numbers from 0 stand for, if they are indices.
    pub(super) labels: Vec<String>,
}

/// Its points are its first array.
pub(super) type Piece = Vec<Array>;

pub(super) fn has_points(piece: &Piece) -> bool {
    piece.first().is_some_and(|array| array.name == POINTS)
}

/// Whether an array says something of a grain. Only the points give the position.
pub(super) fn is_wanted(name: &str, width: usize) -> bool {
    let quantity = || Quantity::named(&component_names(name, width)[0]);
    (1..=4).contains(&width) && !matches!(quantity(), None | Some(X | Y | Z))
}

/// Points that a file gives only by their spacing.
#[derive(Clone, Copy, Default)]
pub(super) struct Lattice {
    pub origin: DVec3,
    pub spacing: DVec3,
    pub counts: DVec3,
}

impl Lattice {
    /// Puts its points first in `piece`. Nothing is allocated unless an array has values for as many.
    pub fn add_to(&self, piece: &mut Piece) -> Result<(), FormatError> {
        let count = self.counts.element_product();
        let is_whole = self.counts.cmpge(DVec3::ONE).all() && self.counts.fract() == DVec3::ZERO;
        let fills = |array: &Array| {
            array.width > 0 && array.values.len() as f64 == count * array.width as f64
        };
        if !(is_whole && piece.iter().any(fills)) {
            return Err("it has no known array with a value at each point of its grid".into());
        }
        let DVec3 { x, y, .. } = self.counts;
        let point = |n: f64| {
            self.origin + self.spacing * (DVec3::new(n, n / x, n / (x * y)).floor() % self.counts)
        };
        let values = (0..count as usize)
            .flat_map(|n| point(n as f64).to_array())
            .collect();
        piece.insert(
            0,
            Array {
                name: POINTS.into(),
                width: 3,
                values,
                is_single: false,
                labels: Vec::new(),
            },
        );
        Ok(())
    }
}

/// The numbers of a grid's origin, spacing or extent.
pub(super) fn numbers<const N: usize>(text: &str) -> Result<[f64; N], FormatError> {
    let values: Option<Vec<f64>> = text.split_whitespace().map(number).collect();
    let values = values.and_then(|values| values.try_into().ok());
    values.ok_or_else(|| format!("it has {} in place of {N} numbers", quoted(text)))
}
