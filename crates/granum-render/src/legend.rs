//! What colours mean, and the marks around a scene: legend, time, axes and scale bar.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec2, DVec3, Vec2};

use crate::camera::Camera;
use crate::colors::{self, Color};
use crate::extent::Extent;
use crate::picture::{Font, Picture};
use crate::raster::SAMPLES;
use crate::scale::{labels, length, length_unit, round_step, rounded, ticks};
use crate::scene_info::SceneInfo;
use crate::{ColorBy, Style, WallMap};

/// The width of the legend's column, in letters.
const COLUMN: usize = 15;

pub(crate) enum Coloring {
    /// There is nothing to colour.
    Absent,
    Scale {
        title: String,
        /// In SI units.
        range: [f64; 2],
        /// How many of the title's unit make the SI unit.
        factor: f64,
    },
    /// The name and colour of each, by its index.
    Materials(BTreeMap<usize, (String, Color)>),
}

impl Coloring {
    pub fn new(style: &Style, extent: &Extent, info: &SceneInfo) -> Self {
        let range = style.range.unwrap_or_else(|| rounded(extent.range, 8));
        match style.map {
            Some(map) => Self::of_map(map, range),
            None if style.chains => Self::of_grains(ColorBy::Force, range, &extent.materials, info),
            None if extent.radius == 0.0 || !style.grains => Self::Absent,
            None => Self::of_grains(style.color, range, &extent.materials, info),
        }
    }

    pub fn of_grains(
        color: ColorBy,
        range: [f64; 2],
        materials: &BTreeSet<usize>,
        info: &SceneInfo,
    ) -> Self {
        match color {
            ColorBy::Speed => Self::scale("speed", ("m/s", 1.0), range),
            ColorBy::Size => Self::scale("diameter", length_unit(range[1]), range),
            ColorBy::Force => Self::scale("force", ("N", 1.0), range),
            ColorBy::Material => {
                let names = Vec::from_iter(materials.iter().map(|&m| info.material(m)));
                let colors = colors::of_materials(&names);
                let indices = materials.iter().copied();
                Self::Materials(indices.zip(names.into_iter().zip(colors)).collect())
            }
        }
    }

    pub fn of_map(map: WallMap, range: [f64; 2]) -> Self {
        let (what, unit) = map.quantity();
        Self::scale(what, (unit, 1.0), range)
    }

    fn scale(what: &str, (unit, factor): (&str, f64), range: [f64; 2]) -> Self {
        Self::Scale {
            title: format!("{what} ({unit})"),
            range,
            factor,
        }
    }

    /// Where a value lies on the scale, which runs from 0 to 1.
    pub fn share(&self, value: f32) -> f32 {
        match *self {
            Self::Scale {
                range: [low, high], ..
            } => ((f64::from(value) - low) / (high - low)) as f32,
            _ => 0.0,
        }
    }

    pub fn of(&self, value: f32) -> Color {
        match self {
            Self::Materials(all) => all.get(&(value as usize)).map_or(colors::FAINT, |m| m.1),
            _ => colors::ramp(self.share(value)),
        }
    }

    /// The top left and bottom right corner of the room that the marks leave, in pixels.
    pub fn window(&self, size: [usize; 2]) -> [DVec2; 2] {
        let cell = Font::suiting(size).cell().as_dvec2();
        let column = match self {
            Self::Absent => 0,
            _ => COLUMN,
        };
        let corner = DVec2::new(size[0] as f64 - column as f64 * cell.x, size[1] as f64);
        let margin = 0.5 * cell.y + 0.04 * corner;
        [margin, corner - margin]
    }

    /// Adds the marks for the frame of this `time`, in s, of a run whose last is at `end`.
    pub fn mark(&self, picture: &mut Picture, camera: &Camera, [time, end]: [f64; 2]) {
        let font = Font::suiting(picture.size);
        let (cell, [width, height]) = (font.cell(), picture.size.map(|side| side as f32));
        let decimals = (2.0 - end.log10().floor()).clamp(0.0, 12.0) as usize;
        let decimals = if end > 0.0 { decimals } else { 0 };
        let clock = format!("t = {time:.decimals$} s");
        let corner = Vec2::splat(0.6 * cell.y);
        let size = cell * Vec2::new(clock.len() as f32, 1.0);
        picture.fill(corner, size, colors::PAPER);
        picture.text(corner, &clock, font);

        let left = width - COLUMN as f32 * cell.x;
        if !matches!(self, Self::Absent) {
            let size = Vec2::new(width - left + cell.x, height);
            picture.fill(Vec2::new(left - cell.x, 0.0), size, colors::PAPER);
            self.draw(picture, Vec2::new(left, corner.y), font);
        }
        let origin = Vec2::new(2.6 * cell.y, height - 2.6 * cell.y);
        draw_axes(picture, camera, origin, font);
        draw_scale_bar(picture, camera, Vec2::new(left, height - cell.y), font);
    }

    fn draw(&self, picture: &mut Picture, corner: Vec2, font: Font) {
        let (cell, height) = (font.cell(), picture.size[1] as f32);
        let (top, label) = (corner + 1.8 * cell.y * Vec2::Y, (cell.y + cell.x) * Vec2::X);
        match self {
            Self::Absent => {}
            Self::Scale {
                title,
                range,
                factor,
            } => {
                picture.text(corner, title, font);
                let length = (0.42 * height).round();
                for row in 0..=length as usize {
                    let color = colors::ramp(1.0 - row as f32 / length);
                    picture.fill(top + row as f32 * Vec2::Y, Vec2::new(cell.y, 1.0), color);
                }
                let ticks = ticks(range.map(|end| end * factor), 6);
                for (tick, text) in ticks.iter().zip(labels(&ticks)) {
                    let down = (1.0 - self.share((tick / factor) as f32)) * length;
                    let at = top + down.round() * Vec2::Y;
                    let dash = Vec2::new(0.5 * cell.x, 1.0);
                    picture.fill(at + cell.y * Vec2::X, dash, colors::INK);
                    picture.text(at + label - 0.5 * cell.y * Vec2::Y, &text, font);
                }
            }
            Self::Materials(all) => {
                picture.text(corner, "material", font);
                let lines = (0.7 * height / (1.4 * cell.y)) as usize;
                for (rank, (name, color)) in all.values().take(lines).enumerate() {
                    let at = top + 1.4 * cell.y * rank as f32 * Vec2::Y;
                    picture.fill(at, Vec2::splat(cell.y), *color);
                    picture.text(at + label, name, font);
                }
            }
        }
    }
}

fn draw_axes(picture: &mut Picture, camera: &Camera, origin: Vec2, font: Font) {
    let cell = font.cell();
    for (axis, name) in DVec3::AXES.into_iter().zip(["x", "y", "z"]) {
        let seen = camera.turn(axis).truncate().as_vec2();
        if seen.length() > 0.2 {
            let tip = origin + 1.4 * cell.y * seen;
            picture.line(origin, tip);
            let corner = tip + 0.5 * cell.y * seen.normalize() - cell / 2.0;
            picture.text(corner, name, font);
        }
    }
}

fn draw_scale_bar(picture: &mut Picture, camera: &Camera, start: Vec2, font: Font) {
    let (cell, pixels_a_metre) = (font.cell(), camera.scale / SAMPLES as f64);
    // A round step is at most 2.5 times what is asked for.
    let metres = round_step(f64::from(cell.x) * (COLUMN - 2) as f64 / 2.5 / pixels_a_metre);
    let pixels = (metres * pixels_a_metre).round() as f32;
    picture.fill(start, Vec2::new(pixels, 2.0), colors::INK);
    picture.text(start - 1.2 * cell.y * Vec2::Y, &length(metres), font);
}
