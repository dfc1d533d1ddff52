//! How work and memory are cut up on the device.

use granum_engine::params::GPU_TILE;
use granum_model::MAX_GRAINS;

use crate::device::Device;
use crate::protocol::{Array, Capacity, SLOTS};

/// How the work is cut up. None of it changes a result, and the tests vary it to show that.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The most bytes in one binding, if below the adapter's limit.
    pub binding_bytes: u64,
    /// The copies that a tile keeps in workgroup memory.
    pub slots: u32,
    /// Whether to use subgroup operations, if the adapter has them.
    pub subgroups: bool,
    /// Whether to mark as `@coherent` the arrays through which threads pass values, if the adapter can.
    /// Vulkan and DX12 need that. Metal before version 3.2 cannot, and its barriers suffice.
    pub coherent: bool,
    /// Whether `uniforms` and `plan` lie in uniform buffers, if the driver can be trusted with those.
    /// Otherwise they take two more storage buffers.
    pub uniform_buffers: bool,
    /// The capacity for pairs at the start, per grain. Foreign copies get a quarter as much.
    pub pairs_per_grain: f64,
    /// The share of spare capacity given when an array has to grow.
    pub headroom: f64,
    /// The rounds of a batch and the sweeps of a round, if not chosen from the last steps.
    pub batch: Option<(u32, u32)>,
}

impl Default for Tuning {
    fn default() -> Self {
        // Below 2 GiB, byte offsets are safe in drivers that hold them in an i32.
        Self {
            binding_bytes: i32::MAX as u64,
            slots: SLOTS,
            subgroups: true,
            coherent: true,
            uniform_buffers: true,
            pairs_per_grain: 4.0,
            headroom: 0.2,
            batch: None,
        }
    }
}

impl Tuning {
    /// The same within what `device` can do.
    pub(crate) fn for_device(mut self, device: &Device) -> Self {
        self.slots = self.slots.clamp(GPU_TILE, SLOTS);
        self.binding_bytes = self.binding_bytes.min(device.adapter.max_binding_bytes());
        self.subgroups &= device.has(wgpu::Features::SUBGROUP);
        self.coherent &= device.has(wgpu::Features::MEMORY_DECORATION_COHERENT);
        // The lavapipe of Mesa 22 may compile a kernel anew at every dispatch, for the values of the
        // uniforms on which it branches, and never frees the result.
        self.uniform_buffers &= !device.adapter.driver().starts_with("llvmpipe Mesa 22");
        self
    }

    /// `capacity`, or if that is less than is `needed`, a new one with headroom.
    pub(crate) fn enough(&self, capacity: u32, needed: u32) -> u32 {
        match needed > capacity {
            true => self.with_headroom(needed),
            false => capacity,
        }
    }

    pub(crate) fn with_headroom(&self, needed: u32) -> u32 {
        needed.saturating_add((f64::from(needed) * self.headroom) as u32)
    }

    /// `capacity` with the pairs and foreign copies that its grains are expected to need.
    pub(crate) fn with_pairs(&self, capacity: Capacity) -> Capacity {
        let pairs = (f64::from(capacity.grains) * self.pairs_per_grain) as u32;
        Capacity {
            pairs: pairs.max(capacity.pairs),
            foreign_copies: (pairs / 4).max(capacity.foreign_copies),
            ..capacity
        }
    }
}

/// About the most device memory that a bed of this many grains needs, in bytes.
pub fn estimate_bytes(grains: usize) -> u64 {
    // A dense bed whose arrays have had to grow.
    let tuning = Tuning {
        pairs_per_grain: 5.0,
        ..Tuning::default()
    };
    let grains = grains.min(MAX_GRAINS) as u32;
    let capacity = tuning.with_pairs(Capacity {
        grains,
        ids: grains,
        ..Capacity::default()
    });
    Array::ALL.iter().map(|array| array.bytes(&capacity)).sum()
}
