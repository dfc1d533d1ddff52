//! The stage `find_wall_contacts`: lists each grain's contacts with walls and with the parts of
//! bodies, after those that were supplied for it and those that it has with convex grains.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x4, f32x8};
use glam::{DVec3, Vec3};
use granum_base::NONE;

use granum_engine::params::{MAX_TRACED_CELLS, UNLISTED_SINKING};
use granum_geometry::convex::ContactPatch;
use granum_geometry::{Path, WallContact, WallContacts};
use rayon::prelude::*;

use super::find_convex_contacts::Expectation;
use super::grid::Grid;
use super::wall_screen::WallScreen;
use crate::contacts::Contacts;
use crate::control::Attempt;
use crate::grains::{Ball, Grains, Role, TileBalls};
use crate::lists::refill;
use crate::machines::{Machines, Walls};
use crate::rows::{PlanarContact, PlanarSource, WallCoverage};
use crate::setup::Setup;
use crate::tile::Tile;
use granum_base::lanes::{LANES, Real};

pub fn find_wall_contacts<T: Real>(
    setup: &Setup,
    attempt: &Attempt,
    machines: &Machines,
    grains: &Grains,
    grid: &Grid,
    contacts: &mut Contacts<T>,
) {
    let search = WallSearch {
        attempt,
        grains,
        walls: &machines.walls,
        expected: Expectation {
            attempt,
            grains,
            solved: &contacts.motions.solved,
            tolerance: UNLISTED_SINKING * setup.params.max_overlap,
        },
        tolerance: setup.params.wall_tolerance(),
        traced: MAX_TRACED_CELLS * f64::from(grid.size(0)),
    };
    let tiles = contacts.tiles.par_iter_mut().zip(&grains.balls);
    tiles.for_each(
        |(tile, balls)| dispatch!(setup.level, simd => search.list_contacts(simd, balls, tile)),
    );
}

/// What the search reads.
struct WallSearch<'a, T> {
    attempt: &'a Attempt,
    grains: &'a Grains,
    walls: &'a Walls,
    expected: Expectation<'a, T>,
    tolerance: f64,
    /// The longest path that the guard traces.
    traced: f64,
}

/// A wall that some of a tile's grains may reach.
struct NearWall {
    wall: usize,
    /// The farthest that it moves among them.
    travel: f64,
    screen: Option<WallScreen>,
    /// A bit for each of the eight grains in hand that may reach it.
    lanes: u64,
}

/// The centre and the radius of a sphere around `balls` about this `origin`.
#[inline(always)]
fn sphere_around<S: Simd>(simd: S, balls: &[Ball], origin: DVec3) -> (DVec3, f64) {
    let (mut low, mut high) = (f32x4::splat(simd, f32::MAX), f32x4::splat(simd, f32::MIN));
    for ball in balls {
        let ball = f32x4::load_array_ref(simd, ball);
        (low, high) = (low.min(ball), high.max(ball));
    }
    let reach = f64::from(high[3].max(0.0));
    let [low, high] = [low, high].map(|corner| Vec3::from_slice(&*corner).as_dvec3());
    (
        origin + low.midpoint(high),
        low.distance(high) / 2.0 + reach,
    )
}

/// The coordinates and the reaches of up to eight `balls`. The last fills the spare lanes.
#[inline(always)]
fn columns_of<S: Simd>(simd: S, balls: &[Ball]) -> [f32x8<S>; 4] {
    let mut rows = [f32x8::splat(simd, 0.0); LANES];
    for (lane, row) in rows.iter_mut().enumerate() {
        let ball = f32x4::load_array_ref(simd, &balls[lane.min(balls.len() - 1)]);
        *row = ball.combine(ball);
    }
    let [x, y, z, reach, ..] = f32::transpose(rows);
    [x, y, z, reach]
}

impl<T: Real> WallSearch<'_, T> {
    #[inline(always)]
    fn list_contacts<S: Simd>(&self, simd: S, own: &TileBalls, tile: &mut Tile<T>) {
        let whole @ (center, radius) = sphere_around(simd, &own.balls, own.origin);
        tile.farthest = center.length() + radius;
        tile.near_walls.clear();
        (tile.near_walls).extend(self.walls.near(center, radius + self.traced));
        let near = tile.near_walls.iter();
        let mut near: Vec<_> = near
            .filter_map(|&wall| self.near_wall(wall, whole, own.origin))
            .collect();

        refill(&mut tile.coverages, tile.homes, WallCoverage::Complete);
        tile.new_planar.clear();
        let (mut found, mut patch) = (WallContacts::default(), ContactPatch::default());
        self.expected
            .list_pair_contacts(&self.walls.cell(), &mut patch, tile);
        for (balls, first) in own.balls.chunks(LANES).zip((tile.first..).step_by(LANES)) {
            let mut lanes = self.screen(simd, balls, own.origin, &mut near);
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                lanes &= lanes - 1;
                for near in near.iter().filter(|near| near.lanes >> lane & 1 == 1) {
                    let grain = first + lane;
                    match self.path_by(grain, near) {
                        Some(path)
                            if self.grains.solid_of(&self.grains.spheres[grain]).is_some() =>
                        {
                            (self.expected).list_wall_contacts(
                                [grain, near.wall],
                                self.walls,
                                &path,
                                &mut patch,
                                &mut tile.new_planar,
                            );
                        }
                        Some(path) => self.add_contacts(grain, near.wall, &path, &mut found, tile),
                        None => {}
                    }
                }
            }
        }
        if !tile.supplied.is_empty() || !tile.convex_pairs.is_empty() {
            let is_here = |grain: u32| self.grains.is_present(grain as usize);
            let supplied = (tile.supplied.iter()).filter(|c| is_here(c.owner) && is_here(c.other));
            tile.new_planar.splice(0..0, supplied.copied());
            tile.new_planar.sort_by_key(|contact| contact.owner);
        }
    }

    /// None unless the `wall` may reach into a sphere around the balls about this `origin`.
    fn near_wall(
        &self,
        wall: usize,
        (center, radius): (DVec3, f64),
        origin: DVec3,
    ) -> Option<NearWall> {
        let (geometry, frame) = self.walls.wall(wall);
        let travel = frame.travel_within(center, radius);
        (geometry.may_reach(frame.local(center), radius + travel)).then(|| NearWall {
            wall,
            travel,
            screen: WallScreen::new(geometry, frame, origin, travel),
            lanes: 0,
        })
    }

    /// Notes which of up to eight `balls` may reach each wall, and returns those that may reach any.
    #[inline(always)]
    fn screen<S: Simd>(
        &self,
        simd: S,
        balls: &[Ball],
        origin: DVec3,
        near: &mut [NearWall],
    ) -> u64 {
        let (columns, mut around, mut any) = (columns_of(simd, balls), None, 0);
        for near in near {
            near.lanes = match &near.screen {
                Some(screen) => screen.passes(simd, columns),
                None => {
                    let (geometry, frame) = self.walls.wall(near.wall);
                    let (center, radius) =
                        *around.get_or_insert_with(|| sphere_around(simd, balls, origin));
                    near.travel = frame.travel_within(center, radius);
                    u64::MAX
                        * u64::from(geometry.may_reach(frame.local(center), radius + near.travel))
                }
            };
            any |= near.lanes;
        }
        any & ((1 << balls.len()) - 1)
    }

    /// A grain's path as a wall sees it. None if they cannot meet.
    #[inline(always)]
    fn path_by(&self, grain: usize, near: &NearWall) -> Option<Path> {
        let (sphere, proxy) = (&self.grains.spheres[grain], &self.grains.proxies[grain]);
        let ((geometry, frame), envelope) = (self.walls.wall(near.wall), f64::from(proxy.envelope));
        let start = frame.local(sphere.position);
        let can_move = sphere.inverse_mass > 0.0 || frame.body.is_some();
        let may_reach = || {
            near.screen.as_ref().is_some_and(WallScreen::is_tight)
                || geometry.may_reach(start, sphere.radius + envelope + near.travel)
        };
        if !(proxy.role == Role::Own && can_move && may_reach()) {
            return None;
        }
        let own_travel = self.attempt.step * self.expected.velocity_of(grain);
        Some(Path {
            start,
            travel: frame.local_after(sphere.position, own_travel, frame.piston.expected_speed)
                - start,
            radius: sphere.radius,
            skin: envelope + frame.travel_at(sphere.position),
            tolerance: self.tolerance,
        })
    }

    #[inline(always)]
    fn add_contacts(
        &self,
        grain: usize,
        wall: usize,
        path: &Path,
        found: &mut WallContacts,
        tile: &mut Tile<T>,
    ) {
        let (geometry, frame) = self.walls.wall(wall);
        geometry.touches(path, found);
        for contact in found.as_slice() {
            let normal = frame.in_world_axes(contact.normal);
            tile.new_planar.push(PlanarContact {
                owner: grain as u32,
                other: NONE,
                wall: wall as u32,
                row: NONE,
                source: PlanarSource::Wall(WallContact { normal, ..*contact }),
            });
            if !found.complete {
                tile.coverages[grain - tile.first] = WallCoverage::Local;
            }
        }
    }
}
