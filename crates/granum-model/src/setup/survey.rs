//! Measures a scene's grains before it runs, and refuses those that overlap impossibly.

use std::borrow::Cow;

use glam::{DMat3, DVec3};
use granum_base::ranks::Ball;
use granum_base::{Cell, Error, GrainId, MaterialId, Result, Stored, Units, stored};
use granum_geometry::convex::{ConvexSolid, PlacedSolid, Separation, separation};
use granum_geometry::{Shape, enclosing};

use super::equipment::InitialEquipment;
use super::obstacle::{Obstacle, ObstacleOwner};
use super::periodic_cell::first_cell;
use crate::grains::grid::visit_periodic_overlaps;
use crate::{Clump, Grain, Location, Scene};

/// Centres closer than this share of the smaller radius give no direction in which to part.
const COINCIDENT: f64 = 1e-6;
/// No packing has a grain overlap this many of its own size or larger. Refusing one that does
/// also keeps the search linear.
const MOST_OVERLAPS: usize = 128;

/// What a scene holds as it starts. Without grains, every measure is zero.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Survey {
    /// The deepest overlap of a grain with another, a wall or a body, as a share of the smaller
    /// radius. That of fixed grains counts only against free ones. A clump counts by its spheres.
    pub initial_overlap: f64,
    /// The lowest and highest corner of the box around the grains' surfaces, in m.
    pub bounds: [DVec3; 2],
    /// In m.
    pub radius_min: f64,
    /// In m.
    pub radius_max: f64,
    /// Of all grains, in kg.
    pub mass: f64,
    /// Of all grains, with their rotation, in J.
    pub kinetic_energy: f64,
}

stored! { Survey { initial_overlap, bounds, radius_min, radius_max, mass, kinetic_energy } }

/// The deepest overlap of the input, as a share of the smaller radius, and where it is.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct InitialOverlap {
    pub overlap: f64,
    pub location: Location,
}

stored! { InitialOverlap { overlap, location } }

impl InitialOverlap {
    fn note(&mut self, overlap: f64, grain: &Grain, equipment: Option<&str>) {
        if overlap > self.overlap {
            self.overlap = overlap;
            self.location.position = Some(grain.position());
            self.location.equipment = equipment.into_iter().map(Into::into).collect();
        }
    }

    fn or(self, other: Self) -> Self {
        if other.overlap > self.overlap {
            other
        } else {
            self
        }
    }
}

impl Survey {
    fn merged(self, other: Self) -> Self {
        Self {
            initial_overlap: self.initial_overlap.max(other.initial_overlap),
            bounds: enclosing(self.bounds, other.bounds),
            radius_min: self.radius_min.min(other.radius_min),
            radius_max: self.radius_max.max(other.radius_max),
            mass: self.mass + other.mass,
            kinetic_energy: self.kinetic_energy + other.kinetic_energy,
        }
    }
}

/// Collective: measures the grains, and finds their deepest overlap at the `start`.
pub fn survey_from(
    scene: &Scene,
    start: &InitialEquipment,
    units: &Units,
) -> Result<(Survey, InitialOverlap)> {
    if scene.grain_count() == 0 {
        return Ok(Default::default());
    }
    let (ranks, spheres) = (scene.ranks(), loose_spheres(scene));
    let between_grains = match ranks.are_several() {
        false => grain_overlap(scene, &spheres)?,
        true => overlap_across_ranks(scene, &spheres)?,
    };
    let with_walls = wall_overlap(scene, &spheres, start, units);
    let with_walls = ranks.agree_on_least(with_walls, Error::last_grain)?;
    let all = ranks.gather(vec![between_grains.or(with_walls)]);
    let deepest = all
        .into_iter()
        .fold(InitialOverlap::default(), InitialOverlap::or);
    let mut survey = Survey {
        initial_overlap: deepest.overlap,
        bounds: [DVec3::INFINITY, DVec3::NEG_INFINITY],
        radius_min: f64::INFINITY,
        ..Survey::default()
    };
    for sphere in spheres.iter() {
        survey.bounds[0] = survey.bounds[0].min(sphere.position() - sphere.radius());
        survey.bounds[1] = survey.bounds[1].max(sphere.position() + sphere.radius());
    }
    for grain in scene.grains() {
        survey.radius_min = survey.radius_min.min(grain.radius());
        survey.radius_max = survey.radius_max.max(grain.radius());
        survey.mass += scene.mass(grain);
        survey.kinetic_energy += kinetic_energy(scene, grain);
    }
    Ok((ranks.fold(survey, Survey::merged), deepest))
}

/// In J. A solid sphere's inertia is 2/5 m r².
fn kinetic_energy(scene: &Scene, grain: &Grain) -> f64 {
    let (mass, spin) = (scene.mass(grain), grain.angular_velocity());
    let turning = match grain.clump_id().map(|id| &scene.clumps()[id.index()]) {
        Some(clump) => {
            let scale = grain.radius() / clump.radius();
            let spin = grain.orientation().normalize().inverse() * spin * scale;
            0.5 * spin.dot(clump.inertia(1.0) * spin)
        }
        None => 0.2 * (spin * grain.radius()).length_squared(),
    };
    mass * (0.5 * grain.velocity().length_squared() + turning)
}

/// The grains, with each clump's members in its place, under its id. A convex grain's keeps its shape.
fn loose_spheres(scene: &Scene) -> Cow<'_, [Grain]> {
    if scene.clumps().is_empty() {
        return scene.grains().into();
    }
    let spheres = scene.grains().iter().flat_map(|grain| {
        scene.spheres_of(grain).map(|(center, radius)| {
            (Grain::sphere(center, radius, grain.material()))
                .with_clump(
                    grain
                        .clump_id()
                        .filter(|id| scene.clumps()[id.index()].is_convex()),
                )
                .with_orientation(grain.orientation())
                .with_id(GrainId(grain.number()))
                .with_fixed(grain.is_fixed())
        })
    });
    spheres.collect()
}

/// The surface within one of the [`loose_spheres`], in m.
fn surface_of<'a>(scene: &'a Scene, sphere: &Grain) -> PlacedSolid<'a> {
    match sphere.solid(scene.clumps()) {
        Some(placed) => PlacedSolid {
            size: sphere.radius() / placed.solid.reach,
            ..placed
        },
        None => PlacedSolid {
            solid: ConvexSolid::ball(),
            center: sphere.position(),
            axes: DMat3::IDENTITY,
            size: sphere.radius(),
        },
    }
}

/// The overlap of two of those spheres whose centres differ, as a share of the smaller radius.
fn overlap_of(scene: &Scene, [first, second]: [&Grain; 2], cell: &Cell) -> f64 {
    let offset = cell.shortest(first.position() - second.position());
    if first.clump_id().or(second.clump_id()).is_none() {
        return (first.radius() + second.radius() - offset.length())
            / first.radius().min(second.radius());
    }
    let [own, other] = [first, second].map(|sphere| surface_of(scene, sphere));
    let own = PlacedSolid {
        center: other.center + offset,
        ..own
    };
    -separation([&own, &other], &Separation::along(offset.normalize()), 0.0).gap
        / own.size.min(other.size)
}

/// Collective: [`grain_overlap`] of all ranks' grains. Any rank may hold any grain, so copies are
/// first dealt out by place.
fn overlap_across_ranks(scene: &Scene, spheres: &[Grain]) -> Result<InitialOverlap> {
    // A centre, a radius, an id and whether it is fixed: a quarter of a grain's bytes.
    let pack = |g: &Grain| {
        (
            (g.position(), g.radius()),
            (GrainId(g.number()), g.is_fixed()),
        )
    };
    let unpack = |&((center, radius), (id, is_fixed)): &((DVec3, f64), (GrainId, bool))| {
        (Grain::sphere(center, radius, MaterialId(0)).with_id(id)).with_fixed(is_fixed)
    };
    match scene.clumps().iter().any(Clump::is_convex) {
        true => overlap_of_dealt(scene, spheres.to_vec(), |&sphere| sphere),
        false => overlap_of_dealt(scene, spheres.iter().map(pack).collect(), unpack),
    }
}

fn overlap_of_dealt<T: Stored + Copy>(
    scene: &Scene,
    packed: Vec<T>,
    unpack: impl Fn(&T) -> Grain,
) -> Result<InitialOverlap> {
    let (ranks, cell) = (scene.ranks(), first_cell(scene, &Units::SI));
    let ball = |own: &T| Ball {
        center: cell.wrap(unpack(own).position()),
        reach: unpack(own).radius(),
    };
    let deepest = |near: &[T]| {
        let overlap = grain_overlap(scene, &Vec::from_iter(near.iter().map(&unpack)));
        ranks.agree_on_least(overlap, Error::last_grain)
    };
    let mut near = ranks.distribute_by_position(packed, ball);
    // A heap must be refused first, since all of it would be sent as ghosts.
    deepest(&near)?;
    ranks.append_ghosts(&mut near, ball, &cell);
    deepest(&near)
}

fn grain_overlap(scene: &Scene, spheres: &[Grain]) -> Result<InitialOverlap> {
    let mut deepest = InitialOverlap::default();
    let cell = first_cell(scene, &Units::SI);
    visit_periodic_overlaps(spheres, cell, |index, others| {
        let grain = &spheres[index as usize];
        let others = (others.iter().map(|&other| &spheres[other as usize]))
            .filter(|other| other.id() != grain.id());
        let id = grain.number();
        let mut overlaps = 0;
        for other in others {
            if grain.is_fixed() && other.is_fixed() {
                overlaps += usize::from(grain.clump_id().is_none());
                continue;
            }
            let distance = cell.shortest(grain.position() - other.position()).length();
            let smaller = grain.radius().min(other.radius());
            if distance < COINCIDENT * smaller {
                let (first, second) = (id.min(other.number()), id.max(other.number()));
                let center = grain.position().to_array();
                return Err(Error::input(
                    format!("grains {first} and {second} have coincident centres, at {center:?}"),
                    "remove one of them, or move it",
                )
                .for_grains([GrainId(first), GrainId(second)]));
            }
            let overlap = overlap_of(scene, [grain, other], &cell);
            deepest.note(overlap, grain, None);
            overlaps += usize::from(overlap > 0.0);
        }
        if overlaps > MOST_OVERLAPS {
            return Err(Error::input(
                format!(
                    "grain {id}, with a radius of {:?} m, overlaps more than {MOST_OVERLAPS} others",
                    grain.radius()
                ),
                "check that radii and positions are both in metres",
            )
            .for_grains([GrainId(id)]));
        }
        Ok(())
    })?;
    Ok(deepest)
}

fn wall_overlap(
    scene: &Scene,
    spheres: &[Grain],
    start: &InitialEquipment,
    units: &Units,
) -> Result<InitialOverlap> {
    let mut obstacles = start.obstacles(units);
    for obstacle in &mut obstacles {
        obstacle.compiled.open();
    }
    let mut deepest = InitialOverlap::default();
    for grain in spheres {
        let id = grain.number();
        let center = start.cell.wrap(units.point(grain.position()));
        let radius = grain.radius() / units.length;
        let meets = |obstacle: &&Obstacle| !grain.is_fixed() || obstacle.owner.is_body();
        for obstacle in obstacles.iter().filter(meets) {
            let Some((distance, _)) = obstacle.distance(center, radius) else {
                continue;
            };
            // A centre on the surface must not be refused for rounding.
            if distance < -COINCIDENT * radius {
                let (place, help) = describe_interior(scene, obstacle.owner);
                let position = grain.position().to_array();
                let whole = scene.grains().iter().find(|whole| whole.number() == id);
                let message = match whole.and_then(Grain::clump_id) {
                    None => format!("grain {id}, at {position:?}, has its centre {place}"),
                    Some(_) => {
                        format!("grain {id} has a sphere's centre, at {position:?}, {place}")
                    }
                };
                return Err(Error::input(message, help).for_grains([GrainId(id)]));
            }
            let overlap = match grain.clump_id() {
                _ if grain.is_fixed() => 0.0,
                None => 1.0 - distance / radius,
                Some(_) => {
                    let solid = surface_of(scene, grain);
                    obstacle.overlap_of(&PlacedSolid {
                        center,
                        size: solid.size / units.length,
                        ..solid
                    })
                }
            };
            deepest.note(overlap, grain, Some(obstacle.owner.name(scene)));
        }
    }
    Ok(deepest)
}

/// The words for a centre that lies in this obstacle, and the help for that error.
fn describe_interior(scene: &Scene, obstacle: ObstacleOwner) -> (String, &'static str) {
    let (place, help) = match obstacle {
        ObstacleOwner::Body(_) => (
            "inside the body",
            "move the grain or the body, or add the body before the grains are filled in; a mesh \
             that is a vessel needs a mass",
        ),
        ObstacleOwner::Wall(wall) if matches!(scene.walls()[wall].shape(), Shape::Plane { .. }) => {
            (
                "behind the plane",
                "move the grain or the plane; a plane's normal points towards the grains",
            )
        }
        ObstacleOwner::Wall(_) => (
            "inside the solid",
            "move the grain or the wall; a drum, a bin and a mesh are hollow",
        ),
    };
    (format!("{place} {:?}", obstacle.name(scene)), help)
}
