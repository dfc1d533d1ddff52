//! A frame as shapes on the screen, and as a picture.

use glam::{DVec3, Vec3};
use granum_io::frames::{HalfSpace, PolyData, Tessellation, plane_patch};
use rayon::prelude::*;

use crate::camera::Camera;
use crate::colors::{self, Color};
use crate::extent::Extent;
use crate::frame::{Frame, Wall, triangles};
use crate::legend::Coloring;
use crate::outline::outline;
use crate::picture::Picture;
use crate::raster::{Capsule, Face, Shapes};
use crate::scale::round_step;
use crate::scene_info::SceneInfo;
use crate::{Style, WallLook};

/// How far a plane reaches past the rest, as a share of the scene's longest side.
const MARGIN: f64 = 0.08;
/// A wall shorter than this share of the scene, such as a blade, hides little and is drawn denser.
const TOOL: f64 = 0.4;
/// A glass wall shows its map only from this share of the scale on, so that the parts that were
/// hardly touched hide nothing.
pub(crate) const LEAST_MARKED: f32 = 0.02;
/// In radii. A grain that presses on an opaque wall would otherwise show through it.
const SETBACK: f32 = 0.2;
/// The most tiles along a floor. They show what moves over it.
const TILES: f64 = 16.0;
/// The radius of a grain among force chains, and of the strongest chain, in grain radii.
const CHAIN_SIZES: (f32, f32) = (0.14, 0.5);

/// The camera, colours and sizes that all frames are drawn with.
pub(crate) struct Layout<'a> {
    style: &'a Style,
    pub camera: Camera,
    coloring: Coloring,
    /// The side of the cutting plane that is drawn.
    cut: Option<HalfSpace>,
    /// Of the scene, in m.
    bounds: [DVec3; 2],
    /// Of a typical grain, in m; 0 without grains.
    radius: f64,
}

impl<'a> Layout<'a> {
    pub fn new(extent: &Extent, style: &'a Style, info: &SceneInfo) -> Self {
        let coloring = Coloring::new(style, extent, info);
        let camera = Camera::framing(extent, style, info.up(), coloring.window(style.size));
        let cut = style.cut.map(|cut| {
            let axis = DVec3::AXES[cut.axis];
            HalfSpace {
                point: cut.position.map_or(extent.middle, |along| axis * along),
                normal: axis * -axis.dot(camera.toward()).signum(),
            }
        });
        Self {
            style,
            camera,
            coloring,
            cut,
            bounds: extent.bounds,
            radius: extent.radius,
        }
    }

    /// `end` is the time of the run's last frame, in s.
    pub fn draw(&self, frame: &Frame, end: f64) -> Picture {
        let (size, height) = (self.style.size, self.style.size[1] as f64);
        let reach = (2.0 * self.radius * self.camera.scale).clamp(0.025 * height, 0.08 * height);
        let mut picture = self.shapes(frame).draw(size, reach as f32);
        (self.coloring).mark(&mut picture, &self.camera, [frame.time, end]);
        picture
    }

    /// The part of an endless plane that is shown among `all` planes, and whether it is a floor.
    pub fn patch(&self, plane: HalfSpace, all: &[HalfSpace]) -> (Tessellation, bool) {
        let [low, high] = self.bounds;
        let margin = MARGIN * (high - low).max_element();
        let patch = plane_patch(plane, [low - margin, high + margin], all);
        (patch, self.is_floor(plane, margin))
    }

    fn shapes(&self, frame: &Frame) -> Shapes {
        let mut shapes = Shapes::default();
        if self.style.grains {
            shapes.capsules = self.spheres(frame);
            self.add_convex_grains(frame, &mut shapes);
        }
        shapes.capsules.extend(self.chains(frame));

        self.add_bodies(&frame.bodies, &mut shapes);
        for wall in &frame.walls {
            self.add_wall(wall, &mut shapes);
        }
        for &plane in &frame.planes {
            let (patch, is_floor) = self.patch(plane, &frame.planes);
            if is_floor {
                self.add_floor(&patch, &mut shapes);
            } else {
                self.add_glass(&patch.points, &patch.triangles, &mut shapes);
                self.add_outline(&patch.points, &patch.triangles, &mut shapes);
            }
        }
        shapes
    }

    /// Whether it is seen from above with nothing below it, so that it can be opaque.
    fn is_floor(&self, plane: HalfSpace, margin: f64) -> bool {
        let ([low, high], up) = (self.bounds, self.camera.level[2]);
        let bottom = DVec3::select(up.cmplt(DVec3::ZERO), high, low);
        let bottom = low.midpoint(high) + (bottom - low.midpoint(high)).project_onto(up);
        plane.normal.dot(up) > 0.7
            && plane.normal.dot(self.camera.toward()) > 0.01
            && plane.depth(bottom) > -margin
    }

    fn keeps(&self, point: DVec3) -> bool {
        self.cut.is_none_or(|cut| cut.depth(point) >= 0.0)
    }

    /// How the grain at this place in a frame is drawn: its radius in m, its colour, and how far it is set back
    /// in samples. It is kept or cut away whole, by its centre.
    fn look_of(&self, frame: &Frame, place: usize) -> Option<(f32, Color, Vec3)> {
        let (share, color) = match self.style.chains {
            true => (CHAIN_SIZES.0, colors::FAINT),
            false if self.style.map.is_some() => (1.0, colors::FAINT),
            false => (1.0, self.coloring.of(frame.values[place])),
        };
        let has_opaque_walls = self.style.walls == WallLook::Solid || self.style.map.is_some();
        let radius = share * frame.radii[place];
        let setback = f32::from(has_opaque_walls) * SETBACK * radius * self.camera.scale as f32;
        self.keeps(frame.centers[place])
            .then_some((radius, color, setback * Vec3::Z))
    }

    fn spheres(&self, frame: &Frame) -> Vec<Capsule> {
        let places = (0..frame.centers.len()).into_par_iter().with_min_len(4096);
        let balls = places
            .filter(|&place| frame.solids.of(place).is_none())
            .filter_map(|place| {
                let (radius, color, setback) = self.look_of(frame, place)?;
                let center = self.camera.project(frame.centers[place]) - setback;
                Some(Capsule {
                    ends: [center; 2],
                    radius: radius * self.camera.scale as f32,
                    color,
                })
            });
        balls.collect()
    }

    /// Adds the faces that the convex grains turn to the viewer.
    fn add_convex_grains(&self, frame: &Frame, shapes: &mut Shapes) {
        for (place, center) in frame
            .centers
            .iter()
            .enumerate()
            .take(frame.solids.poses.len())
        {
            let Some(((surface, rotation), (radius, color, setback))) =
                frame.solids.of(place).zip(self.look_of(frame, place))
            else {
                continue;
            };
            for triangle in surface {
                let corners @ [a, b, c] =
                    triangle.map(|corner| center + (radius * (rotation * corner)).as_dvec3());
                let normal = (b - a).cross(c - a);
                if normal.dot(self.camera.toward()) * normal.dot(a - center) > 0.0 {
                    let color = colors::lit(color, self.facing(corners));
                    shapes.solids.push(Face {
                        corners: corners.map(|corner| self.camera.project(corner) - setback),
                        color,
                        opacity: 1.0,
                    });
                }
            }
        }
    }

    /// The area of a chain's section goes with its force.
    fn chains(&self, frame: &Frame) -> impl Iterator<Item = Capsule> {
        let span = (self.bounds[1] - self.bounds[0]).max_element();
        let radius = if self.radius > 0.0 {
            self.radius
        } else {
            span / 50.0
        };
        let thickest = CHAIN_SIZES.1 * (radius * self.camera.scale) as f32;
        let kept = (frame.chains.iter()).filter(|([from, to], _)| self.keeps(from.midpoint(*to)));
        kept.map(move |&(ends, force)| Capsule {
            ends: ends.map(|end| self.camera.project(end)),
            radius: thickest * self.coloring.share(force).clamp(0.05, 1.5).sqrt(),
            color: self.coloring.of(force),
        })
    }

    fn add_bodies(&self, bodies: &PolyData, shapes: &mut Shapes) {
        let owners = bodies.whole("body").unwrap_or_default();
        for (triangle, &owner) in triangles(bodies).iter().zip(owners) {
            let corners = triangle.map(|corner| bodies.points[corner as usize]);
            let color = colors::lit(colors::body(owner as usize), self.facing(corners));
            self.add_polygon(&corners, color, 1.0, &mut shapes.solids);
        }
    }

    fn add_wall(&self, wall: &Wall, shapes: &mut Shapes) {
        let (points, triangles) = (&wall.surface.points, triangles(&wall.surface));
        let map = self.style.map.filter(|_| !wall.map.is_empty());
        let mut glass = Vec::new();
        for (n, triangle) in triangles.iter().enumerate() {
            let value = map.map(|map| wall.map[n][map as usize]);
            let is_marked = value.is_some_and(|value| self.coloring.share(value) >= LEAST_MARKED);
            if self.style.walls == WallLook::Glass && !is_marked {
                glass.push(*triangle);
                continue;
            }
            let corners = triangle.map(|corner| points[corner as usize]);
            let normal = self.facing(corners);
            let color = match value.map(|value| self.coloring.of(value)) {
                // Half the shading, so that the colour can still be read off the scale.
                Some(color) => colors::lit(color, normal).midpoint(color),
                None => colors::lit(colors::STEEL, normal),
            };
            self.add_polygon(&corners, color, 1.0, &mut shapes.solids);
        }
        self.add_glass(points, &glass, shapes);
        self.add_outline(points, triangles, shapes);
    }

    fn add_glass(&self, points: &[DVec3], triangles: &[[u32; 3]], shapes: &mut Shapes) {
        let ends = [DVec3::min, DVec3::max].map(|end| points.iter().copied().reduce(end));
        let [low, high] = ends.map(Option::unwrap_or_default);
        let is_tool = low.distance(high) < TOOL * self.bounds[0].distance(self.bounds[1]);
        let least = if is_tool { 0.32 } else { 0.08 };
        for triangle in triangles {
            let corners = triangle.map(|corner| points[corner as usize]);
            let normal = self.facing(corners);
            // Like glass, it is denser where it is seen at a slant.
            let opacity = least + 0.16 * (1.0 - normal.z).powi(2);
            let color = colors::lit(colors::GLASS, normal).midpoint(colors::GLASS);
            self.add_polygon(&corners, color, opacity, &mut shapes.panes);
        }
    }

    fn add_outline(&self, points: &[DVec3], triangles: &[[u32; 3]], shapes: &mut Shapes) {
        for edge in outline(points, triangles, self.camera.toward()) {
            let ends = edge.map(|end| points[end as usize]);
            let kept = self.cut.map_or(ends.to_vec(), |cut| cut.clip(&ends));
            if let [from, to, ..] = kept[..] {
                shapes.add_line([from, to].map(|end| self.camera.project(end)));
            }
        }
    }

    fn add_floor(&self, patch: &Tessellation, shapes: &mut Shapes) {
        let side = round_step((self.bounds[1] - self.bounds[0]).max_element() / TILES);
        let strips = |polygon: &[DVec3], normal: DVec3| {
            let place = |point: &DVec3| (point.dot(normal) / side).floor() as i64;
            let first = polygon.iter().map(place).min().unwrap_or(1);
            let last = polygon.iter().map(place).max().unwrap_or(0);
            let fence = |n: i64, sign: f64| HalfSpace {
                point: normal * (n as f64 * side),
                normal: normal * sign,
            };
            let strip = |n| (n, fence(n + 1, -1.0).clip(&fence(n, 1.0).clip(polygon)));
            Vec::from_iter((first..=last).take(1000).map(strip))
        };
        for (column, strip) in strips(&patch.points, self.camera.level[0]) {
            for (row, tile) in strips(&strip, self.camera.level[1]) {
                let color = colors::FLOOR[((column ^ row) & 1) as usize];
                self.add_polygon(&tile, color, 1.0, &mut shapes.solids);
            }
        }
    }

    fn add_polygon(&self, corners: &[DVec3], color: Color, opacity: f32, faces: &mut Vec<Face>) {
        let clipped = self.cut.map(|cut| cut.clip(corners));
        let corners = clipped.as_deref().unwrap_or(corners);
        faces.extend((2..corners.len()).map(|last| Face {
            corners: [0, last - 1, last].map(|corner| self.camera.project(corners[corner])),
            color,
            opacity,
        }));
    }

    /// The unit normal of the side that is seen, in the screen's axes.
    fn facing(&self, [a, b, c]: [DVec3; 3]) -> Vec3 {
        let normal = self.camera.turn((b - a).cross(c - a).normalize_or_zero());
        (normal * normal.z.signum()).as_vec3()
    }
}
