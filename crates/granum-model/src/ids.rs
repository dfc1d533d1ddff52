//! Typed handles to the parts of a scene. Each counts from 0 in the order of adding.

use crate::{Error, Result};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident, $what:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id as a number, which counts from 0 in the order of adding.
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// This id's entry in a list that has one for each.
            #[allow(dead_code, reason = "grains are in no list")]
            pub(crate) fn among<T>(self, list: &[T]) -> Result<&T> {
                list.get(self.index()).ok_or_else(|| unknown($what, self.0))
            }
        }
    )*};
}

ids! {
    /// A grain of one [`Scene`](crate::Scene) or its world: the `id` column of `final.csv`.
    /// It never changes, and never passes to another grain.
    GrainId, "grain";
    /// A material of one [`Scene`](crate::Scene).
    MaterialId, "material";
    /// A clump of one [`Scene`](crate::Scene).
    ClumpId, "clump";
    /// A wall of one [`Scene`](crate::Scene).
    WallId, "wall";
    /// A group of fixed grains of one [`Scene`](crate::Scene).
    FixedGroupId, "fixed_group";
    /// A rigid body of one [`Scene`](crate::Scene).
    BodyId, "body";
    /// A joint of one [`Scene`](crate::Scene).
    JointId, "joint";
    /// An inserter of one [`Scene`](crate::Scene).
    InserterId, "inserter";
    /// A sink of one [`Scene`](crate::Scene).
    SinkId, "sink";
    /// A probe of one [`Scene`](crate::Scene).
    ProbeId, "probe";
    /// An event of one [`Scene`](crate::Scene).
    EventId, "event";
}

pub(crate) fn unknown(what: &'static str, number: u32) -> Error {
    Error::input(
        format!("{what} {number} is not in this scene"),
        format!("use an id that this scene's `add_{what}` returned"),
    )
    .for_key(what)
}
