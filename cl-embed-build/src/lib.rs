//! Build options and native binaries for `cl-embed`, from a `build.rs`.
//!
//! ```no_run
//! use cl_embed_build::{Build, Target};
//!
//! Build::new().file("minna.cl").define("TILE", 16).target(Target::Local).compile();
//! ```

// Each module uses only those above it.
mod cargo;

mod tools;

mod target;

mod import;

mod precompile;

mod builder;

#[doc(hidden)]
pub mod editor;

mod review;

mod pipeline;

// For the `cl-embed` command.
#[doc(hidden)]
pub mod command;

pub use builder::{Build, Source};
pub use cl_embed_core::settings::{DefineValue, Options, SettingError, Standard};
pub use cl_embed_front::error::Error;
pub use cl_embed_front::message::{Diagnostic, Location};
pub use import::DeviceRule;
pub use target::Target;
