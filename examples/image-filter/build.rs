//! Adds native binaries for this machine's devices.

use cl_embed_build::{Build, Target};

fn main() {
    Build::new().file("blur.cl").target(Target::Local).compile();
}
