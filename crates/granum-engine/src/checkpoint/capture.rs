//! Writes a world into a checkpoint.

use granum_base::{NONE, Result, Spool, encoded};
use granum_model::Sections;
use granum_model::sections::{EXACT, LAYOUT, SCALES, SCENE, TIME};

use super::optional::save_optional;
use super::pieces::save_state;
use super::state::State;
use crate::backend::Backend;
use crate::data::Layout;
use crate::tasks::fetch_body_contacts;

/// Collective. On one of several ranks `out` gets the grains of that rank.
pub(crate) fn capture(backend: &mut impl Backend, out: &mut dyn Sections) -> Result<()> {
    let ranks = backend.host().ranks().clone();
    let (mut state, layout) = ranks.agree(read(backend))?;
    if ranks.are_several() {
        ranks.sum_each(&mut state.passed);
        ranks.sum_each(&mut state.meters);
        (state.maps.iter_mut()).for_each(|map| ranks.sum_each(map.as_flattened_mut()));
    }
    let host = backend.host();
    out.add(TIME, &encoded(&host.last_step.end));
    out.add(SCENE, &encoded(&*host.digest));
    out.add(SCALES, &encoded(&(host.units, host.params.tick)));
    out.add(LAYOUT, &encoded(&layout));
    save_optional(host, &state.meters, out);
    save_state(backend, state, out)?;
    out.add(EXACT, &[]);
    if ranks.are_several() {
        // A run may resume on another number of them.
        return Ok(());
    }
    let mut drain = |bytes: &[u8]| out.extend(EXACT, bytes);
    Spool::run(&mut drain, |spool| backend.save_exact(spool))
}

/// The state without the grains and their contacts, and the layout of the exact section.
fn read(backend: &mut impl Backend) -> Result<(State, Layout)> {
    let backend_checkpoint = backend.backend_checkpoint()?;
    fetch_body_contacts(backend)?;
    let (mut history, grains) = (backend_checkpoint.history, &backend.host().grain_table);
    let is_here = |id: u32| id == NONE || grains.holds_sphere(id);
    (history.supplied).retain(|contact| is_here(contact.grain) && is_here(contact.other));
    let walls = 0..backend.host().equipment.walls.len();
    let maps = walls.map(|wall| backend.wall_map(wall));
    let state = State {
        maps: maps.collect::<Result<_>>()?,
        spheres: Vec::new(),
        bodies: backend.bodies()?,
        passed: backend.passed()?,
        meters: backend.meter_sums(0..backend.host().measures.layout.sums())?,
        history,
    };
    Ok((state, backend_checkpoint.layout))
}
