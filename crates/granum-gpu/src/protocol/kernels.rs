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
    // Even without grains, `Sweep` counts the sweeps and `Integrate` logs the walls.
    true => [
        TurnStep, PlanGrid, AdmitPairs, AdmitContacts, BeginSweeps, EndSweeps, Judge,
        Sweep, Integrate, GatherWithin, ShowPositions, CountSubmission,
    ];
    has.grains => [
        SizeSkins, CountBuckets, ReduceBlocks, ScanBlocks, EnterBuckets, RankGrains, FindPairs,
        FindWallContacts, ActivateContacts, BuildContacts, WarmStart, WeighWarmStart, NoteMotions,
        Guard, MeasureTile,
    ];
    has.collisions => [EndCollisionRound];
    has.grains && has.collisions => [PredictCollisions, ChooseCollisions, Collide];
    has.grains && has.breakage => [FindBreaks];
    has.grains && has.laws => [WeighGrowth];
    has.grains && has.sums => [MarkWalls, NoteOrigins, CountPassages, CountImpacts];
    has.grains && has.sums && has.periodic => [SumVirial];
    has.fixed_grains => [SumFixedLoads, LogFixedLoads];
    has.reconciles() && has.grains => [ReconcileWarmStart];
    has.reconciles() && !has.jacobi => [Reconcile];
    has.jacobi => [SearchLine];
    has.jacobi && has.grains => [AddCopies, PredictGrains];
    has.jacobi && has.bodies => [SumBodyChanges, PredictBodies];
    has.clumps => [MoveClumps];
    has.convex && has.grains => [FindConvexPairs, FindConvexWalls, CheckConvex];
    has.parts => [PlaceParts, CullParts, PushBodies, CheckParts];
    has.parts && has.laws => [WeighBodyKicks];
    has.bodies => [
        ApplyLoads, BuildLinks, SweepLinks, ReconcileBodies, WeighBodies, CheckLinks, CheckBodies,
        RecordLinks, MoveBodies,
    ];
    has.body_search => [
        PlaceOwners, CheckListedBoxes, FindBodyContacts, CountBodyCopies, RememberBodyContacts,
        LogBodyContacts,
    ];
    has.extra_passes => [BackUpStep];
    has.ranks && has.parts => [UnpackPushes];
    has.ranks => [
        BoundTiles, PackBorder, PackGrains, UnpackGhosts, AdmitGhosts, PackCopies,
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
            Self::WeighGrowth | Self::WeighBodyKicks => uniforms.driven == 0,
            Self::NoteOrigins | Self::CountPassages => uniforms.gates == 0,
            Self::SumFixedLoads | Self::LogFixedLoads => uniforms.fixed_groups == 0,
            Self::MarkWalls => uniforms.first_meter == uniforms.first_map_sum(),
            Self::CountImpacts => uniforms.spectra == 0,
            Self::SumVirial => uniforms.has_virial == 0,
            Self::BackUpStep => uniforms.passes() == 1,
            Self::PlaceOwners
            | Self::CheckListedBoxes
            | Self::FindBodyContacts
            | Self::CountBodyCopies
            | Self::RememberBodyContacts
            | Self::LogBodyContacts => uniforms.finds_body_contacts == 0,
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
            Self::New | Self::Ready | Self::Redo | Self::Integrate | Self::Failed => {
                Kernel::TurnStep
            }
            Self::AwaitPairs | Self::AwaitContacts => Kernel::TurnStep,
            Self::SizeSkins => Kernel::PlanGrid,
            Self::SortGrains | Self::FindPairs => Kernel::AdmitPairs,
            Self::ActivateContacts => Kernel::AdmitContacts,
            Self::Collide => Kernel::EndCollisionRound,
            Self::BuildContacts => Kernel::BeginSweeps,
            Self::Sweep => Kernel::EndSweeps,
            Self::Guard => Kernel::Judge,
        }
    }
}
