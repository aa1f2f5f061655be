//! A kernel of a loaded program.

use super::argument::Argument;
use super::binder::Checked;
use super::builder::Launch;
use super::loaded::KernelRef;
use crate::error::Result;
use opencl3::types::cl_device_id;

/// A kernel whose arguments are checked when it is launched, from [`Program::kernel`](super::Program::kernel).
#[derive(Clone, Copy, Debug)]
pub struct Kernel<'a>(pub(super) KernelRef<'a>);

impl<'a> Kernel<'a> {
    /// Its name.
    pub fn name(&self) -> &'a str {
        &self.0.state.name
    }

    /// The most work-items that the driver promises one of its work-groups on `device`. Asking readies the kernel.
    pub fn max_local_size(&self, device: cl_device_id) -> Result<usize> {
        Ok(self.0.instance(self.0.loaded.index_of(device)?)?.1.limits.kernel_group_size)
    }

    /// Starts a launch with no arguments yet.
    #[inline]
    pub fn launch(self) -> Launch<'a, ()> {
        Launch::new(self.0, ())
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
        Launch::new(self.0, arguments)
    }
}
