//! Eight blocks in the form that SIMD works on, and their algebra.

use std::ops::Range;

use fearless_simd::prelude::*;
use granum_base::cone::{EightContacts, held_share, projected_normal};
use granum_base::lanes::{LANES, Lanes, Vectors, load, splat};

use super::coupling::{Coupling, Node, Wide, Wide3};
use crate::block::Set;
use crate::{Block, Order};

/// Eight blocks. An unused lane is a frictionless contact that nothing moves.
#[repr(align(32))]
pub(super) struct Pack {
    /// r.
    pub free: Vectors<f64>,
    friction: Lanes<f64>,
    /// η.
    pub mass: Lanes<f64>,
    /// The impulse that an update adds for a unit of velocity, before any halving.
    pub step: Lanes<f64>,
    /// None if all are contacts.
    limits: Option<Box<Limits>>,
    /// Its couplings, among those of its tile.
    pub couplings: Range<usize>,
    /// Whether two lanes may act on one node.
    pub is_uncoloured: bool,
}

/// What no contact has.
struct Limits {
    low: Lanes<f64>,
    high: Lanes<f64>,
    radius: Lanes<f64>,
    compliance: Lanes<f64>,
}

impl Pack {
    pub fn new(is_uncoloured: bool) -> Self {
        Self {
            free: Vectors::default(),
            friction: [0.0; LANES],
            mass: [1.0; LANES],
            step: [1.0; LANES],
            limits: None,
            couplings: 0..0,
            is_uncoloured,
        }
    }

    pub fn set_block(&mut self, lane: usize, block: Block) {
        let (low, high, radius) = match block.set() {
            Set::Cone { friction } => return self.friction[lane] = friction,
            Set::Interval { low, high } => (low, high, 0.0),
            Set::Cylinder {
                half_length,
                radius,
            } => (-half_length, half_length, radius),
        };
        let limits = self.limits.get_or_insert_with(|| {
            Box::new(Limits {
                low: [0.0; LANES],
                high: [f64::INFINITY; LANES],
                radius: [0.0; LANES],
                compliance: [0.0; LANES],
            })
        });
        (limits.low[lane], limits.high[lane]) = (low, high);
        (limits.radius[lane], limits.compliance[lane]) = (radius, block.compliance());
    }

    /// The sets of lanes that a sweep in this `order` can update at once, as bits.
    #[inline(always)]
    pub fn turns(&self, order: Order) -> impl Iterator<Item = u64> {
        let (count, lanes) = match self.is_uncoloured {
            true => (LANES, 1),
            false => (1, (1 << LANES) - 1),
        };
        order.indices(count).map(move |turn| lanes << turn)
    }

    /// u = Zᵀw + r, with the compliances. `nodes` holds w = Zγ by slot.
    #[inline(always)]
    pub fn velocity<S: Simd>(
        &self,
        simd: S,
        couplings: &[Coupling],
        nodes: &[Node],
        impulse: Wide3<S>,
    ) -> Wide3<S> {
        let mut velocity = self.free.load(simd);
        for coupling in couplings {
            velocity = velocity + coupling.read(simd, nodes);
        }
        if let Some(limits) = &self.limits {
            velocity.x += load(simd, &limits.compliance) * impulse.x;
        }
        velocity
    }

    /// What the compliances add to ΔᵀNΔ for this `change` Δ.
    #[inline(always)]
    pub fn compliant_curvature<S: Simd>(&self, simd: S, change: Wide3<S>) -> Wide<S> {
        match &self.limits {
            Some(limits) => load(simd, &limits.compliance) * change.x * change.x,
            None => splat::<S, f64>(simd, 0.0),
        }
    }

    /// As `Block::shifted`.
    #[inline(always)]
    pub fn shifted<S: Simd>(&self, simd: S, mut velocity: Wide3<S>) -> Wide3<S> {
        velocity.x += load(simd, &self.friction) * tangential_size(velocity);
        velocity
    }

    /// As `Block::project`, but without branches.
    #[inline(always)]
    pub fn project<S: Simd>(&self, simd: S, impulse: Wide3<S>) -> Wide3<S> {
        let (friction, size) = (load(simd, &self.friction), tangential_size(impulse));
        let numbers = EightContacts::<S, f64>::new(simd);
        let mut normal = projected_normal(numbers, [impulse.x, size], friction, Some(friction));
        let size = size.max(f64::MIN_POSITIVE);
        let mut held = held_share(numbers, [normal, size], friction);
        if let Some(limits) = &self.limits {
            let within = (impulse.x.max(load(simd, &limits.low))).min(load(simd, &limits.high));
            normal = friction.simd_gt(0.0).select(normal, within);
            held = held.max((load(simd, &limits.radius) / size).min(1.0));
        }
        Wide3::new(normal, held * impulse.y, held * impulse.z)
    }

    /// The natural residual as a speed, as `Monitor` defines it.
    #[inline(always)]
    pub fn residual<S: Simd>(&self, simd: S, impulse: Wide3<S>, velocity: Wide3<S>) -> Wide<S> {
        let mass = load(simd, &self.mass);
        let change = impulse - self.project(simd, impulse.plus(-mass, velocity));
        let x = impulse.x.abs().mul_add(f64::EPSILON, change.x.abs());
        let y = impulse.y.abs().mul_add(f64::EPSILON, change.y.abs());
        let z = impulse.z.abs().mul_add(f64::EPSILON, change.z.abs());
        x.max(y).max(z) / mass
    }
}

#[inline(always)]
fn tangential_size<S: Simd>(vector: Wide3<S>) -> Wide<S> {
    vector.y.mul_add(vector.y, vector.z * vector.z).sqrt()
}
