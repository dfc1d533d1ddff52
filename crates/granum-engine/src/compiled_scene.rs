//! A scene in internal units: what a backend starts from.

use granum_base::Result;
use granum_model::setup::{InitialEquipment, Scales, survey_from};
use granum_model::{Scene, Sides, Template};

use crate::data::{
    Airflow, BoundaryConditions, FixedGroups, Gate, Machinery, MeterLayout, Sphere, WallData,
};
use crate::host::HostState;
use crate::params::{DEEPEST_ELASTIC, SolverParams, Surface, are_soft, surface_table};

/// Everything a backend needs to start.
#[derive(Clone, Debug)]
pub struct CompiledScene {
    /// The host's side of the run, which the backend keeps for it.
    pub host: HostState,
    /// The resolved settings.
    pub params: SolverParams,
    /// The grains and the clumps' members, by id.
    pub spheres: Vec<Sphere>,
    /// The shapes of the clumps.
    pub templates: Vec<Template>,
    /// The ids of spheres that a grain takes: a power of two, and 1 without clumps.
    pub stride: u32,
    /// The bodies and joints.
    pub machinery: Machinery,
    /// One for each wall.
    pub walls: Vec<WallData>,
    /// The number of materials.
    pub materials: usize,
    /// For a grain of each material, a row with an entry for a wall or body of each material.
    /// [`Surface::between`] reads it, for two grains as well.
    pub surfaces: Vec<Surface>,
    /// The air, if there is any.
    pub air: Option<Airflow>,
    /// The flow probes, in the order of their ids.
    pub gates: Vec<Gate>,
    /// The further sums that the backend keeps.
    pub meters: MeterLayout,
    /// Whether any two `surfaces` differ in their friction, now or after a change.
    pub has_frictions: bool,
    /// The groups of fixed grains whose loads are summed.
    pub fixed_groups: FixedGroups,
    /// The first boundary conditions.
    pub boundaries: BoundaryConditions,
    /// Whether the grains must be moved apart before the first step.
    pub overlapping: bool,
}

impl CompiledScene {
    /// Collective: checks the scene as a whole and converts it.
    pub fn new(scene: &Scene) -> Result<Self> {
        let scales = Scales::of(scene)?;
        let (units, clumps) = (&scales.units, scene.clumps().iter());
        let surfaces = surface_table(scene, Sides::GrainAndWall, units)?;
        let params = SolverParams::new(scene, &scales, &surfaces);
        let start = InitialEquipment::new(scene, &scales)?;
        let (_, deepest) = survey_from(scene, &start, units)?;
        // The overlap of soft grains is their load.
        let elastic = f64::from(are_soft(scene, &surfaces, params.radius, params.rest_step))
            * DEEPEST_ELASTIC;
        let (overlapping, cell) = (deepest.overlap > params.overlap_limit + elastic, start.cell);
        let overlap = overlapping.then_some(deepest);
        let mut host = HostState::new(scene, &scales, params, start, overlap)?;

        let mut spheres = Vec::with_capacity(scene.sphere_count());
        for grain in scene.grains() {
            let center = cell.wrap(units.point(grain.position()));
            (host.grain_table).split((grain.number(), grain, center), units, &cell, &mut spheres);
        }
        let boundaries = host.begin_boundaries();
        let (walls, stride) = (&host.equipment.walls, host.grain_table.stride);
        let machines = &mut host.machines;
        let states = machines.bodies.initial_states(scene, units);
        let links = machines.find_links(&states, walls, &host.timeline, units, &params);
        Ok(Self {
            machinery: Machinery {
                masses: machines.bodies.masses.clone(),
                states,
                couplings: machines.joints.couplings.clone(),
                parts: machines.bodies.shapes.for_backend(),
                linkage: links.linkage,
            },
            walls: walls.iter().map(WallData::of).collect(),
            meters: host.measures.layout.clone(),
            has_frictions: (surfaces.array_windows())
                .any(|[a, b]: &[Surface; 2]| a.friction != b.friction)
                || scene.changed_frictions().next().is_some(),
            host,
            params,
            spheres,
            templates: clumps.map(|clump| clump.template().clone()).collect(),
            stride,
            materials: scene.materials().len(),
            surfaces,
            air: scene.air().map(|air| Airflow::new(air, units)),
            gates: Gate::all(scene, units),
            fixed_groups: FixedGroups::of(scene, stride),
            boundaries,
            overlapping,
        })
    }
}
