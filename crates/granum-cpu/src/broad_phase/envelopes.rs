//! Sizes each grain's envelope: how far it is expected to move in this attempt at most.

use fearless_simd::dispatch;

use granum_engine::params::ESCAPE_FACTOR;
use rayon::prelude::*;

use crate::contacts::Contacts;
use crate::control::{Attempt, Pass};
use crate::grains::{Grains, Proxy, by_tile};
use crate::setup::Setup;
use granum_base::lanes::Real;

pub fn size_envelopes<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    contacts: &Contacts<T>,
    grains: &mut Grains,
) {
    (grains.proxies).resize(grains.spheres.len(), Proxy::default());
    let fall = attempt.gravity.length() * attempt.horizon * attempt.horizon;
    // A projection must keep the contacts that the main pass has loaded.
    let horizon = if attempt.pass == Pass::Separation {
        0.0
    } else {
        attempt.horizon
    };
    let (size, margin) = (setup.tile_size(), setup.params.envelope_margin);
    let tiles = by_tile(&mut grains.balls, &grains.spheres, size);
    let tiles = tiles.zip(grains.proxies.par_chunks_mut(size)).enumerate();
    tiles.for_each(|(tile, ((balls, spheres), proxies))| {
        dispatch!(setup.level, _ => {
            for ((proxy, sphere), index) in proxies.iter_mut().zip(spheres).zip(tile * size..) {
                let mut envelope =
                    margin * sphere.radius + horizon * sphere.velocity.length() + fall;
                if attempt.widening && sphere.inverse_mass > 0.0 {
                    let travel = attempt.step * contacts.motions.solved[index].velocity().length();
                    envelope = envelope.max(widened(margin * sphere.radius, proxy.envelope.into(), travel));
                }
                proxy.envelope = envelope as f32;
            }
            balls.place(spheres, proxies);
        })
    });
}

/// An envelope that holds the `last` one, and beyond its `margin` the `travel` that the last solve gave the sphere.
fn widened(margin: f64, last: f64, travel: f64) -> f64 {
    let factor = if travel > last { ESCAPE_FACTOR } else { 1.0 };
    last.max(margin + factor * travel)
}
