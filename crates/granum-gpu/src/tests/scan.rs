//! The scan kernels give a running sum.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::adapter::Gpu;
use crate::arrays::{Array, Features, Room};
use crate::layout::Params;
use crate::machine::Machine;
use crate::program::{Fixed, Variant};
use crate::protocol::SCAN_BLOCK;
use crate::world::Tuning;

/// Scans `values`, which lie from `first` on in `counter`, and returns them with both neighbours.
fn scan(machine: &mut Machine, range_word: usize, first: usize, values: &[u32]) -> Vec<u32> {
    let padded = std::iter::repeat_n(7, first)
        .chain(values.iter().copied())
        .chain([7]);
    machine.arrays.upload(Array::Counter, 0, padded).unwrap();
    let mut plan = vec![0; range_word];
    plan.extend([first as u32, values.len() as u32]);
    machine.write(Fixed::Plan, bytemuck::cast_slice(&plan));
    machine.send_params().unwrap();
    let blocks = (values.len() as u32).div_ceil(SCAN_BLOCK);
    machine.submit(|recorder| {
        recorder.direct("reduce_blocks", blocks);
        recorder.direct("scan_block_sums", 1);
        recorder.direct("scan_blocks", blocks);
    });
    let counter: Vec<u32> = machine
        .arrays
        .download(Array::Counter, 0..(first + values.len() + 1) as u64)
        .unwrap();
    counter[first - 1..].to_vec()
}

fn running_sum(values: &[u32]) -> Vec<u32> {
    let sums = values.iter().scan(0u32, |sum, &value| {
        Some(std::mem::replace(sum, sum.saturating_add(value)))
    });
    [7].into_iter().chain(sums).chain([7]).collect()
}

/// The word of the plan at which the scan's range lies.
fn range_word(room: &Room) -> usize {
    let (module, _) = Variant::new(room, &Tuning::default())
        .source()
        .analyse()
        .unwrap();
    let members = module.types.iter().flat_map(|(_, ty)| match &ty.inner {
        naga::TypeInner::Struct { members, .. } => members.as_slice(),
        _ => &[],
    });
    let mut members = members.filter(|member| member.name.as_deref() == Some("scan_first"));
    members.next().unwrap().offset as usize / 4
}

#[test]
fn the_scan_is_a_saturating_running_sum() {
    let room = Room {
        grains: 600_000,
        features: Features {
            grains: true,
            ..Features::default()
        },
        ..Room::default()
    };
    let word = range_word(&room);
    let machine = Machine::empty(
        &Gpu::open().unwrap(),
        Params::default(),
        room,
        Tuning::default(),
    )
    .unwrap();
    let machine = std::cell::RefCell::new(machine);

    // The longest has more blocks than a workgroup has lanes.
    let lengths =
        prop_oneof![8 => 0usize..20_000, 4 => 4094usize..4099, 1 => 1_100_000usize..1_200_000];
    let config = ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let cases = (lengths, 1usize..100, 0u32..24, any::<u64>());
    let outcome = TestRunner::new(config).run(&cases, |(length, first, bits, seed)| {
        let draw =
            |index| (granum_base::random::uniform(seed, index) * f64::from(2 << bits)) as u32;
        let values: Vec<u32> = (0..length as u64).map(draw).collect();
        prop_assert!(scan(&mut machine.borrow_mut(), word, first, &values) == running_sum(&values));
        Ok(())
    });
    outcome.unwrap();
}
