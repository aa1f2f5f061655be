//! Loaded programs, and launches of their kernels.

// Each file uses only those above it.
mod argument;

mod binder;

mod range;

mod members;

mod instance;

mod probe;

mod loaded;

mod builder;

mod bound;

mod kernel;

mod program;

mod varying;

pub use argument::{
    AnyIn, AnyOut, AnyWidth, Argument, Describe, Described, In, Local, Null, OfComponents, Out, Reinterpret, Shared,
    SvmPointer, Value,
};
pub use binder::{Arguments, Checked, Typed};
pub use bound::Bound;
pub use builder::Launch;
pub use kernel::Kernel;
pub(crate) use loaded::Loaded;
pub use program::{Prepared, Program};
pub use range::Size;
pub use varying::Varying;
