//! The module is portable, and agrees with the host about every layout. No adapter is needed.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use granum_shaders::SOURCES;
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, ShaderStage, TypeInner};

use crate::Tuning;
use crate::program::{EXTENSIONS, Resource, Variant, bindings_of, element_type};
use crate::protocol::{Array, Capacity, Features, Kernel, Phase, models, structs, uniform_layout};
use crate::step::stages::launches_in;

/// A scene with grains, and with all other features or none.
fn features(all_features: bool) -> Features {
    Features::chosen(|name| all_features || name == "HAS_GRAINS")
}

fn capacity(features: Features) -> Capacity {
    Capacity {
        features,
        grains: 100_000,
        pairs: 1_200_000,
        contacts: 400_000,
        foreign_copies: 100_000,
        ..Capacity::default()
    }
}

fn variant(binding_bytes: u64, features: Features) -> Variant {
    let tuning = Tuning {
        binding_bytes,
        subgroups: features == self::features(true),
        coherent: features == self::features(true),
        ..Tuning::default()
    };
    Variant::new(&capacity(features), &tuning)
}

fn analysed(binding_bytes: u64, features: Features) -> (Module, ModuleInfo) {
    let analysed = variant(binding_bytes, features).source().analyse();
    analysed.unwrap_or_else(|error| panic!("{features:?}: {error}"))
}

/// With all features.
fn unpaged() -> (Module, ModuleInfo) {
    analysed(128 << 20, features(true))
}

#[test]
fn every_kernel_translates_to_spirv_msl_and_hlsl() {
    let (paged, _) = analysed(1 << 20, features(false));
    for (whole, capabilities) in [(unpaged().0, EXTENSIONS), (paged, Capabilities::empty())] {
        for index in 0..whole.entry_points.len() {
            let mut module = whole.clone();
            module.entry_points = vec![module.entry_points.swap_remove(index)];
            let info = compact(&mut module, capabilities);
            let name = module.entry_points[0].name.clone();

            let entry = spv::PipelineOptions {
                shader_stage: ShaderStage::Compute,
                entry_point: name.clone(),
            };
            let words = spv::write_vec(&module, &info, &Default::default(), Some(&entry)).unwrap();
            assert_eq!(words[0], 0x0723_0203, "{name}");

            assert_translates_to_msl_and_hlsl(&module, &info);
        }
    }
}

#[test]
fn each_feature_alone_translates_to_msl_and_hlsl() {
    for (feature, _) in Features::default().constants() {
        let alone = Features::chosen(|name| name == feature || name == "HAS_GRAINS");
        let (mut module, _) = analysed(128 << 20, alone);
        let used = Kernel::ALL.iter().filter(|kernel| kernel.is_used(&alone));
        let names: Vec<&str> = used.map(|kernel| kernel.name()).collect();
        (module.entry_points).retain(|entry| names.contains(&&*entry.name));
        let info = compact(&mut module, Capabilities::empty());
        assert_translates_to_msl_and_hlsl(&module, &info);
    }
}

/// Tint, unlike naga, checks that every barrier is reached by all threads of a workgroup.
#[test]
#[ignore = "needs Node.js and Tint, which .ci/run installs"]
fn tint_accepts_the_module() {
    // Tint wants a directive for subgroups that naga refuses, and does not know `@coherent`.
    let core = Tuning {
        subgroups: false,
        coherent: false,
        ..Tuning::default()
    };
    for features in [features(false), features(true)] {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/tint/check.mjs");
        let mut tint = Command::new("node")
            .arg(script)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let text = Variant::new(&capacity(features), &core).source().text;
        tint.stdin
            .take()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        assert!(tint.wait().unwrap().success(), "{features:?}");
    }
}

#[test]
fn what_threads_share_across_a_storage_barrier_is_coherent() {
    let (module, _) = unpaged();
    assert_eq!(coherent_variables(&module), ["copy_motion_page0"]);
    // A further barrier needs its array in `Array::is_shared_by_threads`.
    let barriers = SOURCES
        .iter()
        .map(|(_, text)| text.matches("storageBarrier()").count());
    assert_eq!(barriers.sum::<usize>(), 1);
}

fn coherent_variables(module: &Module) -> Vec<&str> {
    let variables = module.global_variables.iter().map(|(_, variable)| variable);
    let coherent = variables.filter(|variable| !variable.memory_decorations.is_empty());
    coherent
        .filter_map(|variable| variable.name.as_deref())
        .collect()
}

/// Drops all that the module's entry points do not use, and validates the rest.
fn compact(module: &mut Module, capabilities: Capabilities) -> ModuleInfo {
    naga::compact::compact(module, naga::compact::KeepUnused::No);
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    validator.validate(module).unwrap()
}

fn assert_translates_to_msl_and_hlsl(module: &Module, info: &ModuleInfo) {
    let is_coherent = !coherent_variables(module).is_empty();
    let options = msl::Options {
        lang_version: if is_coherent { (3, 2) } else { (2, 1) },
        ..Default::default()
    };
    let (metal, of_metal) = msl::write_string(module, info, &options, &Default::default()).unwrap();

    let options = hlsl::Options {
        shader_model: hlsl::ShaderModel::V6_0,
        ..Default::default()
    };
    let (mut direct3d, entry) = (String::new(), Default::default());
    let mut writer = hlsl::Writer::new(&mut direct3d, &options, &entry);
    let of_direct3d = writer.write(module, info, None).unwrap();

    for (index, entry_point) in module.entry_points.iter().enumerate() {
        let name = &entry_point.name;
        let in_metal = of_metal.entry_point_names[index].as_ref().unwrap();
        let in_direct3d = of_direct3d.entry_point_names[index].as_ref().unwrap();
        assert!(metal.contains(in_metal), "{name}");
        assert!(direct3d.contains(in_direct3d), "{name}");
    }
}

#[test]
fn kernels_keep_the_default_limits_of_webgpu() {
    let limits = wgpu::Limits::default();
    assert_limits(features(false), limits.max_storage_buffers_per_shader_stage);
}

#[test]
fn all_features_together_need_fifteen_storage_buffers() {
    // Only the method `auto` has contact laws.
    for jacobi in [false, true] {
        let mut all = features(true);
        (all.ranks, all.jacobi, all.laws) = (false, jacobi, !jacobi);
        assert_limits(all, 15);
        (all.ranks, all.clumps, all.bodies, all.parts) = (true, false, false, false);
        assert_limits(all, 15);
    }
}

#[test]
fn a_plain_scene_on_ranks_needs_ten_storage_buffers() {
    let mut plain = features(false);
    plain.ranks = true;
    assert_limits(plain, 10);
}

/// The other limits are WebGPU's defaults.
fn assert_limits(features: Features, storage_buffers: u32) {
    let source = variant(128 << 20, features).source();
    let limits = wgpu::Limits::default();
    let ((module, info), resources) = (source.analyse().unwrap(), source.resources);
    let mut too_many = Vec::new();
    for (index, entry_point) in module.entry_points.iter().enumerate() {
        let (name, uses) = (&entry_point.name, info.get_entry_point(index));
        let (bindings, storage) = bindings_of(&module, &info, index);
        if storage as u32 > storage_buffers {
            too_many.push((name, storage));
        }
        assert!(
            entry_point.workgroup_size[0] <= limits.max_compute_invocations_per_workgroup,
            "{name}"
        );

        let shared = module.global_variables.iter().filter(|(handle, variable)| {
            variable.space == AddressSpace::WorkGroup && !uses[*handle].is_empty()
        });
        let size = |ty| (module.types[ty].inner.size(module.to_ctx())).next_multiple_of(16);
        let bytes: u32 = shared.map(|(_, variable)| size(variable.ty)).sum();
        assert!(
            bytes <= limits.max_compute_workgroup_storage_size,
            "{name}: {bytes} bytes"
        );

        let resource = |&binding: &u32| resources[binding as usize];
        let bound: Vec<Resource> = bindings.iter().map(resource).collect();
        for (position, resource) in bound.iter().enumerate() {
            assert!(
                !bound[..position].contains(resource),
                "{name} binds {resource:?} twice"
            );
        }
    }
    assert_eq!(too_many, []);
}

#[test]
fn the_host_knows_exactly_the_kernels() {
    let (module, _) = unpaged();
    let entry_points = module.entry_points.iter().map(|entry| entry.name.as_str());
    let known = Kernel::ALL.iter().map(|kernel| kernel.name());
    assert_eq!(
        BTreeSet::from_iter(known),
        BTreeSet::from_iter(entry_points)
    );
}

#[test]
fn a_step_records_every_kernel_that_a_world_alone_needs() {
    let of_phase = |&phase: &Phase| {
        let launches = launches_in(phase).into_iter().map(|launch| launch.kernel);
        launches.chain([phase.control_kernel()])
    };
    let recorded: Vec<Kernel> = Phase::ALL.iter().flat_map(of_phase).collect();
    let alone = |jacobi| Features {
        ranks: false,
        jacobi,
        ..features(true)
    };
    for &kernel in Kernel::ALL {
        let is_needed = kernel.is_used(&alone(false)) || kernel.is_used(&alone(true));
        let for_host = [
            Kernel::GatherWithin,
            Kernel::NoteMotions,
            Kernel::CountSubmission,
            Kernel::ShowPositions,
        ];
        let is_of_step = is_needed && !for_host.contains(&kernel);
        assert_eq!(recorded.contains(&kernel), is_of_step, "{kernel:?}");
    }
}

#[test]
fn rust_structs_have_the_layout_of_their_wgsl_twins() {
    let (module, _) = unpaged();
    let layouts = [
        structs::element_layouts(),
        models::element_layouts(),
        vec![uniform_layout()],
    ];
    for (name, size, fields) in layouts.concat() {
        let mut types = module.types.iter().map(|(_, ty)| ty);
        let twin = types.find(|ty| ty.name.as_deref() == Some(name)).unwrap();
        let TypeInner::Struct { members, span } = &twin.inner else {
            panic!("{name} is no struct")
        };
        let members = members
            .iter()
            .map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
        let of_twin = (*span as usize, members.collect());
        assert_eq!((size, fields), of_twin, "{name}");
    }
}

#[test]
fn arrays_have_the_stride_of_their_wgsl_elements() {
    let (module, _) = unpaged();
    for &array in Array::ALL {
        let element = &module.types[element_type(array, &module).unwrap()];
        let stride = element.inner.size(module.to_ctx());
        let unit = array.pool().map_or(4, Array::stride);
        assert_eq!(array.stride() % unit, 0, "{array:?}");
        assert_eq!(array.stride(), u64::from(stride), "{array:?}");
    }
}
