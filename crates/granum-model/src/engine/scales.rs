//! The scales of a scene, from which its units and its longest step follow.

use glam::DVec3;

use super::mechanics::Demands;
use super::members::most_grains;
use super::params::Bed;
use super::plan::{Pace, Plan};
use super::problem::surfaces;
use super::surroundings::{first_cell, strain_pace};
use super::{MAX_GRAINS, POSITION_RANGE, SolverParams, Units, pivoting};
use crate::feed::Resolved;
use crate::mesh::bounds;
use crate::{Error, ErrorKind, Grain, Inserter, Method, Moment, Result, Scene};

/// Radii, and travel in a fixed step, lie within this factor of the mean radius.
pub(super) const SIZE_RANGE: f64 = 1e4;
/// Masses lie within this factor of the mean, so that squared impulses fit an f32.
const MASS_RANGE: f64 = 1e12;
/// A body this many times heavier than a grain needs more sweeps, and more momentum in them.
const HEAVY: f64 = 100.0;
/// Friction under this does not damp the tremor of a deep bed.
const SLIPPERY: f64 = 0.1;
/// An inserter without a known end counts in the means as at least this many grains.
const ENDLESS_COUNT: f64 = 1000.0;

/// In SI, apart from `params`.
pub(crate) struct Scales {
    pub units: Units,
    pub params: SolverParams,
    /// The lowest and highest corner of where grains and bodies start, or grains are inserted.
    pub bounds: [DVec3; 2],
    /// From the centre to the farthest point, of any grain that the scene may come to hold.
    pub largest_radius: f64,
    /// A time in which the scene changes little. The host's host tasks recur at multiples of it.
    pub beat: f64,
    /// Per inserter.
    pub stocks: Vec<Resolved>,
    pub(super) bodies: Demands,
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

crate::stored!(Sums {
    count,
    position,
    radius,
    mass
});

impl Scales {
    /// Collective: chooses the units, and refuses a scene whose numbers do not fit them.
    pub fn of(scene: &Scene) -> Result<Self> {
        super::ranks::require_shareable(scene)?;
        let ranks = scene.ranks();
        let stocks = scene.inserters().iter().map(|i| i.stock.resolve(scene));
        let stocks = stocks.collect::<Result<Vec<_>>>()?;
        let cell = first_cell(scene, &Units::SI);
        let (mut all, mut free) = (Sums::default(), Sums::default());
        for grain in scene.grains() {
            let (position, mass) = (cell.wrap(grain.position()), scene.mass(grain));
            all.add(1.0, position, grain.radius(), mass);
            free.add(f64::from(!grain.is_fixed()), position, grain.radius(), mass);
        }
        let [mut all, mut free] = [all, free].map(|sums| ranks.fold(sums, Sums::plus));
        let rooms = || stocks.iter().map(|stock| stock.room.within(&cell).0);
        for ((inserter, stock), room) in scene.inserters().iter().zip(&stocks).zip(rooms()) {
            let (count, grading) = (expected_count(inserter, stock), &stock.grading);
            for sums in [&mut all, &mut free] {
                sums.add(
                    count,
                    room.center(),
                    grading.mean_radius,
                    stock.density * grading.mean_volume,
                );
            }
        }
        let bodies = Demands::of(scene);
        if all.count == 0.0 {
            let (center, radius, mass) = bodies.means().unwrap_or((cell.center, 0.01, 1.0));
            all.add(1.0, center, radius, mass);
        }
        let moving = if free.count > 0.0 { free } else { all };
        let (center, mass) = (moving.position / moving.count, moving.mass / moving.count);
        let radius = geometric_mean_radius(scene, &stocks, all);
        let centers = scene
            .grains()
            .iter()
            .map(|grain| cell.wrap(grain.position()));
        let own = bounds(
            centers
                .chain(rooms().flat_map(|room| room.bounds()))
                .chain(bodies.corners())
                .chain([center]),
        );
        let bounds = ranks.fold(own, |[a, b], [c, d]| [a.min(c), b.max(d)]);

        let pace = top_pace(scene, &stocks, bounds).max(bodies.pace);
        let acceleration = top_acceleration(scene, free.mass);
        // Following an oscillation must leave enough ticks in a step.
        let rest_step = SolverParams::rest_step(
            radius,
            acceleration,
            pace.speed.max(pace.step_rate * radius),
        );
        let step = checked_step(scene, rest_step, radius, pace.speed, acceleration)?;
        let units = Units::new(center, radius, step, mass);
        let (saved_units, tick) = super::checkpoint::saved_scales(scene, &units)?.unzip();
        let units = saved_units.unwrap_or(units);
        let reaches = extreme_grains(scene, &stocks).map(|grain| grain.reach(scene.clumps()));
        let bed = Bed {
            radius,
            mass: free.mass,
            is_under_heavy: has_heavy_on_light(scene, &stocks),
            is_restless: is_restless(scene, &stocks, &units)?,
        };
        let scales = Self {
            units,
            params: SolverParams::new(scene, &units, &bed, rest_step).with_tick(tick),
            bounds,
            largest_radius: ranks.largest(reaches.fold(0.0, f64::max)),
            beat: rest_step.min(4.0 * radius / pace.speed),
            stocks,
            bodies,
        };
        let surfaces = surfaces(scene, &units)?;
        scene.solver().check_surfaces(&surfaces)?;
        if scene.solver().method() == Method::Lemke {
            pivoting::check_scene(scene, &surfaces)?;
        }
        scales.check_grains(scene)?;
        scales.check_equipment(scene)?;
        Ok(scales)
    }

    /// What is wrong with a grain's size or spin, if anything, and the way out.
    fn misfit(&self, scene: &Scene, grain: &Grain) -> Option<(String, &'static str)> {
        let (units, radius, mass) = (&self.units, grain.radius(), scene.mass(grain));
        let fits = |radius: f64| is_within(radius / units.length / self.params.radius, SIZE_RANGE);
        if !grain.members(scene.clumps()).all(|(_, own)| fits(own))
            || !is_within(mass / units.mass, MASS_RANGE)
        {
            return Some((
                format!(
                    "has a radius of {radius:?} m and a mass of {mass:.3e} kg, too far from the scene's means"
                ),
                "keep radii within a factor of 1e4 of the mean, and masses within 1e12",
            ));
        }
        let spin = grain.angular_velocity();
        (spin.length() * grain.reach(scene.clumps()) / units.speed() > POSITION_RANGE).then(|| {
            (
                format!("spins at {:?} rad/s", spin.to_array()),
                "check the angular velocity and its units",
            )
        })
    }

    /// What is wrong with a grain at this place, if anything, and the way out.
    fn remote(&self, position: DVec3) -> Option<(String, &'static str)> {
        let (position, reach) = (
            position.to_array(),
            POSITION_RANGE / 2.0 * self.units.length,
        );
        ((DVec3::from(position) - self.units.origin)
            .abs()
            .max_element()
            > reach)
            .then(|| {
                let what = format!(
                    "is at {position:?}, more than {reach:.3e} m from the middle of the grains"
                );
                (what, "check the position and its units")
            })
    }

    fn check_grains(&self, scene: &Scene) -> Result<()> {
        let (count, most) = (scene.grain_count(), most_grains(scene.clumps()));
        if count > most {
            let message =
                format!("the scene has {count} grains, but with its clumps it holds {most}");
            return Err(too_large(
                message,
                "use fewer grains, or fewer spheres in the largest clump",
            ));
        }
        let cell = first_cell(scene, &Units::SI);
        // The farthest grain is the one to blame: an outlier drags the centre away from all others.
        let distance = |g: &Grain| {
            (cell.wrap(g.position()) - self.units.origin)
                .abs()
                .max_element()
        };
        let farthest = (scene.grains().iter()).max_by(|a, b| distance(a).total_cmp(&distance(b)));
        let (ranks, farthest) = (scene.ranks(), Vec::from_iter(farthest.copied()));
        let farthest = ranks.gather(farthest).into_iter();
        let farthest = farthest.max_by(|a, b| distance(a).total_cmp(&distance(b)));
        let remote = farthest.and_then(|g| Some((g, self.remote(cell.wrap(g.position()))?)));
        let misfit = || (scene.grains().iter()).find_map(|g| Some((*g, self.misfit(scene, g)?)));
        let refusal = remote.or_else(misfit).map(|(grain, (what, help))| {
            too_large(format!("grain {} {what}", grain.number()), help).for_grains(grain.id())
        });
        ranks.agree_on_least(refusal.map_or(Ok(()), Err), Error::last_grain)?;
        for (inserter, stock) in scene.inserters().iter().zip(&self.stocks) {
            let radii = [stock.grading.smallest, stock.grading.largest];
            for (corner, radius) in stock.room.within(&cell).0.bounds().into_iter().zip(radii) {
                let grain = inserter.stock.grain(corner, radius);
                if let Some((what, help)) = self.remote(corner).or(self.misfit(scene, &grain)) {
                    let message = format!("a grain of the inserter {:?} {what}", inserter.name());
                    return Err(too_large(message, help));
                }
            }
        }
        Ok(())
    }

    fn check_equipment(&self, scene: &Scene) -> Result<()> {
        for wall in scene.walls() {
            if let Some((_, mass)) = wall.motion.piston
                && !is_within(mass / self.units.mass, MASS_RANGE * MAX_GRAINS as f64)
            {
                let message = format!(
                    "the piston {:?} has a mass of {mass:?} kg, out of all proportion to the grains'",
                    wall.name()
                );
                return Err(too_large(message, "give the mass in kg"));
            }
        }
        let count = scene.materials().len();
        let surfaces = surfaces(scene, &self.units)?;
        if let Some(index) = surfaces.iter().position(|s| s.adhesion > MASS_RANGE) {
            let [a, b] = [index / count, index % count].map(|n| scene.materials()[n].name());
            let message = format!(
                "the adhesion_energy between {a:?} and {b:?} is out of all proportion to the grains' mass"
            );
            return Err(too_large(
                message,
                "give it in J/m²; dry powders have about 0.05",
            ));
        }
        Ok(())
    }
}

/// Of all spheres, clumps' members included. In a wide mix this is near the size of most, which
/// the arithmetic mean is not.
fn geometric_mean_radius(scene: &Scene, stocks: &[Resolved], all: Sums) -> f64 {
    // Ratios keep the result exact under a change of scale.
    let mean = all.radius / all.count;
    let given = scene.grains().iter().map(|&grain| (1.0, grain));
    let fed = (scene.inserters().iter().zip(stocks)).map(|(inserter, stock)| {
        let grain = inserter.stock.grain(DVec3::ZERO, stock.grading.mean_radius);
        (expected_count(inserter, stock), grain)
    });
    let add = |[mut logs, mut spheres]: [f64; 2], (count, grain): (f64, Grain)| {
        for (_, radius) in grain.members(scene.clumps()) {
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

/// This rank's grains, and each inserter's smallest and largest.
fn extreme_grains(scene: &Scene, stocks: &[Resolved]) -> impl Iterator<Item = Grain> + Clone {
    let fed = (scene.inserters().iter().zip(stocks)).flat_map(|(inserter, stock)| {
        [stock.grading.smallest, stock.grading.largest]
            .map(|radius| inserter.stock.grain(DVec3::ZERO, radius))
    });
    scene.grains().iter().copied().chain(fed)
}

fn has_heavy_on_light(scene: &Scene, stocks: &[Resolved]) -> bool {
    let free = extreme_grains(scene, stocks).filter(|grain| !grain.is_fixed());
    let masses = free.map(|grain| scene.mass(&grain));
    let pistons = scene
        .walls()
        .iter()
        .filter_map(|wall| Some(wall.motion.piston?.1))
        .chain(scene.assembly.masses.iter().map(|body| body.mass));
    let heaviest = masses.clone().chain(pistons).fold(0.0, f64::max);
    let lightest = masses.fold(f64::INFINITY, f64::min);
    scene.ranks().largest(heaviest) > HEAVY * scene.ranks().fold(lightest, f64::min)
}

/// Collective: see [`Bed::is_restless`].
fn is_restless(scene: &Scene, stocks: &[Resolved], units: &Units) -> Result<bool> {
    let (surfaces, count) = (surfaces(scene, units)?, scene.materials().len());
    // A program may load any body at any time.
    let is_pressed = (scene.walls().iter()).any(|wall| wall.motion.piston.is_some())
        || !scene.bodies().is_empty();
    let is_slippery =
        |grain: Grain| surfaces[grain.material().index() * (count + 1)].friction < SLIPPERY;
    let mut free = extreme_grains(scene, stocks).filter(|grain| !grain.is_fixed());
    let own = free.any(|grain| is_pressed || is_slippery(grain));
    Ok(scene.ranks().largest(own.into()) > 0.0)
}

pub(super) fn too_large(message: String, help: &str) -> Error {
    Error::new(ErrorKind::TooLarge, message, help)
}

pub(super) fn is_within(ratio: f64, range: f64) -> bool {
    (1.0 / range..=range).contains(&ratio)
}

/// About how many grains an inserter will bring of its own, and at least 1.
fn expected_count(inserter: &Inserter, stock: &Resolved) -> f64 {
    let timed = match (
        inserter.rate,
        inserter.window.from.unwrap_or(Moment::Time(0.0)),
        inserter.window.until,
    ) {
        (Some(rate), Moment::Time(from), Some(Moment::Time(until))) => {
            Some(stock.count(rate) * (until - from))
        }
        _ => None,
    };
    let known = inserter
        .total
        .map(|total| stock.count(total))
        .into_iter()
        .chain(timed)
        .reduce(f64::min);
    let endless = inserter.rate.map(|_| stock.capacity().max(ENDLESS_COUNT));
    known
        .or(endless)
        .unwrap_or(0.0)
        .max(1.0)
        .min(MAX_GRAINS as f64)
}

fn top_pace(scene: &Scene, stocks: &[Resolved], grains: [DVec3; 2]) -> Pace {
    let paces = extreme_grains(scene, stocks).map(|grain| {
        // A sphere's spin moves no surface into another.
        let swing = grain
            .clump_id()
            .map_or(0.0, |_| grain.reach(scene.clumps()));
        Pace {
            speed: grain.velocity().length() + swing * grain.angular_velocity().length(),
            step_rate: 0.0,
        }
    });
    let walls = scene
        .walls()
        .iter()
        .map(|wall| Plan::new(wall, grains).top_pace());
    let strain = scene
        .periodic()
        .map(|cell| strain_pace(cell.strain_rate, cell.size()));
    let own = (paces.chain(walls).chain(strain)).fold(Pace::default(), Pace::max);
    Pace {
        speed: scene.ranks().largest(own.speed),
        ..own
    }
}

/// In m/s². A piston or a loaded body presses a bed as gravity would, and a light one needs
/// short steps itself.
fn top_acceleration(scene: &Scene, grains_mass: f64) -> f64 {
    let pistons = scene.walls().iter().filter_map(|wall| wall.motion.piston);
    let bodies = scene.bodies().iter().zip(&scene.assembly.masses);
    pistons
        .chain(bodies.map(|(body, properties)| (body.force, properties.mass)))
        .map(|(force, mass)| force.length() / (mass + grains_mass).min(64.0 * mass))
        .fold(scene.gravity().length(), f64::max)
}

/// The longest step, in s.
fn checked_step(
    scene: &Scene,
    rest_step: f64,
    radius: f64,
    speed: f64,
    acceleration: f64,
) -> Result<f64> {
    if rest_step < 1e-100 {
        return Err(too_large(
            format!(
                "a speed, frequency or force is so large that steps would last {rest_step:.1e} s"
            ),
            "check the velocities, the motors and the walls' motions, and their units",
        ));
    }
    let step = scene.solver().time_step().unwrap_or(rest_step);
    let travel = step * (speed + acceleration * step) / radius;
    if travel > SIZE_RANGE || step < 1e-9 * rest_step {
        return Err(Error::input(
            format!(
                "time_step is {step:?} s, out of all proportion to the {rest_step:.1e} s \
                 that these grains call for"
            ),
            "give it in seconds, or leave the step to the solver",
        )
        .for_key("time_step"));
    }
    Ok(step)
}
