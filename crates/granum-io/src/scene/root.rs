//! The top-level keys, and the order in which the tables are read.

use granum_model::setup::require_shareable;
use granum_model::{EventId, Result};

use super::draft::Draft;
use super::output::Output;
use super::table::{Names, Table};
use super::{
    bodies, clumps, events, feeding, grains, joints, materials, output, probes, references, solver,
    space, walls,
};

const FORMAT: u32 = 1;

const KEYS: Names = Names::only(&[
    "format",
    "duration",
    "gravity",
    "solver",
    "materials",
    "clumps",
    "grains",
    "grains_from",
    "walls",
    "output",
    "material_pairs",
    "inserters",
    "sinks",
    "probes",
    "events",
    "stop_at",
    "periodic",
    "domain",
    "bodies",
    "joints",
]);

/// Collective: fills `draft`, and returns the duration and the output settings.
pub(super) fn read(mut root: Table, draft: &mut Draft) -> Result<(f64, Output)> {
    // One machine may lack a mesh file.
    let duration = read_equipment(&mut root, draft);
    let duration = draft.scene.ranks().agree(duration)?;
    require_shareable(&draft.scene).map_err(|error| root.locate(error))?;
    grains::read_all(root.sections("grains")?, draft)?;
    let output = output::read(root.section("output")?, duration, &draft.scene)?;
    Ok((duration, output))
}

/// Reads all but the grains and the output settings, and returns the duration.
fn read_equipment(root: &mut Table, draft: &mut Draft) -> Result<f64> {
    // Another format has other keys, so its number is the better complaint.
    if let Some(format) = root.get::<u32>("format")?.filter(|&f| f != FORMAT) {
        return Err(root.place_of("format").refuse(
            format!("format is {format}, but this granum reads format {FORMAT}"),
            format!("write format = {FORMAT}, or use a newer granum"),
        ));
    }
    root.allow(&KEYS)?;
    if !root.has("format") {
        return Err(root.missing("format", &format!("the first line: format = {FORMAT}")));
    }
    let duration: f64 = root.need("duration")?;
    if duration < 0.0 {
        return Err(root.place_of("duration").refuse(
            format!("duration is {duration:?}, but it must be zero or more"),
            "give the time to simulate in seconds",
        ));
    }
    let scene = &mut draft.scene;
    let gravity = root.or("gravity", scene.gravity())?;
    scene.set_gravity(gravity).map_err(|e| root.locate(e))?;
    solver::read(root.section("solver")?, scene)?;
    materials::read(root.section("materials")?, scene)?;
    for table in root.sections("material_pairs")? {
        materials::read_pair(table, scene)?;
    }
    if root.has("clumps") {
        clumps::read(root.section("clumps")?, draft)?;
    }
    let scene = &mut draft.scene;

    // Events and the equipment name each other, so events first get only their names.
    let events = root.sections("events")?;
    let ids = events.iter().map(|table| events::declare(table, scene));
    let ids: Vec<EventId> = ids.collect::<Result<_>>()?;
    root.optional("periodic", |table| space::periodic(table, scene))?;
    root.optional("domain", |table| space::domain(table, scene))?;
    for table in root.sections("inserters")? {
        draft.fed.push(feeding::inserter(table, scene)?);
    }
    for table in root.sections("sinks")? {
        feeding::sink(table, scene)?;
    }
    feeding::require_supply(root)?;
    for table in root.sections("probes")? {
        probes::read(table, scene)?;
    }
    for (table, id) in root.sections("events")?.into_iter().zip(ids) {
        events::define(table, id, scene)?;
    }
    if root.has("stop_at") {
        draft.stop_at = Some(references::event(root, "stop_at", scene)?);
    }
    // Walls and bodies come before grains, so that a fill keeps clear of them.
    for table in root.sections("walls")? {
        walls::read(table, draft)?;
    }
    for (entry, table) in root.sections("bodies")?.into_iter().enumerate() {
        bodies::read(table, entry, draft)?;
    }
    for table in root.sections("joints")? {
        joints::read(table, &mut draft.scene)?;
    }
    Ok(duration)
}
