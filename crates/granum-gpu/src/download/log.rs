//! Reads where the device stands, and the records of the steps that it has made.

use std::ops::Range;

use glam::DVec3;
use granum_base::Result;
use granum_engine::{self as engine, IncidentKind, StepRecord};

use crate::device::{decode, decode_first};
use crate::protocol::structs::{Crossing, Incident, JointRecord, LoggedStep, Twist, WallLoad, xyz};
use crate::protocol::{Array, LOG_LENGTH, SmallBuffer, Status, Tally, Uniforms};
use crate::state::{Buffers, DeviceState, Span};

/// Waits for the work submitted, updates the status, and appends the steps that were committed since
/// the last call.
pub fn read_log(state: &mut DeviceState, records: &mut Vec<StepRecord>) -> Result<()> {
    read_log_with(state, records, &[]).map(drop)
}

/// The same, and returns the bytes of some `more` parts of buffers, which take no further wait.
pub fn read_log_with(
    state: &mut DeviceState,
    records: &mut Vec<StepRecord>,
    more: &[(&wgpu::Buffer, Range<u64>)],
) -> Result<Vec<u8>> {
    let (first, known) = (state.status.get(Tally::Steps), records.len());
    let more = read_steps(state, records, more)?;
    add_incidents(state, first, &mut records[known..])?;
    add_crossings(state, first, &mut records[known..]).map(|()| more)
}

/// Gives each of the `waiting` entries whose step has a record to `add`. The `records` are of the steps
/// from the number `first` on.
fn hand_out<T>(
    waiting: &mut Vec<T>,
    step_of: fn(&T) -> u32,
    (first, records): (u32, &mut [StepRecord]),
    add: fn(&mut StepRecord, &T),
) {
    waiting.retain(|entry| {
        let record = records.get_mut(step_of(entry).wrapping_sub(first) as usize);
        record.map(|record| add(record, entry)).is_none()
    });
}

/// Empties the log of crossings.
fn add_crossings(state: &mut DeviceState, first: u32, records: &mut [StepRecord]) -> Result<()> {
    let count = state.status.get(Tally::Crossings);
    if count > state.buffers.capacity.crossings() {
        return Err(state
            .gpu
            .device()
            .too_large("more grains crossed its flow probes in one step than their log holds"));
    }
    if count > 0 {
        let logged: Vec<Crossing> = state.buffers.download_first(Array::Crossing, count)?;
        state.uncounted_readbacks += 1;
        state.waiting_crossings.extend(logged);
        state.reset(Tally::Crossings);
    }
    let add = |record: &mut StepRecord, crossing: &Crossing| record.crossings.push(crossing.into());
    hand_out(
        &mut state.waiting_crossings,
        |crossing| crossing.step,
        (first, records),
        add,
    );
    Ok(())
}

/// Empties the log of incidents.
fn add_incidents(state: &mut DeviceState, first: u32, records: &mut [StepRecord]) -> Result<()> {
    let count = (state.status.get(Tally::Incidents)).min(state.buffers.capacity.incidents());
    if count > 0 {
        let logged: Vec<Incident> = state.buffers.download_first(Array::Incident, count)?;
        state.uncounted_readbacks += 1;
        state.waiting_incidents.extend(logged);
        state.reset(Tally::Incidents);
    }
    let add = |record: &mut StepRecord, incident: &Incident| record.incidents.push(incident.into());
    hand_out(
        &mut state.waiting_incidents,
        |incident| incident.step,
        (first, records),
        add,
    );
    Ok(())
}

/// Fetches the status and the logs of the steps in one readback.
fn read_steps(
    state: &mut DeviceState,
    records: &mut Vec<StepRecord>,
    more: &[(&wgpu::Buffer, Range<u64>)],
) -> Result<Vec<u8>> {
    let (buffers, uniforms) = (&state.buffers, &state.uniforms);
    let mut parts = vec![
        (buffers.small(SmallBuffer::Finished), 0..4),
        (buffers.small(SmallBuffer::Tally), 0..Status::BYTES as u64),
    ];
    let logs = [Array::Log, Array::WorkLog, Array::WallLog]
        .map(|array| buffers.spans(array, &(0..u64::MAX)));
    parts.extend(logs.into_iter().flatten());
    // No submission commits more than one step.
    let first = state.status.get(Tally::Steps);
    let most = LOG_LENGTH.min(state.submissions.wrapping_sub(state.submissions_read));
    let rings = [
        (Array::BodyLog, uniforms.bodies),
        (Array::JointLog, uniforms.joints),
    ];
    let rings = rings.map(|(log, width)| ring_spans(buffers, log, first, most, width));
    let [body_bytes, joint_bytes] = rings.each_ref().map(|spans| bytes_of(spans));
    parts.extend(rings.into_iter().flatten());
    let mut more = buffers.device.download(&[&parts[..], more].concat())?;
    let bytes = Vec::from_iter(more.drain(..bytes_of(&parts)));
    let (bytes, machines) = bytes.split_at(bytes.len() - body_bytes - joint_bytes);
    let (finished, bytes) = bytes.split_at(4);
    if decode_first::<u32>(finished) != state.submissions {
        return Err(buffers.device.aborted());
    }
    let log_bytes = Array::Log.bytes(&buffers.capacity) as usize;
    let (log, loads) = bytes[Status::BYTES..].split_at(log_bytes);
    let log: Vec<LoggedStep> = decode(log).collect();
    let (work, loads) = loads.split_at(Array::WorkLog.bytes(&buffers.capacity) as usize);
    let work: Vec<[f32; 4]> = decode(work).collect();
    let loads: Vec<WallLoad> = decode(loads).collect();

    let known = records.len();
    (state.status, state.submissions_read) = (Status::decode(bytes), state.submissions);
    let (walls, groups) = (uniforms.walls as usize, uniforms.fixed_groups as usize);
    let (on_walls, on_groups) = loads.split_at(LOG_LENGTH as usize * walls);
    for step in 0..state.status.get(Tally::Steps).wrapping_sub(first) {
        let entry = (first.wrapping_add(step) % LOG_LENGTH) as usize;
        let on_walls = &on_walls[entry * walls..][..walls];
        let on_groups = &on_groups[entry * groups..][..groups];
        records.push(StepRecord {
            surface_work: work[entry * walls..][..walls]
                .iter()
                .map(|work| work[0].into())
                .collect(),
            ..record_of(&log[entry], on_walls, on_groups)
        });
        state.logged_steps.push(log[entry]);
    }
    add_machines(
        uniforms,
        machines.split_at(body_bytes).into(),
        &mut records[known..],
    );
    Ok(more)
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
        ..StepRecord::default()
    }
}

/// Adds what bodies and joints did to the `records`, from the bytes of their two logs.
fn add_machines(
    uniforms: &Uniforms,
    [of_bodies, of_joints]: [&[u8]; 2],
    records: &mut [StepRecord],
) {
    let (bodies, joints) = (uniforms.bodies as usize, uniforms.joints as usize);
    let (mut pushes, mut actions) = (decode::<Twist>(of_bodies), decode::<JointRecord>(of_joints));
    for record in records {
        let own = pushes.by_ref().take(bodies);
        record.body_impulses = own
            .map(|push| [push.linear, push.angular].map(xyz))
            .collect();
        record.body_impulses.resize(bodies, [DVec3::ZERO; 2]);
        record.joints = actions
            .by_ref()
            .take(joints)
            .map(|action| (&action).into())
            .collect();
    }
}

/// So many `steps` from the `first` on, of a log that has `width` elements for each. Past its end they
/// start again at 0.
fn ring_spans(buffers: &Buffers, log: Array, first: u32, steps: u32, width: u32) -> Vec<Span<'_>> {
    let [first, steps, width, length] = [first, steps, width, LOG_LENGTH].map(u64::from);
    let (start, end) = (first % length, first % length + steps);
    let entries = [start..end.min(length), 0..end.saturating_sub(length)];
    let spans =
        entries.map(|entries| buffers.spans(log, &(entries.start * width..entries.end * width)));
    spans.concat()
}

fn bytes_of(spans: &[Span<'_>]) -> usize {
    spans
        .iter()
        .map(|(_, bytes)| (bytes.end - bytes.start) as usize)
        .sum()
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
            size: match kind {
                Some(IncidentKind::Break) => f32::from_bits(incident.size).into(),
                _ => incident.size.into(),
            },
        }
    }
}

impl From<&Crossing> for engine::Crossing {
    fn from(crossing: &Crossing) -> Self {
        Self {
            sphere: crossing.id,
            zone: crossing.zone / 2,
            is_backwards: crossing.zone % 2 == 1,
            position: crossing.anchor.as_dvec3() + crossing.offset.as_dvec3(),
            velocity: crossing.velocity.as_dvec3(),
        }
    }
}
