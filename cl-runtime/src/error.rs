//! What can go wrong at run time.

use crate::devices::INSTALL;
use crate::launch::LaunchError;
use crate::settings::SettingError;
use crate::source::SourceError;
use opencl3::error_codes::{ClError, error_text};

/// The result of a cl-embed call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why finding a device, loading a program or launching a kernel failed.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system's OpenCL library could not be opened.
    #[error("no OpenCL loader library was found. {INSTALL}")]
    NoLoader,
    /// The loader knows no driver.
    #[error("no OpenCL platform was found. {INSTALL}")]
    NoPlatform,
    /// No driver offers a device.
    #[error("no OpenCL device was found on these platforms: {}. {INSTALL}", platforms.join(", "))]
    NoDevice {
        /// The platforms' names.
        platforms: Vec<String>,
    },
    /// `CL_EMBED_DEVICE` matches no device.
    #[error("CL_EMBED_DEVICE={wanted} matches none of these devices: {}", devices.join("; "))]
    NoSuchDevice {
        /// The variable's value.
        wanted: String,
        /// The devices that there are, numbered.
        devices: Vec<String>,
    },
    /// A device, or a queue's device, is not one that the program was loaded for.
    #[error("the device is not in the context that the program was loaded for")]
    ForeignDevice,
    /// A define or an option is unusable.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// Source could not be read, or is past a limit.
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The program sizes its arrays by the device's local memory, and there is none.
    #[error("{device} has no local memory, and the program uses CL_DEVICE_LOCAL_MEM_SIZE")]
    NoLocalMemory {
        /// The device's name.
        device: String,
    },
    /// The device does not report a property that the program takes as a macro.
    #[error("{device} does not report {property}, which the program takes as a macro")]
    MissingProperty {
        /// The device's name.
        device: String,
        /// The property's name.
        property: String,
    },
    /// The driver rejected the source.
    #[error("{program} failed to build on {device}:\n{log}")]
    Build {
        /// The program's name.
        program: String,
        /// The device's name.
        device: String,
        /// The driver's log, with the user's own file names and lines.
        log: String,
    },
    /// The device sees other argument types than Rust was given.
    #[error(
        "{program}: on {device}, `{}` takes other arguments than its Rust bindings do. \
         Look for one that depends on the device or on a define:\n{log}",
        kernels.join("`, `")
    )]
    InterfaceMismatch {
        /// The program's name.
        program: String,
        /// The device's name.
        device: String,
        /// The kernels that differ.
        kernels: Vec<String>,
        /// The driver's log.
        log: String,
    },
    /// No binary fits the device, and building from source is not possible.
    #[error(
        "{program} cannot run on {device}: {reasons}. The executable holds: {}",
        if holdings.is_empty() { "no binaries".into() } else { holdings.join("; ") }
    )]
    NothingFits {
        /// The program's name.
        program: String,
        /// The device's name.
        device: String,
        /// Why each way was passed over.
        reasons: String,
        /// One line for each embedded binary.
        holdings: Vec<String>,
    },
    /// Kernel files that were reloaded from disk are broken, or their interface has changed.
    #[error("cannot reload {program}: {reason}")]
    Reload {
        /// The program's name.
        program: String,
        /// What is wrong.
        reason: String,
    },
    /// The program has no kernel of that name.
    #[error("{program} has no kernel `{kernel}`; it has: {}", known.join(", "))]
    NoSuchKernel {
        /// The program's name.
        program: String,
        /// The name asked for.
        kernel: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// A conditional leaves the kernel out on this device.
    #[error("kernel `{kernel}` does not exist on {device}: its source leaves it out there")]
    KernelAbsent {
        /// The kernel's name.
        kernel: String,
        /// The device's name.
        device: String,
    },
    /// A launch's arguments or sizes are wrong.
    #[error("cannot launch `{kernel}`: {problem}")]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// What is wrong.
        problem: LaunchError,
    },
    /// A buffer would be empty, or larger than the address space.
    #[error("OpenCL cannot make a buffer of {length} elements of {element_size} bytes")]
    BufferSize {
        /// The number of elements.
        length: usize,
        /// The size of one.
        element_size: usize,
    },
    /// Host data and device memory differ in size.
    #[error("the host data is {host} bytes, but the device's memory object is {device}")]
    SizeMismatch {
        /// Bytes on the host.
        host: usize,
        /// Bytes on the device.
        device: usize,
    },
    /// The driver mapped a buffer where its elements cannot lie.
    #[error("the mapped buffer is not aligned to {0} bytes; use `download` instead")]
    Misaligned(usize),
    /// An OpenCL call returned this error code.
    #[error("OpenCL error {0} ({name})", name = error_text(*.0))]
    OpenCl(i32),
}

// `main` and `unwrap` print this form, and a build log is unreadable once escaped.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// Wraps a code from a `cl3` call.
    pub(crate) fn from_code(code: i32) -> Self {
        match code {
            cl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED => Self::NoLoader,
            cl3::error_codes::CL_PLATFORM_NOT_FOUND_KHR => Self::NoPlatform,
            code => Self::OpenCl(code),
        }
    }
}

impl From<ClError> for Error {
    fn from(error: ClError) -> Self {
        Self::from_code(error.0)
    }
}
