//! Filling the pixels of shapes, in bands of rows that threads take in any order.
//!
//! The first pass finds the nearest solid at each sample. The second darkens hollows, lays the
//! see-through panes over them, and averages the samples of each pixel.

use std::ops::Range;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::colors::{self, Color};
use crate::picture::Picture;

/// Along each side of a pixel.
pub(crate) const SAMPLES: usize = 2;
/// The rows of samples in a band.
const BAND: usize = 16 * SAMPLES;
/// In samples. No smaller circle is sure to cover one.
const LEAST_RADIUS: f32 = 0.71;
/// Half the width of a line, in samples.
const LINE: f32 = 1.0;
/// A pane this far behind a solid, in samples, still shows, so that one in its surface is even.
const LIFT: f32 = 0.25;
/// The depth of a sample that nothing covers.
const FAR: f32 = -1e30;
/// Where a pixel looks for neighbours that shade it, each way, in units of the shadows' reach.
const TAPS: [[f32; 2]; 6] = [
    [1.0, 0.2],
    [-0.2, 1.0],
    [0.5, 0.5],
    [-0.5, 0.45],
    [0.35, -0.1],
    [0.1, 0.35],
];

/// In samples, with z towards the viewer.
#[derive(Default)]
pub(crate) struct Shapes {
    pub capsules: Vec<Capsule>,
    pub solids: Vec<Face>,
    /// Of nearly one colour, so that their order hardly shows.
    pub panes: Vec<Face>,
}

/// All that is within `radius` of a segment: a sphere, if its ends are the same.
pub(crate) struct Capsule {
    pub ends: [Vec3; 2],
    pub radius: f32,
    pub color: Color,
}

pub(crate) struct Face {
    pub corners: [Vec3; 3],
    pub color: Color,
    pub opacity: f32,
}

/// Some rows of samples.
struct Band {
    rows: Range<usize>,
    width: usize,
}

impl Shapes {
    /// Adds the edge of a wall.
    pub fn add_line(&mut self, [from, to]: [Vec3; 2]) {
        let side = ((to - from).truncate().perp().normalize_or_zero() * LINE).extend(0.0);
        // Lifted, to show on a surface that it lies in.
        let [from, to] = [from, to].map(|end| end + 3.0 * LINE * Vec3::Z);
        let halves = [
            [from - side, to - side, to + side],
            [from - side, to + side, from + side],
        ];
        self.panes.extend(halves.map(|corners| Face {
            corners,
            color: colors::RIM,
            opacity: 0.6,
        }));
    }

    /// `reach` is how far a thing shades its neighbours, in samples.
    pub fn draw(&self, size: [usize; 2], reach: f32) -> Picture {
        let [width, height] = size.map(|pixels| pixels * SAMPLES);
        let band = |n: usize| Band {
            rows: n * BAND..height.min((n + 1) * BAND),
            width,
        };
        let capsules = by_band(&self.capsules, height, Capsule::heights);
        let solids = by_band(&self.solids, height, Face::heights);
        let panes = by_band(&self.panes, height, Face::heights);

        let mut depths = vec![FAR; width * height];
        let bands = depths.par_chunks_mut(width * BAND).enumerate();
        let owners =
            bands.map(|(n, depths)| self.nearest(&band(n), &capsules[n], &solids[n], depths));
        let owners: Vec<Vec<u32>> = owners.collect();

        let mut picture = Picture::blank(size);
        let bands = picture.pixels.par_chunks_mut(size[0] * BAND / SAMPLES);
        bands.enumerate().for_each(|(n, pixels)| {
            let band = band(n);
            let mut colors = self.shade(&band, &owners[n], &depths, reach);
            let depths = &depths[band.rows.start * width..];
            for pane in panes[n].iter().map(|&pane| &self.panes[pane as usize]) {
                pane.cover(&band, |at, depth| {
                    if depth + LIFT >= depths[at] {
                        colors[at] = colors[at].lerp(pane.color, pane.opacity);
                    }
                });
            }
            average(&colors, width, pixels);
        });
        picture
    }

    /// The solid that is seen at each sample: a capsule by its index, then the faces, then none.
    fn nearest(
        &self,
        band: &Band,
        capsules: &[u32],
        faces: &[u32],
        depths: &mut [f32],
    ) -> Vec<u32> {
        let mut owners = vec![u32::MAX; depths.len()];
        let mut offer = |owner: u32, at: usize, depth: f32| {
            if depth > depths[at] {
                (depths[at], owners[at]) = (depth, owner);
            }
        };
        for &capsule in capsules {
            self.capsules[capsule as usize].cover(band, |at, depth| offer(capsule, at, depth));
        }
        for &face in faces {
            let owner = self.capsules.len() as u32 + face;
            self.solids[face as usize].cover(band, |at, depth| offer(owner, at, depth));
        }
        owners
    }

    fn shade(&self, band: &Band, owners: &[u32], depths: &[f32], reach: f32) -> Vec<Color> {
        let taps = TAPS.map(|tap| tap.map(|way| (way * reach) as isize));
        let mut colors = vec![colors::PAPER; owners.len()];
        // One value serves the samples of a pixel that show one solid.
        let mut daylight = vec![(u32::MAX, 1.0); band.width / SAMPLES];
        let rows = colors.chunks_mut(band.width).zip(owners.chunks(band.width));
        for (y, (colors, owners)) in band.rows.clone().zip(rows) {
            if y % SAMPLES == 0 {
                daylight.fill((u32::MAX, 1.0));
            }
            for (x, (color, &owner)) in colors.iter_mut().zip(owners).enumerate() {
                if owner == u32::MAX {
                    continue;
                }
                let own = match self.capsules.get(owner as usize) {
                    Some(capsule) => colors::glossy(capsule.color, capsule.normal(center_of(x, y))),
                    None => self.solids[owner as usize - self.capsules.len()].color,
                };
                let known = &mut daylight[x / SAMPLES];
                if known.0 != owner {
                    *known = (owner, openness(depths, band.width, [x, y], &taps, reach));
                }
                *color = own * known.1;
            }
        }
        colors
    }
}

/// The share of the light that reaches a sample: less where both neighbours stand in front of it,
/// which leaves flat slopes as they are.
fn openness(
    depths: &[f32],
    width: usize,
    [x, y]: [usize; 2],
    taps: &[[isize; 2]],
    reach: f32,
) -> f32 {
    let own = depths[y * width + x];
    let rise = |dx: isize, dy: isize| {
        let (x, y) = (x.checked_add_signed(dx)?, y.checked_add_signed(dy)?);
        let depth = depths.get(y * width + x).filter(|_| x < width)?;
        Some(depth - own)
    };
    let mut shadow = 0.0;
    for &[dx, dy] in taps {
        if let (Some(one), Some(other)) = (rise(dx, dy), rise(-dx, -dy)) {
            let hollow = ((one + other) / (2.0 * reach)).max(0.0);
            // What is far in front casts no shadow.
            shadow += hollow.min(1.0) / (1.0 + 0.1 * hollow * hollow);
        }
    }
    1.0 - 0.7 * shadow / taps.len() as f32
}

fn average(colors: &[Color], width: usize, pixels: &mut [[u8; 3]]) {
    let rows = pixels.chunks_mut(width / SAMPLES);
    for (pixels, colors) in rows.zip(colors.chunks(width * SAMPLES)) {
        for (x, pixel) in pixels.iter_mut().enumerate() {
            let mut sum = Color::ZERO;
            for n in 0..SAMPLES * SAMPLES {
                sum += colors[n / SAMPLES * width + x * SAMPLES + n % SAMPLES];
            }
            let mean = sum / (SAMPLES * SAMPLES) as f32 + 0.5;
            *pixel = [mean.x as u8, mean.y as u8, mean.z as u8];
        }
    }
}

/// The indices of the shapes that reach into each band.
fn by_band<T>(shapes: &[T], height: usize, heights: impl Fn(&T) -> [f32; 2]) -> Vec<Vec<u32>> {
    let mut bands = vec![Vec::new(); height.div_ceil(BAND)];
    for (index, shape) in (0..).zip(shapes) {
        let rows = between(heights(shape), &(0..height));
        if !rows.is_empty() {
            let reached = &mut bands[rows.start / BAND..=(rows.end - 1) / BAND];
            reached.iter_mut().for_each(|band| band.push(index));
        }
    }
    bands
}

/// Those of `limits` whose centres are after `low` and up to `high`, so that neighbours share none.
fn between([low, high]: [f32; 2], limits: &Range<usize>) -> Range<usize> {
    ((low + 0.5) as usize).max(limits.start)..((high + 0.5) as usize).min(limits.end)
}

fn center_of(x: usize, y: usize) -> Vec2 {
    Vec2::new(x as f32 + 0.5, y as f32 + 0.5)
}

impl Capsule {
    fn size(&self) -> f32 {
        self.radius.max(LEAST_RADIUS)
    }

    fn heights(&self) -> [f32; 2] {
        let ([from, to], radius) = (self.ends, self.size());
        [from.y.min(to.y) - radius, from.y.max(to.y) + radius]
    }

    /// The point of its axis that seems nearest to `sample`.
    fn core(&self, sample: Vec2) -> Vec3 {
        let [from, to] = self.ends;
        let along = (to - from).truncate();
        if along == Vec2::ZERO {
            return from;
        }
        let share = (sample - from.truncate()).dot(along) / along.length_squared();
        from.lerp(to, share.clamp(0.0, 1.0))
    }

    fn normal(&self, sample: Vec2) -> Vec3 {
        let off = (sample - self.core(sample).truncate()) / self.size();
        off.extend((1.0 - off.length_squared()).max(0.0).sqrt())
    }

    /// Visits each sample that it covers, with its index in the band and the depth there.
    fn cover(&self, band: &Band, mut visit: impl FnMut(usize, f32)) {
        let ([from, to], radius) = (self.ends, self.size());
        let sides = [from.x.min(to.x) - radius, from.x.max(to.x) + radius];
        let columns = between(sides, &(0..band.width));
        for y in between(self.heights(), &band.rows) {
            let row = (y - band.rows.start) * band.width;
            for x in columns.clone() {
                let sample = center_of(x, y);
                let core = self.core(sample);
                let height_squared = radius * radius - sample.distance_squared(core.truncate());
                if height_squared >= 0.0 {
                    visit(row + x, core.z + height_squared.sqrt());
                }
            }
        }
    }
}

impl Face {
    fn heights(&self) -> [f32; 2] {
        let [a, b, c] = self.corners.map(|corner| corner.y);
        [a.min(b).min(c), a.max(b).max(c)]
    }

    /// As [`Capsule::cover`]. Faces that share an edge cover each sample along it once.
    fn cover(&self, band: &Band, mut visit: impl FnMut(usize, f32)) {
        let mut corners = self.corners;
        corners.sort_unstable_by(|a, b| a.y.total_cmp(&b.y));
        let [top, middle, bottom] = corners;
        for y in between([top.y, bottom.y], &band.rows) {
            let level = y as f32 + 0.5;
            let on =
                |from: Vec3, to: Vec3| from + (to - from) * ((level - from.y) / (to.y - from.y));
            let long = on(top, bottom);
            let short = if level <= middle.y {
                on(top, middle)
            } else {
                on(middle, bottom)
            };
            let (left, right) = if long.x < short.x {
                (long, short)
            } else {
                (short, long)
            };
            let slope = (right.z - left.z) / (right.x - left.x);
            let row = (y - band.rows.start) * band.width;
            for x in between([left.x, right.x], &(0..band.width)) {
                visit(row + x, left.z + slope * (x as f32 + 0.5 - left.x));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(capsules: Vec<Capsule>, panes: Vec<Face>) -> Picture {
        let shapes = Shapes {
            capsules,
            solids: Vec::new(),
            panes,
        };
        shapes.draw([40, 40], 4.0)
    }

    fn ball(x: f32, z: f32, color: Color) -> Capsule {
        Capsule {
            ends: [Vec3::new(x, 40.0, z); 2],
            radius: 20.0,
            color,
        }
    }

    #[test]
    fn the_nearer_sphere_hides_the_other_and_has_its_area() {
        let (red, blue) = (Color::X * 200.0, Color::Z * 200.0);
        for capsules in [
            vec![ball(40.0, 50.0, red), ball(50.0, 0.0, blue)],
            vec![ball(50.0, 0.0, blue), ball(40.0, 50.0, red)],
        ] {
            let picture = draw(capsules, Vec::new());
            let reds = picture.pixels.iter().filter(|[r, _, b]| r > b).count();
            assert!((300..345).contains(&reds), "{reds} pixels for π 10²");
        }
    }

    #[test]
    fn panes_that_share_an_edge_leave_no_seam() {
        let [a, b, c, d] =
            [(0, 0), (80, 0), (80, 80), (0, 80)].map(|(x, y)| Vec3::new(x as f32, y as f32, 0.0));
        let pane = |corners| Face {
            corners,
            color: Color::ZERO,
            opacity: 0.2,
        };
        let picture = draw(Vec::new(), vec![pane([a, b, c]), pane([a, c, d])]);
        assert!(picture.pixels.iter().all(|&pixel| pixel == [204; 3]));
    }
}
