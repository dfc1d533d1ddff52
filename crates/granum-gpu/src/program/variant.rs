//! Generates the part of the WGSL module that depends on the scene and the device: constants,
//! bindings, and the functions through which kernels reach the arrays.

use std::sync::LazyLock;

use granum_model::{MAX_MATERIALS, MAX_WALLS};
use granum_shaders::SOURCES;

use super::packing::Packing;
use super::source::{Resource, Source};
use crate::protocol::models::PARAMETERS;
use crate::protocol::{
    Array, Capacity, Domain, Features, Phase, SmallBuffer, Tally, constant_declarations, snake_case,
};
use crate::tuning::Tuning;

const READ_WRITE: &str = "storage, read_write";

/// The packing of each array. It is read from a module without any packing. If that does not parse,
/// the fault is reported when the real module is analysed.
static PACKINGS: LazyLock<Vec<Option<Packing>>> = LazyLock::new(|| {
    let plain = Variant::new(&Capacity::default(), &Tuning::default());
    let types = naga::front::wgsl::parse_str(&plain.source_with(&[]).text).unwrap_or_default();
    let packing = |&array| Packing::of(array, &types);
    Array::ALL.iter().map(packing).collect()
});

/// All that the generated part of the module depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub features: Features,
    /// For each array, the number of its pages.
    pub pages: Vec<u64>,
    pub binding_bytes: u64,
    slots: u32,
    subgroups: bool,
    coherent: bool,
    uniform_buffers: bool,
}

impl Variant {
    pub fn new(capacity: &Capacity, tuning: &Tuning) -> Self {
        let pages = |array: &Array| array.pages(capacity, tuning.binding_bytes);
        Self {
            features: capacity.features,
            pages: Array::ALL.iter().map(pages).collect(),
            binding_bytes: tuning.binding_bytes,
            slots: tuning.slots,
            subgroups: tuning.subgroups,
            coherent: tuning.coherent,
            uniform_buffers: tuning.uniform_buffers,
        }
    }

    pub fn source(&self) -> Source {
        self.source_with(&PACKINGS)
    }

    fn source_with(&self, packings: &[Option<Packing>]) -> Source {
        let mut source = Source::default();
        source.text += &constant_declarations(self.slots);
        let derived = [
            ("RECONCILES".to_owned(), self.features.reconciles()),
            ("SWEEP_RESCALES".to_owned(), self.features.sweep_rescales()),
        ];
        for (name, is_used) in self.features.constants().chain(derived) {
            source.text += &format!("const {name} = {is_used};\n");
        }
        // Without subgroups each thread is one of its own.
        let most = if self.subgroups { "subgroupMax" } else { "" };
        source.text += &format!("fn subgroup_max(value: u32) -> u32 {{ return {most}(value); }}\n");
        self.declare_small_buffers(&mut source);
        declare_surface_parameters(&mut source);
        for &array in Array::ALL {
            let packing = packings.get(array as usize).and_then(Option::as_ref);
            source.text += packing.map_or("", |packing| &packing.functions);
            match array.pool() {
                Some(pool) => self.declare_member(array, pool, packing, &mut source),
                None => self.declare_array(array, packing, &mut source),
            }
        }
        for (path, text) in SOURCES {
            source.add_file(path, text);
        }
        source
    }

    /// The stages read `plan` and `frames`. The kernels that write them do so as `next_...`.
    fn declare_small_buffers(&self, source: &mut Source) {
        let constant = if self.uniform_buffers {
            "uniform"
        } else {
            "storage, read"
        };
        let surfaces = format!("array<vec4f, {}>", MAX_MATERIALS * MAX_MATERIALS);
        let frames = format!("array<WallFrame, {MAX_WALLS}>");
        let starts = format!("array<vec4u, {}>", Array::ALL.len().div_ceil(4));
        let tally = format!("array<atomic<u32>, {}>", Tally::ALL.len());
        let launches = format!("array<vec4u, {}>", Phase::ALL.len() * Domain::ALL.len());
        for (buffer, space, name, kind) in [
            (SmallBuffer::Uniforms, constant, "uniforms", "Uniforms"),
            (SmallBuffer::Starts, "uniform", "starts", &starts),
            (SmallBuffer::Surfaces0, "uniform", "surfaces0", &surfaces),
            (SmallBuffer::Surfaces1, "uniform", "surfaces1", &surfaces),
            (SmallBuffer::Surfaces2, "uniform", "surfaces2", &surfaces),
            (SmallBuffer::Surfaces3, "uniform", "surfaces3", &surfaces),
            (SmallBuffer::Frames, "uniform", "frames", &frames),
            (SmallBuffer::Frames, READ_WRITE, "next_frames", &frames),
            (SmallBuffer::Plan, constant, "plan", "StepPlan"),
            (SmallBuffer::Plan, READ_WRITE, "next_plan", "StepPlan"),
            (SmallBuffer::Control, READ_WRITE, "control", "StepControl"),
            (SmallBuffer::Tally, READ_WRITE, "tally", &tally),
            (SmallBuffer::Launches, READ_WRITE, "launches", &launches),
            (
                SmallBuffer::Finished,
                READ_WRITE,
                "finished_submissions",
                "u32",
            ),
        ] {
            source.bind(Resource::Small(buffer), space, &format!("{name}: {kind}"));
        }
    }

    /// Writes the functions through which kernels reach an array of a `pool`.
    fn declare_member(
        &self,
        array: Array,
        pool: Array,
        packing: Option<&Packing>,
        source: &mut Source,
    ) {
        let (name, pool, element) = (snake_case(array), snake_case(pool), array.element());
        let (mut load, mut store) = (format!("return {element}();"), String::new());
        if let Some(packing) = packing.filter(|_| self.pages[array as usize] > 0) {
            let (number, parts, stored) = (array as usize, packing.parts, &packing.stored);
            let at = format!(
                "let at = starts[{}][{}] + {parts}u * i;",
                number / 4,
                number % 4
            );
            let loads = Vec::from_iter((0..parts).map(|n| format!("load_{pool}(at + {n}u)")));
            let stores = String::from_iter(
                (0..parts).map(|n| format!(" store_{pool}(at + {n}u, words[{n}]);")),
            );
            load = format!("{at} return unpack_{name}({stored}({}));", loads.join(", "));
            store = format!("{at} let words = pack_{name}(value);{stores}");
        }
        source.text += &format!(
            "fn load_{name}(i: u32) -> {element} {{ {load} }}\n\
             fn store_{name}(i: u32, value: {element}) {{ {store} }}\n"
        );
    }

    /// Binds an array's pages, and writes the functions through which kernels reach it.
    fn declare_array(&self, array: Array, packing: Option<&Packing>, source: &mut Source) {
        let (name, element) = (snake_case(array), array.element());
        let (unpack, pack) = match packing {
            Some(_) => (format!("unpack_{name}"), format!("pack_{name}")),
            None => Default::default(),
        };
        let load = format!("return {unpack}(@);");
        let store = format!("@ = {pack}(value); return;");
        let functions = [
            (format!("load_{name}(i: u32) -> {element}"), &*load),
            (format!("store_{name}(i: u32, value: {element})"), &*store),
        ];
        let stored = packing.map_or(element, |packing| &packing.stored);
        self.declare_view(array, "page", stored, &functions, source);
        // A kernel uses an array either plainly or atomically, never both ways.
        if array.is_atomic() {
            let functions = [
                ("add", "return atomicAdd(&@, value);"),
                ("exchange", "return atomicExchange(&@, value);"),
                ("raise", "return atomicMax(&@, value);"),
            ];
            let signature = |verb| format!("{verb}_{name}(i: u32, value: u32) -> u32");
            let functions = functions.map(|(verb, body)| (signature(verb), body));
            self.declare_view(array, "atomic", "atomic<u32>", &functions, source);
        }
    }

    /// Binds the pages as arrays of `element`. Each of the `functions` is a signature and a body, in
    /// which `@` stands for the element at `i`. Without pages a function gives zeros or does nothing.
    fn declare_view(
        &self,
        array: Array,
        view: &str,
        element: &str,
        functions: &[(String, &str)],
        source: &mut Source,
    ) {
        let name = format!("{}_{view}", snake_case(array));
        let pages = self.pages[array as usize];
        let length = array.page_length(self.binding_bytes);
        for page in 0..pages {
            let declaration = format!("{name}{page}: array<{element}>");
            let resource = Resource::Page(array, page as usize);
            if self.coherent && array.is_shared_by_threads() {
                source.text += "@coherent ";
            }
            source.bind(resource, READ_WRITE, &declaration);
        }
        for (signature, body) in functions {
            source.text += &format!("fn {signature} {{\n");
            if let (0, Some((_, result))) = (pages, signature.split_once("-> ")) {
                source.text += &format!("    return {result}();\n");
            }
            for page in 0..pages {
                let body = body.replace('@', &format!("{name}{page}[i - {}u]", page * length));
                source.text += &match page + 1 < pages {
                    true => format!("    if i < {}u {{ {body} }}\n", (page + 1) * length),
                    false => format!("    {body}\n"),
                };
            }
            source.text += "}\n";
        }
    }
}

/// Writes `NAME_between(entries)` for each parameter: see `contacts/surfaces.wgsl`.
fn declare_surface_parameters(source: &mut Source) {
    for (number, (name, _)) in PARAMETERS.iter().enumerate() {
        let value = |side| format!("surfaces{}[entries.{side}][{}]", number / 4, number % 4);
        let least = format!("min({}, {})", value('x'), value('y'));
        source.text += &format!("fn {name}_between(entries: vec2u) -> f32 {{ return {least}; }}\n");
    }
}
