//! `cargo build` on real consumer crates.

use crate::BOTH;
use cl_embed_tests::Driver::{Pocl, Rusticl};
use cl_embed_tests::{Consumer, Run, Sandbox, contains};

const LOCAL: &str = r#"Build::new().file("k.cl").target(Target::Local).compile()"#;
const BROKEN_HEADER: &str = "#define VALUE 7\nint helper(void) {\n    return undeclared;\n}\n";
const ITS_ERROR: [&str; 2] = ["k.h:3:12: use of undeclared identifier 'undeclared'", "3 |     return undeclared;"];

#[track_caller]
fn assert_fresh(consumer: &Consumer) {
    consumer.build().omits("Dirty").omits("Running");
}

#[test]
fn the_macro_alone_embeds_checks_and_tracks_its_files() {
    let consumer = Consumer::new("macro-alone", &[Pocl]);
    consumer.build();
    assert_fresh(&consumer);
    consumer.write("k.h", "#define VALUE 8").build();
    consumer.write("k.h", BROKEN_HEADER);
    consumer.cargo("check").ends_with(&[101]).says(ITS_ERROR[0]).says(ITS_ERROR[1]);

    consumer.write(
        "src/main.rs",
        format!("#![deny(warnings)]\n{}\ncl_embed::include_kernel!(mod again = \"k.cl\");", Consumer::MAIN),
    );
    let unchecked = consumer.cargo("check").env("CL_EMBED_CLANG", "off").succeeds();
    assert_eq!(unchecked.err.matches("kernel bodies were not checked. Install clang").count(), 1);
    consumer
        .cargo("check")
        .env("CL_EMBED_CLANG", "off")
        .env("CL_EMBED_STRICT", "1")
        .ends_with(&[101])
        .says("CL_EMBED_STRICT is set");

    std::fs::remove_dir_all(consumer.path("")).unwrap();
    consumer.run().succeeds().says("8 from source");
}

#[test]
fn without_clang_a_driver_checks_and_with_neither_the_build_says_so() {
    for (name, drivers) in [("pocl-checks", &[Pocl][..]), ("rusticl-checks", &[Rusticl]), ("nothing-checks", &[])] {
        let consumer = Consumer::new(name, drivers);
        consumer
            .build_script(r#"Build::new().file("k.cl").compile(); Build::new().program("again", ["k.cl"]).compile()"#)
            .write("k.h", BROKEN_HEADER);
        let mut check = consumer.cargo("check");
        check.env("CL_EMBED_CLANG", "off");
        if drivers.is_empty() {
            assert_eq!(check.succeeds().says("apt install clang").err.matches("were not checked").count(), 1);
            check.env("CL_EMBED_STRICT", "1").ends_with(&[101]).says("were not checked");
        } else {
            check.ends_with(&[101]).says(ITS_ERROR[0]).says(ITS_ERROR[1]);
        }
    }
}

#[test]
fn a_rerun_does_only_what_has_changed() {
    let consumer = Consumer::new("reruns", &[Pocl]);
    consumer.write("other.cl", "kernel void other(void) {}\n#if 0\n#include <absent.h>\n#endif").build_script(
        r#"eprintln!("side effect");
           Build::new().file("k.cl").include("absent").import("later").target(Target::Local).compile();
           Build::new().file("other.cl").target(Target::Local).compile()"#,
    );
    assert_eq!(
        consumer.build().says("compiling k.cl").says("compiling other.cl").err.matches("side effect").count(),
        1
    );
    assert_fresh(&consumer);
    consumer.run().succeeds().says("7 from embedded binary");
    // Built with PoCL alone, it runs elsewhere from source.
    Sandbox::new(&[Rusticl])
        .command(consumer.executable())
        .succeeds()
        .says("7 from source (binary: built for a device whose platform is");

    consumer.write("k.h", "#define VALUE 9").build().says("compiling k.cl").omits("compiling other.cl");
    consumer.run().succeeds().says("9 from embedded binary");
    consumer.write("later/.keep", "").build().says("side effect").omits("compiling k.cl").omits("nothing was imported");
    assert_fresh(&consumer);

    consumer.cargo("build").env("CL_EMBED_PRECOMPILE", "off").succeeds();
    consumer.run().succeeds().says("9 from source (binary: none is embedded");
    // A file that build.rs no longer registers gets the defaults, not its old entry.
    consumer.build_script(r#"Build::new().file("other.cl").compile()"#).build();
    consumer.run().succeeds().says("binary: none is embedded");
}

#[test]
fn a_stale_entry_is_an_error() {
    let consumer = Consumer::new("stale-entry", &[]);
    consumer.build_script(r#"Build::new().file("k.cl").compile()"#).cargo("check").succeeds();
    // An edit that keeps the file's time, which Cargo cannot see.
    consumer.write("k.h", "#define VALUE 8").write("src/main.rs", Consumer::MAIN);
    std::fs::File::open(consumer.path("k.h")).unwrap().set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    consumer.cargo("check").ends_with(&[101]).says("older than its source: run `touch build.rs`");
    consumer
        .build_script(r#"Build::new().file("k.cl").file("./k.cl").compile()"#)
        .cargo("check")
        .ends_with(&[101])
        .says("registered twice");
}

#[test]
fn a_driver_that_crashes_hangs_or_is_absent_costs_one_warning() {
    let consumer = Consumer::new("bad-drivers", BOTH);
    let sandbox = &consumer.sandbox;
    consumer.build_script(LOCAL);
    sandbox.write("vendors/absent.icd", "/nowhere/libabsent.so");
    sandbox.write("vendors/broken.icd", sandbox.library("broken_driver").to_str().unwrap());
    consumer.build().says("the driver libbroken_driver.so was skipped: it crashed");
    for driver in BOTH {
        Sandbox::new(&[*driver]).command(consumer.executable()).succeeds().says("7 from embedded binary");
    }
    for (fault, warning) in [("crash", "it crashed"), ("hang", "stopped at the time limit of 3 s")] {
        consumer.write("k.h", format!("#define VALUE {}", fault.len()));
        let ran = consumer
            .cargo("build")
            .envs(sandbox.shim())
            .env("SHIM_FAULT", fault)
            .env("CL_EMBED_TIMEOUT", "3")
            .succeeds();
        ran.says("k.cl was not compiled for pthread").says(", llvmpipe").says(warning);
    }
    Sandbox::new(&[Pocl]).command(consumer.executable()).succeeds().says("4 from source");
}

#[test]
fn a_cross_build_gets_no_binary_for_the_hosts_processor() {
    let consumer = Consumer::new("cross", &[Pocl]);
    consumer.build_script(&format!(r#"std::env::set_var("TARGET", "riscv64gc-unknown-linux-gnu"); {LOCAL}"#)).build();
    consumer.run().succeeds().says("7 from source (binary: none is embedded");
}

#[test]
fn a_folder_notices_new_files_and_stores_a_header_once() {
    let consumer = Consumer::new("folder", &[]);
    consumer.write(
        "src/main.rs",
        r#"cl_embed::include_kernels!(mod k = "kernels/"); fn main() { println!("{:?}", k::ALL) }"#,
    );
    consumer.write("kernels/shared.h", "typedef int stored_only_once;").write("kernels/a.cl", "#include \"shared.h\"");
    consumer.cargo("check").ends_with(&[101]).says("build.rs must register this folder");
    consumer.build_script(r#"Build::new().folder("kernels").compile()"#).build();
    consumer
        .write("kernels/2 b.cl", "#include \"shared.h\"\nkernel void b(void) {}")
        .write("kernels/._a.cl", "\0")
        .build();
    consumer.run().succeeds().says("kernels/a.cl").says("kernels/2 b.cl");
    assert_eq!(
        String::from_utf8_lossy(&std::fs::read(consumer.executable()).unwrap()).matches("stored_only_once").count(),
        1
    );
}

#[test]
fn two_checkouts_embed_the_same_bytes() {
    let main = r#"static K: cl_embed::Embedded = cl_embed::include_kernel!("k.cl");
        fn main() {
            let (parts, source) = (K.parts(), K.parts().source.unwrap());
            let binaries: Vec<_> = parts.binaries.iter().map(|binary| (binary.header, binary.payload)).collect();
            println!("{} {:?}", binaries.len(), (parts.name, parts.manifest, source.outline, source.texts, binaries));
        }"#;
    let [first, second] = [("checkout-one", "\n"), ("checkout-two", "\r\n")].map(|(name, line_end)| {
        let consumer = Consumer::new(name, BOTH);
        consumer.write("src/main.rs", main).write("k.cl", Consumer::KERNEL.replace('\n', line_end));
        let targets = r#"target(Target::Local).target(Target::Spirv).target(Target::intel("tgllp")).target(Target::amd("gfx1030"))"#;
        consumer.build_script(&format!(r#"Build::new().file("k.cl").{targets}.compile()"#)).build();
        consumer.run().succeeds().out
    });
    assert!(first.starts_with("5 ") && first == second, "{}", &first[..2]);
}

#[test]
fn debug_builds_can_reload_edited_kernels() {
    let consumer = Consumer::new("reload", &[Pocl]);
    consumer.manifest(r#", features = ["reload"]"#).build_script(LOCAL).build();
    consumer.run().succeeds().says("7 from embedded binary");
    consumer.write("k.h", "#define VALUE 8").run().succeeds().says("8 from source");
    consumer
        .write("k.cl", Consumer::KERNEL.replace("int", "uint"))
        .run()
        .fails()
        .says("the interface of `seven` has changed");

    consumer.write("k.cl", Consumer::KERNEL);
    consumer.cargo("build --config profile.dev.package.reload.debug-assertions=false --config profile.dev.package.reload.debug=false").succeeds();
    consumer.write("k.h", "#define VALUE 9").run().succeeds().says("8 from embedded binary");
    assert!(!contains(&consumer.executable(), "crate é"));
}
