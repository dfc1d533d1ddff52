//! Typed handles to the parts of a scene. Each counts from 0 in the order of adding.

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(#[doc(hidden)] pub u32);

        impl $name {
            /// The id as a number, which counts from 0 in the order of adding.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A grain of one `Scene` or its world: the `id` column of `final.csv`.
    /// It never changes, and never passes to another grain.
    GrainId;
    /// A material of one `Scene`.
    MaterialId;
    /// A clump of one `Scene`.
    ClumpId;
    /// A wall of one `Scene`.
    WallId;
    /// A group of fixed grains of one `Scene`.
    FixedGroupId;
    /// A rigid body of one `Scene`.
    BodyId;
    /// A joint of one `Scene`.
    JointId;
    /// An inserter of one `Scene`.
    InserterId;
    /// A sink of one `Scene`.
    SinkId;
    /// A probe of one `Scene`.
    ProbeId;
    /// An event of one `Scene`.
    EventId;
}

// These are part of the checkpoint format.
crate::stored! { EventId { 0 } GrainId { 0 } MaterialId { 0 } }
