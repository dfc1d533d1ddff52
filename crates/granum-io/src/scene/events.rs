//! `[[events]]`.

use granum_model::{Event, EventId, Result, Scene, When};

use super::references;
use super::table::{Names, Table};

const KEYS: Names = Names::only(&["name", "when", "after", "delay"]);
/// The keys of each condition. The first chooses it.
const CONDITIONS: [&[&str]; 5] = [
    &["time"],
    &["at_rest", "speed"],
    &["finished"],
    &["removed", "sink"],
    &["grains_left"],
];

/// Adds an event that has only its name, until [`define`] completes it.
pub(super) fn declare(table: &Table, scene: &mut Scene) -> Result<EventId> {
    table.allow(&KEYS)?;
    let event = Event::new(table.need::<String>("name")?, When::time(0.0));
    scene.add_event(event).map_err(|e| table.locate(e))
}

pub(super) fn define(mut table: Table, id: EventId, scene: &mut Scene) -> Result<()> {
    let when = match table.optional("when", |when| condition(&when, scene))? {
        Some(when) => when,
        None if table.has("after") => When::time(0.0),
        None => return Err(table.missing("when", "a table such as { at_rest = 0.2 }")),
    };
    let mut event =
        Event::new(table.need::<String>("name")?, when).with_delay(table.or("delay", 0.0)?);
    if table.has("after") {
        event = event.with_after(references::event(&table, "after", scene)?);
    }
    scene.replace_event(id, event).map_err(|e| table.locate(e))
}

fn condition(table: &Table, scene: &Scene) -> Result<When> {
    table.allow(&Names::only(&CONDITIONS.concat()))?;
    let kinds = CONDITIONS.map(|keys| keys[0]);
    let Some(kind) = table.one_of(&kinds)? else {
        let help = format!("give one of: {}", kinds.join(", "));
        return Err(table.place.refuse("when has no condition", help));
    };
    for keys in CONDITIONS.iter().filter(|keys| keys[0] == kind) {
        table.allow(&Names::only(keys))?;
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
