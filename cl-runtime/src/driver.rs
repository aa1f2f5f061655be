//! The calls that make a driver compile, load or hand over a program.
//!
//! Each passes one source or one binary, because `cl3` mangles lists of them.

use crate::artifact::Kind;
use crate::digest::Digest;
use crate::identity::{Fact, Identity, NVIDIA};
use crate::recipe::{KernelGuard, Recipe, Rejection};
use crate::settings::Settings;
use crate::{Error, Result, pocl};
use opencl3::context::Context;
use opencl3::error_codes::{CL_INVALID_BINARY, CL_INVALID_PROGRAM_EXECUTABLE};
use opencl3::kernel::Kernel;
use opencl3::program::{CL_BUILD_SUCCESS, Program};
use opencl3::types::cl_device_id;
use std::cell::LazyCell;

/// Alike devices of one context, with the settings to build for them.
#[derive(Clone, Copy)]
pub struct Builder<'a> {
    /// Their context.
    pub context: &'a Context,
    /// At least one device.
    pub devices: &'a [cl_device_id],
    /// What each of them is.
    pub identity: &'a Identity,
    /// Settings with the device defines filled in.
    pub settings: &'a Settings,
    /// Gives the build a place of its own in the driver's cache.
    pub salt: Option<Digest>,
}

impl Builder<'_> {
    /// Builds the source once, for all the devices.
    pub fn compile(&self, recipe: &Recipe) -> Result<Program, Rejection> {
        let is_before_1_2 =
            ["OpenCL 1.0", "OpenCL 1.1"].iter().any(|old| self.identity.get(Fact::DeviceVersion).starts_with(old));
        let extra = if is_before_1_2 || recipe.guards.kernels.is_empty() { "" } else { " -cl-kernel-arg-info" };
        let compile = |text: &str| self.finish(Program::create_from_source(self.context, text), self.devices, extra);
        let has_kernel = |program: &Program, name: &str| kernel_names(program).any(|kernel| kernel == name);
        let expansion = recipe.tree.expand(self.settings)?;
        let program = recipe.guards.compile(&expansion, compile, has_kernel)?;
        // Asking takes a kernel object, for which rusticl compiles the kernel.
        let fixed = LazyCell::new(|| expansion.fixed_heads());
        let may_differ = |guard: &&KernelGuard| fixed.get(&*guard.name).is_none_or(|names| guard.parameters != *names);
        let mut doubtful = recipe.guards.kernels.iter().filter(may_differ);
        match doubtful.find_map(|guard| Some((guard, moved_parameter(&program, guard)?))) {
            None => Ok(program),
            Some((guard, log)) => Err(Rejection::Interface { kernels: vec![guard.name.clone()], log }),
        }
    }

    /// Loads a binary on the first device, or says why the driver refused it.
    ///
    /// # Safety
    /// The binary must be whole, and made for this device: drivers crash on any other.
    pub unsafe fn load(&self, kind: Kind, binary: &[u8]) -> Result<Program, String> {
        let device = &self.devices[..1];
        let created = match kind {
            Kind::Spirv => Program::create_from_il(self.context, binary),
            // SAFETY: the caller vouches for the bytes, and the device is the context's.
            _ => unsafe { Program::create_from_binary(self.context, device, &[binary]) },
        };
        self.finish(created, device, "")
    }

    fn finish(
        &self,
        created: opencl3::Result<Program>,
        devices: &[cl_device_id],
        extra_options: &str,
    ) -> Result<Program, String> {
        let describe = |error| Error::from(error).to_string();
        let mut program = created.map_err(describe)?;
        let mut options = self.settings.option_line(self.identity.option_vendor()) + extra_options;
        options.extend(self.salt.map(|salt| format!(" -DCL_EMBED_{salt}")));
        match program.build(devices, &options) {
            Ok(()) => Ok(program),
            // `build` goes on to ask for the kernels' names, which Intel refuses if there are none.
            Err(error)
                if error.0 == CL_INVALID_PROGRAM_EXECUTABLE
                    && program.get_build_status(devices[0]).is_ok_and(|status| status == CL_BUILD_SUCCESS) =>
            {
                Ok(program)
            }
            Err(error) => {
                let log = program.get_build_log(devices[0]).ok().filter(|log| !log.trim().is_empty());
                Err(log.unwrap_or_else(|| describe(error)))
            }
        }
    }
}

/// The kernels of a built program.
pub fn kernel_names(program: &Program) -> impl Iterator<Item = &str> {
    // With no kernels, PoCL gives whatever was in memory.
    program.kernel_names().split(';').take(program.get_num_kernels().unwrap_or(0))
}

/// Describes a parameter that a conditional has swapped with another of its type.
fn moved_parameter(program: &Program, guard: &KernelGuard) -> Option<String> {
    let kernel = Kernel::create(program, &guard.name).ok()?;
    guard.parameters.iter().zip(0..).find_map(|(expected, index)| {
        let found =
            kernel.get_arg_name(index).ok().filter(|found| found != expected && guard.parameters.contains(found))?;
        Some(format!("argument {index} is `{found}` here, but `{expected}` in the bindings"))
    })
}

/// A kernel's `reqd_work_group_size`, which a define can change and so only the driver knows.
pub fn required_size(kernel: &Kernel, device: cl_device_id) -> Option<[usize; 3]> {
    let size: [usize; 3] = kernel.get_compile_work_group_size(device).ok()?.try_into().ok()?;
    (!size.contains(&0)).then_some(size)
}

/// `CL_PROGRAM_BINARIES` of a program built for alike devices. PoCL compiles every kernel first.
pub fn binary(program: &Program) -> Result<Vec<u8>> {
    let found = program.get_binaries()?.into_iter().find(|binary| !binary.is_empty());
    found.ok_or(Error::OpenCl(CL_INVALID_BINARY))
}

/// The form of a driver's binary that starts fastest. `keep` chooses among PoCL's shapes.
pub fn quickest_form(
    identity: &Identity,
    settings: &Settings,
    binary: Vec<u8>,
    keep: impl Fn(&str, &str) -> bool,
) -> (Kind, Vec<u8>) {
    if identity.get(Fact::Platform) == NVIDIA {
        return (Kind::Ptx, binary);
    }
    match pocl::Binary::parse(&binary)
        .filter(|_| identity.is_cpu())
        .and_then(|parsed| parsed.quick_start(settings, keep))
    {
        Some(quick_start) => (Kind::Native, quick_start),
        None if identity.is_pocl() => (Kind::Bitcode, binary),
        None => (Kind::Native, binary),
    }
}
