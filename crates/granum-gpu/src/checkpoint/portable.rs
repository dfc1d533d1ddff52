//! The device's part of the portable sections, which any backend or later build continues.

use bytemuck::Zeroable;
use granum_base::Result;
use granum_engine::{self as engine, BoundaryConditions, SolverHistory, StepHistory};

use crate::protocol::structs::{StepControl, StepPlan, SuppliedContact, tick_words};
use crate::protocol::{Array, Phase, SmallBuffer, Tally};
use crate::state::DeviceState;
use crate::upload::WallShape;
use crate::{download, upload};

/// Without the grains' contacts.
pub fn save(state: &DeviceState) -> Result<SolverHistory> {
    let (buffers, uniforms) = (&state.buffers, &state.uniforms);
    let supplied: Vec<SuppliedContact> =
        buffers.download_first(Array::Supplied, uniforms.supplied)?;
    let control: StepControl = buffers.read_struct(SmallBuffer::Control)?;
    Ok(SolverHistory {
        contacts: Vec::new(),
        joints: download::joint_memories(buffers, uniforms.joints)?,
        supplied: supplied.iter().map(engine::SuppliedContact::from).collect(),
        step: StepHistory {
            wanted: control.wanted.into(),
            previous_step: control.previous_step.into(),
            impulse_span: control.impulse_span.into(),
            load_depth: control.load_depth.into(),
            flow_speed: control.flow_speed.into(),
            pace_speed: control.pace_speed.into(),
            turn_rate: control.turn_rate.into(),
            jammed: control.jammed != 0,
        },
    })
}

/// Takes over what was `saved` at the tick `now`. The device has just been loaded with its spheres
/// and bodies, and with `boundaries`.
pub fn restore(
    state: &mut DeviceState,
    saved: &engine::State,
    now: u64,
    boundaries: &BoundaryConditions,
    shapes: &[WallShape],
) -> Result<()> {
    let kept = &saved.history;
    upload::supply(state, &kept.supplied)?;
    if now == 0 {
        return Ok(());
    }
    upload::set_sums(&state.buffers, 0, &saved.passed)?;
    upload::set_sums(&state.buffers, state.uniforms.first_meter, &saved.meters)?;
    for (shape, map) in shapes.iter().zip(&saved.maps) {
        upload::set_sums(&state.buffers, shape.sums.start, map.as_flattened())?;
    }
    upload::set_joint_memories(&state.buffers, &kept.joints)?;

    let step = kept.step;
    let pistons = boundaries
        .wall_motions
        .iter()
        .filter_map(|wall_motion| wall_motion.piston);
    let control = StepControl {
        now: tick_words(now),
        kind: state.uniforms.first_pass() as u32,
        jammed: step.jammed.into(),
        wanted: step.wanted as f32,
        previous_step: step.previous_step as f32,
        impulse_span: step.impulse_span as f32,
        load_depth: step.load_depth as f32,
        flow_speed: step.flow_speed as f32,
        pace_speed: state.uniforms.added_speed.max(step.pace_speed as f32),
        piston_speed: pistons.fold(0.0, |most, piston| most.max(piston.speed.abs() as f32)),
        turn_rate: step.turn_rate as f32,
        ..StepControl::zeroed()
    };
    state.status.set(Tally::Phase, Phase::Ready as u32);
    upload::replace_contacts(
        state,
        &saved.spheres,
        &kept.contacts,
        control,
        StepPlan::zeroed(),
    )
}
