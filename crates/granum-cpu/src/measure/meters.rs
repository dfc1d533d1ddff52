//! The sums that last for a whole run.

use glam::DVec3;
use granum_base::Cell;
use granum_engine::{CompiledScene, Departure, Gate, State};

/// The mass through each gate, the maps of the walls, and the grains that have left.
#[derive(Clone)]
pub struct Meters {
    pub gates: Vec<Gate>,
    /// For each gate, the net mass that has passed it.
    pub passed: Vec<f64>,
    /// For each wall and triangle: normal impulse, impact energy and wear load. Empty unless
    /// mapped.
    pub maps: Vec<Vec<[f64; 3]>>,
    /// The departures that the host has not yet collected.
    pub departures: Vec<Departure>,
}

impl Meters {
    pub fn new(compiled: &CompiledScene) -> Self {
        let maps = (compiled.walls.iter()).map(|wall| vec![[0.0; 3]; wall.mapped_triangles()]);
        Self {
            gates: compiled.gates.clone(),
            passed: vec![0.0; compiled.gates.len()],
            maps: maps.collect(),
            departures: Vec::new(),
        }
    }

    /// Takes the sums of a checkpoint.
    pub fn recall(&mut self, state: &State) {
        self.passed.clone_from(&state.passed);
        self.maps.clone_from(&state.maps);
    }

    /// Counts a grain that went between two `centers`, while the cell went between two `cells`.
    pub fn count_passage(&mut self, centers: [DVec3; 2], cells: &[Cell; 2], inverse_mass: f64) {
        for (gate, passed) in self.gates.iter().zip(&mut self.passed) {
            *passed += gate.passage(centers, cells) / inverse_mass;
        }
    }
}
