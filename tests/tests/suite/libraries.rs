//! What a kernel library's author needs: widths, constants, variants, launch helpers, and a winner for each device.

use crate::bindings::arguments;
use crate::{BOTH, NO_CACHE, assert_error};
use cl_embed::opencl3::memory::{Buffer, CL_FLOAT, CL_MEM_USE_HOST_PTR, CL_R};
use cl_embed::opencl3::types::cl_image_format;
use cl_embed::types::Float4;
use cl_embed::{Compute, Error, Options, Tuner};
use cl_embed_tests::Driver::{Pocl, Rusticl};
use cl_embed_tests::{Consumer, Run, Sandbox, on_drivers};
use std::time::Duration;

cl_embed::include_kernel!(mod library = "kernels/library.cl");
cl_embed::include_kernel!(mod constants = "kernels/constants.cl");
cl_embed::include_kernel!(mod variants = ["of floats", "of ints"]);

fn of_width(width: usize) -> Options {
    Options::new().define("WIDTH", width)
}

#[test]
fn a_define_can_change_the_width_behind_a_pointer_and_no_more() {
    on_drivers(BOTH, NO_CACHE, |driver| {
        let gpu = Compute::best()?;
        let mut values = gpu.zeros::<f32>(16)?;
        for width in [1, 2, 4, 16] {
            let program = library::load_with(gpu.context(), &of_width(width))?;
            unsafe { program.add(&mut values, 1.0).global(16 / width).enqueue(gpu.queue())? };
            unsafe { program.kernel("add")?.arg(&mut values).arg(1f32).global(16 / width).enqueue(gpu.queue())? };
        }
        assert_eq!(gpu.download(&values)?, [8.0; 16]);
        let program = library::load(gpu.context())?;
        unsafe { program.add(&mut gpu.zeros::<Float4>(1)?, 1.0).global(1).enqueue(gpu.queue())? };
        assert_error(
            program.kernel("add")?.arg(&mut gpu.zeros::<i32>(4)?).arg(1f32).global(1).bind(gpu.queue()),
            "was given `&mut Buffer<i32>`",
        );
        assert!(matches!(
            library::load_with(gpu.context(), &of_width(2).define("ELEMENT", "int")),
            Err(Error::InterfaceMismatch { .. })
        ));
        if driver == Pocl {
            let mut host = [Float4::default(); 2];
            let mut shifted = unsafe {
                Buffer::<f32>::create(gpu.context(), CL_MEM_USE_HOST_PTR, 4, host[0][2..].as_mut_ptr().cast())?
            };
            assert_error(
                program.add(&mut shifted, 1.0).global(1).bind(gpu.queue()),
                "elements of 16 bytes on this load",
            );
            library::load_with(gpu.context(), &of_width(2))?.add(&mut shifted, 1.0).global(2).bind(gpu.queue())?;
        }
        Ok(())
    });
}

#[test]
fn constants_and_typedefs_are_items_and_never_silently_wrong() {
    const FIXED: (i32, f32, i32, u16) = (library::LIMBS, library::SCALE, library::GREEN, library::PORT);
    assert_eq!((FIXED, library::MASK), ((3, 0.25, 5, 8080), 0xFF_FFFF_FFFFu64));
    assert_eq!(
        (library::index_t::MAX, library::spare_t { low: 1, high: 2 }.high, 1 as library::element),
        (u32::MAX, 2, 1f32)
    );
    on_drivers(BOTH, NO_CACHE, |driver| {
        let gpu = Compute::best()?;
        for (options, width) in [(Options::new(), 4), (of_width(8), 8)] {
            let (program, device) = (library::load_with(gpu.context(), &options)?, gpu.device().id());
            assert_eq!(
                (library::WIDTH.get(&program, device)?, library::BYTES.get(&program, device)?),
                (width, 4 * width as u64)
            );
            assert_eq!(library::PRECISION.get(&program, device)?, if driver == Rusticl { 32 } else { 64 });
        }
        Ok(())
    });
}

#[test]
fn a_constant_follows_a_define_however_it_is_declared() {
    use constants::*;
    const FIXED: (i32, u64, f32, f32, u8, i32) = (SOUTH, BRACED_ROWS, TINY, GAP, BYTE, WIDENED);
    assert_eq!(FIXED, (1, 3, 1.5 / (1 << 24) as f32, 4.0 * f32::EPSILON, 200, 400));
    on_drivers(&[Rusticl], NO_CACHE, |_| {
        let gpu = Compute::best()?;
        for (options, expected) in
            [(Options::new(), [1, 1, 8, 5, 4, 8, 1]), (Options::new().define("WIDE", 1), [2, 2, 5, 6, 8, 5, 1])]
        {
            let (program, device, mut out) = (load_with(gpu.context(), &options)?, gpu.device().id(), gpu.zeros(7)?);
            unsafe { program.report(&mut out).global(1).enqueue(gpu.queue())? };
            let number = |constant: cl_embed::Varying<i32>| i64::from(constant.get(&program, device).unwrap());
            let size = |constant: cl_embed::Varying<u64>| constant.get(&program, device).unwrap() as i64;
            let sizes = [SOMETIMES_PACKED, PACKED_BY_MACRO, ROW_SIZE, PACKED_BY_OPERATOR].map(size);
            let in_rust = [&[DEPTH, BY_ARGUMENT].map(number)[..], &sizes, &[number(KNOWS_FORMATS)]].concat();
            assert_eq!([gpu.download(&out)?, in_rust], [expected; 2]);
        }
        Ok(())
    });
}

#[test]
fn a_typedef_that_can_change_with_its_kernel_left_out_gets_no_alias() {
    #[allow(non_camel_case_types)]
    struct counter;
    {
        use constants::*;
        assert_eq!([size_of::<counter>(), size_of::<spacer_t>()], [0, 4]);
    }
}

#[test]
fn host_code_is_written_once_for_all_variants() {
    fn add_twice<V: variants::Variant>(gpu: &Compute, amount: V::lanes) -> cl_embed::Result<Vec<V::lanes>> {
        let (program, mut values) = (V::load(gpu.context())?, gpu.upload(&[amount; 4])?);
        unsafe { program.add(&mut values, amount).global(1).enqueue(gpu.queue())? };
        gpu.download(&values)
    }
    on_drivers(&[Rusticl], NO_CACHE, |_| {
        let gpu = Compute::best()?;
        assert_eq!(add_twice::<variants::of_floats::Program>(&gpu, 0.25)?, [0.5; 4]);
        assert_eq!(add_twice::<variants::of_ints::Program>(&gpu, 3)?, [6; 4]);
        Ok(())
    });
}

#[test]
fn sizes_can_be_rounded_or_counted_in_groups_and_a_bound_launch_can_change() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let (program, mut out) = (crate::launches::shapes::load(gpu.context())?, gpu.zeros(24)?);
        unsafe { program.eight(&mut out).groups(3).enqueue(gpu.queue())? };
        let mut bound = program.any_shape(&mut out).cover(9).local(4).bind(gpu.queue())?;
        unsafe { bound.enqueue()? };
        unsafe { bound.local(3)?.resize(4)?.enqueue()? };
        assert_eq!(gpu.download(&out)?, [&[3; 6][..], &[4; 6], &[8; 12]].concat());
        assert_error(program.any_shape(&mut out).cover(9).bind(gpu.queue()), "need a local size");

        let (program, input, mut other) = (arguments::load(gpu.context())?, gpu.upload(&[1])?, gpu.zeros::<i32>(1)?);
        let mut bound = program.add(&input, &mut out, 10).global(1).bind(gpu.queue())?;
        unsafe { bound.enqueue()? };
        unsafe { bound.set("1", &mut other)?.set("amount", 20)?.enqueue()? };
        assert_eq!((gpu.download(&out)?[0], gpu.download(&other)?[0]), (11, 21));
        assert_error(bound.set("amount", 1.5f32), "was given `f32`");
        assert_error(bound.set("absent", 1), "no argument that is known as `absent`");
        Ok(())
    });
}

#[test]
fn every_device_copies_ranges_fills_and_images_and_gives_its_binary() {
    on_drivers(BOTH, &[("POCL_DEVICES", "pthread basic")], |driver| {
        let all = Compute::all()?;
        assert_eq!(all.len(), if driver == Pocl { 2 } else { 1 });
        for gpu in all {
            let (mut first, mut second) = (gpu.upload(&[1, 2, 3, 4, 5])?, gpu.zeros::<i32>(5)?);
            let written = gpu.write_range(&mut first, 3, vec![8, 9])?;
            gpu.fill(&mut first, ..=1, 0x0102_0304)?;
            gpu.copy(&first, 1..4, &mut second, 2)?;
            assert_eq!(
                (gpu.read_range(&second, 1..)?.wait()?, written.wait()?),
                (vec![0, 0x0102_0304, 3, 8], vec![8, 9])
            );
            assert_error(
                gpu.copy(&first, .., &mut second, 1),
                "5 elements from 1 on are past the end of a buffer of 5",
            );
            let mut triples = gpu.zeros::<[u8; 3]>(4)?;
            gpu.fill(&mut triples, 1..3, [1, 2, 3])?;
            assert_eq!(gpu.download(&triples)?, [[0; 3], [1, 2, 3], [1, 2, 3], [0; 3]]);
            let mut many = gpu.zeros::<[u8; 3]>(100_002)?;
            gpu.fill(&mut many, 1..=100_000, [1, 2, 3])?;
            assert!(gpu.download(&many)? == [vec![[0; 3]], vec![[1, 2, 3]; 100_000], vec![[0; 3]]].concat());

            let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_FLOAT };
            let (mut image, pixels) = (gpu.zeros_image(format, [2, 1, 3])?, [1f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
            assert_eq!(gpu.download_image::<f32>(&image)?, [0.0; 6]);
            gpu.write_image(&mut image, &pixels)?;
            assert_eq!(gpu.download_image::<f32>(&image)?, pixels);

            let binary = library::load(gpu.context())?.binary(gpu.device().id())?;
            assert_eq!(
                cl_embed::opencl3::program::Program::create_and_build_from_binary(gpu.context(), &[&binary], "")
                    .unwrap()
                    .kernel_names(),
                "add"
            );
        }
        Ok(())
    });
}

#[test]
fn a_tuner_skips_what_is_broken_resumes_and_keeps_other_lines() {
    on_drivers(&[Rusticl], &[("CL_EMBED_CAPTURE", "captured")], |_| {
        let (gpu, mut tried) = (Compute::best()?, Vec::new());
        std::fs::write("k.winners", "# mine\r\n\r\ndevice ~ Other: WIDTH=8\r\n").unwrap();
        let tuner = |budget| {
            let tuner =
                Tuner::new(&library::EMBEDDED, "k.winners").parameter("WIDTH", [2, 4, 5, 8]).local_sizes([2, 1 << 20]);
            tuner.constraint(|candidate| candidate.get("WIDTH") != 8).budget(budget)
        };
        let mut run = |budget| {
            tuner(budget).run(&gpu, library::load_with, |program, trial| {
                tried.push(trial.to_string());
                assert_eq!(library::BYTES.get(program, gpu.device().id())?, 4 * trial.get("WIDTH") as u64);
                let (mut values, local) = (gpu.zeros::<f32>(8)?, trial.local());
                let launch = program.add(&mut values, 0.0).global(2).local(local);
                trial.time(|| unsafe { launch.enqueue_with_event(gpu.queue()) })?;
                Ok(trial.get("WIDTH") != 4)
            })
        };
        let (first, second) = (run(Duration::ZERO)?, run(Duration::MAX)?);
        assert_eq!(
            (first.tried + first.left, &*second.winner, second.tried, second.skipped, second.left),
            (6, "WIDTH=2 local=2", 6, 5, 0)
        );
        assert!(second.time > Duration::from_nanos(10), "this driver has no clock, so the host's must stand in");
        assert!(first.left > 0, "the first search must leave the second something to do");
        assert_eq!(tried.iter().filter(|candidate| *candidate == "WIDTH=4 local=2").count(), 1);
        let line = format!("platform = rusticl & device = {}: WIDTH=2 local=2", gpu.device().name()?);
        assert_eq!(
            std::fs::read_to_string("k.winners").unwrap(),
            format!("# mine\r\n\r\ndevice ~ Other: WIDTH=8\r\n\r\n{line}\r\n")
        );
        assert!(["caches/cl-embed", "captured"].iter().all(|folder| !std::fs::exists(folder).unwrap()));
        let unknown = Tuner::new(&library::EMBEDDED, "k.winners").parameter("WIDHT", [1]);
        assert_error(unknown.run(&gpu, library::load_with, |_, _| Ok(true)), "the parameter WIDHT is unknown");
        Ok(())
    });
}

#[test]
fn each_device_takes_its_winner_and_each_target_compiles_only_its_own() {
    let consumer = Consumer::new("winners", BOTH);
    let script = r#"Build::new().file("k.cl").winners("k.winners").define("UNUSED", 1).target(Target::Local).target(Target::amd("gfx1030")).compile()"#;
    consumer.write("k.h", "#ifndef VALUE\n#define VALUE 7\n#endif").build_script(script);
    consumer
        .build()
        .says("k.winners does not exist yet")
        .says("UNUSED is defined, but the source of k.cl never mentions it");
    let lines = "platform = rusticl & device = A relative: VALUE=1\nplatform ~ Portable: VALUE=2\namd = gfx1030: VALUE=3\namd = gfx908: VALUE=4\n";
    consumer.write("k.winners", lines).build();
    for (driver, result) in [
        (Rusticl, "1 from embedded binary"),
        (Pocl, "2 from embedded binary"),
        (cl_embed_tests::Driver::Oclgrind, "7 from source"),
    ] {
        Sandbox::new(&[driver]).command(consumer.executable()).succeeds().says(result);
    }
    let held = consumer.sandbox.cli("inspect --json").arg(consumer.executable()).succeeds().json();
    let mut values: Vec<_> = held["binaries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|binary| binary["defines"]["VALUE"].as_str().unwrap())
        .collect();
    values.sort();
    assert_eq!(values, ["1", "2", "3"]);
    for (line, error) in
        [("*: VALEU=1", "k.winners:5: unknown parameter `VALEU`"), ("gpu = x: VALUE=1", "k.winners:5: unknown fact")]
    {
        consumer.write("k.winners", format!("{lines}{line}")).cargo("check").ends_with(&[101]).says(error);
    }
}
