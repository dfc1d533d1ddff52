//! The keys that name an event, an inserter or a wall.

use granum_model::{Event, EventId, Inserter, InserterId, Moment, Result, Scene, Wall, WallId};

use super::table::Table;
use super::tree::Value;

/// The event that `key` names.
pub(super) fn event(table: &Table, key: &str, scene: &Scene) -> Result<EventId> {
    let known = scene.events().iter().map(Event::name);
    table.reference(key, "event", known, |name| scene.event_id(name))
}

/// The inserter that `key` names.
pub(super) fn inserter(table: &Table, key: &str, scene: &Scene) -> Result<InserterId> {
    let known = scene.inserters().iter().map(Inserter::name);
    table.reference(key, "inserter", known, |name| scene.inserter_id(name))
}

/// Passes `from` and `until`, where they are given, to these two methods of `builder`.
pub(super) fn window<B>(
    table: &Table,
    scene: &Scene,
    mut builder: B,
    methods: [fn(B, Moment) -> B; 2],
) -> Result<B> {
    for (key, with) in ["from", "until"].into_iter().zip(methods) {
        builder = moment(table, key, scene)?.into_iter().fold(builder, with);
    }
    Ok(builder)
}

/// The time or event under `key`, if that is there.
pub(super) fn moment(table: &Table, key: &str, scene: &Scene) -> Result<Option<Moment>> {
    match table.node(key).map(|node| &node.value) {
        None => Ok(None),
        Some(Value::Text(_)) => Ok(Some(event(table, key, scene)?.into())),
        Some(Value::Number(_) | Value::Integer(_)) => Ok(Some(table.need::<f64>(key)?.into())),
        Some(other) => Err(table.place_of(key).refuse(
            format!("{key} is {other}, but it must be a time or the name of an event"),
            "write it like 0.5 or \"settled\"; [[events]] defines an event",
        )),
    }
}

/// The wall that the key `wall` names.
pub(super) fn wall(table: &Table, scene: &Scene) -> Result<WallId> {
    let known = scene.walls().iter().map(Wall::name);
    table.reference("wall", "wall", known, |name| scene.wall_id(name))
}
