//! Reading a problem in either form. Contacts become the first blocks, scalar rows the rest.

use std::fs;
use std::path::Path;

use glam::DVec3;
use granum_ccp::{Block, Entry, GlobalForm, MatrixProblem, Problem};
use granum_model::{Error, ErrorKind, Result};

use super::matrix;
use super::source::{Source, inconsistent};
use super::write::EXTRA;

/// Reads the problem in the FCLIB file at `path`. A solution stored with it is not read.
pub fn read(path: &Path) -> Result<Box<dyn Problem>> {
    let problem = content(path).and_then(Source::new).and_then(|source| {
        if source.has_group("fclib_local")? {
            local(&source)
        } else if source.has_group("fclib_global")? {
            global(&source)
        } else {
            Err(Error::input(
                "the file has neither a group fclib_local nor fclib_global",
                "give an FCLIB problem; those with rolling friction are not supported",
            ))
        }
    });
    problem.map_err(|error| error.at(path.display().to_string()))
}

fn content(path: &Path) -> Result<Vec<u8>> {
    let help = "give the path of an FCLIB problem, a file that ends in .hdf5";
    // A device or a pipe might never end.
    if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
        return Err(Error::input("this is not a file", help));
    }
    fs::read(path).map_err(|cause| Error::input(format!("cannot read the file: {cause}"), help))
}

fn local(source: &Source) -> Result<Box<dyn Problem>> {
    let (mut blocks, mut free) = contacts(source, "fclib_local", "q")?;
    let size = 3 * blocks.len();
    let mut entries = matrix::read(source, "fclib_local/W", [size, size])?;
    let mut push = |row, column, value| entries.push(Entry { row, column, value });
    if source.has_group("fclib_local/V")? {
        let count = add_scalar_rows(source, "fclib_local/vectors/s", &mut blocks, &mut free)?;
        for Entry { row, column, value } in matrix::read(source, "fclib_local/V", [size, count])? {
            push(row, size + 3 * column, value);
            push(size + 3 * column, row, value);
        }
        for Entry { row, column, value } in matrix::read(source, "fclib_local/R", [count, count])? {
            push(size + 3 * row, size + 3 * column, value);
        }
    }
    let problem = MatrixProblem::new(blocks, &entries, free).map_err(refusal)?;
    Ok(Box::new(problem))
}

fn global(source: &Source) -> Result<Box<dyn Problem>> {
    let (mut blocks, mut offsets) = contacts(source, "fclib_global", "w")?;
    let momenta = source.reals("fclib_global/vectors/f")?;
    let (freedoms, size) = (momenta.len(), 3 * blocks.len());
    let mass = matrix::read(source, "fclib_global/M", [freedoms, freedoms])?;
    let mut jacobian = matrix::read(source, "fclib_global/H", [freedoms, size])?;
    recognise_unilateral_rows(&mut blocks, &jacobian);
    if source.has_group("fclib_global/G")? {
        let count = add_scalar_rows(source, "fclib_global/vectors/b", &mut blocks, &mut offsets)?;
        let entries = matrix::read(source, "fclib_global/G", [freedoms, count])?;
        jacobian.extend(entries.into_iter().map(|entry| Entry {
            column: size + 3 * entry.column,
            ..entry
        }));
    }
    let form = GlobalForm {
        mass,
        momenta,
        blocks,
        jacobian,
        offsets,
    };
    Ok(Box::new(form.factored().map_err(refusal)?))
}

/// The contacts of the group `root`, and its vector `offsets` of three numbers for each.
fn contacts(source: &Source, root: &str, offsets: &str) -> Result<(Vec<Block>, Vec<DVec3>)> {
    let dimensions = source.integer(&format!("{root}/spacedim"))?;
    if dimensions != 3 {
        return Err(Error::input(
            format!("{root}/spacedim is {dimensions}"),
            "only problems in three dimensions are supported",
        ));
    }
    let name = format!("{root}/vectors/mu");
    let friction = source.reals(&name)?;
    let is_sound = |mu: &f64| mu.is_finite() && *mu >= 0.0;
    if let Some(index) = friction.iter().position(|mu| !is_sound(mu)) {
        let value = friction[index];
        return Err(inconsistent(format!(
            "{name} has {value} at contact {index}, but friction must be finite and at least 0"
        )));
    }
    let offsets = format!("{root}/vectors/{offsets}");
    let offsets = source.vector(&offsets, 3 * friction.len(), &name)?;
    let offsets = offsets.chunks_exact(3).map(DVec3::from_slice).collect();
    let block = |friction| Block::Frictional { friction };
    Ok((friction.into_iter().map(block).collect(), offsets))
}

/// A contact without friction or tangents is how the format holds a unilateral row.
fn recognise_unilateral_rows(blocks: &mut [Block], jacobian: &[Entry]) {
    let mut has_tangents = vec![false; blocks.len()];
    for entry in jacobian {
        has_tangents[entry.column / 3] |= entry.column % 3 != 0;
    }
    for (block, has_tangents) in blocks.iter_mut().zip(has_tangents) {
        if *block == (Block::Frictional { friction: 0.0 }) && !has_tangents {
            *block = Block::Unilateral { compliance: 0.0 };
        }
    }
}

/// Appends a row for each number of the vector `name`, and says how many.
fn add_scalar_rows(
    source: &Source,
    name: &str,
    blocks: &mut Vec<Block>,
    offsets: &mut Vec<DVec3>,
) -> Result<usize> {
    let values = source.reals(name)?;
    let count = values.len();
    offsets.extend(values.into_iter().map(|value| DVec3::new(value, 0.0, 0.0)));
    if source.has_group(EXTRA)? {
        let vector = |part| source.vector(&format!("{EXTRA}/{part}"), count, name);
        let (low, high, compliance) = (vector("lower")?, vector("upper")?, vector("compliance")?);
        blocks.extend((0..count).map(|i| Block::Bounded {
            low: low[i],
            high: high[i],
            compliance: compliance[i],
        }));
    } else {
        blocks.extend(vec![Block::Bilateral { compliance: 0.0 }; count]);
    }
    Ok(count)
}

/// A refusal by the solvers, as one of granum's errors.
pub fn refusal(error: granum_ccp::Error) -> Error {
    let kind = match error.is_too_large {
        true => ErrorKind::TooLarge,
        false => ErrorKind::Input,
    };
    Error::new(kind, error.message, error.help)
}
