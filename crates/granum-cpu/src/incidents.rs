//! Says where a step had a nip, overlapped too much, or did not settle.
//! Twin of `shaders/incidents.wgsl`.

use granum_base::NONE;
use granum_engine::{Incident, IncidentKind};

use crate::guard::Findings;
use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::{Tile, split};

/// The grain with the largest of some measure.
#[derive(Clone, Copy, Default)]
pub struct Worst {
    size: f64,
    grain: usize,
}

impl Worst {
    pub fn new(size: f64, grain: usize) -> Self {
        Self { size, grain }
    }

    fn or(self, other: Self) -> Self {
        if other.size > self.size { other } else { self }
    }
}

impl<T: Real> Simulation<T> {
    /// Collective: those of the main solve, before the grains move.
    pub fn incidents(&self, findings: &Findings, converged: bool, step: f64) -> Vec<Incident> {
        let overlaps = findings.overlap > self.params.max_overlap;
        if !(findings.nipped || overlaps || !converged) {
            return Vec::new();
        }
        let mut incidents = Vec::new();
        let (mut deepest, mut unsettled) = (Worst::default(), Worst::default());
        for tile in &self.tiles {
            deepest = deepest.or(tile.deepest_traced);
            for home in 0..tile.pairs.len() {
                let (grain, pairs) = (tile.first + home, tile.pairs.get(home));
                if pairs.iter().any(|pair| tile.is_pinched(pair.row)) {
                    let undefined = pairs.iter().any(|pair| tile.is_undefined(pair.row));
                    let kind = [IncidentKind::Crush, IncidentKind::Nip][usize::from(undefined)];
                    incidents.push(self.incident(kind, grain, 0.0));
                }
                for pair in pairs.iter().filter(|pair| !tile.is_nipped(pair.row)) {
                    let (pack, lane) = split(pair.row);
                    let change =
                        tile.packs[pack].impulse.get(lane) - tile.packs[pack].previous.get(lane);
                    let gain: f64 = tile.packs[pack].gain[lane].into();
                    let speed = change.length() / gain.max(f64::MIN_POSITIVE);
                    unsettled = unsettled.or(Worst::new(speed, grain));
                    deepest = deepest.or(Worst::new(-tile.end_gap(pair.row, step), grain));
                }
            }
        }
        if overlaps && deepest.size > self.params.max_overlap {
            incidents.push(self.incident(IncidentKind::Overlap, deepest.grain, deepest.size));
        }
        if !converged && unsettled.size > 0.0 {
            incidents.push(self.incident(IncidentKind::Unsettled, unsettled.grain, unsettled.size));
        }
        self.ranks().gather(incidents)
    }

    /// Collective: the grains that have just left the domain.
    pub fn take_escapes(&mut self) -> Vec<Incident> {
        let escapes = std::mem::take(&mut self.escapes);
        // Every rank knows that the lists are stale if a grain has left any.
        if self.control.stale {
            self.ranks().gather(escapes)
        } else {
            escapes
        }
    }

    pub fn incident(&self, kind: IncidentKind, grain: usize, size: f64) -> Incident {
        let tile = &self.tiles[grain / self.schedule.tile_grains()];
        Incident {
            kind,
            sphere: self.spheres[grain].id,
            position: self.spheres[grain].position,
            walls: tile.loaded_walls(grain),
            size,
        }
    }
}

impl<T: Real> Tile<T> {
    /// The two walls or parts that press hardest on a grain, or `NONE`.
    fn loaded_walls(&self, grain: usize) -> [u32; 2] {
        let first = (self.specials).partition_point(|special| (special.owner as usize) < grain);
        let own = (self.specials[first..].iter()).take_while(|s| s.owner as usize == grain);
        let mut pressures: Vec<_> = own
            .map(|special| (self.net_impulse(special.row).length(), special.wall))
            .filter(|&(pressure, wall)| pressure > 0.0 && wall != NONE)
            .collect();
        pressures.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut walls = pressures.into_iter().map(|(_, wall)| wall);
        let hardest = walls.next().unwrap_or(NONE);
        [hardest, walls.find(|&wall| wall != hardest).unwrap_or(NONE)]
    }
}
