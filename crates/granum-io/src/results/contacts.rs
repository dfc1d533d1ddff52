//! `contacts.csv`: the loaded contacts at chosen times.

use std::io::Write;
use std::path::Path;

use granum_model::{ContactForce, Partner, Result, Wall};

use super::{Growing, text_cell, write_numbers};

/// An open `contacts.csv`.
#[derive(Debug)]
pub struct ContactLists {
    file: Growing,
    /// As cells.
    wall_names: Vec<String>,
}

impl ContactLists {
    /// Starts the file with its header.
    pub fn create(path: &Path, walls: &[Wall]) -> Result<Self> {
        Ok(Self {
            file: Growing::create(path, "time,grain,other,wall,x,y,z,nx,ny,nz,fx,fy,fz,gap")?,
            wall_names: walls.iter().map(|wall| text_cell(wall.name())).collect(),
        })
    }

    /// Adds a row for each of the `contacts` at `time`, in s.
    pub fn append(&mut self, time: f64, contacts: &[ContactForce]) -> Result<()> {
        self.file.append(|out| {
            for contact in contacts {
                write!(out, "{time:?},{},", contact.grain.index())?;
                match contact.partner {
                    Partner::Grain(other) => write!(out, "{},", other.index())?,
                    Partner::Wall(wall) => {
                        let name = self.wall_names.get(wall.index());
                        write!(out, ",{}", name.map_or("", String::as_str))?;
                    }
                    _ => write!(out, ",")?,
                }
                for vector in [contact.point, contact.normal, contact.force] {
                    write_numbers(out, &vector.to_array())?;
                }
                writeln!(out, ",{:?}", contact.gap)?;
            }
            Ok(())
        })
    }
}
