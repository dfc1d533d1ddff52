//! The contacts of convex grains with other grains and with walls, which join those that
//! `find_wall_contacts` lists. Twin of `shaders/convex/find_contacts.wgsl`.

use glam::DVec3;
use granum_base::lanes::Real;
use granum_base::{Cell, NONE};
use granum_engine::WALL_KEY;
use granum_engine::params::{LEAST_TURN, SHARING_BAND, TURN_ALLOWANCE};
use granum_geometry::Path;
use granum_geometry::convex::{ContactPatch, ExpectedMotion, PlacedSolid};
use granum_geometry::narrow_phase::ContactPoint;

use crate::control::Attempt;
use crate::grains::{Grains, Role, free_motion};
use crate::machines::Walls;
use crate::rows::{ConvexContact, GrainMotion, PlanarContact, PlanarSource};
use crate::tile::Tile;

/// How the grains are expected to move in an attempt.
pub(super) struct Expectation<'a, T> {
    pub attempt: &'a Attempt,
    pub grains: &'a Grains,
    /// The motions of the last solve, in the order before the sort.
    pub solved: &'a [GrainMotion<T>],
    /// See [`ExpectedMotion::tolerance`].
    pub tolerance: f64,
}

/// What a grain's pairs need of it.
struct Side<'a> {
    surface: PlacedSolid<'a>,
    center: DVec3,
    radius: f64,
    envelope: f64,
    travel: DVec3,
    angular_velocity: DVec3,
    /// The farthest that its turning moves a point of its surface.
    sway: f64,
    index: u32,
    id: u32,
    is_gone: bool,
}

impl<T: Real> Expectation<'_, T> {
    #[inline(always)]
    pub fn velocity_of(&self, grain: usize) -> DVec3 {
        match self.attempt.widening {
            true => self.solved[self.grains.former[grain] as usize].velocity(),
            false => free_motion(&self.grains.spheres[grain], self.attempt).0,
        }
    }

    /// The spin that moves a grain's surface: none for a sphere.
    fn tumbling_of(&self, grain: usize) -> DVec3 {
        let sphere = &self.grains.spheres[grain];
        f64::from(self.grains.solid_of(sphere).is_some()) * free_motion(sphere, self.attempt).1
    }

    /// See [`ExpectedMotion::turn`].
    fn turn(&self, angular_velocity: DVec3) -> f64 {
        LEAST_TURN + TURN_ALLOWANCE * self.attempt.step * angular_velocity.length()
    }

    fn side_of(&self, grain: usize) -> Side<'_> {
        let (sphere, proxy, spin) = (
            &self.grains.spheres[grain],
            &self.grains.proxies[grain],
            self.tumbling_of(grain),
        );
        Side {
            surface: self.grains.surface_of(sphere),
            center: sphere.position,
            radius: sphere.radius,
            envelope: proxy.envelope.into(),
            travel: self.attempt.step * self.velocity_of(grain),
            angular_velocity: spin / sphere.radius,
            sway: self.attempt.step * spin.length(),
            index: grain as u32,
            id: proxy.id,
            is_gone: proxy.role == Role::Gone,
        }
    }

    /// Lists the contacts of a tile's convex pairs.
    pub fn list_pair_contacts(&self, cell: &Cell, patch: &mut ContactPatch, tile: &mut Tile<T>) {
        if tile.convex_pairs.is_empty() {
            return;
        }
        let sides = Vec::from_iter(tile.grains().map(|grain| self.side_of(grain)));
        for known in &mut tile.convex_pairs {
            let slots = known.pair.slots();
            let [own, other] = slots.map(|slot| &sides[slot]);
            let (offset, envelopes) = (
                cell.shortest(own.center - other.center),
                own.envelope + other.envelope,
            );
            let reach = own.radius + other.radius + envelopes;
            known.gap = f32::MAX;
            if offset.length_squared() >= reach * reach || own.is_gone || other.is_gone {
                continue;
            }
            let expected = ExpectedMotion {
                travel: own.travel - other.travel,
                turn: self.turn(own.angular_velocity - other.angular_velocity),
                margin: envelopes + own.sway + other.sway,
                tolerance: self.tolerance,
            };
            let solids = [&own.surface.moved(offset), &other.surface];
            let start = patch.find_pair(solids, &known.guess(offset), &expected);
            (known.normal, known.vertices, known.gap) = (
                start.normal.as_vec3().into(),
                start.vertices,
                start.gap as f32,
            );
            let share = share_of(&patch.points, solids[0].size.min(solids[1].size));
            tile.new_planar.extend(patch.points.iter().map(|found| {
                let arm = found.point + offset + patch.advance.reject_from_normalized(found.normal)
                    - found.gap * found.normal;
                let shifts = [
                    found.point * own.radius.recip() + found.normal,
                    arm * other.radius.recip() - found.normal,
                ];
                let contact = contact_at(found, shifts, share, [other.id, slots[1] as u32]);
                PlanarContact {
                    owner: own.index,
                    other: other.index,
                    wall: NONE,
                    row: NONE,
                    source: PlanarSource::Convex(contact),
                }
            }));
        }
    }

    /// Lists the contacts of a convex `grain` with a `wall` that sees it on this `path`.
    pub fn list_wall_contacts(
        &self,
        [grain, wall]: [usize; 2],
        walls: &Walls,
        path: &Path,
        patch: &mut ContactPatch,
        list: &mut Vec<PlanarContact>,
    ) {
        let (sphere, (geometry, frame), spin) = (
            &self.grains.spheres[grain],
            walls.wall(wall),
            self.tumbling_of(grain),
        );
        let solid = self.grains.surface_of(sphere);
        let solid = PlacedSolid {
            center: path.start,
            axes: frame.to_local[0] * solid.axes,
            ..solid
        };
        let expected = ExpectedMotion {
            travel: path.travel,
            tolerance: self.tolerance,
            turn: self.turn(spin / sphere.radius - frame.angular_velocity),
            margin: path.skin
                + self.attempt.step * (spin - sphere.radius * frame.angular_velocity).length(),
        };
        patch.find_on_wall(&solid, geometry, &expected);
        let share = share_of(&patch.points, solid.size);
        list.extend(patch.points.iter().map(|local| {
            let own = local.turned(&frame.to_local[0].transpose());
            let mut triangle = 0;
            if walls.data[wall].mapped {
                let over = path.start
                    + local.point
                    + (SHARING_BAND * solid.size - local.gap.min(0.0)) * local.normal;
                triangle = geometry
                    .nearest(over, sphere.radius + expected.margin)
                    .map_or(0, |near| near.triangle);
            }
            let shifts = [own.point / sphere.radius + own.normal, DVec3::ZERO];
            let contact = contact_at(&own, shifts, share, [WALL_KEY + wall as u32, triangle]);
            PlanarContact {
                owner: grain as u32,
                other: NONE,
                wall: wall as u32,
                row: NONE,
                source: PlanarSource::Convex(contact),
            }
        }));
    }
}

/// See [`ConvexContact::share`]. The first of the `points` is the deepest.
fn share_of(points: &[ContactPoint], size: f64) -> f32 {
    (points
        .iter()
        .filter(|own| own.gap < (points[0].gap + SHARING_BAND * size).max(0.0))
        .count() as f32)
        .recip()
}

fn contact_at(
    point: &ContactPoint,
    shifts: [DVec3; 2],
    share: f32,
    [key, place]: [u32; 2],
) -> ConvexContact {
    let (normal, shifts) = (
        point.normal.as_vec3().into(),
        shifts.map(|shift| shift.as_vec3().into()),
    );
    ConvexContact {
        normal,
        gap: point.gap as f32,
        shifts,
        share,
        key,
        place,
    }
}
