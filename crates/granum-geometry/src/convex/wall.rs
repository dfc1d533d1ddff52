//! The contacts of a convex grain with a wall, in the wall's axes. Twin of `shaders/convex/wall.wgsl`.
//!
//! A vertex may meet a face of the wall, an edge may cross a ridge, and a face may meet a corner. All
//! three are found from the wall's nearest points alone, so seams between triangles make no contact.

use glam::DVec3;

use super::pair::FACING;
use super::selection::{ADVANCES, ContactPatch, ExpectedMotion, MAX_WALL_POINTS, SHORT_ADVANCE};
use super::solid::{MAX_VERTICES, PlacedSolid, SolidKind};
use crate::narrow_phase::ContactPoint;
use crate::{Geometry, Path};

/// The wall is seen from points that lie this share of the way from the surface to the centre, since a
/// point on a wall gives no normal.
pub const INSET: f64 = 0.03;
/// A grain that lies deeper is shrunk clear of the wall and grown until it touches, in at most this many rounds.
pub const GROWTH_ROUNDS: usize = 4;
/// It starts from at least this share of its size,
pub const LEAST_SCALE: f64 = 0.05;
/// and touches once it could grow by less than this share.
pub const SETTLED_SCALE: f64 = 0.02;
/// A vertex's contact is checked from this many sizes over the wall.
pub const CLEARANCE_OF_VERTEX: f64 = 0.005;
/// An edge whose slope against the wall is below this runs along it.
pub const FLAT_SLOPE: f64 = 2e-3;
/// Where an edge crosses a ridge is found to about this many sizes in height.
pub const SEARCH_PLAY: f64 = 1e-3;
/// The most samples that find where an edge crosses a ridge.
pub const CROSSING_ROUNDS: usize = 8;
/// The same for where a corner of the wall meets a face.
pub const CORNER_ROUNDS: usize = 10;
/// Two nearby normals with a cosine above this belong to one face of a wall, which may be curved.
pub const SAME_FACE: f64 = 0.95;
/// Two directions with a cosine above this count as the same.
pub const SQUARE_ON: f64 = 0.9995;

/// The plane that touches the wall at its nearest point to somewhere.
#[derive(Clone, Copy, Default)]
struct Tangent {
    foot: DVec3,
    /// Towards the grain.
    normal: DVec3,
}

impl Tangent {
    fn height_of(&self, point: DVec3) -> f64 {
        (point - self.foot).dot(self.normal)
    }
}

/// One search of a wall around a grain.
struct WallSearch<'a> {
    wall: &'a Geometry,
    grain: PlacedSolid<'a>,
    margin: f64,

    points: &'a mut Vec<ContactPoint>,
}

impl ContactPatch {
    /// Finds the contacts of a `grain` with a `wall`.
    pub fn find_on_wall(
        &mut self,
        grain: &PlacedSolid<'_>,
        wall: &Geometry,
        expected: &ExpectedMotion,
    ) {
        self.advance = DVec3::ZERO;
        for round in 0..=ADVANCES {
            self.points.clear();
            let (grain, points) = (grain.moved(self.advance), &mut self.points);
            let mut search = WallSearch {
                wall,
                grain,
                margin: expected.margin,
                points,
            };
            if search.add_planes() {
                break;
            }
            search.add_all();
            // The contacts are those of the first touch, or a grain that would miss a rim is deflected by it.
            let shares = (self.points.iter()).map(|own| {
                expected.until_touch(own.normal, own.gap - self.advance.dot(own.normal))
            });
            let share = shares.fold(1.0, f64::min);
            let is_short =
                (share * expected.travel).distance(self.advance) < SHORT_ADVANCE * grain.size;
            if share == 1.0 || is_short || round == ADVANCES {
                break;
            }
            self.advance = share * expected.travel;
        }
        let turns = (self.points.iter()).map(|own| {
            expected.turn_with_blow(
                own.normal,
                own.gap - self.advance.dot(own.normal),
                grain.size,
            )
        });
        let expected = ExpectedMotion {
            turn: turns.fold(0.0, f64::max),
            ..*expected
        };
        self.select(
            &expected,
            grain.center + self.advance,
            grain.size,
            MAX_WALL_POINTS,
        );
    }

    /// The deepest overlap of a `grain` with a `wall`, as a share of the grain's size.
    pub fn overlap_with_wall(&mut self, grain: &PlacedSolid<'_>, wall: &Geometry) -> f64 {
        self.points.clear();
        let mut search = WallSearch {
            wall,
            grain: *grain,
            margin: 0.0,
            points: &mut self.points,
        };
        if !search.add_planes() {
            search.add_all();
        }
        self.points
            .iter()
            .map(|own| -own.gap / grain.size)
            .fold(0.0, f64::max)
    }
}

impl WallSearch<'_> {
    fn add(&mut self, point: DVec3, normal: DVec3, gap: f64) {
        if gap <= self.margin {
            self.points.push(ContactPoint { point, normal, gap });
        }
    }

    /// Adds all contacts in closed form, if the wall is a plane or the inside of a bin.
    fn add_planes(&mut self) -> bool {
        let (start, radius) = (self.grain.center, self.grain.reach());
        let path = Path {
            start,
            travel: DVec3::ZERO,
            radius,
            skin: self.margin,
            tolerance: 0.0,
        };
        let add_plane = |normal: DVec3, height: f64, search: &mut Self| {
            for number in 0..search.grain.solid.vertices.len() {
                let point = search.grain.corner(number, -normal);
                if search.grain.facing_vertex(number, normal) == number {
                    search.add(point, normal, height + (point - start).dot(normal));
                }
            }
        };
        if *self.wall == Geometry::Plane {
            add_plane(DVec3::Z, start.z, self);
            return true;
        }
        let wall = self.wall;
        let planes = wall.bin().and_then(|bin| bin.touches(&path));
        planes
            .map(|planes| {
                planes.for_each(|plane| add_plane(plane.normal, plane.gap + radius, self))
            })
            .is_some()
    }

    fn add_all(&mut self) {
        let Some(near) = self
            .wall
            .nearest(self.grain.center, self.grain.reach() + self.margin)
        else {
            return;
        };
        let may_be_deep = self.grain.extent(-near.normal) - near.distance > INSET * self.grain.size
            && self.grain.solid.kind != SolidKind::Capsule;
        if !(may_be_deep && self.add_deep(near.distance / self.grain.reach())) {
            self.add_features();
        }
    }

    /// Adds the contacts of a grain that is too deep in the wall for its inset, and returns whether it is. They are
    /// those of the largest copy that is clear of the wall, after Ong and Gilbert's growth distance (1996).
    fn add_deep(&mut self, clear_scale: f64) -> bool {
        let (grain, mut scale) = (self.grain, clear_scale.max(LEAST_SCALE));
        let height = |own: &ContactPoint| (grain.center - own.point).dot(own.normal);
        for _ in 0..GROWTH_ROUNDS {
            if scale > 1.0 - INSET {
                break;
            }
            let mut search = WallSearch {
                wall: self.wall,
                grain: PlacedSolid {
                    size: scale * grain.size,
                    ..grain
                },
                margin: self.margin + (1.0 - scale) * grain.reach(),
                points: self.points,
            };
            search.add_features();
            let growths = self
                .points
                .iter()
                .map(|own| own.gap / height(own).max(f64::MIN_POSITIVE));
            let growth = scale * growths.fold(f64::MAX, f64::min);
            if growth < SETTLED_SCALE && scale + growth < 1.0 - INSET {
                self.points.retain_mut(|own| {
                    own.gap -= (scale.recip() - 1.0) * height(own);
                    own.point = grain.center.lerp(own.point, scale.recip());
                    own.gap <= self.margin
                });
                return true;
            }
            self.points.clear();
            scale += growth;
        }
        false
    }

    fn add_features(&mut self) {
        let (solid, mut tangents) = (self.grain.solid, [Tangent::default(); MAX_VERTICES]);
        for (number, tangent) in tangents.iter_mut().enumerate().take(solid.vertices.len()) {
            *tangent = self.add_vertex(number);
        }
        for &[a, b] in &solid.edges {
            for ends in [[a, b], [b, a]].map(|ends| ends.map(usize::from)) {
                self.add_crossing(ends, ends.map(|end| tangents[end]));
            }
        }
        for face in &solid.faces {
            self.add_corner(face.middle, self.grain.axes * face.normal);
        }
    }

    /// A capsule's vertices are deep inside it already.
    fn inset_share(&self) -> f64 {
        f64::from(self.grain.solid.kind != SolidKind::Capsule) * INSET
    }

    /// The point from which a vertex sees the wall.
    fn inset_vertex(&self, number: usize) -> DVec3 {
        self.grain
            .place((1.0 - self.inset_share()) * self.grain.solid.vertices[number])
    }

    /// The farthest from that point at which the wall can make a contact.
    fn range(&self, number: usize) -> f64 {
        let radius = f64::from(number < 2) * self.grain.size * self.grain.solid.radius;
        self.margin + INSET * self.grain.reach() + radius
    }

    fn nearest(&self, point: DVec3) -> Tangent {
        let within = 2.0 * (point.distance(self.grain.center) + self.grain.reach() + self.margin);
        let near = self.wall.nearest(point, within).unwrap_or_default();
        Tangent {
            foot: point - near.distance * near.normal,
            normal: near.normal,
        }
    }

    /// The same for a point of the grain, which may have passed through a sheet.
    fn tangent_at(&self, point: DVec3) -> Tangent {
        let (near, center) = (self.nearest(point), self.grain.center);
        let [own, of_center] = [point, center].map(|point| near.height_of(point));
        // Then the sheet faces the centre, just before the way from there crosses it. The rim of a wall does not.
        let faces_center = || {
            let (crossing, lift) = (
                center.lerp(point, of_center / (of_center - own)),
                INSET * self.grain.size,
            );
            let seen = self.wall.nearest(crossing - lift * near.normal, 2.0 * lift);
            seen.is_some_and(|seen| -seen.normal.dot(near.normal) > SAME_FACE)
        };
        let has_passed = of_center < 0.0 && own >= 0.0 && faces_center();
        Tangent {
            normal: if has_passed {
                -near.normal
            } else {
                near.normal
            },
            ..near
        }
    }

    /// The point that meets the wall near a `tangent` for a vertex. That of a cylinder's rim gives way to the
    /// rim's farthest point, if the same face lies under that.
    fn facing_corner(&self, number: usize, tangent: Tangent) -> DVec3 {
        let facing = self.grain.facing_vertex(number, tangent.normal);
        let point = self.grain.corner(facing, -tangent.normal);
        let lift = (CLEARANCE_OF_VERTEX * self.grain.size - tangent.height_of(point)).max(0.0);
        match facing == number
            || self
                .nearest(point + lift * tangent.normal)
                .normal
                .dot(tangent.normal)
                > SAME_FACE
        {
            true => point,
            false => self.grain.corner(number, -tangent.normal),
        }
    }

    /// Adds a vertex's contacts with the nearest face of the wall, and in a corner with up to two more.
    /// Returns the tangent that is nearest to it.
    fn add_vertex(&mut self, number: usize) -> Tangent {
        let (inset, range, clearance) = (
            self.inset_vertex(number),
            self.range(number),
            CLEARANCE_OF_VERTEX * self.grain.size,
        );
        let (mut known, mut away) = ([DVec3::ZERO; 3], DVec3::ZERO);
        let mut first = self.tangent_at(inset);
        let mut tangent = first;
        for face in 0..3 {
            if tangent.height_of(inset) > range
                || known
                    .iter()
                    .any(|normal| normal.dot(tangent.normal) > SQUARE_ON)
            {
                break;
            }
            let point = self.facing_corner(number, tangent);
            let gap = tangent.height_of(point);
            if gap <= self.margin {
                // The plane holds only if the wall reaches under the vertex. Otherwise its edge does.
                let aside = 4.0
                    * clearance
                    * away
                        .reject_from_normalized(tangent.normal)
                        .normalize_or_zero();
                let over = point + (clearance - gap).max(0.0) * tangent.normal + aside;
                let under = self.nearest(over);
                let excess = under.height_of(over) - gap.max(clearance);
                let is_same =
                    under.normal.dot(tangent.normal) > SAME_FACE && excess.abs() < clearance;
                if is_same || (face == 0 && excess > 0.0) {
                    first = if face == 0 { under } else { first };
                    self.add(point, under.normal, under.height_of(point));
                } else if excess < 0.0
                    && (face == 0
                        || self
                            .wall
                            .nearest(point - gap * tangent.normal + aside, clearance)
                            .is_some())
                {
                    // Another face is nearer still.
                    self.add(point, tangent.normal, gap);
                }
            }
            // Seen from farther off the faces so far, another is the nearest.
            (known[face], away) = (tangent.normal, away + tangent.normal);
            tangent = self.tangent_at(inset + range * away);
        }
        first
    }

    /// Follows an edge from the first of its `ends` for as long as it nears the wall. If it stops doing so
    /// before its other end, it crosses a ridge there. Two tangents then enclose that place ever more closely.
    fn add_crossing(&mut self, ends: [usize; 2], [mut before, at_end]: [Tangent; 2]) {
        let [start, end] = ends.map(|number| self.inset_vertex(number));
        let (along, length) = (end - start).normalize_and_length();
        let nears = |tangent: &Tangent| tangent.normal.dot(along) < -FLAT_SLOPE;
        if !nears(&before) || before.height_of(end) > self.range(ends[0]) {
            return;
        }
        let (mut after, mut error) = (None, f64::MAX);
        for _ in 0..CROSSING_ROUNDS {
            // Until the edge is seen to leave the wall, the next sample is where it would reach the tangent.
            let distance = meeting([before, after.unwrap_or_default()], start, along);
            let point = start + distance.clamp(0.0, length + INSET * self.grain.reach()) * along;
            let is_at_end = after.is_none() && distance >= length;
            let tangent = if is_at_end {
                at_end
            } else {
                self.tangent_at(point)
            };
            error = after.map_or(f64::MAX, |_| {
                (tangent.height_of(point) - before.height_of(point)).abs()
            });
            match nears(&tangent) {
                true if is_at_end => return,
                true => before = tangent,
                false => after = Some(tangent),
            }
            if error < SEARCH_PLAY / 4.0 * self.grain.size {
                break;
            }
        }
        let Some(after) = after.filter(|_| error < 4.0 * SEARCH_PLAY * self.grain.size) else {
            return;
        };
        // Of the planes through the ridge in which the two meet, this one runs along the edge.
        let weights = [after.normal.dot(along).max(0.0), -before.normal.dot(along)];
        let (normal, size) =
            (weights[0] * before.normal + weights[1] * after.normal).normalize_and_length();
        let corner = self.grain.corner(ends[0], -normal);
        let distance = meeting([before, after], corner, along);
        let point = corner + distance * along;
        let point = if ends[0] < 2 {
            point
        } else {
            self.grain.onto_rim(point)
        };
        let gap =
            (weights[0] * before.height_of(point) + weights[1] * after.height_of(point)) / size;
        if (0.0..length / (1.0 - self.inset_share())).contains(&distance)
            && (self.grain.center - point).dot(normal) > 0.0
            && before.normal.dot(after.normal) > -SQUARE_ON
        {
            self.add(point, normal, gap);
        }
    }

    /// Adds the contact of a face with a corner or a bulge of the wall. The face has this `middle` in the
    /// solid's axes, and this `outward` normal in the wall's.
    fn add_corner(&mut self, middle: DVec3, outward: DVec3) {
        let (mut point, mut last) = (self.grain.place(0.5 * middle), None::<[DVec3; 2]>);
        for _ in 0..CORNER_ROUNDS {
            let near = self.nearest(point);
            let cosine = -near.normal.dot(outward);
            if cosine > SQUARE_ON {
                let gap = (near.foot - self.grain.place(middle)).dot(outward);
                let is_over = |height: f64| height < gap + SEARCH_PLAY * self.grain.size;
                // A corner that has sunk in belongs to the face that is nearest to it.
                let is_nearest = gap >= 0.0 || is_over(self.grain.height_within(near.foot));
                if gap <= self.margin
                    && is_nearest
                    && self
                        .grain
                        .height_of(near.foot, outward)
                        .is_some_and(is_over)
                {
                    self.add(near.foot - gap * outward, -outward, gap);
                }
                return;
            }
            // A step to over that point falls short on a slope or a bulge. The secant through two steps does not.
            let step = (near.foot - point).reject_from_normalized(outward);
            let stride = match last.take() {
                Some([last_point, last_step]) => {
                    let slowing = (last_step - step).dot(step) / (point - last_point).dot(step);
                    (step / slowing.clamp(1e-6, 1.0))
                        .clamp_length_max(step.length().max(self.grain.size / 2.0))
                }
                None => last.insert([point, step])[1],
            };
            point += stride;
            if cosine < FACING || point.distance(self.grain.center) > 1.5 * self.grain.reach() {
                return;
            }
        }
    }
}

/// How far `along` a line from `start` the heights over two planes are equal.
fn meeting([before, after]: [Tangent; 2], start: DVec3, along: DVec3) -> f64 {
    (before.height_of(start) - after.height_of(start))
        / (after.normal - before.normal)
            .dot(along)
            .max(f64::MIN_POSITIVE)
}
