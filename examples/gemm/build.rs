//! One file as two variants, each precompiled for two tile sizes.

use cl_embed_build::{Build, Options, Target};

fn main() {
    Build::new()
        .variant("sgemm", "gemm.cl", [("REAL", "float")])
        .variant("dgemm", "gemm.cl", [("REAL", "double")])
        .define("TILE", 8)
        .precompile(Options::new().define("TILE", 16))
        .target(Target::Local)
        .compile();
}
