//! Python calls the parts of a scene by their names.

use granum_io::suggest;
use granum_model::{BodyId, Error, EventId, FixedGroupId, JointId, Result, Scene, WallId};

/// The id that was found for `name`, or else an error that lists the `known` of its kind.
fn found<'a, Id>(
    id: Option<Id>,
    name: &str,
    [kind, plural]: [&str; 2],
    known: impl Iterator<Item = &'a str>,
) -> Result<Id> {
    id.ok_or_else(|| {
        let help = suggest(name, &Vec::from_iter(known), plural);
        Error::input(format!("unknown {kind} {name:?}"), help)
    })
}

pub fn wall(scene: &Scene, name: &str) -> Result<WallId> {
    let known = scene.walls().iter().map(|wall| wall.name());
    found(scene.wall_id(name), name, ["wall", "walls"], known)
}

pub fn fixed_group(scene: &Scene, name: &str) -> Result<FixedGroupId> {
    let kind = ["group of fixed grains", "groups"];
    found(scene.fixed_group_id(name), name, kind, scene.fixed_groups())
}

pub fn body(scene: &Scene, name: &str) -> Result<BodyId> {
    let known = scene.bodies().iter().map(|body| body.name());
    found(scene.body_id(name), name, ["body", "bodies"], known)
}

pub fn joint(scene: &Scene, name: &str) -> Result<JointId> {
    let known = scene.joints().iter().map(|joint| joint.name());
    found(scene.joint_id(name), name, ["joint", "joints"], known)
}

pub fn event(scene: &Scene, name: &str) -> Result<EventId> {
    let known = scene.events().iter().map(|event| event.name());
    found(scene.event_id(name), name, ["event", "events"], known)
}
