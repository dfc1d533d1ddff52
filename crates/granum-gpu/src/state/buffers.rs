//! The device's memory: the small buffers, and the pages of all arrays.

use std::ops::Range;

use bytemuck::Pod;
use granum_base::Result;
use wgpu::{Buffer, BufferUsages};

use crate::device::{Device, STORAGE, decode, decode_first, whole};
use crate::protocol::{Array, Capacity, SMALL_BUFFER_BYTES, SmallBuffer};

pub struct Buffers {
    pub device: Device,
    /// What the arrays have been grown to.
    pub capacity: Capacity,
    binding_bytes: u64,
    small: Vec<Buffer>,
    pages: Vec<Vec<Buffer>>,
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
        Ok(decode_first(&self.read_small(name)?))
    }

    pub fn pages(&self, array: Array) -> &[Buffer] {
        &self.pages[array.alias_of().unwrap_or(array) as usize]
    }

    /// The bytes of all arrays.
    pub fn bytes(&self) -> u64 {
        self.pages.iter().flatten().map(Buffer::size).sum()
    }

    /// Grows each array to what `capacity` asks for, and keeps its contents.
    pub fn grow(&mut self, capacity: Capacity) -> Result<()> {
        for &array in Array::ALL.iter().filter(|array| array.alias_of().is_none()) {
            let page_bytes = array.page_length(self.binding_bytes) * array.stride();
            for number in 0..array.pages(&capacity, self.binding_bytes) {
                let size = page_bytes.min(array.bytes(&capacity) - number * page_bytes);
                self.grow_page(array, number as usize, size)?;
            }
        }
        self.capacity = capacity;
        Ok(())
    }

    fn grow_page(&mut self, array: Array, number: usize, size: u64) -> Result<()> {
        let (device, pages) = (&self.device, &mut self.pages[array as usize]);
        if pages.get(number).is_some_and(|page| page.size() >= size) {
            return Ok(());
        }
        let larger = device.buffer(&format!("{array:?}"), size, STORAGE)?;
        let Some(page) = pages.get_mut(number) else {
            pages.push(larger);
            return Ok(());
        };
        device.submit(|encoder| encoder.copy_buffer_to_buffer(page, 0, &larger, 0, page.size()));
        // Free each old page before the next new one is made.
        device.wait()?;
        std::mem::replace(page, larger).destroy();
        Ok(())
    }

    /// The page that holds an element, the element's byte offset, and how many the page has from there.
    fn locate(&self, array: Array, index: u64) -> Option<(&Buffer, u64, u64)> {
        let (length, stride) = (array.page_length(self.binding_bytes), array.stride());
        let page = self.pages(array).get((index / length) as usize)?;
        let offset = index % length * stride;
        let left = page.size().saturating_sub(offset) / stride;
        (left > 0).then_some((page, offset, left))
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
        // The driver stages each write in memory of its own until it is submitted.
        const CHUNK: u64 = 1 << 18;
        let mut elements = elements.into_iter().peekable();
        while let Some(((page, offset, left), _)) = self.locate(array, first).zip(elements.peek()) {
            let chunk: Vec<T> = elements.by_ref().take(CHUNK.min(left) as usize).collect();
            (self.device.queue).write_buffer(page, offset, bytemuck::cast_slice(&chunk));
            first += chunk.len() as u64;
            if elements.peek().is_some() {
                self.device.finish_writes()?;
            }
        }
        Ok(())
    }

    /// The bytes that a range of an array takes in each of its pages.
    pub fn spans(&self, array: Array, range: &Range<u64>) -> Vec<(&Buffer, Range<u64>)> {
        let (mut spans, mut range) = (Vec::new(), range.clone());
        while !range.is_empty()
            && let Some((page, offset, left)) = self.locate(array, range.start)
        {
            let count = left.min(range.end - range.start);
            spans.push((page, offset..offset + count * array.stride()));
            range.start += count;
        }
        spans
    }

    /// A range of an array; nothing if the scene has no use for it.
    pub fn download<T: Pod>(&self, array: Array, range: Range<u64>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        for span in self.spans(array, &range) {
            elements.extend(decode::<T>(&self.device.download(&[span])?));
        }
        Ok(elements)
    }

    /// The first `count` elements of an array.
    pub fn download_first<T: Pod>(&self, array: Array, count: u32) -> Result<Vec<T>> {
        self.download(array, 0..count.into())
    }
}
