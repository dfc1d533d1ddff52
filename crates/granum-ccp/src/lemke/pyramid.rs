//! An island as the LCP `0 ≤ Az + p ⊥ z ≥ 0`.
//!
//! A contact has the unknowns c, β and λ of Stewart and Trinkle:
//!
//! ```text
//! 0 ≤ u_n ⊥ c ≥ 0        0 ≤ dⱼ·u_t + λ ⊥ βⱼ ≥ 0        0 ≤ μc − Σβⱼ ⊥ λ ≥ 0
//! ```
//!
//! A bounded row is stated like friction, with one direction to each bound and a fixed allowance.

use std::f64::consts::TAU;

use super::island::{Island, Member, velocity};
use crate::block::Set;
use crate::{Block, Error, Result, Settings};

const MAX_DIRECTIONS: usize = 1024;

/// The directions dⱼ of friction, on a contact's two tangents.
pub(super) struct Pyramid(Vec<[f64; 2]>);

impl Pyramid {
    pub fn new(settings: &Settings) -> Result<Self> {
        let (count, ratio) = (settings.friction_directions, settings.friction_anisotropy);
        if !(count.is_multiple_of(2) && (2..=MAX_DIRECTIONS).contains(&count)) {
            let message = format!("there are {count} friction directions");
            let help = format!("give an even number from 2 to {MAX_DIRECTIONS}; 8 is usual");
            return Err(Error::new(message, help));
        }
        if !(ratio > 0.0 && ratio.is_finite()) {
            let message = format!("the friction anisotropy is {ratio}");
            let help = "it must be finite and above 0; 1 is isotropic";
            return Err(Error::new(message, help));
        }
        // Exact opposites, so that rounding leaves no direction of slip without friction.
        let pairs = (0..count / 2).flat_map(|j| {
            let (sin, cos) = (TAU * j as f64 / count as f64).sin_cos();
            [[cos, ratio * sin], [-cos, -ratio * sin]]
        });
        Ok(Self(pairs.collect()))
    }

    /// The most that a block needs.
    pub fn unknowns(&self, block: &Block) -> usize {
        match *block {
            Block::Frictional { friction } if friction > 0.0 => self.0.len() + 2,
            Block::Frictional { .. } => 3,
            Block::Bounded { .. } => 4,
            _ => 1,
        }
    }
}

#[derive(Clone, Copy)]
enum Unknown {
    /// An impulse along a combination of two rows. `slip` is the λ that limits it, if any.
    Impulse {
        along: [(usize, f64); 2],
        slip: Option<usize>,
    },
    /// A λ. Its impulses sum to at most `allowance` plus `friction` times the unknown `normal`.
    Slip {
        allowance: f64,
        friction: f64,
        normal: Option<usize>,
    },
}

pub(super) struct Lcp<'a> {
    island: &'a Island,
    /// Each with the root of its block's mass.
    unknowns: Vec<(Unknown, f64)>,
    /// Per row, the allowed impulse that is nearest to zero, to which the unknowns add.
    base: Vec<f64>,
    /// p and z are in this unit, so that the tableau's tolerances hold.
    unit: f64,
    pub p: Vec<f64>,
}

impl<'a> Lcp<'a> {
    pub fn new(island: &'a Island, pyramid: &Pyramid) -> Self {
        let mut lcp = Self {
            island,
            unknowns: Vec::new(),
            base: vec![0.0; island.size()],
            unit: f64::MIN_POSITIVE,
            p: Vec::new(),
        };
        for member in island.members.iter().filter(|m| !m.is_bilateral()) {
            match member.set {
                Set::Cone { friction } => lcp.add_contact(member, friction, pyramid),
                Set::Interval { low, high } => lcp.add_interval(member, low, high),
                // `solve` refuses rolling friction for this method.
                Set::Cylinder { .. } => {}
            }
        }
        let rows = island.reduced.iter();
        let free: Vec<f64> = rows.map(|row| velocity(row, &lcp.base)).collect();
        let p = lcp.unknowns.iter().map(|(unknown, _)| match *unknown {
            Unknown::Impulse { along, .. } => project(along, &free),
            Unknown::Slip { allowance, .. } => allowance,
        });
        let p: Vec<f64> = p.collect();
        // What the elimination cancels leaves rounding in p, so the eliminated rows count too.
        let demands = island.bilateral().map(|m| free[m.rows.start].abs());
        lcp.unit = demands.chain(p.iter().map(|p| -p)).fold(lcp.unit, f64::max);
        lcp.p = p.iter().map(|p| (p / lcp.unit).min(f64::MAX)).collect();
        lcp
    }

    fn add_contact(&mut self, member: &Member, friction: f64, pyramid: &Pyramid) {
        let (row, normal) = (member.rows.start, Some(self.unknowns.len()));
        self.add_impulse(member, [(row, 1.0), (row, 0.0)], None);
        if friction > 0.0 {
            let slip = Some(self.unknowns.len() + pyramid.0.len());
            for &[first, second] in &pyramid.0 {
                self.add_impulse(member, [(row + 1, first), (row + 2, second)], slip);
            }
            self.add_slip(member, 0.0, friction, normal);
        }
    }

    fn add_interval(&mut self, member: &Member, low: f64, high: f64) {
        let (row, base) = (member.rows.start, 0f64.max(low).min(high));
        self.base[row] = base;
        for (sign, allowance) in [(1.0, high - base), (-1.0, base - low)] {
            if allowance > 0.0 {
                let slip = allowance.is_finite().then_some(self.unknowns.len() + 1);
                self.add_impulse(member, [(row, sign), (row, 0.0)], slip);
                if slip.is_some() {
                    self.add_slip(member, allowance, 0.0, None);
                }
            }
        }
    }

    fn add_impulse(&mut self, member: &Member, along: [(usize, f64); 2], slip: Option<usize>) {
        (self.unknowns).push((Unknown::Impulse { along, slip }, member.root));
    }

    fn add_slip(&mut self, member: &Member, allowance: f64, friction: f64, normal: Option<usize>) {
        let slip = Unknown::Slip {
            allowance,
            friction,
            normal,
        };
        self.unknowns.push((slip, member.root));
    }

    /// Of A.
    pub fn entry(&self, i: usize, j: usize) -> f64 {
        use Unknown::{Impulse, Slip};
        match (self.unknowns[i].0, self.unknowns[j].0) {
            (Impulse { along: own, .. }, Impulse { along, .. }) => {
                let term = |&(row, share): &(usize, f64)| {
                    share * project(along, &self.island.reduced[row])
                };
                own.iter().map(term).sum()
            }
            (Impulse { slip, .. }, Slip { .. }) => f64::from(slip == Some(j)),
            (
                Slip {
                    friction, normal, ..
                },
                Impulse { slip, .. },
            ) => friction * f64::from(normal == Some(j)) - f64::from(slip == Some(i)),
            (Slip { .. }, Slip { .. }) => 0.0,
        }
    }

    /// Those of all the island's rows, scaled.
    pub fn impulses(&self, z: &[f64]) -> Vec<f64> {
        let mut impulses = self.base.clone();
        for ((unknown, _), z) in self.unknowns.iter().zip(z) {
            if let Unknown::Impulse { along, .. } = unknown {
                (along.iter()).for_each(|&(row, share)| impulses[row] += share * self.unit * z);
            }
        }
        self.island.substitute(&mut impulses);
        impulses
    }

    /// The largest |min(z, w)|, or velocity of a bilateral row. It trusts no elimination or pivot.
    pub fn residual_speed(&self, z: &[f64]) -> f64 {
        let velocities = self.island.velocities(&self.impulses(z));
        let unknowns = self.unknowns.iter().enumerate();
        let misses = unknowns.map(|(i, &(unknown, root))| {
            let w = match unknown {
                Unknown::Impulse { along, slip } => {
                    project(along, &velocities) + slip.map_or(0.0, |slip| self.unit * z[slip])
                }
                Unknown::Slip { allowance, .. } => {
                    let terms = z.iter().enumerate().map(|(j, z)| self.entry(i, j) * z);
                    allowance + self.unit * terms.sum::<f64>()
                }
            };
            // A huge impulse swallows its error in rounding, and must not pass for a solution.
            let own = self.unit * z[i];
            (own.min(w).abs() + f64::EPSILON * own) / root
        });
        let bilateral = self.island.bilateral();
        let slips = bilateral.map(|member| velocities[member.rows.start].abs() / member.root);
        match velocities.iter().chain(z).all(|value| value.is_finite()) {
            true => misses.chain(slips).fold(0.0, f64::max),
            false => f64::INFINITY,
        }
    }

    /// The most speed that this value of a w stands for.
    pub fn speed_of(&self, w: f64) -> f64 {
        let roots = self.island.members.iter().map(|member| member.root);
        self.unit * w / roots.fold(f64::INFINITY, f64::min)
    }
}

fn project(along: [(usize, f64); 2], values: &[f64]) -> f64 {
    along.iter().map(|&(row, share)| share * values[row]).sum()
}
