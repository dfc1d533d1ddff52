//! A damaged file gives an error that says what is wrong: never a panic or a huge allocation.

use std::fs;

use granum_base::random;
use granum_ccp::{Method, Settings, solve};
use granum_io::fclib;
use granum_model::ErrorKind;

use super::files::{Content, Storage, read_bytes};
use super::layouts::CLASSIC;
use crate::common::cases;

/// Reads and solves `bytes`, and says whether they were refused.
fn is_refused(bytes: &[u8], case: &str) -> bool {
    let mut refused = false;
    let used = allocation_counter::measure(|| match read_bytes(bytes) {
        Ok(problem) => {
            for method in Method::ALL {
                let mut settings = Settings::new(method);
                settings.max_iterations = 3;
                let impulses = solve(&*problem, &settings, None).unwrap().impulses;
                let is_finite = impulses.iter().flatten().all(|impulse| impulse.is_finite());
                assert!(is_finite, "{case}");
            }
        }
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Input, "{case}: {error}");
            assert!(error.place().is_some(), "{case}: {error}");
            refused = true;
        }
    });
    assert!(used.bytes_max < 16 << 20, "{case}: {used:?}");
    refused
}

/// A dataset, the numbers that replace it, and what the error must say.
const CONTRADICTIONS: &str = "
    spacedim => 2.0 => spacedim is 2
    vectors/mu => -0.5 => has -0.5 at contact 0
    vectors/q => 1.0 2.0 => q has 2 numbers, but fclib_local/vectors/mu calls for 3
    vectors/q => 1.0 NaN 0.0 => free velocity of block 0
    W/m => 2e9 => is 2000000000 by 3, but the vectors call for 3 by 3
    W/n => => W/n has 0 numbers
    W/nz => -3.0 => nz is -3
    W/nz => 2e9 => nz is 2000000000
    W/p => 0.0 2.0 4.0 2e9 => 4 pointers that rise from 0 to at most 5
    W/p => 0.0 4.0 2.0 5.0 => 4 pointers
    W/i => 0.0 1.0 0.0 1.0 -1.0 => has 4 at row 2, column -1
    W/x => 2.0 0.0 0.0 3.0 inf => has inf at row 2
    W/x => -2.0 0.0 0.0 3.0 4.0 => on the diagonal of block 0
    M/x => 0.0 2.0 1.0 1.0 1.0 4.0 => positive definite at row 0
    M/x => 2.0 2.0 1.0 0.5 1.0 4.0 => not symmetric and positive definite at row 2
    G/n => 2.0 => G is 4 by 2
";

#[test]
fn contradictions_are_named() {
    let local = Content::local(Storage::Rows);
    let global = Content::global(Storage::Triplets);
    for (name, values, expected) in cases(CONTRADICTIONS) {
        let values = values.split_whitespace().map(|word| word.parse().unwrap());
        let values = &Vec::from_iter(values);
        let changed = match name.starts_with(['M', 'G']) {
            true => global.clone().with(&format!("fclib_global/{name}"), values),
            false => local.clone().with(&format!("fclib_local/{name}"), values),
        };
        let error = changed.error();
        assert!(error.message().contains(expected), "{error}");
    }
}

#[test]
fn a_mass_matrix_that_is_not_block_diagonal_is_refused() {
    let mass: Vec<[f64; 60]> = (0..60)
        .map(|i| std::array::from_fn(|j| f64::from(j.abs_diff(i) < 2)))
        .collect();
    let content = (Content::default().with("fclib_global/spacedim", &[3.0]))
        .with("fclib_global/vectors/mu", &[])
        .with("fclib_global/vectors/w", &[])
        .with("fclib_global/vectors/f", &[0.0; 60])
        .with_matrix("fclib_global/M", &mass, Storage::Rows)
        .with_matrix("fclib_global/H", &[[]; 60], Storage::Rows);
    assert!(content.error().help().contains("block diagonal"));
}

#[test]
fn each_missing_dataset_is_named() {
    let whole = Content::global(Storage::Columns);
    for name in whole.0.keys() {
        let mut content = whole.clone();
        content.0.remove(name);
        assert!(content.error().message().contains(name), "{name}");
    }
}

#[test]
fn what_is_no_problem_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (text, other) = (folder.path().join("text"), folder.path().join("other"));
    fs::write(&text, "x, y, z").unwrap();
    fs::write(&other, Content::default().with("data/x", &[1.0]).bytes()).unwrap();
    for (path, expected) in [
        (folder.path(), "not a file"),
        (&folder.path().join("absent"), "cannot read the file"),
        (&text, "as HDF5"),
        (&other, "neither a group"),
    ] {
        let error = fclib::read(path).err().unwrap();
        assert!(error.message().contains(expected), "{expected}");
    }
}

#[test]
fn what_a_download_leaves_in_place_of_a_problem_is_named() {
    let pointer = b"version https://git-lfs.github.com/spec/v1\nsize 11088\n";
    for (bytes, cause, cure) in [
        (&b""[..], "is empty", "again"),
        (pointer, "Git LFS pointer", "git lfs pull"),
        (b"\x1f\x8b\x08\0\0\0\0\0", "archive", "unpack"),
        (b"PK\x03\x04\x14\0", "archive", "unpack"),
    ] {
        let error = read_bytes(bytes).err().unwrap();
        assert!(error.message().contains(cause), "{error}");
        assert!(error.help().contains(cure), "{error}");
    }
}

#[test]
fn a_file_cut_short_is_refused() {
    for whole in [CLASSIC, &Content::global(Storage::Rows).bytes()] {
        for length in (0..whole.len() - 8).step_by(41) {
            assert!(is_refused(&whole[..length], &format!("{length} bytes")));
        }
    }
}

#[test]
fn wild_numbers_are_survived() {
    for whole in [
        Content::local(Storage::Columns),
        Content::global(Storage::Triplets),
    ] {
        for (name, values) in &whole.0 {
            for wild in [-1.0, 0.0, 1e-310, 1e300, -1e300, f64::NAN] {
                for index in 0..values.len() {
                    let mut values = values.clone();
                    values[index] = wild;
                    let bytes = whole.clone().with(name, &values).bytes();
                    is_refused(&bytes, &format!("{name}: {values:?}"));
                }
            }
        }
    }
}

#[test]
fn changed_bytes_are_survived() {
    // The classic layout has no checksums, so its damage reaches the parser.
    let used: Vec<_> = (0..CLASSIC.len() - 8)
        .filter(|&at| CLASSIC[at.saturating_sub(4)..at + 4] != [0; 8])
        .collect();
    let refusals = (0..1500).filter(|&seed| {
        let draw = |index, count: usize| (random::uniform(seed, index) * count as f64) as usize;
        let (mut bytes, at) = (CLASSIC.to_vec(), used[draw(0, used.len())]);
        bytes[at..at + [1, 1, 4, 8][draw(1, 4)]]
            .fill([0, 0x7f, 0xff, draw(2, 256) as u8][draw(3, 4)]);
        is_refused(&bytes, &format!("seed {seed}"))
    });
    assert!((400..1500).contains(&refusals.count()));
}
