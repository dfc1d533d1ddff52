//! A backend without contacts, which keeps the rest of the contract.

use glam::DVec3;
use granum_base::{Cell, Result, Units};
use granum_engine::params::TICKS_PER_STEP;
use granum_engine::*;
use granum_geometry::Geometry;
use granum_model::Scene;
use granum_model::setup::WallMotion;
use std::ops::Range;

use super::rig::Rig;

/// The load of a contact whose gap is zero.
pub fn load(grain: u32, key: u32, normal: DVec3, impulse: DVec3) -> ContactLoad {
    ContactLoad {
        grain,
        shifts: Default::default(),
        key,
        normal,
        gap: 0.0,
        impulse,
    }
}

pub struct Fake {
    pub compiled: CompiledScene,
    /// The most steps of one call.
    pub batch: usize,
    /// The height in m at which centres stop dead.
    pub floor: f64,
    /// Since the boundary conditions began.
    pub clock: f64,
    /// The length of every step, in ticks.
    pub steps: Vec<u32>,
    /// What the last step is said to have loaded.
    pub loads: Vec<ContactLoad>,
    /// The contacts last supplied.
    pub supplied: Vec<SuppliedContact>,
    /// An impulse that each step puts on every wall, and where.
    pub push: [DVec3; 2],
    /// Whether to assert that added grains overlap no other.
    pub checks_overlap: bool,
    pub rig: Rig,
    pistons: Vec<[f64; 2]>,
    departed: Vec<Departure>,
    passed: Vec<f64>,
}

impl Fake {
    pub fn new(scene: &Scene) -> Self {
        let compiled = CompiledScene::new(scene).unwrap();
        Self {
            batch: 256,
            floor: f64::NEG_INFINITY,
            clock: 0.0,
            steps: Vec::new(),
            loads: Vec::new(),
            supplied: Vec::new(),
            push: [DVec3::ZERO; 2],
            checks_overlap: true,
            rig: Rig::new(&compiled.machinery),
            pistons: vec![[0.0; 2]; compiled.walls.len()],
            departed: Vec::new(),
            passed: vec![0.0; compiled.gates.len()],
            compiled,
        }
    }

    pub fn units(&self) -> Units {
        self.compiled.host.units
    }

    fn pivot(&self, wall: usize) -> DVec3 {
        let wall_motion = &self.compiled.boundaries.wall_motions[wall];
        wall_motion.pivot_at(self.clock)
            + self.pistons[wall][0] * wall_motion.piston.unwrap_or_default().direction
    }

    /// The distance in m of a point from a wall, as a backend would find it.
    pub fn distance(&self, wall: usize, metres: DVec3) -> f64 {
        let (wall_motion, units) = (&self.compiled.boundaries.wall_motions[wall], self.units());
        let offset = units.point(metres) - self.pivot(wall);
        let point = wall_motion.rotation_at(self.clock).inverse() * offset - wall_motion.arm;
        let nearest = self.compiled.walls[wall].geometry.nearest(point, 1e12);
        nearest.unwrap().distance * units.length
    }

    /// Steps are of uneven length, and equal before a landing.
    fn step(&mut self, remaining: u64) -> StepRecord {
        let wanted = TICKS_PER_STEP / 8 * (5 + self.steps.len() as u32 % 4);
        let left = remaining.div_ceil(wanted.into());
        let ticks = if left <= 4 {
            remaining.div_ceil(left) as u32
        } else {
            wanted
        };
        self.steps.push(ticks);
        let floor = self.units().point(DVec3::splat(self.floor)).z;
        let (params, boundaries) = (&self.compiled.params, &self.compiled.boundaries);
        let step = f64::from(ticks) * params.tick;
        let [before, cell] = [self.clock, self.clock + step].map(|t| boundaries.cell.after(t));
        self.clock += step;
        let mut sink = None;
        self.compiled.spheres.retain_mut(|sphere| {
            if sphere.inverse_mass == 0.0 {
                return true;
            }
            sphere.velocity += step * params.gravity;
            if sphere.position.z + step * sphere.velocity.z < floor {
                (sphere.position.z, sphere.velocity) = (floor, DVec3::ZERO);
            }
            let travel =
                step * (sphere.velocity + before.strain_rate() * (sphere.position - cell.center));
            for (gate, passed) in self.compiled.gates.iter().zip(&mut self.passed) {
                let places = [sphere.position, sphere.position + travel];
                *passed += gate.passage(places, &[before, cell]) / sphere.inverse_mass;
            }
            sphere.position += travel;
            // The first member of a clump stands in for its centre, and the others follow it.
            if sphere.id % self.compiled.stride == 0 {
                let center = cell.wrap(sphere.position);
                sink = boundaries.sinks.iter().position(|z| z.contains(center));
                self.departed.extend(sink.map(|sink| Departure {
                    id: sphere.id,
                    sink: sink as u32,
                }));
            }
            sink.is_none()
        });
        for (wall_motion, [travel, speed]) in boundaries.wall_motions.iter().zip(&mut self.pistons)
        {
            let gain = step * wall_motion.piston.unwrap_or_default().acceleration;
            *travel += step * (*speed + gain / 2.0);
            *speed += gain;
        }
        let speeds = self.compiled.spheres.iter().map(|s| s.velocity.length());
        let top_speed = speeds.fold(0.0, f64::max);
        self.rig.step(&mut self.compiled, step, self.clock);
        let [impulse, point] = self.push;
        let load = |(wall, wall_motion): (usize, &WallMotion)| {
            let center = wall_motion.torque_center.unwrap_or(self.pivot(wall));
            [impulse, (point - center).cross(impulse)]
        };
        let wall_motions = self.compiled.boundaries.wall_motions.iter();
        StepRecord {
            ticks,
            span: step,
            converged: true,
            top_speed,
            wall_impulses: wall_motions.enumerate().map(load).collect(),
            pistons: self.pistons.clone(),
            body_impulses: vec![self.rig.of_grains; self.compiled.machinery.states.len()],
            joints: self.rig.joints.clone(),
            ..StepRecord::default()
        }
    }

    fn cell(&self) -> Cell {
        self.compiled.boundaries.cell.after(self.clock)
    }

    /// The contract promises no order, so this one depends on the batch.
    fn shuffled<T>(&self, mut list: Vec<T>) -> Vec<T> {
        let middle = self.batch % list.len().max(1);
        list.rotate_left(middle);
        list
    }
}

impl Backend for Fake {
    const BACKEND: &'static str = "cpu";

    fn host(&self) -> &HostState {
        &self.compiled.host
    }

    fn host_mut(&mut self) -> &mut HostState {
        &mut self.compiled.host
    }

    fn run(&mut self, goal: Goal, records: &mut Vec<StepRecord>) -> Result<()> {
        let mut now = self.host().ticks();
        assert!(now < goal.pause && goal.pause <= goal.end);
        while now < goal.pause && records.len() < self.batch {
            let record = self.step(goal.end - now);
            now += u64::from(record.ticks);
            records.push(record);
        }
        Ok(())
    }

    fn visit_spheres(&self, visit: &mut dyn FnMut(&Sphere)) -> Result<()> {
        let spheres = self.shuffled(self.compiled.spheres.clone());
        spheres.iter().for_each(visit);
        Ok(())
    }

    fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>> {
        let (cell, middle) = (self.cell(), low.midpoint(high));
        let meets = |sphere: &&Sphere| {
            let offset = cell.shortest(sphere.position - middle).abs();
            offset.cmple(high - middle + sphere.radius).all()
        };
        let near = self.compiled.spheres.iter().filter(meets);
        Ok(self.shuffled(near.copied().collect()))
    }

    fn set_boundaries(&mut self, boundaries: &BoundaryConditions) -> Result<()> {
        assert!(self.departed.is_empty());
        self.rig.settings += 1;
        let speed = |wall_motion: &WallMotion| [0.0, wall_motion.piston.unwrap_or_default().speed];
        self.pistons = boundaries.wall_motions.iter().map(speed).collect();
        (self.compiled.boundaries, self.clock) = (boundaries.clone(), 0.0);
        Ok(())
    }

    fn add(&mut self, spheres: &[Sphere]) -> Result<()> {
        let cell = self.cell();
        for sphere in spheres {
            let others = self.compiled.spheres.iter();
            for other in others.take_while(|_| self.checks_overlap) {
                let distance = cell.shortest(sphere.position - other.position).length();
                let are_one = sphere.id ^ other.id < self.compiled.stride;
                assert!(sphere.id != other.id);
                assert!(are_one || distance >= sphere.radius + other.radius);
            }
            self.compiled.spheres.push(*sphere);
        }
        Ok(())
    }

    fn departures(&mut self) -> Result<Vec<Departure>> {
        let departed = std::mem::take(&mut self.departed);
        Ok(self.shuffled(departed))
    }

    fn passed(&mut self) -> Result<Vec<f64>> {
        Ok(self.passed.clone())
    }

    fn contact_loads(&mut self) -> Result<Vec<ContactLoad>> {
        Ok(self.shuffled(self.loads.clone()))
    }

    /// Triangle `n` has borne `n` of each internal unit.
    fn wall_map(&mut self, wall: usize) -> Result<Vec<[f64; 3]>> {
        let Geometry::Mesh(tree) = &*self.compiled.walls[wall].geometry else {
            panic!("wall {wall} has no triangles");
        };
        Ok((0..tree.triangles()).map(|n| [n as f64; 3]).collect())
    }

    fn meter_sums(&mut self, numbers: Range<usize>) -> Result<Vec<f64>> {
        Ok(vec![0.0; numbers.len()])
    }

    fn restart_meters(&mut self) -> Result<()> {
        Ok(())
    }

    fn set_surfaces(&mut self, _: &[Surface], _: &[Surface]) -> Result<()> {
        Ok(())
    }

    fn supply(&mut self, contacts: Vec<SuppliedContact>) -> Result<()> {
        self.supplied = contacts;
        Ok(())
    }

    fn bodies(&mut self) -> Result<Vec<RigidState>> {
        self.rig.downloads += 1;
        Ok(self.compiled.machinery.states.clone())
    }

    fn link(&mut self, linkage: &Linkage) -> Result<()> {
        (self.rig.links, self.rig.is_fresh) = (self.rig.links + 1, true);
        self.compiled.machinery.linkage = linkage.clone();
        Ok(())
    }

    fn contact_histories(&mut self) -> Result<Vec<ContactHistory>> {
        let history = ContactHistory {
            impulse: self.rig.impulse,
            ..ContactHistory::default()
        };
        let contacts = &self.compiled.machinery.linkage.contacts;
        Ok(vec![history; contacts.len()])
    }

    fn device_name(&self) -> String {
        "fake".into()
    }
}
