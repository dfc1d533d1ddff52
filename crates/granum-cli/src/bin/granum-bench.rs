//! Times the benchmark scenes.

fn main() -> std::process::ExitCode {
    granum_cli::bench::main()
}
