//! Sizes the arrays for a scene, and puts the scene on the device.

use std::sync::Arc;

use glam::DVec3;
use granum_base::Result;
use granum_engine::params::GPU_TILE;
use granum_engine::{CompiledScene, ShapeLister, Surface};
use granum_geometry::Geometry;

use super::boundaries::{WallShape, reserve_boundaries, set_boundaries};
use super::collision_shapes::CollisionShapes;
use super::grains::add_grains;
use super::machines::{load_machinery, load_members, reserve_parts};
use super::shapes::{nodes_of, take};
use crate::gpu::Gpu;
use crate::protocol::models::{self, Model, SURFACE_TABLES};
use crate::protocol::structs::{Part, Zone};
use crate::protocol::{
    Array, Capacity, Features, HISTORY_LENGTH, STRIPE_SUMS, STRIPES, SmallBuffer, Uniforms,
};
use crate::state::DeviceState;
use crate::tuning::Tuning;

/// What a scene needs of the device.
pub struct SceneLayout<'a> {
    pub capacity: Capacity,
    uniforms: Uniforms,
    shapes: Vec<WallShape>,
    parts: Vec<Part>,
    part_geometries: Vec<&'a Geometry>,
    collision_shapes: CollisionShapes,
}

/// `fixed_grains` says whether any rank has such.
pub fn lay_out<'a>(
    scene: &'a CompiledScene,
    lister: Option<&ShapeLister>,
    fixed_grains: bool,
    tuning: Tuning,
) -> SceneLayout<'a> {
    let (mut uniforms, ranks) = (Uniforms::new(scene), scene.host.ranks().are_several());
    // Even an empty rank has a tile.
    let grains = (scene.spheres.len() as u32).max(if ranks { GPU_TILE } else { 0 });
    let last = scene.spheres.last().filter(|_| !ranks);
    let mut capacity = Capacity {
        grains,
        ids: last.map_or(0, |sphere| sphere.id + 1),
        templates: scene.templates.len() as u32,
        bodies: uniforms.bodies,
        parts: uniforms.parts,
        joints: uniforms.joints,
        walls: uniforms.walls,
        fixed_groups: uniforms.fixed_groups,
        sums: uniforms.first_map_sum(),
        spectra: uniforms.spectra,
        air_points: uniforms.air_counts.element_product(),
        crossings_per_grain: scene.meters.crossings_per_grain as u32,
        history: uniforms.max_sweeps.min(HISTORY_LENGTH),
        ..Capacity::default()
    };
    let reserve_wall = |wall| WallShape::reserve(wall, &mut capacity);
    let shapes: Vec<WallShape> = scene.walls.iter().map(reserve_wall).collect();
    uniforms.first_meter = take(&mut capacity.sums, scene.meters.sums()).start;
    let (parts, part_geometries) = reserve_parts(&scene.machinery, &mut capacity);
    let collision_shapes =
        CollisionShapes::new(lister.map_or(&[], ShapeLister::shapes), &scene.templates);
    collision_shapes.reserve(&mut capacity);
    uniforms.shapes = capacity.shapes;
    let body_sums = uniforms.bodies.min(uniforms.parts) * STRIPES * STRIPE_SUMS;
    uniforms.first_body_sum = take(&mut capacity.sums, body_sums as usize).start;
    capacity.features = Features {
        models: models::used_in(scene),
        grains: grains > 0,
        frictions: scene.has_frictions,
        jacobi: scene.params.jacobi,
        extra_passes: uniforms.passes() > 1,
        clumps: capacity.templates > 0,
        convex: scene
            .templates
            .iter()
            .any(|template| template.solid.is_some()),
        bodies: capacity.bodies > 0,
        parts: capacity.parts > 0,
        body_search: lister.is_some(),
        drift: capacity.parts > 0 || scene.meters.has_virial,
        sums: capacity.sums > 2 * uniforms.walls || capacity.crossings_per_grain > 0,
        fixed_grains,
        ranks,
        air: scene.air.is_some(),
        breakage: scene.params.has_breakage,
        collisions: scene.params.has_impacts,
        ..capacity.features
    };
    capacity = tuning.with_pairs(capacity);
    reserve_boundaries(
        &mut capacity,
        uniforms.gates,
        &scene.boundaries,
        &scene.params,
    );
    if !tuning.specialises {
        generalise(&mut capacity.features);
    }
    SceneLayout {
        capacity,
        uniforms,
        shapes,
        parts,
        part_geometries,
        collision_shapes,
    }
}

/// For `fixed_grains` see [`lay_out`].
pub fn load_scene(
    gpu: &Gpu,
    scene: &CompiledScene,
    lister: Option<ShapeLister>,
    fixed_grains: bool,
    tuning: Tuning,
) -> Result<(DeviceState, Vec<WallShape>)> {
    let layout = lay_out(scene, lister.as_ref(), fixed_grains, tuning);
    let (boundaries, params, shapes) = (&scene.boundaries, &scene.params, layout.shapes);
    let mut state = DeviceState::new(gpu, layout.uniforms, layout.capacity, tuning)?;
    state.lister = lister.map(Arc::new);
    let buffers = &state.buffers;
    layout.collision_shapes.load(buffers)?;
    set_surfaces(&state, &scene.surfaces);
    let walls = scene.walls.iter().map(|wall| &*wall.geometry);
    buffers.fill(
        Array::Node,
        walls.chain(layout.part_geometries).flat_map(nodes_of),
    )?;
    buffers.fill(Array::Zone, scene.gates.iter().map(Zone::from))?;
    let everywhere = granum_geometry::Zone::Outside(DVec3::ONE, DVec3::ZERO);
    let spectra = scene
        .meters
        .spectra
        .iter()
        .map(|zone| Zone::from(&zone.unwrap_or(everywhere)));
    buffers.fill(Array::SpectrumZone, spectra)?;
    let winds = scene.air.iter().flat_map(|air| &air.velocities);
    buffers.fill(
        Array::AirVelocity,
        winds.map(|wind| wind.as_vec3().extend(0.0)),
    )?;
    buffers.fill(Array::Part, layout.parts)?;
    load_members(buffers, &scene.templates)?;
    load_machinery(&mut state, &scene.machinery, params)?;
    set_boundaries(&mut state, boundaries, params, &shapes)?;
    add_grains(&mut state, &scene.spheres, params)?;
    Ok((state, shapes))
}

/// Replaces the contact properties of the grains.
pub fn set_surfaces(state: &DeviceState, surfaces: &[Surface]) {
    use SmallBuffer::{Surfaces0, Surfaces1, Surfaces2, Surfaces3};
    let tables: [_; SURFACE_TABLES] = [Surfaces0, Surfaces1, Surfaces2, Surfaces3];
    for (number, table) in tables.into_iter().enumerate() {
        let entries = models::surface_table(surfaces, state.uniforms.materials as usize, number);
        state.buffers.write_small(table, &entries);
    }
}

/// Adds features, so that scenes fall into a few groups which each share their kernels.
fn generalise(has: &mut Features) {
    // Poisson's law takes the place of the collisions.
    let may_collide = !has.extra_passes;
    (has.frictions, has.meshes, has.revolved) = (true, true, true);
    (has.drift, has.sums, has.fixed_grains) = (true, true, true);
    (has.periodic, has.extra_passes) = (true, true);
    let has_machinery = has.clumps || has.parts || has.pistons;
    let is_plain = !(has.laws || has.air || has.models != 0 || has_machinery);
    if has_machinery && has.grains && !has.jacobi {
        (has.clumps, has.pistons, has.bodies, has.parts) = (true, true, true, true);
    }
    has.body_search = has.bodies;
    if !is_plain && !has.jacobi {
        (has.laws, has.air, has.breakage) = (true, true, true);
        has.collisions |= may_collide;
        has.models = (1 << Model::ALL.len()) - 1;
    }
}
