//! A scene file and a checkpoint: starting from its grains, or going on where its run stopped.

use granum_base::encoded;
use granum_model::{Checkpoint, Error, Result, Scene, changed_scene};

use super::file::SceneFile;
use super::output::usual_frame_interval;
use super::setting::Setting;
use super::tree::{Node, Place, Value, find, find_or_add};
use super::{fixed_groups, inputs, materials, mesh_scale};
use crate::read_checkpoint_share;

/// The section that holds the resolved scene.
const SECTION: &str = "scene file";
/// The key that does what `--from` does.
pub(super) const FROM: &str = "grains_from";

impl SceneFile {
    /// Replaces the file's grains by those of `checkpoint`, as [`Scene::take_grains_from`] does.
    /// This is `--from`.
    pub fn take_grains_from(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        let origin = checkpoint.grains_only(self.scene().ranks())?;
        let mut scene = self.scene().clone();
        scene.take_grains_from(&origin)?;
        fixed_groups::add_rest(&mut scene)?;
        let survey = scene.survey().map_err(|error| origin.locate(error))?;
        mesh_scale::check(&self.draft.unscaled, &scene, &survey)?;
        (self.draft.scene, self.survey) = (scene, survey);
        self.set(&[FROM], Value::Text(inputs::origin_copy()));
        self.materials = self.draft.grain_materials();
        self.draft.origins.entries.clear();
        self.draft.inputs.origin = Some(origin);
        if self.output.usual.contains(&"frame_interval") {
            let interval = usual_frame_interval(self.duration, self.scene());
            self.keep_interval("frame_interval", interval);
        }
        Ok(())
    }

    /// Collective: the same with the checkpoint whose path is the value of `node`.
    pub(super) fn take_grains_named_by(&mut self, node: &Node) -> Result<()> {
        let path = self.draft.folder.join(String::read(node, FROM)?);
        let checkpoint = read_checkpoint_share(&path, self.scene().ranks());
        self.take_grains_from(&checkpoint.map_err(|error| self.locate(error.for_key(FROM)))?)
    }

    /// The scene whose worlds continue `checkpoint`, which a run of this file wrote. It refuses a
    /// file in which anything but `duration` has changed since.
    ///
    /// The file takes over the run's first grains, if those came from another checkpoint, and its
    /// intervals of output, where those followed from the duration.
    pub fn resumed_scene(&mut self, checkpoint: &Checkpoint) -> Result<Scene> {
        let saved = saved_tree(checkpoint)?;
        if let Some(origin) = checkpoint.origin() {
            self.take_grains_from(&origin)?;
        }
        for key in self.output.usual.clone() {
            let interval = saved.get("output").and_then(|output| output.get(key));
            if let Some(interval) = interval.and_then(|node| node.value.number()) {
                self.keep_interval(key, interval);
            }
        }
        self.require_unchanged(checkpoint)?;
        let mut scene = self.scene().clone();
        scene.resume_from(checkpoint)?;
        Ok(scene)
    }

    fn keep_interval(&mut self, key: &str, interval: f64) {
        match key {
            _ if interval <= 0.0 || !interval.is_finite() => return,
            "series_interval" => self.output.series_interval = interval,
            _ => self.output.frame_interval = Some(interval),
        }
        self.set(&["output", key], Value::Number(interval));
    }

    /// Sets what the resolved scene shows under these `keys`.
    fn set(&mut self, keys: &[&str], value: Value) {
        let mut node = &mut self.tree;
        for key in keys {
            let Value::Table(entries) = &mut node.value else {
                return;
            };
            node = find_or_add(entries, key, &node.place);
        }
        node.value = value;
    }
}

// For granum's own crates.
#[doc(hidden)]
impl SceneFile {
    /// Adds to a run's checkpoint what `resumed_scene` needs of this file.
    pub fn sign(&self, checkpoint: &mut Checkpoint) {
        checkpoint.insert(SECTION, encoded(&self.resolved()));
        if let Some(origin) = &self.draft.inputs.origin {
            checkpoint.set_origin(origin);
        }
    }

    /// Refuses to continue the run of `checkpoint` with other keys, or with a duration that is over.
    pub fn require_unchanged(&self, checkpoint: &Checkpoint) -> Result<()> {
        compare("", &saved_tree(checkpoint)?, &self.tree)?;
        if self.duration >= checkpoint.time() {
            return Ok(());
        }
        let (duration, time) = (self.duration, checkpoint.time());
        let error = Error::input(
            format!("duration is {duration:?} s, but the checkpoint is at {time:?} s already"),
            "raise duration, or start again with --overwrite",
        );
        Err(self.locate(error.for_key("duration")))
    }
}

fn saved_tree(checkpoint: &Checkpoint) -> Result<Node> {
    if !checkpoint.has(SECTION) {
        return Err(checkpoint.locate(Error::input(
            "the checkpoint was written by a program, not by a run of a scene file",
            "continue it with `Scene::resume_from`, or take its grains with --from",
        )));
    }
    let place = Place::whole(String::new(), checkpoint.value(SECTION)?);
    Node::parse(&place).map_err(|_| checkpoint.unusable(SECTION))
}

/// Checkpoints of format 1 show a property that a material omits as 0. Within one build, the
/// digest of the material still tells the two apart.
fn is_former_default(path: &str, key: &str, saved: &Node) -> bool {
    path.starts_with("materials.")
        && materials::is_optional(key)
        && saved.value.number() == Some(0.0)
}

/// `path` names both nodes as `--set` would.
fn compare(path: &str, saved: &Node, now: &Node) -> Result<()> {
    let refuse =
        |node: &Node, change: String| Err(changed_scene(&change).at(node.place.to_string()));
    let within = |key: &str| format!("{path}.{key}").trim_start_matches('.').to_owned();
    let is_same = match (&saved.value, &now.value) {
        (Value::Table(old), Value::Table(new)) => {
            // A file may move: the world compares what it holds.
            let is_fixed = |key: &str| {
                let is_path = key == "file" || (key == "mesh" && path.starts_with("clumps."));
                !is_path && !["duration", FROM].contains(&&*within(key))
            };
            for (key, node) in old.iter().filter(|(key, _)| is_fixed(key)) {
                match find(new, key) {
                    Some(current) => compare(&within(key), node, current)?,
                    None if is_former_default(path, key, node) => {}
                    None => return refuse(now, format!("{} is missing", within(key))),
                }
            }
            // The resolved scene leaves out a table that is empty.
            let is_empty = |node: &Node| matches!(&node.value, Value::Table(t) if t.is_empty());
            // A later build may give defaults to keys that the first did not know.
            let is_added = |key: &str| key != FROM && find(old, key).is_none();
            let mut added = new.iter().filter(|(key, _)| is_added(key));
            return match added.find(|(_, node)| !node.place.is_default && !is_empty(node)) {
                Some((key, node)) => refuse(node, format!("{} is new", within(key))),
                None => Ok(()),
            };
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            return (old.iter().zip(new).enumerate()).try_for_each(|(index, (old, new))| {
                let name = old.name().map_or(index.to_string(), str::to_owned);
                compare(&within(&name), old, new)
            });
        }
        (Value::List(old), Value::List(new)) => {
            let (old, new) = (old.len(), new.len());
            return refuse(now, format!("{path} has {new} entries, but had {old}"));
        }
        (Value::Text(old), Value::Text(new)) => old == new,
        (Value::Flag(old), Value::Flag(new)) => old == new,
        (old, new) => old.number().is_some() && old.number() == new.number(),
    };
    if is_same {
        return Ok(());
    }
    let change = format!("{path} is {}, but was {}", now.value, saved.value);
    refuse(now, change)
}
