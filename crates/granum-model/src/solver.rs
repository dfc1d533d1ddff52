//! The accuracy asked for, and the settings that override the automatic choices.

use crate::error::{Error, Result, require, require_positive};

/// How each step's contact problem is solved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Gauss-Seidel within tiles, mass splitting between them, and Nesterov momentum.
    #[default]
    Auto,
    /// Tasora and Anitescu's projected Gauss-Jacobi iteration.
    Pgj,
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

/// Solver settings. The defaults need no tuning.
#[derive(Clone, Debug, PartialEq)]
pub struct Solver {
    max_overlap: f64,
    method: Method,
    friction_law: Option<FrictionLaw>,
    time_step: Option<f64>,
    max_iterations: Option<u32>,
    tolerance: Option<f64>,
    omega: Option<f64>,
    lambda: Option<f64>,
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

    /// Chooses the friction law. The default is Coulomb for `Auto` and relaxed for `Pgj`.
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

    /// Caps the sweeps of one solve.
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

    /// Sets the step factor ω of `Pgj`. The default is 0.2.
    #[must_use]
    pub fn with_omega(mut self, omega: f64) -> Self {
        self.omega = Some(omega);
        self
    }

    /// Sets the damping factor λ of `Pgj`. The default is 1.
    #[must_use]
    pub fn with_lambda(mut self, lambda: f64) -> Self {
        self.lambda = Some(lambda);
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
            Method::Auto => FrictionLaw::Coulomb,
            Method::Pgj => FrictionLaw::Relaxed,
        })
    }

    /// The fixed step in s, if set.
    pub fn time_step(&self) -> Option<f64> {
        self.time_step
    }

    /// The cap on sweeps, if set.
    pub fn max_iterations(&self) -> Option<u32> {
        self.max_iterations
    }

    /// The residual asked for, if set.
    pub fn tolerance(&self) -> Option<f64> {
        self.tolerance
    }

    /// The step factor in force, if the method has one.
    pub fn omega(&self) -> Option<f64> {
        (self.method == Method::Pgj).then(|| self.omega.unwrap_or(0.2))
    }

    /// The damping factor in force, if the method has one.
    pub fn lambda(&self) -> Option<f64> {
        (self.method == Method::Pgj).then(|| self.lambda.unwrap_or(1.0))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        require(
            "max_overlap",
            self.max_overlap,
            (1e-5..=0.5).contains(&self.max_overlap),
            "from 0.00001 to 0.5",
            "give a share of the radius: 0.01 is 1%",
        )?;
        if let Some(step) = self.time_step {
            require_positive(
                "time_step",
                step,
                "give seconds, or leave the step to the solver",
            )?;
        }
        if let Some(sweeps) = self.max_iterations {
            require_positive("max_iterations", sweeps.into(), "allow at least one sweep")?;
        }
        if let Some(tolerance) = self.tolerance {
            require_positive("tolerance", tolerance, "0.001 is a tight solve")?;
        }
        for (key, factor, most) in [("omega", self.omega, 2.0), ("lambda", self.lambda, 1.0)] {
            let Some(factor) = factor else { continue };
            if self.method != Method::Pgj {
                return Err(Error::input(
                    format!("{key} is {factor:?}, but the method \"auto\" has no such factor"),
                    format!("choose the method \"pgj\", or remove {key}"),
                )
                .for_key(key));
            }
            require(
                key,
                factor,
                factor > 0.0 && factor <= most,
                &format!("above 0 and at most {most}"),
                "the published values are omega = 0.2 and lambda = 0.8 to 1",
            )?;
        }
        Ok(())
    }
}
