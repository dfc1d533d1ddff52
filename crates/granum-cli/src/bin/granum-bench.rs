//! Times the benchmark scenes.

use granum_cli::out_of_memory::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    granum_cli::bench::main()
}
