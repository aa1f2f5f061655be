//! OpenCL kernels inside executables: checked by `cargo build`, and started from native binaries.
//!
//! ```
//! cl_embed::include_kernel!(mod minna = "minna.cl");
//!
//! fn main() -> cl_embed::Result<()> {
//!     let gpu = cl_embed::Compute::best()?;
//!     let program = minna::load(gpu.context())?;
//!     let (a, b) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[10.0, 20.0])?);
//!     let mut c = gpu.zeros::<f32>(2)?;
//!     // SAFETY: the kernel touches one element of each buffer per work-item.
//!     unsafe { program.vecadd(&a, &b, &mut c).global(2).enqueue(gpu.queue())? };
//!     assert_eq!(gpu.download(&c)?, [11.0, 22.0]);
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | embed kernels | [`include_kernel!`], [`include_kernels!`] |
//! | add native binaries, defines or include folders | `cl_embed_build::Build`, in a `build.rs` |
//! | load them | [`Embedded`], [`Options`], [`load_all`], [`Origin`] |
//! | launch them | [`Launch`], [`Kernel`], [`Argument`], [`types`] |
//! | get a device and move data | [`Compute`], or your own [`opencl3`] objects |
//! | build source made at run time | [`RuntimeSource`] |
//! | use handles from `ocl` or C | [`interop`] |
//!
//! With the `reload` feature, each load in a debug build reads the kernel files from disk.

pub use cl_runtime::identity::Mismatch;
pub use cl_runtime::launch::{
    AnyIn, AnyOut, Argument, Arguments, Bound, In, Kernel, Launch, LaunchError, Local, Null, Out, Reinterpret, Shared,
    Size, SvmPointer, Value,
};
pub use cl_runtime::settings::SettingError;
pub use cl_runtime::source::{SourceError, SourceProblem};
pub use cl_runtime::{
    Compute, DefineValue, Embedded, Error, Folder, Mapped, MappedMut, Options, Origin, Program, Progress, Reason,
    Result, RuntimeSource, Way, elapsed, load_all,
};
pub use cl_runtime::{bytemuck, include_dir, interop, opencl3, types};

/// Checks a kernel file, and embeds it with its headers and any binaries that build.rs made.
///
/// It takes a path relative to the package root, or the name of a program or variant in build.rs.
/// As an expression it gives an [`Embedded`], whose kernels check their arguments at run time:
///
/// ```
/// static MINNA: cl_embed::Embedded = cl_embed::include_kernel!("minna.cl");
///
/// let gpu = cl_embed::Compute::best()?;
/// let program = MINNA.load(gpu.context())?;
/// assert_eq!(program.kernel("vecadd")?.name(), "vecadd");
/// # Ok::<(), cl_embed::Error>(())
/// ```
///
/// As an item, `include_kernel!(pub mod minna = "minna.cl")`, it makes a module with:
///
/// - `load` and `load_with`, which give a `Program` with a method for each kernel;
/// - `args`, with a struct for each kernel that takes its arguments by name;
/// - the structs, unions and enums that the kernels take;
/// - `EMBEDDED`, the [`Embedded`].
///
/// After the path, `kernel_type = RustType` pairs replace generated types with `Pod` types of
/// your own, whose layouts are asserted.
#[macro_export]
macro_rules! include_kernel {
    ($($input:tt)*) => { $crate::__private::include_kernel! { $crate $($input)* } };
}

/// Embeds each `.cl` file of a folder that build.rs registers, and a header that they share once.
///
/// As an expression, `include_kernels!("kernels/")`, it gives a [`Folder`]. As an item,
/// `include_kernels!(pub mod kernels = "kernels/")`, it makes a module with the [`Folder`] as `ALL`
/// and, for each file, the module that [`include_kernel!`] would make.
#[macro_export]
macro_rules! include_kernels {
    ($($input:tt)*) => { $crate::__private::include_kernels! { $crate $($input)* } };
}

#[cfg(all(feature = "reload", debug_assertions))]
#[doc(hidden)]
#[macro_export]
macro_rules! __reload {
    ($spec:literal) => {
        if ::core::cfg!(debug_assertions) {
            ::core::option::Option::Some(|| $crate::__private::reload(::core::env!("CARGO_MANIFEST_DIR"), $spec))
        } else {
            ::core::option::Option::None
        }
    };
}

#[cfg(not(all(feature = "reload", debug_assertions)))]
#[doc(hidden)]
#[macro_export]
macro_rules! __reload {
    ($spec:literal) => {
        ::core::option::Option::None
    };
}

/// For generated code.
#[doc(hidden)]
pub mod __private {
    // Before Rust 1.95, `$crate` itself cannot be imported.
    pub use crate as library;
    #[cfg(feature = "reload")]
    pub use cl_embed_build::reload::reload;
    pub use cl_embed_macros::{include_kernel, include_kernels};
    pub use cl_runtime::embedded::{Binary, Parts, Source};
    pub use cl_runtime::launch::{Described, Typed};
    pub use cl_runtime::signature;

    pub const fn assert_pod<T: crate::bytemuck::Pod>() {}

    pub const fn size_of_member<T, Member>(_: fn(&T) -> Member) -> usize {
        size_of::<Member>()
    }
}
