//! Runs and checks scene files.

fn main() -> std::process::ExitCode {
    granum_cli::command::main()
}
