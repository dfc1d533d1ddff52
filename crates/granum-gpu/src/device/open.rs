//! An open device, whose failures become error values.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use bytemuck::Pod;
use granum_base::{Error, ErrorKind, Result};
use pollster::block_on;
use wgpu::{BufferUsages, ErrorFilter};

use super::adapter::Adapter;

/// The usage of a buffer that kernels and the host both read and write.
pub const STORAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

/// The downloads that one staging buffer serves. Each ends with a mark of its own, so one that was
/// cut short cannot pass for whole by what an earlier one has left.
const END_MARKS: u64 = 1024;
/// A larger staging buffer is not kept for the next download.
const MOST_KEPT_BYTES: u64 = 32 << 20;

fn end_mark(number: u64) -> [u8; 8] {
    (u64::from_le_bytes(*b"done\0\0\0\0") | number << 32).to_le_bytes()
}

/// The buffer through which downloads reach the host.
struct Staging {
    buffer: wgpu::Buffer,
    downloads: u64,
}

/// An open adapter and its queue. Clones refer to the same device.
#[derive(Clone)]
pub struct Device {
    pub adapter: Adapter,
    pub handle: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Holds each [`end_mark`].
    pub end_marks: wgpu::Buffer,
    /// `None` while a download has it.
    staging: Arc<Mutex<Option<Staging>>>,
    /// The first thing that went wrong with the device. Nothing it does afterwards is trusted.
    failure: Arc<OnceLock<String>>,
    /// Whether it is a program's, which granum's errors must not reach.
    is_shared: bool,
}

impl Device {
    /// Asks for all that `adapter` has of what granum can use.
    pub fn descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let optional = wgpu::Features::TIMESTAMP_QUERY
            | wgpu::Features::SUBGROUP
            | wgpu::Features::MEMORY_DECORATION_COHERENT;
        wgpu::DeviceDescriptor {
            label: Some("granum"),
            required_features: adapter.features() & optional,
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    pub fn open((adapter, found): (Adapter, wgpu::Adapter)) -> Result<Self> {
        let (handle, queue) = block_on(found.request_device(&Self::descriptor(&found)))
            .map_err(|cause| device_error(&adapter, &cause.to_string()))?;
        let device = Self::of(handle, queue);
        let (lost, faulty) = (Arc::clone(&device.failure), Arc::clone(&device.failure));
        device
            .handle
            .set_device_lost_callback(move |reason, message| {
                lost.get_or_init(|| format!("the device was lost ({reason:?}) {message}"));
            });
        device
            .handle
            .on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
                faulty.get_or_init(|| error.to_string());
            }));
        Ok(Self {
            is_shared: false,
            ..device
        })
    }

    /// A program's own device, whose handlers of errors stay as they are.
    pub fn of(handle: wgpu::Device, queue: wgpu::Queue) -> Self {
        let marks = Vec::from_iter((0..END_MARKS).flat_map(end_mark));
        let end_marks = handle.create_buffer(&wgpu::BufferDescriptor {
            label: Some("end marks"),
            size: marks.len() as u64,
            usage: STORAGE,
            mapped_at_creation: false,
        });
        queue.write_buffer(&end_marks, 0, &marks);
        Self {
            adapter: Adapter::new(handle.adapter_info(), handle.limits()),
            handle,
            queue,
            end_marks,
            staging: Arc::default(),
            failure: Arc::default(),
            is_shared: true,
        }
    }

    pub fn has(&self, feature: wgpu::Features) -> bool {
        self.handle.features().contains(feature)
    }

    /// Fails if anything has gone wrong with the device.
    pub fn check(&self) -> Result<()> {
        let failure = self.failure.get();
        failure.map_or(Ok(()), |cause| Err(device_error(&self.adapter, cause)))
    }

    /// The error for a failed call, or for the earlier failure that explains it.
    pub fn failed(&self, cause: impl fmt::Display) -> Error {
        let first = self.failure.get_or_init(|| cause.to_string());
        device_error(&self.adapter, first)
    }

    /// The error for work that the system has stopped. Under Metal, wgpu reports such work as done.
    pub fn aborted(&self) -> Error {
        self.failed(
            "the system stopped some of its work, as it may when the GPU is busy for too long",
        )
    }

    pub fn too_large(&self, why: &str) -> Error {
        Error::new(
            ErrorKind::TooLarge,
            format!("the scene is too large for {}: {why}", self.adapter.name()),
            match self.is_shared {
                true => {
                    "open the device with the limits of `Gpu::device_descriptor`, or use fewer grains"
                }
                false => "use fewer grains, a larger GPU, or the CPU backend",
            },
        )
    }

    /// Runs `call`. wgpu panics on some fatal driver errors, and the library must not.
    pub fn guarded<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        let filters = [
            ErrorFilter::Validation,
            ErrorFilter::OutOfMemory,
            ErrorFilter::Internal,
        ];
        let scopes = self
            .is_shared
            .then(|| filters.map(|filter| self.handle.push_error_scope(filter)));
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call));
        let errors = scopes
            .into_iter()
            .flatten()
            .rev()
            .filter_map(|scope| block_on(scope.pop()));
        errors.for_each(|error| _ = self.failed(error));
        let value =
            outcome.unwrap_or_else(|_| Err(self.failed("the driver reported a fatal error")))?;
        self.check().map(|()| value)
    }

    /// Submits the commands that `encode` records, without waiting for them.
    pub fn submit(&self, encode: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.handle.create_command_encoder(&Default::default());
        encode(&mut encoder);
        self.queue.submit([encoder.finish()]);
    }

    /// Waits for all work that has been submitted.
    pub fn wait(&self) -> Result<()> {
        let polled = self.handle.poll(wgpu::PollType::wait_indefinitely());
        polled.map_err(|cause| self.failed(cause))?;
        self.check()
    }

    /// Completes the writes so far, which frees the memory in which the driver has staged them.
    pub fn finish_writes(&self) -> Result<()> {
        self.queue.submit([]);
        self.wait()
    }

    /// A buffer of zeros.
    pub fn buffer(&self, label: &str, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let scope = self.handle.push_error_scope(ErrorFilter::OutOfMemory);
        let buffer = self.handle.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        });
        match block_on(scope.pop()) {
            None => Ok(buffer),
            Some(_) => Err(self.too_large(&format!("its memory ran out at {size} bytes more"))),
        }
    }

    /// Exchanges the staging buffer that is kept.
    fn swap_staging(&self, staging: Option<Staging>) -> Option<Staging> {
        let mut kept = self.staging.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut kept, staging)
    }

    /// The kept staging buffer if it can serve a download of this `size`, or else a new one.
    fn staging(&self, size: u64) -> Result<Staging> {
        let serves = |kept: &Staging| kept.buffer.size() >= size && kept.downloads < END_MARKS;
        if let Some(kept) = self.swap_staging(None).filter(serves) {
            return Ok(kept);
        }
        let size = size.max(size.next_power_of_two().min(MOST_KEPT_BYTES));
        let buffer = self.buffer(
            "download",
            size,
            BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        )?;
        Ok(Staging {
            buffer,
            downloads: 0,
        })
    }

    /// Copies these byte ranges, end to end, to the host. Waits for all work submitted.
    pub fn download(&self, parts: &[(&wgpu::Buffer, Range<u64>)]) -> Result<Vec<u8>> {
        let size = 8 + parts
            .iter()
            .map(|(_, bytes)| bytes.end - bytes.start)
            .sum::<u64>();
        let Staging {
            buffer: staging,
            downloads,
        } = self.staging(size)?;
        let parts = [
            parts,
            &[(&self.end_marks, 8 * downloads..8 * downloads + 8)],
        ]
        .concat();
        let (sender, receiver) = std::sync::mpsc::channel();
        self.submit(|encoder| {
            let mut offset = 0;
            for (buffer, bytes) in &parts {
                let size = bytes.end - bytes.start;
                encoder.copy_buffer_to_buffer(buffer, bytes.start, &staging, offset, size);
                offset += size;
            }
            encoder.map_buffer_on_submit(&staging, wgpu::MapMode::Read, ..size, move |mapped| {
                // The receiver is gone if the wait below has failed.
                sender.send(mapped).ok();
            });
        });
        self.wait()?;
        // Another thread that polls the same device may be the one to run the callback.
        let mapped = receiver.recv().map_err(|cause| self.failed(cause))?;
        mapped.map_err(|cause| self.failed(cause))?;
        let view = staging.get_mapped_range(..size);
        let view = view.map_err(|cause| self.failed(cause))?;
        let bytes = view.strip_suffix(&end_mark(downloads)).map(<[u8]>::to_vec);
        drop(view);
        staging.unmap();
        if staging.size() <= MOST_KEPT_BYTES {
            self.swap_staging(Some(Staging {
                buffer: staging,
                downloads: downloads + 1,
            }));
        }
        bytes.ok_or_else(|| self.aborted())
    }
}

fn device_error(adapter: &Adapter, cause: &str) -> Error {
    Error::new(
        ErrorKind::Device,
        format!("{} failed: {}", adapter.name(), cause.trim()),
        "start again on a newly opened device, update the driver, or use the CPU backend",
    )
}

/// All bytes of a buffer, for [`Device::download`].
pub fn whole(buffer: &wgpu::Buffer) -> (&wgpu::Buffer, Range<u64>) {
    (buffer, 0..buffer.size())
}

/// The elements in downloaded bytes.
pub fn decode<T: Pod>(bytes: &[u8]) -> impl Iterator<Item = T> {
    let elements = bytes.chunks_exact(size_of::<T>());
    elements.map(bytemuck::pod_read_unaligned)
}

/// The first element, or zeros if there is none.
pub fn decode_first<T: Pod>(bytes: &[u8]) -> T {
    decode(bytes).next().unwrap_or(T::zeroed())
}
