//! What is read off a step: the loads on walls and bodies, and the joints.

use glam::DVec3;
use granum_engine::{JointRecord, StepRecord};

use super::contacts::SideId;
use super::mechanism::Mechanism;
use super::scheme::StepOutcome;
use crate::control::Attempt;

pub fn fill_record(
    mechanism: &Mechanism,
    outcome: &StepOutcome,
    attempt: &Attempt,
    record: &mut StepRecord,
) {
    let (solved, end, totals) = (&outcome.solved, &outcome.end, &outcome.totals);
    let wall_motions = &mechanism.walls.boundaries.wall_motions;
    let groups = &mechanism.walls.fixed_groups;
    let mut on_walls = vec![[DVec3::ZERO; 2]; wall_motions.len() + groups.0.len()];
    let mut surface_work = vec![0.0; wall_motions.len()];
    let mut on_bodies = vec![[DVec3::ZERO; 2]; mechanism.movers.bodies.len()];
    let add = |sum: &mut [DVec3; 2], lever: DVec3, impulse: DVec3| {
        *sum = [sum[0] + impulse, sum[1] + lever.cross(impulse)];
    };
    for &(contact, impulse) in &solved.loaded {
        for (mover, lever, sign) in contact.site.ends() {
            if let Some(sum) = on_bodies.get_mut(mover) {
                add(sum, lever, sign * impulse);
            }
        }
        for (side, sign) in contact.pair.into_iter().zip([1.0, -1.0]) {
            if let SideId::Grain(id) = side
                && let Some(group) = groups.find(id)
                && (mechanism.movers.spheres.iter())
                    .any(|sphere| sphere.id == id && sphere.inverse_mass == 0.0)
            {
                let sum = &mut on_walls[wall_motions.len() + group];
                add(sum, contact.point, sign * impulse);
            }
        }
        if let Some(wall) = contact.wall() {
            let motion = &wall_motions[wall];
            let center = (motion.torque_center).unwrap_or(motion.pivot_at(solved.time));
            add(&mut on_walls[wall], contact.point - center, -impulse);
            let belt = motion.belt.turned(motion.rotation_at(solved.time));
            surface_work[wall] += impulse.dot(belt.velocity_at(contact.normal));
        }
    }
    let joints = solved.joints.iter().enumerate().map(|(number, &joint)| {
        let (position, error) = mechanism.joints.coordinate_and_error(number, &end.movers);
        JointRecord {
            position,
            error,
            ..joint
        }
    });
    *record = StepRecord {
        ticks: attempt.ticks,
        span: attempt.span,
        residual: outcome.residual,
        contacts: solved.loaded.len() as u32,
        kinetic_energy: totals.kinetic_energy,
        top_speed: totals.top_speed,
        wall_impulses: on_walls,
        surface_work,
        body_impulses: on_bodies,
        joints: joints.collect(),
        ..std::mem::take(record)
    };
}
