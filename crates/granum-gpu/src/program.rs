//! Puts the WGSL module together and compiles its kernels.

use std::collections::HashMap;

use granum_base::{Error, ErrorKind, Result};
use granum_model::{MAX_MATERIALS, MAX_WALLS};
use granum_shaders::SOURCES;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::adapter::Gpu;
use crate::arrays::{Array, Features, Room};
use crate::protocol::{self, Domain, Phase, Tally, snake_case};
use crate::schedule;
use crate::words::Words;
use crate::world::Tuning;

/// No kernel gets more storage bindings. Some adapters claim far more than a module can declare.
pub const MOST_BINDINGS: u32 = 256;

/// What the generated part of the module depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    /// For each array, its pages.
    pages: Vec<u64>,
    binding_bytes: u64,
    slots: u32,
    subgroups: bool,
    uniforms: bool,
    features: Features,
}

/// The small buffers, which never have pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixed {
    Params,
    /// Per two materials: friction, restitution, rolling and twisting friction.
    Surfaces,
    /// Then the crushing strengths.
    Adhesions,
    Frames,
    Plan,
    Control,
    Tally,
    Launches,
}

/// What a binding stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Fixed(Fixed),
    Page(Array, usize),
}

/// The text of the module, and the resource of each binding number.
#[derive(Default)]
pub struct Source {
    pub text: String,
    pub resources: Vec<Resource>,
}

impl Variant {
    pub fn new(room: &Room, tuning: &Tuning) -> Self {
        let Tuning {
            binding_bytes,
            slots,
            subgroups,
            uniforms,
            ..
        } = *tuning;
        let pages = Array::ALL
            .iter()
            .map(|array| array.pages(room, binding_bytes))
            .collect();
        Self {
            pages,
            binding_bytes,
            slots,
            subgroups,
            uniforms,
            features: room.features,
        }
    }

    pub fn source(&self) -> Source {
        let mut source = Source {
            text: protocol::constants(self.slots),
            ..Source::default()
        };
        let Features {
            adhesion,
            turning,
            drift,
            pistons,
            periodic,
            fixed_grains,
            jacobi,
            extra_passes,
            clumps,
            bodies,
            parts,
            ranks,
            impacts,
            laws,
            ..
        } = self.features;
        for (name, used) in [
            ("HAS_ADHESION", adhesion),
            ("HAS_TURNING", turning),
            ("HAS_DRIFT", drift),
            ("HAS_PISTONS", pistons),
            ("HAS_FIXED", fixed_grains),
            ("JACOBI", jacobi),
            ("HAS_EXTRA_PASSES", extra_passes),
            ("HAS_CLUMPS", clumps),
            ("HAS_BODIES", bodies),
            ("HAS_PARTS", parts),
            ("PERIODIC", periodic),
            ("ON_RANKS", ranks),
            ("HAS_IMPACTS", impacts),
            ("HAS_LAWS", laws),
        ] {
            source.text += &format!("const {name} = {used};\n");
        }
        // Without subgroups each thread is one of its own.
        let most = if self.subgroups {
            "subgroupMax(value)"
        } else {
            "value"
        };
        source.text += &format!("fn subgroup_max(value: u32) -> u32 {{ return {most}; }}\n");
        let surfaces = MAX_MATERIALS * MAX_MATERIALS;
        let (storage, tallies) = ("storage, read_write", Tally::ALL.len());
        let constant = if self.uniforms {
            "uniform"
        } else {
            "storage, read"
        };
        let launches = Phase::ALL.len() * Domain::ALL.len();
        for (fixed, space, declaration) in [
            (Fixed::Params, constant, "params: Params".to_owned()),
            (
                Fixed::Surfaces,
                "uniform",
                format!("surfaces: array<vec4f, {surfaces}>"),
            ),
            (
                Fixed::Adhesions,
                "uniform",
                format!("adhesions: array<vec4f, {}>", surfaces / 2),
            ),
            (
                Fixed::Frames,
                "uniform",
                format!("frames: array<Frame, {MAX_WALLS}>"),
            ),
            (
                Fixed::Frames,
                storage,
                format!("next_frames: array<Frame, {MAX_WALLS}>"),
            ),
            // The stages read the plan that the control kernels write.
            (Fixed::Plan, constant, "plan: Plan".to_owned()),
            (Fixed::Plan, storage, "next_plan: Plan".to_owned()),
            (Fixed::Control, storage, "control: Control".to_owned()),
            (
                Fixed::Tally,
                storage,
                format!("tally: array<atomic<u32>, {tallies}>"),
            ),
            (
                Fixed::Launches,
                storage,
                format!("launches: array<vec4u, {launches}>"),
            ),
        ] {
            source.bind(Resource::Fixed(fixed), space, &declaration);
        }
        let types = element_types(self.slots);
        let mut packed = HashMap::new();
        for &array in Array::ALL {
            let element = array.element().0;
            let words = packed.entry(element).or_insert_with(|| {
                Words::of(element, &types).inspect(|words| source.text += &words.functions)
            });
            self.declare(array, words.as_ref(), &mut source);
        }
        for (path, text) in SOURCES {
            source.text += &format!("{FILE_MARK}{path}\n");
            let mut is_unused = false;
            for line in text.lines() {
                // A kernel binds what its code names, even behind a constant that is false.
                is_unused |= !clumps && line.starts_with("    if HAS_CLUMPS && ");
                source
                    .text
                    .extend([if is_unused { "" } else { line }, "\n"]);
                is_unused &= line != "    }";
            }
        }
        source
    }

    /// Binds an array's pages, and writes the functions through which kernels reach it.
    fn declare(&self, array: Array, words: Option<&Words>, source: &mut Source) {
        let (name, element) = (snake_case(array), array.element().0);
        let (pages, length) = (
            self.pages[array as usize],
            array.page_length(self.binding_bytes),
        );
        let mut view = |view: &str, element: &str, functions: &[(String, &str)]| {
            for page in 0..pages {
                let declaration = format!("{name}_{view}{page}: array<{element}>");
                source.bind(
                    Resource::Page(array, page as usize),
                    "storage, read_write",
                    &declaration,
                );
            }
            // In a body, `@` stands for the element.
            for (signature, body) in functions {
                source.text += &format!("fn {signature} {{\n");
                if pages == 0 {
                    let result = signature
                        .split_once("-> ")
                        .map(|(_, kind)| format!("return {kind}();"));
                    source.text += &format!("{}}}\n", result.unwrap_or_default());
                }
                for page in 0..pages {
                    let body =
                        body.replace('@', &format!("{name}_{view}{page}[i - {}u]", page * length));
                    source.text += &match page + 1 < pages {
                        true => format!("    if i < {}u {{ {body} }}\n", (page + 1) * length),
                        false => format!("    {body}\n}}\n"),
                    };
                }
            }
        };
        let (stored, loaded, packed) = match words {
            Some(words) => (
                &*words.stored,
                format!("unpack_{element}(@)"),
                format!("pack_{element}(value)"),
            ),
            None => (element, "@".to_owned(), "value".to_owned()),
        };
        let load = (
            format!("load_{name}(i: u32) -> {element}"),
            &*format!("return {loaded};"),
        );
        let store = (
            format!("store_{name}(i: u32, value: {element})"),
            &*format!("@ = {packed}; return;"),
        );
        view("page", stored, &[load, store]);
        // A kernel uses an array either plainly or atomically, never both ways.
        if array.is_atomic() {
            let claim = "var seen = NONE; loop { let attempt = atomicCompareExchangeWeak(&@, NONE, value); \
                         seen = attempt.old_value; if attempt.exchanged || seen != NONE { break; } } return seen;";
            let functions = [
                ("add", "return atomicAdd(&@, value);"),
                ("exchange", "return atomicExchange(&@, value);"),
                ("raise", "return atomicMax(&@, value);"),
                // Stores the value where there was NONE, and returns what was there.
                ("claim", claim),
            ];
            let signature = |verb| format!("{verb}_{name}(i: u32, value: u32) -> u32");
            view(
                "atomic",
                "atomic<u32>",
                &functions.map(|(verb, body)| (signature(verb), body)),
            );
        }
    }
}

/// The structs that the arrays hold. A fault in them shows when the whole module is analysed.
fn element_types(slots: u32) -> naga::Module {
    let files = SOURCES
        .iter()
        .filter(|(path, _)| path.ends_with("types.wgsl"));
    let text = files.fold(protocol::constants(slots), |text, (_, file)| text + file);
    naga::front::wgsl::parse_str(&text).unwrap_or_default()
}

/// Starts the line before each file, so that a fault's place can be found.
const FILE_MARK: &str = "// file: ";

impl Source {
    fn bind(&mut self, resource: Resource, space: &str, declaration: &str) {
        self.text += &format!(
            "@group(0) @binding({}) var<{space}> {declaration};\n",
            self.resources.len()
        );
        self.resources.push(resource);
    }

    /// Parses and validates the module, allowing only core WebGPU and subgroups.
    pub fn analyse(&self) -> Result<(naga::Module, ModuleInfo)> {
        let module = naga::front::wgsl::parse_str(&self.text).map_err(|error| {
            self.fault(error.location(&self.text), error.emit_to_string(&self.text))
        })?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::SUBGROUP)
            .validate(&module)
            .map_err(|error| {
                self.fault(error.location(&self.text), error.emit_to_string(&self.text))
            })?;
        Ok((module, info))
    }

    fn fault(&self, location: Option<naga::SourceLocation>, message: String) -> Error {
        let before = &self.text[..location.map_or(0, |location| location.offset as usize)];
        let (_, file) = before.rsplit_once(FILE_MARK).unwrap_or(("", "generated"));
        let place = format!(
            "shaders/{}:{}",
            file.lines().next().unwrap_or(""),
            file.matches('\n').count()
        );
        Error::new(
            ErrorKind::Device,
            message,
            "this is a fault in granum; please report it",
        )
        .at(place)
    }
}

/// The binding numbers that an entry point uses, and how many of them are storage buffers.
pub fn bindings_of(
    module: &naga::Module,
    info: &ModuleInfo,
    entry_point: usize,
) -> (Vec<u32>, usize) {
    let uses = info.get_entry_point(entry_point);
    let used = module
        .global_variables
        .iter()
        .filter(|(handle, _)| !uses[*handle].is_empty());
    let bound: Vec<_> = used
        .filter_map(|(_, variable)| Some((variable.binding.as_ref()?.binding, variable.space)))
        .collect();
    let storage = bound
        .iter()
        .filter(|(_, space)| *space != naga::AddressSpace::Uniform)
        .count();
    (
        bound.into_iter().map(|(binding, _)| binding).collect(),
        storage,
    )
}

pub struct Kernel {
    pub pipeline: wgpu::ComputePipeline,
    pub bindings: Vec<(u32, Resource)>,
}

/// Every kernel, by the name of its entry point.
pub struct Program(pub HashMap<String, Kernel>);

impl Program {
    pub fn compile(gpu: &Gpu, variant: &Variant) -> Result<Self> {
        let allowed = gpu.adapter().max_storage_buffers().min(MOST_BINDINGS) as usize;
        let refuse = |needed: usize| {
            gpu.too_large(&format!(
                "its arrays need at least {needed} bindings of {} bytes in one kernel, and the adapter has {allowed}",
                variant.binding_bytes
            ))
        };
        let most_pages = variant.pages.iter().copied().max().unwrap_or(0) as usize;
        if most_pages > allowed {
            return Err(refuse(most_pages));
        }
        let source = variant.source();
        let (module, info) = source.analyse()?;
        let uses: Vec<_> = (0..module.entry_points.len())
            .map(|index| bindings_of(&module, &info, index))
            .collect();
        let needed = uses.iter().map(|(_, storage)| *storage).max().unwrap_or(0);
        if needed > allowed {
            return Err(refuse(needed));
        }

        let shader = gpu
            .device()
            .create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("granum"),
                source: wgpu::ShaderSource::Wgsl(source.text.as_str().into()),
            });
        let kernels = module
            .entry_points
            .iter()
            .zip(uses)
            .filter(|(entry_point, _)| schedule::is_used(&entry_point.name, &variant.features))
            .map(|(entry_point, (bindings, _))| {
                let pipeline =
                    gpu.device()
                        .create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                            label: Some(&entry_point.name),
                            layout: None,
                            module: &shader,
                            entry_point: Some(&entry_point.name),
                            // Kernels write workgroup memory before they read it.
                            compilation_options: wgpu::PipelineCompilationOptions {
                                zero_initialize_workgroup_memory: false,
                                ..Default::default()
                            },
                            cache: None,
                        });
                let bindings = bindings
                    .into_iter()
                    .map(|binding| (binding, source.resources[binding as usize]));
                (
                    entry_point.name.clone(),
                    Kernel {
                        pipeline,
                        bindings: bindings.collect(),
                    },
                )
            });
        let program = Self(kernels.collect());
        gpu.check().map(|()| program)
    }
}
