//! States an attempt as general rows, and takes the solved impulses back.

use glam::DVec3;
use granum_base::NONE;

use super::shared_bodies::SharedBodies;
use crate::assembly::{Assembly, GeneralContact, Mover, RowLayout};
use crate::contacts::MassCenter;
use crate::contacts::start_copies;
use crate::grains::Grains;
use crate::machines::WallFrame;
use crate::rigid::Twist;
use crate::rows::{GrainMotion, sphere_mobility, split};
use crate::setup::Setup;
use crate::simulation::SimulationState;
use crate::tile::{Tile, TileContact};
use granum_base::lanes::Real;

/// Collective: the attempt as it was built, with the grains in this `order` of their spheres. The
/// first rank has the links.
pub fn assemble<T: Real>(
    s: &SimulationState<T>,
    order: impl Iterator<Item = usize>,
) -> (Assembly, SharedBodies) {
    let (mut assembly, free) = (Assembly::default(), &s.contacts.motions.solved);
    let movers = add_movers(&mut assembly, s, order);
    for tile in &s.contacts.tiles {
        add_contacts(&mut assembly, &movers, &s.grains, free, tile);
    }
    let (grains, mut halo) = (&s.grains, s.grains.halo.clone());
    if halo.ranks().is_first() {
        (s.machines.links).add_rows(&mut assembly, &movers.bodies, &movers.pistons);
    }
    let body_of = |index: usize| {
        let (mover, _) = movers.spheres[index];
        mover
            .body
            .filter(|_| grains.is_lead(&grains.spheres[index]))
    };
    halo.renumber(body_of);
    let ghosts = grains.halo.shared().filter(|&n| !grains.is_present(n));
    let machines = movers.pistons.iter().flatten().chain(&movers.bodies);
    let shared = SharedBodies {
        halo,
        ghosts: ghosts.filter_map(body_of).collect(),
        machines: machines.filter_map(|mover| mover.body).collect(),
    };
    assembly.apply_pushes(&shared);
    (assembly, shared)
}

/// Collective: stores a solution's `impulses`, and restores the `free` motions, so that `warm_start`
/// can apply them.
pub fn adopt_impulses<T: Real>(
    setup: &Setup,
    layout: &RowLayout,
    impulses: &[DVec3],
    free: &[GrainMotion<T>],
    s: &mut SimulationState<T>,
) {
    let mut of_contacts = layout.contact_impulses(impulses);
    for tile in &mut s.contacts.tiles {
        let rows: Vec<u32> = tile.contacts().map(|contact| contact.row).collect();
        for (row, impulse) in rows.into_iter().zip(&mut of_contacts) {
            let (pack, lane) = split(row);
            tile.rows.packs[pack].impulse.set(lane, impulse.linear);
            if let Some(torques) = tile.models.torques_mut(pack) {
                torques.set(lane, impulse.angular);
            }
        }
    }
    let of_links = of_contacts.map(|impulse| [impulse.linear, impulse.angular]);
    let of_links = setup.ranks.gather(of_links.collect()).into_iter();
    let scalars = setup
        .ranks
        .gather(layout.scalar_impulses(impulses).collect());
    (s.machines.links).adopt_impulses(
        &mut of_links.map(|[linear, angular]| Twist::new(linear, angular)),
        &mut scalars.into_iter(),
    );
    s.contacts.motions.solved.copy_from_slice(free);
    start_copies(setup, free, &mut s.contacts.tiles);
    s.contacts.clumps.list(&s.grains);
}

/// Where everything that an impulse can move is in the problem.
struct MoverTable {
    /// For each sphere: its own or its clump's, and its arm from that one's centre.
    spheres: Vec<(Mover, DVec3)>,
    /// For each wall.
    pistons: Vec<Option<Mover>>,
    bodies: Vec<Mover>,
}

/// Adds the grains, in this `order` of their spheres, then the pistons, then the bodies.
fn add_movers<T: Real>(
    assembly: &mut Assembly,
    s: &SimulationState<T>,
    order: impl Iterator<Item = usize>,
) -> MoverTable {
    let (grains, machines, contacts) = (&s.grains, &s.machines, &s.contacts);
    let cell = machines.walls.cell();
    let mut spheres = vec![(Mover::default(), DVec3::ZERO); grains.spheres.len()];
    for index in order {
        let (sphere, free) = (&grains.spheres[index], &contacts.motions.solved[index]);
        let motion = (free.velocity(), free.spin());
        let Some(center) = MassCenter::of(grains, sphere, motion, &cell) else {
            continue;
        };
        let mobility = match contacts.clumps.membership(index) {
            Some((_, _, mobility)) => mobility,
            None => sphere_mobility(sphere, 1.0),
        };
        spheres[index].0 = assembly.mover(mobility.split(center.inverse_mass), center.motion);
    }
    for index in 0..spheres.len() {
        if let Some((lead, arm, _)) = contacts.clumps.membership(index) {
            spheres[index] = (spheres[lead].0, arm);
        }
    }
    let frames = machines.walls.frames.iter();
    let pistons = frames.map(|WallFrame { piston, .. }| {
        (piston.is_free())
            .then(|| assembly.slider(piston.inverse_mass, piston.direction, piston.free_speed))
    });
    MoverTable {
        spheres,
        pistons: pistons.collect(),
        bodies: (machines.bodies.iter())
            .map(|body| assembly.mover(body.mobility, body.start()))
            .collect(),
    }
}

/// Adds a tile's contacts in the order of their owners. `free` are the grains' motions without
/// contacts.
fn add_contacts<T: Real>(
    assembly: &mut Assembly,
    movers: &MoverTable,
    grains: &Grains,
    free: &[GrainMotion<T>],
    tile: &Tile<T>,
) {
    // The point of a sphere's surface in a direction, and its velocity without contacts.
    let surface_of = |index: usize, direction: DVec3| {
        let ((mover, arm), motion) = (movers.spheres[index], &free[index]);
        let point = mover.at(arm + grains.spheres[index].radius * direction);
        (point, motion.velocity() + motion.spin().cross(direction))
    };
    let mut body_rows = tile.body_rows.iter().peekable();
    for TileContact {
        owner,
        other,
        row,
        planar,
    } in tile.contacts()
    {
        let (normal, drift) = (tile.rows.normal(row), tile.rows.drift(row));
        let (owner, own_velocity) = surface_of(owner, -normal);
        let mut torque = tile.models.general_torque(row);
        let (other, velocity) = if other != NONE {
            let (point, velocity) = surface_of(other as usize, normal);
            (point, velocity + drift)
        } else if let Some(contact) = body_rows.next_if(|contact| contact.row == row) {
            let point = movers.bodies[contact.body].at(contact.lever);
            // The body's spin is its mover's.
            torque
                .iter_mut()
                .for_each(|rows| rows.wall_spin = DVec3::ZERO);
            (point, point.free().linear + contact.bend)
        } else {
            let piston = planar.and_then(|planar| *movers.pistons.get(planar.wall as usize)?);
            (piston.unwrap_or_default().at(DVec3::ZERO), drift)
        };
        let ((pack, lane), impulse) = (split(row), tile.rows.impulse(row));
        // What the contact models add is known before the solve.
        let known = tile.net_impulse(row) - impulse;
        assembly.push([owner, other], Twist::new(known, DVec3::ZERO));
        let contact = GeneralContact {
            normal,
            free_velocity: own_velocity - velocity,
            bias: tile.rows.packs[pack].bias[lane].into(),
            friction: tile.rows.packs[pack].friction[lane].into(),
            impulse,
            torque,
        };
        assembly.contact([owner, other], &contact);
    }
}
