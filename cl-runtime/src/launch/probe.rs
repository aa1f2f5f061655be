//! Asks a device a question by running a kernel of our own.

use super::argument::Raw;
use super::instance::Instance;
use crate::driver::{Range, Submission};
use crate::error::{Error, Result};
use crate::load::{self, Blueprint, Supply};
use cl_embed_core::settings::{Options, Settings};
use cl_embed_core::source::{Files, Found, Search};
use opencl3::command_queue::CommandQueue;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use std::sync::Arc;

struct OneText(String);

impl Files for OneText {
    fn find(&mut self, _: &Found, _: &str, _: Search) -> Option<Found> {
        None
    }

    fn read(&mut self, _: &Found) -> std::io::Result<String> {
        Ok(self.0.clone())
    }
}

/// The bytes of an expression of some type that follows `text`, and that can use one more parameter, with its value.
pub(super) fn evaluate(
    supply: &Supply,
    text: &str,
    (ty, expression): (&str, &str),
    parameter: Option<(&str, &[u8])>,
) -> Result<[u8; 8]> {
    const KERNEL: &str = "cl_embed_probe";
    let more = parameter.map(|(declaration, _)| format!(", {declaration}")).unwrap_or_default();
    let text = format!(
        "{text}\n__kernel void {KERNEL}(__global void *cl_embed_out{more}) {{ *(__global {ty} *)cl_embed_out = {expression}; }}\n"
    );
    let Settings { standard, options, .. } = supply.provenance().settings.clone();
    let blueprint =
        Blueprint::of_text("(probe)", &mut OneText(text), Settings { standard, options, ..Settings::default() })?;
    let options = if supply.skips_cache { Options::new().without_cache() } else { Options::new() };
    let devices = load::on_each_device(&Arc::new(blueprint), supply.context(), &options)?;
    let own = devices
        .iter()
        .find(|on_device| on_device.device.id() == supply.device.id())
        .ok_or(Error::ForeignDevice)?
        .supply()?;
    let (mut instance, mut answer) = (Instance::new(own, KERNEL, None)?, [0u8; 8]);
    // SAFETY: the device is the context's. The one work-item writes at most the buffer's 8 bytes, and the read blocks.
    unsafe {
        #[allow(deprecated, reason = "drivers for OpenCL 1.2 have no other call")]
        let queue = CommandQueue::create(own.context(), own.device.id(), 0)?;
        let buffer = Buffer::<u8>::create(own.context(), CL_MEM_READ_WRITE, answer.len(), std::ptr::null_mut())?;
        let arguments = [Raw::Buffer(buffer.get())].into_iter().chain(parameter.map(|(_, value)| Raw::Bytes(value)));
        let mut set = |instance: &mut Instance, _| {
            arguments
                .clone()
                .enumerate()
                .try_for_each(|(index, raw)| instance.set(index, &raw))
                .map(|()| 0)
                .map_err(Error::OpenCl)
        };
        let range = Range { dimensions: 1, global: [1; 3], local: None, offset: None };
        instance
            .enqueue(own, Submission { queue: &queue, range: &range, after: &[] }, true, &mut set)?
            .iter()
            .try_for_each(|event| event.wait())?;
        queue.enqueue_read_buffer(&buffer, opencl3::types::CL_BLOCKING, 0, &mut answer, &[])?;
    }
    Ok(answer)
}
