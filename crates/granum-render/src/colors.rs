//! Colours, as sRGB from 0 to 255, and the light that falls on them.

use glam::Vec3;

pub(crate) type Color = Vec3;

pub(crate) const PAPER: Color = Color::splat(255.0);
pub(crate) const INK: Color = Color::new(40.0, 48.0, 60.0);
pub(crate) const GLASS: Color = Color::new(128.0, 150.0, 176.0);
pub(crate) const RIM: Color = Color::new(72.0, 88.0, 110.0);
pub(crate) const FLOOR: [Color; 2] = [
    Color::new(236.0, 238.0, 241.0),
    Color::new(226.0, 229.0, 234.0),
];
pub(crate) const STEEL: Color = Color::new(186.0, 196.0, 208.0);
/// Of the grains among force chains, or beside a wall's map.
pub(crate) const FAINT: Color = Color::new(215.0, 218.0, 224.0);

/// From blue to red. None is dark, so that shading shows on all.
pub(crate) const RAMP: [Color; 5] = [
    Color::new(72.0, 118.0, 214.0),
    Color::new(52.0, 184.0, 196.0),
    Color::new(176.0, 218.0, 104.0),
    Color::new(253.0, 190.0, 60.0),
    Color::new(228.0, 66.0, 52.0),
];
const KINDS: [Color; 8] = [
    Color::new(72.0, 128.0, 214.0),
    Color::new(244.0, 160.0, 52.0),
    Color::new(70.0, 176.0, 128.0),
    Color::new(220.0, 84.0, 76.0),
    Color::new(156.0, 116.0, 204.0),
    Color::new(84.0, 196.0, 220.0),
    Color::new(164.0, 120.0, 84.0),
    Color::new(232.0, 136.0, 188.0),
];
const KIND_NAMES: [&str; KINDS.len()] = [
    "blue", "orange", "green", "red", "purple", "cyan", "brown", "pink",
];
/// Duller than the grains, to stand apart from them.
const BODIES: [Color; 5] = [
    Color::new(238.0, 178.0, 74.0),
    Color::new(150.0, 160.0, 174.0),
    Color::new(204.0, 128.0, 92.0),
    Color::new(112.0, 122.0, 138.0),
    Color::new(206.0, 190.0, 160.0),
];
/// From the upper left, in the screen's axes.
const LIGHT: Vec3 = Vec3::new(-0.38, -0.6, 0.704);
/// Halfway between the light and the viewer.
const GLEAM: Vec3 = Vec3::new(-0.206, -0.325, 0.923);

/// The colour at this share of a scale.
pub(crate) fn ramp(share: f32) -> Color {
    let place = share.clamp(0.0, 1.0) * (RAMP.len() - 1) as f32;
    let below = (place as usize).min(RAMP.len() - 2);
    RAMP[below].lerp(RAMP[below + 1], place - below as f32)
}

/// For the one of this rank among materials or curves.
pub(crate) fn kind(rank: usize) -> Color {
    KINDS[rank % KINDS.len()]
}

/// For the materials of these names. One that is called `red` must not be blue.
pub(crate) fn of_materials(names: &[String]) -> Vec<Color> {
    let own = |name: &str| KIND_NAMES.iter().position(|k| name.eq_ignore_ascii_case(k));
    let mut free = (0..).filter(|&rank| names.iter().all(|name| own(name) != Some(rank)));
    let rank = |name: &String| own(name).or_else(|| free.next());
    names.iter().flat_map(rank).map(kind).collect()
}

pub(crate) fn body(index: usize) -> Color {
    BODIES[index % BODIES.len()]
}

/// As a page takes it.
pub(crate) fn css(color: Color) -> String {
    let [r, g, b] = color.to_array().map(|channel| channel as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// A matt surface with this unit normal.
pub(crate) fn lit(color: Color, normal: Vec3) -> Color {
    color * (0.5 + 0.16 * normal.z + 0.43 * normal.dot(LIGHT).max(0.0))
}

/// A smooth surface with this unit normal.
pub(crate) fn glossy(color: Color, normal: Vec3) -> Color {
    let gleam = (0..5).fold(normal.dot(GLEAM).max(0.0), |power, _| power * power);
    lit(color, normal) + 60.0 * gleam
}
