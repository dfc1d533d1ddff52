//! The device's arrays. One that outgrows a binding is split into pages.

use bytemuck::Pod;
use granum_model::Result;
use granum_model::engine::recipe::{COLOURS, GPU_TILE};
use wgpu::BufferUsages;

use crate::adapter::Gpu;
use crate::layout::Params;
use crate::protocol::{LOG_LENGTH, SCAN_BLOCK};

macro_rules! arrays {
    ($($(#[$doc:meta])* $name:ident: $element:ident, $stride:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// Each id's index.
    IndexOf: u32, 4;
    /// The start of each bucket, then of each grain's pairs, then the scan's blocks.
    Counter: u32, 4;
    Face: Face, 80;
    /// Sorted by grain.
    Supplied: Supplied, 32;
    Pair: Pair, 24;
    Row: Row, 32;
    Impulse: Impulse, 32;
    Memory: Memory, 32;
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
    Copy: Motion, 32;
    /// Per tile, the sums of the last kernel that left any.
    Partial: vec4f, 16;
    /// Per wall and tile.
    TileLoad: WallLoad, 32;
    /// A ring of the latest steps.
    Log: Record, 44;
    /// Per entry of the log and wall.
    WallLog: WallLoad, 32;
}

impl Array {
    /// Whether kernels also reach it through atomic operations.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Counter | Self::GhostTable | Self::GhostHead)
    }

    /// The elements that it needs, and at least one, since a binding cannot be empty.
    fn length(self, params: &Params) -> u64 {
        let [grains, tiles, walls] = [params.grains, params.tiles, params.walls].map(u64::from);
        let length = match self {
            Self::Place | Self::Grain | Self::Shuffled | Self::IndexOf => grains,
            Self::GhostHead | Self::Share | Self::Motion | Self::Predicted => grains,
            Self::Counter => {
                params.pair_starts() + grains + 1 + params.pair_starts().div_ceil(SCAN_BLOCK.into())
            }
            Self::Face => params.faces.into(),
            Self::Supplied => params.supplied.into(),
            Self::Pair | Self::Row | Self::Impulse | Self::Memory | Self::GhostTable => {
                params.pair_room.into()
            }
            Self::Tile | Self::Partial => tiles,
            Self::ColourEnd => tiles * u64::from(COLOURS),
            Self::Ghost => params.ghost_room.into(),
            Self::Copy => tiles * u64::from(GPU_TILE) + u64::from(params.ghost_room),
            Self::TileLoad => tiles * walls,
            Self::Log => LOG_LENGTH.into(),
            Self::WallLog => u64::from(LOG_LENGTH) * walls,
        };
        length.max(1)
    }

    pub fn bytes(self, params: &Params) -> u64 {
        self.length(params) * self.element().1
    }

    /// The elements in a full page.
    pub fn page_length(self, binding_bytes: u64) -> u64 {
        binding_bytes / self.element().1
    }

    pub fn pages(self, params: &Params, binding_bytes: u64) -> u64 {
        self.length(params)
            .div_ceil(self.page_length(binding_bytes))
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
        &self.pages[array as usize]
    }

    pub fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(wgpu::Buffer::size).sum()
    }

    /// Grows each array to what `params` asks for, and keeps its contents.
    pub fn grow(&mut self, params: &Params) -> Result<()> {
        for &array in Array::ALL {
            let page_bytes = array.page_length(self.binding_bytes) * array.element().1;
            for number in 0..array.pages(params, self.binding_bytes) {
                let size = page_bytes.min(array.bytes(params) - number * page_bytes);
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

    /// Fills an array from its start.
    pub fn upload<T: Pod>(
        &self,
        array: Array,
        elements: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        // The driver stages each write in memory of its own, so they are kept short.
        const CHUNK: u64 = 1 << 18;
        let (mut elements, stride) = (elements.into_iter(), size_of::<T>() as u64);
        for page in self.pages(array) {
            let length = page.size() / stride;
            for first in (0..length).step_by(CHUNK as usize) {
                let chunk: Vec<T> = elements
                    .by_ref()
                    .take(CHUNK.min(length - first) as usize)
                    .collect();
                self.gpu
                    .queue()
                    .write_buffer(page, first * stride, bytemuck::cast_slice(&chunk));
                self.gpu.queue().submit([]);
                self.gpu.wait()?;
            }
        }
        Ok(())
    }

    /// The first `count` elements of an array.
    pub fn download<T: Pod>(&self, array: Array, count: u64) -> Result<Vec<T>> {
        let mut elements = Vec::with_capacity(count as usize);
        for page in self.pages(array) {
            let bytes = page
                .size()
                .min((count - elements.len() as u64) * size_of::<T>() as u64);
            if bytes > 0 {
                elements.extend(decode::<T>(&self.gpu.download(&[(page, bytes)])?));
            }
        }
        Ok(elements)
    }
}

pub fn decode<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    bytes
        .chunks_exact(size_of::<T>())
        .map(bytemuck::pod_read_unaligned)
}
