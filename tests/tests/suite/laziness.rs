//! A program is readied kernel by kernel.

use crate::{assert_error, on_each_set, probe};
use cl_embed::{Compute, Error, Options, Program, RuntimeSource, Way};
use cl_embed_tests::Driver::{IntelCpu, Pocl, Pocl7, Rusticl};
use cl_embed_tests::{Run, Sandbox, on_drivers, trace};

cl_embed::include_kernel!(mod doubles = "kernels/doubles.cl");
cl_embed::include_kernel!(mod unused = "kernels/cases/unused_kernel.cl");
cl_embed::include_kernel!(mod large = "large");

const SHIM: &[(&str, &str)] = &[("SHIM", "")];

pub fn result(gpu: &Compute, program: &Program, kernel: &str) -> cl_embed::Result<i32> {
    let mut out = gpu.zeros::<i32>(2)?;
    unsafe { program.kernel(kernel)?.arg(&mut out).global(1).enqueue(gpu.queue())? };
    Ok(gpu.download(&out)?[0])
}

fn count(call: &str) -> usize {
    trace().iter().filter(|traced| *traced == call).count()
}

on_each_set!(only_the_kernels_that_run_are_compiled_and_each_once, [Pocl, Rusticl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, SHIM, |_| {
        let gpu = Compute::best()?;
        let program = large::load(gpu.context())?;
        assert_eq!(trace(), ["compile"]);
        assert_eq!([result(&gpu, &program, "caller")?, result(&gpu, &program, "with_local")?], [7, 5]);
        assert_eq!(count("get binary"), 2);
        drop(program);
        assert_eq!(trace(), [] as [String; 0]);

        let program = large::load(gpu.context())?;
        assert_eq!(trace(), [] as [String; 0]);
        assert_eq!(
            (result(&gpu, &program, "caller")?, program.origin(gpu.device().id()).way()),
            (7, Some(Way::DiskCache))
        );
        assert_eq!(count("get binary"), 0);
        assert_eq!(
            (result(&gpu, &program, "second")?, program.origin(gpu.device().id()).way()),
            (12, Some(Way::Source))
        );
        Ok(())
    })
});

on_each_set!(a_kernel_that_was_built_along_with_another_is_cached_too, [Pocl, Rusticl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        assert_eq!(result(&gpu, &large::EMBEDDED.load(gpu.context())?, "caller")?, 7);
        let program = large::load(gpu.context())?;
        assert_eq!(
            (result(&gpu, &program, "first")?, program.origin(gpu.device().id()).way()),
            (2, Some(Way::DiskCache))
        );
        Ok(())
    })
});

on_each_set!(every_kernel_gives_the_whole_programs_result_and_is_then_cached, [Rusticl], [IntelCpu], |drivers| {
    on_drivers(drivers, SHIM, |_| {
        let gpu = Compute::best()?;
        let whole = large::load_with(gpu.context(), &Options::new().without_cache())?;
        let names: Vec<_> = whole.kernels().map(|kernel| kernel.name()).collect();
        let results = |program: &Program| {
            names.iter().map(|name| result(&gpu, program, name)).collect::<cl_embed::Result<Vec<_>>>()
        };
        let expected = results(&whole)?;
        trace();
        assert_eq!(results(&large::EMBEDDED.load(gpu.context())?)?, expected);
        assert!((2..names.len() / 2).contains(&count("build")), "the rest is built in one go");
        assert_eq!((results(&large::EMBEDDED.load(gpu.context())?)?, count("get binary")), (expected, 0));
        Ok(())
    })
});

on_each_set!(a_kernel_that_never_runs_does_no_harm, [Pocl], [Pocl7], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        for way in [Way::Source, Way::DiskCache] {
            let program = unused::load(gpu.context())?;
            assert_eq!((result(&gpu, &program, "f")?, program.origin(gpu.device().id()).way()), (42, Some(way)));
        }
        Ok(())
    })
});

on_each_set!(
    a_good_program_prints_nothing_and_main_can_return_at_any_time,
    [Pocl, Rusticl],
    [Pocl7, IntelCpu],
    |drivers: &[_]| {
        for &driver in drivers {
            let sandbox = Sandbox::new(&[driver]);
            assert_eq!(probe(&sandbox, "plain detached").succeeds().err, "");
            probe(&sandbox, "plain").succeeds().says("origin: disk cache");
        }
    }
);

#[test]
fn a_load_reports_a_mistake_in_any_kernel() {
    on_drivers(&[Pocl, Rusticl], &[], |_| {
        let gpu = Compute::best()?;
        assert!(matches!(
            large::load_with(gpu.context(), &Options::new().define("SEED", "undeclared")),
            Err(Error::Build { .. })
        ));
        assert!(matches!(
            large::load_with(gpu.context(), &Options::new().define("int", "float")),
            Err(Error::Build { .. } | Error::InterfaceMismatch { .. })
        ));
        Ok(())
    });
}

#[test]
fn prepared_kernels_need_no_driver_work_at_their_launch() {
    on_drivers(&[Pocl, Rusticl], SHIM, |_| {
        let (gpu, mut seen) = (Compute::best()?, Vec::new());
        let program = large::load(gpu.context())?;
        let prepare = || {
            program.prepare_with(Some(&["first", "second"]), |step| {
                seen.push(format!("{} {}/{}", step.kernel, step.done, step.total))
            })
        };
        std::thread::scope(|scope| scope.spawn(prepare).join()).unwrap()?;
        assert_eq!(seen, ["first 1/2", "second 2/2"]);
        trace();
        assert_eq!((result(&gpu, &program, "second")?, count("build")), (12, 0));
        assert_error(program.prepare_with(Some(&["absent"]), |_| {}), "has no kernel `absent`");
        Ok(())
    });
}

#[test]
fn a_kernel_that_needs_doubles_fails_alone() {
    on_drivers(&[Rusticl], &[], |_| {
        let gpu = Compute::best()?;
        for _ in ["cold", "warm"] {
            let (program, mut out) = (doubles::load(gpu.context())?, gpu.zeros(1)?);
            unsafe { program.single(&mut out).global(1).enqueue(gpu.queue())? };
            assert_eq!(gpu.download(&out)?, [1.5]);
            for kernel in ["wide", "indirect", "by_struct"] {
                assert_error(
                    program.kernel(kernel)?.max_local_size(gpu.device().id()),
                    &format!("kernel `{kernel}` needs doubles (cl_khr_fp64)"),
                );
            }
            program.prepare()?;
        }
        Ok(())
    });
}

on_each_set!(kernels_share_the_programs_variables, [Pocl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, &[], |driver| {
        let gpu = Compute::best()?;
        let text = "global int count = 3; kernel void add(global int *o) { *o = count += 4; } kernel void get(global int *o) { *o = count; }";
        for _ in ["cold", "warm"] {
            let program = RuntimeSource::new("state.cl", text)
                .load_with(gpu.context(), &Options::new().option("-cl-std=CL2.0"))?;
            // PoCL 3.1 gives each kernel a copy, from plain source too.
            assert_eq!(
                [result(&gpu, &program, "add")?, result(&gpu, &program, "get")?],
                [7, if driver == Pocl { 3 } else { 7 }]
            );
            program.flush();
        }
        Ok(())
    })
});

on_each_set!(a_variable_starts_at_its_initialiser_whatever_is_kept, [Pocl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, &[], |driver| {
        let (gpu, options) = (Compute::best()?, Options::new().option("-cl-std=CL2.0"));
        let other = "kernel void other(void) {}";
        for (start, (more, step)) in (5..).zip([("", "launch"), ("", "binary"), (other, "prepare"), (other, "flush")]) {
            let text =
                format!("global int count = {start}; kernel void next(global int *o) {{ *o = count++; }} {more}");
            // PoCL 3.1 keeps one copy for the whole process, from plain source too.
            for run in ["cold", "warm"].into_iter().take(if driver == Pocl { 1 } else { 2 }) {
                let program = RuntimeSource::new("state.cl", &text).load_with(gpu.context(), &options)?;
                match step {
                    "binary" => assert!(!program.binary(gpu.device().id())?.is_empty()),
                    "prepare" => program.prepare()?,
                    "flush" => program.flush(),
                    _ => {}
                }
                assert_eq!(
                    [result(&gpu, &program, "next")?, result(&gpu, &program, "next")?],
                    [start, start + 1],
                    "{step}, {run}"
                );
            }
        }
        Ok(())
    })
});

#[test]
fn no_call_goes_to_another_overload_because_one_was_left_out() {
    on_drivers(&[Rusticl], &[], |_| {
        let gpu = Compute::best()?;
        let load = |body: &str| {
            let text = format!(
                "int __attribute__((overloadable)) scaled(int x) {{ return 10 * x; }}
                int __attribute__((overloadable)) scaled(float x) {{ {body} }}
                kernel void k(global int *o) {{ *o = scaled(2.75f); }} kernel void apart(global int *o) {{ *o = 1; }}"
            );
            RuntimeSource::new("overloads.cl", text).load(gpu.context())
        };
        assert_error(load("float half_step = 0.5f; return 10 * x + half_stpe;"), "undeclared identifier 'half_stpe'");
        let program = load("double wide = x; return 10 * wide;")?;
        assert_error(result(&gpu, &program, "k"), "needs doubles");
        assert_eq!(result(&gpu, &program, "apart")?, 1);
        let by_macro =
            "#define SCALED(T, WIDE) int __attribute__((overloadable)) scaled(T x) { WIDE y = x; return 10 * y; }
            SCALED(int, int); SCALED(float, double); kernel void k(global int *o) { *o = scaled(2.75f); }";
        assert_error(RuntimeSource::new("macro.cl", by_macro).load(gpu.context()), "double");
        Ok(())
    });
}
