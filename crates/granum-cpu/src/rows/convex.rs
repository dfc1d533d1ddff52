//! The contacts of convex grains, as the rows take them. Twin of `shaders/convex/contacts.wgsl`.
//!
//! To the solve a convex grain is the sphere around it. For each contact that sphere is *shifted* until it
//! touches there, and moves as that part of the grain does. So all that holds for spheres holds for it.

use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};
use granum_base::lanes::{Real, Vectors, Wide, Wide3};
use granum_engine::ContactMemory;

/// One of the points at which a convex grain may touch another grain or a wall.
#[derive(Clone, Copy)]
pub struct ConvexContact {
    /// Towards the owner.
    pub normal: [f32; 3],
    pub gap: f32,
    /// Of the owner's sphere and of the other's, in their radii.
    pub shifts: [[f32; 3]; 2],
    /// Its part in the crushing force and in the impacts of all these points: see `SHARING_BAND`.
    pub share: f32,
    /// See [`WALL_KEY`](granum_engine::WALL_KEY).
    pub key: u32,
    /// The slot of the other grain, or the wall's triangle.
    pub place: u32,
}

/// The shifts of eight contacts.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct PackShifts<T>(pub [Vectors<T>; 2]);

granum_base::stored! {
    ConvexContact { normal, gap, shifts, share, key, place }
    PackShifts<T> { 0 }
}

pub fn widened(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

impl ConvexContact {
    /// See [`ContactMemory::mark`].
    pub fn mark(&self) -> DVec3 {
        ContactMemory::mark(self.normal.into(), self.shifts.map(Vec3::from)).as_dvec3()
    }
}

impl<T: Real> PackShifts<T> {
    /// Bounds on the change of a contact's normal and tangential speed for a unit of impulse, which the two
    /// sides' turning gives. Each includes the coupling of the two directions, or a sweep would overshoot.
    #[inline(always)]
    pub fn mobilities<S: Simd>(
        &self,
        simd: S,
        normal: Wide3<S, T>,
        spin_mobilities: [Wide<S, T>; 2],
    ) -> [Wide<S, T>; 2] {
        let [
            (own_normal, own_slip, own_coupling),
            (other_normal, other_slip, other_coupling),
        ] = [(0, -1.0), (1, 1.0)].map(
            #[inline(always)]
            |(side, sign): (usize, f64)| {
                let (shift, mobility) = (self.0[side].load(simd), spin_mobilities[side]);
                let across = shift.plus(-shift.dot(normal), normal);
                let (along, across2) = (shift.dot(normal) + T::from_f64(sign), across.dot(across));
                (
                    mobility * across2,
                    mobility * along.mul_add(along, across2),
                    across * (mobility * along),
                )
            },
        );
        let coupling = own_coupling + other_coupling;
        let coupling = coupling.dot(coupling).sqrt();
        [
            own_normal + other_normal + coupling,
            own_slip + other_slip + coupling,
        ]
    }
}
