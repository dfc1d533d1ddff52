//! Python calls the parts of a scene by their names.

use granum_io::suggest;
use granum_model::{
    BodyId, Error, EventId, FixedGroupId, JointId, Logger, ProbeId, Result, Scene, WallId,
};
use granum_run::loggers;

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

pub fn probe(scene: &Scene, name: &str) -> Result<ProbeId> {
    let known = scene.probes().iter().map(|probe| probe.name());
    found(scene.probe_id(name), name, ["probe", "probes"], known)
}

pub fn logger(scene: &Scene, name: &str) -> Result<Logger> {
    let logger = loggers(scene).find_map(|(logger, own)| (own == name).then_some(logger));
    let kind = ["log of grains", "sinks and probes with log = true"];
    found(logger, name, kind, loggers(scene).map(|(_, name)| name))
}
