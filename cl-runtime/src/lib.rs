//! The run-time half of cl-embed. Depend on `cl-embed`, which re-exports what users need.
//!
//! The public modules are shared with the other cl-embed crates and may change in any release.

pub mod artifact;
pub mod cache;
pub mod capture;
pub mod codec;
pub mod devices;
pub mod digest;
pub mod driver;
pub mod embedded;
pub mod files;
pub mod identity;
pub mod interop;
pub mod launch;
pub mod pocl;
pub mod recipe;
pub mod settings;
pub mod signature;
pub mod source;
pub mod types;
pub mod wire;

mod compute;
mod env;
mod error;
mod load;
mod mapped;
mod origin;
mod program;
mod runtime_source;

pub use compute::{Compute, elapsed};
pub use embedded::{Embedded, Folder};
pub use error::{Error, Result};
pub use load::parallel::{Progress, load_all};
pub use mapped::{Mapped, MappedMut};
pub use origin::{Origin, Reason, Way};
pub use program::Program;
pub use runtime_source::RuntimeSource;
pub use settings::{DefineValue, Options};
pub use {bytemuck, include_dir, opencl3};
