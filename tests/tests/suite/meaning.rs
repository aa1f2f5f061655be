//! Source means what it means to a driver, and the check agrees with real devices.

use crate::laziness::result;
use crate::on_each_set;
use cl_embed::opencl3::kernel::{ExecuteKernel, Kernel};
use cl_embed::{Compute, Error, LaunchError, Options, RuntimeSource};
use cl_embed_tests::Driver::{IntelCpu, Pocl, Pocl7, Rusticl};
use cl_embed_tests::{Run, Sandbox, asset, on_drivers, root};

cl_embed::include_kernel!(mod accented_names = "kernels/cases/accented_names.cl");
cl_embed::include_kernel!(mod array_sizes = "kernels/cases/array_sizes.cl");
cl_embed::include_kernel!(mod clang_version_macro = "kernels/cases/clang_version_macro.cl");
cl_embed::include_kernel!(mod default_standard_macro = "kernels/cases/default_standard_macro.cl");
cl_embed::include_kernel!(mod default_standard_name = "kernels/cases/default_standard_name.cl");
cl_embed::include_kernel!(mod device_version_error = "kernels/cases/device_version_error.cl");
cl_embed::include_kernel!(mod device_version_type = "kernels/cases/device_version_type.cl");
cl_embed::include_kernel!(mod has_include = "kernels/cases/has_include.cl");
cl_embed::include_kernel!(mod hidden_header = "kernels/cases/hidden_header.cl");
cl_embed::include_kernel!(mod host_compiler_leaks = "kernels/cases/host_compiler_leaks.cl");
cl_embed::include_kernel!(mod include_double_slash = "kernels/cases/include_double_slash.cl");
cl_embed::include_kernel!(mod latin1_in_skipped_block = "kernels/cases/latin1_in_skipped_block.cl");
cl_embed::include_kernel!(mod packed_by_value = "kernels/cases/packed_by_value.cl");
cl_embed::include_kernel!(mod pointer_mismatch = "kernels/cases/pointer_mismatch.cl");
cl_embed::include_kernel!(mod pointer_size_macro = "kernels/cases/pointer_size_macro.cl");
cl_embed::include_kernel!(mod werror = "kernels/cases/werror.cl");

on_each_set!(each_case_gives_its_right_result, [Pocl, Rusticl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        let (context, queue) = (gpu.context(), gpu.queue());
        for (embedded, kernel, expected) in [
            (&accented_names::EMBEDDED, "média", 1),
            (&clang_version_macro::EMBEDDED, "k", 1),
            (&device_version_error::EMBEDDED, "k", 1),
            (&has_include::EMBEDDED, "k", 2),
            (&hidden_header::EMBEDDED, "k", 15),
            (&latin1_in_skipped_block::EMBEDDED, "k", 1),
        ] {
            assert_eq!(result(&gpu, &embedded.load(context)?, kernel)?, expected, "{}", embedded.name());
        }
        let (mut int, mut long, mut word) = (gpu.zeros::<i32>(1)?, gpu.zeros::<i64>(1)?, gpu.zeros::<u64>(1)?);
        let (mut vector, mut pair, mut bytes) =
            (gpu.zeros::<cl_embed::types::Float4>(1)?, gpu.zeros(1)?, gpu.zeros::<i8>(4)?);
        unsafe {
            let (first, second) = (array_sizes::first_t { a: [1] }, array_sizes::second_t { b: [0, 0, 0, 4] });
            array_sizes::load(context)?.k(first, second, &mut int).global(1).enqueue(queue)?;
            assert_eq!(gpu.download(&int)?, [5]);
            default_standard_macro::load(context)?.k(&mut gpu.zeros::<u32>(1)?).global(1).enqueue(queue)?;
            default_standard_name::load(context)?.k(&mut int, 6).global(1).enqueue(queue)?;
            device_version_type::load(context)?.k(&mut long).global(1).enqueue(queue)?;
            pointer_size_macro::load(context)?.k(&mut word).global(1).enqueue(queue)?;
            host_compiler_leaks::load(context)?.k(&mut vector).global(1).enqueue(queue)?;
            include_double_slash::load(context)?.k(&mut pair).global(1).enqueue(queue)?;
            pointer_mismatch::load(context)?.k(&mut bytes).global(1).enqueue(queue)?;
            assert_eq!(
                (gpu.download(&int)?[0], gpu.download(&long)?[0], gpu.download(&word)?[0], gpu.download(&pair)?[0].a),
                (6, 1, 1, 1)
            );
            assert_eq!(
                (*gpu.download(&vector)?[0], gpu.download(&bytes)?),
                ([1.0; 4], 1f32.to_ne_bytes().map(|byte| byte as i8).into())
            );
            werror::load_with(context, &Options::new().option("-Werror"))?
                .f(&mut gpu.zeros(1)?)
                .global(1)
                .enqueue(queue)?;
            let launched = packed_by_value::load(context)?
                .f(packed_by_value::T { a: 1, b: 0x1234_5678 }, &mut int)
                .global(1)
                .enqueue(queue);
            match launched {
                Err(Error::Launch { problem: LaunchError::PackedByValue { .. }, .. }) => {}
                launched => assert_eq!(launched.and_then(|()| gpu.download(&int))?, [0x1234_5678]),
            }
        }
        Ok(())
    })
});

#[test]
fn each_case_is_accepted_whatever_the_build_machine_has() {
    let sandbox = Sandbox::new(&[Rusticl]);
    let files = root().join("tests/kernels/cases").read_dir().unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "cl")) {
        let check = |name, value: &str| sandbox.cli("check").arg(&file).env(name, value).succeeds();
        let with_gcc = check("CC", "env gcc");
        assert_eq!(with_gcc.out, check("CC", asset("bin/clang").to_str().unwrap()).out);
        let name = file.file_stem().unwrap().to_str().unwrap();
        if ["pointer_mismatch", "zero_length_array"].contains(&name) {
            with_gcc.says(&format!("{name}.cl:2:"));
        }
        if name != "zero_length_array" {
            assert_eq!(with_gcc.out, check("CL_EMBED_CLANG", "off").out);
        }
    }
}

#[test]
fn the_reference_device_has_no_extension_that_only_clang_has() {
    let sandbox = Sandbox::new(&[]);
    for name in ["cl_khr_depth_images", "cl_arm_integer_dot_product_int8"] {
        sandbox.write("k.cl", format!("kernel void k(void) {{\n#ifndef {name}\nundeclared;\n#endif\n}}"));
        sandbox.cli("check k.cl").succeeds().says("k.cl:3:1: devices with no vendor's extensions will reject this");
    }
}

#[test]
fn bindings_that_clang_disagrees_with_fail_the_build() {
    let sandbox = Sandbox::new(&[]);
    // Every clang has this built-in, and neither the reference device nor gcc does.
    let choice = "#if __has_builtin(__builtin_bitreverse8)\ntypedef long T;\n#else\ntypedef int T;\n#endif";
    for user in ["kernel void k(global T *p) {}", "typedef struct { T member; } S; kernel void k(global S *p) {}"] {
        sandbox.write("k.cl", format!("{choice}\n{user}"));
        sandbox.cli("check k.cl").fails().says("clang sees other types");
    }
}

#[test]
fn the_c_compiler_can_be_a_subcommand() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "kernel void k(void) {}");
    let zig = sandbox.script("zig", r#"[ "$1" = cc ] && exec "$@""#);
    sandbox.cli("check k.cl --unchecked").env("CC", format!("{} cc", zig.display())).succeeds().says("k()");
}

/// What the kernel `k` gives when its text goes straight to the driver.
fn plain_result(gpu: &Compute, text: &str, options: &str) -> cl_embed::Result<i32> {
    let plain =
        cl_embed::opencl3::program::Program::create_and_build_from_source(gpu.context(), text, options).unwrap();
    let (kernel, out) = (Kernel::create(&plain, "k")?, gpu.zeros::<i32>(1)?);
    unsafe { ExecuteKernel::new(&kernel).set_arg(&out).set_global_work_size(1).enqueue_nd_range(gpu.queue())? };
    Ok(gpu.download(&out)?[0])
}

/// Files that include one another in awkward ways, and add to `VALUE` on each path that is taken.
fn random_files(random: &mut fastrand::Rng, folder: &str) -> Vec<(String, String)> {
    const HEADERS: usize = 4;
    let body = |random: &mut fastrand::Rng, own: usize| {
        let mut text = String::new();
        for _ in 0..random.usize(2..6) {
            let other = random.usize(own + 1..=HEADERS + 1);
            let (header, flag, term) = (
                format!("{folder}h{other}.h"),
                format!("F{}", random.u8(..3)),
                format!("+ {}", random.u32(1..1 << 20)),
            );
            let name = if random.bool() { format!("\"{header}\"") } else { format!("<./{header}>") };
            let includes = [
                format!("#include {name}"),
                format!("# /* a\n b */ include /**/ {name} // \\\n + 1"),
                format!("#inc\\\nlude {name}"),
                format!("%:include {name}"),
                format!("#undef H{own}_{other}\n#define H{own}_{other} \"{header}\"\n#include H{own}_{other}"),
            ];
            let include = if other > HEADERS { term.clone() } else { random.choice(includes).unwrap() };
            let choices = [
                include.clone(),
                format!("#ifdef {flag}\n{include}\n#undef {flag}\n#else\n#define {flag}\n{term}\n#endif"),
                format!("#if __has_include({name})\n{include}\n#else\n{term}\n#endif"),
                format!(
                    "#undef A{own}_{other}\n#define A{own}_{other} \"{header}\"\n#if __has_include(A{own}_{other})\n{term}\n#endif"
                ),
                format!("/* #include \"absent.h\" *\\\n/ {term} /*/ + 1 */"),
                format!("#if 0\nit's\n#include \"absent.h\"\n#elif defined {flag}\n{term}\n#endif"),
                "+ sizeof(\"/* // \\\" \") + '\"' + __LINE__".into(),
            ];
            text += &(random.choice(choices).unwrap() + "\n");
        }
        text
    };
    let headers = (1..=HEADERS).map(|own| {
        let (text, guard) = (body(random, own), format!("G{own}"));
        let guarded = [
            text.clone(),
            format!("#pragma once\n{text}"),
            format!("#ifndef {guard}\n#define {guard}\n{text}#endif\n"),
        ];
        let text = random.choice(guarded).unwrap();
        (format!("{folder}h{own}.h"), if random.bool() { text.replace('\n', "\r\n") } else { text })
    });
    let headers: Vec<_> = headers.collect();
    headers
        .into_iter()
        .chain([(
            format!("{folder}k.cl"),
            format!("kernel void k(global int *o) {{ *o = 0\n{}; }}\n", body(random, 0)),
        )])
        .collect()
}

#[test]
fn generated_preprocessor_cases_mean_to_us_what_they_mean_to_a_driver() {
    on_drivers(&[Rusticl], crate::NO_CACHE, |_| {
        let (gpu, mut random) = (Compute::best()?, fastrand::Rng::with_seed(10));
        for case in 0..cl_embed_core::fuzz_rounds(40) {
            let files = random_files(&mut random, &format!("c{case}_"));
            files.iter().for_each(|(name, text)| std::fs::write(name, text).unwrap());
            let (name, text) = &files[files.len() - 1];
            let expected = plain_result(&gpu, text, "-I . -w")?;
            let ours = std::process::Command::new(cl_embed_tests::cli()).args(["expand", name]).succeeds().out;
            assert_eq!(
                result(&gpu, &RuntimeSource::new("expanded.cl", ours).load(gpu.context())?, "k")?,
                expected,
                "{files:#?}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_linked_file_finds_its_headers_beside_the_link() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("real/k.cl", "#include \"name.h\"\nkernel void NAME(void) {}");
    sandbox.write("real/name.h", "#define NAME beside_the_target");
    sandbox.write("linked/name.h", "#define NAME beside_the_link");
    std::os::unix::fs::symlink("../real/k.cl", sandbox.path("linked/k.cl")).unwrap();
    sandbox.cli("check linked/k.cl").succeeds().says("beside_the_link");
}

#[test]
fn what_grows_exponentially_is_refused_or_takes_linear_room() {
    let sandbox = Sandbox::new(&[]);
    let nested = (0..24).fold("char x;".to_owned(), |inner, _| format!("struct {{ {inner} }} a, b;"));
    sandbox.write("nested.cl", format!("typedef struct {{ {nested} }} T; kernel void k(global T *t) {{}}"));
    assert!(sandbox.cli("expand nested.cl").succeeds().out.len() < 100_000);
    let doubling: String = (0..40).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    sandbox.write("bomb.cl", format!("#define M0 1 +\n{doubling}kernel void k(global int *o) {{ *o = M40 1; }}"));
    sandbox.cli("check bomb.cl").fails().says("limit");
}

#[test]
fn a_time_out_ends_all_that_the_tool_has_started() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("k.cl", "kernel void k(void) {}");
    let clang = sandbox.script("clang", "sleep 600 &\necho $! > child\nwait");
    sandbox.cli("check k.cl").env("CL_EMBED_CLANG", clang).env("CL_EMBED_TIMEOUT", "1").succeeds().says("time limit");
    let state = std::fs::read_to_string(format!(
        "/proc/{}/stat",
        std::fs::read_to_string(sandbox.path("child")).unwrap().trim()
    ));
    assert!(state.as_ref().ok().is_none_or(|state| state.contains(") Z ")), "{state:?}");
}

on_each_set!(pocls_short_header_changes_no_macro_and_no_overload, [Pocl], [Pocl7], |drivers| {
    on_drivers(drivers, &[("SHIM", ""), crate::NO_CACHE[0]], |_| {
        let gpu = Compute::best()?;
        let text = "#define CAST(type, x) convert_##type##_sat(x)\n#if defined cl_khr_fp64 && defined __IMAGE_SUPPORT__\n\
            kernel void image(read_only image2d_t in, global float4 *o) { *o = read_imagef(in, (int2)(0)); }\n\
            kernel void k(global int *o) { *o = (FP_ILOGBNAN ^ FP_ILOGB0 >> 3) + sizeof(fabs(1.0)) + CAST(char, length((float4)(99))); }\n#endif";
        let expected = plain_result(&gpu, text, "")?;
        cl_embed_tests::trace();
        assert_eq!(result(&gpu, &RuntimeSource::new("k.cl", text).load(gpu.context())?, "k")?, expected);
        assert_eq!(
            cl_embed_tests::trace()[..3],
            ["compile", "build", "launch with event"],
            "the full header was needed"
        );
        Ok(())
    })
});

#[test]
fn a_header_whose_name_a_macro_builds_from_its_argument_is_not_silently_absent() {
    let sandbox = Sandbox::new(&[]);
    sandbox.write("tuned.h", "");
    sandbox.write(
        "k.cl",
        "#define TEXT(name) #name\n#define HAS(name) __has_include(TEXT(name))\n#if HAS(tuned.h)\n#endif\n",
    );
    sandbox.cli("check k.cl").fails().says("division by zero").says("k.cl:2");
}
