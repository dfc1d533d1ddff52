//! The columns of `series.csv`, and reading them from a world.

mod columns;
mod machines;

use granum_engine::World;
use granum_io::SceneFile;
use granum_io::results::SeriesRow;
use granum_model::{JointId, Report, Result, WallId};

use columns::{AXES, Columns};

/// Takes rows, and keeps what a rate needs of the row before.
pub(crate) struct Rows<'a> {
    pub file: &'a SceneFile,
    /// Whether grains of two materials can meet.
    pub can_mix: bool,
    pub last: LastRow,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LastRow {
    /// In s.
    time: f64,
    /// The sums since the start of which columns give the rates, in the order of those.
    totals: Vec<f64>,
}

granum_base::stored! { LastRow { time, totals } }

/// Turns the sums since the start into rates since the last row, in the order of the columns.
struct Rates {
    last: LastRow,
    next: LastRow,
}

impl Rates {
    fn since(last: &LastRow, time: f64) -> Self {
        Self {
            last: last.clone(),
            next: LastRow {
                time,
                totals: Vec::new(),
            },
        }
    }

    /// 0 in the first row.
    fn of(&mut self, total: f64) -> f64 {
        let before = self.last.totals.get(self.next.totals.len());
        self.next.totals.push(total);
        before.map_or(0.0, |before| {
            (total - before) / (self.next.time - self.last.time)
        })
    }
}

impl<'a> Rows<'a> {
    pub fn new(file: &'a SceneFile, last: LastRow) -> Self {
        Self {
            file,
            can_mix: file.grain_materials().len() > 1,
            last,
        }
    }

    /// The row before any step.
    pub fn first(&mut self, world: &mut dyn World) -> Result<SeriesRow> {
        let of_bodies = machines::kinetic_energy(self.file.scene(), world)?;
        Ok(SeriesRow {
            kinetic_energy: self.file.survey().kinetic_energy + of_bodies,
            ..self.next(world, &Report::default())?
        })
    }

    /// The row of this moment, from the report of the steps since the row before.
    pub fn next(&mut self, world: &mut dyn World, report: &Report) -> Result<SeriesRow> {
        let mut columns = Columns::default();
        self.walls(world, report, &mut columns)?;
        machines::add_columns(self.file.scene(), world, report, &mut columns)?;
        let mut rates = Rates::since(&self.last, world.time());
        self.flows(world, &mut rates, &mut columns)?;
        self.regions(world, &mut columns)?;
        self.cell(world, &mut columns);
        self.fixed_groups(report, &mut columns);
        // A resumed series keeps its columns, so newer ones come last.
        self.powers(report, &mut columns);
        self.wear(world, &mut rates, &mut columns)?;
        cell_stress(world, &mut rates, &mut columns)?;
        self.last = rates.next;
        Ok(SeriesRow {
            time: self.last.time,
            grains: world.mass_balance().present.grains,
            contacts: report.contacts(),
            kinetic_energy: report.kinetic_energy(),
            peak_overlap: report.peak_overlap(),
            measures: columns.0,
        })
    }

    fn walls(&self, world: &dyn World, report: &Report, columns: &mut Columns) -> Result<()> {
        let scene = self.file.scene();
        for wall in scene.walls() {
            let name = wall.name();
            let Some(id) = scene.wall_id(name) else {
                continue;
            };
            columns.add_load(name, report.wall_load(id));
            if let Some((force, _)) = scene.stages_of(id).find_map(|stage| stage.piston()) {
                let displacement = world.wall_pose(id)?.position - wall.pose().position;
                columns.add(name, "travel", displacement.dot(force.normalize()));
            }
        }
        Ok(())
    }

    fn fixed_groups(&self, report: &Report, columns: &mut Columns) {
        let scene = self.file.scene();
        for name in scene.fixed_groups() {
            if let Some(id) = scene.fixed_group_id(name) {
                columns.add_load(name, report.fixed_load(id));
            }
        }
    }

    fn flows(&self, world: &mut dyn World, rates: &mut Rates, columns: &mut Columns) -> Result<()> {
        let scene = self.file.scene();
        let inserters = scene.inserters().iter().map(|inserter| inserter.name());
        let sinks = scene.sinks().iter().map(|sink| sink.name());
        let gates = scene.probes().iter().filter(|probe| probe.is_flow());
        let names = inserters.chain(sinks).chain(gates.map(|gate| gate.name()));
        for name in names {
            // No two of them share a name.
            let mass = if let Some(inserter) = scene.inserter_id(name) {
                world.inserted_by(inserter)?.mass
            } else if let Some(sink) = scene.sink_id(name) {
                world.removed_by(sink)?.mass
            } else if let Some(probe) = scene.probe_id(name) {
                world.mass_through(probe)?
            } else {
                continue;
            };

            columns.add(name, "mass", mass);
            columns.add(name, "mass_rate", rates.of(mass));
        }
        Ok(())
    }

    fn powers(&self, report: &Report, columns: &mut Columns) {
        let scene = self.file.scene();
        for (wall, id) in scene.walls().iter().zip((0..).map(WallId)) {
            if scene.stages_of(id).any(|stage| stage.moves()) {
                columns.add(wall.name(), "power", report.wall_power(id));
            }
        }
        let joints = scene.joints().iter().zip((0..).map(JointId));
        for (joint, id) in joints.filter(|(joint, _)| joint.motor().is_some()) {
            columns.add(joint.name(), "power", report.motor_power(id));
        }
    }

    fn wear(&self, world: &mut dyn World, rates: &mut Rates, columns: &mut Columns) -> Result<()> {
        let walls = self.file.scene().walls().iter().zip((0..).map(WallId));
        for (wall, id) in walls.filter(|(wall, _)| wall.has_map()) {
            columns.add(wall.name(), "wear_rate", rates.of(world.total_wear(id)?));
        }
        Ok(())
    }

    fn regions(&self, world: &mut dyn World, columns: &mut Columns) -> Result<()> {
        for probe in self.file.scene().probes() {
            let Some(region) = probe.region() else {
                continue;
            };
            let (name, bulk) = (probe.name(), world.measure(region)?);
            columns.add_bulk(name, &bulk);
            if self.can_mix {
                columns.add(name, "mixing_index", bulk.mixing_index.unwrap_or(f64::NAN));
            }
        }
        Ok(())
    }

    fn cell(&self, world: &dyn World, columns: &mut Columns) {
        let periodic = self.file.scene().periodic();
        if let Some((periodic, [low, high])) = periodic.zip(world.periodic_cell()) {
            for axis in (0..3).filter(|&axis| periodic.axes()[axis]) {
                // Without a dot, it cannot be the column of a wall named `cell`.
                let name = format!("cell_length_{}", AXES[axis]);
                columns.0.push((name, high[axis] - low[axis]));
            }
        }
    }
}

/// The columns of a cell that shears or holds a stress.
fn cell_stress(world: &mut dyn World, rates: &mut Rates, columns: &mut Columns) -> Result<()> {
    if let Some(((strain, virial), [low, high])) = world.cell_totals()?.zip(world.periodic_cell()) {
        for (component, total) in ["xx", "yy", "zz", "xz"].into_iter().zip(virial) {
            let stress = rates.of(total) / (high - low).element_product();
            columns.0.push((format!("cell_stress_{component}"), stress));
        }
        columns.0.push(("cell_shear_strain".into(), strain));
    }
    Ok(())
}
