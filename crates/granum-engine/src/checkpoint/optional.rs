//! The sections for measures and for control, which only a scene that uses them has.

use granum_base::{Carried, Result, Stored, encoded};
use granum_model::sections::{CONTROL, MEASURES};
use granum_model::{Checkpoint, Sections};

use crate::host::HostState;

/// Collective. `meters` are the backend's sums over all ranks.
pub(super) fn save_optional(host: &HostState, meters: &Vec<f64>, out: &mut dyn Sections) {
    if host.measures.are_used() {
        let mut bytes = encoded(meters);
        host.measures.of_all(host.ranks()).save(&mut bytes);
        out.add(MEASURES, &bytes);
    }
    if host.equipment.is_controlled() || !host.changes.is_empty() {
        let mut bytes = Vec::new();
        host.equipment.save_control(&mut bytes);
        host.changes.save(&mut bytes);
        out.add(CONTROL, &bytes);
    }
}

/// Restores `host`, whose other state is restored, and returns this rank's share of the backend's sums.
pub(super) fn load_optional(host: &mut HostState, checkpoint: &Checkpoint) -> Result<Vec<f64>> {
    let now = host.ticks();
    if checkpoint.has(CONTROL) {
        read(checkpoint, CONTROL, |input| {
            host.equipment.restore_control(input, now)?;
            host.changes
                .restore(input)
                .filter(|()| host.changes.is_sound())
        })?;
    } else {
        // A program may have ended the only pressure.
        (host.equipment.walls.iter_mut()).for_each(|wall| wall.pressed_area = None);
    }
    let mut meters = vec![0.0; host.measures.layout.sums()];
    if !checkpoint.has(MEASURES) {
        let walls = host
            .measures
            .tractions
            .iter_mut()
            .zip(&host.equipment.walls);
        walls.for_each(|(history, wall)| history.unmetered = wall.exposure);
        host.measures.begin_window(now);
        return Ok(meters);
    }
    read(checkpoint, MEASURES, |input| {
        meters = Stored::get(input)?;
        host.measures.restore(input)
    })?;
    if !host.ranks().is_first() {
        meters.fill(0.0);
        (host.measures.samplers.iter_mut()).for_each(|sampler| sampler.sums.fill(0.0));
    }
    Ok(meters)
}

/// Refuses the section of this `name` unless `restore` takes all of it.
fn read(
    checkpoint: &Checkpoint,
    name: &str,
    restore: impl FnOnce(&mut &[u8]) -> Option<()>,
) -> Result<()> {
    let mut bytes = checkpoint.section(name)?;
    let whole = restore(&mut bytes).filter(|()| bytes.is_empty());
    whole.ok_or_else(|| checkpoint.unusable(name))
}
