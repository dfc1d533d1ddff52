//! One step as the host records it, and the kernels of each stage.
//!
//! The host records every stage whether the step needs it or not. The device is in one [`Phase`] at
//! a time, and only that phase's kernels have workgroups. After them a control kernel chooses the
//! next phase: see `shaders/control/`. So a step that needs more than was recorded goes on in the
//! next recording, and its result never depends on the [`Repeats`].

use granum_engine::Stage;

use super::recorder::Recorder;
use crate::protocol::{Block, Domain, Kernel, Launch, Phase};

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
    let blocks = STAGES.iter().copied().flatten();
    let launches = blocks.flat_map(|block| block.launches).copied();
    launches.filter(|launch| launch.phase == phase).collect()
}

/// Each stage names the [`Stage`] under which a profile counts it. Then it lists its kernels with
/// their domains, phase by phase. A phase that is `open` goes on in the next stage.
macro_rules! stages {
    (@ends $phase:ident open) => { None };
    (@ends $phase:ident) => { Some(Phase::$phase) };
    ($($name:ident as $stage:ident {
        $($phase:ident $($open:ident)? => [$($kernel:ident: $domain:ident),* $(,)?])*
    })*) => {
        $(const $name: &[Block] = &[$(Block {
            launches: &[$(Launch {
                kernel: Kernel::$kernel, domain: Domain::$domain,
                phase: Phase::$phase, stage: Stage::$stage,
            }),*],
            ends: stages!(@ends $phase $($open)?),
        }),*];)*
        const STAGES: &[&[Block]] = &[$($name),*];
    };
}

stages! {
    SORT_GRAINS as SortGrains {
        SizeSkins => [
            PlaceWalls: Single, PlaceParts: Parts, MarkWedge: Tiles, RememberContacts: Tiles,
            SizeSkins: Tiles, EmptyBuckets: BucketBlocks,
        ]
        SortGrains => [
            CountBuckets: Tiles, ReduceBlocks: BucketBlocks, ScanBlockSums: Single,
            ScanBlocks: BucketBlocks, EnterBuckets: Tiles, RankGrains: Tiles,
        ]
    }
    FIND_PAIRS as FindPairs {
        CountPairs => [
            CullParts: Tiles, FindPairs: Tiles, FindWallContacts: Tiles,
            ReduceBlocks: GrainBlocks, ScanBlockSums: Single, ScanBlocks: GrainBlocks,
        ]
        ListPairs open => [FindPairs: Tiles, FindWallContacts: Tiles, NamePairs: Tiles]
    }
    TILE_CONTACTS as TileContacts {
        ListPairs => [FindForeignGrains: Tiles]
        TileContacts => [
            LinkForeignCopies: Tiles, ColourPairs: Tiles, OrderCopies: Tiles, FillRows: Tiles,
        ]
    }
    START_FLIGHTS as BuildContacts {
        StartFlights => [StartFlights: Tiles]
    }
    RESOLVE_IMPACTS as BuildContacts {
        Collide => [PredictCollisions: Tiles, ChooseCollisions: Tiles, Collide: Tiles]
    }
    BUILD_CONTACTS as BuildContacts {
        BuildContacts open => [
            SaveImpulses: Tiles, ApplyGravity: Tiles, ApplyLoads: Bodies, BuildLinks: Links,
            PlaceSupplied: Supplied, PlaceWallContacts: Tiles, BuildContacts: Tiles,
        ]
    }
    WARM_START as WarmStart {
        BuildContacts => [
            WarmStart: Tiles, PushBodies: EachBody, SweepLinks: LinkTiles, ReconcileBodies: EachBody,
            WeighBodies: Bodies, ReconcileWarmStart: Tiles, WeighWarmStart: Tiles,
        ]
    }
    SWEEP as Sweep {
        Sweep => [
            Sweep: Tiles, PushBodies: EachBody, SweepLinks: LinkTiles, ReconcileBodies: EachBody,
            Reconcile: Tiles,
            // The methods with a line search run these in place of `Reconcile`.
            AddCopies: Tiles, SumBodyChanges: Bodies, SearchLine: Single, PredictGrains: Tiles,
            PredictBodies: Bodies,
        ]
    }
    GUARD as Guard {
        Guard => [
            CheckContacts: Tiles, CheckGrains: Tiles, CheckParts: Parts, CheckLinks: Links,
            CheckBodies: Bodies, WeighGrowth: Tiles, WeighBodyKicks: Bodies,
        ]
    }
    INTEGRATE as Integrate {
        Integrate => [
            SumTileLoads: Tiles, LogWallLoads: Walls, SumFixedLoads: Tiles, LogFixedLoads: Single,
            NoteOrigins: Tiles, MarkWalls: Tiles, LogIncidents: Tiles, MoveSupplied: Supplied,
            UpdateContactStates: Tiles, RecordLinks: Links, MoveBodies: Bodies, MoveClumps: Tiles,
            MoveGrains: Tiles, LogEscapes: Tiles, CountPassages: Tiles,
        ]
    }
}
