//! Names this build by its version and sources, so that a checkpoint can tell which one wrote it.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    // The version stands for the other crates, which are released with this one.
    hasher.write(env!("CARGO_PKG_VERSION").as_bytes());
    // The crates below this one lie beside it only in a checkout.
    let folders = ["src", "../granum-base/src", "../granum-geometry/src"].map(Path::new);
    for folder in folders.into_iter().filter(|folder| folder.is_dir()) {
        hash(folder, &mut hasher)?;
        println!("cargo::rerun-if-changed={}", folder.display());
    }
    println!(
        "cargo::rustc-env=GRANUM_SOURCES={:08x}",
        hasher.finish() as u32
    );
    Ok(())
}

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|text| hasher.write(&text));
    }
    let entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_dir() || path.extension().is_some_and(|end| end == "rs"));
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}
