//! The loads on walls and on groups of fixed grains, and the list of loaded contacts.

use glam::DVec3;
use granum_base::{NONE, Ranks};
use granum_engine::{ContactLoad, FixedGroups, WALL_KEY};
use granum_model::setup::WallMotion;
use rayon::prelude::*;

use crate::contacts::Contacts;
use crate::control::{Attempt, Pass};
use crate::grains::Grains;
use crate::machines::Walls;
use crate::tile::Tile;
use granum_base::lanes::Real;

/// Collective: for each wall, the impulse of the grains on it and its moment about the wall's
/// torque centre. Then the same for each group of fixed grains, about the origin.
pub fn wall_impulses<T: Real>(
    ranks: &Ranks,
    pass: Pass,
    grains: &Grains,
    walls: &Walls,
    tiles: &[Tile<T>],
) -> Vec<[DVec3; 2]> {
    let (motions, groups) = (&walls.boundaries.wall_motions, &walls.fixed_groups);
    let mut sums = vec![[DVec3::ZERO; 2]; motions.len() + groups.0.len()];
    for tile in tiles {
        for planar in &tile.planar_contacts {
            let wall = planar.wall as usize;
            let Some(motion) = motions.get(wall) else {
                continue;
            };
            let (sphere, frame) = (
                &planar.shifted(0, &grains.spheres[planar.owner as usize]),
                &walls.frames[wall],
            );
            let (normal, load) = (tile.rows.normal(planar.row), tile.load(planar.row, pass));
            let center = motion.torque_center.unwrap_or(frame.pivot);
            let lever = frame.center_of(sphere, normal) - sphere.radius * normal - center;
            sums[wall][0] -= load.impulse;
            sums[wall][1] -= lever.cross(load.impulse) + load.torque;
        }
    }
    if !groups.0.is_empty() {
        let of_tiles = (tiles.par_iter()).map(|tile| fixed_impulses(pass, grains, groups, tile));
        for of_tile in of_tiles.collect::<Vec<_>>() {
            let of_groups = sums[motions.len()..].as_flattened_mut().iter_mut();
            (of_groups.zip(of_tile.as_flattened())).for_each(|(sum, term)| *sum += *term);
        }
    }
    ranks.sum_each(bytemuck::cast_slice_mut(sums.as_flattened_mut()));
    sums
}

/// Collective: adds the grains' part to [`StepRecord::surface_work`](granum_engine::StepRecord::surface_work).
pub fn add_surface_work<T: Real>(
    ranks: &Ranks,
    attempt: &Attempt,
    grains: &Grains,
    walls: &Walls,
    tiles: &[Tile<T>],
    work: &mut Vec<f64>,
) {
    let motions = &walls.boundaries.wall_motions;
    let shakes =
        |motion: &WallMotion| [motion.sway.amplitude, motion.rock.amplitude] != [DVec3::ZERO; 2];
    if !(motions.iter()).any(|motion| motion.belt.velocity != DVec3::ZERO || shakes(motion)) {
        return;
    }
    let mut sums = vec![0.0; motions.len()];
    let shaking = Vec::from_iter(motions.iter().map(|motion| motion.shaking_at(walls.time)));
    for tile in tiles {
        for planar in tile
            .planar_contacts
            .iter()
            .filter(|c| (c.wall as usize) < motions.len())
        {
            let (wall, sphere) = (planar.wall as usize, &grains.spheres[planar.owner as usize]);
            let (frame, normal) = (&walls.frames[wall], tile.rows.normal(planar.row));
            let load = tile.load(planar.row, attempt.pass);
            sums[wall] += load.impulse.dot(frame.belt.velocity_at(normal));
            if load.energy > 0.0 {
                // A collision meets the wall at its mean velocity over the step.
                let ([linear, angular], collided) =
                    (shaking[wall], load.impulse - tile.net_impulse(planar.row));
                let lever = frame.center_of(sphere, normal) - sphere.radius * normal - frame.pivot;
                sums[wall] += attempt.step / 2.0 * collided.dot(linear + angular.cross(lever));
            }
        }
    }
    ranks.sum_each(&mut sums);
    work.resize(sums.len(), 0.0);
    work.iter_mut()
        .zip(sums)
        .for_each(|(work, sum)| *work += sum);
}

/// The part of one tile in the loads on the `groups`. Twin of `shaders/measure/fixed_loads.wgsl`.
fn fixed_impulses<T: Real>(
    pass: Pass,
    grains: &Grains,
    groups: &FixedGroups,
    tile: &Tile<T>,
) -> Vec<[DVec3; 2]> {
    let mut sums = vec![[DVec3::ZERO; 2]; groups.0.len()];
    for contact in tile.contacts() {
        let sides = [(contact.owner, 1.0), (contact.other as usize, -1.0)];
        for ((index, side), shift) in sides.into_iter().zip(tile.rows.shifts_of(contact.row)) {
            let fixed = grains.proxies.get(index).filter(|proxy| proxy.fixed);
            let Some(group) = fixed.and_then(|proxy| groups.find(proxy.id)) else {
                continue;
            };
            let (sphere, load) = (&grains.spheres[index], tile.load(contact.row, pass));
            let point =
                sphere.position + sphere.radius * (shift - side * tile.rows.normal(contact.row));
            sums[group][0] += side * load.impulse;
            sums[group][1] += side * (point.cross(load.impulse) + load.torque);
        }
    }
    sums
}

/// The contacts of grains that carried load in the last step.
pub fn contact_loads<T: Real>(grains: &Grains, contacts: &Contacts<T>) -> Vec<ContactLoad> {
    let mut loads = Vec::new();
    for tile in &contacts.tiles {
        for contact in tile.contacts() {
            let wall = contact.planar.map_or(NONE, |planar| planar.wall);
            let impulse = tile.load(contact.row, Pass::Main).impulse;
            if impulse != DVec3::ZERO || tile.rows.impulse(contact.row) != DVec3::ZERO {
                loads.push(ContactLoad {
                    grain: grains.proxies[contact.owner].id,
                    key: match wall {
                        NONE => grains.proxies[contact.other as usize].id,
                        _ => WALL_KEY + wall,
                    },
                    normal: tile.rows.normal(contact.row),
                    gap: tile.rows.gap(contact.row),
                    impulse,
                    shifts: tile
                        .rows
                        .shifts_of(contact.row)
                        .map(|shift| shift.as_vec3().into()),
                });
            }
        }
    }
    loads
}
