//! The columns of bodies and joints.

use granum_engine::World;
use granum_model::{BodyId, BodyState, Report, Result, Scene};

use super::columns::Columns;

pub(super) fn add_columns(
    scene: &Scene,
    world: &mut dyn World,
    report: &Report,
    columns: &mut Columns,
) -> Result<()> {
    for (name, id, state) in bodies(scene, world)? {
        columns.add_vector(name, "", state.center_of_mass);
        columns.add(name, "qw", state.pose.rotation.w);
        columns.add_vector(name, "q", state.pose.rotation.xyz());
        columns.add_vector(name, "v", state.velocity);
        columns.add_vector(name, "w", state.angular_velocity);
        columns.add_load(name, report.body_load(id));
    }
    for joint in scene.joints() {
        let name = joint.name();
        let Some(id) = scene.joint_id(name) else {
            continue;
        };
        columns.add_load(name, report.joint_load(id));
        if joint.has_coordinate() {
            let state = world.joint_state(id)?;
            columns.add(name, "position", state.position);
            columns.add(name, "speed", state.speed);
        }
        if joint.motor().is_some() {
            columns.add(name, "effort", report.motor_effort(id));
        }
    }
    if !scene.joints().is_empty() {
        let error = report.peak_joint_error();
        columns.0.push(("peak_joint_error".into(), error));
    }
    Ok(())
}

/// Of the bodies, in J.
pub(super) fn kinetic_energy(scene: &Scene, world: &mut dyn World) -> Result<f64> {
    let mut twice = 0.0;
    for (_, id, state) in bodies(scene, world)? {
        twice += scene.mass_properties(id)?.mass * state.velocity.length_squared()
            + state.angular_velocity.dot(state.angular_momentum);
    }
    Ok(twice / 2.0)
}

fn bodies<'a>(
    scene: &'a Scene,
    world: &mut dyn World,
) -> Result<Vec<(&'a str, BodyId, BodyState)>> {
    // Asking would make a GPU wait.
    if scene.bodies().is_empty() {
        return Ok(Vec::new());
    }
    let names = scene.bodies().iter().map(|body| body.name());
    let named = names.zip(world.bodies()?);
    let found = named.filter_map(|(name, state)| Some((name, scene.body_id(name)?, state)));
    Ok(found.collect())
}
