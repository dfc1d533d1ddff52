//! One pass over a tile: the residual of the current iterate, and a proposal for the next.

use fearless_simd::prelude::*;
use granum_base::lanes::{Mask, largest, load, splat, sum};

use super::coupling::{Node, Wide, Wide3};
use super::pack::Pack;
use super::tile::{Roles, Tile};
use crate::Order;

/// How a pass proposes the next iterate.
#[derive(Clone, Copy)]
pub(super) enum Proposal {
    /// All blocks step from the same velocities. The tile's nodes end as its part of Zγ′.
    Jacobi(Relaxation),
    /// Each block sees the steps of those before it. The tile's nodes start as the earlier rounds
    /// left them, and get each step's change.
    Seidel(Relaxation, Order),
    /// As Jacobi, but from a point ahead of the iterate by the momentum `beta`.
    Accelerated {
        beta: f64,
        lipschitz: f64,
        is_retry: bool,
    },
}

/// γ′ = λΠ(γ − `share` × step × u) + (1 − λ)γ.
#[derive(Clone, Copy)]
pub(super) struct Relaxation {
    pub lambda: f64,
    /// What the safeguard has left of ω.
    pub share: f64,
}

/// What a pass finds. Δ leads from the point that the steps start at to the proposal.
#[derive(Clone, Copy, Default)]
pub(super) struct PassSums {
    /// Of the current iterate, as a speed.
    pub residual: f64,
    /// Each block's ‖Δ‖² over its step, summed.
    pub gain: f64,
    /// ΔᵀNΔ, or for Gauss-Seidel the same with only the diagonal blocks of N.
    pub curvature: f64,
    /// The gradient at that point, times the way from the current iterate to the proposal.
    pub slope: f64,
}

impl PassSums {
    pub fn merged(self, other: Self) -> Self {
        Self {
            residual: self.residual.max(other.residual),
            gain: self.gain + other.gain,
            curvature: self.curvature + other.curvature,
            slope: self.slope + other.slope,
        }
    }
}

/// The same for each lane.
struct LaneSums<S: Simd> {
    residual: Wide<S>,
    /// Zero while every impulse and velocity is finite. A maximum would lose a NaN.
    unsound: Wide<S>,
    gain: Wide<S>,
    curvature: Wide<S>,
    slope: Wide<S>,
}

/// The curvature that it returns still lacks the nodes' part, except for Gauss-Seidel.
#[inline(always)]
pub(super) fn pass_tile<S: Simd>(
    simd: S,
    tile: &mut Tile,
    roles: Roles,
    proposal: Proposal,
    coulomb: bool,
) -> PassSums {
    let zero = splat::<S, f64>(simd, 0.0);
    let mut sums = LaneSums::<S> {
        residual: zero,
        unsound: zero,
        gain: zero,
        curvature: zero,
        slope: zero,
    };
    let order = match proposal {
        Proposal::Seidel(_, order) => order,
        _ => Order::Forward,
    };
    if !matches!(proposal, Proposal::Seidel(..)) {
        tile.pushed.fill(Node::default());
    }
    let has_momentum = matches!(proposal, Proposal::Accelerated { .. });
    if has_momentum {
        tile.velocities.resize(tile.packs.len(), Default::default());
    }
    for number in order.indices(tile.packs.len()) {
        tile.prefetch(simd, number, order, roles, has_momentum);
        let pack = &tile.packs[number];
        let couplings = &tile.couplings[pack.couplings.clone()];
        let impulse = tile.impulses[roles.current][number].load(simd);
        let mut velocity = pack.velocity(simd, couplings, &tile.seen, impulse);
        if coulomb {
            velocity = pack.shifted(simd, velocity);
        }
        sums.note_iterate(simd, pack, impulse, velocity);

        let mut next = impulse;
        match proposal {
            Proposal::Jacobi(relaxation) => {
                next = relaxation.update(simd, pack, impulse, velocity);
                sums.note_change(simd, pack, next - impulse, relaxation.step(simd, pack));
            }
            Proposal::Accelerated {
                beta,
                lipschitz,
                is_retry,
            } => {
                let before = tile.impulses[roles.previous][number].load(simd);
                let start = impulse.ahead(simd, before, beta);
                // The gradient is affine, so it extrapolates as the impulse does. A first try at a step
                // uses up the earlier velocity.
                let gradient = match is_retry {
                    true => pack.velocity(simd, couplings, &tile.ahead, start),
                    false => velocity.ahead(simd, tile.velocities[number].load(simd), beta),
                };
                tile.velocities[number].store(velocity);
                let step = splat::<S, f64>(simd, lipschitz.recip());
                next = pack.project(simd, start.plus(-step, gradient));
                sums.note_change(simd, pack, next - start, step);
                sums.slope += gradient.dot(next - impulse);
            }
            Proposal::Seidel(relaxation, _) => {
                for lanes in pack.turns(order) {
                    let mut running = pack.velocity(simd, couplings, &tile.pushed, next);
                    if coulomb {
                        running = pack.shifted(simd, running);
                    }
                    let updated = relaxation.update(simd, pack, next, running);
                    let in_turn = Mask::<S, f64>::from_bitmask(simd, lanes);
                    let before = next;
                    next = Wide3::select(in_turn, updated, before);
                    sums.note_change(simd, pack, next - before, relaxation.step(simd, pack));
                    for coupling in couplings {
                        sums.curvature += coupling.push(simd, next - before, &mut tile.pushed);
                    }
                }
            }
        }
        if !matches!(proposal, Proposal::Seidel(..)) {
            for coupling in couplings {
                coupling.push(simd, next, &mut tile.pushed);
            }
        }
        tile.impulses[roles.proposed][number].store(next);
    }
    PassSums {
        residual: match sum::<S, f64>(sums.unsound) == 0.0 {
            true => largest::<S, f64>(sums.residual),
            false => f64::INFINITY,
        },
        gain: sum::<S, f64>(sums.gain),
        curvature: sum::<S, f64>(sums.curvature),
        slope: sum::<S, f64>(sums.slope),
    }
}

impl<S: Simd> LaneSums<S> {
    #[inline(always)]
    fn note_iterate(&mut self, simd: S, pack: &Pack, impulse: Wide3<S>, velocity: Wide3<S>) {
        self.residual = self.residual.max(pack.residual(simd, impulse, velocity));
        let all = impulse + velocity;
        self.unsound += (all.x + all.y + all.z) * 0.0;
    }

    #[inline(always)]
    fn note_change(&mut self, simd: S, pack: &Pack, change: Wide3<S>, step: Wide<S>) {
        self.gain += change.dot(change) / step;
        self.curvature += pack.compliant_curvature(simd, change);
    }
}

impl Relaxation {
    /// With the damping.
    #[inline(always)]
    fn step<S: Simd>(self, simd: S, pack: &Pack) -> Wide<S> {
        load(simd, &pack.step) * (self.lambda * self.share)
    }

    #[inline(always)]
    fn update<S: Simd>(
        self,
        simd: S,
        pack: &Pack,
        impulse: Wide3<S>,
        velocity: Wide3<S>,
    ) -> Wide3<S> {
        let step = load(simd, &pack.step) * self.share;
        let projected = pack.project(simd, impulse.plus(-step, velocity));
        let lambda = splat::<S, f64>(simd, self.lambda);
        (projected * lambda).plus(-lambda + 1.0, impulse)
    }
}
