//! The named choices among solvers and time-stepping schemes.

/// How each step's contact problem is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Gauss-Seidel within tiles, mass splitting between them, and Nesterov momentum.
    #[default]
    Auto,
    /// Tasora and Anitescu's projected Gauss-Jacobi iteration.
    Pgj,
    /// Projected Gauss-Seidel with over-relaxation. CPU only.
    Pgs,
    /// The same, with a backward sweep after each forward one. CPU only.
    Ssor,
    /// Accelerated projected gradient descent.
    Apgd,
    /// The symmetric-cone interior point method, with conjugate gradients. CPU only.
    Ipm,
    /// The same, with a sparse factorisation. CPU only.
    IpmDirect,
    /// Stewart and Trinkle's polyhedral friction, by Lemke's pivoting. CPU only, for small scenes.
    Lemke,
}

impl Method {
    /// Its name in a scene file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Pgj => "pgj",
            Self::Pgs => "pgs",
            Self::Ssor => "ssor",
            Self::Apgd => "apgd",
            Self::Ipm => "ipm",
            Self::IpmDirect => "ipm-direct",
            Self::Lemke => "lemke",
        }
    }

    /// Whether it is an interior point method, whose early iterates are useless.
    #[doc(hidden)]
    pub fn is_interior(self) -> bool {
        matches!(self, Self::Ipm | Self::IpmDirect)
    }
}

/// How a sliding contact behaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrictionLaw {
    /// Exact Coulomb friction.
    Coulomb,
    /// Anitescu's convex relaxation, in which a sliding contact lifts by friction × step × slip speed.
    Relaxed,
}

/// How velocities and positions advance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scheme {
    /// The first-order scheme of the cone complementarity papers.
    Euler,
    /// Leapfrog, of second order in smooth motion. It spreads an impact over two steps.
    Shake,
    /// `Shake` and a second solve on velocities, which puts an impact into one step.
    Rattle,
}

/// How overlaps and the errors of joints are removed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Stabilisation {
    /// A step removes a fifth of what exceeds a small allowance.
    #[default]
    Automatic,
    /// A step removes this share κ, above 0 and at most 1. With 1 the bias is the gap over the step.
    Scaling(f64),
    /// Overlaps open at no more than this speed, in m/s.
    Clamping(f64),
    /// A second solve moves the positions and leaves the velocities alone.
    Post,
}

/// How a coefficient of restitution acts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RestitutionLaw {
    /// Spheres collide one by one before the solve. Clumps and bodies land in one step, and part
    /// in the next.
    #[default]
    Automatic,
    /// A contact that would close within the step parts at once, at that share of its speed.
    Newton,
    /// That share of the impulse of compression is given again.
    Poisson,
}

/// Which problem [`Method::Lemke`] solves in a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LemkeVariant {
    /// Solves again with the geometry at the step's end, until that stops moving.
    #[default]
    Nonlinear,
    /// Takes the geometry once, where the old velocities lead.
    Linear,
    /// Takes only touching contacts and no gaps, so that a solution always exists.
    AnitescuPotra,
}
