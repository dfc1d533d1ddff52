//! `[[events]]`.

use granum_model::{Event, EventId, Result, Scene, When};

use super::keys::*;
use super::references;
use super::table::Table;

pub(super) const KEYS: Keys = keys! {
    "A moment that from, until and stop_at can name. It fires once.";
    name: NAME.required() => "Unique among events, and without dots.";
    when: table(CONDITION_KEYS) => "One condition. It may be left out if there is an after.";
    after: TEXT => "The name of another event, before which the condition is not watched.";
    delay: NON_NEGATIVE.or("0") => "The time from the condition to the event, in s.";
};
const CONDITION_KEYS: Keys = keys! {
    time: NUMBER => "The clock has reached this time, in s.";
    at_rest: NUMBER => "The grains have been at rest for this long, in s.";
    speed: NUMBER =>
        "With at_rest: the speed that counts as rest, in m/s. By default 0.1 √(gR), for the mean \
         radius R.";
    finished: TEXT => "The inserter of this name has brought its total, or reached its until.";
    removed: POSITIVE => "The sink has removed this mass, in kg.";
    sink: TEXT => "With removed: the name of the sink.";
    grains_left: COUNT => "At most this many free grains are left.";
};
/// The conditions that take a second key, and that key.
const SECOND_KEYS: [[&str; 2]; 2] = [["at_rest", "speed"], ["removed", "sink"]];

/// Adds an event that has only its name, until [`define`] completes it.
pub(super) fn declare(table: &mut Table, scene: &mut Scene) -> Result<EventId> {
    table.allow(KEYS)?;
    let event = Event::new(table.need::<String>("name")?, When::time(0.0));
    scene.add_event(event).map_err(|e| table.locate(e))
}

pub(super) fn define(mut table: Table, id: EventId, scene: &mut Scene) -> Result<()> {
    table.allow(KEYS)?;
    let when = match table.optional("when", |when| condition(&when, scene))? {
        Some(when) => when,
        None if table.has("after") => When::time(0.0),
        None => return Err(table.missing("when", "a table such as { at_rest = 0.2 }")),
    };
    let mut event = Event::new(table.need::<String>("name")?, when)
        .with_delay(table.or_default::<f64>("delay")?);
    if table.has("after") {
        event = event.with_after(references::event(&table, "after", scene)?);
    }
    scene.replace_event(id, event).map_err(|e| table.locate(e))
}

fn condition(table: &Table, scene: &Scene) -> Result<When> {
    let mut kinds = CONDITION_KEYS.names();
    table.allow_only(&kinds)?;
    kinds.retain(|kind| SECOND_KEYS.iter().all(|[_, second]| second != kind));
    let kind = table.need_one_of(&kinds, "when has no condition")?;
    match SECOND_KEYS.iter().find(|[first, _]| *first == kind) {
        Some(pair) => table.allow_only(pair)?,
        None => table.allow_only(&[kind])?,
    }
    Ok(match kind {
        "time" => When::time(table.need(kind)?),
        "at_rest" => match table.get("speed")? {
            Some(speed) => When::slower_than(speed, table.need(kind)?),
            None => When::at_rest(table.need(kind)?),
        },
        "finished" => When::finished(references::inserter(table, kind, scene)?),
        "removed" => {
            table.positive(kind, "give the mass in kg")?;
            let sinks = scene.sinks().iter().map(|sink| sink.name());
            let sink = table.reference("sink", "sink", sinks, |name| scene.sink_id(name))?;
            When::removed(sink, table.need(kind)?)
        }
        _ => When::grains_left(table.need::<u32>(kind)? as usize),
    })
}
