//! The GPUs that this process has open.

use granum_gpu::Gpu;
use granum_model::Result;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The open GPUs, by the adapter that was asked for. A sweep makes many worlds, and those on one
/// `Gpu` compile their kernels once.
fn open_gpus() -> MutexGuard<'static, BTreeMap<Option<String>, Gpu>> {
    static OPEN: Mutex<BTreeMap<Option<String>, Gpu>> = Mutex::new(BTreeMap::new());
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Has later worlds open their device anew, since one has failed.
pub fn forget_gpus() {
    open_gpus().clear();
}

pub fn open(adapter: Option<String>) -> Result<Gpu> {
    let mut open = open_gpus();
    if let Some(gpu) = open.get(&adapter) {
        return Ok(gpu.clone());
    }
    let gpu = adapter.as_deref().map_or_else(Gpu::open, Gpu::open_named)?;
    open.insert(adapter, gpu.clone());
    Ok(gpu)
}
