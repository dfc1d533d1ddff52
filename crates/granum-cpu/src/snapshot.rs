//! The state after a stage, in the form that both backends share.

use granum_engine::{ContactState, Snapshot, Stage};

use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::split;

impl<T: Real> Simulation<T> {
    pub fn snapshot(&self, stage: Stage) -> Snapshot {
        let envelopes = self
            .places
            .iter()
            .zip(&self.spheres)
            .map(|(place, sphere)| place.reach - sphere.radius);
        let mut snapshot = Snapshot {
            stage,
            spheres: self.spheres.clone(),
            skins: envelopes.collect(),
            velocities: self
                .motions
                .iter()
                .map(|m| [m.velocity(), m.spin()])
                .collect(),
            contacts: Vec::new(),
        };
        if stage < Stage::TileContacts {
            return snapshot;
        }
        for tile in &self.tiles {
            for home in 0..tile.pairs.len() {
                snapshot
                    .contacts
                    .extend(tile.pairs.get(home).iter().map(|pair| {
                        let (pack, lane) = split(pair.row);
                        ContactState {
                            owner: self.spheres[tile.first + home].id,
                            key: pair.key,
                            colour: tile.colour_of(pair),
                            normal: tile.packs[pack].normal.get(lane),
                            gap: tile.details[pack].gap[lane].into(),
                            bias: tile.packs[pack].bias[lane].into(),
                            impulse: tile.packs[pack].impulse.get(lane),
                        }
                    }));
            }
        }
        snapshot
    }
}
