//! The scales of a scene, from which its units and its longest step follow.

use glam::DVec3;
use granum_base::{Error, MaterialId, Result, StrainRate, Units, is_in_range, stored};
use granum_geometry::{bounds, enclosing};

use super::contact_checks::{check_combinations, check_magnitudes, check_method};
use super::digest::{SceneDigest, changed_scene};
use super::machine_scales::MachineScales;
use super::periodic_cell::{first_cell, strain_pace};
use super::pivoting;
use super::pressed_area::first_piston;
use super::ranges::{
    MASS_RANGE, check_drag, check_fragments, check_grains, check_pistons, checked_step, is_within,
};
use super::timeline::TICKS_PER_STEP;
use super::wall_path::{MotionBounds, WallPath};
use crate::checkpoint::sections::SCALES;

use crate::{Clump, Grain, Inserter, MAX_GRAINS, Method, Moment, ResolvedSpec, Scene, Sides};

/// An inserter without a known end counts in the means as at least this many grains.
const ENDLESS_COUNT: f64 = 1000.0;
/// A checkpoint's units and tick lie within this factor of those that its scene gets today.
const SCALE_DRIFT: f64 = 1024.0;

/// An elastic contact takes a few steps to follow its load. So where nothing else bounds the step, it is as
/// long as under this acceleration, in m/s².
const ELASTIC_PACE: f64 = 9.81;

/// The typical sizes, masses and times of a scene. All are in SI, apart from `tick`.
pub struct Scales {
    pub units: Units,
    /// The geometric mean of the spheres' radii.
    pub radius: f64,
    /// The step that gravity allows in a bed at rest.
    pub rest_step: f64,
    /// The length of a tick, in internal units.
    pub tick: f64,
    /// The mass of the free grains, with those that inserters are expected to bring.
    pub free_mass: f64,
    /// The mean mass of a free grain.
    pub grain_mass: f64,
    /// The lowest and highest corner of where grains and bodies start, or grains are inserted.
    pub bounds: [DVec3; 2],
    /// The greatest reach from its centre of any grain that the scene may come to hold.
    pub largest_radius: f64,
    /// A time in which the scene changes little. Host tasks recur at multiples of it.
    pub time_scale: f64,
    /// Per inserter.
    pub specs: Vec<ResolvedSpec>,
    pub machines: MachineScales,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    position: DVec3,
    radius: f64,
    mass: f64,
}

impl Sums {
    fn add(&mut self, count: f64, position: DVec3, radius: f64, mass: f64) {
        self.count += count;
        self.position += count * position;
        self.radius += count * radius;
        self.mass += count * mass;
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            position: self.position + other.position,
            radius: self.radius + other.radius,
            mass: self.mass + other.mass,
        }
    }
}

stored! { Sums { count, position, radius, mass } }

impl Scales {
    /// Collective: chooses the units, and refuses a scene whose numbers do not fit them.
    pub fn of(scene: &Scene) -> Result<Self> {
        require_shareable(scene)?;
        let (ranks, inserters) = (scene.ranks(), scene.inserters().iter());
        let specs = inserters.map(|i| i.spec.resolve(scene.materials(), scene.clumps()));
        let specs = specs.collect::<Result<Vec<_>>>()?;
        let cell = first_cell(scene, &Units::SI);
        let (mut all, mut free) = (Sums::default(), Sums::default());
        for grain in scene.grains() {
            let (position, mass) = (cell.wrap(grain.position()), scene.mass(grain));
            all.add(1.0, position, grain.radius(), mass);
            free.add(f64::from(!grain.is_fixed()), position, grain.radius(), mass);
        }
        let [mut all, mut free] = [all, free].map(|sums| ranks.fold(sums, Sums::plus));
        let regions = || specs.iter().map(|spec| spec.region.within(&cell).0);
        for ((inserter, spec), region) in scene.inserters().iter().zip(&specs).zip(regions()) {
            let (count, sizes) = (expected_count(inserter, spec), &spec.sizes);
            let mass = spec.density * sizes.mean_volume;
            all.add(count, region.center(), sizes.mean_radius, mass);
            free.add(count, region.center(), sizes.mean_radius, mass);
        }
        let machines = MachineScales::of(scene);
        if all.count == 0.0 {
            let (center, radius, mass) = machines.means().unwrap_or((cell.center, 0.01, 1.0));
            all.add(1.0, center, radius, mass);
        }
        let moving = if free.count > 0.0 { free } else { all };
        let (center, mass) = (moving.position / moving.count, moving.mass / moving.count);
        let radius = geometric_mean_radius(scene, &specs, all);
        let points = (scene.grains().iter())
            .map(|grain| cell.wrap(grain.position()))
            .chain(regions().flat_map(|region| region.bounds()))
            .chain(machines.corners())
            .chain([center]);
        let bounds = ranks.fold(bounds(points), enclosing);

        let table = scene.contact_table(Sides::GrainAndWall)?;
        let pace = top_pace(scene, &specs, bounds).max(machines.pace);
        let acceleration = top_acceleration(scene, free.mass)?;
        // Following an oscillation must leave enough ticks in a step.
        let top_speed = pace.speed.max(pace.step_rate * radius);
        let is_elastic =
            acceleration == 0.0 && table.iter().any(|pair| pair.effective_moduli.is_some());
        let rest_step = rest_step(
            radius,
            if is_elastic {
                ELASTIC_PACE
            } else {
                acceleration
            },
            top_speed,
        );
        let step = checked_step(scene, rest_step, radius, pace.speed, acceleration)?;
        let units = Units::new(center, radius, step, mass);
        let (saved_units, tick) = saved_scales(scene, &units)?.unzip();
        let units = saved_units.unwrap_or(units);
        let reaches = extreme_grains(scene, &specs).map(|grain| grain.reach(scene.clumps()));
        let scales = Self {
            units,
            radius,
            rest_step,
            tick: tick.unwrap_or(step / units.time / f64::from(TICKS_PER_STEP)),
            free_mass: free.mass,
            grain_mass: mass,
            bounds,
            largest_radius: ranks.largest(reaches.fold(0.0, f64::max)),
            time_scale: rest_step.min(4.0 * radius / pace.speed),
            specs,
            machines,
        };

        check_method(scene.solver().method(), &table, &units)?;
        check_combinations(scene, &table, extreme_grains(scene, &scales.specs))?;
        if scene.solver().method() == Method::Lemke {
            pivoting::check_scene(scene, &table, &units)?;
        }
        check_grains(scene, &scales.specs, &units, scales.mean_radius())?;
        check_fragments(scene, radius)?;
        check_drag(scene, extreme_grains(scene, &scales.specs), step)?;
        check_pistons(scene, &units)?;
        check_magnitudes(scene.materials(), &table, &units, MASS_RANGE)?;
        Ok(scales)
    }

    /// The geometric mean radius, in internal units.
    pub fn mean_radius(&self) -> f64 {
        self.radius / self.units.length
    }

    /// The longest step, in internal units.
    pub fn longest_step(&self) -> f64 {
        self.tick * f64::from(TICKS_PER_STEP)
    }
}

/// The geometric mean radius of all spheres, clumps' members included. In a wide mix it is near the
/// size of most, which the arithmetic mean is not.
fn geometric_mean_radius(scene: &Scene, specs: &[ResolvedSpec], all: Sums) -> f64 {
    // Ratios keep the result exact under a change of scale.
    let mean = all.radius / all.count;
    let given = scene.grains().iter().map(|&grain| (1.0, grain));
    let fed = (scene.inserters().iter().zip(specs)).map(|(inserter, spec)| {
        let grain = inserter.spec.grain(DVec3::ZERO, spec.sizes.mean_radius);
        (expected_count(inserter, spec), grain)
    });
    let add = |[mut logs, mut spheres]: [f64; 2], (count, grain): (f64, Grain)| {
        let is_convex = grain.shape(scene.clumps()).is_some_and(Clump::is_convex);
        for (_, radius) in grain.members(scene.clumps()) {
            let radius = if is_convex { grain.radius() } else { radius };
            logs += count * (radius / mean).ln();
            spheres += count;
        }
        [logs, spheres]
    };
    let mut sums = given.fold([0.0; 2], add);
    scene.ranks().sum_each(&mut sums);
    let [logs, spheres] = fed.fold(sums, add);
    mean * (logs / spheres.max(1.0)).exp()
}

/// This rank's grains, each inserter's smallest and largest, and the smallest fragments.
pub fn extreme_grains(
    scene: &Scene,
    specs: &[ResolvedSpec],
) -> impl Iterator<Item = Grain> + Clone {
    let fed = (scene.inserters().iter().zip(specs)).flat_map(|(inserter, spec)| {
        [spec.sizes.smallest, spec.sizes.largest]
            .map(|radius| inserter.spec.grain(DVec3::ZERO, radius))
    });
    let fragments = scene
        .materials()
        .iter()
        .zip(0..)
        .filter_map(|(material, number)| {
            Some(Grain::sphere(
                DVec3::ZERO,
                material.breakage()?.smallest_diameter / 2.0,
                MaterialId(number),
            ))
        });
    scene.grains().iter().copied().chain(fed).chain(fragments)
}

/// About how many grains an inserter will bring of its own, and at least 1.
fn expected_count(inserter: &Inserter, spec: &ResolvedSpec) -> f64 {
    let from = inserter.window.from.unwrap_or(Moment::Time(0.0));
    let timed = match (inserter.rate, from, inserter.window.until) {
        (Some(rate), Moment::Time(from), Some(Moment::Time(until))) => {
            Some(spec.count(rate) * (until - from))
        }
        _ => None,
    };
    let total = inserter.total.map(|total| spec.count(total));
    let known = total.into_iter().chain(timed).reduce(f64::min);
    let endless = inserter.rate.map(|_| spec.capacity().max(ENDLESS_COUNT));
    let count = known.or(endless).unwrap_or(0.0);
    count.max(1.0).min(MAX_GRAINS as f64)
}

fn top_pace(scene: &Scene, specs: &[ResolvedSpec], grains: [DVec3; 2]) -> MotionBounds {
    let mut pace = MotionBounds::default();
    for grain in extreme_grains(scene, specs) {
        // A sphere's spin moves no surface into another.
        let swing = (grain.clump_id()).map_or(0.0, |_| grain.reach(scene.clumps()));
        let speed = grain.velocity().length() + swing * grain.angular_velocity().length();
        pace.speed = pace.speed.max(speed);
    }
    for wall in scene.walls_with_changes() {
        pace = pace.max(WallPath::new(&wall, grains).top_pace());
    }
    if let Some(cell) = scene.periodic() {
        let rate = StrainRate {
            stretch: cell.strain_rate,
            shear: cell.shear_rate,
        };
        pace = pace.max(strain_pace(rate, cell.size()));
    }
    pace.speed = scene.ranks().largest(pace.speed);
    pace
}

/// The largest acceleration, in m/s². A piston, a loaded body or a cell's stress presses a bed as
/// gravity would, and a light piston or body needs short steps itself.
fn top_acceleration(scene: &Scene, grains_mass: f64) -> Result<f64> {
    let pistons = scene
        .walls_with_changes()
        .map(|wall| first_piston(&wall, scene));
    let pistons: Vec<_> = pistons.collect::<Result<_>>()?;
    let bodies = scene.bodies().iter().zip(scene.body_masses());
    let cell = scene
        .periodic()
        .filter(|cell| cell.is_controlled() && grains_mass > 0.0);
    let faces = cell.map(|cell| cell.stress * cell.size().element_product() / cell.size());
    Ok((pistons.into_iter().flatten())
        .chain(bodies.map(|(body, properties)| (body.force, properties.mass)))
        .map(|(force, mass)| force.length() / (mass + grains_mass).min(64.0 * mass))
        .chain(faces.map(|forces| forces.max_element() / grains_mass))
        .fold(scene.gravity().length(), f64::max))
}

/// The step of a bed at rest, in s, for grains of mean `radius` that start at up to `top_speed`.
fn rest_step(radius: f64, gravity: f64, top_speed: f64) -> f64 {
    // The second bound only matters without gravity, where it keeps ticks fine enough.
    let step = (0.125 * (radius / gravity).sqrt()).min(64.0 * radius / top_speed);
    // Nothing moves and nothing will: any step is exact.
    if step.is_finite() { step } else { 1.0 / 256.0 }
}

/// The units and the tick in which the scene's checkpoint is written, if it has one. Another build
/// may have chosen others than the `units` of this one.
fn saved_scales(scene: &Scene, units: &Units) -> Result<Option<(Units, f64)>> {
    let Some(checkpoint) = &scene.checkpoint else {
        return Ok(None);
    };
    SceneDigest::require_same(checkpoint, scene)?;
    let (saved, tick): (Units, f64) = checkpoint.value(SCALES)?;
    let ratios = [
        saved.length / units.length,
        saved.time / units.time,
        saved.mass / units.mass,
        tick * f64::from(TICKS_PER_STEP),
    ];
    let is_near = |&ratio: &f64| is_within(ratio, SCALE_DRIFT);
    match ratios.iter().all(is_near) && is_in_range(units.point(saved.origin)) {
        true => Ok(Some((saved, tick))),
        false => Err(checkpoint.locate(changed_scene("its sizes, masses or speeds differ"))),
    }
}

/// Refuses what several ranks cannot share.
pub fn require_shareable(scene: &Scene) -> Result<()> {
    let (ranks, method) = (scene.ranks(), scene.solver().method());
    let help = match method {
        _ if !ranks.are_several() => return Ok(()),
        Method::Auto | Method::Pgj | Method::Apgd | Method::Ipm => return Ok(()),
        Method::IpmDirect if ranks.factoriser().is_some() => return Ok(()),
        Method::IpmDirect => "build granum with `--features mumps`, or choose ipm",
        _ => "choose auto, pgj, apgd or ipm",
    };
    let (count, name) = (ranks.count(), method.name());
    Err(Error::input(
        format!("{count} ranks cannot share the method {name:?}"),
        format!("run the scene in one process, or {help}"),
    ))
}
