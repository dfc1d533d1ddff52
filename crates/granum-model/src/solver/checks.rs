//! The refusal of settings that are out of range, or that the method or backend cannot honour.

use granum_base::checks::{require, require_positive};
use granum_base::{Error, Result};

use super::method::{FrictionLaw, Method, RestitutionLaw, Scheme, Stabilisation};
use super::settings::Solver;

/// The most directions of friction. Each adds a row and two columns to the dense tableau, for every
/// contact.
const MOST_DIRECTIONS: u32 = 256;

impl Solver {
    /// Refuses settings that only the CPU backend has.
    #[doc(hidden)]
    pub fn runs_on_gpu(&self) -> Result<()> {
        if matches!(self.method, Method::Auto | Method::Pgj | Method::Apgd) {
            return Ok(());
        }
        let message = format!("the method {:?} runs only on the CPU", self.method.name());
        let help = "use --backend cpu or CpuWorld; the GPU has the methods auto, pgj and apgd";
        Err(Error::input(message, help).for_key("method"))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.check_accuracy()?;
        self.check_factors()?;
        self.check_stabilisation()?;
        self.check_laws()?;
        self.check_pyramid()
    }

    fn check_accuracy(&self) -> Result<()> {
        let (share, help) = (self.max_overlap, "give a share of the radius: 0.01 is 1%");
        let is_usable = (1e-5..=0.5).contains(&share);
        require("max_overlap", share, is_usable, "from 0.00001 to 0.5", help)?;
        if let Some(step) = self.time_step {
            let help = "give seconds, or leave the step to the solver";
            require_positive("time_step", step, help)?;
        }
        if let Some(sweeps) = self.max_iterations {
            require_positive("max_iterations", sweeps.into(), "allow at least one sweep")?;
        }
        if let Some(tolerance) = self.tolerance {
            require_positive("tolerance", tolerance, "0.001 is a tight solve")?;
        }
        Ok(())
    }

    fn check_factors(&self) -> Result<()> {
        for (key, factor, most) in [("omega", self.omega, 2.0), ("lambda", self.lambda, 1.0)] {
            let Some(factor) = factor else { continue };
            if self.omega().is_none() {
                let message = format!(
                    "{key} is {factor:?}, but the method {:?} has no such factor",
                    self.method.name()
                );
                let help =
                    format!("choose the method \"pgj\", \"pgs\" or \"ssor\", or remove {key}");
                return Err(Error::input(message, help).for_key(key));
            }
            let help =
                "the published values are omega = 0.2 for pgj and 1 for pgs, and lambda = 0.8 to 1";
            require_factor(key, factor, most, help)?;
        }
        Ok(())
    }

    fn check_stabilisation(&self) -> Result<()> {
        match self.stabilisation {
            Stabilisation::Scaling(kappa) => {
                let help = "give the share of an overlap that one step removes";
                require_factor("kappa", kappa, 1.0, help)
            }
            Stabilisation::Clamping(speed) => {
                let help = "give the top speed at which overlaps open, in m/s";
                require_positive("recovery_speed", speed, help)
            }
            Stabilisation::Automatic | Stabilisation::Post => Ok(()),
        }
    }

    fn check_laws(&self) -> Result<()> {
        let (method, law) = (self.method, self.friction_law());
        let lacks = |key, what: &str| {
            let message = format!("the method {:?} has {what}", method.name());
            let help = format!("remove {key}, or choose the method \"auto\" or \"pgs\"");
            Err(Error::input(message, help).for_key(key))
        };
        if law == FrictionLaw::Coulomb && (method == Method::Apgd || method.is_interior()) {
            return lacks("friction_law", "only the friction_law \"relaxed\"");
        }
        if method == Method::Lemke {
            if law == FrictionLaw::Relaxed {
                return lacks("friction_law", "only the friction_law \"coulomb\"");
            } else if self.scheme() != Scheme::Euler {
                return lacks("scheme", "only the scheme \"euler\"");
            } else if self.stabilisation != Stabilisation::Automatic {
                return lacks("stabilisation", "a stabilisation of its own");
            } else if self.restitution_law == RestitutionLaw::Poisson {
                return lacks("restitution_law", "no restitution_law \"poisson\"");
            }
        }
        Ok(())
    }

    fn check_pyramid(&self) -> Result<()> {
        let given = [
            ("friction_directions", self.friction_directions.is_some()),
            ("friction_anisotropy", self.friction_anisotropy.is_some()),
            ("lemke_variant", self.lemke_variant.is_some()),
        ];
        let is_stray = |&(_, is_given): &(_, bool)| is_given && self.method != Method::Lemke;
        if let Some((key, _)) = given.into_iter().find(is_stray) {
            return Err(Error::input(
                format!("the method {:?} takes no {key}", self.method.name()),
                format!("choose the method \"lemke\", or remove {key}"),
            )
            .for_key(key));
        }
        if let Some(count) = self.friction_directions {
            require(
                "friction_directions",
                count.into(),
                count % 2 == 0 && (2..=MOST_DIRECTIONS).contains(&count),
                &format!("even, and from 2 to {MOST_DIRECTIONS}"),
                "the published values are 8, and 2 for motion in a plane",
            )?;
        }
        if let Some(ratio) = self.friction_anisotropy {
            let help = "give the second tangent's friction over the first's; 1 is isotropic";
            require_positive("friction_anisotropy", ratio, help)?;
        }
        Ok(())
    }
}

fn require_factor(key: &'static str, value: f64, most: f64, help: &str) -> Result<()> {
    let rule = format!("above 0 and at most {most}");
    require(key, value, value > 0.0 && value <= most, &rule, help)
}
