//! Filling a region with grains before a run.

use glam::{BVec3, DVec3};
use granum_base::{Cell, Result, random};
use granum_geometry::sphere_volume;

use super::packing::{Packing, typical_radius};
use super::relaxation::Relaxation;
use super::vessel::VesselCheck;
use crate::grains::fill::overfull;
use crate::setup::{Obstacle, obstacles_at_start};
use crate::{Fill, Grain, ResolvedSpec, Scene, most_grains};

/// Up to this many spheres, earlier ones in the region included, are placed one by one. Every rank
/// does all of that work.
const ONE_BY_ONE: usize = 50_000;
/// After a larger fill has failed, the search for a count that fits starts from at most this solid
/// fraction.
const DENSEST: f64 = 0.62;
/// Each try is smaller than the last by this factor, raised to the number of the try.
const SHRINK: f64 = 0.94;

/// Collective: the number of grains of `fill`, and this rank's share of them with their numbers.
/// The scene's index of grains must be up to date.
pub(crate) fn place_fill<'a>(
    scene: &Scene,
    fill: &'a Fill,
    cell: Cell,
) -> Result<(usize, impl Iterator<Item = (usize, Grain)> + use<'a>)> {
    let site = FillSite::new(scene, fill, cell)?;
    site.require_one_side()?;
    let count = fill.wanted(
        &site.spec,
        scene.grain_count(),
        most_grains(scene.clumps(), scene.ranks()),
    )?;
    let refuse = |placed, is_exact| {
        Err(fill.shortfall(&site.spec, site.body_in_the_way(), placed, is_exact))
    };
    let places = match site.place(count) {
        Ok(places) if count < overfull(&site.spec) => places,
        Ok(_) => return refuse(count, true),
        Err(Some(placed)) => return refuse(placed, true),
        Err(None) => return refuse(site.fewer_than(count), false),
    };
    let sizes = site.spec.sizes;
    let grain = move |(number, center): (u32, DVec3)| {
        (number as usize, fill.grain(&sizes, number.into(), center))
    };
    Ok((count, places.into_iter().map(grain)))
}

/// A fill, with the walls, bodies and earlier grains around its region.
struct FillSite<'a> {
    scene: &'a Scene,
    fill: &'a Fill,
    spec: ResolvedSpec,
    cell: Cell,
    obstacles: Vec<Obstacle>,
    /// The axes on which the region spans the periodic cell.
    endless: BVec3,
    /// This rank's share of the spheres near the region, each with its grain's id.
    earlier: Vec<(u32, (DVec3, f64))>,
    /// The radius of the mean volume.
    typical: f64,
}

/// The number and the centre of each grain of this rank's share, by number.
type Places = Vec<(u32, DVec3)>;

impl<'a> FillSite<'a> {
    fn new(scene: &'a Scene, fill: &'a Fill, cell: Cell) -> Result<Self> {
        let mut spec = fill.spec.resolve(scene.materials(), scene.clumps())?;
        let endless;
        (spec.region, endless) = spec.region.within(&cell);
        let (largest, [low, high]) = (spec.sizes.largest, spec.region.bounds());
        let reach = (high - low) / 2.0 + largest;
        let near = scene.grain_index.near(spec.region.center(), reach, &cell);
        let spheres = near
            .map(|index| &scene.grains()[index])
            .flat_map(|grain| std::iter::repeat(grain.number()).zip(scene.spheres_of(grain)));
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

    /// Refuses a region that reaches outside its vessel. Fixed grains are exempt, since they cannot
    /// fall out.
    fn require_one_side(&self) -> Result<()> {
        let largest = (self.fill.spec).grain(DVec3::ZERO, self.spec.sizes.largest);
        let check = VesselCheck {
            scene: self.scene,
            obstacles: &self.obstacles,
            region: self.spec.region,
            endless: self.endless,
            reach: largest.reach(self.scene.clumps()),
        };
        check.require_one_side("the region", |_| !self.fill.spec.fixed)
    }

    /// The name of a body that takes up most of the region.
    fn body_in_the_way(&self) -> Option<&str> {
        let mut obstacles = self.obstacles.iter();
        let is_in_the_way = |obstacle: &&Obstacle| {
            obstacle.owner.is_body() && obstacle.holds_most_of(&self.spec.region)
        };
        Some(obstacles.find(is_in_the_way)?.owner.name(self.scene))
    }

    /// Collective: places `count` grains. If they do not fit, the error is how many do, where that
    /// is known.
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
        // No count above the region's capacity can fit.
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

        // No draw depends on the count, so the count that a shortfall reports is sure to fit.
        let mut members = Vec::new();
        let fits = |&number: &u64| {
            members.clear();
            members.extend(fill.grain(sizes, number, DVec3::ZERO).members(clumps));
            packing.insert_and_relax(&members, random::bits(fill.spec.seed, number))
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
        let mut shrink = 1.0;
        loop {
            shrink *= SHRINK;
            trial *= shrink;
            match self.place(trial as usize) {
                Ok(_) => return trial as usize,
                Err(Some(placed)) => return placed,
                Err(None) => {}
            }
        }
    }
}
