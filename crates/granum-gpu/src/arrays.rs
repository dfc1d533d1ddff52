//! The device's arrays. One that outgrows a binding is split into pages.

use std::ops::Range;

use bytemuck::Pod;
use granum_base::Result;
use granum_engine::params::{COLOURS, GPU_TILE, LINK_COLOURS, MAX_MEMBERS, bucket_bits};
use wgpu::BufferUsages;

use crate::adapter::Gpu;
use crate::protocol::{CHOICE_WORDS, HISTORY_LENGTH, JOINT_ROWS, LOG_LENGTH, SCAN_BLOCK};
use crate::rows::word_pairs;

/// What a scene uses. The kernels leave out the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// False until there is one.
    pub grains: bool,
    pub adhesion: bool,
    pub turning: bool,
    pub drift: bool,
    pub pistons: bool,
    /// For pistons, gates, maps or parts.
    pub sums: bool,
    pub periodic: bool,
    pub fixed_grains: bool,
    /// Gauss-Jacobi or accelerated gradient descent.
    pub jacobi: bool,
    /// Post-stabilisation or RATTLE.
    pub extra_passes: bool,
    pub clumps: bool,
    pub bodies: bool,
    /// Whether grains can meet the bodies.
    pub parts: bool,
    /// Whether the world is one of several ranks.
    pub ranks: bool,
    /// Whether grains collide one by one before the solve.
    pub impacts: bool,
    /// Whether contacts may give back an impact, or yield.
    pub laws: bool,
}

/// How many of each thing the arrays can hold. It only grows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Room {
    pub features: Features,
    pub grains: u32,
    pub ids: u32,
    pub pairs: u32,
    pub ghosts: u32,
    pub walls: u32,
    pub fixed_groups: u32,
    pub nodes: u32,
    pub zones: u32,
    pub sums: u32,
    pub supplied: u32,
    pub templates: u32,
    pub bodies: u32,
    pub parts: u32,
    pub joints: u32,
    pub body_contacts: u32,
    pub body_copies: u32,
    pub link_tiles: u32,
    pub seats: u32,
}

impl Room {
    /// Where the buckets start in `counter`.
    pub fn first_bucket(&self) -> u32 {
        self.grains + 1
    }

    /// The incidents that the device can record before the host must read them.
    pub fn incidents(&self) -> u32 {
        2048 + self.grains / 8
    }

    pub fn first_block_sum(&self) -> u32 {
        self.first_bucket() + (1 << bucket_bits(self.grains as usize)) + 1
    }
}

macro_rules! arrays {
    ($($(#[$doc:meta])* $name:ident: $element:ident, $stride:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
        pub enum Array { $($(#[$doc])* $name),* }

        impl Array {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The WGSL type of an element, and its size in bytes.
            pub fn element(self) -> (&'static str, u64) {
                match self { $(Self::$name => (stringify!($element), $stride)),* }
            }
        }
    };
}

arrays! {
    /// In the order of the last search, like every array over grains.
    Place: Place, 32;
    Grain: Grain, 80;
    /// The grains on their way through the sort.
    Shuffled: Shuffled, 112;
    /// Those that the host has asked for.
    Gathered: Shuffled, 112;
    /// Each id's index.
    IndexOf: u32, 4;
    /// The start of each grain's pairs, then of each bucket, then the scan's blocks.
    Counter: u32, 4;
    /// The shapes of all walls.
    Node: Node, 64;
    WallMotion: WallMotion, 128;
    /// Each wall as the boundary conditions begins.
    FirstFrame: Frame, 256;
    /// The gates, then the sinks.
    Zone: Zone, 64;
    /// The id and sink of each grain that has left.
    Departure: vec2u, 8;
    /// See `sums.wgsl`.
    Sum: u32, 4;
    /// Per grain, where it was before it moved: see `passages.wgsl`.
    Origin: vec4f, 16;
    /// Sorted by grain.
    Supplied: Supplied, 32;
    Pair: Pair, 24;
    /// Per pair; only those with walls have one.
    FoundTouch: FoundTouch, 20;
    /// See `rows.wgsl`.
    RowWords: vec2u, 8;
    ImpulseWords: vec2f, 8;
    /// Per row, the impulse of adhesion.
    Pull: f32, 4;
    Law: Law, 32;
    /// These three are of `impacts.wgsl`: per grain, per grain and word, and per row.
    Flight: Flight, 48;
    Choice: u32, 4;
    Impact: Impact, 32;
    Drift: Drift, 16;
    Turning: Turning, 64;
    Memory: Memory, 32;
    MemoryTorque: vec4f, 16;
    Tile: Tile, 16;
    /// Per tile, where each colour's rows end.
    ColourEnd: u32, 4;
    /// Per tile a set of grains, as long as its rows; then each one's number among its ghosts.
    GhostTable: u32, 4;
    /// Per grain, the ghost linked last.
    GhostHead: u32, 4;
    Ghost: Ghost, 12;
    Share: Share, 12;
    /// The solved motion.
    Motion: Motion, 32;
    /// The same with momentum added, from which the next sweep starts.
    Predicted: Motion, 32;
    /// What each tile made of its grains, then of its ghosts.
    Copy: Copy, 24;
    /// Per tile, the sums of the last kernel that left any.
    Partial: vec4f, 16;
    /// The same, as the sweeps of the line search see it.
    SweepSum: vec4f, 16;
    /// Per wall and tile, then per group of fixed grains and tile.
    TileLoad: WallLoad, 32;
    /// A ring of the latest steps.
    Log: Record, 48;
    Incident: Incident, 48;
    /// Per entry of the log and wall, then per entry and group of fixed grains.
    WallLog: WallLoad, 32;
    /// The residual after each sweep of the last step's main solve.
    History: f32, 4;
    /// During an extra pass, the main one's impulse and torque for each row.
    Kept: Twist, 32;
    /// Only one of several ranks has these six: see `halo.wgsl`.
    Sighting: Sighting, 16;
    /// Per grain its seat or `NONE`, before the sort and after it.
    FormerSeat: u32, 4;
    Seat: u32, 4;
    /// Per seat, the grain's index.
    Sitter: u32, 4;
    SharedFlight: SharedFlight, 64;
    /// Per seat, up to three of what the host adds up over the ranks.
    Parcel: vec2f, 8;
    Template: Template, 16;
    Member: Member, 32;
    Part: Part, 64;
    PartFrame: Frame, 256;
    /// Per tile, a bit for each part that its grains may meet.
    NearPart: u32, 4;
    /// Per row; only those with walls and parts have one.
    Grip: Grip, 16;
    /// Per entry of the log and body, the impulse of the grains.
    BodyLog: Twist, 32;
    /// Only a scene with bodies has this array and the later ones.
    Body: Body, 96;
    /// Per body, the applied force and torque.
    Applied: Twist, 32;
    Rigid: Rigid, 336;
    Berth: Berth, 12;
    Coupling: Coupling, 112;
    Drive: Drive, 28;
    Joint: Joint, 208;
    JointRow: JointRow, 32;
    JointImpulse: JointImpulse, 96;
    /// Per entry of the log and joint.
    JointLog: JointRecord, 48;
    BodyContact: BodyContact, 192;
    BodyImpulse: BodyImpulse, 64;
    /// As `Kept` is for rows.
    KeptJoint: JointImpulse, 96;
    KeptContact: vec4f, 16;
    Link: Link, 12;
    LinkTile: LinkTile, 16;
    /// Per tile of links, where each colour's end.
    LinkColourEnd: u32, 4;
    /// Per copy of a body in such a tile, the body, and what the last sweep added to its motion.
    CopyBody: u32, 4;
    CopyChange: Twist, 32;
    /// The numbers of the copies, body by body.
    CopyByBody: u32, 4;
}

impl Array {
    /// Whether kernels also reach it through atomic operations.
    pub fn is_atomic(self) -> bool {
        matches!(
            self,
            Self::Counter | Self::GhostTable | Self::GhostHead | Self::Sum | Self::Choice
        )
    }

    /// The array whose buffers it uses, since the two never hold different things at once.
    pub fn landlord(self) -> Option<Self> {
        match self {
            Self::Shuffled | Self::Sighting => Some(Self::RowWords),
            Self::FormerSeat => Some(Self::GhostHead),
            Self::Gathered => Some(Self::Memory),
            Self::SweepSum => Some(Self::Partial),
            _ => None,
        }
    }

    /// The elements that it needs; none in a scene that has no use for it.
    fn length(self, room: &Room) -> u64 {
        let [grains, tiles, walls, pairs] = [
            room.grains,
            room.grains.div_ceil(GPU_TILE),
            room.walls,
            room.pairs,
        ]
        .map(u64::from);
        let [bodies, parts, joints, contacts] =
            [room.bodies, room.parts, room.joints, room.body_contacts].map(u64::from);
        let features = room.features;
        let length = match self {
            Self::Pull if !features.adhesion => return 0,
            Self::Law if !features.laws => return 0,
            Self::Flight | Self::Choice | Self::Impact | Self::SharedFlight
                if !features.impacts =>
            {
                return 0;
            }
            Self::Drift if !features.drift => return 0,
            Self::Turning | Self::MemoryTorque if !features.turning => return 0,
            Self::SweepSum if !features.jacobi => return 0,
            Self::Sum | Self::Origin if !features.sums => return 0,
            Self::Kept | Self::KeptJoint | Self::KeptContact if !features.extra_passes => return 0,
            Self::Template | Self::Member if !features.clumps => return 0,
            Self::Part | Self::PartFrame | Self::NearPart | Self::Grip | Self::BodyLog
                if !features.parts =>
            {
                return 0;
            }
            _ if (Self::Sighting..=Self::Parcel).contains(&self) && !features.ranks => return 0,
            _ if self >= Self::Body && !features.bodies => return 0,
            Self::Place | Self::Grain | Self::Shuffled | Self::Gathered | Self::Departure => grains,
            Self::GhostHead | Self::Share | Self::Motion | Self::Predicted => grains,
            Self::Origin | Self::Sighting | Self::FormerSeat | Self::Seat => grains,
            Self::Sitter | Self::SharedFlight => room.seats.into(),
            Self::Parcel => 3 * u64::from(room.seats),
            Self::Flight => grains,
            Self::Choice => u64::from(CHOICE_WORDS) * grains,
            Self::Law | Self::Impact => pairs,
            Self::Incident => room.incidents().into(),
            Self::IndexOf => room.ids.into(),
            Self::Counter => {
                u64::from(room.first_block_sum() + room.first_block_sum().div_ceil(SCAN_BLOCK))
            }
            Self::Node => room.nodes.into(),
            Self::WallMotion | Self::FirstFrame => walls,
            Self::Zone => room.zones.into(),
            Self::Sum => 3 * u64::from(room.sums),
            Self::Supplied => room.supplied.into(),
            Self::Pair | Self::FoundTouch | Self::GhostTable => pairs,
            // Four of either hold a grain of their lodger.
            Self::RowWords => word_pairs(pairs.max(4 * grains).max(1)),
            Self::Memory => pairs.max(4 * grains.max(1)),
            Self::ImpulseWords => word_pairs(pairs.max(1)),
            Self::Pull | Self::Drift | Self::Turning | Self::MemoryTorque => pairs,
            Self::Tile | Self::SweepSum => tiles,
            Self::Partial => tiles + bodies.div_ceil(GPU_TILE.into()) + u64::from(room.link_tiles),
            Self::ColourEnd => tiles * u64::from(COLOURS),
            Self::Ghost => room.ghosts.into(),
            Self::Copy => tiles * u64::from(GPU_TILE) + u64::from(room.ghosts),
            Self::TileLoad => tiles * (walls + u64::from(room.fixed_groups)),
            Self::Log => LOG_LENGTH.into(),
            Self::WallLog => u64::from(LOG_LENGTH) * (walls + u64::from(room.fixed_groups)),
            Self::Template => room.templates.into(),
            Self::Member => (room.templates * MAX_MEMBERS).into(),
            Self::Part | Self::PartFrame => parts,
            Self::NearPart => tiles * parts.div_ceil(32),
            Self::Grip | Self::Kept => pairs,
            Self::History => HISTORY_LENGTH.into(),
            Self::BodyLog => u64::from(LOG_LENGTH) * bodies,
            Self::Body | Self::Applied | Self::Rigid | Self::Berth => bodies,
            Self::Coupling | Self::Drive | Self::Joint | Self::JointImpulse | Self::KeptJoint => {
                joints
            }
            Self::JointRow => u64::from(JOINT_ROWS) * joints,
            Self::JointLog => u64::from(LOG_LENGTH) * joints,
            Self::BodyContact | Self::BodyImpulse | Self::KeptContact => contacts,
            Self::Link => joints + contacts,
            Self::LinkTile => room.link_tiles.into(),
            Self::LinkColourEnd => (room.link_tiles * LINK_COLOURS).into(),
            Self::CopyBody | Self::CopyChange | Self::CopyByBody => room.body_copies.into(),
        };
        // A binding cannot be empty.
        length.max(1)
    }

    pub fn bytes(self, room: &Room) -> u64 {
        let own = self.length(room) * self.element().1;
        self.landlord().map_or(own, |_| 0)
    }

    /// The elements in a full page.
    pub fn page_length(self, binding_bytes: u64) -> u64 {
        let page_of = |array: Self| array.page_length(binding_bytes) * array.element().1;
        self.landlord().map_or(binding_bytes, page_of) / self.element().1
    }

    pub fn pages(self, room: &Room, binding_bytes: u64) -> u64 {
        self.length(room).div_ceil(self.page_length(binding_bytes))
    }
}

pub const STORAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// The buffers of all arrays.
pub struct Arrays {
    gpu: Gpu,
    binding_bytes: u64,
    pages: Vec<Vec<wgpu::Buffer>>,
}

impl Arrays {
    pub fn new(gpu: &Gpu, binding_bytes: u64) -> Self {
        Self {
            gpu: gpu.clone(),
            binding_bytes,
            pages: vec![Vec::new(); Array::ALL.len()],
        }
    }

    pub fn pages(&self, array: Array) -> &[wgpu::Buffer] {
        &self.pages[array.landlord().unwrap_or(array) as usize]
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(wgpu::Buffer::size).sum()
    }

    /// Grows each array to what `room` asks for, and keeps its contents.
    pub fn grow(&mut self, room: &Room) -> Result<()> {
        for &array in Array::ALL.iter().filter(|array| array.landlord().is_none()) {
            let page_bytes = array.page_length(self.binding_bytes) * array.element().1;
            for number in 0..array.pages(room, self.binding_bytes) {
                let size = page_bytes.min(array.bytes(room) - number * page_bytes);
                self.grow_page(array, number as usize, size)?;
            }
        }
        Ok(())
    }

    fn grow_page(&mut self, array: Array, number: usize, size: u64) -> Result<()> {
        let pages = &mut self.pages[array as usize];
        if pages.get(number).is_some_and(|page| page.size() >= size) {
            return Ok(());
        }
        let larger = self.gpu.buffer(&format!("{array:?}"), size, STORAGE)?;
        let Some(page) = pages.get_mut(number) else {
            pages.push(larger);
            return Ok(());
        };
        let mut encoder = self
            .gpu
            .device()
            .create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(page, 0, &larger, 0, page.size());
        self.gpu.queue().submit([encoder.finish()]);
        // Free each old page before the next new one is made.
        self.gpu.wait()?;
        std::mem::replace(page, larger).destroy();
        Ok(())
    }

    /// The page that holds an element, the element's byte offset, and how many the page has from there.
    fn locate(&self, array: Array, index: u64) -> Option<(&wgpu::Buffer, u64, u64)> {
        let (length, stride) = (array.page_length(self.binding_bytes), array.element().1);
        let (page, offset) = (
            self.pages(array).get((index / length) as usize)?,
            index % length * stride,
        );
        Some((page, offset, page.size().saturating_sub(offset) / stride))
            .filter(|&(.., left)| left > 0)
    }

    /// Fills an array from the element `first` on.
    pub fn upload<T: Pod>(
        &self,
        array: Array,
        mut first: u64,
        elements: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        // The driver stages each write in memory of its own until it is submitted.
        const CHUNK: u64 = 1 << 18;
        let mut elements = elements.into_iter().peekable();
        while let Some(((page, offset, left), _)) = self.locate(array, first).zip(elements.peek()) {
            let chunk: Vec<T> = elements.by_ref().take(CHUNK.min(left) as usize).collect();
            self.gpu
                .queue()
                .write_buffer(page, offset, bytemuck::cast_slice(&chunk));
            first += chunk.len() as u64;
            if elements.peek().is_some() {
                self.gpu.queue().submit([]);
                self.gpu.wait()?;
            }
        }
        Ok(())
    }

    /// The bytes that a range of an array takes in each of its pages.
    pub fn spans(&self, array: Array, range: &Range<u64>) -> Vec<(&wgpu::Buffer, Range<u64>)> {
        let (mut spans, mut range) = (Vec::new(), range.clone());
        while let Some((page, offset, left)) = self
            .locate(array, range.start)
            .filter(|_| !range.is_empty())
        {
            let count = left.min(range.end - range.start);
            spans.push((page, offset..offset + count * array.element().1));
            range.start += count;
        }
        spans
    }

    /// A range of an array; nothing if the scene has no use for it.
    pub fn download<T: Pod>(&self, array: Array, range: Range<u64>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        for span in self.spans(array, &range) {
            elements.extend(decode::<T>(&self.gpu.download(&[span])?));
        }
        Ok(elements)
    }
}

pub fn decode<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes
        .chunks_exact(size_of::<T>())
        .map(bytemuck::pod_read_unaligned)
}
