//! How fast a joint's load swings the bodies that it joins. Twin of `swing_frequency` in
//! `shaders/machines/joints.wgsl`.
//!
//! A pull on a lever acts as a spring against turning. Its direction is fixed within a step, so a
//! light link under a heavy load needs steps that follow that spring.

use glam::DVec3;
use granum_engine::Freedom;

use crate::rigid::BodyPair;

/// An upper estimate of the angular frequency. `axis` is that of a hinge, and `length` that of a
/// rod or tether.
pub fn swing_frequency(
    freedom: Freedom,
    ends: &BodyPair<'_>,
    force: DVec3,
    axis: DVec3,
    length: f64,
) -> f64 {
    let sides = ends.ends.iter().zip(ends.levers);
    let squares = sides.map(|(end, lever)| {
        let about_lever = || {
            let across = end.mobility.most_at(lever) - end.mobility.linear;
            force.dot(lever).abs() * across / lever.length_squared().max(f64::MIN_POSITIVE)
        };
        match freedom {
            Freedom::Fixed | Freedom::Prismatic => 0.0,
            Freedom::Revolute => {
                let stiffness = force.dot(lever.reject_from_normalized(axis)).abs();
                stiffness * axis.dot(end.mobility.angular * axis)
            }
            Freedom::Ball => about_lever(),
            // In a string of beads each is pulled aside by two.
            Freedom::Rod | Freedom::Tether => {
                about_lever() + 2.0 * force.length() * end.mobility.most_at(lever) / length.max(1.0)
            }
        }
    });
    squares.sum::<f64>().max(0.0).sqrt()
}
