//! The loads on groups of fixed grains. Twin of `shaders/fixed_loads.wgsl`.

use glam::DVec3;
use rayon::prelude::*;

use crate::lanes::Real;
use crate::scheme::Pass;
use crate::step::Simulation;
use crate::tile::{Tile, split};

impl<T: Real> Simulation<T> {
    /// Per group, the impulse of this rank's contacts on it, and its moment about the origin.
    pub fn fixed_impulses(&self, pass: Pass) -> Vec<[DVec3; 2]> {
        let mut sums = vec![[DVec3::ZERO; 2]; self.surroundings.fixed_groups.0.len()];
        if sums.is_empty() {
            return sums;
        }
        let of_tiles = self
            .tiles
            .par_iter()
            .map(|tile| self.fixed_impulses_of(tile, pass));
        for of_tile in of_tiles.collect::<Vec<_>>() {
            let terms = sums
                .as_flattened_mut()
                .iter_mut()
                .zip(of_tile.as_flattened());
            terms.for_each(|(sum, term)| *sum += *term);
        }
        sums
    }

    fn fixed_impulses_of(&self, tile: &Tile<T>, pass: Pass) -> Vec<[DVec3; 2]> {
        let groups = &self.surroundings.fixed_groups;
        let mut sums = vec![[DVec3::ZERO; 2]; groups.0.len()];
        for home in 0..tile.pairs.len() {
            for pair in tile.pairs.get(home) {
                for (index, side) in [(tile.first + home, 1.0), (pair.other as usize, -1.0)] {
                    let fixed = self.places.get(index).filter(|place| place.fixed);
                    let Some(group) = fixed.and_then(|place| groups.find(place.id)) else {
                        continue;
                    };
                    let (sphere, (pack, lane)) = (&self.spheres[index], split(pair.row));
                    let normal = side * tile.packs[pack].normal.get(lane);
                    let (point, load) = (
                        sphere.position - sphere.radius * normal,
                        tile.load(pair.row, pass),
                    );
                    sums[group][0] += side * load.impulse;
                    sums[group][1] += side * (point.cross(load.impulse) + load.torque);
                }
            }
        }
        sums
    }
}
