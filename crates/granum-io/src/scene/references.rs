//! The keys that name an event or an inserter.

use granum_model::{Event, EventId, Inserter, InserterId, Moment, Result, Scene};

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
        builder = match table.node(key).map(|node| &node.value) {
            None => builder,
            Some(Value::Text(_)) => with(builder, event(table, key, scene)?.into()),
            Some(Value::Number(_) | Value::Integer(_)) => {
                with(builder, table.need::<f64>(key)?.into())
            }
            Some(other) => {
                return Err(table.place_of(key).refuse(
                    format!("{key} is {other}, but it must be a time or the name of an event"),
                    "write it like 0.5 or \"settled\"; [[events]] defines an event",
                ));
            }
        };
    }
    Ok(builder)
}
