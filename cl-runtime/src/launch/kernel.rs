//! A kernel of a loaded program.

use super::{Argument, Arguments, Checked, Launch, LaunchError, Slot};
use crate::load::OnDevice;
use crate::signature::Signature;
use crate::{Error, Program, Result};
use opencl3::types::cl_device_id;

/// A kernel whose arguments are checked when it is launched, from [`Program::kernel`].
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a> {
    pub(super) program: &'a Program,
    name: &'a str,
    /// Its place in the interface. Past the interface's end, the name decides.
    index: usize,
}

impl<'a> Kernel<'a> {
    #[inline]
    pub(crate) fn new(program: &'a Program, name: &'a str, index: usize) -> Self {
        Self { program, name, index }
    }

    /// Its name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The most work-items that one of its work-groups can have on `device`.
    pub fn max_local_size(&self, device: cl_device_id) -> Result<usize> {
        Ok(self.slot(self.program.on(device)?)?.limits.work_group_size)
    }

    /// Starts a launch with no arguments yet.
    #[inline]
    pub fn launch(self) -> Launch<'a, ()> {
        self.with_arguments(())
    }

    /// Starts a launch with its first argument.
    #[inline]
    pub fn arg<A: Argument>(self, argument: A) -> Launch<'a, Checked<'a, (), A>> {
        self.launch().arg(argument)
    }

    /// Starts a launch with an argument given by name.
    #[inline]
    pub fn named<A: Argument>(self, name: &'a str, argument: A) -> Launch<'a, Checked<'a, (), A>> {
        self.launch().named(name, argument)
    }

    /// Starts a launch with all its arguments, for when their number is known only at run time.
    pub fn args(self, arguments: &'a [&'a dyn Argument]) -> Launch<'a, &'a [&'a dyn Argument]> {
        self.with_arguments(arguments)
    }

    #[doc(hidden)]
    #[inline]
    pub fn with_arguments<A: Arguments>(self, arguments: A) -> Launch<'a, A> {
        Launch::new(self, arguments)
    }

    #[inline]
    pub(super) fn signature(&self) -> Option<&'static Signature> {
        self.program.loaded.subject.signatures.get(self.index)
    }

    #[inline]
    pub(super) fn slot(&self, on_device: &'a OnDevice) -> Result<&'a Slot> {
        let build = on_device.build()?;
        let found = match self.signature() {
            Some(_) => build.slots.get(self.index),
            None => build.slots.iter().find(|(name, _)| name == self.name),
        };
        let Some((_, slot)) = found else {
            return Err(Error::KernelAbsent { kernel: self.name.into(), device: on_device.device.name()? });
        };
        slot.get_or_init(|| Slot::new(build, on_device.device, self.name)).as_ref().map_err(Error::clone)
    }
}

#[cold]
pub(super) fn failure(kernel: &str, problem: LaunchError) -> Error {
    Error::Launch { kernel: kernel.into(), problem }
}
