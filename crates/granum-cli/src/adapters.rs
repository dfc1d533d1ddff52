//! `granum adapters`.

use granum_gpu::Gpu;
use indicatif::HumanBytes;

use crate::backend;
use crate::console::{self, Outcome};

pub(crate) fn list() -> Outcome {
    let adapters = Gpu::adapters();
    for (index, adapter) in adapters.iter().enumerate() {
        let kind = if adapter.is_hardware() {
            "hardware"
        } else {
            "software"
        };
        console::print(adapter.name())?;
        console::print_rows(&[
            ("  index", index.to_string()),
            ("  kind", format!("{kind}, through {}", adapter.api())),
            ("  driver", adapter.driver().into()),
            (
                "  largest binding",
                HumanBytes(adapter.max_binding_bytes()).to_string(),
            ),
            (
                "  storage buffers",
                format!("{} a stage", adapter.max_storage_buffers()),
            ),
        ])?;
    }
    console::print(match (backend::automatic(&adapters), adapters.first()) {
        (Some(best), _) => format!("auto takes {}", best.name()),
        (None, Some(best)) => format!("auto takes the CPU; --backend gpu takes {}", best.name()),
        (None, None) => "auto takes the CPU: no Vulkan, Metal or DX12 adapter was found".into(),
    })
}
