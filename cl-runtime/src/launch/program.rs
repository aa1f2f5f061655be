//! A loaded program.

use super::builder::Launch;
use super::kernel::Kernel;
use super::loaded::{KernelRef, KernelState, Loaded};
use super::range::Size;
use crate::error::{Error, Result};
use crate::load::Origin;
use crate::vendor::Need;
use opencl3::types::cl_device_id;
use std::sync::Arc;

/// A program on the devices of one context. Threads can share it, and clones are cheap.
///
/// Each kernel is readied at its first use, or by [`prepare`](Self::prepare).
#[derive(Clone)]
pub struct Program {
    pub(crate) loaded: Arc<Loaded>,
}

/// How far [`Program::prepare_with`] has come.
#[derive(Debug)]
#[non_exhaustive]
pub struct Prepared<'a> {
    /// The kernel that has just been readied.
    pub kernel: &'a str,
    /// How many have been.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

impl Program {
    fn name(&self) -> &str {
        &self.loaded.blueprint.provenance.program
    }

    #[inline]
    fn wrap<'a>(&'a self, state: &'a KernelState) -> Kernel<'a> {
        Kernel(KernelRef { loaded: &self.loaded, state })
    }

    /// Which way the program has come to `device`, and why not a faster one.
    ///
    /// If no kernel has been used yet, this gives the driver a binary, to see that it is taken.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// let origin = program.origin(device);
    /// for (way, reason) in origin.passed_over() {
    ///     println!("not from {way}: {reason}");
    /// }
    /// assert!(origin.way().is_some());
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn origin(&self, device: cl_device_id) -> &Origin {
        static UNAVAILABLE: Origin = Origin { way: None, passed_over: Vec::new() };
        self.loaded.index_of(device).map_or(&UNAVAILABLE, |index| match &self.loaded.devices[index].supply {
            Ok(supply) => supply.origin(),
            Err(failure) => &failure.1,
        })
    }

    /// The `opencl3` program for `device`, with every kernel, for code that makes its own kernel objects.
    ///
    /// # Panics
    /// Where [`try_raw`](Self::try_raw) fails.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// let kernel = cl_embed::opencl3::kernel::Kernel::create(program.raw(device), "vecadd")?;
    /// assert_eq!(kernel.num_args()?, 3);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    #[track_caller]
    pub fn raw(&self, device: cl_device_id) -> &opencl3::program::Program {
        match self.try_raw(device) {
            Ok(raw) => raw,
            Err(error) => panic!("{error}"),
        }
    }

    /// The `opencl3` program for `device`, or the reason that there is none.
    pub fn try_raw(&self, device: cl_device_id) -> Result<&opencl3::program::Program> {
        Ok(&self.loaded.supply(device)?.whole()?.raw)
    }

    /// The bytes that `clCreateProgramWithBinary` takes for `device`, for a host that makes its own programs.
    pub fn binary(&self, device: cl_device_id) -> Result<Vec<u8>> {
        self.loaded.supply(device)?.binary()
    }

    /// The text of a define on `device`: from the load's options, else the device's winner, else build.rs.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// let program = minna::load_with(gpu.context(), &cl_embed::Options::new().define("TILE", 32))?;
    /// assert_eq!(program.define(gpu.device().id(), "TILE"), Some("32"));
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn define(&self, device: cl_device_id, name: &str) -> Option<&str> {
        Some(&self.loaded.supply(device).ok()?.provenance().settings.defines.get(name)?.body)
    }

    /// The local size that won on `device`, if its line in the winners' file has one.
    pub fn tuned_local_size(&self, device: cl_device_id) -> Option<Size> {
        Size::of(&self.loaded.supply(device).ok()?.winner()?.local)
    }

    /// A kernel whose arguments are checked when it is launched.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// # let (a, b, mut c) = (gpu.upload(&[1f32; 128])?, gpu.upload(&[2f32; 128])?, gpu.zeros::<f32>(128)?);
    /// unsafe { program.kernel("vecadd")?.arg(&a).arg(&b).named("c", &mut c).global(128).enqueue(gpu.queue())? };
    /// assert_eq!(gpu.download(&c)?, [3.0; 128]);
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn kernel(&self, name: &str) -> Result<Kernel<'_>> {
        if let Some(state) = self.loaded.known(name) {
            return Ok(self.wrap(state));
        }
        let mut failure = None;
        for (_, supply) in self.loaded.supplies() {
            match supply.piece(Need { kernel: Some(name), is_final: supply.wants_final_code }) {
                Ok(piece) if piece.kernels.contains(name) => return Ok(self.wrap(self.loaded.listed(name))),
                other => failure = failure.or(other.err()),
            }
        }
        let known = || self.kernels().map(|kernel| kernel.name().into()).collect();
        Err(failure.unwrap_or_else(|| Error::NoSuchKernel {
            program: self.name().into(),
            kernel: name.into(),
            known: known(),
        }))
    }

    /// Every kernel that exists on at least one of the devices. Finding out takes the whole program.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        let listed: Vec<_> =
            self.loaded.supplies().flat_map(|(_, supply)| supply.kernel_names().unwrap_or_default()).collect();
        let mut left: std::collections::HashSet<_> = listed.iter().map(String::as_str).collect();
        let in_order = self.loaded.declared.iter().map(|state| &*state.name).chain(listed.iter().map(String::as_str));
        in_order
            .filter(|name| left.remove(name))
            .map(|name| self.wrap(self.loaded.listed(name)))
            .collect::<Vec<_>>()
            .into_iter()
    }

    #[doc(hidden)]
    #[inline]
    pub fn launch_declared<A>(&self, index: usize, arguments: A) -> Launch<'_, A> {
        Launch::new(self.wrap(&self.loaded.declared[index]).0, arguments)
    }

    /// Readies every kernel now, so that no launch waits for cl-embed to compile or load.
    ///
    /// Any thread can call it while others launch. A kernel that a device lacks is passed over.
    pub fn prepare(&self) -> Result<()> {
        self.prepare_with(None, |_| {})
    }

    /// Like [`prepare`](Self::prepare), for the kernels of these names if any are given, and with progress.
    ///
    /// ```
    /// # cl_embed::include_kernel!(mod minna = "../cl-embed/minna.cl");
    /// # let gpu = cl_embed::Compute::best()?;
    /// # let (program, device) = (minna::load(gpu.context())?, gpu.device().id());
    /// let copy = program.clone();
    /// let readying = std::thread::spawn(move || {
    ///     copy.prepare_with(Some(&["vecadd"]), |step| println!("{} of {}", step.done, step.total))
    /// });
    /// readying.join().unwrap()?;
    /// # Ok::<(), cl_embed::Error>(())
    /// ```
    pub fn prepare_with(&self, names: Option<&[&str]>, mut progress: impl FnMut(Prepared<'_>)) -> Result<()> {
        let kernels: Vec<_> = match names {
            Some(names) => names.iter().map(|name| self.kernel(name)).collect::<Result<_>>()?,
            None if self.loaded.declared.is_empty() => self
                .loaded
                .supplies()
                .try_for_each(|(_, supply)| supply.expect_all())
                .map(|()| self.kernels().collect())?,
            None => self
                .loaded
                .supplies()
                .try_for_each(|(_, supply)| supply.expect_all())
                .map(|()| self.loaded.declared.iter().map(|state| self.wrap(state)).collect())?,
        };
        for (index, kernel) in kernels.iter().enumerate() {
            for (device, _) in self.loaded.supplies() {
                match kernel.0.prepare(device) {
                    Err(Error::KernelAbsent { .. } | Error::MissingFeature { .. }) if names.is_none() => {}
                    other => other?,
                }
            }
            progress(Prepared { kernel: kernel.name(), done: index + 1, total: kernels.len() });
        }
        Ok(())
    }

    /// Puts in the disk cache a program that has been built whole, or not used at all, and completes its capture.
    ///
    /// Other kernels are cached when they are compiled. On PoCL this compiles every kernel, which can take seconds.
    pub fn flush(&self) {
        self.loaded.supplies().for_each(|(_, supply)| supply.flush());
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let origins: Vec<_> =
            self.loaded.devices.iter().map(|on_device| self.origin(on_device.device.id()).to_string()).collect();
        f.debug_struct("Program").field("name", &self.name()).field("origins", &origins).finish()
    }
}
