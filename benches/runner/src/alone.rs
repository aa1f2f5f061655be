//! Builds each of darktable's kernels alone, and compares a sample's output with the whole program's.

use crate::Result;
use crate::call::{Call, Input};
use crate::work::trees::darktable;
use cl_embed::Compute;
use cl_embed::opencl3::program::Program;
use cl_embed_core::format::ParameterKind;
use cl_embed_core::source::Outline;
use serde_json::{Value, json};

/// A call on a row of varied pixels, for a kernel that takes only images, their size, and floats.
fn on_pixels(mut call: Call) -> Option<Call> {
    for (position, (input, parameter)) in call.inputs.iter_mut().zip(&call.parameters).enumerate() {
        *input = match (parameter.kind, &*parameter.name, &*parameter.element.rust_name) {
            (ParameterKind::Image, ..) => {
                Input::Image((0..256).map(|n| (n * (position + 3) % 17) as f32 / 16.0).collect())
            }
            (ParameterKind::Value, "width", "i32") => Input::Value(64i32.to_ne_bytes().into()),
            (ParameterKind::Value, "height", "i32") => Input::Value(1i32.to_ne_bytes().into()),
            (ParameterKind::Value, _, "f32" | "Float2" | "Float4") => {
                Input::Value((0.1 * position as f32).to_ne_bytes().repeat(parameter.element.size? as usize / 4))
            }
            _ => return None,
        };
    }
    Some(Call { global: 64, ..call })
}

pub fn check() -> Result<Value> {
    let (gpu, mut built, mut compared) = (Compute::best()?, 0, 0);
    let build = |text: &str| Program::create_and_build_from_source(gpu.context(), text, "");
    for embedded in darktable::ALL.programs() {
        let text = embedded.parts().source.ok_or("no source")?.recipe().tree.expand(&Default::default())?.text;
        let (outline, whole) = (Outline::new(&text), build(&text)?);
        assert!(outline.can_split(Default::default()), "{}", embedded.name());
        for name in embedded.parts().signatures.iter().map(|signature| signature.0) {
            let alone = build(&outline.excerpt(&[name]).ok_or(name)?.text)?;
            assert_eq!(alone.kernel_names(), name);
            built += 1;
            let Some(call) = on_pixels(Call::blank(embedded, name)) else { continue };
            let output = |program| -> Result<Vec<_>> {
                let uploaded = call.upload(&gpu)?;
                let _kernel = uploaded.launch_bare(&gpu, program)?;
                Ok((0..call.inputs.len())
                    .map(|input| uploaded.download(&gpu, input))
                    .collect::<cl_embed::Result<_>>()?)
            };
            assert!(output(&alone)? == output(&whole)?, "{name} differs");
            compared += 1;
        }
    }
    Ok(json!({ "built alone": built, "bit-identical": compared }))
}
