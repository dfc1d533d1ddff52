//! What is read off a step: loads, joints and the lists of contacts.

use glam::DVec3;
use granum_base::NONE;
use granum_engine::{
    ContactHistory, ContactLoad, JointRecord, RigidContact, RigidState, Sphere, StepRecord,
    WALL_KEY,
};

use super::Stepper;
use super::contacts::{Contact, Side};
use super::scheme::Outcome;
use crate::control::Attempt;

impl Stepper {
    pub(super) fn fill_record(
        &self,
        outcome: &Outcome,
        attempt: &Attempt,
        record: &mut StepRecord,
    ) {
        let Outcome {
            solved,
            end,
            totals,
            residual,
        } = outcome;
        let wall_motions = &self.surroundings.boundaries.wall_motions;
        let groups = &self.surroundings.fixed_groups;
        let mut on_walls = vec![[DVec3::ZERO; 2]; wall_motions.len() + groups.0.len()];
        let mut on_bodies = vec![[DVec3::ZERO; 2]; self.movers.bodies.len()];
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
                if let Side::Grain(id) = side
                    && let Some(group) = groups.find(id)
                    && (self.present()).any(|sphere| sphere.id == id && sphere.inverse_mass == 0.0)
                {
                    add(
                        &mut on_walls[wall_motions.len() + group],
                        contact.point,
                        sign * impulse,
                    );
                }
            }
            if let Some(wall) = contact.wall() {
                let wall_motion = &wall_motions[wall];
                let center =
                    (wall_motion.torque_center).unwrap_or(wall_motion.pivot_at(solved.time));
                add(&mut on_walls[wall], contact.point - center, -impulse);
            }
        }
        let joints = solved.joints.iter().enumerate().map(|(number, &joint)| {
            let (position, error) = self.coordinate_and_error(number, &end.movers);
            JointRecord {
                position,
                error,
                ..joint
            }
        });
        *record = StepRecord {
            ticks: self.control.ticks,
            span: attempt.span,
            residual: *residual,
            contacts: solved.loaded.len() as u32,
            kinetic_energy: totals.kinetic_energy,
            top_speed: totals.top_speed,
            wall_impulses: on_walls,
            body_impulses: on_bodies,
            joints: joints.collect(),
            ..std::mem::take(record)
        };
    }

    pub fn present(&self) -> impl Iterator<Item = &Sphere> {
        self.movers.spheres.iter()
    }

    pub fn spheres_within(&self, low: DVec3, high: DVec3) -> Vec<Sphere> {
        let meets = |sphere: &&Sphere| {
            let (center, radius) = (sphere.position, sphere.radius);
            (center + radius).cmpge(low).all() && (center - radius).cmple(high).all()
        };
        self.present().filter(meets).copied().collect()
    }

    pub fn bodies(&self) -> Vec<RigidState> {
        self.movers.bodies.iter().map(|body| body.state).collect()
    }

    /// The loaded contacts of grains.
    pub fn contact_loads(&self) -> Vec<ContactLoad> {
        let load = |&(contact, impulse): &(Contact, DVec3)| {
            let (grain, key) = match contact.pair {
                [Side::Grain(grain), Side::Grain(other)] => (grain, other),
                [Side::Grain(grain), Side::Wall(wall)] => (grain, WALL_KEY + wall),
                _ => return None,
            };
            Some(ContactLoad {
                grain,
                key,
                normal: contact.normal,
                gap: contact.gap,
                impulse,
            })
        };
        self.loaded.iter().filter_map(load).collect()
    }

    /// The other loaded contacts, and their points.
    pub fn body_contacts(&self) -> Vec<(RigidContact, DVec3)> {
        let convert = |&(contact, impulse): &(Contact, DVec3)| {
            let (bodies, wall) = match contact.pair {
                [Side::Body(body), Side::Body(other)] => ([body, other], NONE),
                [Side::Body(body), Side::Wall(wall)] => ([body, NONE], wall),
                _ => return None,
            };
            let rigid = RigidContact {
                bodies,
                wall,
                levers: contact.site.levers,
                normal: contact.normal,
                gap: contact.gap,
                history: ContactHistory {
                    impulse,
                    ..ContactHistory::default()
                },
                ..RigidContact::default()
            };
            Some((rigid, contact.point))
        };
        self.loaded.iter().filter_map(convert).collect()
    }
}
