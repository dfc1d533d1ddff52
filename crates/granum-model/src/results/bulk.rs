//! The state of the grains in a region, as a continuum.

use std::collections::BTreeMap;

use glam::{DMat3, DVec3};
use granum_base::{Cell, Error, MaterialId, Ranks, Result, random, stored};
use granum_geometry::{BoundedRegion, outer};

use crate::{Clump, Grain, Region};

/// A sample of the mixing index is a cube this many radii wide: about 30 grains of a bed.
const SAMPLE_WIDTH: f64 = 6.0;

/// The grains in a region, from `World::measure`.
///
/// A grain counts by the share of its volume that lies inside, periodic images included.
/// Fixed grains count for the solid fraction and the stress only.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bulk {
    /// The grains' volume over the region's.
    pub solid_fraction: f64,
    /// The mean number of loaded contacts of a grain, those with walls included. A clump has one
    /// for each pair of spheres that touch.
    pub coordination_number: f64,
    /// The mean velocity by mass, in m/s.
    pub velocity: DVec3,
    /// From the last step's contacts and the fluctuation of velocities, in Pa; compression is
    /// positive. Column `j` is the force that passes through a unit of area across axis `j`.
    pub stress: DMat3,
    /// Lacey's index between the materials, by volume, in samples three diameters wide: 0 if they
    /// are apart and 1 if mixed at random. None without two materials, or with too few grains.
    pub mixing_index: Option<f64>,
}

/// A grain near a region, in SI.
#[doc(hidden)]
pub struct BulkGrain {
    pub grain: Grain,
    pub mass: f64,
    contacts: u32,
    /// The sum over its contacts of the force times the lever from there to its centre.
    pub moment: DMat3,
}

impl BulkGrain {
    pub fn new(grain: Grain, mass: f64) -> Self {
        Self {
            grain,
            mass,
            contacts: 0,
            moment: DMat3::ZERO,
        }
    }

    /// Adds a `force` on the grain. `lever` leads from where it acts to the grain's centre.
    pub fn touch(&mut self, lever: DVec3, force: DVec3) {
        self.contacts += 1;
        self.moment += outer(force, lever);
    }
}

/// Checks a region for measuring, and cuts it to the cell.
pub fn measured_region(region: &Region, cell: &Cell) -> Result<BoundedRegion> {
    let (region, _) = region.bounded()?.within(cell);
    let [low, high] = region.bounds();
    let width = high - low;
    if (cell.periodic & width.cmpgt(2.0 * cell.size)).any() {
        let message = format!("the region is {width} m wide, more than twice the periodic cell");
        let help = "shrink it, or use a box, which is cut to the cell";
        return Err(Error::input(message, help).for_key("region"));
    }
    Ok(region)
}

/// The share of a grain and its images that lies in `region`. Of a clump it is the mean by volume
/// of its members' shares.
fn share(grain: &Grain, clumps: &[Clump], region: &BoundedRegion, cell: &Cell) -> f64 {
    let [low, high] = region.bounds();
    let (mut inside, mut whole) = (0.0, 0.0);
    for (arm, radius) in grain.members(clumps) {
        let nearest = region.center() + cell.shortest(grain.position() + arm - region.center());
        let images = cell.images(nearest, low - radius, high + radius);
        let weight = (radius / grain.radius()).powi(3);
        inside += weight * images.map(|image| region.share(image, radius)).sum::<f64>();
        whole += weight;
    }
    inside / whole
}

impl Bulk {
    /// Collective: measures the grains in `region`. All values are in SI.
    #[doc(hidden)]
    pub fn of(
        members: &[BulkGrain],
        clumps: &[Clump],
        region: &BoundedRegion,
        cell: &Cell,
        ranks: &Ranks,
    ) -> Self {
        let weigh = |member: &BulkGrain| share(&member.grain, clumps, region, cell);
        let weighted = members.iter().map(|member| (weigh(member), member));
        let inside: Vec<(f64, &BulkGrain)> = weighted.filter(|&(share, _)| share > 0.0).collect();
        let mut free = inside.clone();
        free.retain(|(_, member)| !member.grain.is_fixed());
        let total = |of: fn(&BulkGrain) -> f64| {
            let sum: f64 = free.iter().map(|(share, member)| share * of(member)).sum();
            ranks.sum(sum).max(0.0)
        };
        let (count, mass) = (total(|_| 1.0), total(|m| m.mass));
        let mean = |of: &dyn Fn(&Grain) -> DVec3| {
            let parts = (free.iter()).map(|(share, m)| share * m.mass / mass * of(&m.grain));
            ranks.fold(parts.sum::<DVec3>(), |a, b| a + b)
        };
        // The even flow of a straining cell is no fluctuation.
        let peculiar = |g: &Grain| g.velocity() - cell.strain_rate() * (g.position() - cell.center);
        let drift = mean(&peculiar);
        let kinetic = free.iter().map(|(share, member)| {
            let fluctuation = peculiar(&member.grain) - drift;
            outer(share * member.mass * fluctuation, fluctuation)
        });
        let contact = inside.iter().map(|(share, member)| *share * member.moment);
        let solid = inside
            .iter()
            .fold(0.0, |sum, (share, m)| sum + share * m.grain.volume());
        let mut stress = contact.chain(kinetic).sum::<DMat3>().to_cols_array();
        ranks.sum_each(&mut stress);
        let volume = region.volume().max(f64::MIN_POSITIVE);
        Self {
            solid_fraction: ranks.sum(solid) / volume,
            coordination_number: total(|m| m.contacts.into()) / count.max(f64::MIN_POSITIVE),
            velocity: mean(&Grain::velocity),
            stress: DMat3::from_cols_array(&stress) / volume,
            mixing_index: mixing_index(&free, ranks),
        }
    }
}

/// Volumes of grains, by material.
#[derive(Clone, Default)]
struct Mixture {
    parts: BTreeMap<MaterialId, f64>,
    volume: f64,
    /// The sum of the squares of the grains' volumes.
    squares: f64,
}

impl Mixture {
    fn add(&mut self, material: MaterialId, volume: f64) {
        *self.parts.entry(material).or_default() += volume;
        self.volume += volume;
        self.squares += volume * volume;
    }

    fn merge(&mut self, other: &Self) {
        for (&material, part) in &other.parts {
            *self.parts.entry(material).or_default() += part;
        }
        self.volume += other.volume;
        self.squares += other.squares;
    }

    /// The chance that two points in its grains are of the same material.
    fn purity(&self) -> f64 {
        let shares = self.parts.values().map(|part| part / self.volume);
        shares.map(|share| share.powi(2)).sum()
    }
}

stored! { Mixture { parts, volume, squares } }

/// (S₀² − S²) / (S₀² − Sᵣ²), with variances summed over the materials and weighted by volume.
/// Sᵣ² is what the same samples would have if each grain's material were drawn at random.
fn mixing_index(grains: &[(f64, &BulkGrain)], ranks: &Ranks) -> Option<f64> {
    let volume = ranks.sum(grains.iter().map(|(_, m)| m.grain.radius().powi(3)).sum());
    let radius = (volume / ranks.total(grains.len()) as f64).cbrt();
    let (mut own, mut parts) = (Mixture::default(), BTreeMap::<_, Mixture>::new());
    for (share, BulkGrain { grain, .. }) in grains {
        let cube = (grain.position() / (SAMPLE_WIDTH * radius)).floor();
        let cube = cube.as_i64vec3().to_array().map(i64::cast_unsigned);
        let volume = share * (grain.radius() / radius).powi(3);
        parts.entry(cube).or_default().add(grain.material(), volume);
        own.add(grain.material(), volume);
    }
    // The parts of a sample that several ranks hold are sent to one rank, chosen by a hash.
    let rank_of = |cube: &[u64; 3]| cube.iter().fold(0, |sum, &n| random::bits(sum, n));
    let rank_of = |(cube, _): &(_, _)| (rank_of(cube) % ranks.count() as u64) as usize;
    let (mut whole, mut samples) = (Mixture::default(), BTreeMap::<_, Mixture>::new());
    for (cube, part) in ranks.route(parts.into_iter().collect(), rank_of) {
        samples.entry(cube).or_default().merge(&part);
    }
    (ranks.gather(vec![own]).iter()).for_each(|part| whole.merge(part));
    let mean = |of: fn(&Mixture) -> f64| {
        let terms = samples.values().map(|s| s.volume / whole.volume * of(s));
        ranks.sum(terms.sum())
    };
    let apart = 1.0 - whole.purity();
    let span = apart * (1.0 - mean(|sample| sample.squares / sample.volume.powi(2)));
    let is_defined = whole.parts.len() > 1 && span > 1e-9;
    is_defined.then(|| ((1.0 - mean(Mixture::purity)) / span).clamp(0.0, 1.0))
}
