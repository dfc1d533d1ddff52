//! Between a world and its [`Checkpoint`].
//!
//! The portable sections hold the host state and a [`State`], from which any backend goes on. The exact
//! one holds a backend's own arrays, and serves only the same backend of the same build.

mod bed;

mod state;
mod values;

use granum_base::{Carried, Result, encoded};
use granum_model::sections::{EXACT, HOST, LAYOUT, SCALES, SCENE, STATE, TIME};
use granum_model::{Checkpoint, MODEL_BUILD, Scene, SceneDigest};

use super::{Backend, CompiledScene};

pub use state::{ContactMemory, JointMemory, SolverHistory, State, StepHistory};

/// Names the sources of this crate. `MODEL_BUILD` names those of the crates below it.
const BUILD: &str = env!("GRANUM_SOURCES");

/// Which backend can read an exact section.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    backend: String,
    digest: u32,
}

granum_base::stored!(Layout { backend, digest });

impl Layout {
    /// `sources` are the texts that fix what the backend's arrays mean.
    pub fn new<'a>(backend: &str, sources: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = crc32fast::Hasher::new();
        for text in sources.into_iter().chain([MODEL_BUILD, BUILD]) {
            hasher.update(text.as_bytes());
        }
        Self {
            backend: backend.into(),
            digest: hasher.finalize(),
        }
    }
}

/// A backend's own part of a checkpoint.
#[derive(Clone, Debug, Default)]
pub struct BackendCheckpoint {
    /// In any order.
    pub history: SolverHistory,
    /// Of `exact`.
    pub layout: Layout,
    /// Whatever lets it go on bit for bit.
    pub exact: Vec<u8>,
}

/// What a backend is to take from a checkpoint, once it has started from the changed [`CompiledScene`].
#[derive(Debug)]
pub struct Resumption<'a> {
    /// For errors.
    pub checkpoint: &'a Checkpoint,
    /// Its spheres and bodies are also the problem's.
    pub state: State,
    /// If the backend can read it.
    pub exact: Option<&'a [u8]>,
    /// The sinks of the boundary conditions in force.
    pub sinks: usize,
}

/// Collective: the digest of a scene, with the name of the whole build.
pub(crate) fn digest_of(scene: &Scene) -> SceneDigest {
    let mut digest = SceneDigest::of(scene);
    digest.build += BUILD;
    digest
}

/// Collective: one of several ranks gets its share.
pub(crate) fn capture(engine: &mut impl Backend) -> Result<Checkpoint> {
    let ranks = engine.host().ranks().clone();
    let (mut state, layout, exact) = ranks.agree(read(engine))?;
    if ranks.are_several() {
        state.share(&ranks);
    }
    state.tidy();
    let host = engine.host_mut();
    let mut checkpoint = Checkpoint::empty(host.time(), &ranks);
    bed::save(host, state, &mut checkpoint);
    for (name, bytes) in [
        (TIME, encoded(&host.time())),
        (SCENE, encoded(&*host.identity)),
        (SCALES, encoded(&(host.units, host.params.tick))),
        (LAYOUT, encoded(&layout)),
        (EXACT, exact),
    ] {
        checkpoint.insert(name, bytes);
    }
    Ok(checkpoint)
}

/// The state as the backend gives it, and its exact section with the layout of that.
fn read(engine: &mut impl Backend) -> Result<(State, Layout, Vec<u8>)> {
    let backend_checkpoint = engine.backend_checkpoint()?;
    let walls = 0..engine.host().surroundings.tracks.len();
    let maps = walls.map(|wall| engine.wall_map(wall));
    let state = State {
        maps: maps.collect::<Result<_>>()?,
        spheres: engine.spheres()?,
        bodies: engine.bodies()?,
        passed: engine.passed()?,
        history: backend_checkpoint.history,
    };
    Ok((state, backend_checkpoint.layout, backend_checkpoint.exact))
}

impl CompiledScene {
    /// Collective: if `scene` continues a checkpoint, moves this problem of it there. `layout` gives the
    /// backend's own.
    pub fn resume<'a>(
        &mut self,
        scene: &'a Scene,
        layout: impl FnOnce() -> Layout,
    ) -> Result<Option<Resumption<'a>>> {
        let Some(checkpoint) = &scene.checkpoint else {
            return Ok(None);
        };
        let ranks = scene.ranks();
        let (state, writers) = ranks.agree(bed::load(&mut self.host, checkpoint))?;
        if ranks.any(!self.host.is_sound(scene)) {
            return Err(checkpoint.unusable(HOST));
        }
        if ranks.any(!state.fits(self)) {
            return Err(checkpoint.unusable(STATE));
        }
        self.spheres.clone_from(&state.spheres);
        self.machinery.states.clone_from(&state.bodies);
        self.overlapping &= self.host.ticks() == 0;

        let (saved, own): (Layout, _) = (checkpoint.value(LAYOUT)?, layout());
        let is_alone = writers == 1 && !ranks.are_several();
        let exact = (is_alone && saved == own).then(|| checkpoint.section(EXACT));
        if exact.is_none() {
            let is_same_build = (checkpoint.value(SCENE))
                .is_ok_and(|digest: SceneDigest| digest.build == self.host.identity.build);
            let reason = match is_same_build && saved.backend != own.backend {
                _ if writers > 1 => format!("by {writers} ranks, which save no lists of pairs"),
                _ if !is_alone => format!("by one process, not by {} ranks", ranks.count()),
                true => format!("on the {}, not the {}", saved.backend, own.backend),
                false => "by another build of granum".into(),
            };
            self.boundaries = self.host.resume_inexactly(reason);
        }
        Ok(Some(Resumption {
            checkpoint,
            state,
            exact: exact.transpose()?,
            sinks: self.host.surroundings.zone_sinks.len(),
        }))
    }
}

impl Resumption<'_> {
    /// Restores a backend from all of `exact`, and refuses it unless it then `is_sound`.
    pub fn carry<C: Carried>(
        &self,
        mut exact: &[u8],
        backend: &mut C,
        is_sound: impl FnOnce(&mut C) -> bool,
    ) -> Result<()> {
        match backend.restore(&mut exact).is_some() && exact.is_empty() && is_sound(backend) {
            true => Ok(()),
            false => Err(self.unusable()),
        }
    }

    /// Whether a backend that has these spheres agrees with the portable state.
    pub fn agrees(&self, mut spheres: Vec<super::Sphere>) -> bool {
        spheres.sort_unstable_by_key(|sphere| sphere.id);
        spheres == self.state.spheres
    }

    /// The error for an exact section that does not fit.
    pub fn unusable(&self) -> granum_base::Error {
        self.checkpoint.unusable(EXACT)
    }
}
