//! Lists the WGSL files of each folder, so that a new file needs no entry anywhere.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut entries = Vec::new();
    for folder in fs::read_dir(".")? {
        let folder = folder?;
        if !folder.path().is_dir() {
            continue;
        }
        for file in fs::read_dir(folder.path())? {
            let path = format!(
                "{}/{}",
                folder.file_name().display(),
                file?.file_name().display()
            );
            if path.ends_with(".wgsl") {
                let whole = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})");
                entries.push(format!("({path:?}, include_str!({whole}))"));
            }
        }
    }
    entries.sort();
    println!("cargo::rerun-if-changed=.");
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(
        Path::new(&out).join("sources.rs"),
        format!("[{}]", entries.join(",\n")),
    )
}
