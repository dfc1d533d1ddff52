//! One step as the host records it, and the kernels of each stage.
//!
//! The host records the stages without knowing which the step needs. The device is in one [`Phase`] at
//! a time, and only that phase's kernels have workgroups. After them a control kernel chooses the
//! next phase: see `shaders/control/`. So a step that needs more than was recorded goes on in the
//! next recording, and its result never depends on the [`Repeats`].

use granum_engine::Stage;

use super::recorder::Recorder;
use crate::protocol::{Block, Domain, Kernel, Launch, Phase};

/// How often a round records the stages that a step may need more than once.
#[derive(Clone, Copy)]
pub struct Repeats {
    /// 0 in a scene without collisions.
    pub collision_rounds: u32,
    /// 2 if the warm start is expected to be scaled and applied again.
    pub warm_starts: u32,
    pub sweeps: u32,
    /// How often the guard looks, and the sweeps before each time but the first.
    pub checks: u32,
    pub later_sweeps: u32,
}

/// Few steps need this before [`record_step`], so not every round has it.
pub fn record_search(recorder: &mut Recorder<'_>) {
    recorder.stage(SORT_GRAINS);
    recorder.stage(FIND_PAIRS);
}

/// Records at most one attempt at a pass of a step, which the kernel `turn_step` has begun.
pub fn record_step(recorder: &mut Recorder<'_>, repeats: Repeats) {
    recorder.stage(FIND_WALL_CONTACTS);
    recorder.stage(ACTIVATE_CONTACTS);

    for _ in 0..repeats.collision_rounds {
        recorder.stage(RESOLVE_IMPACTS);
    }
    for _ in 0..repeats.warm_starts {
        recorder.stage(BUILD_CONTACTS);
        recorder.stage(WARM_START);
    }
    recorder.repeated_stage(SWEEP, repeats.sweeps);
    recorder.stage(GUARD);
    for _ in 1..repeats.checks {
        recorder.repeated_stage(SWEEP, repeats.later_sweeps);
        recorder.stage(GUARD);
    }

    // Its control kernel also begins the next step, or a redo that the guard has asked for.
    recorder.stage(INTEGRATE);
}

/// The kernels that run in `phase`, before its control kernel.
pub fn launches_in(phase: Phase) -> Vec<Launch> {
    let runs = |of: Phase| of == phase || (phase, of) == (Phase::SortGrains, Phase::FindPairs);
    let blocks = STAGES.iter().copied().flatten();
    let launches = blocks.flat_map(|block| block.launches).copied();
    launches.filter(|launch| runs(launch.phase)).collect()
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
        SizeSkins => [SizeSkins: Tiles]
        SortGrains open => [
            CountBuckets: Tiles, ReduceBlocks: BucketBlocks, ScanBlocks: BucketBlocks,
            EnterBuckets: Tiles, RankGrains: Tiles,
        ]
    }
    FIND_PAIRS as FindPairs {
        FindPairs => [FindPairs: Tiles]
    }
    FIND_WALL_CONTACTS as FindWallContacts {
        ActivateContacts open => [
            PlaceParts: Parts, CullParts: Tiles, FindWallContacts: Tiles,
            FindConvexPairs: Tiles, FindConvexWalls: Tiles,
            PlaceOwners: EachOwner, CheckListedBoxes: Shapes, FindBodyContacts: ShapePairs,
            CountBodyCopies: Bodies,
        ]
    }
    ACTIVATE_CONTACTS as ActivateContacts {
        ActivateContacts => [ActivateContacts: Tiles]
    }
    RESOLVE_IMPACTS as BuildContacts {
        Collide => [PredictCollisions: Tiles, ChooseCollisions: Tiles, Collide: Tiles]
    }
    BUILD_CONTACTS as BuildContacts {
        BuildContacts open => [ApplyLoads: Bodies, BuildLinks: Links, BuildContacts: Tiles]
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
            Guard: Tiles, CheckConvex: Tiles,
            CheckParts: Parts, CheckLinks: Links, CheckBodies: Bodies,
            WeighGrowth: Tiles, WeighBodyKicks: Bodies,
        ]
    }
    INTEGRATE as Integrate {
        Integrate => [
            BackUpStep: Tiles,
            MeasureTile: Tiles, SumFixedLoads: Tiles, LogFixedLoads: Single, NoteOrigins: Tiles,
            MarkWalls: Tiles, CountImpacts: Tiles, FindBreaks: Tiles, SumVirial: Tiles,
            RecordLinks: Links, MoveBodies: Bodies, MoveClumps: Tiles,
            Integrate: Tiles, CountPassages: Tiles,
            RememberBodyContacts: ShapePairs, LogBodyContacts: EachOwner,
        ]
    }
}
