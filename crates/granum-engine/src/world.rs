//! The trait through which every backend is stepped and read.

use std::any::Any;
use std::ops::Range;

use glam::DVec3;
use granum_base::checks::require_seconds;
use granum_base::{BodyId, EventId, InserterId, JointId, ProbeId, Result, SinkId, WallId};
use granum_geometry::Pose;
use granum_model::{
    BodyContact, BodyState, Bulk, Checkpoint, Contact, ContactForce, FieldCell, Grain, ImpactBin,
    JointState, MassBalance, Motor, Passage, Region, Report, Sections, Tally, TriangleLoad,
    WallBand, WallTractions,
};

use crate::backend::Backend;
use crate::checkpoint::capture;
use crate::data::{Goal, Lookahead};
use crate::host::HostState;
use crate::tasks::{advance, goal, measuring, move_wall, readings, run_to, set_contacts};

mod sealed {
    pub trait Sealed {}
    impl<E: crate::Backend> Sealed for E {}
}

/// A running simulation, on the GPU or the CPU.
///
/// After an error the world stands at its last whole step.
pub trait World: sealed::Sealed + Send {
    /// Makes one step, of the length that the solver chooses or of `time_step` if set.
    fn step(&mut self) -> Result<Report>;

    /// Steps for exactly `seconds`, without a sliver of a last step.
    /// This is the fast way to make many steps.
    fn advance(&mut self, seconds: f64) -> Result<Report>;

    /// Steps towards the time `end`, and returns after the first step at or after the time `pause`.
    ///
    /// Pausing never changes the motion: calls with the same `end` take the steps of one
    /// [`advance`](Self::advance) to it. A world short of `end` makes at least one step.
    fn advance_toward(&mut self, end: f64, pause: f64) -> Result<Report>;

    /// As [`advance_toward`](Self::advance_toward), but returns as soon as `event` has fired,
    /// and at once if it has already.
    fn advance_until(&mut self, event: EventId, end: f64, pause: f64) -> Result<Report>;

    /// Refuses an `end`, in s, that `advance_toward` would refuse. For granum's own crates.
    #[doc(hidden)]
    fn require_reachable(&self, end: f64) -> Result<()>;

    /// The simulated time in s.
    fn time(&self) -> f64;

    /// The grains as they are now, in the order of their ids. On the GPU this is a download.
    fn grains(&mut self) -> Result<Vec<Grain>>;

    /// The bodies as they are now, in the order of their ids. On the GPU this is a download.
    fn bodies(&mut self) -> Result<Vec<BodyState>>;

    /// The coordinate of a joint that [has one](granum_model::Joint::has_coordinate).
    fn joint_state(&self, joint: JointId) -> Result<JointState>;

    /// Replaces or removes a joint's motor. The times of its target count from now.
    /// A distance joint that started as a plain rod takes none.
    fn set_motor(&mut self, joint: JointId, motor: Option<Motor>) -> Result<()>;

    /// Replaces the force at a body's centre of mass, in N, and the torque on it, in N m, that are
    /// applied in world axes.
    fn set_body_load(&mut self, body: BodyId, force: DVec3, torque: DVec3) -> Result<()>;

    /// Replaces the contacts that the program adds to those that granum finds.
    ///
    /// They stay until the next call, or until a grain of theirs leaves. Each keeps its normal, and
    /// its gap follows the motion.
    fn set_contacts(&mut self, contacts: &[Contact]) -> Result<()>;

    /// Sweeps a wall evenly to `pose` over the next `seconds`, so that it pushes, and holds it
    /// there. This replaces the motion that it had.
    fn move_wall_to(&mut self, wall: WallId, pose: Pose, seconds: f64) -> Result<()>;

    /// Puts a wall at `pose` at once, without a velocity. This ends the motion that it had.
    fn teleport_wall(&mut self, wall: WallId, pose: Pose) -> Result<()>;

    /// Where a wall's shape is now.
    fn wall_pose(&self, wall: WallId) -> Result<Pose>;

    /// The grains that have come and gone since the start, and those present.
    fn mass_balance(&self) -> MassBalance;

    /// What an inserter has brought since the start, returned grains included.
    fn inserted_by(&self, inserter: InserterId) -> Result<Tally>;

    /// What a sink has removed since the start.
    fn removed_by(&self, sink: SinkId) -> Result<Tally>;

    /// The net mass in kg that has crossed a flow probe since the start.
    fn mass_through(&mut self, probe: ProbeId) -> Result<f64>;

    /// The state of the grains in a region now. On the GPU this is a download.
    fn measure(&mut self, region: &Region) -> Result<Bulk>;

    /// The contacts that carried load in the last step, in the order of their grains' ids.
    /// After a failed step they are lost, and this and `measure` repeat its error.
    fn contacts(&mut self) -> Result<Vec<ContactForce>>;

    /// The contacts of bodies with each other and with walls that carried load in the last step, in
    /// the order of their bodies' ids. Those with grains are among [`contacts`](Self::contacts).
    fn body_contacts(&self) -> Vec<BodyContact>;

    /// The map of a wall that has [one](granum_model::Wall::with_map), in the order of
    /// [`Shape::to_mesh`](granum_model::Shape::to_mesh).
    fn triangle_loads(&mut self, wall: WallId) -> Result<Vec<TriangleLoad>>;

    /// The mean and peak tractions on such a wall, and its nodal forces.
    fn wall_tractions(&mut self, wall: WallId) -> Result<WallTractions>;

    /// The means so far of a [field](granum_model::Probe::field), with x changing fastest, or of a
    /// [profile](granum_model::Probe::profile), from its start to its end.
    fn field(&self, probe: ProbeId) -> Result<Vec<FieldCell>>;

    /// The means so far of a [wall's profile](granum_model::Probe::wall_profile), from its start to its end.
    fn wall_profile(&self, probe: ProbeId) -> Result<Vec<WallBand>>;

    /// The bins of a [probe of impacts](granum_model::Probe::impacts) that are not empty, by pair of
    /// materials and then by energy.
    fn impacts(&mut self, probe: ProbeId) -> Result<Vec<ImpactBin>>;

    /// The time in s from which fields, profiles, impacts and maps count; none until the scene's
    /// [`average_from`](granum_model::Scene::set_average_from) has come. Until then the maps count from
    /// the start, and the others are empty.
    fn averaged_from(&self) -> Option<f64>;

    /// The grains that sinks and flow probes with a log have seen since the last call, in the order of
    /// time. They pile up until they are taken, and a checkpoint does not hold them.
    fn take_passages(&mut self) -> Vec<Passage>;

    /// When an event fired, in s; none if it has not.
    fn event_time(&self, event: EventId) -> Option<f64>;

    /// The lowest and highest corner of the periodic cell now, in m, if there is one.
    fn periodic_cell(&self) -> Option<[DVec3; 2]>;

    /// How the last step's main solve converged, one value an iteration: the natural residual, or
    /// for [`Method::Auto`](granum_model::Method::Auto) the sweep's largest change of speed over the free
    /// speed. It is empty before the first step.
    fn residual_history(&mut self) -> Result<Vec<f64>>;

    /// The whole state now, from which [`Scene::resume_from`](granum_model::Scene::resume_from) continues.
    /// Taking it never changes the motion. After a failed step this repeats the error.
    fn checkpoint(&mut self) -> Result<Checkpoint>;

    /// `"gpu"` or `"cpu"`.
    fn backend(&self) -> &'static str;

    /// The name of the device that does the work.
    fn adapter(&self) -> String;

    // The rest is for granum's own crates.
    /// The wear load on a mapped wall since the start, in N m.
    #[doc(hidden)]
    fn total_wear(&mut self, wall: WallId) -> Result<f64>;

    /// If the cell shears or holds a stress: its shear strain, and the integrals since the start of the
    /// stress times the volume, as xx, yy, zz and xz in J s.
    #[doc(hidden)]
    fn cell_totals(&mut self) -> Result<Option<(f64, [f64; 4])>>;

    /// Whether a pause at `time`, in s, has been reached, as the clock rounds it.
    #[doc(hidden)]
    fn has_reached(&self, time: f64) -> bool;

    /// Lets a GPU step past the pauses of later calls, up to the time `until`. The grains will be
    /// read at the first step on or past each of the rising `readings`. All are in s.
    ///
    /// While it [is ahead](Self::is_ahead), the caller keeps the `end` of its calls and changes
    /// nothing. It may read what the host knows, and the grains at those steps.
    #[doc(hidden)]
    fn look_ahead(&mut self, until: f64, readings: &[f64]);

    /// Whether the backend has stepped past the world's time. With no look-ahead, stepping ends that.
    #[doc(hidden)]
    fn is_ahead(&self) -> bool;

    /// Makes the checkpoint section by section.
    #[doc(hidden)]
    fn save_checkpoint(&mut self, out: &mut dyn Sections) -> Result<()>;

    /// Shows `visit` the grains whose ids are among `ids`, in any order, without a copy of all.
    #[doc(hidden)]
    fn visit_grains(&self, ids: Range<u32>, visit: &mut dyn FnMut(&Grain)) -> Result<()>;

    /// Rising ranges that cover all ids, and whose grains take little memory beside the solver's.
    #[doc(hidden)]
    fn id_ranges(&self) -> Vec<Range<u32>>;

    // See their twins in `Backend`.
    #[doc(hidden)]
    fn keep_problem(&mut self) -> Result<()>;

    #[doc(hidden)]
    fn take_problem(&mut self) -> Option<Box<dyn Any + Send>>;
}

impl<E: Backend> World for E {
    fn step(&mut self) -> Result<Report> {
        let (pause, end) = (self.host().ticks() + 1, u64::MAX);
        run_to(self, Goal { pause, end }, None)
    }

    fn advance(&mut self, seconds: f64) -> Result<Report> {
        require_seconds("duration", seconds)?;
        let end = self.time() + seconds;
        self.advance_toward(end, end)
    }

    fn advance_toward(&mut self, end: f64, pause: f64) -> Result<Report> {
        advance(self, end, pause, None)
    }

    fn advance_until(&mut self, event: EventId, end: f64, pause: f64) -> Result<Report> {
        advance(self, end, pause, Some(event))
    }

    fn require_reachable(&self, end: f64) -> Result<()> {
        goal(&self.host().timeline, self.time(), end, end).map(drop)
    }

    fn time(&self) -> f64 {
        self.host().last_step.end
    }

    fn grains(&mut self) -> Result<Vec<Grain>> {
        readings::grains(self)
    }

    fn bodies(&mut self) -> Result<Vec<BodyState>> {
        let states = Backend::bodies(self)?;
        let host = self.host();
        Ok((host.machines.bodies).states_in_si(&states, host.gravity, &host.units))
    }

    fn joint_state(&self, joint: JointId) -> Result<JointState> {
        self.host().machines.joints.state(joint)
    }

    fn set_motor(&mut self, joint: JointId, motor: Option<Motor>) -> Result<()> {
        let host = self.host_mut();
        let now = host.ticks();
        (host.machines.joints).set_motor(joint, motor, now, &host.units, &host.params)?;
        host.schedule.renew_soon();
        Ok(())
    }

    fn set_body_load(&mut self, body: BodyId, force: DVec3, torque: DVec3) -> Result<()> {
        let host = self.host_mut();
        (host.machines.bodies).set_load(body, [force, torque], &host.units)?;
        host.schedule.renew_soon();
        Ok(())
    }

    fn body_contacts(&self) -> Vec<BodyContact> {
        let host @ HostState { units, .. } = self.host();
        // A lost device has none to give, and the next call that can fail says so.
        let found = self.found_body_contacts().ok().flatten();
        (host.machines.contacts)
            .loaded(found, units, |impulse| host.last_step.force(impulse, units))
    }

    fn set_contacts(&mut self, contacts: &[Contact]) -> Result<()> {
        set_contacts(self, contacts)
    }

    fn move_wall_to(&mut self, wall: WallId, pose: Pose, seconds: f64) -> Result<()> {
        move_wall(self, wall, pose, Some(seconds))
    }

    fn teleport_wall(&mut self, wall: WallId, pose: Pose) -> Result<()> {
        move_wall(self, wall, pose, None)
    }

    fn wall_pose(&self, wall: WallId) -> Result<Pose> {
        let host = self.host();
        Ok((wall.among(&host.equipment.walls)?).pose(&host.timeline, &host.units))
    }

    fn mass_balance(&self) -> MassBalance {
        self.host().grain_table.balance()
    }

    fn inserted_by(&self, inserter: InserterId) -> Result<Tally> {
        let grains = &self.host().grain_table;
        Ok(grains.tally(*inserter.among(&grains.by_inserter)?))
    }

    fn removed_by(&self, sink: SinkId) -> Result<Tally> {
        let grains = &self.host().grain_table;
        Ok(grains.tally(*sink.among(&grains.by_sink)?))
    }

    fn mass_through(&mut self, probe: ProbeId) -> Result<f64> {
        readings::mass_through(self, probe)
    }

    fn measure(&mut self, region: &Region) -> Result<Bulk> {
        readings::measure(self, region)
    }

    fn contacts(&mut self) -> Result<Vec<ContactForce>> {
        readings::contacts(self)
    }

    fn triangle_loads(&mut self, wall: WallId) -> Result<Vec<TriangleLoad>> {
        readings::triangle_loads(self, wall)
    }

    fn wall_tractions(&mut self, wall: WallId) -> Result<WallTractions> {
        measuring::wall_tractions(self, wall)
    }

    fn field(&self, probe: ProbeId) -> Result<Vec<FieldCell>> {
        measuring::field(self.host(), probe)
    }

    fn wall_profile(&self, probe: ProbeId) -> Result<Vec<WallBand>> {
        measuring::wall_profile(self.host(), probe)
    }

    fn impacts(&mut self, probe: ProbeId) -> Result<Vec<ImpactBin>> {
        measuring::impacts(self, probe)
    }

    fn averaged_from(&self) -> Option<f64> {
        self.host().measures.since
    }

    fn take_passages(&mut self) -> Vec<Passage> {
        std::mem::take(&mut self.host_mut().measures.passages)
    }

    fn total_wear(&mut self, wall: WallId) -> Result<f64> {
        measuring::total_wear(self, wall)
    }

    fn cell_totals(&mut self) -> Result<Option<(f64, [f64; 4])>> {
        let strain = self.host().equipment.shear_strain(&self.host().timeline);
        strain
            .map(|strain| Ok((strain, measuring::cell_virial(self)?)))
            .transpose()
    }

    fn event_time(&self, event: EventId) -> Option<f64> {
        self.host().timeline.fired_at(event)
    }

    fn periodic_cell(&self) -> Option<[DVec3; 2]> {
        self.host().equipment.cell_corners(&self.host().timeline)
    }

    fn residual_history(&mut self) -> Result<Vec<f64>> {
        Backend::residual_history(self)
    }

    fn checkpoint(&mut self) -> Result<Checkpoint> {
        let mut checkpoint = Checkpoint::empty(self.time(), self.host().ranks());
        capture(self, &mut checkpoint).map(|()| checkpoint)
    }

    fn has_reached(&self, time: f64) -> bool {
        self.host().timeline.ticks(time) <= self.host().ticks()
    }

    fn look_ahead(&mut self, until: f64, readings: &[f64]) {
        let host = self.host_mut();
        host.lookahead = Lookahead {
            until: host.timeline.ticks(until),
            readings: readings.iter().map(|&t| host.timeline.ticks(t)).collect(),
        };
    }

    fn is_ahead(&self) -> bool {
        self.has_run_ahead()
    }

    fn save_checkpoint(&mut self, out: &mut dyn Sections) -> Result<()> {
        capture(self, out)
    }

    fn visit_grains(&self, ids: Range<u32>, visit: &mut dyn FnMut(&Grain)) -> Result<()> {
        readings::visit_grains(self, ids, visit)
    }

    fn id_ranges(&self) -> Vec<Range<u32>> {
        self.host().grain_table.entries.id_ranges()
    }

    fn backend(&self) -> &'static str {
        E::BACKEND
    }

    fn adapter(&self) -> String {
        self.device_name()
    }

    fn keep_problem(&mut self) -> Result<()> {
        Backend::keep_problem(self)
    }

    fn take_problem(&mut self) -> Option<Box<dyn Any + Send>> {
        Backend::take_problem(self)
    }
}
