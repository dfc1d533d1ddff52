//! One step as the host records it, and the kernels of each stage.
//!
//! The host records every stage whether the step needs it or not. The device is in one [`Phase`] at
//! a time, and only that phase's kernels have workgroups. After them a control kernel chooses the
//! next phase: see `shaders/control/`. So a step that needs more than was recorded goes on in the
//! next recording, and its result never depends on the [`Repeats`].

use granum_engine::Stage;

use super::recorder::Recorder;
use crate::protocol::Domain::{self, *};
use crate::protocol::Kernel::{self, *};
use crate::protocol::{Block, Launch, Phase};

/// How often a recorded step repeats the stages that may be needed more than once.
#[derive(Clone, Copy)]
pub struct Repeats {
    /// 0 in a scene without collisions.
    pub collision_rounds: u32,
    /// 2 if the warm start may be scaled and applied again.
    pub warm_starts: u32,
    pub sweeps: u32,
}

/// Records at most one pass of a step.
pub fn record_step(recorder: &mut Recorder<'_>, repeats: Repeats) {
    // Chooses the length of the step, and whether it needs a new search.
    recorder.end_phase(Phase::Ready);

    recorder.stage(SORT_GRAINS);
    recorder.stage(FIND_PAIRS);
    recorder.stage(TILE_CONTACTS);

    if repeats.collision_rounds > 0 {
        recorder.stage(START_FLIGHTS);
    }
    for _ in 0..repeats.collision_rounds {
        recorder.stage(RESOLVE_IMPACTS);
    }

    for _ in 0..repeats.warm_starts {
        recorder.stage(BUILD_CONTACTS);
        recorder.stage(WARM_START);
    }

    // The guard may ask for more sweeps, for which the second turn leaves room. If it asks for a
    // redo, the next recording begins that.
    for sweeps in [repeats.sweeps, repeats.sweeps.div_ceil(2)] {
        recorder.repeated_stage(SWEEP, sweeps);
        recorder.stage(GUARD);
    }

    recorder.stage(INTEGRATE);
}

/// The kernels that run in `phase`, before its control kernel.
pub fn launches_in(phase: Phase) -> Vec<Launch> {
    let stages = [
        SORT_GRAINS,
        FIND_PAIRS,
        TILE_CONTACTS,
        START_FLIGHTS,
        RESOLVE_IMPACTS,
        BUILD_CONTACTS,
        WARM_START,
        SWEEP,
        GUARD,
        INTEGRATE,
    ];
    let blocks = stages
        .into_iter()
        .flatten()
        .filter(|block| block.phase == phase);
    blocks.flat_map(Block::launches).collect()
}

const fn block(stage: Stage, phase: Phase, kernels: &'static [(Kernel, Domain)]) -> Block {
    Block {
        stage,
        phase,
        kernels,
        ends_phase: true,
    }
}

/// A block whose phase goes on in the next stage.
const fn open_block(stage: Stage, phase: Phase, kernels: &'static [(Kernel, Domain)]) -> Block {
    Block {
        stage,
        phase,
        kernels,
        ends_phase: false,
    }
}

const SORT_GRAINS: &[Block] = &[
    block(
        Stage::SortGrains,
        Phase::SizeSkins,
        &[
            (PlaceWalls, Single),
            (PlaceParts, Parts),
            (MarkWedge, Tiles),
            (RememberContacts, Tiles),
            (SizeSkins, Tiles),
            (EmptyBuckets, BucketBlocks),
        ],
    ),
    block(
        Stage::SortGrains,
        Phase::SortGrains,
        &[
            (CountBuckets, Tiles),
            (ReduceBlocks, BucketBlocks),
            (ScanBlockSums, Single),
            (ScanBlocks, BucketBlocks),
            (EnterBuckets, Tiles),
            (RankGrains, Tiles),
        ],
    ),
];

const FIND_PAIRS: &[Block] = &[
    block(
        Stage::FindPairs,
        Phase::CountPairs,
        &[
            (CullParts, Tiles),
            (FindPairs, Tiles),
            (FindWallContacts, Tiles),
            (ReduceBlocks, GrainBlocks),
            (ScanBlockSums, Single),
            (ScanBlocks, GrainBlocks),
        ],
    ),
    open_block(
        Stage::FindPairs,
        Phase::ListPairs,
        &[
            (FindPairs, Tiles),
            (FindWallContacts, Tiles),
            (NamePairs, Tiles),
        ],
    ),
];

const TILE_CONTACTS: &[Block] = &[
    block(
        Stage::TileContacts,
        Phase::ListPairs,
        &[(FindForeignGrains, Tiles)],
    ),
    block(
        Stage::TileContacts,
        Phase::TileContacts,
        &[
            (LinkForeignCopies, Tiles),
            (ColourPairs, Tiles),
            (OrderCopies, Tiles),
            (FillRows, Tiles),
        ],
    ),
];

// A profile counts the time of these two as part of `build_contacts`.
const START_FLIGHTS: &[Block] = &[block(
    Stage::BuildContacts,
    Phase::StartFlights,
    &[(StartFlights, Tiles)],
)];
const RESOLVE_IMPACTS: &[Block] = &[block(
    Stage::BuildContacts,
    Phase::Collide,
    &[
        (PredictCollisions, Tiles),
        (ChooseCollisions, Tiles),
        (Collide, Tiles),
    ],
)];

const BUILD_CONTACTS: &[Block] = &[open_block(
    Stage::BuildContacts,
    Phase::BuildContacts,
    &[
        (SaveImpulses, Tiles),
        (ApplyGravity, Tiles),
        (ApplyLoads, Bodies),
        (BuildLinks, Links),
        (PlaceSupplied, Supplied),
        (PlaceWallContacts, Tiles),
        (BuildContacts, Tiles),
    ],
)];

const WARM_START: &[Block] = &[block(
    Stage::WarmStart,
    Phase::BuildContacts,
    &[
        (WarmStart, Tiles),
        (PushBodies, EachBody),
        (SweepLinks, LinkTiles),
        (ReconcileBodies, EachBody),
        (WeighBodies, Bodies),
        (ReconcileWarmStart, Tiles),
        (WeighWarmStart, Tiles),
    ],
)];

const SWEEP: &[Block] = &[block(
    Stage::Sweep,
    Phase::Sweep,
    &[
        (Sweep, Tiles),
        (PushBodies, EachBody),
        (SweepLinks, LinkTiles),
        (ReconcileBodies, EachBody),
        (Reconcile, Tiles),
        // The methods with a line search run these in place of `Reconcile`.
        (AddCopies, Tiles),
        (SumBodyChanges, Bodies),
        (SearchLine, Single),
        (PredictGrains, Tiles),
        (PredictBodies, Bodies),
    ],
)];

const GUARD: &[Block] = &[block(
    Stage::Guard,
    Phase::Guard,
    &[
        (CheckContacts, Tiles),
        (CheckGrains, Tiles),
        (CheckParts, Parts),
        (CheckLinks, Links),
        (CheckBodies, Bodies),
        (WeighGrowth, Tiles),
        (WeighBodyKicks, Bodies),
    ],
)];

const INTEGRATE: &[Block] = &[block(
    Stage::Integrate,
    Phase::Integrate,
    &[
        (SumTileLoads, Tiles),
        (LogWallLoads, Walls),
        (SumFixedLoads, Tiles),
        (LogFixedLoads, Single),
        (NoteOrigins, Tiles),
        (MarkWalls, Tiles),
        (LogIncidents, Tiles),
        (MoveSupplied, Supplied),
        (UpdateContactStates, Tiles),
        (RecordLinks, Links),
        (MoveBodies, Bodies),
        (MoveClumps, Tiles),
        (MoveGrains, Tiles),
        (LogEscapes, Tiles),
        (CountPassages, Tiles),
    ],
)];
