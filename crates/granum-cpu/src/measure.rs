//! What is read off a solve: wall loads and maps, and the contacts.
//! Nothing here changes the motion. Twin of `shaders/measure.wgsl`.

use glam::DVec3;
use granum_base::NONE;
use granum_engine::{ContactLoad, Departure, Gate, Sphere, WALL_KEY, WallData};

use crate::control::Attempt;
use crate::impacts::{Impact, start_motion};
use crate::lanes::Real;
use crate::scheme::Pass;
use crate::step::Simulation;
use crate::tile::{Source, Special, Tile, split};

/// Sums since the start.
#[derive(Clone)]
pub struct Meters {
    pub gates: Vec<Gate>,
    /// Per gate, the net mass.
    pub passed: Vec<f64>,
    /// Per wall and triangle: normal impulse, impact energy and wear load. Empty unless mapped.
    pub maps: Vec<Vec<[f64; 3]>>,
    /// Not yet collected.
    pub departures: Vec<Departure>,
}

impl Meters {
    pub fn new(gates: Vec<Gate>, walls: &[WallData]) -> Self {
        let maps = walls
            .iter()
            .map(|wall| vec![[0.0; 3]; wall.mapped_triangles()])
            .collect();
        Self {
            passed: vec![0.0; gates.len()],
            gates,
            maps,
            departures: Vec::new(),
        }
    }
}

/// The normal force times the sliding distance, from the work of the `drag` as the `slips` go from
/// the first to the second. It is exact wherever in an impact the sliding ends.
pub fn wear(pressure: f64, drag: DVec3, friction: f64, slips: [DVec3; 2]) -> f64 {
    let slip = slips[0].midpoint(slips[1]);
    match friction > 0.0 {
        true => (-drag.dot(slip) / friction).max(0.0),
        false => pressure * slip.length(),
    }
}

impl<T: Real> Tile<T> {
    /// A row's impulse and torque as they count in loads, with those of its collisions if the pass
    /// had any. Nothing defines those of a rigid grain in a nip.
    pub fn load(&self, row: u32, pass: Pass) -> Impact {
        let collided = self.impacts.get(&row).filter(|_| pass == Pass::Main);
        let mut load = collided.copied().unwrap_or_default();
        if !self.is_undefined(row) {
            load.impulse += self.net_impulse(row);
            load.torque += self.torque(row);
        }
        load
    }
}

impl<T: Real> Simulation<T> {
    /// Per wall, the impulse of the grains on it, and its moment about the wall's torque centre.
    pub fn wall_impulses(&self, pass: Pass) -> Vec<[DVec3; 2]> {
        let (surroundings, walls) = (
            &self.surroundings,
            self.surroundings.boundaries.wall_motions.len(),
        );
        let mut sums = vec![[DVec3::ZERO; 2]; walls];
        for tile in &self.tiles {
            for special in tile
                .specials
                .iter()
                .filter(|special| (special.wall as usize) < walls)
            {
                let wall = special.wall as usize;
                let ((pack, lane), sphere) =
                    (split(special.row), &self.spheres[special.owner as usize]);
                let center = surroundings.boundaries.wall_motions[wall]
                    .torque_center
                    .unwrap_or(surroundings.frames[wall].pivot);
                let normal = tile.packs[pack].normal.get(lane);
                let image = surroundings.frames[wall].center_of(sphere, normal);
                let lever = image - sphere.radius * normal - center;
                let Impact {
                    impulse, torque, ..
                } = tile.load(special.row, pass);
                sums[wall][0] -= impulse;
                sums[wall][1] -= lever.cross(impulse) + torque;
            }
        }
        sums.extend(self.fixed_impulses(pass));
        let numbers = bytemuck::cast_slice_mut(sums.as_flattened_mut());
        self.ranks().sum_each(numbers);
        sums
    }

    /// Adds the solve to the meters, before the grains move.
    pub fn measure(&mut self, attempt: &Attempt) {
        if attempt.separating {
            return;
        }
        let mut maps = std::mem::take(&mut self.meters.maps);
        for tile in &self.tiles {
            for special in &tile.specials {
                let Source::WallContact(touch) = special.source else {
                    continue;
                };
                let map = maps.get_mut(special.wall as usize);
                if let Some(sums) = map.and_then(|map| map.get_mut(touch.triangle as usize)) {
                    *sums = (DVec3::from(*sums) + self.mark(tile, special, attempt)).to_array();
                }
            }
        }
        self.meters.maps = maps;
    }

    /// What a contact adds to its triangle of a wall's map.
    fn mark(&self, tile: &Tile<T>, special: &Special, attempt: &Attempt) -> DVec3 {
        let ((pack, lane), owner) = (split(special.row), special.owner as usize);
        let (normal, load) = (
            tile.packs[pack].normal.get(lane),
            tile.load(special.row, attempt.pass),
        );
        let of_collisions = DVec3::new(load.impulse.dot(normal), load.energy, load.wear);
        if tile.is_undefined(special.row) {
            return of_collisions;
        }
        let (sphere, motion, detail) = (
            &self.spheres[owner],
            &self.motions[owner],
            &tile.details[pack],
        );
        let (impulse, drift) = (tile.packs[pack].impulse.get(lane), tile.drift(special.row));
        let (pressure, flight) = (impulse.dot(normal), self.flights.get(owner));
        let (start, spin) = start_motion(sphere, flight, attempt);
        let surplus = flight.map_or(DVec3::ZERO, |flight| flight.surplus(attempt.step));
        let motions = [
            (start - attempt.span * attempt.gravity, spin),
            (motion.velocity(), motion.spin()),
        ];
        let slips = motions.map(|(velocity, spin)| {
            (velocity + surplus - drift - spin.cross(normal)).reject_from_normalized(normal)
        });
        let wear = wear(
            pressure,
            impulse - pressure * normal,
            detail.friction[lane].into(),
            slips,
        );

        let fall = -attempt.gravity.dot(normal);
        let approach = (drift - start).dot(normal) - fall * attempt.step / 2.0;
        let impact2 = approach * approach + 2.0 * fall * detail.gap[lane].into().max(0.0);
        let landed = pressure > 0.0 && detail.next_rebound[lane].into() >= 0.0;
        let energy = f64::from(landed) * 0.5 * impact2.max(0.0) / sphere.inverse_mass;
        of_collisions + DVec3::new(0.0, energy, wear)
    }

    pub fn contact_loads(&self) -> Vec<ContactLoad> {
        let mut loads = Vec::new();
        for tile in &self.tiles {
            let mut specials = tile.specials.iter();
            for home in 0..tile.pairs.len() {
                for pair in tile.pairs.get(home) {
                    let wall = if pair.key < WALL_KEY {
                        None
                    } else {
                        specials
                            .next()
                            .map(|special| special.wall)
                            .filter(|&wall| wall != NONE)
                    };
                    let ((pack, lane), impulse) =
                        (split(pair.row), tile.load(pair.row, Pass::Main).impulse);
                    if impulse != DVec3::ZERO || tile.packs[pack].impulse.get(lane) != DVec3::ZERO {
                        loads.push(ContactLoad {
                            grain: self.places[tile.first + home].id,
                            key: wall.map_or_else(
                                || self.places[pair.other as usize].id,
                                |wall| WALL_KEY + wall,
                            ),
                            normal: tile.packs[pack].normal.get(lane),
                            gap: tile.details[pack].gap[lane].into(),
                            impulse,
                        });
                    }
                }
            }
        }
        loads
    }

    pub fn spheres_within(&self, low: DVec3, high: DVec3) -> Vec<Sphere> {
        let (cell, center, half) = (
            self.surroundings.cell(),
            (low + high) / 2.0,
            (high - low) / 2.0,
        );
        self.present()
            .filter(|sphere| {
                cell.shortest(sphere.position - center)
                    .abs()
                    .cmple(half + sphere.radius)
                    .all()
            })
            .copied()
            .collect()
    }
}
