//! Refusing a scene that the system would otherwise end without a word.

use granum_model::{Error, ErrorKind, Result};
use sysinfo::System;

/// A bound from below on what the host holds for a grain on any backend, in bytes: the scene,
/// its survey, and the backend's start and results.
pub const HOST_BYTES_PER_GRAIN: u64 = 400;

/// Refuses `grains` that need more `bytes` than the machine, or its container, has with swap.
pub fn require_memory(grains: usize, bytes: u64) -> Result<()> {
    // Where the platform does not tell its memory, the run may try.
    let Ok(mut system) = System::new() else {
        return Ok(());
    };
    system.refresh_memory();
    let container = system.cgroup_limits().map(|limits| limits.total_memory);
    let memory = container.unwrap_or(system.total_memory());
    if memory == 0 || bytes <= memory.saturating_add(system.total_swap()) {
        return Ok(());
    }
    let gib = |bytes: u64| bytes as f64 / f64::from(1 << 30);
    Err(Error::new(
        ErrorKind::TooLarge,
        format!(
            "{grains} grains need about {:.1} GiB of memory, but this machine has {:.1} GiB",
            gib(bytes),
            gib(memory)
        ),
        "use fewer, larger grains, or a machine with more memory",
    ))
}
