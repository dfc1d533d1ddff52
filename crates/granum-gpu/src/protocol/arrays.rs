//! The device's arrays: what each holds, how long it is, and which scenes have it.

use granum_engine::params::{COLOURS, GPU_TILE, LINK_COLOURS, MAX_MEMBERS};

use super::capacity::Capacity;
use super::constants::{
    CHOICE_WORDS, HISTORY_LENGTH, JOINT_ROWS, LOG_LENGTH, SCAN_BLOCK, numbered,
};
use super::models::Model;
use super::rows::word_pairs;

/// The size of each [`SmallBuffer`], which is the most that a uniform binding may have.
pub const SMALL_BUFFER_BYTES: u64 = 64 << 10;

numbered! {
    /// The buffers that never grow, and so have no pages.
    SmallBuffer {
        Uniforms,
        /// These two hold the parameters of each pair of materials.
        Surfaces,
        MoreSurfaces,
        Frames,
        Plan,
        Control,
        Tally,
        /// The workgroups of each phase and domain, for indirect dispatches.
        Launches,
        /// The count of submissions that the device has run to their end.
        Finished,
    }
}

/// A line reads `Name: element, its bytes, length if condition;`.
macro_rules! arrays {
    (|$capacity:ident| { $($counts:tt)* } $(
        $(#[$doc:meta])*
        $name:ident: $element:ident, $stride:literal, [$length:expr] $(if $is_used:expr)?;
    )*) => {
        /// An array in the device's memory. One that outgrows a binding is split into pages.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Array { $($(#[$doc])* $name),* }

        impl Array {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The WGSL type of an element.
            pub fn element(self) -> &'static str {
                match self { $(Self::$name => stringify!($element)),* }
            }

            /// The bytes of an element.
            pub fn stride(self) -> u64 {
                match self { $(Self::$name => $stride),* }
            }

            /// 0 in a scene that has no use for it, and otherwise at least 1, as a binding needs.
            fn length(self, $capacity: &Capacity) -> u64 {
                $($counts)*
                match self { $(Self::$name => u64::max($length, 1) $(* u64::from($is_used))?),* }
            }
        }
    };
}

arrays! {
    |capacity| {
        let (has, n) = (capacity.features, u64::from);
        let (grains, pairs, walls) = (n(capacity.grains), n(capacity.pairs), n(capacity.walls));
        let (bodies, parts, joints) = (n(capacity.bodies), n(capacity.parts), n(capacity.joints));
        let (contacts, body_copies) = (n(capacity.body_contacts), n(capacity.body_copies));
        let (tiles, link_tiles) = (grains.div_ceil(n(GPU_TILE)), n(capacity.link_tiles));
        let (loaded, steps) = (walls + n(capacity.fixed_groups), n(LOG_LENGTH));
        let counters = || n(capacity.first_block_sum());
        // Four rows or memories have the bytes of a `GrainRecord`, which their aliases hold.
        let pairs_or_records = pairs.max(4 * grains.max(1));
    }

    /// Every array over grains is in the order of the last search.
    Place: Place, 32, [grains];
    Grain: Grain, 80, [grains];
    /// The grains during the sort, or on their way between ranks.
    SortScratch: GrainRecord, 112, [grains];
    /// The grains that the host has asked for.
    Gathered: GrainRecord, 112, [grains];
    /// Each id's index.
    IndexOf: u32, 4, [n(capacity.ids)];
    /// The start of each grain's pairs, then of each bucket, then the sums of the scan's blocks.
    Counter: u32, 4, [counters() + counters().div_ceil(n(SCAN_BLOCK))];
    /// The id and sink of each grain that has left.
    Departure: vec2u, 8, [grains];

    /// The shapes of all walls and parts.
    Node: Node, 64, [n(capacity.nodes)];
    WallMotion: WallMotion, 128, [walls];
    /// Each wall at the time when the boundary conditions were set.
    FirstFrame: WallFrame, 256, [walls];
    /// The gates, then the sinks.
    Zone: Zone, 64, [n(capacity.zones)];

    /// Sorted by grain.
    Supplied: SuppliedContact, 32, [n(capacity.supplied)];
    Pair: Pair, 24, [pairs];
    /// Only the pairs with walls use theirs.
    WallContact: StoredWallContact, 20, [pairs];
    /// These two hold the rows and their impulses: see `contacts/rows.wgsl`.
    RowWords: vec2u, 8, [word_pairs(pairs.max(4 * grains).max(1))];
    ImpulseWords: vec2f, 8, [word_pairs(pairs.max(1))];
    Drift: Drift, 16, [pairs] if has.drift;
    Memory: ContactMemory, 32, [pairs_or_records];
    /// During an extra pass, each row's impulse and torque from the main one.
    SavedImpulse: Twist, 32, [pairs] if has.extra_passes;

    /// Per row, the impulse with which the contact models pull its two sides together.
    Attraction: f32, 4, [pairs] if has.model(Model::Adhesion);
    Rolling: Rolling, 64, [pairs] if has.model(Model::Rolling);
    MemoryTorque: vec4f, 16, [pairs] if has.model(Model::Rolling);
    Law: ContactLaw, 32, [pairs] if has.laws;
    Flight: Flight, 48, [grains] if has.collisions;
    /// The words by which each grain chooses its next collision.
    Choice: u32, 4, [n(CHOICE_WORDS) * grains] if has.collisions;
    CollisionSum: CollisionSum, 32, [pairs] if has.collisions;

    Tile: Tile, 16, [tiles];
    /// Per tile, where each colour's rows end.
    ColourEnd: u32, 4, [tiles * n(COLOURS)];
    /// Per tile, a hash set of the grains of other tiles that it touches; later their numbers.
    ForeignTable: u32, 4, [pairs];
    /// Per grain, its foreign copy that was linked last.
    ForeignHead: u32, 4, [grains];
    ForeignCopy: ForeignCopy, 12, [n(capacity.foreign_copies)];
    GrainCopies: GrainCopies, 12, [grains];
    /// The solved motion.
    Motion: Motion, 32, [grains];
    /// The solved motion with momentum added, from which the next sweep starts.
    Predicted: Motion, 32, [grains];
    /// Of the tiles' own grains, then of the foreign copies.
    CopyMotion: CopyMotion, 24, [tiles * n(GPU_TILE) + n(capacity.foreign_copies)];
    /// Per workgroup, the sums of the last kernel that left any.
    Partial: vec4f, 16, [tiles + bodies.div_ceil(n(GPU_TILE)) + link_tiles];
    /// The same, as the sweeps of the line search write it.
    SweepSum: vec4f, 16, [tiles] if has.jacobi;

    /// See `common/sums.wgsl`.
    Sum: u32, 4, [3 * n(capacity.sums)] if has.sums;
    /// Per grain, where it was before it moved: see `measure/passages.wgsl`.
    Origin: vec4f, 16, [grains] if has.sums;
    /// Per wall and tile, then per group of fixed grains and tile.
    TileLoad: WallLoad, 32, [tiles * loaded];
    /// A ring of the latest steps.
    Log: LoggedStep, 48, [steps];
    /// Per entry of the log and wall, then per entry and group of fixed grains.
    WallLog: WallLoad, 32, [steps * loaded];
    Incident: Incident, 48, [n(capacity.incidents())];
    /// The residual after each sweep of the last step's main solve.
    History: f32, 4, [n(HISTORY_LENGTH)];

    /// For these six see `ranks/halo.wgsl`.
    GrainBounds: GrainBounds, 16, [grains] if has.ranks;
    /// Per grain its halo slot or `NONE`, before the sort and after it.
    UnsortedHaloSlot: u32, 4, [grains] if has.ranks;
    HaloSlot: u32, 4, [grains] if has.ranks;
    /// Per halo slot, the grain's index.
    HaloGrain: u32, 4, [n(capacity.halo_slots)] if has.ranks;
    HaloFlight: HaloFlight, 64, [n(capacity.halo_slots)] if has.ranks && has.collisions;
    /// Per halo slot, up to six numbers that the host adds up over the ranks.
    HaloValue: vec2f, 8, [3 * n(capacity.halo_slots)] if has.ranks;

    Template: ClumpTemplate, 16, [n(capacity.templates)] if has.clumps;
    Member: ClumpMember, 32, [n(capacity.templates) * n(MAX_MEMBERS)] if has.clumps;
    /// A kernel binds each array that its code names, even behind a constant that is false. So
    /// `reconcile` reads the members of clumps through these three aliases.
    MemberPlace: Place, 32, [grains] if has.clumps;
    MemberGrain: Grain, 80, [grains] if has.clumps;
    MemberIndex: u32, 4, [n(capacity.ids)] if has.clumps;

    Part: Part, 64, [parts] if has.parts;
    PartFrame: WallFrame, 256, [parts] if has.parts;
    /// Per tile, a bit for each part that its grains may meet.
    NearPart: u32, 4, [tiles * parts.div_ceil(32)] if has.parts;
    /// Only the rows with walls and parts use theirs.
    BodyRow: BodyContactRow, 16, [pairs] if has.parts;
    /// Per entry of the log and body, the impulse of the grains.
    BodyLog: Twist, 32, [steps * bodies] if has.parts;

    Body: Body, 96, [bodies] if has.bodies;
    /// Per body, the applied force and torque.
    Applied: Twist, 32, [bodies] if has.bodies;
    SolverBody: SolverBody, 336, [bodies] if has.bodies;
    BodyCopies: BodyCopies, 12, [bodies] if has.bodies;
    Coupling: Coupling, 112, [joints] if has.bodies;
    Drive: Drive, 28, [joints] if has.bodies;
    Joint: Joint, 208, [joints] if has.bodies;
    JointRow: JointRow, 32, [n(JOINT_ROWS) * joints] if has.bodies;
    JointImpulse: JointImpulse, 96, [joints] if has.bodies;
    /// Per entry of the log and joint.
    JointLog: JointRecord, 48, [steps * joints] if has.bodies;
    BodyContact: BodyContact, 192, [contacts] if has.bodies;
    BodyImpulse: BodyImpulse, 64, [contacts] if has.bodies;
    /// These two are to links what `SavedImpulse` is to rows.
    SavedJoint: JointImpulse, 96, [joints] if has.bodies && has.extra_passes;
    SavedContact: vec4f, 16, [contacts] if has.bodies && has.extra_passes;
    Link: Link, 12, [joints + contacts] if has.bodies;
    LinkTile: LinkTile, 16, [link_tiles] if has.bodies;
    /// Per tile of links, where each colour's links end.
    LinkColourEnd: u32, 4, [link_tiles * n(LINK_COLOURS)] if has.bodies;
    /// Per copy of a body in a tile of links, the body.
    CopyBody: u32, 4, [body_copies] if has.bodies;
    /// Per such copy, what the last sweep added to its motion.
    CopyChange: Twist, 32, [body_copies] if has.bodies;
    /// The numbers of those copies, body by body.
    CopyByBody: u32, 4, [body_copies] if has.bodies;
}

/// The array of [`TorqueState`](super::models::TorqueState).
pub const TORQUE_ARRAY: Array = Array::Rolling;

impl Array {
    /// Whether kernels also reach it through atomic operations.
    pub fn is_atomic(self) -> bool {
        use Array::{Choice, Counter, ForeignHead, ForeignTable, Sum};
        matches!(self, Counter | ForeignTable | ForeignHead | Sum | Choice)
    }

    /// Whether a kernel's threads pass values to each other through it, across a `storageBarrier`.
    pub fn is_shared_by_threads(self) -> bool {
        matches!(self, Self::CopyMotion | Self::ForeignTable)
    }

    /// The array whose buffers it uses. The two never hold different things at the same time.
    pub fn alias_of(self) -> Option<Self> {
        match self {
            Self::SortScratch | Self::GrainBounds => Some(Self::RowWords),
            Self::UnsortedHaloSlot => Some(Self::ForeignHead),
            Self::Gathered => Some(Self::Memory),
            Self::SweepSum => Some(Self::Partial),
            Self::MemberPlace => Some(Self::Place),
            Self::MemberGrain => Some(Self::Grain),
            Self::MemberIndex => Some(Self::IndexOf),
            _ => None,
        }
    }

    /// The memory that it takes; none for an alias.
    pub fn bytes(self, capacity: &Capacity) -> u64 {
        let own = self.length(capacity) * self.stride();
        self.alias_of().map_or(own, |_| 0)
    }

    /// The elements in a full page.
    pub fn page_length(self, binding_bytes: u64) -> u64 {
        let page_of = |array: Self| array.page_length(binding_bytes) * array.stride();
        self.alias_of().map_or(binding_bytes, page_of) / self.stride()
    }

    pub fn pages(self, capacity: &Capacity, binding_bytes: u64) -> u64 {
        (self.length(capacity)).div_ceil(self.page_length(binding_bytes))
    }
}
