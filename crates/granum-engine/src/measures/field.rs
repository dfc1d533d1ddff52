//! Solid fraction, velocity and stress in the cells of a field or the bins of a profile, in SI.
//!
//! As in a region probe, a grain counts in each cell by the share of its volume that lies there.

use glam::{DMat3, DQuat, DVec3, UVec3};
use granum_base::Cell;
use granum_geometry::{BoundedRegion, Cylinder, Pose, outer, turn_z_to};
use granum_model::{BulkGrain, Clump, FieldCell, Probe, ProbeKind};

/// A cell's sums: the volume of grains, then of the free ones the mass and momentum, then the moment
/// of the contacts plus the flux of momentum, in the order of [`COMPONENTS`].
const SUMS: usize = 11;
const COMPONENTS: [(usize, usize); 6] = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

/// Boxes side by side, or slices of a cylinder along its own z.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    /// At the lowest corner of the boxes, or the start of the cylinder's axis.
    frame: Pose,
    /// The size of a cell.
    size: DVec3,
    counts: UVec3,
    radius: Option<f64>,
    /// The lowest and highest corner around all cells.
    pub bounds: [DVec3; 2],
}

impl Grid {
    pub fn of(probe: &Probe) -> Option<Self> {
        let bounds = probe.sampled_region()?.bounds();
        match probe.target {
            ProbeKind::Profile(line, radius) => Some(Self {
                frame: Pose::new(line.start, turn_z_to(line.direction())),
                size: DVec3::splat(line.length() / f64::from(line.bins)),
                counts: UVec3::new(1, 1, line.bins),
                radius: Some(radius),
                bounds,
            }),
            ProbeKind::Field {
                corners: [min, max],
                cells,
            } => Some(Self {
                frame: Pose::new(min, DQuat::IDENTITY),
                size: (max - min) / UVec3::from(cells).as_dvec3(),
                counts: cells.into(),
                radius: None,
                bounds,
            }),
            _ => None,
        }
    }

    pub fn sums(&self) -> usize {
        SUMS * self.counts.element_product() as usize
    }

    fn region(&self, cell: UVec3) -> BoundedRegion {
        let low = cell.as_dvec3() * self.size;
        match self.radius {
            Some(radius) => BoundedRegion::Cylinder(Cylinder {
                center: (self.frame).transform_point(low + DVec3::Z * self.size / 2.0),
                axis: self.frame.rotation * DVec3::Z,
                radius,
                length: self.size.z,
            }),
            None => BoundedRegion::Cuboid {
                min: self.frame.position + low,
                max: self.frame.position + low + self.size,
            },
        }
    }

    /// The cells from one to another, x fastest.
    fn cells(first: UVec3, last: UVec3) -> impl Iterator<Item = UVec3> {
        let line = move |y, z| (first.x..=last.x).map(move |x| UVec3::new(x, y, z));
        (first.z..=last.z).flat_map(move |z| (first.y..=last.y).flat_map(move |y| line(y, z)))
    }

    /// The number of each cell that a sphere may reach, and its share there.
    fn shares(&self, center: DVec3, radius: f64) -> impl Iterator<Item = (usize, f64)> {
        let (local, counts) = (self.frame.local(center), self.counts);
        let [first, last] =
            [-radius, radius].map(|side| ((local + side) / self.size).as_uvec3().min(counts - 1));
        Self::cells(first, last).map(move |cell| {
            let number = cell.x + counts.x * (cell.y + counts.y * cell.z);
            (number as usize, self.region(cell).share(center, radius))
        })
    }

    /// Adds a sample of this `weight` to `sums`.
    pub fn add(
        &self,
        grains: &[BulkGrain],
        clumps: &[Clump],
        cell: &Cell,
        weight: f64,
        sums: &mut [f64],
    ) {
        let ([low, high], sums) = (self.bounds, sums.as_chunks_mut::<SUMS>().0);
        for member @ BulkGrain { grain, .. } in grains {
            let whole: f64 = grain
                .members(clumps)
                .map(|(_, radius)| radius.powi(3))
                .sum();
            for (arm, radius) in grain.members(clumps) {
                let (center, middle) = (grain.position() + arm, low.midpoint(high));
                let nearest = middle + cell.shortest(center - middle);
                for image in cell.images(nearest, low - radius, high + radius) {
                    let terms = terms_of(
                        member,
                        grain.velocity() + cell.strain_rate() * (image - center),
                    );
                    for (number, share) in self.shares(image, radius) {
                        let part = weight * share * radius.powi(3) / whole;
                        (sums[number].iter_mut().zip(terms))
                            .for_each(|(sum, term)| *sum += part * term);
                    }
                }
            }
        }
    }

    /// The means from the `sums` of samples that have this `weight` together.
    pub fn means(&self, sums: &[f64], weight: f64) -> Vec<FieldCell> {
        let mean = |(cell, sums): (UVec3, &[f64; SUMS])| {
            let (region, mass) = (self.region(cell), sums[1]);
            let (momentum, dose) = (DVec3::from_slice(&sums[2..]), weight * region.volume());
            let mut flux = DMat3::ZERO;
            for (&(i, j), &sum) in COMPONENTS.iter().zip(&sums[5..]) {
                (flux.col_mut(i)[j], flux.col_mut(j)[i]) = (sum, sum);
            }
            let of_mean_flow = outer(momentum, momentum / mass.max(f64::MIN_POSITIVE));
            FieldCell::new(
                region.center(),
                sums[0] / dose,
                momentum / mass,
                (flux - of_mean_flow) / dose,
            )
        };
        let cells = Self::cells(UVec3::ZERO, self.counts - 1);
        cells.zip(sums.as_chunks().0).map(mean).collect()
    }
}

/// What a whole grain of this `velocity` adds to the [`SUMS`].
fn terms_of(member: &BulkGrain, velocity: DVec3) -> [f64; SUMS] {
    let mass = f64::from(!member.grain.is_fixed()) * member.mass;
    let flux = (member.moment + member.moment.transpose()) / 2.0 + outer(mass * velocity, velocity);
    let DVec3 { x, y, z } = mass * velocity;
    let [xx, yy, zz, xy, xz, yz] = COMPONENTS.map(|(i, j)| flux.col(i)[j]);
    [member.grain.volume(), mass, x, y, z, xx, yy, zz, xy, xz, yz]
}
