//! Typed launchers and generated types.

use crate::{BOTH, NO_CACHE, assert_error, on_each_set};
use cl_embed::bytemuck::{Pod, Zeroable};
use cl_embed::opencl3::memory::{CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, CL_FLOAT, CL_RGBA, Sampler};
use cl_embed::opencl3::svm::SvmVec;
use cl_embed::opencl3::types::cl_image_format;
use cl_embed::types::{Char2, Float3, Float4, Half, Int4, Long16, Unaligned, Ushort8};
use cl_embed::{Compute, Error, Local, Null, Options, Reinterpret, Shared, SvmPointer, Way};
use cl_embed_tests::Driver::{IntelCpu, Pocl, Pocl7, Rusticl};
use cl_embed_tests::on_drivers;

cl_embed::include_kernel!(pub mod arguments = "kernels/arguments.cl");
cl_embed::include_kernel!(mod features = "native features", item_t = arguments::item_t);
cl_embed::include_kernel!(mod replaced = "kernels/arguments.cl", item = MyItem, float4 = [f32; 4], half = u16);
cl_embed::include_kernel!(mod empty = "kernels/empty_struct.cl");
cl_embed::include_kernel!(mod optional = "kernels/optional_kernel.cl");
cl_embed::include_kernel!(mod dependent = "kernels/device_dependent_type.cl");
cl_embed::include_kernel!(mod member = "kernels/device_member.cl");
cl_embed::include_kernel!(mod branches = "kernels/device_branches.cl");
cl_embed::include_kernel!(mod random = "random structs");
cl_embed::include_kernel!(mod ints = "joined ints");
cl_embed::include_kernel!(mod floats = "joined floats");
cl_embed::include_kernels!(mod folder = "kernels/folder/");

#[derive(Clone, Copy)]
#[repr(C)]
pub struct MyItem {
    position: [f32; 4],
    tag: i8,
    unused: [u8; 7],
    weight: i64,
}

unsafe impl Zeroable for MyItem {}
unsafe impl Pod for MyItem {}

#[test]
fn numbers_and_vectors_arrive_whole() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let program = arguments::load(gpu.context())?;
        let mut out = gpu.zeros(9)?;
        let launch = program.scalars(&mut out, -1, 255, -3, 65535, -5, u32::MAX, i64::MIN, 1 << 40, 9.0);
        unsafe { launch.global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&out)?, [-1, 255, -3, 65535, -5, u32::MAX.into(), i64::MIN, 1 << 40, 9]);

        let (mut out, threes) = (gpu.zeros(6)?, gpu.upload(&[Float3::default(), Float3::new([0.0, 0.0, 6.0])])?);
        let vectors = arguments::args::vectors {
            out: &mut out,
            a: Char2::new([0, 1]),
            b: Float3::new([0.0, 0.0, 2.0]),
            c: Int4::new([0, 0, 0, 3]),
            d: Ushort8::new([4; 8]),
            e: Long16::new(std::array::from_fn(|i| i as i64 - 10)),
            f: &threes,
        };
        unsafe { vectors.on(&program).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&out)?, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);

        let (one, mut two) = (gpu.upload(&[Half(0x3C00)])?, gpu.zeros(1)?);
        unsafe { program.halves(&one, &mut two).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&two)?, [Half(0x4000)]);
        Ok(())
    });
}

#[test]
fn structs_unions_and_enums_arrive_whole() {
    on_drivers(BOTH, NO_CACHE, |_| {
        use arguments::{item_t, nest_t, operation_t, packed_t, word_t};
        let gpu = Compute::best()?;
        let item = item_t { position: [0.0, 0.0, 1.0].into(), weight: 2, ..Default::default() };
        let mut nest = nest_t { items: [item_t::default(), item], word: word_t::from_value(3.0), ..Default::default() };
        nest.inner.step = 4;
        assert_eq!((nest.word.bits(), operation_t::MULTIPLY.0), (3f32.to_bits(), -2));
        let packed = packed_t { tag: 0, wide: 5, vector: Unaligned(Float4::new([0.0, 0.0, 0.0, 6.0])) };
        let (mut out, packed) = (gpu.zeros(7)?, gpu.upload(&[packed_t::default(), packed])?);
        let program = arguments::load(gpu.context())?;
        unsafe { program.records(&mut out, nest, &packed, operation_t::MULTIPLY).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&out)?, [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 1.0]);

        let mut mine = gpu.upload(&[MyItem { weight: 7, ..Zeroable::zeroed() }; 2])?;
        unsafe {
            replaced::load(gpu.context())?.weigh(&mut mine, [0.0, 0.0, 0.0, 3.0]).global(2).enqueue(gpu.queue())?
        };
        assert_eq!(gpu.map(&mine)?[1].weight, 21);
        Ok(())
    });
}

on_each_set!(an_empty_struct_can_be_given_by_value, [Pocl, Rusticl], [Pocl7, IntelCpu], |drivers| {
    on_drivers(drivers, &[], |_| {
        let gpu = Compute::best()?;
        let (program, mut out) = (empty::load(gpu.context())?, gpu.zeros(1)?);
        unsafe { program.after_nothing(Default::default(), &mut out, 7).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&out)?, [7]);
        unsafe { program.after_nothing(Default::default(), &mut out, 8).global(1).bind(gpu.queue())?.enqueue()? };
        assert_eq!(gpu.download(&out)?, [8]);
        Ok(())
    })
});

#[test]
fn pointers_can_alias_be_null_or_be_untyped() {
    on_drivers(BOTH, NO_CACHE, |driver| {
        let gpu = Compute::best()?;
        let program = arguments::load(gpu.context())?;
        let (mut values, bytes) = (gpu.upload(&[1, 2])?, gpu.upload(&[9u8, 0, 0, 0])?);
        unsafe { program.add(&values, Shared(&values), 10).global(2).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&values)?, [11, 12]);
        unsafe { program.add(Null, &mut values, 5).global(2).enqueue(gpu.queue())? };
        unsafe { program.first_byte(&bytes, &mut values).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&values)?, [9, 5]);
        unsafe { program.add(Reinterpret(&bytes), &mut values, 1).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&values)?, [10, 5]);
        if driver == Pocl {
            let mut shared = SvmVec::<i32>::allocate_zeroed(gpu.context(), 2)?;
            unsafe { program.add(&values, &mut shared, 1).global(2).enqueue(gpu.queue())? };
            unsafe { program.add(SvmPointer(shared.as_mut_ptr()), &mut values, 1).global(2).enqueue(gpu.queue())? };
            assert_eq!((gpu.download(&values)?, shared.to_vec()), (vec![12, 7], vec![11, 6]));
        }
        Ok(())
    });
}

#[test]
fn awkward_names_work() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let (program, mut out) = (arguments::load(gpu.context())?, gpu.zeros(1)?);
        let fields = arguments::Program_ { r#type: 8, self_: 16, ..Default::default() };
        unsafe { program.r#match(&mut out, 0, 2, 4, fields, arguments::mode::Some).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&out)?, [31]);
        unsafe { program.load(&mut out).global(1).enqueue(gpu.queue())? };
        unsafe { program.origin(&mut out).global(1).enqueue(gpu.queue())? };
        unsafe { program.nothing().global(1).enqueue(gpu.queue())? };
        assert_eq!((gpu.download(&out)?, (*program).origin(gpu.device().id()).way()), (vec![3], Some(Way::Source)));
        Ok(())
    });
}

#[test]
fn every_feature_runs_from_a_binary_as_from_source() {
    on_drivers(BOTH, NO_CACHE, |_| {
        let gpu = Compute::best()?;
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        let ramp: Vec<f32> = (0..1024).map(|i| i as f32).collect();
        let (table, image) = (gpu.upload(&ramp)?, gpu.upload_image(format, [16, 16], &ramp)?);
        let sampler = Sampler::create(gpu.context(), 0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST)?;
        let item = arguments::item_t { position: [1.0, 2.0, 3.0].into(), tag: 4, weight: 5, ..Default::default() };
        let run = |options, way| {
            let (program, queue) = (features::load_with(gpu.context(), &options)?, gpu.queue());
            assert_eq!(program.origin(gpu.device().id()).way(), Some(way));
            let mut outs = (0..7).map(|_| gpu.zeros::<f32>(136)).collect::<Result<Vec<_>, _>>()?;
            unsafe {
                program.offsets(&mut outs[0]).global(128).local(16).offset(8).enqueue(queue)?;
                program.locals(&mut outs[1], Local::new(16), Local::new(16)).global(128).local(16).enqueue(queue)?;
                program.constants(&mut outs[2], &table).global(128).enqueue(queue)?;
                program.by_value(&mut outs[3], item).global(128).enqueue(queue)?;
                program.fixed_group(&mut outs[4]).global(128).enqueue(queue)?;
                program.atomics(Reinterpret(&mut outs[5])).global(128).enqueue(queue)?;
                program.images(&mut outs[6], &image, &sampler).global(128).enqueue(queue)?;
            }
            outs.iter().map(|out| gpu.download(out)).collect::<Result<Vec<_>, _>>()
        };
        let native = run(Options::new(), Way::EmbeddedBinary)?;
        assert_eq!(native, run(Options::new().define("UNUSED", 1), Way::Source)?);
        assert_eq!(
            [native[0][9], native[1][1], native[2][1], native[3][1], native[4][1], native[6][1]],
            [8018.0, 18.0, 2.5, 12.0, 64.0, 5.0]
        );
        assert_eq!(native[5][1].to_bits(), 16);
        Ok(())
    });
}

#[test]
fn a_device_that_sees_other_types_gets_an_error() {
    on_drivers(BOTH, NO_CACHE, |driver| {
        let gpu = Compute::best()?;
        let outcomes = [dependent::load(gpu.context()).err(), member::load(gpu.context()).err()];
        let named = outcomes.map(|error| match error {
            Some(Error::InterfaceMismatch { kernels, .. }) => kernels.join(" "),
            other => format!("{other:?}"),
        });
        assert_eq!(named, if driver == Rusticl { ["scale", "fill"] } else { ["None", "None"] });
        assert_error(
            member::load_with(gpu.context(), &Options::new().define("SWAPPED", 1)),
            if driver == Pocl { "argument 0 is `height` here" } else { "`fill`" },
        );
        assert_error(
            ints::load_with(gpu.context(), &Options::new().define("T", "float")),
            "`twice` takes other arguments",
        );
        assert_error(
            floats::load_with(gpu.context(), &Options::new().define("float", "int")),
            "`twice` takes other arguments",
        );
        Ok(())
    });
}

#[test]
fn a_driver_that_reports_no_names_is_not_trusted_with_their_order() {
    on_drivers(&[Pocl], &[("SHIM", ""), ("SHIM_TEXT", "0x102F=OpenCL 1.1 old")], |_| {
        let gpu = Compute::best()?;
        assert_error(member::load_with(gpu.context(), &Options::new().define("SWAPPED", 1)), "write the list out once");
        dependent::load(gpu.context())?.prepare()
    });
}

#[test]
fn a_driver_that_fails_when_asked_for_names_builds_what_it_builds_unasked() {
    on_drivers(&[Pocl], &[("SHIM", ""), ("SHIM_FAULT", "no names"), NO_CACHE[0]], |_| {
        let gpu = Compute::best()?;
        arguments::load(gpu.context())?.prepare()?;
        assert_eq!(cl_embed_tests::trace(), ["compile", "build"]);
        assert_error(member::load_with(gpu.context(), &Options::new().define("SWAPPED", 1)), "write the list out once");
        Ok(())
    });
}

#[test]
fn an_absent_kernel_leaves_the_others_usable() {
    on_drivers(BOTH, NO_CACHE, |driver| {
        let gpu = Compute::best()?;
        let (program, chosen) = (optional::load(gpu.context())?, branches::load(gpu.context())?);
        let (mut singles, mut doubles, mut out, mut wide) =
            (gpu.upload(&[3.0])?, gpu.upload(&[5.0])?, gpu.zeros(2)?, gpu.zeros(1)?);
        unsafe { program.halve(&mut singles).global(1).enqueue(gpu.queue())? };
        unsafe { chosen.which(&mut out).global(1).enqueue(gpu.queue())? };
        let halved = unsafe { program.halve64(&mut doubles).global(1).enqueue(gpu.queue()) };
        let widened = unsafe { chosen.only_wide(&mut wide).global(1).enqueue(gpu.queue()) };
        assert_eq!(
            (gpu.download(&singles)?, gpu.download(&out)?),
            (vec![1.5], vec![if driver == Pocl { 64 } else { 32 }, 11])
        );
        if driver == Pocl {
            halved.and(widened)?;
            assert_eq!((gpu.download(&doubles)?[0], gpu.download(&wide)?[0].high), (2.5, 1));
        } else {
            assert_error(halved, "`halve64` does not exist on llvmpipe");
            assert_error(widened, "`only_wide` does not exist on llvmpipe");
            assert_eq!(program.kernels().map(|kernel| kernel.name()).collect::<Vec<_>>(), ["halve"]);
        }
        Ok(())
    });
}

#[test]
fn the_device_confirms_every_random_layout() {
    on_drivers(BOTH, NO_CACHE, |_| {
        use random::*;
        let facts = include!(concat!(env!("OUT_DIR"), "/random_facts.rs"));
        let gpu = Compute::best()?;
        let mut out = gpu.zeros(facts.len())?;
        unsafe { load(gpu.context())?.report(&mut out).global(1).enqueue(gpu.queue())? };
        for ((fact, in_rust), on_device) in facts.into_iter().zip(gpu.download(&out)?) {
            assert_eq!(in_rust as u64, on_device, "{fact}");
        }
        Ok(())
    });
}

#[test]
fn joined_files_variants_and_folders_run() {
    on_drivers(BOTH, NO_CACHE, |_| {
        static FOLDER: cl_embed::Folder = cl_embed::include_kernels!("./kernels/folder");
        let gpu = Compute::best()?;
        let (mut whole, mut real) = (gpu.upload(&[3])?, gpu.upload(&[0.25])?);
        unsafe { ints::load(gpu.context())?.twice(&mut whole).global(1).enqueue(gpu.queue())? };
        unsafe { floats::load(gpu.context())?.twice(&mut real).global(1).enqueue(gpu.queue())? };
        assert_eq!((gpu.download(&whole)?, gpu.download(&real)?), (vec![6], vec![0.5]));
        unsafe { folder::plus_1::load(gpu.context())?.answer(&mut whole).global(1).enqueue(gpu.queue())? };
        assert_eq!(gpu.download(&whole)?, [41]);
        let second = FOLDER.get("plus-2.cl").unwrap().load(gpu.context())?;
        unsafe { second.kernel("answer")?.arg(&mut whole).global(1).enqueue(gpu.queue())? };
        assert_eq!((gpu.download(&whole)?, folder::ALL.programs().len()), (vec![42], 2));
        Ok(())
    });
}
