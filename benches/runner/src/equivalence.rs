//! Shows that a binary gives the same bits as its source, as fast, under options that ptxas sees.

use crate::{Result, in_turns, work};
use cl_embed::opencl3::memory::{CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, CL_FLOAT, CL_RGBA, Sampler};
use cl_embed::opencl3::types::cl_image_format;
use cl_embed::{Argument, Compute, Local, Options, Reinterpret, Shared, Way};
use serde_json::{Value, json};

cl_embed::include_kernel!(mod features = "features");

const WORK_ITEMS: usize = 1 << 22;

/// Each with the way that it must take on an NVIDIA GPU.
fn variants() -> Vec<(&'static str, Options, Way)> {
    let options =
        ["-cl-nv-maxrregcount=24", "-cl-opt-disable", "-cl-nv-opt-level=1", "-cl-fast-relaxed-math", "-cl-std=CL3.0"];
    let mut variants = vec![
        ("default", Options::new(), Way::EmbeddedBinary),
        ("WITH_PRINTF", Options::new().define("WITH_PRINTF", 1), Way::EmbeddedIl),
    ];
    variants.extend(options.map(|option| (option, Options::new().option(option), Way::EmbeddedBinary)));
    variants
}

/// For `CL_EMBED_CAPTURE`.
pub fn load_everything() -> Result<Value> {
    let gpu = Compute::best()?;
    for name in work::NAMES {
        cl_embed::load_all(gpu.context(), &work::named(name)?.programs, |_| {})
            .into_iter()
            .try_for_each(|program| program.map(drop))?;
    }
    variants().iter().try_for_each(|(_, options, _)| features::load_with(gpu.context(), options).map(drop))?;
    Ok(json!({ "device": gpu.device().name()? }))
}

pub fn compare() -> Result<Value> {
    let gpu = Compute::best()?;
    let ramp: Vec<f32> = (0..1024).map(|i| (i as f32).sqrt()).collect();
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
    let (table, image) = (gpu.upload(&ramp)?, gpu.upload_image(format, [16, 16], &ramp)?);
    let sampler = Sampler::create(gpu.context(), 0, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR)?;
    let item = features::item_t { position: [1.0, 2.0, 3.5].into(), tag: 4, weight: 5, ..Default::default() };
    let (floats, ints) = (Local::<f32>::new(64), Local::<i32>::new(4));
    let mut report = serde_json::Map::new();
    for (variant, options, way) in variants() {
        let from_source = options.clone().define("NO_BINARY_HAS_THIS", 1).without_cache();
        let programs = [
            features::load_with(gpu.context(), &options.without_cache())?,
            features::load_with(gpu.context(), &from_source)?,
        ];
        assert_eq!(
            programs.each_ref().map(|program| program.origin(gpu.device().id()).way()),
            [Some(way), Some(Way::Source)],
            "{variant}"
        );
        let mut speeds = serde_json::Map::new();
        for name in programs[1].kernels().map(|kernel| kernel.name()) {
            let (table, image, sampler) = (&table, &image, &sampler);
            let others: &[&dyn Argument] = match name {
                "locals" => &[&floats, &floats],
                "addresses" => &[&ints],
                "constants" => &[&table],
                "by_value" => &[&item],
                "images" => &[&image, &sampler],
                _ => &[],
            };
            let outputs = [gpu.zeros::<u32>(WORK_ITEMS + 64)?, gpu.zeros::<u32>(WORK_ITEMS + 64)?];
            let [binary, source] = in_turns(if name == "prints" { 1 } else { 31 }, |side| {
                let output = Reinterpret(Shared(&outputs[side]));
                let arguments = [&[&output as &dyn Argument], others].concat();
                let launch = programs[side]
                    .kernel(name)?
                    .args(&arguments)
                    .global(WORK_ITEMS)
                    .local(64)
                    .offset(if name == "offsets" { 64 } else { 0 });
                // SAFETY: each work-item writes its own element, or adds atomically.
                Ok(cl_embed::elapsed(&unsafe { launch.enqueue_with_event(gpu.queue())? })?.as_secs_f64())
            })?;
            let results = [gpu.download(&outputs[0])?, gpu.download(&outputs[1])?];
            assert!(results[0] == results[1], "{name} differs with {variant}");
            if name != "prints" {
                assert!(results[0].iter().any(|word| *word != 0), "{name} wrote nothing");
                speeds.insert(name.into(), json!(source / binary));
            }
        }
        report.insert(variant.into(), speeds.into());
    }
    Ok(report.into())
}
