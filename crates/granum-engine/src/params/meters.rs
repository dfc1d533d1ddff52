//! The constants of the measures.

shared_constants! { METERS:
    /// The bins of a spectrum of impacts, for each pair of materials,
    IMPACT_BINS: u32 = 80;
    /// and how many of them a factor of ten in energy takes.
    BINS_PER_DECADE: f64 = 5.0;
    /// The components of a cell's stress that are summed: xx, yy, zz and xz.
    VIRIAL_SUMS: u32 = 4;
}

/// By default fields are sampled once in this many steps of a bed at rest, and a traction is
/// averaged over as long before its peak is taken.
pub const SAMPLE_STEPS: f64 = 16.0;
