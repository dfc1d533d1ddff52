//! One step as the host records it: each phase's kernels, then the control kernel that chooses
//! the next phase.

use granum_engine::Stage;
use granum_engine::Stage::*;

use crate::arrays::Features;
use crate::protocol::Domain::{self, *};
use crate::protocol::Phase;

/// A kernel's entry point, what it has a workgroup for, and the stage that it belongs to.
pub type Launch = (&'static str, Domain, Stage);

pub struct Block {
    pub phase: Phase,
    pub kernels: &'static [Launch],
    pub control: &'static str,
}

const fn block(phase: Phase, kernels: &'static [Launch], control: &'static str) -> Block {
    Block {
        phase,
        kernels,
        control,
    }
}

pub const STEP: &[Block] = &[
    block(Phase::Ready, &[], "begin_step"),
    block(
        Phase::Measure,
        &[
            ("place_walls", Single, SortGrains),
            ("place_parts", Parts, SortGrains),
            ("mark_wedge", Tiles, SortGrains),
            ("remember_contacts", Tiles, SortGrains),
            ("size_envelopes", Tiles, SortGrains),
            ("empty_buckets", BucketBlocks, SortGrains),
        ],
        "plan_grid",
    ),
    block(
        Phase::Sort,
        &[
            ("count_buckets", Tiles, SortGrains),
            ("reduce_blocks", BucketBlocks, SortGrains),
            ("scan_block_sums", Single, SortGrains),
            ("scan_blocks", BucketBlocks, SortGrains),
            ("enter_buckets", Tiles, SortGrains),
            ("rank_grains", Tiles, SortGrains),
        ],
        "begin_count",
    ),
    block(
        Phase::Count,
        &[
            ("cull_parts", Tiles, FindPairs),
            ("find_pairs", Tiles, FindPairs),
            ("find_touches", Tiles, FindPairs),
            ("reduce_blocks", GrainBlocks, FindPairs),
            ("scan_block_sums", Single, FindPairs),
            ("scan_blocks", GrainBlocks, FindPairs),
        ],
        "admit_pairs",
    ),
    block(
        Phase::List,
        &[
            ("find_pairs", Tiles, FindPairs),
            ("find_touches", Tiles, FindPairs),
            ("name_pairs", Tiles, FindPairs),
            ("find_ghosts", Tiles, TileContacts),
        ],
        "admit_ghosts",
    ),
    block(
        Phase::Tile,
        &[
            ("link_ghosts", Tiles, TileContacts),
            ("colour_pairs", Tiles, TileContacts),
            ("order_copies", Tiles, TileContacts),
            ("fill_rows", Tiles, TileContacts),
        ],
        "end_search",
    ),
    block(
        Phase::Launch,
        &[("start_flights", Tiles, BuildContacts)],
        "begin_impacts",
    ),
    // The host repeats this block as often as it expects it to be needed.
    block(
        Phase::Impact,
        &[
            ("predict_collisions", Tiles, BuildContacts),
            ("choose_collisions", Tiles, BuildContacts),
            ("collide", Tiles, BuildContacts),
        ],
        "end_impact_round",
    ),
    block(
        Phase::Prepare,
        &[
            ("set_aside", Tiles, BuildContacts),
            ("apply_gravity", Tiles, BuildContacts),
            ("apply_loads", Bodies, BuildContacts),
            ("build_links", Links, BuildContacts),
            ("place_supplied", Supplied, BuildContacts),
            ("place_touches", Tiles, BuildContacts),
            ("build_contacts", Tiles, BuildContacts),
            ("warm_start", Tiles, WarmStart),
            ("push_bodies", EachBody, WarmStart),
            ("sweep_links", LinkTiles, WarmStart),
            ("reconcile_bodies", EachBody, WarmStart),
            ("weigh_bodies", Bodies, WarmStart),
            ("reconcile_warm_start", Tiles, WarmStart),
            ("weigh_warm_start", Tiles, WarmStart),
        ],
        "begin_sweeps",
    ),
    // The host repeats these as often as it expects them to be needed.
    block(
        Phase::Sweep,
        &[
            ("sweep", Tiles, Sweep),
            ("push_bodies", EachBody, Sweep),
            ("sweep_links", LinkTiles, Sweep),
            ("reconcile_bodies", EachBody, Sweep),
            ("reconcile", Tiles, Sweep),
            ("add_copies", Tiles, Sweep),
            ("sum_jolts", Bodies, Sweep),
            ("search_line", Single, Sweep),
            ("predict_grains", Tiles, Sweep),
            ("predict_bodies", Bodies, Sweep),
        ],
        "end_sweeps",
    ),
    block(
        Phase::Check,
        &[
            ("check_contacts", Tiles, Guard),
            ("check_grains", Tiles, Guard),
            ("check_parts", Parts, Guard),
            ("check_links", Links, Guard),
            ("check_bodies", Bodies, Guard),
            ("weigh_growth", Tiles, Guard),
            ("weigh_body_kicks", Bodies, Guard),
        ],
        "judge",
    ),
    block(
        Phase::Commit,
        &[
            ("sum_tile_loads", Tiles, Integrate),
            ("log_wall_loads", Walls, Integrate),
            ("sum_fixed_loads", Tiles, Integrate),
            ("log_fixed_loads", Single, Integrate),
            ("note_origins", Tiles, Integrate),
            ("mark_walls", Tiles, Integrate),
            ("log_incidents", Tiles, Integrate),
            ("move_supplied", Supplied, Integrate),
            ("note_landings", Tiles, Integrate),
            ("record_links", Links, Integrate),
            ("move_bodies", Bodies, Integrate),
            ("move_clumps", Tiles, Integrate),
            ("move_grains", Tiles, Integrate),
            ("log_escapes", Tiles, Integrate),
            ("count_passages", Tiles, Integrate),
        ],
        "end_pass",
    ),
];

/// The kernels that one of several ranks runs between those: see `ranks/step.rs`.
pub const HALO: &[&str] = &[
    "sight_grains",
    "pack_lent",
    "seat_borrowed",
    "admit_borrowed",
    "find_seats",
    "pack_copies",
    "unpack_copies",
    "pack_changes",
    "pack_flights",
    "unpack_flights",
];

/// False for a kernel that a scene with these features never needs. It is not even compiled.
pub fn is_used(kernel: &str, features: &Features) -> bool {
    let mut launches = STEP.iter().flat_map(|block| block.kernels);
    let Some(&(_, domain, _)) = launches.find(|launch| launch.0 == kernel) else {
        return features.ranks || !HALO.contains(&kernel);
    };
    match (kernel, domain) {
        // The sweeps are counted even without grains.
        ("place_walls" | "log_wall_loads" | "sweep", _) => true,
        ("reconcile", _) => !features.jacobi,
        ("search_line", _) => features.jacobi,
        ("add_copies" | "predict_grains", _) => features.jacobi && features.grains,
        ("sum_jolts" | "predict_bodies", _) => features.jacobi && features.bodies,
        ("set_aside", _) => features.extra_passes && features.grains,
        ("start_flights" | "predict_collisions" | "choose_collisions" | "collide", _) => {
            features.impacts && features.grains
        }
        ("mark_wedge" | "weigh_growth", _) => features.laws && features.grains,
        ("weigh_body_kicks", _) => features.laws && features.parts,
        ("sum_fixed_loads" | "log_fixed_loads", _) => features.fixed_grains,
        ("note_origins" | "count_passages", _) => features.grains && features.sums,
        ("move_clumps", _) => features.clumps,
        ("cull_parts" | "push_bodies", _) | (_, Parts) => features.parts,
        (_, Bodies | EachBody | Links | LinkTiles) => features.bodies,
        _ => features.grains,
    }
}

/// The block that gets the device out of `phase`.
pub fn block_for(phase: Phase) -> &'static Block {
    let phase = match phase {
        Phase::AwaitPairs => Phase::Count,
        Phase::AwaitGhosts => Phase::List,
        other => other,
    };
    STEP.iter()
        .find(|block| block.phase == phase)
        .unwrap_or(&STEP[0])
}

/// The blocks of one round, each with how often its kernels repeat. A round makes at most one
/// pass, and has room for the guard to send the solve back once. It has so many rounds of
/// `collisions`, which are 0 in a scene without impacts.
pub fn round(
    sweeps: u32,
    collisions: u32,
    rescales: bool,
) -> impl Iterator<Item = (&'static Block, u32)> {
    STEP.iter().flat_map(move |block| match block.phase {
        Phase::Sweep => vec![
            (block, sweeps),
            (block_for(Phase::Check), 1),
            (block, sweeps.div_ceil(2)),
        ],
        Phase::Launch if collisions == 0 => Vec::new(),
        Phase::Impact => vec![(block, 1); collisions as usize],
        Phase::Prepare if rescales => vec![(block, 1); 2],
        _ => vec![(block, 1)],
    })
}
