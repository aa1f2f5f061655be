//! Ships binaries alone: captured ones, this machine's, and SPIR-V for other drivers that load it.
//!
//! To add a machine, run there: `cl-embed compile collatz.cl --target local -o captured`.

use cl_embed_build::{Build, Source, Target};

fn main() {
    Build::new()
        .file("collatz.cl")
        .source(Source::Omit)
        .import("captured")
        .target(Target::Local)
        .target(Target::Spirv)
        .compile();
}
