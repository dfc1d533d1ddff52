//! The numbers on which host and kernels agree. They are written here, and the WGSL is generated.

use std::fmt::Debug;

use granum_base::{NONE, POSITION_RANGE};
use granum_engine::{Freedom, IncidentKind, SUPPLIED_KEY, WALL_KEY, params};
use granum_geometry::{BELT_PLAY, LEAF, PERIOD_PLAY};
use granum_model::{Command, MAX_FIXED_GROUPS, MAX_MATERIALS, MAX_WALLS};

/// The elements that one workgroup scans.
pub const SCAN_BLOCK: u32 = 4096;
/// The workgroups in one line of a dispatch, since one dimension ends at 65,535.
pub const DISPATCH_WIDTH: u32 = 1024;
/// The steps that the device can record before the host must read them.
pub const LOG_LENGTH: u32 = 64;
/// The copies that a tile keeps in workgroup memory, of which every adapter has 16 KiB.
pub const SLOTS: u32 = 496;
/// Stands for the other slot of a row whose other side is no grain. No tile has as many.
pub const WALL_SLOT: u32 = 1 << 20;
/// The rows whose words lie interleaved: see `contacts/rows.wgsl`.
pub const ROW_BLOCK: u32 = 32;
/// The words of a row, and where in them each of its fields starts. It has two impulses.
pub const ROW_WORDS: u32 = 16;
pub const WORD_NORMAL: u32 = 0;
pub const WORD_BIAS: u32 = 3;
pub const WORD_SLOTS: u32 = 4;
pub const WORD_IMPULSES: u32 = 5;
pub const WORD_FRICTION: u32 = 11;
pub const WORD_GAP: u32 = 12;
pub const WORD_KEY: u32 = 13;
pub const WORD_REBOUND: u32 = 14;
const WORD_NEXT_REBOUND: u32 = 15;
/// The most sweeps of a solve whose residuals are kept.
pub const HISTORY_LENGTH: u32 = 1 << 15;
/// The line search halves its factor no further.
const LEAST_STEP_FACTOR: f64 = 1e-6;
/// The grains' push on one body is spread over this many sums, so that few threads contend for one.
pub const STRIPES: u32 = 32;
/// The numbers in each stripe: an impulse, its moment, and the count of copies.
pub const STRIPE_SUMS: u32 = 7;
/// The most rows of a joint.
pub const JOINT_ROWS: u32 = 6;
/// A grain's words in the array `Choice`.
pub const CHOICE_WORDS: u32 = 4;
/// Stands for infinity, which fast math cannot be trusted with.
pub const UNBOUNDED: f64 = (1u128 << 100) as f64;

/// The flag that a grain's rotation is locked. The bits below it hold its material, plus
/// `MAX_MATERIALS` times one more than the number of its clump's template.
pub const LOCKED: u32 = MAX_MATERIALS as u32 * (params::MAX_TEMPLATES + 1);
/// The flag that a grain has left, so that the next sort drops it.
pub const GONE: u32 = 2 * LOCKED;
/// The flag that another rank owns a grain.
pub const GHOST: u32 = 1 << 31;

/// Defines enums whose variants are numbered from 0, with `ALL` to list them.
macro_rules! numbered {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$variant_doc])* $variant),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    )*};
}

pub(super) use numbered;

numbered! {
    /// Where the device stands in a step. The phases are the stages, cut where a control kernel
    /// must choose what follows.
    Phase {
        /// Before the first step.
        New,
        /// Between steps.
        Ready,
        /// Between two attempts at a pass.
        Redo,
        SizeSkins,
        /// It runs on into `FindPairs`, with no control kernel in between.
        SortGrains,
        FindPairs,
        /// The pairs do not fit, and the host must grow the arrays.
        AwaitPairs,
        /// It includes finding the contacts with walls.
        ActivateContacts,
        /// The same as `AwaitPairs`, for the active contacts. Or the pairs of shapes must be listed.
        AwaitContacts,
        Collide,
        /// It includes the warm start.
        BuildContacts,
        Sweep,
        Guard,
        Integrate,
        Failed,
    }

    /// The solves of a step, in their order. Twin of the CPU's `Pass`.
    Pass { Separation, Compression, Expansion, Main, Projection, Rattle }

    /// What the workgroups of a kernel are counted by.
    Domain {
        /// One workgroup.
        Single,
        /// A workgroup for each tile, which has a thread for each grain.
        Tiles,
        /// A workgroup for each block of the scan over the buckets.
        BucketBlocks,
        /// A thread for each body. Only a scene with bodies has this domain and the later ones.
        Bodies,
        /// A workgroup for each body.
        EachBody,
        /// A thread for each part.
        Parts,
        /// A thread for each link.
        Links,
        /// A workgroup for each tile of links.
        LinkTiles,
        /// A workgroup for each body and each wall.
        EachOwner,
        /// A thread for each shape that bodies collide with, and for each listed pair of them.
        Shapes,
        ShapePairs,
    }

    /// The words of `tally`, where kernels count, keep maxima and pass results to each other.
    Tally {
        Phase, Fault,
        /// Committed since the start; it wraps.
        Steps,
        /// The grains in the arrays, and how many of those that the host added are among them.
        Grains, Added,
        /// Not yet collected by the host, and those of the current step.
        Departures, Leaving,
        /// In a step of several passes that has moved something: 1, and then `Grains` and
        /// `Departures` as it began. See `control/step_backup.wgsl`.
        HasBackup, BackupGrains, BackupDepartures,
        /// What `gather_within` or `pack_border`, and the last search, have found.
        Gathered, Pairs,
        /// How much of their arrays the current attempt takes.
        WallContacts, Contacts, ForeignCopies, Copies,
        /// The contacts that were found for the bodies, and whether a shape has left its listed box.
        BodyContacts, ShapesMoved,
        /// The bounds of the grains.
        Reach, LowX, LowY, LowZ, HighX, HighY, HighZ,
        /// How early the first collision of a round is, and the rounds made in the latest attempt.
        Earliest, CollisionRounds,
        /// What `build_contacts` has found.
        LawsAct, FreeSpeed, CopiesMoved,
        /// The sweeps done. Then the same if one has just run, or else 0.
        Sweeps, Swept,
        /// The largest changes of the latest sweeps: see `change_word` in `control/sweeps.wgsl`.
        Change0, Change1, Change2,
        /// From the line search to the next sweep.
        StepFactor, Momentum,
        /// Those of the last step's main solve.
        MainSweeps,
        /// The findings of the guard.
        Residual, Overlap, TooDeep, MissedPair, MissedWall, Overshot, Loaded, Nipped, WedgeTooDeep,
        /// The worst grains, and pair of shapes: see `measure/incidents.wgsl`.
        Deepest, Unsettled, DeepestPair,
        /// Not yet collected by the host.
        Incidents, Crossings,
        /// How impulses grow in a long solve: see `models/nips.wgsl`.
        Growth, GrowingImpulse, Kick,
        /// What limits the next step, from `integrate`.
        TopSpeed, PaceSpeed, PistonSpeed, TurnRate, Urgency,
    }

    /// Why the device stopped. Of two faults the later in this list is reported.
    Fault { None, Diverged, LoopLimit, Crowded }

    /// The variants of `Geometry`, and a mesh that is a bin.
    Shape { Empty, Plane, Revolved, Mesh, Bin }

    /// The variants of `ShapeKind`.
    Solid { Round, Cylinder, Drum, Polytope, Sheet, Plane }

    /// The variants of `Zone`.
    ZoneKind { Cuboid, Outside, Cylinder, Sphere, HalfSpace }
}

/// The WGSL declarations of all shared constants.
pub fn constant_declarations(slots: u32) -> String {
    let mut text = String::new();
    let mut declare = |name: &str, kind: &str, value: f64| {
        text += &match kind {
            "u32" => format!("const {name}: u32 = {value};\n"),
            _ => format!("const {name}: f32 = {value:?};\n"),
        };
    };
    for (name, kind, value) in params::constants() {
        declare(name, kind, *value);
    }
    macro_rules! declare_each {
        ($kind:literal: $($name:ident),*) => { $(declare(stringify!($name), $kind, $name as f64);)* };
    }
    declare_each! { "f32": POSITION_RANGE, BELT_PLAY, PERIOD_PLAY, LEAST_STEP_FACTOR, UNBOUNDED }
    declare_each! {
        "u32": NONE, WALL_KEY, SUPPLIED_KEY, LEAF, LOCKED, GONE, GHOST, MAX_MATERIALS,
        MAX_FIXED_GROUPS, MAX_WALLS, SCAN_BLOCK, DISPATCH_WIDTH, LOG_LENGTH, WALL_SLOT,
        ROW_BLOCK, STRIPES, STRIPE_SUMS, JOINT_ROWS, CHOICE_WORDS, ROW_WORDS, WORD_NORMAL, WORD_BIAS,
        WORD_SLOTS, WORD_IMPULSES, WORD_FRICTION, WORD_GAP, WORD_KEY, WORD_REBOUND, WORD_NEXT_REBOUND
    }
    declare("SLOTS", "u32", slots.into());
    declare("DOMAINS", "u32", Domain::ALL.len() as f64);
    // `Phase::AwaitPairs` becomes `PHASE_AWAIT_PAIRS`, and so on.
    macro_rules! declare_variants {
        ($($prefix:ident: $name:ident),*) => {$(
            for (variant, number) in $name::ALL.iter().zip(0..) {
                let name = format!("{}_{}", stringify!($prefix), snake_case(variant).to_uppercase());
                declare(&name, "u32", number.into());
            }
        )*};
    }
    declare_variants! {
        PHASE: Phase, PASS: Pass, DOMAIN: Domain, TALLY: Tally, FAULT: Fault, SHAPE: Shape,
        SOLID: Solid, ZONE: ZoneKind, INCIDENT: IncidentKind, FREEDOM: Freedom, COMMAND: Command
    }
    text
}

/// `await_pairs` for `AwaitPairs`.
pub fn snake_case(variant: impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
