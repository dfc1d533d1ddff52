//! Numbers in few bytes. Each method appends an array, and returns what `viewer/recording.js` needs
//! to find it and to unpack it.

use glam::{DVec3, Quat};
use serde_json::{Value, json};

/// Values below this share of the greatest are stored as 0. The 255 steps above it are then at most
/// 4.5% apart.
const LEAST_SHARE: f32 = 1.0 / 65_536.0;

#[derive(Default)]
pub(super) struct Packed(Vec<u8>);

impl Packed {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// 16 bits for each coordinate, within the box around them all.
    pub fn points(&mut self, points: &[DVec3]) -> Value {
        let ends = [DVec3::min, DVec3::max].map(|end| points.iter().copied().reduce(end));
        let [low, high] = ends.map(Option::unwrap_or_default);
        let (at, step) = (self.0.len(), (high - low) / f64::from(u16::MAX));
        for point in points {
            // An axis without extent gives NaN, which becomes 0.
            let steps = ((point - low) / step + 0.5).to_array();
            self.0
                .extend(steps.iter().flat_map(|&n| (n as u16).to_le_bytes()));
        }
        json!({ "at": at, "count": points.len(), "low": low.to_array(), "step": step.to_array() })
    }

    /// A byte for each: 0 for nothing, or 1 to 255 in equal ratios from the least to the greatest.
    pub fn magnitudes(&mut self, values: &[f32]) -> Value {
        let positive = values.iter().copied().filter(|v| v.is_normal() && *v > 0.0);
        let high = positive.clone().fold(f32::MIN_POSITIVE, f32::max);
        let low = positive.fold(high, f32::min).max(LEAST_SHARE * high);
        let (at, steps) = (self.0.len(), 254.0 / (high / low).ln().max(1e-6));
        self.0
            .extend(values.iter().map(|&value| match value >= low {
                true => (1.5 + steps * (value / low).ln()) as u8,
                false => 0,
            }));
        json!({ "at": at, "count": values.len(), "low": low, "high": high })
    }

    /// A byte for each of these whole numbers.
    pub fn indices(&mut self, values: &[f32]) -> Value {
        let at = self.0.len();
        self.0.extend(values.iter().map(|&index| index as u8));
        json!({ "at": at, "count": values.len() })
    }

    /// A byte for each of a quaternion's four numbers, from −1 to 1.
    pub fn rotations(&mut self, rotations: impl Iterator<Item = Quat>) -> Value {
        let at = self.0.len();
        self.0.extend(
            rotations
                .flat_map(|rotation| rotation.to_array().map(|part| (127.0 * part + 127.5) as u8)),
        );
        json!({ "at": at, "count": self.0.len() - at })
    }

    /// 32 bits for each.
    pub fn floats(&mut self, values: &[f32]) -> Value {
        let at = self.0.len();
        self.0
            .extend(values.iter().flat_map(|value| value.to_le_bytes()));
        json!({ "at": at, "count": values.len() })
    }
}
