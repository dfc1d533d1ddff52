//! The accuracy asked for, and the settings that override the automatic choices.

use super::method::{FrictionLaw, LemkeVariant, Method, RestitutionLaw, Scheme, Stabilisation};

/// Solver settings. The defaults need no tuning.
#[derive(Clone, Debug, PartialEq)]
pub struct Solver {
    pub(super) max_overlap: f64,
    pub(super) method: Method,
    pub(super) friction_law: Option<FrictionLaw>,
    pub(super) time_step: Option<f64>,
    pub(super) max_iterations: Option<u32>,
    pub(super) tolerance: Option<f64>,
    pub(super) omega: Option<f64>,
    pub(super) lambda: Option<f64>,
    scheme: Option<Scheme>,
    pub(super) stabilisation: Stabilisation,
    pub(super) restitution_law: RestitutionLaw,
    pub(super) friction_directions: Option<u32>,
    pub(super) friction_anisotropy: Option<f64>,
    pub(super) lemke_variant: Option<LemkeVariant>,
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            max_overlap: 0.01,
            method: Method::Auto,
            friction_law: None,
            time_step: None,
            max_iterations: None,
            tolerance: None,
            omega: None,
            lambda: None,
            scheme: None,
            stabilisation: Stabilisation::Automatic,
            restitution_law: RestitutionLaw::Automatic,
            friction_directions: None,
            friction_anisotropy: None,
            lemke_variant: None,
        }
    }
}

impl Solver {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the penetration accepted, as a share of the smaller radius. The default is 0.01.
    #[must_use]
    pub fn with_max_overlap(mut self, max_overlap: f64) -> Self {
        self.max_overlap = max_overlap;
        self
    }

    /// Chooses the method.
    #[must_use]
    pub fn with_method(mut self, method: Method) -> Self {
        self.method = method;
        self
    }

    /// Chooses the friction law. The default is Coulomb for `Auto` and `Lemke`, else relaxed.
    /// `Pgj`, `Pgs`, `Ssor` and `Auto` take either.
    #[must_use]
    pub fn with_friction_law(mut self, law: FrictionLaw) -> Self {
        self.friction_law = Some(law);
        self
    }

    /// Fixes the step, in s. The solver can then no longer shorten it to keep the overlap.
    #[must_use]
    pub fn with_time_step(mut self, seconds: f64) -> Self {
        self.time_step = Some(seconds);
        self
    }

    /// Caps the iterations of one solve.
    #[must_use]
    pub fn with_max_iterations(mut self, sweeps: u32) -> Self {
        self.max_iterations = Some(sweeps);
        self
    }

    /// Solves each step until [`Report::residual`](crate::Report::residual) is at most this.
    #[must_use]
    pub fn with_tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// Sets the step factor ω of `Pgj`, by default 0.2, or of `Pgs` and `Ssor`, by default 1.
    #[must_use]
    pub fn with_omega(mut self, omega: f64) -> Self {
        self.omega = Some(omega);
        self
    }

    /// Sets the damping factor λ of `Pgj`, `Pgs` and `Ssor`. The default is 1.
    #[must_use]
    pub fn with_lambda(mut self, lambda: f64) -> Self {
        self.lambda = Some(lambda);
        self
    }

    /// Chooses the scheme. The default is `Shake` for `Auto` and `Euler` for the other methods.
    #[must_use]
    pub fn with_scheme(mut self, scheme: Scheme) -> Self {
        self.scheme = Some(scheme);
        self
    }

    /// Chooses how overlaps and the errors of joints are removed.
    #[must_use]
    pub fn with_stabilisation(mut self, stabilisation: Stabilisation) -> Self {
        self.stabilisation = stabilisation;
        self
    }

    /// Chooses how a coefficient of restitution acts.
    #[must_use]
    pub fn with_restitution_law(mut self, law: RestitutionLaw) -> Self {
        self.restitution_law = law;
        self
    }

    /// Sets the edges of the friction pyramid of `Lemke`, an even number. The default is 8.
    #[must_use]
    pub fn with_friction_directions(mut self, directions: u32) -> Self {
        self.friction_directions = Some(directions);
        self
    }

    /// Sets the length of that pyramid's second tangent over that of its first. The default is 1.
    #[must_use]
    pub fn with_friction_anisotropy(mut self, ratio: f64) -> Self {
        self.friction_anisotropy = Some(ratio);
        self
    }

    /// Chooses the problem that `Lemke` solves in a step.
    #[must_use]
    pub fn with_lemke_variant(mut self, variant: LemkeVariant) -> Self {
        self.lemke_variant = Some(variant);
        self
    }

    /// The penetration accepted, as a share of the smaller radius.
    pub fn max_overlap(&self) -> f64 {
        self.max_overlap
    }

    /// The method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The friction law in force.
    pub fn friction_law(&self) -> FrictionLaw {
        self.friction_law.unwrap_or(match self.method {
            Method::Auto | Method::Lemke => FrictionLaw::Coulomb,
            _ => FrictionLaw::Relaxed,
        })
    }

    /// The fixed step in s, if set.
    pub fn time_step(&self) -> Option<f64> {
        self.time_step
    }

    /// The cap on iterations, if set.
    pub fn max_iterations(&self) -> Option<u32> {
        self.max_iterations
    }

    /// The residual asked for, if set.
    pub fn tolerance(&self) -> Option<f64> {
        self.tolerance
    }

    /// The step factor in force, if the method has one.
    pub fn omega(&self) -> Option<f64> {
        match self.method {
            Method::Pgj => self.omega.or(Some(0.2)),
            Method::Pgs | Method::Ssor => self.omega.or(Some(1.0)),
            _ => None,
        }
    }

    /// The damping factor in force, if the method has one.
    pub fn lambda(&self) -> Option<f64> {
        self.omega().map(|_| self.lambda.unwrap_or(1.0))
    }

    /// The scheme in force.
    pub fn scheme(&self) -> Scheme {
        self.scheme.unwrap_or(match self.method {
            Method::Auto => Scheme::Shake,
            _ => Scheme::Euler,
        })
    }

    /// How overlaps and the errors of joints are removed.
    pub fn stabilisation(&self) -> Stabilisation {
        self.stabilisation
    }

    /// How a coefficient of restitution acts.
    pub fn restitution_law(&self) -> RestitutionLaw {
        self.restitution_law
    }

    /// The directions of friction in force, if the method has such.
    pub fn friction_directions(&self) -> Option<u32> {
        (self.method == Method::Lemke).then(|| self.friction_directions.unwrap_or(8))
    }

    /// The anisotropy of friction in force, if the method has one.
    pub fn friction_anisotropy(&self) -> Option<f64> {
        (self.method == Method::Lemke).then(|| self.friction_anisotropy.unwrap_or(1.0))
    }

    /// The variant in force, if the method is `Lemke`.
    pub fn lemke_variant(&self) -> Option<LemkeVariant> {
        (self.method == Method::Lemke).then(|| self.lemke_variant.unwrap_or_default())
    }
}
