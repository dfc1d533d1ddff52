//! Every layout gives the matrix and vector that it stands for.

use std::path::Path;

use glam::{DMat3, DVec3};
use granum_ccp::{Block, Body, BodyProblem, Constraint, End, Problem, Twist};
use granum_io::fclib;
use granum_model::ErrorKind;

use super::files::{Content, Storage, dense, read_bytes};

const STORAGES: [Storage; 3] = [Storage::Triplets, Storage::Rows, Storage::Columns];

/// Written by h5py in the layout of the HDF5 library's earliest version, as FCLIB's files are.
pub const CLASSIC: &[u8] = include_bytes!("../../fixtures/local.hdf5");

const LOCAL: [[f64; 3]; 4] = [
    [2.0, 0.375, 0.0],
    [0.375, 3.0, 0.0],
    [0.0, 0.0, 4.0],
    [-1.0, 2.0, 3.0],
];

#[track_caller]
fn assert_is(problem: &dyn Problem, expected: &[impl AsRef<[f64]>]) {
    let found = dense(problem);
    assert_eq!(found.len(), expected.len());
    for (row, expected) in found.iter().zip(expected) {
        let mut pairs = row.iter().zip(expected.as_ref());
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}");
    }
}

#[test]
fn a_local_problem_takes_the_symmetric_part_of_w() {
    let written = STORAGES.map(|storage| Content::local(storage).bytes());
    for bytes in written.iter().map(Vec::as_slice).chain([CLASSIC]) {
        let problem = read_bytes(bytes).unwrap();
        assert_eq!(problem.blocks(), [Block::Frictional { friction: 0.5 }]);
        assert_is(&*problem, &LOCAL);
    }
}

#[test]
fn a_local_problem_may_have_bilateral_rows() {
    let content = (Content::local(Storage::Rows).with("fclib_local/vectors/s", &[7.0]))
        .with_matrix("fclib_local/V", &[[0.0], [1.0], [0.0]], Storage::Columns)
        .with_matrix("fclib_local/R", &[[5.0]], Storage::Triplets);
    let expected = [
        [2.0, 0.375, 0.0, 0.0],
        [0.375, 3.0, 0.0, 1.0],
        [0.0, 0.0, 4.0, 0.0],
        [0.0, 1.0, 0.0, 5.0],
        [-1.0, 2.0, 3.0, 7.0],
    ];
    assert_is(&*content.read().unwrap(), &expected);
}

#[test]
fn a_global_problem_may_have_a_block_diagonal_mass() {
    // M⁻¹ has the blocks 1/2, [[1, -1], [-1, 2]] and 1/4.
    let expected = [
        [1.5, 0.0, 0.0, 0.5],
        [0.0, 1.0, -1.0, 0.0],
        [0.0, -1.0, 2.0, 0.0],
        [0.5, 0.0, 0.0, 0.25],
        [-2.5, 1.0, -1.0, -0.75],
    ];
    for storage in STORAGES {
        let problem = Content::global(storage).read().unwrap();
        assert_eq!(problem.blocks()[1], Block::Bilateral { compliance: 0.0 });
        assert_is(&*problem, &expected);
    }
}

/// These blocks between a free body and one that is driven, but may turn about one axis.
fn between_two_bodies(blocks: &[Block]) -> BodyProblem {
    let axes = DMat3::from_rotation_x(0.4) * DMat3::from_rotation_y(0.7);
    let body = |inverse_mass: f64, moments, speed: f64| Body {
        inverse_mass: DMat3::IDENTITY * inverse_mass,
        inverse_inertia: axes * DMat3::from_diagonal(moments) * axes.transpose(),
        free_velocity: Twist {
            linear: speed * axes.x_axis,
            angular: axes.z_axis / speed,
        },
    };
    let row = |(&block, index): (&Block, i32)| {
        let frame = DMat3::from_rotation_z(index.into()) * axes;
        let ends = [
            End::contact(0, frame, DVec3::X),
            End::contact(1, -frame, DVec3::Y),
        ];
        Constraint {
            block,
            ends: ends.map(Some),
            offset: frame.y_axis,
        }
    };
    let bodies = [
        body(0.5, DVec3::new(1.0, 2.0, 3.0), 2.0),
        body(0.0, DVec3::Y, -3.0),
    ];
    BodyProblem::new(&bodies, blocks.iter().zip(0..).map(row).collect()).unwrap()
}

#[test]
fn a_written_problem_reads_back() {
    let blocks = [
        Block::Frictional { friction: 0.3 },
        Block::Frictional { friction: 0.0 },
        Block::Unilateral { compliance: 0.0 },
        Block::Bilateral { compliance: 0.0 },
        Block::Bilateral { compliance: 0.1 },
        Block::Unilateral { compliance: 0.2 },
        Block::Bounded {
            low: -1.0,
            high: 2.0,
            compliance: 0.0,
        },
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("step.hdf5");
    for range in [0..0, 0..3, 0..4, 3..4, 0..7] {
        let written = between_two_bodies(&blocks[range.clone()]);
        fclib::write(&path, &written, "a test").unwrap();
        let read = fclib::read(&path).unwrap();
        assert_is(&*read, &dense(&written));
        for (read, written) in read.blocks().iter().zip(written.blocks()) {
            let has_same_bounds = read.bounds().is_some() && read.bounds() == written.bounds();
            assert!(read == written || has_same_bounds);
        }
        let file = hdf5_pure::File::open(&path).unwrap();
        assert_eq!(file.group("granum").is_ok(), range.end > 4);
    }
}

#[test]
fn a_place_that_cannot_be_written_is_an_output_error() {
    let path = Path::new(env!("CARGO_MANIFEST_PATH")).join("step.hdf5");
    let error = fclib::write(&path, &between_two_bodies(&[]), "").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Output);
}
