//! A library that uses cl-embed, as someone else's dependency.

use cl_embed_tests::Driver::Pocl;
use cl_embed_tests::{Consumer, Run, Sandbox, contains, root};
use std::os::unix::fs::PermissionsExt;

const LIBRARY: &str = r#"
    //! A library.
    #![deny(warnings, missing_docs, missing_debug_implementations)]
    #![forbid(unsafe_code, unused_imports, dead_code, non_snake_case, non_camel_case_types, non_upper_case_globals)]
    renamed::include_kernel!(pub mod kernels = "k.cl");
    renamed::include_kernel!(mod r#box = "k.cl", float4 = [f32; 4]);
    renamed::include_kernel!(#[cfg(any())] mod absent = "k.cl", float4 = missing::Vector);
    /// The same program.
    pub static PLAIN: renamed::Embedded = renamed::include_kernel!("k.cl");
"#;
const KERNEL: &str = "typedef struct { float3 position; } Body;\n\
    // Moves bodies[i] by <step>.\n//\n//     not Rust\n\
    kernel void Move(global Body *bodies, float4 Step) { bodies->position += Step.xyz; }";
const APPLICATION: &str = r#"fn main() {
    let gpu = cl_embed::Compute::best().unwrap();
    println!("{:?} {:?}", kernel_library::kernels::load(gpu.context()).unwrap(), kernel_library::PLAIN);
}"#;

fn workspace(name: &'static str) -> Consumer {
    let consumer = Consumer::new(name, &[]);
    let manifest = std::fs::read_to_string(consumer.path("Cargo.toml")).unwrap();
    let library = format!(
        "[package]\nname = \"kernel-library\"\nedition = \"2024\"\n[dependencies]\nrenamed = {{ package = \"cl-embed\", path = {:?} }}",
        root().join("cl-embed")
    );
    consumer
        .write("Cargo.toml", manifest + "[dependencies.kernel-library]\npath = \"library\"\n[workspace]\n")
        .write("src/main.rs", APPLICATION);
    consumer.write("library/Cargo.toml", library).write("library/src/lib.rs", LIBRARY).write("library/k.cl", KERNEL);
    consumer
}

#[test]
fn it_builds_renamed_under_strict_lints_with_no_clang_and_no_opencl() {
    let consumer = workspace("application");
    for command in [
        "build",
        "doc --no-deps -p kernel-library",
        "test --doc -p kernel-library",
        "clippy -p kernel-library --no-deps",
    ] {
        consumer.cargo(command).env("CL_EMBED_CLANG", "off").env("RUSTDOCFLAGS", "-Dwarnings").succeeds();
    }
    Sandbox::new(&[Pocl]).command(consumer.executable()).succeeds().says("source");
    let page = consumer.executable().parent().unwrap().join("../doc/kernel_library/kernels/struct.Program.html");
    assert!(contains(&page, "Moves bodies[i] by &lt;step&gt;."));
}

#[test]
fn a_stricter_clang_cannot_break_a_published_library() {
    let consumer = workspace("newer-clang");
    let clang = consumer.sandbox.write("clang", "#!/bin/sh\necho 'k.cl:1:1: error: newly rejected' >&2\nexit 1\n");
    std::fs::set_permissions(&clang, std::fs::Permissions::from_mode(0o755)).unwrap();
    consumer.cargo("check").env("CL_EMBED_CLANG", &clang).ends_with(&[101]).says("newly rejected");
    // Cargo leaves this in everything that it unpacks from a registry or checks out of git, and elsewhere it means nothing.
    consumer.write("library/.cargo-ok", "").cargo("check").env("CL_EMBED_CLANG", &clang).ends_with(&[101]);
    let unpacked = "registry/src/index/library";
    std::fs::create_dir_all(consumer.path("registry/src/index")).unwrap();
    std::fs::rename(consumer.path("library"), consumer.path(unpacked)).unwrap();
    let manifest = std::fs::read_to_string(consumer.path("Cargo.toml")).unwrap();
    consumer.write("Cargo.toml", manifest.replace("\"library\"", &format!("{unpacked:?}")));
    consumer.cargo("check").env("CL_EMBED_CLANG", &clang).succeeds();
}
