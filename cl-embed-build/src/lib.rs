//! Build options and native binaries for `cl-embed`, from a `build.rs`.
//!
//! ```no_run
//! use cl_embed_build::{Build, Target};
//!
//! Build::new().file("minna.cl").define("TILE", 16).target(Target::Local).compile();
//! ```

mod builder;
mod clang;
mod codegen;
mod diagnostic;
mod entry;
mod error;
mod front_end;
mod guards;
mod import;
mod interface;
mod parallel;
mod pipeline;
mod precompile;
mod preprocess;
mod process;
mod program;
mod read;
mod session;
mod store;
mod target;
mod watch;

// For the other cl-embed crates.
#[doc(hidden)]
pub mod command;
#[doc(hidden)]
pub mod expansion;
#[doc(hidden)]
pub mod reload;

pub use builder::{Build, Source};
pub use cl_runtime::settings::{SettingError, Standard};
pub use cl_runtime::{DefineValue, Options};
pub use diagnostic::{Diagnostic, Location};
pub use error::Error;
pub use import::DeviceRule;
pub use target::Target;
