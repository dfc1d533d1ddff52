//! Writing a problem in global form, with its matrices as triplets.

use std::io::{self, Write};
use std::path::Path;

use granum_ccp::{Block, BodyProblem, Entry, GlobalForm};
use granum_model::Result;
use hdf5_pure::{FileBuilder, GroupBuilder};

use crate::results::write_file;

/// The group of what the format lacks.
pub(super) const EXTRA: &str = "granum";

/// Writes `problem` to `path` as a global FCLIB file, whole or not at all.
///
/// Contacts keep their order, with rigid unilateral rows among them as contacts without friction.
/// The other scalar rows keep theirs in G.
pub fn write(path: &Path, problem: &BodyProblem, title: &str) -> Result<()> {
    write_file(path, |out| {
        out.write_all(&encode(&problem.global_form(), title)?)
    })
}

/// The rows of a problem, sorted into the format's H and G.
#[derive(Default)]
struct Rows {
    friction: Vec<f64>,
    h: Vec<Entry>,
    w: Vec<f64>,
    scalars: Vec<Block>,
    g: Vec<Entry>,
    b: Vec<f64>,
}

impl Rows {
    fn new(form: &GlobalForm) -> Self {
        let mut rows = Self::default();
        // For each block, whether it is in H, and its first column there or in G.
        let mut places = Vec::with_capacity(form.blocks.len());
        for (&block, offset) in form.blocks.iter().zip(&form.offsets) {
            let friction = match block {
                Block::Frictional { friction } => friction,
                Block::Unilateral { compliance: 0.0 } => 0.0,
                _ => {
                    places.push((false, rows.b.len()));
                    rows.scalars.push(block);
                    rows.b.push(offset.x);
                    continue;
                }
            };
            places.push((true, rows.w.len()));
            rows.friction.push(friction);
            rows.w.extend(offset.to_array());
        }
        for &entry in &form.jacobian {
            let (is_contact, first) = places[entry.column / 3];
            let matrix = if is_contact { &mut rows.h } else { &mut rows.g };
            matrix.push(Entry {
                column: first + entry.column % 3,
                ..entry
            });
        }
        rows
    }
}

fn encode(form: &GlobalForm, title: &str) -> io::Result<Vec<u8>> {
    let (rows, freedoms) = (Rows::new(form), form.momenta.len());
    let mut file = FileBuilder::new();
    let mut root = file.create_group("fclib_global");
    root.create_dataset("spacedim").with_i32_data(&[3]);
    add_matrix(&mut root, "M", [freedoms, freedoms], &form.mass)?;
    add_matrix(&mut root, "H", [freedoms, rows.w.len()], &rows.h)?;
    let mut vectors = root.create_group("vectors");
    vectors.create_dataset("f").with_f64_data(&form.momenta);
    vectors.create_dataset("w").with_f64_data(&rows.w);
    vectors.create_dataset("mu").with_f64_data(&rows.friction);
    if !rows.b.is_empty() {
        add_matrix(&mut root, "G", [freedoms, rows.b.len()], &rows.g)?;
        vectors.create_dataset("b").with_f64_data(&rows.b);
    }
    root.add_group(vectors.finish());
    let mut info = root.create_group("info");
    // FCLIB's reader takes the text as a C string.
    let title = format!("{title}\0");
    info.create_dataset("title")
        .with_strings(&[&title])
        .map_err(io::Error::other)?;
    root.add_group(info.finish());
    file.add_group(root.finish());

    let is_plain = |block: &Block| *block == Block::Bilateral { compliance: 0.0 };
    if !rows.scalars.iter().all(is_plain) {
        let (lower, upper): (Vec<_>, Vec<_>) =
            rows.scalars.iter().filter_map(Block::bounds).unzip();
        let compliance: Vec<_> = rows.scalars.iter().map(Block::compliance).collect();
        let mut extra = file.create_group(EXTRA);
        extra.create_dataset("lower").with_f64_data(&lower);
        extra.create_dataset("upper").with_f64_data(&upper);
        extra
            .create_dataset("compliance")
            .with_f64_data(&compliance);
        file.add_group(extra.finish());
    }
    file.finish().map_err(io::Error::other)
}

fn add_matrix(
    parent: &mut GroupBuilder,
    name: &str,
    [m, n]: [usize; 2],
    entries: &[Entry],
) -> io::Result<()> {
    let count = entries.len();
    if i32::try_from(m.max(n).max(count)).is_err() {
        return Err(io::Error::other(format!(
            "{name} is {m} by {n} with {count} entries, beyond the 32-bit indices of FCLIB"
        )));
    }
    let mut group = parent.create_group(name);
    for (part, value) in [("m", m), ("n", n), ("nz", count), ("nzmax", count)] {
        group.create_dataset(part).with_i32_data(&[value as i32]);
    }
    let rows: Vec<_> = entries.iter().map(|entry| entry.row as i32).collect();
    let columns: Vec<_> = entries.iter().map(|entry| entry.column as i32).collect();
    let values: Vec<_> = entries.iter().map(|entry| entry.value).collect();
    group.create_dataset("i").with_i32_data(&rows);
    group.create_dataset("p").with_i32_data(&columns);
    group.create_dataset("x").with_f64_data(&values);
    parent.add_group(group.finish());
    Ok(())
}
