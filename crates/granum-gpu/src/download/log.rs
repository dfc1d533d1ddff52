//! Reads where the device stands, and the records of the steps that it has made.

use bytemuck::Pod;
use glam::DVec3;
use granum_base::Result;
use granum_engine as engine;
use granum_engine::{IncidentKind, StepRecord};

use crate::device::decode;
use crate::protocol::structs::{Incident, JointRecord, LoggedStep, Twist, WallLoad, xyz};
use crate::protocol::{Array, LOG_LENGTH, SmallBuffer, Status, Tally};
use crate::state::{Buffers, DeviceState};

/// Turns the device's logs into a [`StepRecord`] for each step.
#[derive(Default)]
pub struct LogReader {
    /// Those of a step that has further passes to make, and so no record yet.
    waiting_incidents: Vec<Incident>,
}

impl LogReader {
    /// Waits for the work submitted, updates the status, and appends the steps that were committed
    /// since the last call.
    pub fn read(&mut self, state: &mut DeviceState, records: &mut Vec<StepRecord>) -> Result<()> {
        let (first, known) = (state.status.get(Tally::Steps), records.len());
        read_steps(state, records)?;
        self.add_incidents(state, first, &mut records[known..])?;
        add_machines(state, first, &mut records[known..])
    }

    /// Empties the log of incidents. The `records` are of the steps from the number `first` on.
    fn add_incidents(
        &mut self,
        state: &mut DeviceState,
        first: u32,
        records: &mut [StepRecord],
    ) -> Result<()> {
        let count = (state.status.get(Tally::Incidents)).min(state.buffers.capacity.incidents());
        if count > 0 {
            let logged: Vec<Incident> = state.buffers.download_first(Array::Incident, count)?;
            self.waiting_incidents.extend(logged);
            state.reset(Tally::Incidents);
        }
        self.waiting_incidents.retain(|incident| {
            let record = records.get_mut(incident.step.wrapping_sub(first) as usize);
            record
                .map(|record| record.incidents.push(incident.into()))
                .is_none()
        });
        Ok(())
    }
}

/// Fetches the status and the logs that every scene has in one readback.
fn read_steps(state: &mut DeviceState, records: &mut Vec<StepRecord>) -> Result<()> {
    let buffers = &state.buffers;
    let mut parts = vec![(buffers.small(SmallBuffer::Tally), 0..Status::BYTES as u64)];
    for array in [Array::Log, Array::WallLog] {
        parts.extend(
            buffers
                .pages(array)
                .iter()
                .map(|page| (page, 0..page.size())),
        );
    }
    let bytes = buffers.device.download(&parts)?;
    let (log, loads) =
        bytes[Status::BYTES..].split_at(Array::Log.bytes(&buffers.capacity) as usize);
    let log: Vec<LoggedStep> = decode(log).collect();
    let loads: Vec<WallLoad> = decode(loads).collect();

    let first = state.status.get(Tally::Steps);
    state.status = Status::decode(&bytes);
    let (walls, groups) = (
        state.uniforms.walls as usize,
        state.uniforms.fixed_groups as usize,
    );
    let (on_walls, on_groups) = loads.split_at(LOG_LENGTH as usize * walls);
    for step in 0..state.status.get(Tally::Steps).wrapping_sub(first) {
        let entry = (first.wrapping_add(step) % LOG_LENGTH) as usize;
        let on_walls = &on_walls[entry * walls..][..walls];
        records.push(record_of(
            &log[entry],
            on_walls,
            &on_groups[entry * groups..][..groups],
        ));
    }
    Ok(())
}

fn record_of(step: &LoggedStep, on_walls: &[WallLoad], on_groups: &[WallLoad]) -> StepRecord {
    let piston = |load: &WallLoad| [load.linear[3].into(), load.angular[3].into()];
    let impulses = |load: &WallLoad| [load.linear, load.angular].map(xyz);
    StepRecord {
        ticks: step.ticks,
        span: step.span.into(),
        sweeps: step.sweeps,
        contact_updates: step.contact_updates.into(),
        searches: step.searches,
        redos: step.redos,
        converged: step.converged != 0,
        residual: step.residual.into(),
        overlap: step.overlap.into(),
        contacts: step.contacts,
        kinetic_energy: step.kinetic_energy.into(),
        top_speed: step.top_speed.into(),
        pistons: on_walls.iter().map(piston).collect(),
        wall_impulses: on_walls.iter().chain(on_groups).map(impulses).collect(),
        body_impulses: Vec::new(),
        joints: Vec::new(),
        incidents: Vec::new(),
    }
}

/// Adds what bodies and joints did to the `records` of the steps from the number `first` on.
fn add_machines(state: &DeviceState, first: u32, records: &mut [StepRecord]) -> Result<()> {
    let (bodies, joints) = (
        state.uniforms.bodies as usize,
        state.uniforms.joints as usize,
    );
    let (buffers, steps) = (&state.buffers, records.len());
    let pushes: Vec<Twist> = read_ring(buffers, Array::BodyLog, first, steps, bodies)?;
    let actions: Vec<JointRecord> = read_ring(buffers, Array::JointLog, first, steps, joints)?;
    for (step, record) in records.iter_mut().enumerate() {
        let pushes = pushes.iter().skip(step * bodies).take(bodies);
        record.body_impulses = pushes
            .map(|push| [push.linear, push.angular].map(xyz))
            .collect();
        record.body_impulses.resize(bodies, [DVec3::ZERO; 2]);
        let actions = actions.iter().skip(step * joints).take(joints);
        record.joints = actions.map(engine::JointRecord::from).collect();
    }
    Ok(())
}

/// So many `steps` of a log that has `width` elements for each.
fn read_ring<T: Pod>(
    buffers: &Buffers,
    log: Array,
    first: u32,
    steps: usize,
    width: usize,
) -> Result<Vec<T>> {
    let (length, width) = (u64::from(LOG_LENGTH), width as u64);
    let start = u64::from(first) % length;
    let end = start + steps as u64;
    let mut elements = buffers.download(log, start * width..end.min(length) * width)?;
    elements.extend(buffers.download::<T>(log, 0..end.saturating_sub(length) * width)?);
    Ok(elements)
}

impl From<&JointRecord> for engine::JointRecord {
    fn from(record: &JointRecord) -> Self {
        Self {
            impulse: [record.impulse.as_dvec3(), record.moment.as_dvec3()],
            effort: record.effort.into(),
            position: record.position.into(),
            speed: record.speed.into(),
            error: record.error.map(f64::from),
            slip: record.slip.into(),
        }
    }
}
impl From<&Incident> for engine::Incident {
    fn from(incident: &Incident) -> Self {
        let kind = IncidentKind::ALL.get(incident.kind as usize);
        Self {
            kind: kind.copied().unwrap_or(IncidentKind::Unsettled),
            sphere: incident.id,
            position: incident.anchor.as_dvec3() + incident.offset.as_dvec3(),
            walls: incident.walls,
            size: incident.size.into(),
        }
    }
}
