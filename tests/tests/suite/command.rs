//! The `cl-embed` command's own behaviour.

use crate::BOTH;
use cl_embed_tests::Driver::Pocl;
use cl_embed_tests::{Consumer, Run, Sandbox, root};
use serde_json::json;

#[test]
fn check_lists_kernels_or_errors() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "kernel void k(global T *a, constant int *b, local int *c, int d, image2d_t e) {}");
    let listed = sandbox.cli("check k.cl -DT=float --std CL2.0 --json").succeeds().json();
    assert_eq!(listed["kernels"][0]["args"][0], json!({ "name": "a", "space": "global", "type": "__global float *" }));
    let spaces: Vec<_> =
        listed["kernels"][0]["args"].as_array().unwrap().iter().map(|argument| argument["space"].clone()).collect();
    assert_eq!(spaces, ["global", "constant", "local", "private", "global"]);
    let error = json!({ "file": "k.cl", "line": 1, "column": 22, "message": "unknown type name 'T'" });
    assert_eq!(sandbox.cli("check k.cl --json").fails().json()["errors"][0], error);
    sandbox.cli("check absent.cl").fails().says("cannot find absent.cl");
    sandbox.cli("check k.cl -D1x").fails().says("is not a macro name");
}

#[test]
fn expand_gives_a_text_that_stands_alone() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", Consumer::KERNEL);
    sandbox.write("a b/k.h", "#define VALUE (N + 1)");
    let text = sandbox.cli("expand k.cl -D N=6").args(["-I", "a b"]).succeeds().out;
    assert!(
        !text.contains("#include") && text.contains("#line 1 \"a b/k.h\"") && text.contains("#define N 6"),
        "{text}"
    );
    sandbox.write("alone/k.cl", text);
    sandbox.cli("check alone/k.cl").succeeds().says("seven(__global int *out)");
}

#[test]
fn devices_shows_each_identity() {
    let listed = Sandbox::new(BOTH).cli("devices --json").succeeds().json();
    let platforms = listed["platforms"].as_array().unwrap();
    assert_eq!(platforms.len(), 2);
    for platform in platforms {
        let identity = &platform["devices"][0]["identity"];
        assert!(identity["platform"] == platform["name"] && identity["CPU features"].is_string(), "{identity}");
    }
    Sandbox::new(&[]).cli("devices").fails().says("no OpenCL platform");
}

#[test]
fn compile_shows_progress_and_inspect_reads_the_result() {
    let sandbox = Sandbox::new(&[Pocl]);
    let scale = root().join("tests/kernels/scale.cl");
    sandbox
        .cli("compile --target local --precompile FACTOR=3 -o out")
        .arg(&scale)
        .succeeds()
        .says("compiling scale.cl for");
    sandbox.cli("inspect out").succeeds().says("scale.cl FACTOR=3: native for Portable").says(": fits");
    let damaged = sandbox.write("cut.clembed", &std::fs::read(&sandbox.files("out")[0]).unwrap()[..900]);
    sandbox.cli("inspect").arg(damaged).fails().says("it is damaged");
    sandbox.cli("inspect").arg(&scale).fails().says("holds nothing from cl-embed");
    sandbox.cli("compile --target intel:none -o out").arg(&scale).fails().says("no binary was made");
}
