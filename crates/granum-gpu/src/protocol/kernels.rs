//! The entry points of the WGSL module, and which scenes need each.

use std::sync::LazyLock;

use granum_engine::Stage;

use super::capacity::Features;
use super::constants::{Domain, Phase, numbered, snake_case};
use super::uniforms::Uniforms;

macro_rules! kernels {
    (|$has:ident| $($is_used:expr => [$($kernel:ident),* $(,)?];)*) => {
        numbered! {
            /// An entry point. Its name in the WGSL is the same in snake case.
            Kernel { $($($kernel,)*)* }
        }

        impl Kernel {
            /// Whether a scene with these features needs it. Otherwise it is not even compiled.
            pub fn is_used(self, $has: &Features) -> bool {
                match self { $($(Self::$kernel)|* => $is_used,)* }
            }
        }
    };
}

kernels! {
    |has|
    // `Sweep` counts the sweeps of a scene without grains too.
    true => [
        BeginStep, PlanGrid, BeginCount, AdmitPairs, AdmitCopies, EndSearch, BeginCollisions,
        EndCollisionRound, BeginSweeps, EndSweeps, Judge, EndPass,
        PlaceWalls, Sweep, LogWallLoads, GatherWithin, CountSubmission,
    ];
    has.grains => [
        RememberContacts, SizeSkins, EmptyBuckets, CountBuckets, EnterBuckets, RankGrains,
        ReduceBlocks, ScanBlockSums, ScanBlocks, FindPairs, FindWallContacts, NamePairs,
        FindForeignGrains, LinkForeignCopies, ColourPairs, OrderCopies, FillRows,
        ApplyGravity, PlaceSupplied, PlaceWallContacts, BuildContacts,
        WarmStart, ReconcileWarmStart, WeighWarmStart, CheckContacts, CheckGrains,
        SumTileLoads, MarkWalls, LogIncidents, MoveSupplied, UpdateContactStates, MoveGrains,
        LogEscapes,
    ];
    has.grains && has.collisions => [StartFlights, PredictCollisions, ChooseCollisions, Collide];
    has.grains && has.laws => [MarkWedge, WeighGrowth];
    has.grains && has.extra_passes => [SaveImpulses];
    has.grains && has.sums => [NoteOrigins, CountPassages];
    has.fixed_grains => [SumFixedLoads, LogFixedLoads];
    !has.jacobi => [Reconcile];
    has.jacobi => [SearchLine];
    has.jacobi && has.grains => [AddCopies, PredictGrains];
    has.jacobi && has.bodies => [SumBodyChanges, PredictBodies];
    has.clumps => [MoveClumps];
    has.parts => [PlaceParts, CullParts, PushBodies, CheckParts];
    has.parts && has.laws => [WeighBodyKicks];
    has.bodies => [
        ApplyLoads, BuildLinks, SweepLinks, ReconcileBodies, WeighBodies, CheckLinks, CheckBodies,
        RecordLinks, MoveBodies,
    ];
    has.ranks => [
        PackBounds, PackGrains, UnpackGhosts, AdmitGhosts, FindHaloSlots, PackCopies, UnpackCopies,
        PackChanges, PackFlights, UnpackFlights,
    ];
}

impl Kernel {
    pub fn name(self) -> &'static str {
        static NAMES: LazyLock<Vec<String>> =
            LazyLock::new(|| Kernel::ALL.iter().map(snake_case).collect());
        &NAMES[self as usize]
    }

    /// Whether it would do nothing under these uniforms, so that it need not be recorded.
    pub fn is_idle(self, uniforms: &Uniforms) -> bool {
        match self {
            Self::WeighWarmStart => uniforms.rescales == 0,
            Self::MarkWedge | Self::WeighGrowth | Self::WeighBodyKicks => uniforms.driven == 0,
            Self::LogEscapes => uniforms.has_escape == 0,
            Self::NoteOrigins | Self::CountPassages => uniforms.gates == 0,
            Self::SumFixedLoads | Self::LogFixedLoads => uniforms.fixed_groups == 0,
            Self::MarkWalls => uniforms.first_body_sum == uniforms.first_map_sum(),
            Self::PlaceSupplied | Self::MoveSupplied => uniforms.supplied == 0,
            _ => false,
        }
    }
}

/// The kernels of a stage that run in one phase.
pub struct Block {
    pub launches: &'static [Launch],
    /// That phase, unless it goes on in the next stage.
    pub ends: Option<Phase>,
}

/// An indirect dispatch, which has workgroups only while the device is in its `phase`.
#[derive(Clone, Copy)]
pub struct Launch {
    pub kernel: Kernel,
    pub domain: Domain,
    pub phase: Phase,
    pub stage: Stage,
}

impl Phase {
    /// The kernel that ends the phase, and chooses the next.
    pub fn control_kernel(self) -> Kernel {
        match self {
            Self::New | Self::Ready | Self::Failed => Kernel::BeginStep,
            Self::SizeSkins => Kernel::PlanGrid,
            Self::SortGrains => Kernel::BeginCount,
            Self::CountPairs | Self::AwaitPairs => Kernel::AdmitPairs,
            Self::ListPairs | Self::AwaitCopies => Kernel::AdmitCopies,
            Self::TileContacts => Kernel::EndSearch,
            Self::StartFlights => Kernel::BeginCollisions,
            Self::Collide => Kernel::EndCollisionRound,
            Self::BuildContacts => Kernel::BeginSweeps,
            Self::Sweep => Kernel::EndSweeps,
            Self::Guard => Kernel::Judge,
            Self::Integrate => Kernel::EndPass,
        }
    }
}
