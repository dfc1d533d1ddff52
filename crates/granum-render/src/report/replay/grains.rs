//! The grains of the replay's frames, and the scales of their colours.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::packing::Packed;
use crate::ColorBy;
use crate::extent::{usual_range, whole_range, without_strays};
use crate::frame::{Frame, values};
use crate::legend::Coloring;
use crate::scale::rounded;
use crate::scene_info::SceneInfo;

const COLORS: [(&str, ColorBy); 4] = [
    ("speed", ColorBy::Speed),
    ("size", ColorBy::Size),
    ("material", ColorBy::Material),
    ("force", ColorBy::Force),
];
/// A grain this many times the bed's span away from it is left out, since the steps of all
/// positions would grow with its distance.
const REACH: f64 = 20.0;
/// The values of a frame that count towards a scale.
const SAMPLE: usize = 2000;

pub(super) struct Grains {
    one_in: u32,
    frames: Vec<Value>,
    /// In the order of `COLORS`.
    samples: [Vec<f64>; COLORS.len()],
    materials: BTreeSet<usize>,
    /// The corners of the triangles of each convex shape, by its index.
    pub surfaces: Map<String, Value>,
}

impl Grains {
    /// One grain in `one_in` is kept, and the same ones in every frame.
    pub fn new(one_in: u32) -> Self {
        Self {
            one_in,
            frames: Vec::new(),
            samples: Default::default(),
            materials: BTreeSet::new(),
            surfaces: Map::new(),
        }
    }

    pub fn add(&mut self, frame: &Frame, packed: &mut Packed) {
        let kept = self.kept(frame);
        let centers = Vec::from_iter(kept.iter().map(|&n| frame.centers[n]));
        let mut arrays = json!({
            "centers": packed.points(&centers),
            "enlarged": f64::from(self.one_in).cbrt(),
        });
        if !frame.solids.poses.is_empty() {
            let poses = kept.iter().map(|&n| frame.solids.poses[n]);
            // A byte of 0 stands for a sphere.
            arrays["shapes"] = packed.indices(&Vec::from_iter(
                poses.clone().map(|(shape, _)| (shape + 1) as f32),
            ));
            arrays["rotations"] = packed.rotations(poses.map(|(_, rotation)| rotation));
        }
        for (shape, surface) in &frame.solids.surfaces {
            let corners = || {
                Vec::from_iter(
                    surface
                        .iter()
                        .flatten()
                        .flat_map(|corner| corner.to_array()),
                )
            };
            self.surfaces
                .entry((shape + 1).to_string())
                .or_insert_with(|| packed.floats(&corners()));
        }
        for ((name, color), samples) in COLORS.into_iter().zip(&mut self.samples) {
            let all = values(&frame.arrays, color).filter(|all| all.len() == frame.centers.len());
            let Some(all) = all else { continue };
            let values = Vec::from_iter(kept.iter().map(|&n| all[n]));
            let sample = values.iter().step_by((values.len() / SAMPLE) | 1);
            samples.extend(sample.map(|&value| f64::from(value)));
            arrays[name] = if color == ColorBy::Material {
                let runs = values.chunk_by(f32::eq);
                self.materials.extend(runs.map(|run| run[0] as usize));
                packed.indices(&values)
            } else {
                packed.magnitudes(&values)
            };
        }
        self.frames.push(arrays);
    }

    /// The places of the spheres that are packed.
    fn kept(&self, frame: &Frame) -> Vec<usize> {
        let ids = frame.arrays.whole("id").unwrap_or_default();
        // Multiples of the golden ratio spread evenly, and follow no row of a lattice.
        let is_drawn = |&id: &i32| (id as u32).wrapping_mul(0x9e37_79b9) <= u32::MAX / self.one_in;
        let all = 0..frame.centers.len();
        let mut kept = Vec::from_iter(all.filter(|&n| ids.get(n).is_none_or(is_drawn)));
        let centers = Vec::from_iter(kept.iter().map(|&n| frame.centers[n]));
        let [low, high] = without_strays(&centers, REACH);
        kept.retain(|&n| (frame.centers[n].cmpge(low) & frame.centers[n].cmple(high)).all());
        kept
    }

    /// The arrays of each frame, and the colourings that they allow.
    pub fn finish(self, info: &SceneInfo) -> (Vec<Value>, Vec<(&'static str, Coloring)>) {
        let sampled = (COLORS.into_iter().zip(self.samples)).filter(|(_, all)| !all.is_empty());
        let colorings = sampled.map(|((name, color), mut samples)| {
            let range = match color {
                ColorBy::Size => whole_range(&mut samples),
                _ => usual_range(&mut samples),
            };
            let range = rounded(range, 8);
            (
                name,
                Coloring::of_grains(color, range, &self.materials, info),
            )
        });
        (self.frames, colorings.collect())
    }
}
