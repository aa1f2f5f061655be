//! Hands each device's local memory size to the kernel.

use cl_embed_build::{Build, Target};

fn main() {
    Build::new()
        .file("reduce.cl")
        .device_define("CL_DEVICE_LOCAL_MEM_SIZE")
        .local_size(32)
        .target(Target::Local)
        .compile();
}
