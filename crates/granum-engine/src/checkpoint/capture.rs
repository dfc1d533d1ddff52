//! Writes a world into a checkpoint.

use granum_base::{Result, encoded};
use granum_model::Checkpoint;
use granum_model::sections::{EXACT, LAYOUT, SCALES, SCENE, TIME};

use super::pieces::save_state;
use super::state::State;
use crate::backend::Backend;
use crate::data::Layout;

/// Collective. On one of several ranks the checkpoint holds the grains of that rank.
pub(crate) fn capture(backend: &mut impl Backend) -> Result<Checkpoint> {
    let ranks = backend.host().ranks().clone();
    let (mut state, layout, exact) = ranks.agree(read(backend))?;
    if ranks.are_several() {
        state.share(&ranks);
    }
    state.tidy();
    let host = backend.host_mut();
    let mut checkpoint = Checkpoint::empty(host.last_step.end, &ranks);
    save_state(host, state, &mut checkpoint);
    for (name, bytes) in [
        (TIME, encoded(&host.last_step.end)),
        (SCENE, encoded(&*host.digest)),
        (SCALES, encoded(&(host.units, host.params.tick))),
        (LAYOUT, encoded(&layout)),
        (EXACT, exact),
    ] {
        checkpoint.insert(name, bytes);
    }
    Ok(checkpoint)
}

/// The state as the backend gives it, and its exact section with the layout of that.
fn read(backend: &mut impl Backend) -> Result<(State, Layout, Vec<u8>)> {
    let backend_checkpoint = backend.backend_checkpoint()?;
    let walls = 0..backend.host().equipment.walls.len();
    let maps = walls.map(|wall| backend.wall_map(wall));
    let state = State {
        maps: maps.collect::<Result<_>>()?,
        spheres: backend.spheres()?,
        bodies: backend.bodies()?,
        passed: backend.passed()?,
        history: backend_checkpoint.history,
    };
    Ok((state, backend_checkpoint.layout, backend_checkpoint.exact))
}
