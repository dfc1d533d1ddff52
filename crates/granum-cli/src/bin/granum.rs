//! Runs and checks scene files.

use granum_cli::out_of_memory::Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> std::process::ExitCode {
    granum_cli::command::main()
}
