//! What it takes to build a loaded program once more, later.

use super::{Request, Subject};
use crate::artifact::Header;
use crate::digest::Digest;
use crate::driver::Builder;
use crate::interop;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::program::Program as RawProgram;
use std::sync::Arc;

/// One program on one device.
pub(super) struct Site {
    pub subject: Arc<Subject>,
    pub request: Request,
    context: Context,
    device: Device,
    /// An embedded binary that fits the device and stands in for the source.
    stand_in: Option<(Header, &'static [u8])>,
}

impl Site {
    pub fn new(
        subject: &Arc<Subject>,
        request: &Request,
        builder: Builder<'_>,
        stand_in: Option<&(Header, &'static [u8])>,
    ) -> Option<Self> {
        // SAFETY: the handle comes from a live context.
        let context = unsafe { interop::context_from_raw(builder.context.get()) }.ok()?;
        let device = Device::new(builder.devices[0]);
        Some(Self { subject: subject.clone(), request: request.clone(), context, device, stand_in: stand_in.cloned() })
    }

    pub fn build(&self, salt: Option<Digest>) -> Option<RawProgram> {
        let devices = [self.device.id()];
        let builder = Builder { salt, ..self.request.builder(&self.context, &devices) };
        let loaded = self.stand_in.as_ref().and_then(|(header, payload)| {
            // SAFETY: the binary is part of the executable, and its rule matches this device.
            unsafe { builder.load(header.kind, &header.unpack(payload).ok()?) }.ok()
        });
        loaded.or_else(|| self.subject.compile(builder)?.ok())
    }
}
