//! A loaded program.

use crate::launch::Kernel;
use crate::load::{Build, Loaded, OnDevice};
use crate::{Error, Origin, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::device::Device;
use opencl3::types::cl_device_id;
use std::sync::Arc;

/// A program, ready on the devices of one context. Threads can share it, and clones are cheap.
///
/// Dropping the last clone finishes its cache entry, as [`flush`](Self::flush) does.
#[derive(Clone)]
pub struct Program {
    pub(crate) loaded: Arc<Loaded>,
}

impl Program {
    pub(crate) fn new(loaded: Arc<Loaded>) -> Self {
        Self { loaded }
    }

    fn name(&self) -> &str {
        &self.loaded.subject.provenance.program
    }

    /// Which way the program came to `device`, and why not a faster one.
    pub fn origin(&self, device: cl_device_id) -> &Origin {
        static UNAVAILABLE: Origin = Origin { way: None, passed_over: Vec::new() };
        self.on(device).map_or(&UNAVAILABLE, |on_device| &on_device.origin)
    }

    /// The `opencl3` program for `device`, for code that makes its own kernels.
    ///
    /// # Panics
    /// Where [`try_raw`](Self::try_raw) fails, which it never does for a context's only device.
    #[track_caller]
    pub fn raw(&self, device: cl_device_id) -> &opencl3::program::Program {
        match self.try_raw(device) {
            Ok(raw) => raw,
            Err(error) => panic!("{error}"),
        }
    }

    /// The `opencl3` program for `device`, or the reason that the load failed there.
    pub fn try_raw(&self, device: cl_device_id) -> Result<&opencl3::program::Program> {
        Ok(&self.on(device)?.build()?.raw)
    }

    /// A kernel whose arguments are checked when it is launched.
    pub fn kernel(&self, name: &str) -> Result<Kernel<'_>> {
        let declared = self.loaded.subject.signatures.iter().position(|signature| signature.name == name);
        let found = declared
            .map(|index| self.declared_kernel(index))
            .or_else(|| self.all_kernels().find(|kernel| kernel.name() == name));
        found.ok_or_else(|| Error::NoSuchKernel {
            program: self.name().into(),
            kernel: name.into(),
            known: self.kernels().map(|kernel| kernel.name().into()).collect(),
        })
    }

    /// Every kernel that exists on at least one of the devices.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let mut seen = std::collections::HashSet::new();
        self.all_kernels().filter(move |kernel| seen.insert(kernel.name()))
    }

    fn all_kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let builds = self.loaded.devices.iter().filter_map(|on_device| on_device.build.as_ref().ok());
        builds.flat_map(move |build| {
            let present = |name: &str| crate::driver::kernel_names(&build.raw).any(|kernel| kernel == name);
            let slots = build.slots.iter().enumerate().filter(move |(_, (name, _))| present(name));
            slots.map(move |(index, (name, _))| Kernel::new(self, name, index))
        })
    }

    #[doc(hidden)]
    #[inline]
    pub fn declared_kernel(&self, index: usize) -> Kernel<'_> {
        Kernel::new(self, self.loaded.subject.signatures[index].name, index)
    }

    /// Waits until what was built from source is in the disk cache and the capture folder.
    ///
    /// On PoCL this compiles every kernel, which can take seconds and holds up launches. Call it
    /// before `process::exit`, or on a program that is never dropped.
    pub fn flush(&self) {
        self.loaded.devices.iter().filter_map(|on_device| on_device.build.as_ref().ok()).for_each(Build::flush);
    }

    /// The device, or the one that it was partitioned from.
    pub(crate) fn on(&self, device: cl_device_id) -> Result<&OnDevice> {
        let parent = |&child: &cl_device_id| Device::new(child).parent_device().ok().filter(|parent| !parent.is_null());
        let find = |id| self.loaded.devices.iter().find(|on_device| on_device.device.id() == id);
        find(device).or_else(|| std::iter::successors(Some(device), parent).find_map(find)).ok_or(Error::ForeignDevice)
    }

    #[inline]
    pub(crate) fn on_queue(&self, queue: &CommandQueue) -> Result<&OnDevice> {
        match self.loaded.devices.as_slice() {
            // The driver refuses a queue of another context.
            [only] => Ok(only),
            _ => self.on(queue.device()?),
        }
    }
}

impl OnDevice {
    #[inline]
    pub(crate) fn build(&self) -> Result<&Build> {
        self.build.as_ref().map_err(Error::clone)
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let origins: Vec<_> = self.loaded.devices.iter().map(|on_device| on_device.origin.to_string()).collect();
        f.debug_struct("Program").field("name", &self.name()).field("origins", &origins).finish()
    }
}
