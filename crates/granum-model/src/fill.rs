//! Filling a region with grains before a run.

use glam::{BVec3, DVec3};
use granum_base::checks::require_positive;
use granum_base::{Cell, ClumpId, Error, ErrorKind, GrainId, MaterialId, Result, Units, random};
use granum_geometry::sphere_volume;

use crate::relaxation::Relaxation;
use crate::setup::{Obstacle, ObstacleOwner, first_cell, obstacles_at_start, require_shareable};
use crate::sizes::SizeTable;
use crate::vessel::Surrounded;
use crate::{
    Grain, GrainSpec, Packing, Region, ResolvedSpec, Scene, Sizes, most_grains, typical_radius,
};

/// Up to this many spheres, earlier ones in the region included, are placed one by one. Every rank
/// does all of that work.
const ONE_BY_ONE: usize = 50_000;
/// Of more spheres that did not fit, no more than this solid fraction is tried again.
const DENSEST: f64 = 0.62;
/// Each try is smaller than the last by this factor, raised to the number of the try.
const RETREAT: f64 = 0.94;

/// Grains for [`Scene::fill`] to place.
///
/// Each lies wholly inside the region, but for the axes on which that spans a periodic cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Fill {
    quantity: Quantity,
    spec: GrainSpec,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quantity {
    Count(usize),
    Mass(f64),
}

impl Fill {
    /// `count` grains at rest.
    pub fn count(count: usize, region: Region, sizes: Sizes, material: MaterialId) -> Self {
        Self {
            quantity: Quantity::Count(count),
            spec: GrainSpec::new(region, sizes, material),
        }
    }

    /// As many grains at rest as come nearest to `mass`, in kg.
    pub fn mass(mass: f64, region: Region, sizes: Sizes, material: MaterialId) -> Self {
        Self {
            quantity: Quantity::Mass(mass),
            spec: GrainSpec::new(region, sizes, material),
        }
    }

    /// Chooses another arrangement. The default is 1.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.spec.seed = seed;
        self
    }

    /// Places clumps of this shape in place of spheres, each turned at random. The sizes are
    /// those of the spheres of equal volume.
    #[must_use]
    pub fn with_clump(mut self, clump: ClumpId) -> Self {
        self.spec.clump = Some(clump);
        self
    }

    /// Sets every grain's velocity in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.spec.velocity = velocity.into();
        self
    }

    /// Sets every grain's spin in rad/s.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.spec.angular_velocity = angular_velocity.into();
        self
    }

    /// Keeps every grain from turning.
    #[must_use]
    pub fn with_locked_rotation(mut self, locked: bool) -> Self {
        self.spec.locked_rotation = locked;
        self
    }

    /// Holds every grain in place: see [`Grain::with_fixed`].
    #[must_use]
    pub fn with_fixed(mut self, fixed: bool) -> Self {
        self.spec.fixed = fixed;
        self
    }

    fn grain(&self, sizes: &SizeTable, number: u64, center: DVec3) -> Grain {
        let seed = self.spec.seed;
        (self.spec.grain(center, sizes.radius(seed, number)))
            .turned_at_random(random::bits(seed, number))
    }

    /// The mass in kg of each grain that the fill could come to, in order.
    fn masses(&self, spec: &ResolvedSpec) -> impl Iterator<Item = f64> {
        (0..).map(|number| spec.density * sphere_volume(spec.sizes.radius(self.spec.seed, number)))
    }

    /// How many grains are asked for; or, if that is more than can fit, some such number.
    fn wanted(&self, spec: &ResolvedSpec, scene: &Scene) -> Result<usize> {
        let most = most_grains(scene.clumps());
        let ids_left = most.saturating_sub(scene.grain_count());
        let estimate = match self.quantity {
            Quantity::Count(count) => count as f64,
            Quantity::Mass(mass) => {
                require_positive("mass", mass, "give it in kg")?;
                mass / (spec.density * spec.sizes.mean_volume)
            }
        };
        let overfull = overfull(spec);
        let count = match self.quantity {
            _ if estimate > ids_left as f64 => usize::MAX,
            Quantity::Count(count) => count.min(overfull),
            Quantity::Mass(mut left) => {
                let masses = self.masses(spec).take(overfull.min(ids_left + 1));
                masses
                    .take_while(|&mass| {
                        left -= mass;
                        left >= -mass / 2.0
                    })
                    .count()
            }
        };
        if count <= ids_left {
            return Ok(count);
        }
        let (key, asked) = self.asked();
        let message = format!("{key} is {asked}, but this scene holds {most} grains at most");
        Err(Error::new(ErrorKind::TooLarge, message, "use fewer grains").for_key(key))
    }

    /// The scene key of the quantity, and its value.
    fn asked(&self) -> (&'static str, String) {
        match self.quantity {
            Quantity::Count(count) => ("count", count.to_string()),
            Quantity::Mass(mass) => ("mass", format!("{mass:?} kg")),
        }
    }

    fn shortfall(&self, site: &Site<'_>, (placed, is_exact): (usize, bool)) -> Error {
        let ((key, asked), spec) = (self.asked(), &site.spec);
        let fitting = match self.quantity {
            Quantity::Count(_) => placed.to_string(),
            Quantity::Mass(_) => self
                .masses(spec)
                .take(placed)
                .fold(0.0, |a, b| a + b)
                .to_string(),
        };
        let help = match (site.body_in_the_way(), placed) {
            (Some(body), _) => format!(
                "move the region out of the solid body {body:?}; if that is a vessel, make it a \
                 mesh and give it a mass"
            ),
            (_, 0) => "move the region clear of solid walls and earlier grains".to_owned(),
            _ => format!("enlarge the region, use smaller grains, or lower {key} to {fitting}"),
        };
        let about = if is_exact || placed == 0 {
            ""
        } else {
            "about "
        };
        Error::input(
            format!("{key} is {asked}, but only {about}{placed} grains fit"),
            help,
        )
        .for_key(key)
    }
}

/// A count beyond which no fill is tried: more grains than have the region's volume.
fn overfull(spec: &ResolvedSpec) -> usize {
    (spec.capacity() as usize).saturating_add(1024)
}

impl Scene {
    /// Adds grains at random places where they overlap no grain or body added so far, nor any wall
    /// added so far that exists at time 0.
    ///
    /// The same scene and fill give the same grains. Solid fractions up to about 0.5 are reached,
    /// and less with clumps.
    /// If not all fit, the error says how many do, and the scene is unchanged. A region that reaches
    /// through the wall of the vessel that it fills is refused.
    pub fn fill(&mut self, fill: &Fill) -> Result<Vec<GrainId>> {
        require_shareable(self)?;
        let cell = first_cell(self, &Units::SI);
        self.grain_index.update(&self.grains, &self.clumps, &cell);
        let site = Site::new(self, fill, cell)?;
        site.require_one_side()?;
        let (spec, count) = (&site.spec, fill.wanted(&site.spec, self)?);
        let places = match site.place(count) {
            Ok(places) if count < overfull(spec) => places,
            Ok(_) => return Err(fill.shortfall(&site, (count, true))),
            Err(Some(placed)) => return Err(fill.shortfall(&site, (placed, true))),
            Err(None) => return Err(fill.shortfall(&site, (site.fewer_than(count), false))),
        };
        let sizes = site.spec.sizes;
        let first = self.reserve_grains(count)?;
        let hold = |(number, center): (u32, DVec3)| {
            let grain = fill.grain(&sizes, number.into(), center);
            self.hold_grain(first + number as usize, grain)
        };
        let ids = places.into_iter().map(hold).collect();
        self.ranks().agree(ids)
    }
}

/// A fill, and what a scene has where it goes.
struct Site<'a> {
    scene: &'a Scene,
    fill: &'a Fill,
    spec: ResolvedSpec,
    cell: Cell,
    obstacles: Vec<Obstacle>,
    /// The axes on which the room spans the periodic cell.
    endless: BVec3,
    /// This rank's share of the spheres near the room, each with its grain's id.
    earlier: Vec<(u32, (DVec3, f64))>,
    /// The radius of the mean volume.
    typical: f64,
}

/// The number and the centre of each grain of this rank's share, by number.
type Places = Vec<(u32, DVec3)>;

impl<'a> Site<'a> {
    fn new(scene: &'a Scene, fill: &'a Fill, cell: Cell) -> Result<Self> {
        let mut spec = fill.spec.resolve(scene)?;
        let endless;
        (spec.region, endless) = spec.region.within(&cell);
        let (largest, [low, high]) = (spec.sizes.largest, spec.region.bounds());
        let reach = (high - low) / 2.0 + largest;
        let near = scene.grain_index.near(spec.region.center(), reach, &cell);
        let spheres = near.map(|index| &scene.grains()[index]).flat_map(|grain| {
            scene
                .spheres_of(grain)
                .map(|sphere| (grain.number(), sphere))
        });
        let earlier = spheres.filter(|&(_, (center, radius))| {
            let offset = cell.shortest(center - spec.region.center());
            offset.abs().cmple(reach + radius).all()
        });
        let mut obstacles = obstacles_at_start(scene);
        Obstacle::open_around(&mut obstacles, &spec.region);
        Ok(Self {
            obstacles,
            scene,
            fill,
            cell,
            endless,
            earlier: earlier.collect(),
            typical: largest * (spec.sizes.mean_volume / sphere_volume(largest)).cbrt(),
            spec,
        })
    }

    /// Fixed grains cannot be lost.
    fn require_one_side(&self) -> Result<()> {
        let largest = (self.fill.spec).grain(DVec3::ZERO, self.spec.sizes.largest);
        let surrounded = Surrounded {
            scene: self.scene,
            obstacles: &self.obstacles,
            region: self.spec.region,
            endless: self.endless,
            reach: largest.reach(self.scene.clumps()),
        };
        surrounded.require_one_side("the region", |_| !self.fill.spec.fixed)
    }

    /// The name of a body that takes up most of the room.
    fn body_in_the_way(&self) -> Option<&str> {
        self.obstacles
            .iter()
            .find_map(|obstacle| match obstacle.owner {
                ObstacleOwner::Body(body) if obstacle.holds_most_of(&self.spec.region) => {
                    Some(self.scene.bodies()[body].name())
                }
                _ => None,
            })
    }

    /// Collective. If they do not fit, the error is how many do, where that is known.
    fn place(&self, count: usize) -> Result<Places, Option<usize>> {
        let ranks = self.scene.ranks();
        if self.fill.spec.clump.is_some() || count + ranks.total(self.earlier.len()) <= ONE_BY_ONE {
            return self.one_by_one(count).map_err(Some);
        }
        let relaxation = Relaxation {
            ranks,
            region: self.spec.region,
            endless: self.endless,
            cell: self.cell,
            obstacles: self.obstacles.clone(),
            earlier: &self.earlier,
            sizes: &self.spec.sizes,
            seed: self.fill.spec.seed,
            typical: self.typical,
        };
        // No count above the room's capacity can fit.
        let places = (count as f64 <= self.spec.capacity()).then(|| relaxation.place(count));
        places.flatten().ok_or(None)
    }

    fn one_by_one(&self, count: usize) -> Result<Places, usize> {
        let (fill, ranks, clumps) = (self.fill, self.scene.ranks(), self.scene.clumps());
        let sizes = &self.spec.sizes;
        let mut earlier = ranks.gather(self.earlier.clone());
        // Their order sets the rounding, so it must not follow from the ranks that held them.
        earlier.sort_by_key(|&(id, _)| id);
        let earlier: Vec<_> = earlier.into_iter().map(|(_, sphere)| sphere).collect();
        let unit = fill.spec.grain(DVec3::ZERO, 1.0).members(clumps);
        let (spheres, ratios) = (count * unit.len(), unit.map(|(_, radius)| radius));
        let radii = [
            self.typical * typical_radius(ratios.clone()),
            sizes.largest * ratios.fold(0.0, f64::max),
        ];
        let (region, obstacles) = (self.spec.region, self.obstacles.clone());
        let mut packing = Packing::new(region, self.cell, obstacles, &earlier, spheres, radii);

        // Nothing depends on the count, so one that fitted on the way to a shortfall fits again.
        let mut members = Vec::new();
        let fits = |&number: &u64| {
            members.clear();
            members.extend(fill.grain(sizes, number, DVec3::ZERO).members(clumps));
            packing.squeeze(&members, random::bits(fill.spec.seed, number))
        };
        let placed = (0..count as u64).take_while(fits).count();
        if placed < count {
            return Err(placed);
        }
        let places = (0..).zip(packing.centers()).skip(ranks.rank());
        Ok(places.step_by(ranks.count()).collect())
    }

    /// Collective: a count that has been seen to fit, a little below one that did not.
    fn fewer_than(&self, count: usize) -> usize {
        let mut trial = (count as f64).min(DENSEST * self.spec.capacity());
        let mut retreat = 1.0;
        loop {
            retreat *= RETREAT;
            trial *= retreat;
            match self.place(trial as usize) {
                Ok(_) => return trial as usize,
                Err(Some(placed)) => return placed,
                Err(None) => {}
            }
        }
    }
}
