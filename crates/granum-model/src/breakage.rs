//! How the grains of a material break.

use granum_base::Result;
use granum_base::checks::{require, require_not_negative, require_positive};

/// No fragment is smaller than this share of its parent's diameter, so a grain gives at most 64.
const FINEST: f64 = 0.25;
/// The diameter of half a grain, rounded down.
const HALF: f64 = 0.79;

/// Replaces a sphere or a convex grain by smaller ones of its shape when a contact reaches its material's
/// [crushing strength](crate::Material::with_crushing_strength), or by chance in a hard impact.
///
/// The fragments follow Gaudin and Schuhmann's distribution: the share of the mass below a diameter d
/// is (d / largest)ᵐ. What would be finer than a quarter of the parent, or than the smallest diameter,
/// gets about that size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Breakage {
    #[doc(hidden)]
    pub smallest_diameter: f64,
    largest_fragment: f64,
    exponent: f64,
    /// The selectivity and the threshold.
    #[doc(hidden)]
    pub impacts: Option<[f64; 2]>,
}

impl Breakage {
    /// No fragment is smaller than this diameter, in m.
    pub fn new(smallest_diameter: f64) -> Self {
        Self {
            smallest_diameter,
            largest_fragment: 0.7,
            exponent: 1.0,
            impacts: None,
        }
    }

    /// Sets the top of the distribution over the parent's diameter: 0.7 by default, and at most 0.79.
    #[must_use]
    pub fn with_largest_fragment(mut self, share: f64) -> Self {
        self.largest_fragment = share;
        self
    }

    /// Sets the exponent m: 1 by default. A lower one gives more fines.
    #[must_use]
    pub fn with_exponent(mut self, exponent: f64) -> Self {
        self.exponent = exponent;
        self
    }

    /// Lets impacts break grains, after Vogel and Peukert (2003). One that gives a grain of diameter x
    /// the energy W for each kg breaks it with the probability 1 − exp(−f (x W − t)). The `selectivity` f
    /// is in kg/(J m), and the `threshold` t in J m/kg.
    #[must_use]
    pub fn with_impacts(mut self, selectivity: f64, threshold: f64) -> Self {
        self.impacts = Some([selectivity, threshold]);
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require_positive(
            "smallest_diameter",
            self.smallest_diameter,
            "give it in metres",
        )?;
        let (largest, exponent) = (self.largest_fragment, self.exponent);
        let (rule, help) = (
            format!("from {FINEST} to {HALF}"),
            "give it as a share of the parent's diameter",
        );
        require(
            "largest_fragment",
            largest,
            (FINEST..=HALF).contains(&largest),
            &rule,
            help,
        )?;
        require(
            "exponent",
            exponent,
            (0.1..=10.0).contains(&exponent),
            "from 0.1 to 10",
            "crushed rock has 0.5 to 1.5",
        )?;
        self.impacts.map_or(Ok(()), |[selectivity, threshold]| {
            require_positive("impact_selectivity", selectivity, "give it in kg/(J m)")?;
            require_not_negative("impact_threshold", threshold, "give it in J m/kg")
        })
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Breakage {
    /// The least diameter of a grain that can break, in m.
    pub fn least_parent(&self) -> f64 {
        self.smallest_diameter / self.largest_fragment
    }

    /// The probability of breaking in an impact of this x W, in J m/kg.
    pub fn probability(&self, severity: f64) -> f64 {
        (self.impacts).map_or(0.0, |[selectivity, threshold]| {
            -(-selectivity * (severity - threshold).max(0.0)).exp_m1()
        })
    }

    /// The fragments of a grain that can break, of this `diameter` in m. Each is a share of that, and
    /// the largest come first. There are at least two, and their cubes sum to 1.
    pub fn fragments(&self, diameter: f64) -> Vec<f64> {
        let finest = (self.smallest_diameter / diameter).max(FINEST);
        let (mut sizes, mut left) = (Vec::new(), 1.0_f64);
        loop {
            // The size at the middle of the share of the mass that this fragment takes.
            let at_middle = |size: f64| {
                self.largest_fragment
                    * (left - size.powi(3) / 2.0)
                        .max(0.0)
                        .powf(self.exponent.recip())
            };
            let size = (0..16).fold(0.0, |size: f64, _| size.midpoint(at_middle(size)));
            if size <= finest || left - size.powi(3) < finest.powi(3) {
                break;
            }
            sizes.push(size);
            left -= size.powi(3);
        }
        let count = (left / finest.powi(3)).floor();
        sizes.extend(std::iter::repeat_n((left / count).cbrt(), count as usize));
        sizes.sort_by(|a, b| b.total_cmp(a));
        sizes
    }
}
