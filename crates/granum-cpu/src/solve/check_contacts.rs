//! The guard's pass over a tile's rows: their residual, their overlap and their load.

use fearless_simd::prelude::*;
use granum_engine::SolverParams;
use granum_engine::params::{RELIEF_DEPTH, RELIEF_ZONE};

use super::sweep::ConeUpdate;
use crate::control::{Attempt, GuardFindings};
use crate::models::{is_capped, is_nipped};
use crate::rows::{GrainMotion, RUN, RelativeMotion};
use crate::tile::Tile;
use granum_base::lanes::{Real, Wide, Wide3, largest, load, splat, sum};

/// Checks the rows against the `solved` motions of the tile's slots, and gives relief to those that need it.
#[inline(always)]
pub fn check_contacts<S: Simd, T: Real>(
    simd: S,
    (tile, solved): (&mut Tile<T>, &[GrainMotion<T>]),
    attempt: &Attempt,
    params: &SolverParams,
) -> GuardFindings {
    let (zero, packs) = (splat::<S, T>(simd, 0.0), tile.rows.packs.len());
    let (mut residual2, mut totals) = (zero, RowTotals::<S, T>::new(simd));
    let mut motions = [RelativeMotion::none(simd); RUN];
    for first in (0..packs).step_by(RUN) {
        let (run, rows) = (first..packs.min(first + RUN), &tile.rows);
        for (number, relative) in run.clone().zip(&mut motions) {
            *relative = rows.gather(simd, number, solved);
        }
        for (number, relative) in run.clone().zip(&motions) {
            let own = squared_residual(simd, (tile, number), relative, params);
            let pack = (number, &rows.packs[number]);
            residual2 = residual2.max(tile.models.residual(simd, pack, solved, own));
        }
        for (number, relative) in run.zip(&motions) {
            totals.add(simd, (tile, number), relative.velocity, (attempt, params));
        }
    }
    GuardFindings {
        residual: largest::<S, T>(residual2).sqrt(),
        overlap: largest::<S, T>(totals.overlap),
        too_deep: largest::<S, T>(totals.breach) > 0.0,
        wedge_too_deep: largest::<S, T>(totals.sunk) > 0.0,
        nipped: largest::<S, T>(totals.nipped) > 0.0,
        loaded: sum::<S, T>(totals.loaded) as u32,
        load: sum::<S, T>(totals.load),
        load_slip: sum::<S, T>(totals.load_slip).max(0.0),
        ..GuardFindings::default()
    }
}

/// The square of the published natural residual. Its gain is 3 over the trace of a contact's block.
#[inline(always)]
fn squared_residual<S: Simd, T: Real>(
    simd: S,
    (tile, number): (&Tile<T>, usize),
    whole: &RelativeMotion<S, T>,
    params: &SolverParams,
) -> Wide<S, T> {
    let (zero, pack) = (splat::<S, T>(simd, 0.0), &tile.rows.packs[number]);
    let (normal, impulse) = (pack.normal.load(simd), pack.impulse.load(simd));
    let mobility = (whole.spin_mobility).mul_add(T::from_f64(2.0 / 3.0), whole.inverse_mass);
    let gain = mobility.simd_gt(zero).select(mobility.recip(), zero);
    let contact = ConeUpdate::of(simd, pack, whole.at_contact(normal));
    let law = tile.models.law(number);
    let error =
        (impulse - contact.project(simd, impulse, [gain; 2], params.relaxed, law)) * mobility;
    let along = error.dot(normal);
    (along * along).max(error.dot(error) - along * along)
}

/// Lane by lane, the largest values over some packs, and then sums: see [`GuardFindings`].
struct RowTotals<S: Simd, T: Real> {
    overlap: Wide<S, T>,
    /// How far a contact ends beyond the overlap that it may have.
    breach: Wide<S, T>,
    /// The same for a wedged contact that yields.
    sunk: Wide<S, T>,
    nipped: Wide<S, T>,
    loaded: Wide<S, T>,
    load: Wide<S, T>,
    load_slip: Wide<S, T>,
}

impl<S: Simd, T: Real> RowTotals<S, T> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = splat::<S, T>(simd, 0.0);
        Self {
            overlap: zero,
            breach: zero,
            sunk: zero,
            nipped: zero,
            loaded: zero,
            load: zero,
            load_slip: zero,
        }
    }

    /// Adds a pack whose centres have this relative `velocity`, and gives it relief.
    #[inline(always)]
    fn add(
        &mut self,
        simd: S,
        (tile, number): (&mut Tile<T>, usize),
        velocity: Wide3<S, T>,
        (attempt, params): (&Attempt, &SolverParams),
    ) {
        let (zero, one) = (splat::<S, T>(simd, 0.0), splat::<S, T>(simd, 1.0));
        let (pack, detail) = (&mut tile.rows.packs[number], &tile.rows.details[number]);
        let (gap, radius) = (load(simd, &detail.gap), load(simd, &detail.radius));
        let (normal, limit) = (
            pack.normal.load(simd),
            radius * T::from_f64(params.overlap_limit),
        );
        let end_gap = velocity
            .dot(normal)
            .mul_add(T::from_f64(attempt.travel), gap);
        let normal_impulse = pack.impulse.load(simd).dot(normal);
        let [gap, end_gap] = tile.models.rigid_gaps(
            simd,
            (number, detail),
            [gap, end_gap],
            normal_impulse,
            attempt,
        );
        let breach = gap.min(-limit) - end_gap;
        let (is_nipped, is_capped) = (is_nipped(simd, detail), is_capped(simd, detail));
        let mut yields = is_nipped;
        if let Some(law) = tile.models.law(number) {
            yields |= law.yields(simd, normal_impulse);
        }
        // More sweeps can hold a wedged contact only until it yields.
        self.sunk = (self.sunk).max((yields & is_capped & !is_nipped).select(breach, zero));
        self.nipped = (yields | is_capped).select(one, self.nipped);
        self.overlap = self.overlap.max(yields.select(zero, -end_gap / radius));
        self.breach = self.breach.max(yields.select(zero, breach));

        let intrusion = limit.mul_add(T::from_f64(RELIEF_ZONE), breach);
        let needs_relief = intrusion.simd_gt(zero) & !(yields | is_capped);
        if attempt.gives_relief && needs_relief.any_true() {
            let bias = load(simd, &pack.bias);
            let relieved = relieved_bias::<S, T>(bias, intrusion, limit, attempt.travel);
            pack.bias = needs_relief.select(relieved, bias).to_array();
        }

        self.loaded += normal_impulse.simd_gt(zero).select(one, zero);
        let load = (yields | is_capped).select(zero, normal_impulse);
        self.load += load;
        self.load_slip += load * velocity.dot(velocity);
    }
}

/// The `bias` of contacts that would end this far inside the zone of relief. `limit` is the deepest
/// overlap that they may have.
///
/// The error of such a contact comes from a stiff cluster around it, and falls only slowly from sweep
/// to sweep. Aiming past it moves the contact within a few, while the error stays as it was.
#[inline(always)]
fn relieved_bias<S: Simd, T: Real>(
    bias: Wide<S, T>,
    intrusion: Wide<S, T>,
    limit: Wide<S, T>,
    step: f64,
) -> Wide<S, T> {
    let rate = T::from_f64(1.0 / step);
    let lowered = bias - limit.mul_add(T::from_f64(RELIEF_DEPTH), intrusion) * rate;
    lowered.max(bias.min(-limit * rate))
}
