//! Tells whether a scene is the one from which a checkpoint's world started.

use std::fmt::{self, Debug, Write};

use crc32fast::Hasher;
use granum_base::{Error, Ranks, Result, Stored, random, stored};
use granum_geometry::{Mesh, Shape};

use crate::checkpoint::sections::SCENE;
use crate::{Averaging, Checkpoint, Scene};

/// Names the sources of this crate and of those below it.
pub const MODEL_BUILD: &str = env!("GRANUM_SOURCES");

/// The parts of a scene, each with a digest.
#[derive(Clone, Debug)]
pub struct SceneDigest {
    /// [`MODEL_BUILD`]. The engine appends the name of its own sources.
    pub build: String,
    parts: Vec<(String, u32)>,
}

stored!(SceneDigest { build, parts });

#[derive(Default)]
struct Digest {
    hasher: Hasher,
    buffer: Vec<u8>,
}

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.hasher.update(text.as_bytes());
        Ok(())
    }
}

impl Digest {
    fn of(value: &dyn Debug) -> Self {
        let mut digest = Self::default();
        // Writing to a hasher cannot fail.
        write!(digest, "{value:?}").unwrap_or_default();
        digest
    }

    /// Long lists are far quicker to store than to print.
    fn with<T: Stored>(mut self, items: &[T]) -> Self {
        for chunk in items.chunks(1024) {
            self.buffer.clear();
            chunk.iter().for_each(|item| item.put(&mut self.buffer));
            self.hasher.update(&self.buffer);
        }
        self
    }

    /// A mesh prints only its size.
    fn with_shape(self, shape: &Shape) -> Self {
        match shape {
            Shape::Mesh { mesh, .. } | Shape::Hull { mesh, .. } => self.with(Mesh::triangles(mesh)),
            _ => self,
        }
    }
}

/// Collective. A sum does not depend on which rank holds a grain, and each term has the grain's id.
fn sum_of_grains(scene: &Scene) -> u64 {
    let mut bytes = Vec::new();
    let terms = scene.grains().iter().map(|grain| {
        bytes.clear();
        grain.put(&mut bytes);
        random::bits(crc32fast::hash(&bytes).into(), grain.number().into())
    });
    (scene.ranks()).fold(terms.fold(0, u64::wrapping_add), u64::wrapping_add)
}

impl SceneDigest {
    /// Collective: the digest of `scene`.
    pub fn of(scene: &Scene) -> Self {
        let mut parts = Vec::new();
        let mut add = |label: String, digest: Digest| parts.push((label, digest.hasher.finalize()));
        add("gravity".into(), Digest::of(&scene.gravity()));
        add("the solver".into(), Digest::of(scene.solver()));
        add("the domain".into(), Digest::of(&scene.domain()));
        add("the periodic cell".into(), Digest::of(&scene.periodic()));
        macro_rules! named {
            ($($kind:literal: $list:expr),*) => {$(
                for item in $list {
                    add(format!("the {} {:?}", $kind, item.name()), Digest::of(item));
                }
            )*};
        }
        named!(
            "material": scene.materials(), "clump": scene.clumps(), "joint": scene.joints(),
            "inserter": scene.inserters(), "sink": scene.sinks(), "probe": scene.probes(),
            "event": scene.events()
        );
        for wall in scene.walls() {
            let digest = Digest::of(wall).with_shape(wall.shape());
            add(format!("the wall {:?}", wall.name()), digest);
        }
        for body in scene.bodies() {
            let shapes = body.parts().iter().map(|part| part.shape());
            let digest = shapes.fold(Digest::of(body), Digest::with_shape);
            add(format!("the body {:?}", body.name()), digest);
        }
        add("a pair of materials".into(), Digest::of(&scene.pairs));
        // A checkpoint of a scene without these lists no such parts.
        if !scene.changes().is_empty() {
            add("the list of changes".into(), Digest::of(&scene.changes()));
        }
        if let Some(air) = scene.air() {
            let velocities = air
                .field
                .as_ref()
                .map_or(&[][..], |field| &field.velocities);
            add("the air".into(), Digest::of(air).with(velocities));
        }
        if scene.averaging != Averaging::default() {
            add("the averaging".into(), Digest::of(&scene.averaging));
        }
        let grains = (sum_of_grains(scene), &scene.fixed_groups);
        add("the list of first grains".into(), Digest::of(&grains));
        Self {
            build: MODEL_BUILD.into(),
            parts,
        }
    }

    /// Collective: refuses ranks whose machines have different copies of a mesh, or of granum.
    pub fn require_common(&self, ranks: &Ranks) -> Result<()> {
        let first = ranks.gather(Vec::from_iter(ranks.is_first().then(|| self.clone())));
        let difference = first.iter().find_map(|first| {
            if first.build != self.build {
                return Some("the build of granum");
            }
            let ((label, _), _) = self.parts.iter().zip(&first.parts).find(|(a, b)| a != b)?;
            Some(label.as_str())
        });
        ranks.agree(difference.map_or(Ok(()), |what| {
            Err(Error::input(
                format!("{what} differs between rank 0 and rank {}", ranks.rank()),
                "give every machine the same files",
            ))
        }))
    }

    /// Collective: refuses `scene` unless it has the parts of the checkpoint's and, in the same
    /// build, the same digests.
    pub(crate) fn require_same(checkpoint: &Checkpoint, scene: &Scene) -> Result<()> {
        let Self { build, parts } = checkpoint.value(SCENE)?;
        let (saved, parts) = (&parts, &Self::of(scene).parts);
        // Digests follow the layout of the model's types, so only those of one build of it compare.
        let is_comparable = build.starts_with(MODEL_BUILD);
        let differs =
            |(a, b): &(&(String, u32), &(String, u32))| a.0 != b.0 || is_comparable && a.1 != b.1;
        let has = |list: &[(String, u32)], label: &str| list.iter().any(|part| part.0 == label);
        let change = match saved.iter().zip(parts).find(differs) {
            None if saved.len() == parts.len() => return Ok(()),
            None => "its parts differ".into(),
            Some(((old, _), (new, _))) if old == new => format!("{old} differs"),
            Some(((old, _), _)) if !has(parts, old) => format!("{old} is missing"),
            Some((_, (new, _))) if !has(saved, new) => format!("{new} is new"),
            Some(((old, _), _)) => format!("{old} has another place in the order"),
        };
        Err(checkpoint.locate(changed_scene(&change)))
    }
}

/// The error for a scene that differs from the checkpoint's. `change` says how.
pub fn changed_scene(change: &str) -> Error {
    Error::input(
        format!("the scene has changed since the checkpoint: {change}"),
        "restore the scene, or start the changed one from the checkpoint's grains with --from",
    )
}
