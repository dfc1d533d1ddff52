//! A screen's partition curve: the share of each size that reports to the oversize.

use super::distribution::Distribution;
use super::plot::{Axis, Curve, Plot};
use crate::scale::{length, length_unit, short};

/// The fewest and most classes into which a continuous range of sizes is cut.
const CLASSES: (usize, usize) = (4, 20);

pub(super) struct Partition {
    /// Of each class: the mean diameter in m, and the share of its mass that went to the oversize.
    points: Vec<[f64; 2]>,
    /// The shares of the mass above and below the cut size that reached their own product.
    recoveries: Option<[f64; 2]>,
    grains: u64,
}

impl Partition {
    /// From the diameters in the two products, which together had this many grains.
    pub fn new(oversize: &[&Distribution], undersize: &[&Distribution], grains: u64) -> Self {
        // A diameter, with its mass in the oversize and in both products.
        let mut sizes = Vec::new();
        for (products, share) in [(oversize, 1.0), (undersize, 0.0)] {
            let masses = products.iter().flat_map(|product| product.masses());
            sizes.extend(masses.map(|[size, mass]| [size, share * mass, mass]));
        }
        sizes.retain(|&[size, _, mass]| size > 0.0 && mass > 0.0);
        sizes.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let mut partition = Self {
            points: classes(&sizes, grains),
            recoveries: None,
            grains,
        };
        partition.recoveries = partition.size_at(0.5).map(|cut| {
            let (fine, coarse) = sizes.split_at(sizes.partition_point(|size| size[0] < cut));
            [point(coarse)[1], 1.0 - point(fine)[1]]
        });
        partition
    }

    /// The diameter at which the curve last rises through `share`, in m. The last, since fines that
    /// cling to the oversize lift the curve's other end.
    fn size_at(&self, share: f64) -> Option<f64> {
        let mut spans = self.points.array_windows().rev();
        let &[[fine, low], [coarse, high]] = spans.find(|[a, b]| a[1] < share && share <= b[1])?;
        Some(fine + (coarse - fine) * (share - low) / (high - low))
    }

    /// Each with its label, its value and a remark.
    pub fn figures(&self) -> Vec<(&'static str, String, String)> {
        let Some((cut, [coarse, fine])) = self.size_at(0.5).zip(self.recoveries) else {
            let why = "the partition curve does not rise through 50%";
            return vec![("Cut size d50", "none".into(), why.into())];
        };
        let grains = format!("from {} grains", self.grains);
        let spread = match self.size_at(0.75).zip(self.size_at(0.25)) {
            Some((high, low)) => (length((high - low) / 2.0), "half of d75 − d25"),
            None => ("none".into(), "the curve does not span 25% to 75%"),
        };
        let percent = |share: f64| short(100.0 * share, 3) + "%";
        let recovered = format!(
            "{} of the coarse and {} of the fines, split at d50, reach their own product",
            percent(coarse),
            percent(fine)
        );
        vec![
            ("Cut size d50", length(cut), grains),
            ("Probable error Ep", spread.0, spread.1.into()),
            ("Efficiency", percent(coarse * fine), recovered),
        ]
    }

    pub fn plot(&self) -> String {
        let (unit, factor) = length_unit(self.points.last().map_or(1.0, |point| point[0]));
        let placed = |[size, share]: [f64; 2]| [size * factor, 100.0 * share];
        let points = self.points.iter().copied().map(placed).collect();
        let axes = [
            Axis::fitted(format!("diameter ({unit})")),
            Axis::spanning("to the oversize (% of the mass)", [0.0, 100.0]),
        ];
        let mut plot = Plot::new("Partition curve", axes, [Curve::dotted("", points)]);
        plot.guide = self.size_at(0.5).map(|cut| {
            let label = format!("d50 = {}", length(cut));
            (0, cut * factor, label)
        });
        plot.figure()
    }
}

/// A few distinct sizes are each a class. More are cut into classes of equal ratio, with enough
/// grains in each that their shares are not mere noise.
fn classes(sizes: &[[f64; 3]], grains: u64) -> Vec<[f64; 2]> {
    let distinct = Vec::from_iter(sizes.chunk_by(|a, b| b[0] < 1.001 * a[0]));
    let (Some(first), Some(last)) = (sizes.first(), sizes.last()) else {
        return Vec::new();
    };
    let span = last[0] / first[0];
    if distinct.len() <= CLASSES.1 && distinct.iter().all(|class| class.len() <= 4) {
        return distinct.into_iter().map(point).collect();
    }
    let count = (grains.isqrt() as usize / 2).clamp(CLASSES.0, CLASSES.1);
    let class = |size: f64| (((size / first[0]).log(span) * count as f64) as usize).min(count - 1);
    let classes = sizes.chunk_by(|a, b| class(a[0]) == class(b[0]));
    classes.map(point).collect()
}

/// The mean diameter of these sizes, and the share of their mass in the oversize.
fn point(sizes: &[[f64; 3]]) -> [f64; 2] {
    let mass: f64 = sizes.iter().map(|size| size[2]).sum();
    let moment: f64 = sizes.iter().map(|size| size[0] * size[2]).sum();
    let oversize: f64 = sizes.iter().map(|size| size[1]).sum();
    [moment / mass, oversize / mass]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_logistic_screen_gives_its_cut_size_and_probable_error() {
        let (cut, ep) = (0.01, 0.001);
        let [mut oversize, mut undersize] = [(); 2].map(|()| Distribution::default());
        for n in 0..10_000 {
            let size = 0.005 + 1e-6 * f64::from(n);
            let share = 1.0 / (1.0 + (3_f64.ln() * (cut - size) / ep).exp());
            oversize.add(size, share);
            undersize.add(size, 1.0 - share);
        }
        let partition = Partition::new(&[&oversize], &[&undersize], 10_000);
        for (share, size) in [(0.25, cut - ep), (0.5, cut), (0.75, cut + ep)] {
            let found = partition.size_at(share).unwrap();
            assert!((found - size).abs() < 0.04 * ep, "{found} at {share}");
        }
        // The logistic's integral over the five Ep on either side of the cut.
        let misplaced = (2.0 / (1.0 + 3_f64.powi(-5))).ln() / (5.0 * 3_f64.ln());
        for recovery in partition.recoveries.unwrap() {
            assert!((recovery - (1.0 - misplaced)).abs() < 0.003, "{recovery}");
        }
        let reversed = Partition::new(&[&undersize], &[&oversize], 10_000);
        assert_eq!(reversed.figures()[0].1, "none");
    }
}
