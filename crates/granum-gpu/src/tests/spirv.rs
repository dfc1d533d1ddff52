//! Writes the SPIR-V of the benchmarks' kernels, for `scripts/registers.py` to give to a driver.

use std::fs;
use std::path::{Path, PathBuf};

use granum_engine::CompiledScene;
use granum_model::Scene;
use granum_run::{drum, settle};
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};

use crate::Tuning;
use crate::program::Variant;
use crate::protocol::Kernel;
use crate::upload::lay_out;

/// What wgpu asks of naga for a device with Vulkan 1.3 and robust buffers.
fn options() -> spv::Options<'static> {
    spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::empty(),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            buffer: BoundsCheckPolicy::Unchecked,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: true,
        ..Default::default()
    }
}

fn write_kernels(scene: &Scene, folder: &Path) {
    let (scene, tuning) = (CompiledScene::new(scene).unwrap(), Tuning::default());
    let capacity = lay_out(&scene, None, false, tuning).capacity;
    let (module, info) = Variant::new(&capacity, &tuning).source().analyse().unwrap();
    fs::create_dir_all(folder).unwrap();
    for kernel in Kernel::ALL
        .iter()
        .filter(|kernel| kernel.is_used(&capacity.features))
    {
        let entry = spv::PipelineOptions {
            shader_stage: naga::ShaderStage::Compute,
            entry_point: kernel.name().to_owned(),
        };
        let words = spv::write_vec(&module, &info, &options(), Some(&entry)).unwrap();
        let file = folder.join(kernel.name()).with_extension("spv");
        fs::write(file, bytemuck::cast_slice(&words)).unwrap();
    }
}

#[test]
#[ignore = "scripts/registers.py runs it"]
fn write_the_kernels_of_the_benchmarks() {
    let folder = PathBuf::from(std::env::var_os("GRANUM_SPIRV_FOLDER").unwrap());
    write_kernels(
        &settle::scene(20, 20, 25, 1).unwrap(),
        &folder.join("settle"),
    );
    let [nx, ny, nz] = drum::STANDARD;
    write_kernels(&drum::scene(nx, ny, nz, 1).unwrap(), &folder.join("drum"));
}
