//! The module is portable, and agrees with the host about every layout. No adapter is needed.

use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, ShaderStage, TypeInner};

use crate::arrays::{Array, Features, Room};
use crate::layout::{element_layouts, uniform_layout};
use crate::program::{Resource, Variant, bindings_of};
use crate::protocol::snake_case;
use crate::schedule::{HALO, STEP};
use crate::world::Tuning;

/// A scene with grains, and with all other features or none.
fn features(all_features: bool) -> Features {
    let [
        adhesion,
        turning,
        drift,
        pistons,
        sums,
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
    ] = [all_features; 15];
    Features {
        grains: true,
        adhesion,
        turning,
        drift,
        pistons,
        sums,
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
    }
}

fn variant(binding_bytes: u64, features: Features) -> Variant {
    let room = Room {
        features,
        grains: 100_000,
        pairs: 400_000,
        ghosts: 100_000,
        ..Room::default()
    };
    Variant::new(
        &room,
        &Tuning {
            binding_bytes,
            subgroups: features == self::features(true),
            ..Tuning::default()
        },
    )
}

/// With all features.
fn unpaged() -> (Module, ModuleInfo) {
    variant(128 << 20, features(true))
        .source()
        .analyse()
        .unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn every_kernel_translates_to_spirv_msl_and_hlsl() {
    let (paged, _) = variant(1 << 20, features(false))
        .source()
        .analyse()
        .unwrap();
    for (whole, capabilities) in [
        (unpaged().0, Capabilities::SUBGROUP),
        (paged, Capabilities::empty()),
    ] {
        for index in 0..whole.entry_points.len() {
            let mut module = whole.clone();
            module.entry_points = vec![module.entry_points.swap_remove(index)];
            naga::compact::compact(&mut module, naga::compact::KeepUnused::No);
            let info = Validator::new(ValidationFlags::all(), capabilities)
                .validate(&module)
                .unwrap();
            let name = module.entry_points[0].name.clone();

            let entry = spv::PipelineOptions {
                shader_stage: ShaderStage::Compute,
                entry_point: name.clone(),
            };
            let words = spv::write_vec(&module, &info, &Default::default(), Some(&entry)).unwrap();
            assert_eq!(words[0], 0x0723_0203, "{name}");

            let options = msl::Options {
                lang_version: (2, 1),
                ..Default::default()
            };
            let (text, translation) =
                msl::write_string(&module, &info, &options, &Default::default()).unwrap();
            assert!(
                text.contains(translation.entry_point_names[0].as_ref().unwrap()),
                "{name}"
            );

            let options = hlsl::Options {
                shader_model: hlsl::ShaderModel::V6_0,
                ..Default::default()
            };
            let (mut text, entry) = (String::new(), Default::default());
            let reflection = hlsl::Writer::new(&mut text, &options, &entry)
                .write(&module, &info, None)
                .unwrap();
            assert!(
                text.contains(reflection.entry_point_names[0].as_ref().unwrap()),
                "{name}"
            );
        }
    }
}

#[test]
fn kernels_keep_the_default_limits_of_webgpu() {
    assert_limits(
        features(false),
        wgpu::Limits::default().max_storage_buffers_per_shader_stage,
    );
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
    let (source, limits) = (
        variant(128 << 20, features).source(),
        wgpu::Limits::default(),
    );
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
        let size = |ty| {
            module.types[ty]
                .inner
                .size(module.to_ctx())
                .next_multiple_of(16)
        };
        let bytes: u32 = shared.map(|(_, variable)| size(variable.ty)).sum();
        assert!(
            bytes <= limits.max_compute_workgroup_storage_size,
            "{name}: {bytes} bytes"
        );

        let bound: Vec<Resource> = bindings
            .iter()
            .map(|&binding| resources[binding as usize])
            .collect();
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
fn the_schedule_names_exactly_the_kernels() {
    let kernels = STEP.iter().flat_map(|block| {
        block
            .kernels
            .iter()
            .map(|kernel| kernel.0)
            .chain([block.control, "gather_within"])
    });
    let scheduled: std::collections::BTreeSet<&str> = kernels.chain(HALO.iter().copied()).collect();
    let (module, _) = unpaged();
    assert_eq!(
        scheduled,
        module
            .entry_points
            .iter()
            .map(|entry| entry.name.as_str())
            .collect()
    );
}

#[test]
fn rust_structs_have_the_layout_of_their_wgsl_twins() {
    let (module, _) = unpaged();
    for (name, size, fields) in element_layouts().into_iter().chain([uniform_layout()]) {
        let (_, twin) = module
            .types
            .iter()
            .find(|(_, ty)| ty.name.as_deref() == Some(name))
            .unwrap();
        let TypeInner::Struct { members, span } = &twin.inner else {
            panic!("{name} is no struct")
        };
        let members = members
            .iter()
            .map(|member| (member.name.as_deref().unwrap(), member.offset as usize));
        assert_eq!(
            (size, fields),
            (*span as usize, members.collect()),
            "{name}"
        );
    }
}

#[test]
fn arrays_have_the_stride_of_their_wgsl_elements() {
    let (module, _) = unpaged();
    for &array in Array::ALL {
        let name = Some(format!("{}_page0", snake_case(array)));
        let (_, variable) = module
            .global_variables
            .iter()
            .find(|(_, variable)| variable.name == name)
            .unwrap();
        let TypeInner::Array { stride, .. } = module.types[variable.ty].inner else {
            panic!("{array:?}")
        };
        assert_eq!(array.element().1, u64::from(stride), "{array:?}");
    }
}
