//! `contacts.csv`: the loaded contacts at chosen times.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use glam::DVec3;
use granum_base::Ranks;
use granum_model::{BodyContact, BodyId, ContactForce, Partner, Result, Scene};

use super::cells::{text_cell, write_numbers};
use super::growing_file::GrowingFile;
use super::together::{write_by_id, write_stretches};
use super::whole_file::unwritable;

const HEADER: &str = "time,grain,other,wall,x,y,z,nx,ny,nz,fx,fy,fz,gap,body,other_body";

/// An open `contacts.csv`. Opening it and adding to it are collective over the scene's ranks.
#[derive(Debug)]
pub struct ContactLists {
    path: PathBuf,
    /// Its length so far.
    bytes: u64,
    /// None on several ranks, which each open it for their own rows.
    file: Option<GrowingFile>,
    ranks: Ranks,
    names: NameCells,
}

/// By id.
#[derive(Debug)]
struct NameCells {
    walls: Vec<String>,
    bodies: Vec<String>,
}

impl ContactLists {
    /// Cuts the file back to this many bytes and goes on from there, or with 0 starts it.
    pub fn open(path: &Path, scene: &Scene, bytes: u64) -> Result<Self> {
        let names = NameCells {
            walls: (scene.walls().iter().map(|wall| text_cell(wall.name()))).collect(),
            bodies: (scene.bodies().iter().map(|body| text_cell(body.name()))).collect(),
        };
        let ranks = scene.ranks().clone();
        let file = ranks.is_first().then(|| match bytes {
            0 => GrowingFile::create(path, HEADER),
            _ => GrowingFile::reopen(path, bytes),
        });
        let file = ranks.agree(file.transpose())?;
        Ok(Self {
            path: path.to_owned(),
            bytes: ranks.fold(file.as_ref().map_or(0, GrowingFile::bytes), u64::max),
            file: file.filter(|_| !ranks.are_several()),
            ranks,
            names,
        })
    }

    /// Its length so far.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Adds a row for each contact of a grain at `time`, in s, and then for those without one.
    pub fn append(
        &mut self,
        time: f64,
        of_grains: &[ContactForce],
        of_bodies: &[BodyContact],
    ) -> Result<()> {
        let (ranks, names) = (&self.ranks, &self.names);
        let is_last = ranks.rank() + 1 == ranks.count();
        let rows = |mut out: &mut dyn Write| {
            let ids = of_grains.iter().map(|contact| contact.grain.index() as u64);
            write_by_id(ranks, out, ids, |row, out| {
                let contact = &of_grains[row];
                write!(out, "{time:?},{},", contact.grain.index())?;
                if let Partner::Grain(other) = contact.partner {
                    write!(out, "{}", other.index())?;
                }
                let [wall, body] = names.of(contact.partner);
                let vectors = [contact.point, contact.normal, contact.force];
                end_row(out, wall, vectors, contact.gap, [body, ""])
            })?;
            for contact in of_bodies.iter().filter(|_| is_last) {
                write!(out, "{time:?},,")?;
                let [wall, other] = names.of(contact.partner);
                let vectors = [contact.point, contact.normal, contact.force];
                let bodies = [names.body(contact.body), other];
                end_row(&mut out, wall, vectors, contact.gap, bodies)?;
            }
            Ok(())
        };
        if let Some(file) = &mut self.file {
            file.append(|out| rows(out))?;
            self.bytes = file.bytes();
            return Ok(());
        }
        let (path, mut text) = (self.path.as_path(), Vec::new());
        rows(&mut text).map_err(|cause| unwritable(path, &cause))?;
        let write = &mut |out: &mut dyn Write| out.write_all(&text);
        self.bytes = write_stretches(ranks, [path; 2], self.bytes, (text.len(), write))?;
        Ok(())
    }
}

impl NameCells {
    /// The cells for a wall and for a body, of which `partner` fills at most one.
    fn of(&self, partner: Partner) -> [&str; 2] {
        match partner {
            Partner::Wall(wall) => [self.walls.get(wall.index()).map_or("", String::as_str), ""],
            Partner::Body(body) => ["", self.body(body)],
            _ => [""; 2],
        }
    }

    fn body(&self, body: BodyId) -> &str {
        self.bodies.get(body.index()).map_or("", String::as_str)
    }
}

/// Writes the cells from `wall` on.
fn end_row(
    out: &mut impl Write,
    wall: &str,
    vectors: [DVec3; 3],
    gap: f64,
    [body, other_body]: [&str; 2],
) -> io::Result<()> {
    write!(out, ",{wall}")?;
    for vector in vectors {
        write_numbers(out, &vector.to_array())?;
    }
    writeln!(out, ",{gap:?},{body},{other_body}")
}
