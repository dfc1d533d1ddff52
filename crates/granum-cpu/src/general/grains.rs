//! The grains, pistons and bodies of an attempt, and the contacts of the grains, as general rows.

use glam::DVec3;
use granum_base::{Halo, NONE};
use granum_engine::WALL_KEY;

use super::assembly::{Assembly, Contact, Mover, Side};
use super::peers::Shared;
use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::{SPIN_RATIO, Tile, split};
use crate::twist::{Mobility, Twist};

/// Where everything that an impulse can move is in the problem.
pub struct Movers {
    /// Per sphere: its own or its clump's, and its arm from that one's centre.
    spheres: Vec<(Mover, DVec3)>,
    /// Per wall.
    pub pistons: Vec<Option<Mover>>,
    pub bodies: Vec<Mover>,
}

impl Movers {
    /// `halo` is by the indices of the spheres.
    pub fn shared(&self, halo: &Halo) -> Shared {
        let mut halo = halo.clone();
        halo.renumber(|sphere| self.spheres[sphere].0.body);
        let pistons = self.pistons.iter().filter_map(|piston| (*piston)?.body);
        Shared {
            halo,
            pistons: pistons.collect(),
        }
    }
}

impl<T: Real> Simulation<T> {
    /// Adds the grains, in this `order` of their spheres, then the pistons, then the bodies.
    pub(super) fn add_movers(
        &self,
        assembly: &mut Assembly,
        order: impl Iterator<Item = usize>,
    ) -> Movers {
        let cell = self.surroundings.cell();
        let mut spheres = vec![(Mover::default(), DVec3::ZERO); self.spheres.len()];
        for index in order {
            let sphere = &self.spheres[index];
            let Some(center) = self.center_of(index, &cell) else {
                continue;
            };
            let mobility = self.clumps.membership(index).map_or_else(
                || {
                    let turning = f64::from(sphere.turns) * SPIN_RATIO / sphere.radius.powi(2);
                    Mobility::new(1.0, DVec3::splat(turning), Default::default())
                },
                |(_, _, mobility)| mobility,
            );
            spheres[index].0 = assembly.mover(mobility.split(center.inverse_mass), center.motion);
        }
        for index in 0..spheres.len() {
            if let Some((lead, arm, _)) = self.clumps.membership(index) {
                spheres[index] = (spheres[lead].0, arm);
            }
        }
        let pistons = self.surroundings.frames.iter().map(|frame| {
            let (piston, speed) = frame.free_piston();
            (piston.inverse_mass > 0.0)
                .then(|| assembly.slider(piston.inverse_mass, piston.direction, speed))
        });
        Movers {
            spheres,
            pistons: pistons.collect(),
            bodies: (self.machinery.bodies.iter())
                .map(|body| assembly.mover(body.mobility, body.start()))
                .collect(),
        }
    }

    /// Adds the tile's contacts in the order of its pairs.
    pub(super) fn add_contacts(&self, assembly: &mut Assembly, movers: &Movers, tile: &Tile<T>) {
        let (mut specials, mut grips) = (tile.specials.iter(), tile.grips.iter().peekable());
        for home in 0..tile.pairs.len() {
            for pair in tile.pairs.get(home) {
                let special = (pair.key >= WALL_KEY).then(|| specials.next()).flatten();
                let (number, lane) = split(pair.row);
                let (pack, normal) = (&tile.packs[number], tile.packs[number].normal.get(lane));
                let drift = (tile.drifts.get(number)).map_or(DVec3::ZERO, |drift| drift.get(lane));
                let (owner, own_velocity) = self.surface_of(movers, tile.first + home, -normal);
                let (other, velocity) = if pair.other != NONE {
                    let (side, velocity) = self.surface_of(movers, pair.other as usize, normal);
                    (side, velocity + drift)
                } else if let Some(grip) = grips.next_if(|grip| grip.row == pair.row) {
                    let side = movers.bodies[grip.body].at(grip.lever);
                    (side, side.free().linear + grip.bend)
                } else {
                    let piston = special.and_then(|s| *movers.pistons.get(s.wall as usize)?);
                    (piston.unwrap_or_default().at(DVec3::ZERO), drift)
                };
                let impulse = pack.impulse.get(lane);
                let adhesion = tile.net_impulse(pair.row) - impulse;
                assembly.push([owner, other], Twist::new(adhesion, DVec3::ZERO));
                let contact = Contact {
                    normal,
                    free_velocity: own_velocity - velocity,
                    bias: pack.bias[lane].into(),
                    friction: pack.friction[lane].into(),
                    impulse,
                };
                assembly.contact([owner, other], &contact);
            }
        }
    }

    /// The point of a sphere's surface in this `direction`, and its velocity without contacts.
    fn surface_of(&self, movers: &Movers, index: usize, direction: DVec3) -> (Side, DVec3) {
        let ((mover, arm), motion) = (movers.spheres[index], &self.motions[index]);
        (
            mover.at(arm + self.spheres[index].radius * direction),
            motion.velocity() + motion.spin().cross(direction),
        )
    }

    /// Takes the contacts' `impulses`, in the order in which they were added.
    pub(super) fn adopt_contacts(&mut self, impulses: &mut impl Iterator<Item = DVec3>) {
        for tile in &mut self.tiles {
            for (pair, impulse) in tile.pairs.items.iter().zip(&mut *impulses) {
                let (pack, lane) = split(pair.row);
                tile.packs[pack].impulse.set(lane, impulse);
            }
        }
    }
}
