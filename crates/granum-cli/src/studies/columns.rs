//! What the name of a column of `series.csv` says of it.

/// The kinds of column, in the order in which an engineer asks for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Power,
    Rate,
    Force,
    Torque,
    Effort,
    Wear,
    Stress,
    Velocity,
    Other,
    /// It describes the solver, and not the grains.
    Solver,
}

impl Kind {
    pub fn of(column: &str) -> Self {
        match column.rsplit('.').next().unwrap_or(column) {
            "power" => Self::Power,
            "mass_rate" => Self::Rate,
            "fx" | "fy" | "fz" => Self::Force,
            "tx" | "ty" | "tz" => Self::Torque,
            "effort" => Self::Effort,
            "wear_rate" => Self::Wear,
            "vx" | "vy" | "vz" => Self::Velocity,
            "peak_overlap" | "peak_joint_error" | "contacts" => Self::Solver,
            name if name.contains("stress_") => Self::Stress,
            _ => Self::Other,
        }
    }

    /// Whether it is a load, a power or a rate.
    pub fn is_answer(self) -> bool {
        self <= Self::Stress
    }

    /// Empty where the name does not tell.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Power | Self::Wear => "W",
            Self::Rate => "kg/s",
            Self::Force => "N",
            Self::Torque => "N m",
            Self::Stress => "Pa",
            Self::Velocity => "m/s",
            Self::Effort | Self::Other | Self::Solver => "",
        }
    }
}

/// Whether two columns are the same, or components of one vector or tensor.
pub(super) fn are_components(first: &str, second: &str) -> bool {
    let axes = ['x', 'y', 'z'];
    let has_axes = matches!(
        Kind::of(first),
        Kind::Force | Kind::Torque | Kind::Stress | Kind::Velocity
    );
    first == second || has_axes && first.trim_end_matches(axes) == second.trim_end_matches(axes)
}

/// The column's name, and its unit if that is known.
pub(super) fn with_unit(column: &str) -> String {
    match Kind::of(column).unit() {
        "" => column.to_owned(),
        unit => format!("{column} ({unit})"),
    }
}
