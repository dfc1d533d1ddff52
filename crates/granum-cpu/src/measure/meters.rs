//! The sums that last for a whole run.

use glam::DVec3;
use granum_base::Cell;
use granum_engine::{CompiledScene, Crossing, Departure, Gate, MeterLayout, State};

use crate::contacts::MassCenter;
use crate::control::Attempt;
use crate::grains::Grains;

/// A whole grain as a step leaves it.
pub struct Track {
    /// The id of its first sphere.
    pub sphere: u32,
    pub position: DVec3,
    pub velocity: DVec3,
    pub inverse_mass: f64,
}

impl Track {
    /// None for a member of a clump but the first.
    pub fn of(grains: &Grains, index: usize, cell: &Cell, attempt: &Attempt) -> Option<Self> {
        let sphere = &grains.spheres[index];
        let center = MassCenter::of(grains, sphere, (sphere.velocity, sphere.spin), cell)?;
        Some(Self {
            sphere: sphere.id,
            position: center.position,
            velocity: center.motion.linear + sphere.lag * attempt.gravity,
            inverse_mass: center.inverse_mass,
        })
    }

    fn crossing(&self, zone: u32, is_backwards: bool) -> Crossing {
        Crossing {
            sphere: self.sphere,
            zone,
            is_backwards,
            position: self.position,
            velocity: self.velocity,
        }
    }
}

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
    pub layout: MeterLayout,
    /// As `layout` has them.
    pub sums: Vec<f64>,
    /// Those that the step's record is yet to get.
    pub crossings: Vec<Crossing>,
}

impl Meters {
    pub fn new(compiled: &CompiledScene) -> Self {
        let maps = (compiled.walls.iter()).map(|wall| vec![[0.0; 3]; wall.mapped_triangles()]);
        Self {
            gates: compiled.gates.clone(),
            passed: vec![0.0; compiled.gates.len()],
            maps: maps.collect(),
            departures: Vec::new(),
            layout: compiled.meters.clone(),
            sums: vec![0.0; compiled.meters.sums()],
            crossings: Vec::new(),
        }
    }

    /// Takes the sums of a checkpoint.
    pub fn recall(&mut self, state: &State) {
        self.passed.clone_from(&state.passed);
        self.maps.clone_from(&state.maps);
        self.sums.clone_from(&state.meters);
    }

    /// See [`Backend::restart_meters`](granum_engine::Backend::restart_meters).
    pub fn restart(&mut self) {
        self.maps.iter_mut().for_each(|map| map.fill([0.0; 3]));
        (self.sums.iter_mut().skip(MeterLayout::VIRIAL.end)).for_each(|sum| *sum = 0.0);
    }

    /// Adds `terms` to the sums from the number `first` on.
    pub fn add(&mut self, first: usize, terms: &[f64]) {
        (self.sums[first..].iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
    }

    /// Counts a grain that came `from` a centre, while the cell went between two `cells`.
    pub fn count_passage(&mut self, from: DVec3, grain: &Track, cells: &[Cell; 2]) {
        for ((gate, passed), number) in self.gates.iter().zip(&mut self.passed).zip(0..) {
            let passage = gate.passage([from, grain.position], cells);
            *passed += passage / grain.inverse_mass;
            if gate.logs && passage != 0.0 {
                self.crossings.push(grain.crossing(number, passage < 0.0));
            }
        }
    }

    pub fn log_departure(&mut self, grain: &Track, sink: u32) {
        self.crossings
            .push(grain.crossing(self.gates.len() as u32 + sink, false));
    }
}
