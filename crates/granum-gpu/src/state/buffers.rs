//! The device's memory: the small buffers, and the pages of all arrays.

use std::ops::Range;

use bytemuck::Pod;
use granum_base::Result;
use wgpu::{Buffer, BufferUsages};

use crate::device::{Device, STORAGE, decode, decode_first, whole};
use crate::protocol::{Array, Capacity, SMALL_BUFFER_BYTES, SmallBuffer};

/// The most bytes that pass between host and device at once, since the driver stages them.
const CHUNK_BYTES: u64 = 16 << 20;

/// Some bytes of a buffer.
pub type Span<'a> = (&'a Buffer, Range<u64>);

pub struct Buffers {
    pub device: Device,
    /// What the arrays have been grown to.
    pub capacity: Capacity,
    binding_bytes: u64,
    small: Vec<Buffer>,
    pages: Vec<Vec<Buffer>>,
    /// For each array, where it starts in its pool.
    starts: Vec<u64>,
}

impl Buffers {
    /// The small buffers, all zeros. The arrays have no pages until they [`grow`](Self::grow).
    pub fn new(device: &Device, binding_bytes: u64) -> Result<Self> {
        let create = |name: &SmallBuffer| {
            let usage = match name {
                SmallBuffer::Control | SmallBuffer::Tally | SmallBuffer::Finished => STORAGE,
                SmallBuffer::Launches => STORAGE | BufferUsages::INDIRECT,
                _ => STORAGE | BufferUsages::UNIFORM,
            };
            device.buffer(&format!("{name:?}"), SMALL_BUFFER_BYTES, usage)
        };
        Ok(Self {
            device: device.clone(),
            capacity: Capacity::default(),
            binding_bytes,
            small: SmallBuffer::ALL.iter().map(create).collect::<Result<_>>()?,
            pages: vec![Vec::new(); Array::ALL.len()],
            starts: vec![0; Array::ALL.len()],
        })
    }

    pub fn small(&self, name: SmallBuffer) -> &Buffer {
        &self.small[name as usize]
    }

    pub fn write_small<T: Pod>(&self, name: SmallBuffer, values: &[T]) {
        (self.device.queue).write_buffer(self.small(name), 0, bytemuck::cast_slice(values));
    }

    pub fn read_small(&self, name: SmallBuffer) -> Result<Vec<u8>> {
        self.device.download(&[whole(self.small(name))])
    }

    /// The struct that a small buffer holds.
    pub fn read_struct<T: Pod>(&self, name: SmallBuffer) -> Result<T> {
        let span = (self.small(name), 0..size_of::<T>() as u64);
        Ok(decode_first(&self.device.download(&[span])?))
    }

    /// None for an array in a pool.
    pub fn pages(&self, array: Array) -> &[Buffer] {
        &self.pages[array.alias_of().unwrap_or(array) as usize]
    }

    /// The bytes of all arrays.
    pub fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(Buffer::size).sum()
    }

    /// Grows each array to what `capacity` asks for, and keeps its contents.
    pub fn grow(&mut self, capacity: Capacity) -> Result<()> {
        let starts = Array::starts(&capacity);
        for &array in Array::ALL.iter().filter(|array| array.has_buffers()) {
            if array.members().next().is_some() {
                self.grow_pool(array, &capacity, &starts)?;
                continue;
            }
            for (number, size) in self.page_sizes(array, &capacity).enumerate() {
                self.grow_page(array, number, size)?;
            }
        }
        let words = Vec::from_iter(starts.iter().map(|&start| start as u32));
        self.write_small(SmallBuffer::Starts, &words);
        self.capacity = capacity;
        Ok(())
    }

    fn page_sizes(&self, array: Array, capacity: &Capacity) -> impl Iterator<Item = u64> + use<> {
        let full = array.page_length(self.binding_bytes) * array.stride();
        let (bytes, pages) = (
            array.bytes(capacity),
            array.pages(capacity, self.binding_bytes),
        );
        (0..pages).map(move |number| full.min(bytes - number * full))
    }

    /// Moves a pool's arrays to their new `starts` in new pages, if any of them changes its length.
    fn grow_pool(&mut self, pool: Array, capacity: &Capacity, starts: &[u64]) -> Result<()> {
        let is_same = |member: Array| member.length(capacity) == member.length(&self.capacity);
        if !self.pages(pool).is_empty() && pool.members().all(is_same) {
            return Ok(());
        }
        let create = |size| self.device.buffer(&format!("{pool:?}"), size, STORAGE);
        let pages: Vec<Buffer> =
            (self.page_sizes(pool, capacity).map(create)).collect::<Result<_>>()?;
        self.device.submit(|encoder| {
            for member in pool.members() {
                let mut next = starts[member as usize];
                for (old, bytes) in self.spans(member, &(0..member.length(capacity))) {
                    let (end, mut from) = (
                        next + (bytes.end - bytes.start) / pool.stride(),
                        bytes.start,
                    );
                    for (new, to) in self.spans_in(&pages, pool, next..end) {
                        encoder.copy_buffer_to_buffer(old, from, new, to.start, to.end - to.start);
                        from += to.end - to.start;
                    }
                    next = end;
                }
            }
        });
        self.device.wait()?;
        let old = std::mem::replace(&mut self.pages[pool as usize], pages);
        old.iter().for_each(Buffer::destroy);
        for member in pool.members() {
            self.starts[member as usize] = starts[member as usize];
        }
        Ok(())
    }

    fn grow_page(&mut self, array: Array, number: usize, size: u64) -> Result<()> {
        let (device, pages) = (&self.device, &mut self.pages[array as usize]);
        if pages.get(number).is_some_and(|page| page.size() >= size) {
            return Ok(());
        }
        let usage = match array {
            Array::Position => STORAGE | BufferUsages::VERTEX,
            _ => STORAGE,
        };
        let larger = device.buffer(&format!("{array:?}"), size, usage)?;
        let Some(page) = pages.get_mut(number) else {
            pages.push(larger);
            return Ok(());
        };
        device.submit(|encoder| encoder.copy_buffer_to_buffer(page, 0, &larger, 0, page.size()));
        // Free each old page before the next new one is made.
        device.wait()?;
        let old = std::mem::replace(page, larger);
        // A program may still draw from its old positions.
        if array != Array::Position {
            old.destroy();
        }
        Ok(())
    }

    /// The bytes that a range of an array takes in each of these `pages`, as far as they reach.
    fn spans_in<'a>(
        &self,
        pages: &'a [Buffer],
        array: Array,
        mut range: Range<u64>,
    ) -> Vec<Span<'a>> {
        let (length, stride) = (array.page_length(self.binding_bytes), array.stride());
        let mut spans = Vec::new();
        while let Some(page) = pages.get((range.start / length) as usize) {
            let offset = range.start % length * stride;
            let left = page.size().saturating_sub(offset) / stride;
            let count = left.min(range.end.saturating_sub(range.start));
            if count == 0 {
                break;
            }
            spans.push((page, offset..offset + count * stride));
            range.start += count;
        }
        spans
    }

    /// The bytes that a range of an array takes in each page, as far as the array reaches.
    pub fn spans(&self, array: Array, range: &Range<u64>) -> Vec<Span<'_>> {
        let Some(pool) = array.pool() else {
            return self.spans_in(self.pages(array), array, range.clone());
        };
        let (length, parts) = (array.length(&self.capacity), array.stride() / pool.stride());
        let [start, end] =
            [range.start, range.end].map(|i| self.starts[array as usize] + parts * i.min(length));
        self.spans_in(self.pages(pool), pool, start..end)
    }

    /// Writes an array from its start.
    pub fn fill<T: Pod>(&self, array: Array, elements: impl IntoIterator<Item = T>) -> Result<()> {
        self.upload(array, 0, elements)
    }

    /// Writes an array from the element `first` on.
    pub fn upload<T: Pod>(
        &self,
        array: Array,
        mut first: u64,
        elements: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        let mut elements = elements.into_iter().peekable();
        while elements.peek().is_some() && !self.spans(array, &(first..first + 1)).is_empty() {
            let chunk: Vec<T> = (elements.by_ref().take(chunk_length(array) as usize)).collect();
            self.write(array, first, bytemuck::cast_slice(&chunk));
            first += chunk.len() as u64;
            if elements.peek().is_some() {
                self.device.finish_writes()?;
            }
        }
        Ok(())
    }

    /// Queues the `bytes` of an array from the element `first` on. They may end within an element.
    fn write(&self, array: Array, first: u64, mut bytes: &[u8]) {
        let end = first + (bytes.len() as u64).div_ceil(array.stride());
        for (page, span) in self.spans(array, &(first..end)) {
            let own;
            (own, bytes) = bytes.split_at(bytes.len().min((span.end - span.start) as usize));
            self.device.queue.write_buffer(page, span.start, own);
        }
    }

    /// Fills a whole array with `bytes` and then zeros.
    pub fn overwrite(&self, array: Array, bytes: &[u8]) -> Result<()> {
        self.device.submit(|encoder| {
            for (page, span) in self.spans(array, &(0..u64::MAX)) {
                encoder.clear_buffer(page, span.start, Some(span.end - span.start));
            }
        });
        let length = chunk_length(array);
        for (chunk, number) in bytes.chunks((length * array.stride()) as usize).zip(0..) {
            self.write(array, number * length, chunk);
            self.device.finish_writes()?;
        }
        Ok(())
    }

    /// A range of an array; nothing if the scene has no use for it. `T` may be a part of an element.
    pub fn download<T: Pod>(&self, array: Array, range: Range<u64>) -> Result<Vec<T>> {
        let (mut elements, length) = (Vec::new(), chunk_length(array));
        let end = range.end.min(array.length(&self.capacity));
        for first in (range.start..end).step_by(length as usize) {
            elements.extend(
                self.download_each::<T>(array, std::iter::once(first..end.min(first + length)))?,
            );
        }
        Ok(elements)
    }

    /// Several short ranges of an array, end to end, in one readback.
    pub fn download_each<T: Pod>(
        &self,
        array: Array,
        ranges: impl Iterator<Item = Range<u64>>,
    ) -> Result<Vec<T>> {
        let spans: Vec<Span<'_>> = ranges.flat_map(|range| self.spans(array, &range)).collect();
        if spans.is_empty() {
            return Ok(Vec::new());
        }
        Ok(decode(&self.device.download(&spans)?).collect())
    }

    /// The first `count` elements of an array.
    pub fn download_first<T: Pod>(&self, array: Array, count: u32) -> Result<Vec<T>> {
        self.download(array, 0..count.into())
    }
}

fn chunk_length(array: Array) -> u64 {
    CHUNK_BYTES / array.stride()
}
