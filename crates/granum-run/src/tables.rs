//! What a world has gathered, as the tables of an output folder. Python gets the same as arrays.

use granum_engine::World;

use granum_io::results::Table;
use granum_model::{
    Error, FieldCell, ImpactBin, Line, MaterialId, Passage, ProbeId, ProbeKind, Result, Scene,
    WallBand, WallId,
};

/// The name, row and column of each component of a symmetric stress.
pub(crate) const STRESS: [(&str, usize, usize); 6] = [
    ("stress_xx", 0, 0),
    ("stress_yy", 1, 1),
    ("stress_zz", 2, 2),
    ("stress_xy", 0, 1),
    ("stress_xz", 0, 2),
    ("stress_yz", 1, 2),
];

/// Collective: the table of a profile, a field or a probe of impacts.
pub fn probe_table(scene: &Scene, world: &mut dyn World, id: ProbeId) -> Result<Table> {
    let probe = id.among(scene.probes())?;
    Ok(match &probe.target {
        ProbeKind::Profile(line, _) => with_cells(distances(line), &world.field(id)?),
        ProbeKind::WallProfile(line, _) => with_bands(distances(line), &world.wall_profile(id)?),
        ProbeKind::Field { .. } => with_cells(Table::default(), &world.field(id)?),
        ProbeKind::Impacts(_) => {
            let seconds = world.time() - world.averaged_from().unwrap_or(0.0);
            impacts(scene, &world.impacts(id)?, seconds)
        }
        _ => {
            let message = format!("the probe {:?} has no table of its own", probe.name());
            return Err(Error::input(message, "find its columns in the series"));
        }
    })
}

fn distances(line: &Line) -> Table {
    let middles = (0..line.bins as usize).map(|bin| line.middle(bin).distance(line.start));
    Table::default().numbers("distance", middles)
}

fn with_cells(table: Table, cells: &[FieldCell]) -> Table {
    let table = (table.vectors("", cells.iter().map(|cell| cell.center)))
        .numbers(
            "solid_fraction",
            cells.iter().map(|cell| cell.solid_fraction),
        )
        .vectors("v", cells.iter().map(|cell| cell.velocity));
    STRESS.into_iter().fold(table, |table, (name, i, j)| {
        table.numbers(name, cells.iter().map(|cell| cell.stress.col(j)[i]))
    })
}

fn with_bands(table: Table, bands: &[WallBand]) -> Table {
    (table.vectors("", bands.iter().map(|band| band.center)))
        .numbers("area", bands.iter().map(|band| band.area))
        .numbers("pressure", bands.iter().map(|band| band.pressure))
        .numbers("shear", bands.iter().map(|band| band.shear))
        .numbers("hoop_shear", bands.iter().map(|band| band.hoop_shear))
}

fn material(scene: &Scene, id: MaterialId) -> &str {
    scene.materials()[id.index()].name()
}

fn impacts(scene: &Scene, bins: &[ImpactBin], seconds: f64) -> Table {
    (Table::default().text(
        "material",
        bins.iter().map(|bin| material(scene, bin.materials[0])),
    ))
    .text(
        "other_material",
        bins.iter().map(|bin| material(scene, bin.materials[1])),
    )
    .numbers("energy_low", bins.iter().map(|bin| bin.range[0]))
    .numbers("energy_high", bins.iter().map(|bin| bin.range[1]))
    .whole("count", bins.iter().map(|bin| bin.count as usize))
    .numbers("rate", bins.iter().map(|bin| bin.count as f64 / seconds))
    .numbers("energy", bins.iter().map(|bin| bin.energy))
    .numbers("power", bins.iter().map(|bin| bin.energy / seconds))
}

/// The rows of a log of grains.
pub fn passage_table<'a>(
    scene: &Scene,
    passages: impl Iterator<Item = &'a Passage> + Clone,
) -> Table {
    let all = || passages.clone();
    (Table::default().numbers("time", all().map(|passage| passage.time)))
        .whole("id", all().map(|passage| passage.grain.index()))
        .text(
            "material",
            all().map(|passage| material(scene, passage.material)),
        )
        .numbers("radius", all().map(|passage| passage.radius))
        .numbers("mass", all().map(|passage| passage.mass))
        .numbers("age", all().map(|passage| passage.age))
        .vectors("", all().map(|passage| passage.position))
        .vectors("v", all().map(|passage| passage.velocity))
}

/// Collective: a mapped wall's rows of `wall_maps.csv`, `wall_tractions.csv` and `wall_nodes.csv`.
pub fn wall_tables(scene: &Scene, world: &mut dyn World, id: WallId) -> Result<[Table; 3]> {
    let (loads, tractions) = (world.triangle_loads(id)?, world.wall_tractions(id)?);
    let name = scene.walls()[id.index()].name();
    let numbered = |what, count| {
        (Table::default().text("wall", std::iter::repeat_n(name, count))).whole(what, 0..count)
    };

    let centroids = loads
        .iter()
        .map(|load| load.corners)
        .map(|[a, b, c]| (a + b + c) / 3.0);
    let maps = (numbered("triangle", loads.len()).vectors("", centroids))
        .numbers("area", loads.iter().map(|load| load.area))
        .numbers("pressure", loads.iter().map(|load| load.pressure))
        .numbers("impact_energy", loads.iter().map(|load| load.impact_energy))
        .numbers("wear_load", loads.iter().map(|load| load.wear_load));
    let corner = |n: usize| {
        tractions
            .triangles
            .iter()
            .map(move |nodes| nodes[n] as usize)
    };
    let triangles = (numbered("triangle", loads.len()).whole("node1", corner(0)))
        .whole("node2", corner(1))
        .whole("node3", corner(2))
        .numbers("area", loads.iter().map(|load| load.area))
        .vectors("t", tractions.means.iter().copied())
        .vectors("peak_t", tractions.peaks.iter().copied());
    let nodes = (numbered("node", tractions.nodes.len())
        .vectors("", tractions.nodes.iter().copied()))
    .vectors("f", tractions.forces.iter().copied());
    Ok([maps, triangles, nodes])
}
