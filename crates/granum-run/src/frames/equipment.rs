//! The walls and bodies of a frame, as triangles where they stand.

use std::iter::repeat_n;

use glam::DVec3;
use granum_engine::World;
use granum_io::SceneFile;
use granum_io::frames::{
    Array, FrameFile, HalfSpace, PolyData, Tessellation, WallBlock, plane_patch,
};
use granum_model::{BodyState, Moment, Result, Shape, TriangleLoad, Wall};

/// An endless wall is shown this far past the rest, as a share of the scene's longest side.
const MARGIN: f64 = 0.1;

/// The shapes of a scene, each in its own coordinates.
pub(super) struct Equipment {
    walls: Vec<Tessellation>,
    bodies: Vec<Tessellation>,
    /// Around the scene as it starts, in m.
    pub bounds: [DVec3; 2],
}

impl Equipment {
    pub fn new(file: &SceneFile) -> Self {
        let scene = file.scene();
        let walls = Vec::from_iter(
            scene
                .walls()
                .iter()
                .map(|wall| Tessellation::of(wall.shape())),
        );
        let mut bodies = vec![Tessellation::default(); scene.bodies().len()];
        for (body, surface) in scene.bodies().iter().zip(&mut bodies) {
            for part in body.parts() {
                surface.add(&Tessellation::of(part.shape()), part.pose());
            }
        }
        let mut bounds = match scene.grain_count() {
            0 => [DVec3::INFINITY, DVec3::NEG_INFINITY],
            _ => file.survey().bounds,
        };
        for inserter in scene.inserters() {
            bounds = around(bounds, &inserter.bounds());
        }
        let of_walls = scene.walls().iter().map(Wall::pose).zip(&walls);
        let of_bodies = scene.bodies().iter().map(|body| body.pose()).zip(&bodies);
        for (pose, surface) in of_walls.chain(of_bodies) {
            bounds = around(bounds, &surface.placed(pose).points);
        }
        if !bounds[0].is_finite() {
            bounds = [DVec3::NEG_ONE, DVec3::ONE];
        }
        Self {
            walls,
            bodies,
            bounds,
        }
    }

    pub fn bodies(&self, states: &[BodyState]) -> PolyData {
        let mut all = Tessellation::default();
        for (surface, state) in self.bodies.iter().zip(states) {
            all.add(surface, state.pose);
        }
        let owners = (0..).zip(&self.bodies);
        let owners = owners.flat_map(|(body, surface)| repeat_n(body, surface.triangles.len()));
        PolyData {
            cell_data: vec![Array::whole("body", owners)],
            ..all.into()
        }
    }

    /// The walls of the frame of this number, whose other contents lie in `bounds`. Adds to `files`
    /// those that are to be written: a wall that is as it was in frame 0 keeps that frame's file.
    pub fn walls(
        &self,
        file: &SceneFile,
        world: &mut dyn World,
        (number, bounds): (usize, [DVec3; 2]),
        files: &mut Vec<(String, PolyData)>,
    ) -> Result<Vec<WallBlock>> {
        let scene = file.scene();
        let mut standing = Vec::new();
        for wall in scene.walls() {
            if let Some(id) = scene.wall_id(wall.name()) {
                standing.push((id, wall, world.wall_pose(id)?, exists(wall, world)));
            }
        }
        let planes = (standing.iter().filter(|&&(.., exists)| exists))
            .filter_map(|&(_, wall, pose, _)| HalfSpace::of(wall.shape(), pose));
        let planes = Vec::from_iter(planes);
        let margin = MARGIN * (self.bounds[1] - self.bounds[0]).max_element();
        let widened = |[low, high]: [DVec3; 2]| [low - margin, high + margin];
        let mut blocks = Vec::new();
        for ((id, wall, pose, exists), own) in standing.into_iter().zip(&self.walls) {
            let plane = HalfSpace::of(wall.shape(), pose);
            let endless = match *wall.shape() {
                Shape::Orifice {
                    center,
                    normal,
                    hole_diameter,
                    outer_diameter: None,
                    ..
                } => {
                    let (plate, bounds) = (
                        HalfSpace::placed(center, normal, pose),
                        widened(self.bounds),
                    );
                    let radius = hole_diameter / 2.0;
                    Some(Tessellation::pierced(plate, radius, bounds, &planes))
                }
                _ => plane.map(|plane| plane_patch(plane, widened(bounds), &planes)),
            };
            let has_map = wall.has_map() && file.frame_wall_maps();
            let is_as_at_first = endless.is_none() && !has_map && pose == wall.pose();
            let is_shown = exists && !endless.as_ref().unwrap_or(own).triangles.is_empty();
            let name = FrameFile::Wall(id.index()).name(if is_as_at_first { 0 } else { number });
            // Frame 0 also writes the walls that will appear later.
            if (number == 0 && !own.triangles.is_empty()) || (is_shown && !is_as_at_first) {
                let mut data = PolyData::from(endless.unwrap_or_else(|| own.placed(pose)));
                if has_map {
                    data.cell_data = map_arrays(&world.triangle_loads(id)?);
                }
                files.push((name.clone(), data));
            }
            blocks.push(WallBlock {
                name: wall.name().into(),
                file: is_shown.then_some(name),
                is_plane: plane.is_some(),
            });
        }
        Ok(blocks)
    }
}

/// The box that also holds `points`.
pub(super) fn around(bounds: [DVec3; 2], points: &[DVec3]) -> [DVec3; 2] {
    (points.iter()).fold(bounds, |[low, high], &point| {
        [low.min(point), high.max(point)]
    })
}

fn exists(wall: &Wall, world: &dyn World) -> bool {
    let has_come = |moment| match moment {
        // The clock lands on the time to within a rounding.
        Moment::Time(time) => world.time() >= time * (1.0 - 1e-9),
        Moment::Event(event) => world.event_time(event).is_some(),
        _ => false,
    };
    let [from, until] = wall.lifetime();
    from.is_none_or(has_come) && !until.is_some_and(has_come)
}

fn map_arrays(loads: &[TriangleLoad]) -> Vec<Array> {
    vec![
        Array::scalars("pressure", loads.iter().map(|load| load.pressure)),
        Array::scalars("impact_energy", loads.iter().map(|load| load.impact_energy)),
        Array::scalars("wear_load", loads.iter().map(|load| load.wear_load)),
    ]
}
