//! Old code never runs after a change, wherever the build runs.

use cl_embed_tests::Driver::{Pocl, Rusticl};
use cl_embed_tests::{Consumer, Run, contains};
use std::fs;
use std::os::unix::fs::symlink;

#[track_caller]
fn assert_gives(consumer: &Consumer, value: i32) {
    consumer.build();
    consumer.run().succeeds().says(&format!("{value} from"));
    consumer.build().omits("Dirty").omits("Running");
}

#[test]
fn a_header_that_becomes_an_older_file_is_noticed() {
    let consumer = Consumer::new("older-files", &[Pocl]);
    // All of them are older than the first build.
    for (value, file) in
        ["one/k.h", "two/k.h", "spare/3.h", "spare/4.h", "spare/5.h", "spare/6.h"].into_iter().enumerate()
    {
        consumer.write(file, format!("#define VALUE {}", value + 1));
    }
    let relink = |target: &str, link: &str| {
        let _ = fs::remove_file(consumer.path(link));
        symlink(target, consumer.path(link)).unwrap();
    };
    let rename = |from, to| fs::rename(consumer.path(from), consumer.path(to)).unwrap();
    fs::remove_file(consumer.path("k.h")).unwrap();
    relink("one", "include");
    assert_gives(consumer.build_script(r#"Build::new().file("k.cl").include("include").compile()"#), 1);
    relink("two", "include");
    assert_gives(&consumer, 2);
    rename("spare/3.h", "two/k.h");
    assert_gives(&consumer, 3);
    relink("../spare/4.h", "two/k.h");
    assert_gives(&consumer, 4);
    relink("../spare/5.h", "two/k.h");
    assert_gives(&consumer, 5);
    rename("spare/6.h", "k.h");
    assert_gives(&consumer, 6);
}

#[test]
fn a_new_header_for_run_time_source_is_noticed_where_build_rs_watches_its_folder() {
    let consumer = Consumer::new("run-time-headers", &[Pocl]);
    let main = r##"use cl_embed::include_dir::{self, Dir, include_dir};
        static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/headers");
        fn main() -> cl_embed::Result<()> {
            let gpu = cl_embed::Compute::best()?;
            let text = "#include <lib/k.h>\nkernel void k(global int *out) { *out = VALUE; }";
            let program = cl_embed::RuntimeSource::new("k.cl", text).headers(&HEADERS).load(gpu.context())?;
            let mut out = gpu.zeros::<i32>(1)?;
            unsafe { program.kernel("k")?.arg(&mut out).global(1).enqueue(gpu.queue())? };
            println!("{} from {}", gpu.download(&out)?[0], program.origin(gpu.device().id()));
            Ok(())
        }"##;
    consumer.write("src/main.rs", main).build_script(r#"println!("cargo::rerun-if-changed=headers")"#);
    consumer.write("headers/lib/k.h", "#include \"value.h\"");
    assert_gives(consumer.write("headers/value.h", "#define VALUE 1"), 1);
    assert_gives(consumer.write("headers/lib/value.h", "#define VALUE 2"), 2);
}

#[test]
fn build_rs_and_rustc_can_see_the_package_in_different_places() {
    let consumer = Consumer::new("moved-package", &[Pocl]);
    consumer.write("sandbox/k.cl", Consumer::KERNEL).write("sandbox/k.h", "").write("k.h", "");
    let script = r#"std::env::set_var("CARGO_MANIFEST_DIR", std::env::current_dir().unwrap().join("sandbox"));
        Build::new().file("k.cl").define("VALUE", 9).target(Target::Local).source(Source::Omit).compile()"#;
    consumer.build_script(script).build();
    consumer.run().succeeds().says("9 from embedded binary");
    assert!(!contains(&consumer.executable(), "out[0] = VALUE"), "the source was shipped");
}

#[test]
fn generated_source_is_built_once() {
    let consumer = Consumer::new("generated", &[Pocl]);
    let script = r#"let out = std::path::PathBuf::from(std::env::var("OUT_DIR").unwrap());
        std::fs::write(out.join("made.cl"), "kernel void made(void) {}").unwrap();
        Build::new().text("k.cl", std::fs::read_to_string("k.cl").unwrap()).file(out.join("made.cl")).target(Target::Local).compile()"#;
    let made = r#"cl_embed::include_kernel!(mod made = concat!(env!("OUT_DIR"), "/made.cl"));"#;
    assert_gives(consumer.build_script(script).write("src/main.rs", format!("{made}{}", Consumer::MAIN)), 7);
    assert_gives(consumer.write("k.h", "#define VALUE 8"), 8);
    consumer.run().succeeds().says("from embedded binary");
}

#[test]
fn two_builds_with_files_of_one_name_share_a_capture_folder() {
    let consumer = Consumer::new("same-name", &[Pocl]);
    consumer.write("other/k.cl", "kernel void seven(global int *out) { *out = 1; }");
    consumer.sandbox.cli("compile k.cl --target local -o captured").current_dir(consumer.path("")).succeeds();
    consumer
        .build_script(r#"for file in ["k.cl", "other/k.cl"] { Build::new().file(file).import("captured").compile() }"#);
    consumer.cargo("build").env("CL_EMBED_STRICT", "1").succeeds();
    consumer.run().succeeds().says("7 from embedded binary");
}

#[test]
fn a_build_needs_no_temporary_folder() {
    let consumer = Consumer::new("no-temporary-folder", &[Pocl]);
    let script = r#"std::env::set_var("TMPDIR", "/proc/none"); Build::new().file("k.cl").target(Target::Local).target(Target::amd("gfx1030")).compile()"#;
    consumer.build_script(script).cargo("build").env("CL_EMBED_STRICT", "1").succeeds();
    consumer.run().succeeds().says("7 from embedded binary");
}

#[test]
fn a_files_name_counts_where_a_kernel_can_see_it() {
    cl_embed_tests::on_drivers(&[Pocl], &[], |_| {
        let gpu = cl_embed::Compute::best()?;
        for name in ["a.cl", "longer.cl"] {
            let program = cl_embed::RuntimeSource::new(name, "kernel void k(global int *o) { *o = sizeof(__FILE__); }")
                .load(gpu.context())?;
            assert_eq!(crate::laziness::result(&gpu, &program, "k")?, name.len() as i32 + 1);
        }
        Ok(())
    });
}

#[test]
fn a_generated_file_hides_none_of_the_packages_and_old_binaries_go() {
    let consumer = Consumer::new("same-names", &[Rusticl]);
    consumer.build_script(
        r#"let path = std::env::var("OUT_DIR").unwrap() + "/k.cl";
        std::fs::write(&path, "kernel void seven(global int *out) { *out = 1; }").unwrap();
        Build::new().file(path).file("k.cl").target(Target::Local).compile();
        let files = std::fs::read_dir(std::env::var("OUT_DIR").unwrap() + "/cl-embed").unwrap();
        println!("cargo::warning={} blobs", files.filter(|file| file.as_ref().unwrap().file_name().to_str().unwrap().starts_with('B')).count())"#,
    );
    let counts = [7, 8, 9].map(|value| {
        let built = consumer.write("k.h", format!("#define VALUE {value}\n")).cargo("build").succeeds();
        consumer.run().succeeds().says(&format!("{value} from embedded binary"));
        built.err.lines().find(|line| line.ends_with(" blobs")).unwrap().to_owned()
    });
    assert_eq!(counts[1], counts[2]);
}
