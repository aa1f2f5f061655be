//! Which way a program takes to each device.

use crate::{BOTH, NO_CACHE, assert_error, probe};
use cl_embed::include_dir::{self, Dir, include_dir};
use cl_embed::opencl3::command_queue::CommandQueue;
use cl_embed::opencl3::context::Context;
use cl_embed::opencl3::device::CL_DEVICE_PARTITION_EQUALLY;
use cl_embed::opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR};
use cl_embed::opencl3::types::{CL_BLOCKING, cl_device_id};
use cl_embed::{Compute, Embedded, Options, Program, RuntimeSource, Way};
use cl_embed_tests::Driver::{Oclgrind, Pocl, Rusticl};
use cl_embed_tests::{Consumer, Run, Sandbox, built, on_drivers, trace};

static NATIVE: Embedded = cl_embed::include_kernel!("native");
static PLAIN: Embedded = cl_embed::include_kernel!("kernels/scale.cl");
static MODERN: Embedded = cl_embed::include_kernel!("modern");
static TEMPLATES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/kernels/templates");
cl_embed::include_kernel!(mod sized = "kernels/local_size.cl");

/// What `scale` makes of 1 on one device of a context.
pub fn factor_on(program: &Program, context: &Context, device: cl_device_id) -> cl_embed::Result<i32> {
    let mut value = [1];
    unsafe {
        let queue = CommandQueue::create(context, device, 0)?;
        let mut buffer = Buffer::<i32>::create(context, CL_MEM_COPY_HOST_PTR, 1, value.as_mut_ptr().cast())?;
        program.kernel("scale")?.arg(&mut buffer).global(1).enqueue(&queue)?;
        queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut value, &[])?;
    }
    Ok(value[0])
}

pub fn factor(program: &Program, gpu: &Compute) -> cl_embed::Result<i32> {
    factor_on(program, gpu.context(), gpu.device().id())
}

fn context_of_every_device() -> cl_embed::Result<Context> {
    let devices: Vec<_> = cl_runtime::driver::all_devices()?.iter().map(|device| device.id()).collect();
    Ok(Context::from_devices(&devices, &[], None, std::ptr::null_mut())?)
}

#[test]
fn each_driver_gets_its_own_binary_and_origin_explains_a_miss() {
    for &driver in BOTH {
        let sandbox = Sandbox::new(&[driver]);
        probe(&sandbox, "native").succeeds().says("origin: embedded binary\n");
        probe(&sandbox, "native FACTOR=3").succeeds().says("origin: embedded binary\n");
        probe(&sandbox, "native FACTOR=4")
            .succeeds()
            .says("origin: source (binary: built with other defines or options; cache: no entry");
        probe(&sandbox, "plain")
            .env("CL_EMBED_LOG", "1")
            .succeeds()
            .says("cl-embed: kernels/scale.cl on")
            .says("source (binary: none is embedded");
    }
}

#[test]
fn origin_blames_the_options_among_other_devices_binaries() {
    let consumer = Consumer::new("other-options", BOTH);
    let load = r#"load_with(gpu.context(), &cl_embed::Options::new().option("-cl-mad-enable"))"#;
    consumer.write("src/main.rs", Consumer::MAIN.replace("load(gpu.context())", load));
    let targets = r#"target(Target::amd("gfx1030")).target(Target::Local).target(Target::intel("tgllp"))"#;
    consumer.build_script(&format!(r#"Build::new().file("k.cl").{targets}.compile()"#)).build();
    for &driver in BOTH {
        let ran = Sandbox::new(&[driver]).command(consumer.executable()).succeeds();
        ran.says("7 from source (binary: built with other defines or options");
    }
}

#[test]
fn a_refused_binary_falls_back() {
    let sandbox = Sandbox::new(&[Pocl]);
    for cache in ["no entry", "refused by the driver"] {
        let ran = probe(&sandbox, "native").envs(sandbox.shim()).env("SHIM_FAULT", "refuse").succeeds();
        ran.says("origin: source (binary: refused by the driver").says(&format!("cache: {cache}"));
        assert!(sandbox.trace().contains(&"get binary".into()), "a refused entry is replaced");
    }
}

#[test]
fn a_machine_without_opencl_gets_an_error_that_says_what_to_install() {
    let install = "`apt install pocl-opencl-icd ocl-icd-libopencl1`";
    let sandbox = Sandbox::new(&[]);
    probe(&sandbox, "native").fails().says("no OpenCL platform").says(install);
    for name in ["broken/libOpenCL.so.1", "broken/libOpenCL.so"] {
        sandbox.write(name, "not a library");
    }
    probe(&sandbox, "native")
        .env("LD_LIBRARY_PATH", sandbox.path("broken"))
        .fails()
        .says("no OpenCL loader")
        .says(install);
    probe(&Sandbox::new(&[Rusticl]), "native")
        .env("RUSTICL_ENABLE", "")
        .fails()
        .says("no OpenCL device was found on these platforms: rusticl")
        .says(install);
}

#[test]
fn the_device_can_be_chosen() {
    let sandbox = Sandbox::new(BOTH);
    let choose = |wanted: &str| {
        let mut command = probe(&sandbox, "native");
        command.env("CL_EMBED_LOG", "1").env("CL_EMBED_DEVICE", wanted);
        command
    };
    choose("").succeeds().says("chose Portable Computing Language");
    choose("pocl").succeeds().says("chose Portable Computing Language");
    choose("RustiCL").succeeds().says("chose rusticl");
    assert_ne!(choose("0").succeeds().err, choose("1").succeeds().err);
    choose("7").fails().says("matches none of these devices: 0 = ");
}

#[test]
fn a_failed_build_names_the_device_and_the_users_own_line() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let message =
            PLAIN.load_with(gpu.context(), &Options::new().define("FACTOR", "undeclared")).unwrap_err().to_string();
        assert!(message.contains(&gpu.device().name()?) && message.contains("kernels/scale.cl:4:"), "{message}");
        let text = "#if 0\n#include \"value.h\"\n#endif\n#include \"absent.h\"";
        assert_error(RuntimeSource::new("made.cl", text).headers(&TEMPLATES).load(gpu.context()), "made.cl:4:");
        Ok(())
    });
}

#[test]
fn load_time_defines_keep_their_exact_values() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let text = "__constant int LIST[] = BRACES;
            kernel void k(global long *out) {
                out[0] = LEAST; out[1] = MOST; out[2] = 1-NEGATIVE; out[3] = as_int(THIRD); out[4] = as_int(TINY);
                out[5] = LIST[2]; out[6] = sizeof(TEXT); out[7] = SQUARE(3); out[8] = sizeof(INT); out[9] = as_int(ENDLESS);
            }";
        let options = Options::new()
            .define("LEAST", i64::MIN)
            .define("MOST", u64::MAX)
            .define("NEGATIVE", -2)
            .define("INT", i32::MIN);
        let options =
            options.define("THIRD", 1f32 / 3.0).define("TINY", f32::MIN_POSITIVE).define("ENDLESS", f32::NEG_INFINITY);
        let options =
            options.define("BRACES", "{1, 2, 3}").define("TEXT", r#""a \"b\" -c""#).define("SQUARE(x)", "((x) * (x))");
        let (program, mut out) =
            (RuntimeSource::new("k.cl", text).load_with(gpu.context(), &options)?, gpu.zeros::<i64>(10)?);
        unsafe { program.kernel("k")?.arg(&mut out).global(1).enqueue(gpu.queue())? };
        let bits = |value: f32| i64::from(value.to_bits() as i32);
        assert_eq!(
            gpu.download(&out)?,
            [i64::MIN, -1, 3, bits(1.0 / 3.0), bits(f32::MIN_POSITIVE), 3, 9, 9, 4, bits(f32::NEG_INFINITY)]
        );
        assert_error(
            PLAIN.load_with(gpu.context(), &Options::new().define("FACTOR", "2\n#error")),
            "holds a line break",
        );
        assert_eq!(factor(&MODERN.load(gpu.context())?, &gpu)?, 2);
        Ok(())
    });
}

#[test]
fn run_time_source_is_cached_and_notices_any_edit() {
    on_drivers(BOTH, &[], |_| {
        let gpu = Compute::best()?;
        let text = "#include <value.h>\nkernel void scale(global int *v) { *v *= VALUE; }";
        let edited = Dir::new(
            "",
            const { &[include_dir::DirEntry::File(include_dir::File::new("value.h", b"#define VALUE 8"))] },
        );
        for (headers, way, expected) in
            [(&TEMPLATES, Way::Source, 7), (&TEMPLATES, Way::DiskCache, 7), (&edited, Way::Source, 8)]
        {
            let program = RuntimeSource::new("made.cl", text).headers(headers).load(gpu.context())?;
            assert_eq!((program.origin(gpu.device().id()).way(), factor(&program, &gpu)?), (Some(way), expected));
        }
        Ok(())
    });
}

#[test]
fn each_device_sees_its_own_local_memory() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let (program, mut out) = (sized::load(gpu.context())?, gpu.zeros(1)?);
        unsafe { program.local_size(&mut out).global(1).enqueue(gpu.queue())? };
        assert_eq!(
            (program.origin(gpu.device().id()).way(), gpu.download(&out)?[0]),
            (Some(Way::EmbeddedBinary), gpu.device().local_mem_size()?)
        );
        Ok(())
    });
}

#[test]
fn one_executable_follows_oclgrinds_local_memory() {
    let sandbox = Sandbox::new(&[Oclgrind]);
    for size in ["4096", "16384", "4096"] {
        let ran = sandbox
            .command("oclgrind")
            .args(["--data-races", "--local-mem-size", size])
            .arg(built("reduction"))
            .succeeds();
        assert_eq!(ran.says(&format!("saw {size} bytes")).says("both sums are correct").err, "");
    }
    assert_eq!(sandbox.files("caches/cl-embed").len(), 2);
}

#[test]
fn a_device_without_local_memory_or_a_compiler_gets_a_clear_error() {
    let sandbox = Sandbox::new(&[Pocl]);
    sandbox
        .command(built("reduction"))
        .envs(sandbox.shim())
        .env("SHIM_ZERO", "0x1023")
        .fails()
        .says("has no local memory");
    probe(&sandbox, "native").envs(sandbox.shim()).env("SHIM_ZERO", "0x1028").succeeds().says("embedded binary");
    let ran = probe(&sandbox, "native FACTOR=9").envs(sandbox.shim()).env("SHIM_ZERO", "0x1028").fails();
    ran.says("the device has no compiler").says("The executable holds: native for Portable Computing Language");
}

#[test]
fn twins_compile_once_and_share_one_entry() {
    on_drivers(&[Pocl], &[("POCL_DEVICES", "pthread pthread"), ("SHIM", "")], |_| {
        let context = context_of_every_device()?;
        for (embedded, way, compiles) in
            [(&PLAIN, Way::Source, 1), (&PLAIN, Way::DiskCache, 0), (&NATIVE, Way::EmbeddedBinary, 0)]
        {
            trace();
            let program = embedded.load(&context)?;
            assert_eq!(program.origin(context.devices()[0]).way(), Some(way));
            for &device in context.devices() {
                assert_eq!(factor_on(&program, &context, device)?, 2);
            }
            assert_eq!(trace().iter().filter(|call| *call == "get binary").count(), compiles);
        }
        assert_eq!((context.devices().len(), std::fs::read_dir("caches/cl-embed").unwrap().count()), (2, 1));
        Ok(())
    });
}

#[test]
fn unlike_devices_each_take_their_own_way() {
    on_drivers(&[Pocl], &[("POCL_DEVICES", "pthread basic")], |_| {
        let context = context_of_every_device()?;
        for other in [Way::Source, Way::DiskCache] {
            let program = NATIVE.load(&context)?;
            let ways: Vec<_> = context.devices().iter().map(|&device| program.origin(device).way().unwrap()).collect();
            assert!(ways.contains(&Way::EmbeddedBinary) && ways.contains(&other), "{ways:?}");
            context.devices().iter().for_each(|&device| assert_eq!(factor_on(&program, &context, device).unwrap(), 2));
        }
        Ok(())
    });
}

#[test]
fn one_devices_failure_leaves_the_other_usable() {
    on_drivers(&[Pocl], &[("POCL_DEVICES", "pthread basic"), ("SHIM", ""), ("SHIM_FAULT", "reject")], |_| {
        let context = context_of_every_device()?;
        let program = PLAIN.load(&context)?;
        let (working, failed): (Vec<_>, Vec<_>) =
            context.devices().iter().partition(|&&device| program.try_raw(device).is_ok());
        assert_eq!(factor_on(&program, &context, working[0])?, 2);
        assert_error(factor_on(&program, &context, failed[0]), "failed to build on basic");
        assert!(program.origin(failed[0]).to_string().starts_with("unavailable"));
        Ok(())
    });
}

#[test]
fn sub_devices_take_their_parents_binary() {
    on_drivers(&[Pocl], &[("POCL_MAX_PTHREAD_COUNT", "2")], |_| {
        let halves = Compute::best()?.device().create_sub_devices(&[CL_DEVICE_PARTITION_EQUALLY, 1, 0])?;
        let context = Context::from_sub_devices(&halves, &[], None, std::ptr::null_mut())?;
        for (embedded, way) in [(&NATIVE, Way::EmbeddedBinary), (&PLAIN, Way::Source), (&PLAIN, Way::DiskCache)] {
            let program = embedded.load_with(&context, &Options::new().define("FACTOR", 3))?;
            assert_eq!(program.origin(halves[0].id()).way(), Some(way));
            for half in &halves {
                assert_eq!(factor_on(&program, &context, half.id())?, 3);
            }
        }
        Ok(())
    });
}

#[test]
fn threads_share_one_build_and_new_options_disturb_nothing() {
    on_drivers(BOTH, &[("SHIM", ""), NO_CACHE[0]], |driver| {
        let gpu = Compute::best()?;
        let programs = std::thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(|| PLAIN.load(gpu.context()))).map(|thread| thread.join().unwrap().unwrap())
        });
        programs.iter().try_for_each(Program::prepare)?;
        // On PoCL the load asks only for a verdict.
        assert_eq!(trace(), if driver == Pocl { &["compile", "build"][..] } else { &["build"] });
        let tuned = PLAIN.load_with(gpu.context(), &Options::new().define("FACTOR", 5))?;
        assert_eq!([factor(&programs[0], &gpu)?, factor(&tuned, &gpu)?, factor(&programs[7], &gpu)?], [2, 5, 2]);
        Ok(())
    });
}

#[test]
fn many_programs_load_in_parallel_with_progress() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let mut seen = Vec::new();
        let programs = cl_embed::load_all(gpu.context(), &[&PLAIN, &NATIVE, &MODERN], |progress| {
            seen.push((progress.done, progress.total))
        });
        assert_eq!(seen, [(1, 3), (2, 3), (3, 3)]);
        for (program, way) in programs.into_iter().zip([Way::Source, Way::EmbeddedBinary, Way::Source]) {
            let program = program?;
            assert_eq!((program.origin(gpu.device().id()).way(), factor(&program, &gpu)?), (Some(way), 2));
        }
        Ok(())
    });
}

#[test]
fn existing_code_can_use_the_raw_program() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let program = NATIVE.load(gpu.context())?;
        assert_eq!(cl_embed::opencl3::kernel::Kernel::create(program.raw(gpu.device().id()), "scale")?.num_args()?, 1);
        let specialised = NATIVE.load_with(gpu.context(), &Options::new().specialise_at_once())?;
        assert_eq!(specialised.origin(gpu.device().id()).way(), Some(Way::EmbeddedBinary));
        Ok(())
    });
}

fn load_a_program_with_no_kernels(drivers: &[cl_embed_tests::Driver]) {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        for _ in 0..2 {
            let program = RuntimeSource::new("helpers.cl", "int helper(int a) { return a; }").load(gpu.context())?;
            assert_eq!(program.kernels().count(), 0);
        }
        Ok(())
    });
}

#[test]
fn a_program_can_have_no_kernels() {
    load_a_program_with_no_kernels(BOTH);
}

#[test]
#[ignore = "needs drivers from conda-forge"]
fn a_program_can_have_no_kernels_on_newer_drivers() {
    load_a_program_with_no_kernels(&[cl_embed_tests::Driver::Pocl7, cl_embed_tests::Driver::IntelCpu]);
}
