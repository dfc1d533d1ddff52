//! Continues a compiled scene from a checkpoint.

use granum_base::{Carried, Error, Result};
use granum_model::sections::{EXACT, HOST, LAYOUT, SCENE, STATE};
use granum_model::{Checkpoint, Scene, SceneDigest};

use super::optional::load_optional;
use super::pieces::load_state;
use super::state::State;
use crate::compiled_scene::CompiledScene;
use crate::data::{BoundaryConditions, Layout, Sphere};
use crate::host::HostState;

/// What a backend is to take from a checkpoint, once it has started from the changed [`CompiledScene`].
#[derive(Debug)]
pub struct Resumption<'a> {
    /// To name it in errors.
    pub checkpoint: &'a Checkpoint,
    /// Its spheres and bodies are also the compiled scene's.
    pub state: State,
    /// The exact section, if the backend can read it.
    pub exact: Option<&'a [u8]>,
    /// The number of sinks in the boundary conditions in force.
    pub sinks: usize,
}

impl CompiledScene {
    /// Collective: if `scene` continues a checkpoint, moves this compiled scene to its state.
    /// `layout` gives that of the backend's arrays.
    pub fn resume<'a>(
        &mut self,
        scene: &'a Scene,
        layout: impl FnOnce() -> Layout,
    ) -> Result<Option<Resumption<'a>>> {
        let Some(checkpoint) = &scene.checkpoint else {
            return Ok(None);
        };
        let ranks = scene.ranks();
        let (mut state, writers) = ranks.agree(load_state(&mut self.host, checkpoint))?;
        state.meters = ranks.agree(load_optional(&mut self.host, checkpoint))?;
        [self.surfaces, _] = self.host.renew_surfaces()?;
        if ranks.any(!is_sound(&self.host, scene)) {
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
                .is_ok_and(|digest: SceneDigest| digest.build == self.host.digest.build);
            let reason = match is_same_build && saved.backend != own.backend {
                _ if writers > 1 => format!("by {writers} ranks, which save no lists of pairs"),
                _ if !is_alone => format!("by one process, not by {} ranks", ranks.count()),
                true => format!("on the {}, not the {}", saved.backend, own.backend),
                false => "by another build of granum".into(),
            };
            self.boundaries = resume_inexactly(&mut self.host, reason);
        }
        Ok(Some(Resumption {
            checkpoint,
            state,
            exact: exact.transpose()?,
            sinks: self.host.equipment.zone_sinks.len(),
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
    pub fn agrees(&self, mut spheres: Vec<Sphere>) -> bool {
        spheres.sort_unstable_by_key(|sphere| sphere.id);
        spheres == self.state.spheres
    }

    /// The error for an exact section that does not fit.
    pub fn unusable(&self) -> Error {
        self.checkpoint.unusable(EXACT)
    }
}

/// Collective: whether what a checkpoint restored could be the state of a world of `scene`.
fn is_sound(host: &HostState, scene: &Scene) -> bool {
    let (now, grains) = (host.ticks(), &host.grain_table);
    let present = host.ranks().total(grains.entries.held().len());
    now <= u64::MAX / 2
        && host.timeline.ticks(host.last_step.end).abs_diff(now) <= 1 + (now >> 50)
        && host.schedule.is_sound()
        && grains.is_sound(present)
        && host.notices.reported_escapes.grains <= grains.escaped.grains
        && host.equipment.is_sound(scene)
        && host.inserters.iter().all(|i| i.is_sound(grains))
        && host.machines.is_sound(now, host.equipment.walls.len())
}

/// Goes on without the backend's own arrays, and returns the boundary conditions to start from.
/// The last step's contacts cannot be listed then. `written` says why, for the next report.
fn resume_inexactly(host: &mut HostState, written: String) -> BoundaryConditions {
    host.notices.inexact_resume = Some(written);
    host.last_step.span = 0.0;
    host.machines.contacts.forget_last();
    let boundaries = host.begin_boundaries();
    host.schedule.renew_soon();
    boundaries
}
