//! Launching kernels.

mod argument;
mod binder;
mod bound;
mod builder;
mod error;
mod instance;
mod kernel;
mod meter;
mod range;

pub use argument::{AnyIn, AnyOut, Argument, Described, In, Local, Null, Out, Reinterpret, Shared, SvmPointer, Value};
pub use binder::{Arguments, Binder, Checked, Typed};
pub use bound::Bound;
pub use builder::Launch;
pub use error::LaunchError;
pub(crate) use instance::Slot;
pub use kernel::Kernel;
pub use range::Size;
