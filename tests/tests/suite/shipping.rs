//! Captures, prebuilt files and executables without source.

use crate::{BOTH, on_each_set};
use cl_embed_core::format::Artifact;
use cl_embed_tests::Driver::{IntelCpu, Oclgrind, Pocl, Pocl7, Rusticl};
use cl_embed_tests::{Consumer, Run, Sandbox, asset, built, contains, root};
use std::fs;

const IMPORT: &str = r#"Build::new().file("k.cl").import("captured").compile()"#;

#[test]
fn captures_merge_go_stale_and_are_renewed() {
    let consumer = Consumer::new("captures", &[]);
    let machines = [Pocl, Rusticl].map(|driver| Sandbox::new(&[driver]));
    let on = |machine: &Sandbox| machine.command(consumer.executable());
    let capture = || on(&machines[0]).env("CL_EMBED_CAPTURE", consumer.path("captured")).succeeds();
    consumer.build_script(IMPORT).build().says("nothing was imported from captured");
    capture().says("7 from source");
    // The command, on a copy with another path and other line ends.
    machines[1].write("copy/k.cl", format!("\u{FEFF}{}", Consumer::KERNEL.replace('\n', "\r\n")));
    machines[1].write("copy/k.h", "#define VALUE 7");
    machines[1].cli("compile copy/k.cl --target local -o").arg(consumer.path("captured/other machine")).succeeds();
    consumer.cargo("build").env("CL_EMBED_STRICT", "1").succeeds();
    for machine in &machines {
        on(machine).succeeds().says("7 from embedded binary");
    }

    let stale = consumer.write("k.h", "#define VALUE 8").build();
    stale.says("captured/k_cl-").says("stale: the source of k.cl has changed").says("CL_EMBED_CAPTURE=captured");
    consumer.cargo("build").env("CL_EMBED_STRICT", "1").ends_with(&[101]).says("stale");
    fs::remove_dir_all(consumer.path("captured/other machine")).unwrap();
    capture().says("8 from source");
    consumer.build().omits("stale");
    on(&machines[0]).succeeds().says("8 from embedded binary");

    consumer
        .build_script(&IMPORT.replace(".import", r#".define("NEW", 1).import"#))
        .build()
        .says("other defines or options");
    let file = consumer.sandbox.files("crate é/captured").remove(0);
    fs::write(&file, &fs::read(&file).unwrap()[..2000]).unwrap();
    consumer.build_script(IMPORT).build().says("because it is damaged");
    on(&machines[0]).succeeds().omits("embedded binary");
}

#[test]
fn a_capture_holds_the_defines_and_shapes_that_were_used() {
    let sandbox = Sandbox::new(&[Pocl]);
    crate::probe(&sandbox, "native FACTOR=11").env("CL_EMBED_CAPTURE", "out").succeeds();
    let capture = Artifact::from_bytes(&fs::read(&sandbox.files("out")[0]).unwrap()).unwrap();
    assert_eq!(capture.header.provenance.settings.defines.get("FACTOR").unwrap().body, "11");
    let kernel = String::from_utf8_lossy(&capture.header.unpack(2, &capture.payload).unwrap()).into_owned();
    assert_eq!(kernel.matches("-1-1-goffs0-smallgrid/scale.so").count(), 1);
    crate::probe(&sandbox, "native").env("CL_EMBED_CAPTURE", "/proc/none").succeeds().says("was not captured");
}

on_each_set!(functions_that_no_kernel_reaches_are_not_shipped, [Pocl, Rusticl], [Pocl7, IntelCpu], |drivers| {
    let never_called = format!("int never_called(int x) {{ {} return x; }}", "x = x * x + 1;".repeat(500));
    // Only its declaration says that `later` is a kernel.
    let header = format!(
        "#define VALUE helper()\nint helper(void) {{ return 7; }}\n{never_called}\n\
         kernel void later(global int *out);\nvoid later(global int *out) {{ *out = 1; }}"
    );
    let consumer = Consumer::new(if drivers == BOTH { "dead-code" } else { "dead-code-newer" }, &[]);
    consumer.write("k.h", header).build();
    for &driver in drivers {
        let machine = Sandbox::new(&[driver]);
        machine.cli("compile --target local -o made").arg(consumer.path("k.cl")).succeeds();
        machine.command(consumer.executable()).env("CL_EMBED_CAPTURE", "captured").succeeds().says("7 from source");
        for folder in ["made", "captured"] {
            let Artifact { header, payload } =
                Artifact::from_bytes(&fs::read(&machine.files(folder)[0]).unwrap()).unwrap();
            let code: Vec<_> =
                (0..header.parts.len()).flat_map(|part| header.unpack(part, &payload).unwrap()).collect();
            assert!(!String::from_utf8_lossy(&code).contains("never_called"), "{driver:?}, {folder}");
            assert!(["later", "seven"].iter().all(|name| header.kernels.iter().any(|note| note.name == *name)));
            fs::copy(&machine.files(folder)[0], consumer.write("captured/k.clembed", "").path("captured/k.clembed"))
                .unwrap();
            consumer.build_script(IMPORT).build();
            Sandbox::new(&[driver]).command(consumer.executable()).succeeds().says("7 from embedded binary");
        }
    }
});

/// If this fails, users' captures would be void: mend the change, never the files.
#[test]
fn the_frozen_captures_are_still_accepted() {
    let consumer = Consumer::new("frozen", &[Pocl]);
    for file in ["frozen.cl", "frozen.h"] {
        consumer.write(file, fs::read(root().join("tests/frozen").join(file)).unwrap());
    }
    consumer.write(
        "src/main.rs",
        r#"cl_embed::include_kernel!(mod k = "frozen.cl"); fn main() { println!("{:?}", k::EMBEDDED) }"#,
    );
    let settings = r#"define("OFFSET", 5).define("HEADER", "<frozen.h>").option("-cl-mad-enable").device_define("CL_DEVICE_ADDRESS_BITS")"#;
    consumer.build_script(&format!(
        r#"Build::new().file("frozen.cl").{settings}.import({:?}).compile()"#,
        root().join("tests/frozen")
    ));
    consumer.cargo("build").env("CL_EMBED_STRICT", "1").env("CL_EMBED_PTXAS", asset("bin/ptxas")).succeeds();
    let held = consumer.sandbox.cli("inspect").arg(consumer.executable()).succeeds();
    held.says("native for Portable Computing Language, driver 3.1+debian")
        .says("PTX for NVIDIA CUDA, compute capability 9.0");
    held.says("native for NVIDIA CUDA, compute capability 9.0, driver branch 580");
    for file in root()
        .join("tests/frozen")
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|file| file.path().extension().unwrap() == "clembed")
    {
        let bytes = fs::read(file.path()).unwrap();
        let artifact = Artifact::from_bytes(&bytes).unwrap();
        assert_eq!(artifact.binary().unwrap().len() as u64, artifact.header.size());
        assert_eq!(Artifact::from_bytes(&artifact.to_bytes()).unwrap(), artifact);
    }
}

#[test]
fn one_executable_with_every_vendors_binaries_picks_rightly() {
    let consumer = Consumer::new("every-vendor", BOTH);
    let example = root().join("examples/source-free");
    consumer
        .write("collatz.cl", fs::read(example.join("collatz.cl")).unwrap())
        .write("src/main.rs", fs::read(example.join("src/main.rs")).unwrap());
    let targets =
        r#"target(Target::Local).target(Target::intel("dg1")).target(Target::amd("gfx1030")).target(Target::Spirv)"#;
    consumer.build_script(&format!(
        r#"Build::new().file("collatz.cl").import({:?}).{targets}.compile()"#,
        example.join("captured")
    ));
    consumer.cargo("build").env("CL_EMBED_STRICT", "1").env("CL_EMBED_PTXAS", asset("bin/ptxas")).succeeds();
    for (driver, origin, pick) in [
        (Pocl, "embedded binary", "native for Portable"),
        (Rusticl, "embedded binary", "native for rusticl"),
        (Oclgrind, "source", "binary: built for"),
    ] {
        let machine = Sandbox::new(&[driver]);
        let held = machine.cli("inspect").arg(consumer.executable()).succeeds();
        held.says(&format!("would pick {origin}: {pick}"))
            .says("native for NVIDIA")
            .says("native for *Intel")
            .says("native for AMD");
        machine.command(consumer.executable()).envs(machine.shim()).succeeds().says(&format!("origin: {origin}"));
        assert_eq!(
            machine.trace().iter().filter(|call| *call == "load binary").count(),
            usize::from(driver != Oclgrind)
        );
    }
}

fn leave_no_text_and_no_path(name: &'static str, driver: cl_embed_tests::Driver, kept_back: &[&str]) {
    let consumer = Consumer::new(name, &[driver]);
    let header = "#define VALUE secret_formula(out[0] + 3)\ntypedef struct { int secret_member; } box;\n\
        static int secret_formula(int x) { box secret_local = { x }; return 2 * secret_local.secret_member + 1; }";
    consumer.write("k.h", header).build_script(r#"Build::new().file("k.cl").source(Source::Omit).compile()"#);
    consumer.cargo("build").ends_with(&[101]).says("k.cl has nothing to run");
    consumer.build_script(r#"Build::new().file("k.cl").source(Source::Omit).target(Target::Local).compile()"#);
    let save = r#"let binary = &k::EMBEDDED.parts().binaries[0];
        std::fs::write("k.clembed", [binary.header, binary.payload].concat()).unwrap();
        println!"#;
    consumer.write("src/main.rs", Consumer::MAIN.replace("println!", save));
    consumer.cargo(&format!("build --config profile.dev.package.{name}.debug=false")).succeeds();
    consumer.run().succeeds().says("7 from embedded binary");
    let Artifact { header, payload } =
        Artifact::from_bytes(&fs::read(consumer.sandbox.path("k.clembed")).unwrap()).unwrap();
    let bytes: Vec<_> = (0..header.parts.len()).flat_map(|part| header.unpack(part, &payload).unwrap()).collect();
    // Bitcode writes text in 7 or 8 bits a character, from any bit on.
    let bit = |at: usize| bytes.get(at / 8).map_or(0, |byte| byte >> (at % 8) & 1);
    let reading = |width: usize, first: usize| {
        (first..8 * bytes.len())
            .step_by(width)
            .map(move |at| char::from((0..width).map(|n| bit(at + n) << n).sum::<u8>()))
    };
    let text: String =
        [7, 8].into_iter().flat_map(|width| (0..width).flat_map(move |first| reading(width, first))).collect();
    let (sandbox, build) = (consumer.sandbox.path("").to_string_lossy().into_owned(), format!("build/{name}-"));
    for secret in ["2 * secret", "out[0] = VALUE", &sandbox, &build, "tempfile_"].iter().chain(kept_back) {
        assert!(!text.contains(secret), "the binary for {driver:?} holds {secret:?}");
        assert!(!contains(&consumer.executable(), secret), "the executable holds {secret:?}");
    }
    let elsewhere =
        Sandbox::new(&[if driver == Rusticl { Pocl } else { Rusticl }]).command(consumer.executable()).fails();
    elsewhere.says("k.cl cannot run on ").says("The executable holds: native for ");
}

#[test]
fn omitted_source_leaves_no_text_and_no_path() {
    for (driver, kept_back) in
        [(Pocl, &["secret_local", "secret_member"][..]), (Rusticl, &["secret_"]), (Oclgrind, &[])]
    {
        leave_no_text_and_no_path("omitted", driver, kept_back);
    }
}

#[test]
#[ignore = "needs drivers from conda-forge"]
fn omitted_source_leaves_no_text_and_no_path_on_newer_drivers() {
    [Pocl7, IntelCpu].into_iter().for_each(|driver| leave_no_text_and_no_path("omitted-newer", driver, &[]));
}

#[test]
#[ignore = "needs drivers from conda-forge"]
fn a_source_free_executable_runs_from_spirv() {
    assert!(!contains(&built("source-free"), "unpublished_value"));
    for driver in [Pocl7, IntelCpu] {
        let machine = Sandbox::new(&[driver]);
        machine.command(built("source-free")).succeeds().says("origin: embedded IL").says("correct");
        machine.command(built("source-free")).succeeds().says("origin: disk cache").says("correct");
    }
    let consumer = Consumer::new("source-first", &[Pocl7]);
    consumer.build_script(r#"Build::new().file("k.cl").target(Target::Spirv).compile()"#).build();
    consumer.run().succeeds().says("7 from source").says("source is preferred to SPIR-V");
}

#[test]
fn a_prebuilt_file_serves_only_the_devices_that_its_rule_names() {
    let consumer = Consumer::new("prebuilt", &[Rusticl]);
    let sandbox = &consumer.sandbox;
    sandbox.cli("compile --target local --bare -o bare").arg(consumer.path("k.cl")).succeeds();
    consumer.write("vendor.clbin", fs::read(&sandbox.files("bare")[0]).unwrap());
    let rule = r#"DeviceRule::device("llvmpipe").platform("rusticl")"#;
    consumer
        .build_script(&format!(
            r#"Build::new().file("k.cl").device_define("CL_DEVICE_TYPE").prebuilt("vendor.clbin", {rule}).compile()"#
        ))
        .build();
    // As on an FPGA, there is no compiler.
    consumer.run().envs(sandbox.shim()).env("SHIM_ZERO", "0x1028").succeeds().says("7 from embedded binary");
    Sandbox::new(&[Pocl]).command(consumer.executable()).succeeds().says("7 from source");
}
