//! Records the host, which `cc` must be told inside a macro, where Cargo does not say.

fn main() {
    let host = std::env::var("TARGET").expect("Cargo sets TARGET");
    println!("cargo::rustc-env=CL_EMBED_BUILD_HOST={host}");
    println!("cargo::rerun-if-changed=build.rs");
}
