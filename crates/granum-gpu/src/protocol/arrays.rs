//! The device's arrays: what each holds, how long it is, and which scenes have it.

use granum_engine::params::{COLOURS, GPU_TILE, LINK_COLOURS, MAX_MEMBERS};

use super::capacity::Capacity;
use super::constants::{CHOICE_WORDS, JOINT_ROWS, LOG_LENGTH, SCAN_BLOCK, numbered};
use super::models::Model;
use super::rows::row_words;

/// The size of each [`SmallBuffer`], which is the most that a uniform binding may have.
pub const SMALL_BUFFER_BYTES: u64 = 64 << 10;

numbered! {
    /// The buffers that never grow, and so have no pages.
    SmallBuffer {
        Uniforms,
        /// For each array, where it starts in its pool.
        Starts,
        /// These four hold the parameters of each pair of materials.
        Surfaces0,
        Surfaces1,
        Surfaces2,
        Surfaces3,
        Frames,
        Plan,
        Control,
        Tally,
        /// The workgroups of each phase and domain, for indirect dispatches.
        Launches,
        /// How many kernels that end a submission the device has run.
        Finished,
    }
}

/// A line reads `Name: element, its bytes, [length] in pool if condition;`.
macro_rules! arrays {
    (|$capacity:ident| { $($counts:tt)* } $(
        $(#[$doc:meta])*
        $name:ident: $element:ident, $stride:literal, [$length:expr]
        $(in $pool:ident)? $(if $is_used:expr)?;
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

            /// The array of which it is a range, if it has no buffers of its own.
            pub fn pool(self) -> Option<Self> {
                match self { $(Self::$name => None $(.or(Some(Self::$pool)))?),* }
            }

            /// 0 in a scene that has no use for it, and otherwise at least 1, as a binding needs.
            fn own_length(self, $capacity: &Capacity) -> u64 {
                $($counts)*
                match self { $(Self::$name => u64::max($length, 1) $(* u64::from($is_used))?),* }
            }
        }
    };
}

arrays! {
    |capacity| {
        let (has, n) = (capacity.features, u64::from);
        let (grains, rows, walls) = (n(capacity.grains), n(capacity.contacts), n(capacity.walls));
        let (bodies, parts, joints) = (n(capacity.bodies), n(capacity.parts), n(capacity.joints));
        let (contacts, body_copies) = (n(capacity.body_contacts), n(capacity.body_copies));
        let (tiles, link_tiles) = (grains.div_ceil(n(GPU_TILE)), n(capacity.link_tiles));
        let (loaded, steps) = (walls + n(capacity.fixed_groups), n(LOG_LENGTH));
        let (owners, shapes, shape_pairs) = (bodies + walls, n(capacity.shapes), n(capacity.shape_pairs));
        let foreign = n(capacity.foreign_copies);
        // A grain with foreign copies also keeps their mean, and all that in two runs.
        let copies = if has.reconciles() { grains + foreign } else { 2 * (grains + 2 * foreign) };
    }

    /// A pool holds several arrays end to end, since WebGPU promises a kernel only eight buffers.
    /// Those of this one grow with the grains.
    GrainPool: vec4u, 16, [0];
    /// The pool of the arrays whose elements are no whole vectors.
    WordPool: u32, 4, [0];
    /// The pool of the arrays that the equipment sizes.
    ScenePool: vec4u, 16, [0];

    /// Every array over grains is in the order of the last search.
    Place: Place, 32, [grains] in GrainPool;
    Grain: Grain, 80, [grains] in GrainPool;
    /// The grains during the sort.
    SortEntry: SortEntry, 128, [grains];
    /// The ids of the grains, bucket by bucket.
    BucketId: u32, 4, [grains];
    /// The grains that the host has asked for.
    Gathered: GrainRecord, 112, [grains];
    /// Each id's index at the last search.
    IndexOf: u32, 4, [n(capacity.ids)] in WordPool;
    /// Where each bucket starts. Beyond those of the last search it holds zeros.
    Counter: u32, 4, [n(capacity.counters())];
    BlockSum: u32, 4, [n(capacity.counters().div_ceil(SCAN_BLOCK))] in WordPool;
    /// The id and sink of each grain that has left.
    Departure: vec2u, 8, [grains] in WordPool;

    /// The shapes of all walls and parts.
    Node: Node, 80, [n(capacity.nodes)] in ScenePool;
    WallMotion: WallMotion, 128, [walls] in ScenePool;
    /// Each wall at the time when the boundary conditions were set.
    FirstFrame: WallFrame, 256, [walls] in ScenePool;
    /// The gates, then the sinks.
    Zone: Zone, 64, [n(capacity.zones)] in ScenePool;

    /// See `broad_phase/find_pairs.wgsl`.
    Pair: u32, 4, [n(capacity.pairs)];
    /// Where each grain's pairs start and end.
    PairRange: vec2u, 8, [grains] in WordPool;
    /// Sorted by grain.
    Supplied: SuppliedContact, 32, [n(capacity.supplied)] in WordPool;
    WallContact: WallContact, 32, [n(capacity.wall_contacts)] in WordPool;
    /// Per grain, the last of its wall contacts, or `NONE`.
    LastWallContact: u32, 4, [grains] in WordPool;
    /// For these two see `contacts/tiles.wgsl`.
    ContactRange: vec2u, 8, [grains] in WordPool;
    ContactRow: u32, 4, [rows] in WordPool;
    /// The rows and their impulses: see `contacts/rows.wgsl`.
    RowWord: u32, 4, [row_words(rows.max(1))];
    Drift: Drift, 16, [rows] if has.drift;
    Memory: ContactMemory, 32, [rows];
    /// During an extra pass, each row's impulse and torque from the main one.
    SavedImpulse: Twist, 32, [rows] if has.extra_passes;

    /// Per row, the impulse with which the contact models pull its two sides together.
    Attraction: f32, 4, [rows] if has.model(Model::Adhesion);
    Rolling: Rolling, 64, [rows] if has.model(Model::Rolling);
    MemoryTorque: vec4f, 16, [rows] if has.model(Model::Rolling);
    /// For these two see `models/bonds.wgsl`.
    Bond: f32, 4, [rows] in WordPool if has.model(Model::Bonds);
    MemoryBond: f32, 4, [rows] in WordPool if has.model(Model::Bonds);
    Spring: ContactSpring, 32, [rows] in GrainPool if has.model(Model::Springs);
    /// See `solve/drag.wgsl`.
    AirVelocity: vec4f, 16, [n(capacity.air_points)] in ScenePool if has.air;
    Law: ContactLaw, 32, [rows] if has.laws;
    Flight: Flight, 48, [grains] if has.collisions;
    /// The words by which each grain chooses its next collision.
    Choice: u32, 4, [n(CHOICE_WORDS) * grains] if has.collisions;
    CollisionSum: CollisionSum, 32, [rows] if has.collisions;
    /// Per memory, the same from the main pass, which an extra pass must keep.
    MemoryCollisions: CollisionSum, 32, [rows] if has.collisions && has.extra_passes;

    Tile: Tile, 16, [tiles] in WordPool;
    /// Per tile, the sweeps that it has made in this solve.
    TileSweeps: u32, 4, [tiles] in WordPool;
    /// Per tile, where each colour's rows end.
    ColourEnd: u32, 4, [tiles.max(1) * n(COLOURS)] in WordPool;
    /// Per grain, its foreign copy that was linked last, or `NONE`.
    ForeignHead: u32, 4, [grains];
    ForeignCopy: ForeignCopy, 12, [foreign] in WordPool;
    /// For these two see `solve/copies.wgsl`.
    Slot: Slot, 12, [tiles * n(GPU_TILE) + foreign] in WordPool;
    CopyMotion: CopyMotion, 24, [copies];
    /// The motion from which the solve starts, and later the solved one.
    Motion: Motion, 32, [grains] in GrainPool;
    /// The solved motion with momentum added, from which the next sweep starts.
    Predicted: Motion, 32, [grains] in GrainPool if has.reconciles();
    /// Per workgroup, the sums of the last kernel that left any.
    Partial: vec4f, 16, [tiles + bodies.div_ceil(n(GPU_TILE)) + link_tiles] in GrainPool;

    /// See `common/sums.wgsl`.
    Sum: u32, 4, [3 * n(capacity.sums)] if has.sums;
    /// Per grain, where it was before it moved: see `measure/passages.wgsl`.
    Origin: vec4f, 16, [grains] if has.sums;
    /// Per wall and tile, then per group of fixed grains and tile.
    TileLoad: WallLoad, 32, [tiles * loaded] in GrainPool;
    /// A ring of the latest steps.
    Log: LoggedStep, 64, [steps] in ScenePool;
    /// Per entry of the log and wall, then per entry and group of fixed grains.
    WallLog: WallLoad, 32, [steps * loaded] in ScenePool;
    Incident: Incident, 48, [n(capacity.incidents())] in GrainPool;
    /// Per entry of the log and wall, in `x`, the work of its surface.
    WorkLog: vec4f, 16, [steps * walls] in ScenePool;
    Crossing: Crossing, 48, [n(capacity.crossings())] in GrainPool if has.sums;
    /// Per probe of impacts, where it counts.
    SpectrumZone: Zone, 64, [n(capacity.spectra)] in ScenePool if has.sums;
    /// See `measure/positions.wgsl`.
    Position: vec4f, 16, [n(capacity.positions)];
    /// The residual after each sweep of the last step's main solve.
    History: f32, 4, [n(capacity.history)] in WordPool;

    /// For these three see `control/step_backup.wgsl`.
    BackupGrain: GrainRecord, 112, [grains] if has.extra_passes;
    BackupBody: Body, 96, [bodies] if has.extra_passes && has.bodies;
    BackupSum: u32, 4, [3 * n(capacity.sums)] if has.extra_passes && has.sums;

    /// For these two see `ranks/border.wgsl`.
    TileBounds: TileBounds, 32, [tiles] if has.ranks;
    BorderSphere: BorderSphere, 32, [grains] if has.ranks;
    /// For these two see `ranks/id_table.wgsl`.
    IdHead: u32, 4, [grains] if has.ranks && has.clumps;
    IdNext: u32, 4, [grains] in WordPool if has.ranks && has.clumps;
    /// The grains on their way between ranks. From here on see `ranks/halo.wgsl`.
    HaloRecord: GrainRecord, 112, [grains] if has.ranks;
    /// Per grain its halo slot or `NONE`, before the sort and after it.
    UnsortedHaloSlot: u32, 4, [grains] if has.ranks;
    HaloSlot: u32, 4, [grains] if has.ranks;
    /// Per halo slot, the grain's index.
    HaloGrain: u32, 4, [n(capacity.halo_slots)] if has.ranks;
    /// Per halo slot, the grain's copies on all ranks.
    HaloCopies: f32, 4, [n(capacity.halo_slots)] if has.ranks;
    HaloFlight: HaloFlight, 64, [n(capacity.halo_slots)] if has.ranks && has.collisions;
    /// Per halo slot, up to six numbers that the host adds up over the ranks.
    HaloValue: vec2f, 8, [3 * n(capacity.halo_slots)] if has.ranks;
    /// Per body, the same for what the grains do to it.
    HaloPush: BodyPush, 32, [bodies] if has.ranks && has.parts;

    Template: ClumpTemplate, 32, [n(capacity.templates)] in ScenePool if has.clumps;
    Member: ClumpMember, 32, [n(capacity.templates) * n(MAX_MEMBERS)] in ScenePool if has.clumps;

    /// For these two see `convex/contacts.wgsl`. The first goes with `WallContact`.
    FoundShifts: ContactShifts, 48, [n(capacity.wall_contacts)] in GrainPool if has.convex;
    RowShifts: ContactShifts, 48, [rows] in GrainPool if has.convex;
    /// The numbers of two vertices of a convex grain: one, plus `MAX_VERTICES` times the other.
    ShapeEdge: u32, 4, [n(capacity.shape_edges)] in WordPool if has.convex;

    Part: Part, 64, [parts] if has.parts;
    PartFrame: WallFrame, 256, [parts] if has.parts;
    /// Per tile, a bit for each part that its grains may meet.
    NearPart: u32, 4, [tiles * parts.div_ceil(32)] if has.parts;
    /// Only the rows with walls and parts use theirs.
    BodyRow: BodyContactRow, 16, [rows] if has.parts;
    /// Per entry of the log and body, the impulse of the grains and of the contacts that were found here.
    BodyLog: Twist, 32, [steps * bodies] if has.parts || has.body_search;

    Body: Body, 96, [bodies] if has.bodies;
    /// Per body, the applied force and torque.
    Applied: Twist, 32, [bodies] if has.bodies;
    SolverBody: SolverBody, 336, [bodies] if has.bodies;
    BodyCopies: BodyCopies, 16, [bodies] if has.bodies;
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
    SavedContact: SavedContact, 32, [contacts] if has.bodies && has.extra_passes;
    Link: Link, 16, [joints + contacts.max(shape_pairs)] in ScenePool if has.bodies;
    LinkTile: LinkTile, 16, [link_tiles] if has.bodies;
    /// Per tile of links, where each colour's links end.
    LinkColourEnd: u32, 4, [link_tiles * n(LINK_COLOURS)] if has.bodies;
    /// Per copy of a body in a tile of links, the body.
    CopyBody: u32, 4, [body_copies] if has.bodies;
    /// Per such copy, what the last sweep added to its motion.
    CopyChange: Twist, 32, [body_copies] if has.bodies;
    /// The numbers of those copies, body by body.
    CopyByBody: u32, 4, [body_copies] if has.bodies;

    /// For these five see `narrow_phase/piece.wgsl`.
    CollisionShape: CollisionShape, 112, [shapes + n(capacity.templates)] in ScenePool if has.shapes();
    ShapeVertex: ShapeVertex, 16, [n(capacity.shape_vertices)] in ScenePool if has.shapes();
    ShapeFace: ShapeFace, 32, [n(capacity.shape_faces)] in ScenePool if has.shapes();
    Facet: Facet, 32, [n(capacity.facets)] in ScenePool if has.body_search;
    FacetNode: FacetNode, 64, [n(capacity.facet_nodes)] in ScenePool if has.body_search;
    /// From here on see `machines/shape_pairs.wgsl`.
    Owner: Owner, 16, [owners] in ScenePool if has.body_search;
    OwnerLink: OwnerLink, 16, [2 * (joints + shape_pairs)] in ScenePool if has.body_search;
    Placement: Placement, 96, [owners] in ScenePool if has.body_search;
    /// The same for the last whole step. It is zeros until the device has found contacts for one.
    LastPlacement: Placement, 96, [owners] in ScenePool if has.body_search;
    ListedBox: ListedBox, 48, [shapes] in ScenePool if has.body_search;
    ShapePair: ShapePair, 48, [shape_pairs] in ScenePool if has.body_search;
    BodyMemory: BodyMemory, 48, [contacts] in ScenePool if has.body_search;
}

/// The array of [`TorqueState`](super::models::TorqueState).
pub const TORQUE_ARRAY: Array = Array::Rolling;

impl Array {
    /// Whether kernels also reach it through atomic operations.
    pub fn is_atomic(self) -> bool {
        use Array::{Choice, Counter, ForeignHead, IdHead, Sum};
        matches!(self, Counter | ForeignHead | IdHead | Sum | Choice)
    }

    /// Whether a kernel's threads pass values to each other through it, across a `storageBarrier`.
    pub fn is_shared_by_threads(self) -> bool {
        self == Self::CopyMotion
    }

    /// The array whose buffers it uses. The two never hold different things at the same time.
    pub fn alias_of(self) -> Option<Self> {
        match self {
            Self::SortEntry | Self::BorderSphere | Self::HaloRecord => Some(Self::RowWord),
            Self::BucketId => Some(Self::Pair),
            Self::UnsortedHaloSlot => Some(Self::ForeignHead),
            Self::Gathered | Self::CopyMotion => Some(Self::Memory),
            _ => None,
        }
    }

    pub fn has_buffers(self) -> bool {
        self.alias_of().is_none() && self.pool().is_none()
    }

    /// The arrays of a pool, in the order in which they lie there.
    pub fn members(self) -> impl Iterator<Item = Self> {
        (Self::ALL.iter().copied()).filter(move |array| array.pool() == Some(self))
    }

    /// Its elements, which also leave room for its members or aliases.
    pub fn length(self, capacity: &Capacity) -> u64 {
        let aliases = (Self::ALL.iter()).filter(|array| array.alias_of() == Some(self));
        // An element does not reach from one page into the next, which may leave a page's end unused.
        let room = |alias: &Self| match (alias.bytes(capacity), self.stride() % alias.stride()) {
            (bytes, 0) => bytes,
            (bytes, _) => bytes + bytes / 16 + alias.stride(),
        };
        let members: u64 = self.members().map(|member| member.bytes(capacity)).sum();
        let needed = aliases.map(room).fold(members, u64::max);
        (self.own_length(capacity)).max(needed.div_ceil(self.stride()))
    }

    pub fn bytes(self, capacity: &Capacity) -> u64 {
        self.length(capacity) * self.stride()
    }

    /// For each array, the element of its pool at which it starts; 0 if it has no pool.
    pub fn starts(capacity: &Capacity) -> Vec<u64> {
        let mut ends = vec![0; Self::ALL.len()];
        let start = |array: &Self| {
            array.pool().map_or(0, |pool| {
                let start = ends[pool as usize];
                ends[pool as usize] += array.own_length(capacity) * array.stride() / pool.stride();
                start
            })
        };
        Self::ALL.iter().map(start).collect()
    }

    /// The elements in a full page.
    pub fn page_length(self, binding_bytes: u64) -> u64 {
        let page_of = |array: Self| array.page_length(binding_bytes) * array.stride();
        self.alias_of().map_or(binding_bytes, page_of) / self.stride()
    }

    /// For an array in a pool, 1 if the scene has a use for it.
    pub fn pages(self, capacity: &Capacity, binding_bytes: u64) -> u64 {
        match self.pool() {
            Some(_) => self.length(capacity).min(1),
            None => (self.length(capacity)).div_ceil(self.page_length(binding_bytes)),
        }
    }
}
