//! The second program, to which a kernel moves once PoCL's general code has run for long.

use super::{Request, Subject};
use crate::artifact::Header;
use crate::driver::Builder;
use crate::{env, interop, pocl};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program as RawProgram;
use std::sync::{Arc, OnceLock};

pub(crate) struct Specialiser {
    subject: Arc<Subject>,
    request: Request,
    context: Context,
    device: Device,
    with_bitcode: Option<(Header, &'static [u8])>,
    /// The kernels and shapes that the quick-start binary already has their own code for.
    shapes: Vec<(String, String)>,
    program: OnceLock<Option<RawProgram>>,
}

impl Specialiser {
    pub(super) fn new(
        subject: Arc<Subject>,
        request: Request,
        builder: Builder<'_>,
        quick_start: &pocl::Binary<'_>,
        with_bitcode: Option<(Header, &'static [u8])>,
    ) -> Option<Self> {
        // SAFETY: the handle comes from a live context.
        let context = unsafe { interop::context_from_raw(builder.context.get()) }.ok()?;
        let shapes = quick_start.shapes().map(|(kernel, shape)| (kernel.into(), shape.into())).collect();
        let device = Device::new(builder.devices[0]);
        Some(Self { subject, request, context, device, with_bitcode, shapes, program: OnceLock::new() })
    }

    pub fn has_shape(&self, kernel: &str, shape: &str) -> bool {
        self.shapes.iter().any(|known| known.0 == kernel && known.1 == shape)
    }

    /// The program that PoCL specialises for each shape. The first call builds it.
    pub fn program(&self) -> Option<&RawProgram> {
        let build = || {
            let devices = [self.device.id()];
            let builder = self.request.builder(&self.context, &devices);
            let from_bitcode = self.with_bitcode.as_ref().and_then(|(header, payload)| {
                // SAFETY: the binary is part of the executable, and its rule matches this device.
                unsafe { builder.load(header.kind, &header.unpack(payload).ok()?) }.ok()
            });
            let program = from_bitcode.or_else(|| self.subject.compile(builder)?.ok());
            let outcome = if program.is_some() { "moves to specialised code" } else { "could not be specialised" };
            env::log(format_args!("a long-running kernel of {} {outcome}", self.subject.provenance.program));
            program
        };
        self.program.get_or_init(build).as_ref()
    }
}
