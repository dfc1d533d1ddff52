//! Small FCLIB files, written without the writer under test.

use std::collections::BTreeMap;
use std::fs;

use glam::DVec3;
use granum_ccp::Problem;
use granum_model::{Error, Result};
use hdf5_pure::{FileBuilder, GroupBuilder};
use tempfile::NamedTempFile;

/// Datasets by their path.
#[derive(Clone, Default)]
pub struct Content(pub BTreeMap<String, Vec<f64>>);

/// The three ways to store a matrix.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    Triplets,
    Rows,
    Columns,
}

pub const W: [[f64; 3]; 3] = [[2.0, 0.5, 0.0], [0.25, 3.0, 0.0], [0.0, 0.0, 4.0]];

impl Content {
    /// One contact, whose W is not quite symmetric.
    pub fn local(storage: Storage) -> Self {
        (Self::default().with("fclib_local/spacedim", &[3.0]))
            .with("fclib_local/vectors/mu", &[0.5])
            .with("fclib_local/vectors/q", &[-1.0, 2.0, 3.0])
            .with_matrix("fclib_local/W", &W, storage)
    }

    /// One contact and one bilateral row on four degrees of freedom, the middle two coupled.
    pub fn global(storage: Storage) -> Self {
        let mass = [
            [2.0, 0.0, 0.0, 0.0],
            [0.0, 2.0, 1.0, 0.0],
            [0.0, 1.0, 1.0, 0.0],
            [0.0, 0.0, 0.0, 4.0],
        ];
        let jacobian = [
            [1.0, 0.0, 0.0],
            [0.0, 1.0, 0.0],
            [0.0, 0.0, 1.0],
            [2.0, 0.0, 0.0],
        ];
        (Self::default().with("fclib_global/spacedim", &[3.0]))
            .with("fclib_global/vectors/mu", &[0.5])
            .with("fclib_global/vectors/w", &[0.5, 0.0, 0.0])
            .with("fclib_global/vectors/f", &[-2.0, 1.0, 0.0, -4.0])
            .with("fclib_global/vectors/b", &[0.25])
            .with_matrix("fclib_global/M", &mass, storage)
            .with_matrix("fclib_global/H", &jacobian, storage)
            .with_matrix("fclib_global/G", &[[0.0], [0.0], [0.0], [1.0]], storage)
    }

    pub fn with(mut self, name: &str, values: &[f64]) -> Self {
        self.0.insert(name.to_owned(), values.to_vec());
        self
    }

    pub fn with_matrix<const N: usize>(
        self,
        name: &str,
        dense: &[[f64; N]],
        storage: Storage,
    ) -> Self {
        let m = dense.len();
        let all = (0..m * N).map(|index| [index / N, index % N]);
        let mut places: Vec<_> = all.filter(|&[i, j]| dense[i][j] != 0.0).collect();
        if let Storage::Columns = storage {
            places.sort_by_key(|&[_, j]| j);
        }
        let indices = |axis: usize| Vec::from_iter(places.iter().map(|place| place[axis] as f64));
        let pointers = |axis: usize, lines| {
            let start = |line| places.partition_point(|place| place[axis] < line) as f64;
            (0..=lines).map(start).collect()
        };
        let (nz, p, i) = match storage {
            Storage::Triplets => (places.len() as f64, indices(1), indices(0)),
            Storage::Rows => (-2.0, pointers(0, m), indices(1)),
            Storage::Columns => (-1.0, pointers(1, N), indices(0)),
        };
        let x = places.iter().map(|&[i, j]| dense[i][j]).collect();
        let parts = [
            ("m", vec![m as f64]),
            ("n", vec![N as f64]),
            ("nz", vec![nz]),
            ("p", p),
            ("i", i),
            ("x", x),
        ];
        (parts.iter()).fold(self, |content, (part, values)| {
            content.with(&format!("{name}/{part}"), values)
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut file = FileBuilder::new();
        for name in self.children("") {
            let mut group = file.create_group(name);
            self.fill(&mut group, name);
            file.add_group(group.finish());
        }
        file.finish().unwrap()
    }

    pub fn read(&self) -> Result<Box<dyn Problem>> {
        read_bytes(&self.bytes())
    }

    pub fn error(&self) -> Error {
        self.read().err().unwrap()
    }

    fn children(&self, prefix: &str) -> Vec<&str> {
        let below = self.0.keys().filter_map(|path| path.strip_prefix(prefix));
        let mut names: Vec<_> = below.filter_map(|rest| rest.split('/').next()).collect();
        names.dedup();
        names
    }

    fn fill(&self, group: &mut GroupBuilder, path: &str) {
        for name in self.children(&format!("{path}/")) {
            let path = format!("{path}/{name}");
            match self.0.get(&path) {
                Some(values) if ["m", "n", "nz", "p", "i", "spacedim"].contains(&name) => {
                    let integers: Vec<_> = values.iter().map(|&value| value as i32).collect();
                    group.create_dataset(name).with_i32_data(&integers);
                }
                Some(values) => _ = group.create_dataset(name).with_f64_data(values),
                None => {
                    let mut inner = group.create_group(name);
                    self.fill(&mut inner, &path);
                    group.add_group(inner.finish());
                }
            }
        }
    }
}

pub fn read_bytes(bytes: &[u8]) -> Result<Box<dyn Problem>> {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    granum_io::fclib::read(file.path())
}

/// The rows of N, and then r, without padding.
pub fn dense(problem: &dyn Problem) -> Vec<Vec<f64>> {
    let blocks = problem.blocks();
    let rows: Vec<_> = (0..blocks.len())
        .flat_map(|i| (0..blocks[i].rows()).map(move |k| (i, k)))
        .collect();
    let flat = |vector: &[DVec3]| rows.iter().map(|&(i, k)| vector[i][k]).collect();
    let column = |&(i, k): &(usize, usize)| {
        let mut unit = vec![DVec3::ZERO; blocks.len()];
        let mut product = unit.clone();
        unit[i][k] = 1.0;
        problem.apply(&unit, &mut Vec::new(), &mut product);
        flat(&product)
    };
    let free = flat(problem.free_velocities());
    rows.iter().map(column).chain([free]).collect()
}
