//! The top-level keys, and the order in which the tables are read.

use granum_model::setup::require_shareable;
use granum_model::{EventId, Result};

use super::draft::Draft;
use super::keys::*;
use super::output::Output;
use super::table::Table;
use super::{
    air, bodies, changes, clumps, convex, events, feeding, grains, joints, materials, output,
    probes, references, solver, space, walls,
};

pub(super) const KEYS: Keys = keys! {
    format: constant("1").required() => "The version of the scene format.";
    duration: NON_NEGATIVE.required() => "The time to simulate, in s.";
    gravity: VECTOR.or("[0, 0, -9.81]") => "In m/s².";
    solver: table(solver::KEYS);
    materials: map(&table(materials::KEYS)) => "The materials, by name.";
    clumps: map(&table(clumps::KEYS)) => "Rigid shapes for grains, by name.";
    grains: list(&table(grains::KEYS)) => "The grains at the start.";
    grains_from: TEXT =>
        "The path of a checkpoint whose grains replace those of [[grains]], as with --from.";
    walls: list(&table(walls::KEYS)) => "Boundaries, at rest or in a given motion.";
    output: table(output::KEYS);
    material_pairs: list(&table(materials::PAIR_KEYS)) =>
        "Properties of the contacts between two materials.";
    inserters: list(&table(feeding::INSERTER_KEYS)) => "Sources of grains.";
    sinks: list(&table(feeding::SINK_KEYS)) => "Regions that remove grains.";
    probes: list(&probes::PROBE) => "Measurements of flow, regions, profiles, fields and impacts.";
    events: list(&table(events::KEYS)) => "Moments that from, until and stop_at can name.";
    stop_at: TEXT => "The name of an event that ends the run before duration.";
    periodic: table(space::PERIODIC_KEYS);
    domain: table(space::CORNERS) =>
        "A grain whose centre leaves this box is removed and counted as escaped.";
    bodies: list(&table(bodies::KEYS)) => "Rigid bodies, which grains push back on.";
    joints: list(&joints::JOINT) => "Joints and motors between bodies.";
    changes: list(&table(changes::KEYS)) => "New frictions and motions, at times or events.";
    air: table(air::KEYS);
    shapes: map(&convex::SHAPE) => "Convex shapes for grains, by name.";
    title: TEXT => "The heading of the report.";
};

const FORMAT: u32 = 1;

/// Collective: fills `draft`, and returns the duration and the output settings.
pub(super) fn read(mut root: Table, draft: &mut Draft) -> Result<(f64, Output)> {
    // One machine may lack a mesh file.
    let duration = read_equipment(&mut root, draft);
    let duration = draft.scene.ranks().agree(duration)?;
    require_shareable(&draft.scene).map_err(|error| root.locate(error))?;
    grains::read_all(root.sections("grains")?, draft)?;
    let output = output::read(root.section("output")?, duration, &mut draft.scene)?;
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
    root.allow(KEYS)?;
    if !root.has("format") {
        return Err(root.missing("format", &format!("the first line: format = {FORMAT}")));
    }
    root.non_negative("duration", "give the time to simulate in seconds")?;
    let duration = root.need("duration")?;
    draft.title = root.get("title")?;
    let scene = &mut draft.scene;
    let gravity = root.or("gravity", scene.gravity())?;
    scene.set_gravity(gravity).map_err(|e| root.locate(e))?;
    solver::read(root.section("solver")?, scene)?;
    materials::read(root.section("materials")?, scene)?;
    for table in root.sections("material_pairs")? {
        materials::read_pair(table, scene)?;
    }
    if root.has("air") {
        air::read(root.section("air")?, draft)?;
    }
    if root.has("clumps") {
        clumps::read(root.section("clumps")?, draft)?;
    }
    if root.has("shapes") {
        convex::read(root.section("shapes")?, draft)?;
    }
    let scene = &mut draft.scene;

    // Events and the equipment name each other, so events first get only their names.
    let mut events = root.sections("events")?;
    let ids = events.iter_mut().map(|table| events::declare(table, scene));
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
    for table in root.sections("probes")? {
        probes::read(table, &mut draft.scene)?;
    }
    for table in root.sections("changes")? {
        changes::read(table, &mut draft.scene)?;
    }
    for (entry, table) in root.sections("bodies")?.into_iter().enumerate() {
        bodies::read(table, entry, draft)?;
    }
    for table in root.sections("joints")? {
        joints::read(table, &mut draft.scene)?;
    }
    Ok(duration)
}
