//! What a backend does for the host.

use std::any::Any;
use std::ops::Range;

use glam::DVec3;
use granum_base::{Error, Halo, Result, Spool};

use crate::data::{
    BackendCheckpoint, BoundaryConditions, ContactHistory, ContactLoad, ContactMemory, Departure,
    Goal, Linkage, LocalGrains, Lookahead, RigidState, Sphere, StepRecord, SuppliedContact,
    problems_need_cpu,
};
use crate::host::HostState;
use crate::machines::FoundContacts;
use crate::params::Surface;

/// A backend. Implementing this gives it [`World`](crate::World).
///
/// On one of several ranks, `run` and `add` are collective and a step's record is that of all.
/// What is read is only of the grains that the rank owns, and of the contacts that it lists.
pub trait Backend: Send {
    /// `"gpu"` or `"cpu"`.
    const BACKEND: &'static str;

    /// The [host state](crate::CompiledScene::host) that it was started with.
    fn host(&self) -> &HostState;

    /// The same, to change it.
    fn host_mut(&mut self) -> &mut HostState;

    /// Does some of the work towards `goal`, and appends a record for each step committed,
    /// also when it then fails.
    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()>;

    /// The same, but it may step on as far as `lookahead` allows, and hand on those records in later
    /// calls with the same `goal.end`. A device that the host must wait for then waits less often.
    fn run_ahead(
        &mut self,
        goal: Goal,
        _lookahead: &Lookahead,
        records: &mut Vec<StepRecord>,
    ) -> Result<()> {
        self.run(goal, records)
    }

    /// Whether it is beyond the last step that it has handed on. It then gives only the departures
    /// up to that step, and the grains if the look-ahead asked for them.
    fn has_run_ahead(&self) -> bool {
        false
    }

    /// Shows `visit` the live grains, in any order, without holding a copy of all. They may lie a
    /// little outside the cell.
    fn visit_spheres(&self, visit: &mut dyn FnMut(&Sphere)) -> Result<()>;

    /// The same as a list.
    fn spheres(&self) -> Result<Vec<Sphere>> {
        let mut spheres = Vec::new();
        self.visit_spheres(&mut |sphere| spheres.push(*sphere))?;
        Ok(spheres)
    }

    /// The live grains whose sphere's box meets this box, also by a periodic image, in any order.
    /// There may be a few more.
    fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>>;

    /// Replaces the boundary conditions between steps. Their time restarts at 0.
    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()>;

    /// Adds grains between steps. Their ids are new, or have departed.
    fn add(&mut self, spheres: &[Sphere]) -> Result<()>;

    /// Collective: takes out the spheres with the ids of `parents`, which rise and are no departures, and
    /// adds more `fragments` than those. The parents lie `within` two corners.
    fn replace(
        &mut self,
        _parents: &[u32],
        _within: [DVec3; 2],
        _fragments: &[Sphere],
    ) -> Result<()> {
        let message = format!("the backend {} cannot break grains", Self::BACKEND);
        Err(Error::input(message, "remove the breakage"))
    }

    /// The grains removed since the last call, in any order. It costs nothing if there are none.
    fn departures(&mut self) -> Result<Vec<Departure>>;

    /// Per gate, the net mass that has passed since the start.
    fn passed(&mut self) -> Result<Vec<f64>>;

    /// The contacts loaded in the last step, in any order. They may name a departed grain.
    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>>;

    /// Per triangle of a mapped wall, since the start: the normal impulse, the impact energy,
    /// and the normal force times the sliding distance.
    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>>;

    /// Some of the sums of its [`MeterLayout`](crate::MeterLayout).
    fn meter_sums(&mut self, numbers: Range<usize>) -> Result<Vec<f64>>;

    /// Zeroes the maps, and those sums apart from the cell's stress.
    fn restart_meters(&mut self) -> Result<()>;

    /// Replaces [`CompiledScene::surfaces`](crate::CompiledScene::surfaces), and the same table for the
    /// contacts of bodies. Only frictions change, and new boundary conditions follow.
    fn set_surfaces(&mut self, of_grains: &[Surface], of_bodies: &[Surface]) -> Result<()>;

    /// Replaces the supplied contacts, which come sorted by grain.
    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()>;

    /// The bodies, by id.
    fn bodies(&mut self) -> Result<Vec<RigidState>> {
        Ok(Vec::new())
    }

    /// Replaces the bodies' contacts between steps. Contacts hold for one step only.
    fn link(&mut self, _linkage: &Linkage) -> Result<()> {
        Ok(())
    }

    /// What the last step left of each contact of the linkage.
    fn contact_histories(&mut self) -> Result<Vec<ContactHistory>> {
        Ok(Vec::new())
    }

    /// The last step's contacts of bodies, if it found them [itself](HostState::take_shape_lister).
    fn found_body_contacts(&self) -> Result<Option<FoundContacts>> {
        Ok(None)
    }

    /// The residuals of the last step's main solve, one value an iteration.
    fn residual_history(&mut self) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// Has the next step keep the problem of its main solve.
    fn keep_problem(&mut self) -> Result<()> {
        Err(problems_need_cpu())
    }

    /// What the last step kept: a `granum_ccp::BodyProblem` in SI, a type that this crate does
    /// not know.
    fn take_problem(&mut self) -> Option<Box<dyn Any + Send>> {
        None
    }

    /// What a checkpoint needs beyond the readings above and the next two. A failed backend repeats its error.
    fn backend_checkpoint(&mut self) -> Result<BackendCheckpoint> {
        Ok(BackendCheckpoint::default())
    }

    /// Shows `visit` the grains' contacts that carried load or landed, in any order, without holding
    /// a copy of all.
    fn visit_contact_memories(&self, _visit: &mut dyn FnMut(ContactMemory)) -> Result<()> {
        Ok(())
    }

    /// Writes whatever lets it go on bit for bit. One of several ranks is not asked.
    fn save_exact(&self, _out: &mut Spool<'_>) -> Result<()> {
        Ok(())
    }

    /// On one of several ranks, the grains that it has shared since the last search.
    fn halo(&self) -> Option<&Halo> {
        None
    }

    /// Gives up the grains that this rank owns, and the history of all its contacts.
    fn move_out(&mut self) -> Result<LocalGrains> {
        Err(cannot_share(Self::BACKEND))
    }

    /// Takes in other grains in their place. All else stays as it was.
    fn move_in(&mut self, _local_grains: LocalGrains) -> Result<()> {
        Err(cannot_share(Self::BACKEND))
    }

    /// The name of the device.
    fn device_name(&self) -> String;
}

fn cannot_share(backend: &str) -> Error {
    Error::input(
        format!("the backend {backend} cannot be one of several ranks"),
        "run the scene in one process",
    )
}
