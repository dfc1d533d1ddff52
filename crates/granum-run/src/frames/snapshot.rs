//! All that one frame holds, apart from the world, so that another thread can write it.

use std::path::Path;

use glam::DVec3;
use granum_base::Ranks;
use granum_engine::World;
use granum_io::SceneFile;
use granum_io::frames::{Blocks, DumpBox, FrameFile, PolyData, write_dump};
use granum_model::{Clump, Result};

use super::equipment::{Equipment, around};
use super::{contacts, grains, solids};

pub(super) struct Snapshot {
    number: usize,
    /// In s.
    time: f64,
    /// This rank's share, as are the `contacts`.
    grains: PolyData,
    contacts: PolyData,
    /// The other files to write, with their names.
    parts: Vec<(String, PolyData)>,
    blocks: Blocks,
    dump: Option<DumpBox>,
    clumps: Vec<Clump>,
    ranks: Ranks,
}

impl Snapshot {
    /// Collective.
    pub fn take(
        file: &SceneFile,
        equipment: &Equipment,
        world: &mut dyn World,
        number: usize,
        with_contacts: bool,
    ) -> Result<Self> {
        let scene = file.scene();
        let periodic = scene.periodic().map_or([false; 3], |cell| cell.axes());
        let (ranks, mut parts, mut blocks) = (scene.ranks(), Vec::new(), Blocks::default());
        let mut spheres = grains::spheres(scene, world)?;
        let bounds = around(equipment.bounds, &spheres.points);
        let mut bounds = ranks.fold(bounds, |all, own| around(all, &own));
        let (mut states, mut contacts) = (Vec::new(), PolyData::default());
        // Reading the bodies would make the host wait for a GPU.
        if !scene.bodies().is_empty() {
            states = world.bodies()?;
            let bodies = equipment.bodies(&states);
            bounds = around(bounds, &bodies.points);
            blocks.bodies = (!bodies.points.is_empty()).then(|| FrameFile::Bodies.name(number));
            parts.extend(blocks.bodies.clone().zip(Some(bodies)));
        }
        if with_contacts {
            let grains = world.grains()?;
            let (lines, loads) = contacts::network(world, &grains, &states, periodic, ranks)?;
            grains::add_loads(&mut spheres, &loads);
            blocks.contacts = pieces(FrameFile::Contacts, number, !lines.points.is_empty(), ranks);
            contacts = lines;
        }
        let has_grains = !spheres.points.is_empty();
        let stands_in = !ranks.any(has_grains) && ranks.is_first();
        blocks.grains = pieces(FrameFile::Grains, number, has_grains || stands_in, ranks);
        if let Some(shapes) = spheres.whole("shape") {
            parts.push((
                FrameFile::Shapes.name(number),
                solids::shapes(scene.clumps()),
            ));
            if file.frame_solids() {
                blocks.solids = pieces(
                    FrameFile::Solids,
                    number,
                    shapes.iter().any(|&shape| shape >= 0),
                    ranks,
                );
            }
        }
        blocks.walls = equipment.walls(file, world, (number, bounds), &mut parts)?;
        let cell = world.periodic_cell().unwrap_or(bounds);
        let corners = [0, 1].map(|end| DVec3::select(periodic.into(), cell[end], bounds[end]));
        Ok(Self {
            number,
            time: world.time(),
            grains: spheres,
            contacts,
            parts,
            blocks,
            dump: file.frame_dump().then_some(DumpBox { corners, periodic }),
            clumps: scene.clumps().to_vec(),
            ranks: ranks.clone(),
        })
    }

    /// Collective: writes the dump into the folder of the frames, if one is still due.
    pub fn write_dump(&mut self, folder: &Path) -> Result<()> {
        let Some(cell) = self.dump.take() else {
            return Ok(());
        };
        let (path, when) = (FrameFile::Dump.name(self.number), (self.number, self.time));
        let (grains, ranks) = (&self.grains, &self.ranks);
        write_dump(
            &folder.join(path),
            when,
            grains,
            &cell,
            !self.clumps.is_empty(),
            ranks,
        )
    }

    /// Writes this rank's files into the folder of the frames. One of several must have written the
    /// dump, and then talks to no other.
    pub fn write(mut self, folder: &Path) -> Result<()> {
        self.write_dump(folder)?;
        let (ranks, blocks) = (&self.ranks, &self.blocks);
        let solids = match blocks.solids.is_empty() {
            true => PolyData::default(),
            false => solids::solids(&self.grains, &self.clumps),
        };
        for (kind, data, pieces) in [
            (FrameFile::Grains, &self.grains, &blocks.grains),
            (FrameFile::Solids, &solids, &blocks.solids),
            (FrameFile::Contacts, &self.contacts, &blocks.contacts),
        ] {
            if let Some(Some(name)) = pieces.get(ranks.rank()) {
                data.write(&folder.join(name))?;
            }
            if ranks.are_several() && ranks.is_first() && pieces.iter().any(Option::is_some) {
                data.write_list(&folder.join(kind.list_name(self.number)), pieces)?;
            }
        }
        if !ranks.is_first() {
            return Ok(());
        }
        for (name, data) in &self.parts {
            data.write(&folder.join(name))?;
        }
        blocks.write(&folder.join(FrameFile::Blocks.name(self.number)))
    }
}

/// Collective: the name of the file of each rank that `has_piece`. OVITO would take an empty file for
/// the grains, so a rank with nothing to show has none.
fn pieces(kind: FrameFile, frame: usize, has_piece: bool, ranks: &Ranks) -> Vec<Option<String>> {
    let name = |rank| match ranks.are_several() {
        true => kind.piece_name(frame, rank),
        false => kind.name(frame),
    };
    let all = ranks.each(has_piece).into_iter().enumerate();
    all.map(|(rank, has)| has.then(|| name(rank))).collect()
}
