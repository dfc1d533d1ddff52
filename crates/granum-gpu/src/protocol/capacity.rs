//! What a scene uses, and how much of each thing the arrays can hold.

use granum_base::stored;
use granum_engine::params::bucket_bits;

use super::constants::snake_case;
use super::models::Model;

macro_rules! features {
    ($($(#[$doc:meta])* $field:ident = $constant:ident,)*) => {
        /// What a scene uses. Kernels and arrays for the rest are left out.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Features {
            /// A bit for each [`Model`].
            pub models: u32,
            $($(#[$doc])* pub $field: bool,)*
        }

        stored! { Features { models, $($field),* } }

        impl Features {
            /// The name and value of each feature's constant in the WGSL.
            pub fn constants(self) -> impl Iterator<Item = (String, bool)> {
                let of_models = Model::ALL.iter().map(move |&model| {
                    (format!("HAS_{}", snake_case(model).to_uppercase()), self.model(model))
                });
                [$((stringify!($constant).to_owned(), self.$field)),*].into_iter().chain(of_models)
            }

            pub fn model(self, model: Model) -> bool {
                self.models & 1 << model as u32 != 0
            }

            /// Those whose constants `is_used` accepts.
            #[cfg(test)]
            pub fn chosen(is_used: impl Fn(&str) -> bool) -> Self {
                let names = Self::default().constants().map(|(name, _)| name);
                let mut used = names.map(|name| is_used(&name));
                Self {
                    $($field: used.next().unwrap(),)*
                    models: used.zip(0..).map(|(is_used, bit)| u32::from(is_used) << bit).sum(),
                }
            }
        }
    };
}

features! {
    /// False until the first grain is added.
    grains = HAS_GRAINS,
    /// Whether the pairs of materials differ in their friction.
    frictions = HAS_FRICTIONS,
    /// These two say which shapes the walls and parts have, besides planes.
    meshes = HAS_MESHES,
    revolved = HAS_REVOLVED,
    /// Whether the surface of a wall or part moves, or the periodic cell strains.
    drift = HAS_DRIFT,
    pistons = HAS_PISTONS,
    /// Whether pistons, measures or parts need the array `Sum`.
    sums = HAS_SUMS,
    periodic = PERIODIC,
    fixed_grains = HAS_FIXED,
    /// Gauss-Jacobi or accelerated gradient descent.
    jacobi = JACOBI,
    /// Poisson's law, post-stabilisation or RATTLE.
    extra_passes = HAS_EXTRA_PASSES,
    clumps = HAS_CLUMPS,
    /// Whether any of those is a convex solid.
    convex = HAS_CONVEX,
    bodies = HAS_BODIES,
    /// Whether grains can meet the bodies.
    parts = HAS_PARTS,
    /// Whether the device can find the contacts of bodies with each other and with walls.
    body_search = FINDS_BODY_CONTACTS,
    /// Whether the world is one of several ranks.
    ranks = ON_RANKS,
    breakage = HAS_BREAKAGE,
    air = HAS_AIR,
    /// Whether grains collide one by one before the solve.
    collisions = HAS_COLLISIONS,
    /// Whether contacts may give back stored energy, or yield at a limit of their force.
    laws = HAS_LAWS,
}

impl Features {
    /// Whether a kernel of its own averages the grains' copies after each sweep, since something
    /// else must then act on them. Otherwise the next sweep does that: see `solve/copies.wgsl`.
    pub fn reconciles(self) -> bool {
        self.clumps || self.pistons || self.ranks || self.jacobi
    }

    pub fn shapes(self) -> bool {
        self.body_search || self.convex
    }

    /// Whether all that the warm start does is in proportion to the grains' impulses, so that the
    /// first sweep can scale it. Otherwise it is built and applied again.
    pub fn sweep_rescales(self) -> bool {
        !self.reconciles() && !self.bodies && !self.laws && self.models == 0
    }
}

/// How many of each thing the arrays can hold. It only grows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Capacity {
    pub features: Features,
    pub grains: u32,
    pub ids: u32,
    pub pairs: u32,
    /// The active ones, with those of the walls.
    pub contacts: u32,
    pub wall_contacts: u32,
    pub foreign_copies: u32,
    pub walls: u32,
    pub fixed_groups: u32,
    pub nodes: u32,
    pub zones: u32,
    pub sums: u32,
    pub spectra: u32,
    /// Of the grid of the air's velocities.
    pub air_points: u32,
    /// The most entries that one grain adds to the log of crossings in a step.
    pub crossings_per_grain: u32,
    /// The grains that a program can draw.
    pub positions: u32,
    pub supplied: u32,
    pub templates: u32,
    pub bodies: u32,
    pub parts: u32,
    pub joints: u32,
    pub body_contacts: u32,
    pub body_copies: u32,
    pub link_tiles: u32,
    /// These six are of the shapes with which bodies and convex grains collide.
    pub shapes: u32,
    pub shape_vertices: u32,
    pub shape_faces: u32,
    pub shape_edges: u32,
    pub facets: u32,
    pub facet_nodes: u32,
    pub shape_pairs: u32,
    pub halo_slots: u32,
    /// The sweeps whose residuals are kept.
    pub history: u32,
}

stored! {
    Capacity {
        features, grains, ids, pairs, contacts, wall_contacts, foreign_copies, walls, fixed_groups,
        nodes, zones, sums, supplied, templates, bodies, parts, joints, body_contacts, body_copies,
        spectra, air_points, crossings_per_grain, positions,
        link_tiles, shapes, shape_vertices, shape_faces, shape_edges, facets, facet_nodes, shape_pairs, halo_slots,
        history
    }
}

impl Capacity {
    /// The length of the array `Counter`: the start of each bucket, and the end of the last.
    pub fn counters(&self) -> u32 {
        (1 << bucket_bits(self.grains as usize)) + 1
    }

    /// The crossings after which the device pauses for the host to read them.
    pub fn crossing_limit(&self) -> u32 {
        2048 + self.grains / 8
    }

    /// Room for those and for one more step.
    pub fn crossings(&self) -> u32 {
        match self.crossings_per_grain {
            0 => 0,
            each => self
                .grains
                .saturating_mul(each)
                .saturating_add(2 * self.crossing_limit()),
        }
    }

    /// The incidents that the device can record before the host must read them.
    pub fn incidents(&self) -> u32 {
        2048 + self.grains / 8 + u32::from(self.features.breakage) * 2 * self.grains
    }
}
