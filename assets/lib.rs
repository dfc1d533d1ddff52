//! The examples that `granum new` writes. `make_meshes.py` makes the meshes.

mod experiments;

pub use experiments::Sizing;

/// A scene and the files that it names.
#[derive(Debug)]
pub struct Example {
    /// Also the stem of its scene file, if it has only one.
    pub name: &'static str,
    /// What it shows, in a line.
    pub about: &'static str,
    /// The name and text of each file, the scene first.
    pub files: &'static [(&'static str, &'static str)],
    /// For an example that takes a number of grains. Its scene is then a template.
    pub sizing: Option<Sizing>,
}

macro_rules! examples {
    (
        $($name:literal $(with $($mesh:literal)and+)?: $about:literal,)*
        ; $($paper:literal sized by $sizing:ident: $shows:literal,)*
        ; $($study:literal of [$($file:literal),*]: $finds:literal,)*
    ) => {
        /// The simplest first.
        pub const EXAMPLES: &[Example] = &[$(Example {
            name: $name,
            about: $about,
            files: &[
                (concat!($name, ".toml"), include_str!(concat!("scenes/", $name, ".toml"))),
                $($(($mesh, include_str!(concat!("scenes/", $mesh))),)+)?
            ],
            sizing: None,
        },)* $(Example {
            name: $paper,
            about: $shows,
            files: &[
                (concat!($paper, ".toml"), include_str!(concat!("experiments/", $paper, ".toml.in"))),
            ],
            sizing: Some(experiments::$sizing),
        },)* $(Example {
            name: $study,
            about: $finds,
            files: &[$(($file, include_str!(concat!($study, "/", $file))),)*],
            sizing: None,
        },)*];
    };
}

examples! {
    "settle": "Beads fall into a bin and come to rest",
    "hopper" with "hopper.stl": "A hopper settles, opens its gate and empties: events, discharge rate",
    "drum": "A drum tumbles two colours of beads: drive torque, mixing",
    "silo": "A silo drains through a round hole: Beverloo's rate",
    "chute" with "chute.obj": "A belt feeds ore into a transfer chute: sieve curve, wear map",
    "mixer" with "paddle.stl": "A paddle stirs two layers of granules: shaft torque, mixing, adhesion",
    "blade" with "blade.obj": "A dozer blade cuts through gravel: keyframes, draft, wear map",
    "transfer" with "hood.obj" and "spoon.obj": "A hood and spoon pass ore between belts: throughput, spillage, wear",
    "mill" with "shell.obj": "A slice of a ball mill: power against Bond's formula, impact energies",
    "screen" with "deck.obj": "A vibrating screen sorts gravel: partition curve, residence times",
    "triaxial": "A triaxial test in a periodic cell: a held stress, a change of friction",
    "simple-shear": "Steady shear at a held pressure: the friction of a flowing bed",
    "tablets": "Tablets, capsules and cubes are poured: convex grains",
    "pebbles" with "pebble.obj": "Pebbles of a scanned shape are poured: a clump fitted to a mesh",
    "oedometer": "Plastic beads are pressed and released: elastic contacts",
    "rebound": "Balls strike a plate at an angle: tangential restitution",
    "wet-heap": "Wet sand stands steeper than dry: liquid bridges",
    "caking": "A powder is pressed into a cake, and crushed: cohesion from consolidation",
    "winnower": "A wind parts husks from kernels: air drag",
    "rocks": "Convex rocks drop into a pile: rigid bodies, many copies of one",
    "forklift": "A forklift picks up a pallet and carries it: joints, motors, compound bodies",
    "walker": "A robot walks on six legs: twelve motors that repeat a gait",
    "wheel": "A driven wheel under load in a bed: drawbar pull and sinkage against slip",
    "crusher": "A jaw crusher breaks angular rock: power, the sizes of the product",
    "excavator" with "bucket.obj": "An excavator digs gravel and dumps it: a ram, effort limits",
    ;
    "packing" sized by PACKING: "Published: 220 spheres settle in a box, a test of solvers",
    "shaker" sized by SHAKER: "Published: spheres leave a shaken box by a side opening",
    "pebble-bed" sized by PEBBLE_BED: "Published: a reactor's pebbles drain and are refilled",
    "trench" sized by TRENCH: "Published: the draft force on a blade in spheres that cannot rotate",
    "sedimentation" sized by SEDIMENTATION: "Published: spheres fall from random places in a box",
    ;
    "calibration" of [
        "repose.toml", "drum.toml", "draw-down.toml", "shear-cell.toml", "bulk-density.toml",
        "ribs.obj", "study.toml"
    ]: "Five laboratory rigs, and a study that fits two frictions to them",
}
