//! What each method gets where the scene says nothing.

use granum_model::Method;

pub(super) struct Defaults {
    /// The share of the pace that a step may take.
    pub step_share: f64,
    /// The natural residual to reach, or 0 for the automatic rule.
    pub tolerance: f64,
    /// The most iterations of one solve.
    pub most_iterations: u32,
    /// The same if the scene sets the tolerance.
    pub most_when_asked: u32,
}

impl Defaults {
    /// `heavy` says that some body far outweighs some grain.
    pub fn of(method: Method, heavy: bool) -> Self {
        let (step_share, tolerance, most_iterations, most_when_asked) = match method {
            Method::Auto => (1.0, 0.0, if heavy { 2000 } else { 500 }, 20_000),
            Method::Pgj => (1.0 / 16.0, 1e-2, 2000, 20_000),
            Method::Pgs | Method::Ssor | Method::Apgd => (0.25, 1e-3, 2000, 20_000),
            Method::Ipm | Method::IpmDirect => (0.25, 1e-6, 200, 200),
            // `Lemke`. The enum is `non_exhaustive`.
            _ => (0.25, 1e-8, 20_000, 20_000),
        };
        Self {
            step_share,
            tolerance,
            most_iterations,
            most_when_asked,
        }
    }
}
