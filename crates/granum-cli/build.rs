//! Compiles the calls into MUMPS, if that feature is on.

fn main() {
    println!("cargo::rerun-if-changed=src/launch/mumps.c");
    #[cfg(feature = "mumps")]
    {
        (cc::Build::new().file("src/launch/mumps.c")).compile("granum_mumps");
        println!("cargo::rustc-link-lib=dmumps");
    }
}
