//! A failure never looks like data, a shortcut is as safe as source, and safe Rust does not crash.

use crate::launches::shapes;
use crate::{NO_CACHE, assert_error, on_each_set, probe};
use cl_embed::opencl3::device::Device;
use cl_embed::opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use cl_embed::opencl3::kernel::{ExecuteKernel, Kernel};
use cl_embed::opencl3::memory::{CL_FLOAT, CL_RGBA, ClMem, set_mem_object_destructor_callback};
use cl_embed::opencl3::types::cl_image_format;
use cl_embed::{Compute, Error, RuntimeSource, Way};
use cl_embed_tests::Driver::{self, IntelCpu, Oclgrind, Pocl, Pocl7, Rusticl};
use cl_embed_tests::{Run, Sandbox, on_drivers};
use std::ffi::c_void;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The shapes' program. A first load leaves a binary in the cache for a driver that none is embedded for.
fn from_a_binary(gpu: &Compute) -> cl_embed::Result<shapes::Program> {
    shapes::load(gpu.context())?.prepare()?;
    let program = shapes::load(gpu.context())?;
    assert_ne!(program.origin(gpu.device().id()).way(), Some(Way::Source));
    Ok(program)
}

fn user_event(gpu: &Compute) -> Event {
    Event::new(create_user_event(gpu.context().get()).unwrap())
}

/// Deletes PoCL's whole cache, or only its code.
fn clear_pocls_cache(only_code: bool) {
    let arguments: &[&str] =
        if only_code { &["caches/pocl", "-name", "*.so", "-delete"] } else { &["caches/pocl", "-delete"] };
    Command::new("/usr/bin/find").args(arguments).succeeds();
}

on_each_set!(a_failed_launch_fails_the_next_read, [Pocl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        let (program, mut out) = (from_a_binary(&gpu)?, gpu.upload(&[-1; 8])?);
        for _ in 0..2 {
            let failing = user_event(&gpu);
            unsafe { program.eight(&mut out).global(8).after([&failing]).enqueue(gpu.queue())? };
            set_user_event_status(failing.get(), -1).unwrap();
            assert_error(gpu.download(&out), "kernel `eight`");
            assert_error(gpu.map(&out), "kernel `eight`");
            unsafe { program.eight(&mut out).global(8).enqueue(gpu.queue())? };
            assert_eq!(gpu.download(&out)?, [8; 8]);
        }
        Ok(())
    })
});

/// Runs a kernel until it has had time to move to specialised code, and checks each result.
fn churn(gpu: &Compute, program: &shapes::Program) -> cl_embed::Result<()> {
    const ROUNDS: u32 = 2_000_000;
    let (expected, start) =
        ((0..ROUNDS).fold(0u32, |x, _| (x ^ x >> 7).wrapping_mul(1664525).wrapping_add(1)), std::time::Instant::now());
    while start.elapsed().as_millis() < 1500 {
        let mut values = gpu.zeros::<u32>(4)?;
        unsafe { program.churn(&mut values, ROUNDS).global(4).local(2).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&values)?, [expected; 4]);
    }
    Ok(())
}

on_each_set!(general_code_goes_on_without_a_linker, [Pocl], [Pocl7], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        let program = from_a_binary(&gpu)?;
        unsafe { std::env::set_var("PATH", "/nowhere") };
        churn(&gpu, &program)?;
        raw_launch(&gpu, &Kernel::create(program.raw(gpu.device().id()), "any_shape")?, 3)
    })
});

fn raw_launch(gpu: &Compute, kernel: &Kernel, local: usize) -> cl_embed::Result<()> {
    let out = gpu.zeros::<i32>(local)?;
    unsafe {
        ExecuteKernel::new(kernel)
            .set_arg(&out)
            .set_global_work_size(local)
            .set_local_work_size(local)
            .enqueue_nd_range(gpu.queue())?
    };
    assert_eq!(gpu.download(&out)?, vec![local as i32; local]);
    Ok(())
}

on_each_set!(pocls_cache_can_go_at_any_time, [Pocl], [Pocl7], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        let (program, mut out) = (from_a_binary(&gpu)?, gpu.zeros(96)?);
        let raw = Kernel::create(program.raw(gpu.device().id()), "any_shape")?;
        for (local, only_code) in [(2, true), (16, false), (3, true), (6, false)] {
            let gate = user_event(&gpu);
            unsafe { program.any_shape(&mut out).global(96).local(local).after([&gate]).enqueue(gpu.queue())? };
            clear_pocls_cache(only_code);
            set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
            assert_eq!(gpu.download(&out)?, [local as i32; 96]);
            clear_pocls_cache(only_code);
            raw_launch(&gpu, &raw, local)?;
        }
        clear_pocls_cache(false);
        churn(&gpu, &program)
    })
});

on_each_set!(raw_kernels_get_specialised_code, [Pocl], [Pocl7], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        raw_launch(&gpu, &Kernel::create(from_a_binary(&gpu)?.raw(gpu.device().id()), "any_shape")?, 5)?;
        assert!(crate::launches::pocl_shapes().contains(&"any_shape/5-1-1-goffs0-smallgrid".into()));
        Ok(())
    })
});

on_each_set!(specialising_at_once_leaves_the_cache_as_it_is, [Pocl], [Pocl7], |drivers: &[Driver]| {
    let sandbox = Sandbox::new(drivers);
    probe(&sandbox, "plain").succeeds();
    let ran = probe(&sandbox, "plain specialise").envs(sandbox.shim()).succeeds();
    assert!(!sandbox.trace().contains(&"get binary".into()), "the entry was made again");
    ran.says("origin: disk cache");
});

/// Runs the probe where PoCL's cache is a disk of this many KiB, if this user can mount one.
fn with_little_room(sandbox: &Sandbox, kibibytes: u32, arguments: &str) -> Command {
    let script = format!(
        "mkdir -p small; mount -t tmpfs -o size={kibibytes}k none small && POCL_CACHE_DIR=$PWD/small exec \"$0\" {arguments}"
    );
    let mut command = sandbox.command("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", &script, env!("CARGO_BIN_EXE_probe")]);
    command
}

on_each_set!(a_nearly_full_disk_is_no_worse_than_with_source, [Pocl], [Pocl7], |drivers: &[Driver]| {
    let sandbox = Sandbox::new(drivers);
    probe(&sandbox, "native").succeeds();
    // There is room for the binary, and none for the compile that would move its kernel on.
    with_little_room(&sandbox, 128, "native long").succeeds().omits("origin: source");
    // With no room for the binary either, the load fails as a build from source does.
    with_little_room(&sandbox, 4, "native").ends_with(&[0, 1]);
    sandbox.command("sh").args(["-c", "ulimit -f 64; exec \"$0\" native long", env!("CARGO_BIN_EXE_probe")]).succeeds();
});

on_each_set!(a_limit_on_file_sizes_costs_only_time, [Rusticl], [IntelCpu], |drivers: &[Driver]| {
    let sandbox = Sandbox::new(drivers);
    let mut command = sandbox.command("sh");
    command
        .args(["-c", "ulimit -f 1; exec \"$0\" plain", env!("CARGO_BIN_EXE_probe")])
        .env("MESA_SHADER_CACHE_DISABLE", "true");
    command.env("CL_EMBED_LOG", "1").succeeds().says("origin: source").says("was not cached");
});

on_each_set!(safe_rust_cannot_crash_a_driver, [Pocl, Rusticl, Oclgrind], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, NO_CACHE, |_| {
        let (gpu, other) = (Compute::best()?, Compute::best()?);
        let (program, buffer) = (shapes::load(gpu.context())?, gpu.upload(&[7; 1024])?);
        let no_objects = [1 as _, std::ptr::null_mut(), std::ptr::from_ref(&gpu).cast_mut().cast()];
        for wild in no_objects.into_iter().chain([gpu.context().get(), gpu.queue().get(), buffer.get()]) {
            assert!(matches!(program.try_raw(wild), Err(Error::ForeignDevice)));
            assert_eq!(program.origin(wild).way(), None);
            assert!(program.kernel("eight")?.max_local_size(wild).is_err() && Compute::new(Device::new(wild)).is_err());
        }
        let made = RuntimeSource::new("k.cl", "kernel void k(global int *out) {}").load(gpu.context())?;
        drop(made.kernel("k")?.arg(1u64).global(1).bind(gpu.queue()));
        assert!(other.download(&buffer).is_err() && other.map(&buffer).is_err());
        for (order, size) in [(77, [1, 1]), (CL_RGBA, [0, 1]), (CL_RGBA, [usize::MAX, 2])] {
            assert!(
                gpu.zeros_image(
                    cl_image_format { image_channel_order: order, image_channel_data_type: CL_FLOAT },
                    size
                )
                .is_err()
            );
        }
        let map_often = || (0..2000).for_each(|_| assert_eq!(gpu.map(&buffer).unwrap()[1023], 7));
        std::thread::scope(|scope| drop([(); 4].map(|()| scope.spawn(map_often))));
        Ok(())
    })
});

#[test]
fn another_drivers_buffer_or_queue_is_an_error() {
    on_drivers(&[Pocl], NO_CACHE, |_| {
        std::fs::write("vendors/second.icd", Rusticl.library()).unwrap();
        let all = Compute::all()?;
        let [one, other] = [&all[0], &all[all.len() - 1]];
        assert_ne!(one.device().platform()?, other.device().platform()?);
        let (program, mut own, mut foreign) = (shapes::load(one.context())?, one.zeros(8)?, other.zeros(8)?);
        assert_error(unsafe { program.eight(&mut foreign).global(8).enqueue(one.queue()) }, "CL_INVALID_CONTEXT");
        assert_error(unsafe { program.eight(&mut own).global(8).enqueue(other.queue()) }, "CL_INVALID_CONTEXT");
        unsafe { program.eight(&mut own).global(8).enqueue(one.queue())? };
        assert_eq!(one.download(&own)?, [8; 8]);
        Ok(())
    });
}

on_each_set!(a_dropped_buffer_is_not_kept_alive, [Rusticl], [IntelCpu], |drivers| {
    on_drivers(drivers, NO_CACHE, |_| {
        static FREED: AtomicUsize = AtomicUsize::new(0);
        extern "C" fn count(_: *mut c_void, _: *mut c_void) {
            FREED.fetch_add(1, Ordering::Relaxed);
        }
        let gpu = Compute::best()?;
        let program = shapes::load(gpu.context())?;
        for round in 0..20 {
            let mut buffer = gpu.zeros::<i32>(1 << 19)?;
            unsafe { set_mem_object_destructor_callback(buffer.get(), count, std::ptr::null_mut()) }.unwrap();
            unsafe { program.any_shape(&mut buffer).global(1 + round).enqueue_with_event(gpu.queue())? }.wait()?;
        }
        assert!(FREED.load(Ordering::Relaxed) >= 15, "{FREED:?}");
        Ok(())
    })
});

#[test]
fn a_binary_that_is_refused_at_any_call_falls_back_and_is_replaced() {
    for fault in ["refuse", "refuse kernel", "refuse argument", "refuse launch"] {
        let sandbox = Sandbox::new(&[Rusticl]);
        let refusing = |arguments| probe(&sandbox, arguments).envs(sandbox.shim()).env("SHIM_FAULT", fault).succeeds();
        refusing("native").says("origin: source (binary: refused by the driver");
        probe(&sandbox, "plain").succeeds();
        sandbox.trace();
        refusing("plain").says("cache: refused by the driver");
        assert!(sandbox.trace().contains(&"get binary".into()), "{fault}");
        probe(&sandbox, "plain").succeeds().says("origin: disk cache");
    }
}

#[test]
fn a_loader_is_found_under_its_other_name() {
    let sandbox = Sandbox::new(&[Pocl]);
    let loader = Command::new("cc").arg("-print-file-name=libOpenCL.so.1").succeeds().out;
    let mut renamed = std::fs::read(loader.trim()).unwrap();
    let own_name = renamed.windows(15).position(|name| name == b"libOpenCL.so.1\0").unwrap();
    renamed[own_name + 12] = 0;
    sandbox.write("lib/libOpenCL.so.1", "not a library");
    sandbox.write("lib/libOpenCL.so", renamed);
    probe(&sandbox, "native").env("LD_LIBRARY_PATH", sandbox.path("lib")).succeeds().says("origin: embedded binary");
}
