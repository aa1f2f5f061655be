//! How code that was made with no GPU is handed to a GPU's driver, which PoCL poses as.

use cl_embed_tests::Driver::Pocl;
use cl_embed_tests::{Consumer, Run, Sandbox, on_drivers, root, tools};
use std::process::Command;

const SEVEN: &str = "kernel void seven(global int *out) { out[0] = 7; }";

fn built_for(name: &'static str, target: &str, main: &str) -> Consumer {
    let consumer = Consumer::new(name, &[Pocl]);
    consumer
        .write("src/main.rs", main)
        .build_script(&format!(r#"Build::new().file("k.cl").target({target}).compile()"#));
    consumer.cargo("build").envs(tools()).env("CL_EMBED_STRICT", "1").succeeds();
    consumer
}

/// `answers` has queries in hexadecimal. `source` is what any binary turns out to do.
fn posing(consumer: &Consumer, answers: &[(&str, &str)], source: &str) -> Command {
    let mut command = consumer.run();
    command.envs(consumer.sandbox.shim()).env("OPENCL_DYLIB_PATH", consumer.sandbox.library("impostor"));
    command.envs(answers.iter().map(|(query, answer)| (format!("POSE_{query}"), answer)));
    command.env("POSE_1000", "#4").env("POSE_SOURCE", source);
    command
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn another_branch_of_nvidias_driver_must_first_pass_the_proof() {
    let consumer = built_for("proof", r#"Target::nvidia("sm_86")"#, Consumer::MAIN);
    let proof = std::fs::read_to_string(root().join("tests/kernels/proof.cl")).unwrap();
    let run = |driver, cuda: &str, mistake: u32| {
        let (version, extensions) = (format!("OpenCL 3.0 CUDA {cuda}"), "cl_nv_device_attribute_query");
        let answers = [
            ("0902", "NVIDIA CUDA"),
            ("0901", &version),
            ("102D", driver),
            ("1030", extensions),
            ("4000", "#8"),
            ("4001", "#9"),
        ];
        let ran = posing(&consumer, &answers, &format!("#define MISTAKE {mistake}\n{proof}{SEVEN}")).succeeds();
        (ran, consumer.sandbox.trace().iter().filter(|call| *call == "load ELF").count())
    };
    // The proof is one more cubin, until the cache has its verdict.
    for (driver, cubins) in [("580.65.06", 1), ("575.64.03", 2), ("575.64.03", 1), ("575.70.01", 2)] {
        let (ran, loaded) = run(driver, "12.9.40", 0);
        ran.says("7 from embedded binary");
        assert_eq!(loaded, cubins, "{driver}");
    }
    for cubins in [1, 0] {
        let (ran, loaded) = run("590.44.01", "13.1.112", 1);
        ran.says("7 from ")
            .omits("from embedded")
            .says("failed the proof of its conventions: the global id came out as [12,");
        assert_eq!(loaded, cubins);
    }
    let (ran, loaded) = run("470.63.01", "11.4.112", 0);
    ran.says("7 from source").says("release of CUDA is at least \"11.8\"");
    assert_eq!(loaded, 0);
}

#[test]
#[ignore = "needs tools from conda-forge"]
fn amds_driver_is_told_that_groups_are_whole() {
    let ragged = "let ragged = unsafe { program.seven(&mut out).global(3).local(2).enqueue(gpu.queue()) };\n\
        println!(\"{}\", ragged.unwrap_err()); Ok(())";
    let consumer = built_for("whole-groups", r#"Target::amd("gfx803")"#, &Consumer::MAIN.replace("Ok(())", ragged));
    let answers = [
        ("0902", "AMD Accelerated Parallel Processing"),
        ("102B", "gfx803"),
        ("102D", "3581.0 (HSA1.1,LC)"),
        ("102F", "OpenCL 1.2 "),
    ];
    posing(&consumer, &answers, SEVEN).succeeds().says("7 from embedded binary").says("does not divide");
    let trace = consumer.sandbox.trace();
    assert!(trace.iter().any(|call| call == "-cl-std=CL2.0 -cl-uniform-work-group-size"), "{trace:?}");
    assert_eq!(
        trace.iter().filter(|call| call.starts_with("launch")).count(),
        1,
        "the ragged launch reached the driver"
    );
}

#[test]
fn a_cards_own_driver_is_preferred_to_mesa() {
    let sandbox = Sandbox::new(crate::BOTH);
    // One separate GPU under two drivers, of which Mesa reports the higher clock.
    let answers = [
        ("0902", "AMD Accelerated Parallel Processing"),
        ("MESA_0902", "rusticl"),
        ("1000", "#4"),
        ("1035", "#0"),
        ("102B", "gfx1030"),
        ("1002", "#40"),
        ("100C", "#2000"),
        ("MESA_100C", "#2500"),
    ];
    let mut command = crate::probe(&sandbox, "plain");
    command.envs(answers.map(|(query, answer)| (format!("POSE_{query}"), answer)));
    command.env("OPENCL_DYLIB_PATH", sandbox.library("impostor")).env("CL_EMBED_CACHE_DIR", "off");
    command.env("CL_EMBED_LOG", "1").succeeds().says("chose AMD").says("of 2 devices");
}

/// NVIDIA's driver reports 256 for a kernel that it runs in groups of 1024.
#[test]
fn a_local_size_past_the_kernels_reported_limit_is_left_to_the_driver() {
    on_drivers(&[Pocl], &[("SHIM", ""), ("SHIM_LIMIT", "256")], |_| {
        let gpu = cl_embed::Compute::best()?;
        let (program, mut out) = (crate::launches::shapes::load(gpu.context())?, gpu.zeros(1024)?);
        assert_eq!(program.kernel("any_shape")?.max_local_size(gpu.device().id())?, 256);
        unsafe { program.any_shape(&mut out).global(1024).local(1024).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&out)?, [1024; 1024]);
        Ok(())
    });
}
