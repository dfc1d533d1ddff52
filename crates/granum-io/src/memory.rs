//! Refusing a scene that the system would otherwise end without a word.

use std::collections::HashSet;
use std::sync::LazyLock;

use granum_base::Ranks;
use granum_model::{Error, ErrorKind, Result, Scene, Shape};
use sysinfo::System;

/// A bound from below on what the host holds for a grain on any backend, in bytes: the scene,
/// its survey, and the backend's start and results.
pub const HOST_BYTES_PER_GRAIN: u64 = 400;

/// A mesh's triangle as it is read, in the scene and in the tree that is searched.
const BYTES_PER_TRIANGLE: u64 = 800;
/// A part of a body, with its share of the body, its joints and its contacts.
const BYTES_PER_PART: u64 = 16_000;

/// About what a scene's meshes and bodies need on any backend, in bytes.
pub fn equipment_bytes(scene: &Scene) -> u64 {
    let parts = scene.bodies().iter().flat_map(|body| body.parts());
    let walls = scene.walls().iter().map(|wall| wall.shape());
    let mut seen = HashSet::new();
    let shapes = walls.chain(parts.clone().map(|part| part.shape()));
    let triangles = shapes.map(|shape| match shape {
        // Copies of a body share their triangles.
        Shape::Mesh { mesh, .. } | Shape::Hull { mesh, .. }
            if seen.insert(mesh.triangles().as_ptr()) =>
        {
            mesh.triangles().len() as u64
        }
        _ => 0,
    });
    BYTES_PER_TRIANGLE * triangles.sum::<u64>() + BYTES_PER_PART * parts.count() as u64
}

/// Collective: as [`require_memory`], for what this rank holds and all others on its machine.
pub fn require_shared_memory(ranks: &Ranks, grains: usize, bytes: u64) -> Result<()> {
    // Without a name, a rank counts as alone there.
    let name = ranks
        .are_several()
        .then(|| System::host_name().ok())
        .flatten();
    let machine = name.map_or(ranks.rank() as u64, crate::digest);
    let all = ranks.each((machine, (grains, bytes))).into_iter();
    let here = all.filter_map(|(other, need)| (other == machine).then_some(need));
    let (grains, bytes) = here.fold((0usize, 0u64), |(a, b), (c, d)| {
        (a.saturating_add(c), b.saturating_add(d))
    });
    ranks.agree(require_memory(grains, bytes))
}

/// Refuses a scene of so many `grains` that needs more `bytes` than the machine, or its container,
/// has with swap, or than the process may take.
pub fn require_memory(grains: usize, bytes: u64) -> Result<()> {
    let limits = [
        (installed(), "this machine has"),
        (allowed(), "this process is limited to"),
    ];
    // Where the platform does not tell its memory, the run may try.
    let Some((Some(memory), whose)) =
        (limits.into_iter()).find(|(limit, _)| limit.is_some_and(|limit| bytes > limit))
    else {
        return Ok(());
    };
    let [needed, memory] = [bytes, memory].map(|bytes| match bytes >> 30 {
        0 => format!("{} MiB", bytes >> 20),
        _ => format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)),
    });
    Err(Error::new(
        ErrorKind::TooLarge,
        format!("{grains} grains need about {needed} of memory, but {whose} {memory}"),
        "use fewer, larger grains or coarser meshes, or give it more memory",
    ))
}

/// Asking takes longer than a small fill, so it is done once.
fn installed() -> Option<u64> {
    static BYTES: LazyLock<Option<u64>> = LazyLock::new(|| {
        let mut system = System::new().ok()?;
        system.refresh_memory();
        let container = system.cgroup_limits().map(|limits| limits.total_memory);
        let memory = container.unwrap_or(system.total_memory());
        (memory > 0).then(|| memory.saturating_add(system.total_swap()))
    });
    *BYTES
}

/// As `ulimit -v` sets it.
fn allowed() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    None
}
