//! The arrays that both kinds of VTK file give.

use crate::grain_file::columns::component_names;
use crate::grain_file::quantity::Quantity::{self, X, Y, Z};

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
